"""`grove diff`."""
