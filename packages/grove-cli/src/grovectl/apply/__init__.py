"""`grove apply`."""
