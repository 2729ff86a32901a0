"""`grove migrate topology`: from ClusterTopology objects and `packDomain` to bindings and `pack.required`."""
