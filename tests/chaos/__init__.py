"""Faults between the operator and a real control plane: `make chaos`."""
