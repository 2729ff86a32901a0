"""The nodes on which room has just appeared that a queued pod would fit into.

kube-scheduler may be giving that room to the queued pod at this very moment. A successor that left its own room for it,
and lost that race, would have none.
"""

from typing import cast

from grove_operator.model.capacity import Capacity, PodKey
from grove_operator.scheduling.node_filters import failed_filter_when_empty, has_room

CONTESTED_SECONDS = 3.0
_MOST_CHECKS = 10_000
"""With more pairs of a node and a kind of queued pod than this, all recent room counts as contested."""


def contested_nodes(capacity: Capacity, now: float) -> set[str]:
    """Returns the contested nodes. Only bound pods count as taking room, since nominations are what is in doubt."""
    cluster, since = capacity.cluster, now - CONTESTED_SECONDS
    recent = (capacity.arrived, capacity.freed, capacity.withdrawn)
    names = {name for each in recent for name in each.at(now, after=since)}
    queued = capacity.queued() if names else set()
    if not queued or len(names) * len(queued) > _MOST_CHECKS:
        return names if queued else set()
    contested = set()
    with cluster.trial():
        for node in filter(None, map(cluster.nodes.get, names)):
            for key in list(cluster.node_info(node.name).pods):
                if not ((pod := capacity.pods.get(cast(PodKey, key))) and pod.scheduled):
                    cluster.remove_pod(key)
            taken = cluster.node_info(node.name)
            if any(
                has_room(each, node, taken) and not failed_filter_when_empty(each, node) for each in queued
            ):
                contested.add(node.name)
    return contested
