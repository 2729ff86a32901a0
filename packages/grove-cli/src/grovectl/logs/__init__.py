"""`grove logs`."""
