"""Runs the real plan, executor and caches against a model of a cluster, under seeded faults."""
