"""`grove scale`."""
