"""`grove describe`."""
