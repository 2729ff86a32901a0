"""The nodes on which room has just appeared that a queued pod would fit into.

kube-scheduler may be giving that room to the queued pod at this very moment. A successor that left its own room for it,
and lost that race, would have none.
"""

from typing import cast

from grove_operator.model.capacity import Capacity, PodKey
from grove_operator.model.records import SchedulingInfo
from grove_operator.scheduling.node_filters import failed_filter_when_empty, has_room
from grove_operator.scheduling.pod_info import Constraints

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
            _remove_unbound_pods(capacity, node.name)
            taken = cluster.node_info(node.name)
            if any(
                has_room(each, node, taken) and not failed_filter_when_empty(each, node) for each in queued
            ):
                contested.add(node.name)
    return contested


def expected_bindings(capacity: Capacity, now: float) -> dict[str, list[SchedulingInfo]]:
    """Returns, by node, the queued pods that kube-scheduler may be binding there because a pod has just ended.

    A queued pod that had room there before is left out, since something else keeps it waiting.
    """
    cluster, ended = capacity.cluster, capacity.just_ended(now) if capacity.pending_others else {}
    alike: dict[tuple[int, Constraints], list[SchedulingInfo]] = {}
    for pod in capacity.pending_others.values() if ended else ():
        alike.setdefault((pod.priority, pod.info.constraints), []).append(pod)
    if not alike:
        return {}
    kinds = sorted(alike, key=lambda kind: -kind[0])[: _MOST_CHECKS // len(ended)]
    expected: dict[str, list[SchedulingInfo]] = {}
    with cluster.trial():
        for node in filter(None, map(cluster.nodes.get, ended)):
            _remove_unbound_pods(capacity, node.name)
            with cluster.trial():
                for info in ended[node.name]:
                    cluster.add_pod(object(), node.name, info)
                kept_out = [
                    kind for kind in kinds if not has_room(kind[1], node, cluster.node_info(node.name))
                ]
            for priority, constraints in kept_out:
                for pod in (
                    () if failed_filter_when_empty(constraints, node) else alike[priority, constraints]
                ):
                    if not has_room(constraints, node, cluster.node_info(node.name)):
                        break
                    cluster.add_pod(object(), node.name, pod.info)
                    expected.setdefault(node.name, []).append(pod)
    return expected


def _remove_unbound_pods(capacity: Capacity, node: str) -> None:
    for key in list(capacity.cluster.node_info(node).pods):
        if not ((pod := capacity.pods.get(cast(PodKey, key))) and pod.scheduled):
            capacity.cluster.remove_pod(key)
