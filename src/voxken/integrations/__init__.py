"""Plug-ins for voice frameworks. They use only what `voxken` itself exports."""
