"""The HTTP routes: voxken's own, and OpenAI's audio API."""
