"""From recordings to a stored profile, through the quality checks."""
