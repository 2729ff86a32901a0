"""`grove completion`."""
