"""Programs for another interpreter, which has PyTorch but not voxken."""
