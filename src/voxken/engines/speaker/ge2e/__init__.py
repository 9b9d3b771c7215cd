"""GE2E, the standby speaker model."""
