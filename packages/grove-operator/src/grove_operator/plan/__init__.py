"""What to write next, as pure functions of a snapshot of the cluster: no I/O, no clock, no memory.

Start reading at `planners`.
"""
