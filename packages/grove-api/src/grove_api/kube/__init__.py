"""Kubernetes plumbing that knows nothing of Grove. Grove's own packages share it; it is not a public API."""
