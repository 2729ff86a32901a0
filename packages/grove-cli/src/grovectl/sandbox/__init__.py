"""A real Kubernetes control plane on loopback, with simulated nodes, Grove's operator and its webhook.

`cluster.Sandbox` brings it up and down. No daemon supervises it: what must last is in the state folder,
and the processes are found again by a mark in their environment.
"""
