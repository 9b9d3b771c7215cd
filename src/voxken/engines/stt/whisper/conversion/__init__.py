"""From a Whisper checkpoint to ONNX graphs. It runs once for each model."""
