"""Whisper on ONNX Runtime, from graphs that voxken builds itself."""
