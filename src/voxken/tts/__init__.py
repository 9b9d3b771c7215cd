"""Speech out: reading text, choosing an engine and joining its audio."""
