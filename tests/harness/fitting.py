"""Nodes, pods and rooms for the tests of the fit."""

from typing import Any

from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.nodes import Node
from grove_operator.scheduling.pod_info import PodInfo, pod_info_of
from grove_operator.scheduling.requests import Level

GPU = "nvidia.com/gpu"
HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
HOST = (Level("block", "block"), Level("rack", "rack"), Level("host", HOSTNAME))
BLOCK, RACK = HOST[:1], HOST[:2]


def node(name: str, gpus: int = 8, cpu: int = 64, **fields: Any) -> Node:
    """`b1/r2/x` is in block b1 and rack r2, and `b1/x` is in no rack."""
    labels = dict(zip(("block", "rack"), name.split("/")[:-1], strict=False)) | {
        HOSTNAME: name.split("/")[-1]
    }
    has = {GPU: gpus, "cpu": cpu * 1000, "memory": 64 * 2**30, "pods": 10}
    return Node(namespace="", name=name, uid=name, version=1, labels=labels, allocatable=has, **fields)


def cluster_of(*nodes: Node, gpus: dict[str, int] | None = None) -> ClusterSnapshot:
    cluster = ClusterSnapshot()
    for each in (*nodes, *(node(name, count) for name, count in (gpus or {}).items())):
        cluster.set_node(each)
    return cluster


def pods(
    count: int,
    gpus: int = 0,
    *,
    cpu: object = 0,
    memory: object = 0,
    app: str = "",
    port: int = 0,
    **spec: Any,
) -> tuple[PodInfo, ...]:
    container = {
        "resources": {"limits": {GPU: gpus, "cpu": cpu, "memory": memory}},
        "ports": [{"hostPort": port}],
    }
    spec = {"containers": [container], **spec}
    return tuple(pod_info_of("ns", f"pod-{index}", {"app": app}, spec) for index in range(count))


def anti_affinity(app: str, **term: Any) -> dict[str, Any]:
    """An affinity that keeps its pod off the hosts of that app."""
    term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": app}}, **term}
    return {"podAntiAffinity": {REQUIRED: [term]}}


def node_affinity(*terms: dict[str, Any]) -> dict[str, Any]:
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}


def term(key: str, operator: str, *values: str, on: str = "matchExpressions") -> dict[str, Any]:
    return {on: [{"key": key, "operator": operator, **({"values": list(values)} if values else {})}]}
