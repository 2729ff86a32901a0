"""A real Kubernetes control plane on loopback, with simulated nodes, Grove's operator and its webhook.

`cluster.Sandbox` brings the sandbox up and down. No daemon supervises it: whatever must last is in the state
folder, and the processes are found again by a variable in their environment. See `grovectl.sandbox_state`.
"""
