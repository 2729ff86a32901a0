"""Runs the plan without a cluster, for the CLI."""
