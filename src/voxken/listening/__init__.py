"""A live stream: from pushed audio to turns and events."""
