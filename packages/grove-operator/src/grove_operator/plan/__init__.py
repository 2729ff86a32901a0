"""Decides what to write next, as pure functions of a snapshot of the cluster: no I/O, no clock and no memory.

Start reading at `reconcile`. Each folder imports only those after it: `status`, `gang_scheduling`, `policies`,
`children`, `disruption`, `layout`.
"""
