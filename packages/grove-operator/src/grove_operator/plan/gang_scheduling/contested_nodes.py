"""The nodes on which room has just appeared that a queued pod would fit into.

kube-scheduler may be giving that room to the queued pod at this very moment. A successor that left its own room for it,
and lost that race, would have none.
"""

from collections.abc import Collection
from itertools import islice
from typing import cast

from grove_operator.model.capacity import Capacity, PodKey, scarcest_of
from grove_operator.scheduling.node_filters import failed_filter_when_empty, has_room
from grove_operator.scheduling.pod_info import PodInfo

CONTESTED_SECONDS = 3.0
BINDING_SECONDS = 1.0
"""How long kube-scheduler may take to give room that has come free to a queued pod."""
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
            _remove_unbound_pods(capacity, node.name)
            taken = cluster.node_info(node.name)
            if any(
                has_room(each, node, taken) and not failed_filter_when_empty(each, node) for each in queued
            ):
                contested.add(node.name)
    return contested


def expected_bindings(
    capacity: Capacity, nodes: Collection[str], priority: int, now: float
) -> list[tuple[str, PodInfo]]:
    """Returns the queued pods above this priority that kube-scheduler may be binding on these nodes, each with a node.

    No nomination keeps such a pod from room that has just come free.
    """
    if not capacity.pending_others:
        return []
    cluster, since = capacity.cluster, now - BINDING_SECONDS
    names = sorted(capacity.freed.at(now, after=since).keys() & nodes)
    if not names:
        return []
    important = (each for each in capacity.pending_others.values() if each.priority > priority)
    queued = sorted(islice(important, _MOST_CHECKS // len(names)), key=lambda each: -each.priority)
    freed = {
        each: capacity.freed.at(now, since, each) for each in {scarcest_of(each.info) for each in queued}
    }
    expected = []
    with cluster.trial():
        for node in filter(None, map(cluster.nodes.get, names)) if queued else ():
            _remove_unbound_pods(capacity, node.name)
            for pod in (each.info for each in queued if node.name in freed[scarcest_of(each.info)]):
                fits = has_room(pod.constraints, node, cluster.node_info(node.name))
                if fits and not failed_filter_when_empty(pod.constraints, node):
                    cluster.add_pod(object(), node.name, pod)
                    expected.append((node.name, pod))
    return expected


def _remove_unbound_pods(capacity: Capacity, node: str) -> None:
    for key in list(capacity.cluster.node_info(node).pods):
        if not ((pod := capacity.pods.get(cast(PodKey, key))) and pod.scheduled):
            capacity.cluster.remove_pod(key)
