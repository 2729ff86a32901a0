"""`grove suspend` and `grove resume`."""
