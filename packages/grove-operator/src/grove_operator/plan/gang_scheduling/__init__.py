"""All-or-nothing placement and topology packing on the stock kube-scheduler.

Pods keep their gate until there is room for their gang. The patch that lifts a gate also steers the pod to its node
and records the reservation. So the only state is on the pods, and in what a retry notes on the PodGang. Start reading
at `queue`.
"""
