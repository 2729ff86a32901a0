"""What the pods on each node request, counted as gang scheduling counts it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.json import encode

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.model.decoding import decoder
from grove_operator.runtime.json_types import Json
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.nodes import Node, decode_node


class NodeUsage(NamedTuple):
    node: Node
    path: tuple[str, ...]
    """The node's value of each topology label, down to the first label that it lacks."""
    requested: Mapping[str, int]
    pods: dict[tuple[str, str], Mapping[str, int]]
    """The requests of each pod that is bound, nominated or reserved here, by its namespace and name."""


def measure_nodes(
    nodes: Iterable[Json], pods: Iterable[Json], topology_labels: tuple[str, ...]
) -> list[NodeUsage]:
    cluster = ClusterSnapshot()
    for node in nodes:
        cluster.set_node(decode_node(encode(node)))
    on_node: dict[str, dict[tuple[str, str], Mapping[str, int]]] = {name: {} for name in cluster.nodes}
    decode_ours, decode_other = (decoder(kind, for_gangs=True) for kind in (kinds.POD, watched.OTHER_POD))
    for body in pods:
        is_ours = watched.selects(kinds.POD, body["metadata"].get("labels", {}))
        pod = (decode_ours if is_ours else decode_other)(encode(body))
        if pod.scheduling and pod.scheduling.node in on_node:
            cluster.add_pod((pod.namespace, pod.name), pod.scheduling.node, pod.scheduling.info)
            on_node[pod.scheduling.node][pod.namespace, pod.name] = pod.scheduling.info.constraints.requests
    domains = cluster.topology(topology_labels).around
    return [
        NodeUsage(node, domains[name][-1], cluster.used(name), on_node[name])
        for name, node in cluster.nodes.items()
    ]
