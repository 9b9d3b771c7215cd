"""Speaker embeddings from Kaldi filterbanks: CAM++, and other 3D-Speaker or WeSpeaker files."""
