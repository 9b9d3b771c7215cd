"""Speaker embedding, segmentation and spoof detection."""
