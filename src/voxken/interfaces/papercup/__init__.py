"""Standing in for the Python sidecars of papercup, a Discord voice bot."""
