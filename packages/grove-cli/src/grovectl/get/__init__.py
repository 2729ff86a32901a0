"""`grove get`."""
