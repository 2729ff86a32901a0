"""The operator with other projects' APIs: schedulers, topologies, ComputeDomains and ResourceClaims."""
