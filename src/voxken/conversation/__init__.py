"""Answering a live stream aloud: responders, playback and echo."""
