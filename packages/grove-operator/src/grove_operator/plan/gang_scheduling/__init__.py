"""All-or-nothing placement, topology packing and preemption on the stock kube-scheduler.

Pods keep their gate until there is room for their gang. Room is reserved by nominating a gated pod for a node, and the
PodGang's status records which pods are to be bound together. Start reading at `queue`.
"""
