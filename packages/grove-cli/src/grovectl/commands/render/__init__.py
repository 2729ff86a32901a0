"""`grove render`."""
