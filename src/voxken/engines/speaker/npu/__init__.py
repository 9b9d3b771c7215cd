"""The speaker model on Qualcomm's NPU, the HTP."""
