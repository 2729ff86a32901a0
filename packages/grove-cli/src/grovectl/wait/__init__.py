"""`grove wait`."""
