"""`grove tree`."""
