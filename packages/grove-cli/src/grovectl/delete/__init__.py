"""`grove delete`."""
