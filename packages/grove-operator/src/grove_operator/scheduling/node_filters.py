"""Whether a node accepts a pod, as far as that depends on the node and its own pods alone."""

from enum import StrEnum

from grove_operator.scheduling.cluster_snapshot import NodeInfo
from grove_operator.scheduling.filters import HOSTNAME
from grove_operator.scheduling.nodes import Node, Taint
from grove_operator.scheduling.pod_info import Constraints
from grove_operator.scheduling.requests import PodClass

_CORDON = Taint("node.kubernetes.io/unschedulable")


class Filter(StrEnum):
    """Why a node is out, whatever it has free. The first that applies counts."""

    SELECTOR = "outside the node selector or affinity"
    VOLUME = "out of reach of a volume"
    NOT_READY = "not ready"
    CORDON = "cordoned"
    TAINT = "with an untolerated taint"
    PORT = "with a host port in use"
    ANTI_AFFINITY = "barred by pod anti-affinity"


def failed_filter(kind: PodClass, node: Node, node_info: NodeInfo) -> Filter | None:
    """Returns what keeps such a pod off the node, apart from its requests."""
    return failed_filter_when_empty(kind.constraints, node) or _conflict(kind, node_info)


def failed_filter_when_empty(constraints: Constraints, node: Node) -> Filter | None:
    """Returns what would keep the pod off the node even if no other pod were there."""
    if not selects(constraints, node):
        return Filter.SELECTOR
    for terms in constraints.volume_terms:
        if not any(term.selects(node) for term in terms):
            return Filter.VOLUME
    if not node.ready:
        return Filter.NOT_READY
    if node.cordoned and not tolerates(constraints, _CORDON):
        return Filter.CORDON
    for taint in node.taints:
        if not tolerates(constraints, taint):
            return Filter.TAINT
    return None


def selects(constraints: Constraints, node: Node) -> bool:
    """Says whether the node matches the pod's node selector and required node affinity."""
    for key, value in constraints.node_selector:
        if node.labels.get(key) != value:
            return False
    return constraints.node_terms is None or any(term.selects(node) for term in constraints.node_terms)


def tolerates(constraints: Constraints, taint: Taint) -> bool:
    return any(each.tolerates(taint) for each in constraints.tolerations)


def has_room(constraints: Constraints, node: Node, node_info: NodeInfo) -> bool:
    """Says whether the node has enough of everything that the pod requests."""
    return all(
        wanted <= node.allocatable.get(resource, 0) - node_info.used.get(resource, 0)
        for resource, wanted in constraints.requests.items()
    )


def _conflict(kind: PodClass, node_info: NodeInfo) -> Filter | None:
    constraints, selected_by = kind
    if node_info.ports and any(
        mine.clashes(theirs) for mine in constraints.ports for theirs in node_info.ports
    ):
        return Filter.PORT
    for term in node_info.anti_affinity:
        if term.topology_key == HOSTNAME and term in selected_by:
            return Filter.ANTI_AFFINITY
    for term in constraints.anti_affinity:
        if term.topology_key == HOSTNAME and any(
            term.selects(other.namespace, other.labels) for other in node_info.pods.values()
        ):
            return Filter.ANTI_AFFINITY
    return None
