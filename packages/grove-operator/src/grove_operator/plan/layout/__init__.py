"""Describes what a PodCliqueSet should consist of, and how much of that exists and serves. Nothing here writes."""
