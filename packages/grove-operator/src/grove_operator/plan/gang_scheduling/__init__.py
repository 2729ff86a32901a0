"""Gang admission: all-or-nothing placement and topology packing on the stock kube-scheduler.

Pods keep their gate until there is room for them. The patch that lifts it also steers the pod and records its
reservation, so there is no state but the pods and what a retry notes on the PodGang. `line` is the entry.
"""
