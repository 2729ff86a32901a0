"""The data that the plan reads and returns: cached records, the snapshot, reconcile keys and actions."""
