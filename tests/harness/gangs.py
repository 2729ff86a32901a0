"""Gangs that compete for GPUs, on nodes that each test shapes for itself."""

import time
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from harness.cluster import Cluster
from harness.waiting import eventually
from harness.workloads import (
    GATE,
    Invariant,
    Json,
    Workloads,
    clique,
    condition,
    gates,
    is_active,
    is_ready,
    pod_clique_set,
)

SAMPLE = Path(__file__).parents[2] / "samples" / "topology.yaml"
NODES = 6
GPU = "nvidia.com/gpu"
RESERVED_NODE = "grove.io/reserved-node"
BLOCK, RACK = "topology.grove.io/block", "topology.grove.io/rack"
IN_ONE_RACK = {"topologyName": "sandbox", "pack": {"required": "rack"}}


def workers(replicas: int, name: str = "w", **options: Any) -> Json:
    """A clique whose pods need a GPU each."""
    return clique(name, replicas, container={"resources": {"limits": {GPU: "1"}}}, **options)


def node_of(pod: Json) -> str | None:
    """Where the pod is bound, or else has room reserved."""
    if "nodeName" in pod["spec"]:
        return str(pod["spec"]["nodeName"])
    is_refused = condition(pod, "PodScheduled").get("reason") == "Unschedulable"
    expected = None if is_refused else pod["metadata"].get("annotations", {}).get(RESERVED_NODE)
    return pod["status"].get("nominatedNodeName") or expected


def of(prefix: str, pods: Iterable[Json]) -> list[Json]:
    """The active pods whose hostnames start with these whole words."""
    return [
        pod for pod in pods if is_active(pod) and f"{pod['spec'].get('hostname')}-".startswith(f"{prefix}-")
    ]


def released(pods: Iterable[Json]) -> list[Json]:
    return [pod for pod in pods if GATE not in gates(pod)]


def holds_nothing(*prefixes: str) -> Invariant:
    def check(pods: Collection[Json]) -> None:
        early = [pod["spec"]["hostname"] for prefix in prefixes for pod in released(of(prefix, pods))]
        assert not early, f"{early} should still be gated"

    return check


class Site:
    """The cluster's nodes. They have no GPU until a test gives them some."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._gpus: dict[str, int] = {}
        self._racks: dict[str, str] = {}

    def rack(self, path: str, *gpus: int) -> list[str]:
        """Put unused nodes, with so many GPUs each, in the rack `block/rack`, and return their names."""
        block, rack = path.split("/")
        nodes = [f"node-{len(self._racks) + index}" for index in range(len(gpus))]
        for node, count in zip(nodes, gpus, strict=True):
            self._racks[node] = path
            self._patch(node, {"metadata": {"labels": {BLOCK: block, RACK: rack}}})
            self.resize(node, count)
        return nodes

    def nodes(self, *gpus: int) -> list[str]:
        return self.rack("block-0/rack-0", *gpus)

    def resize(self, node: str, gpus: int) -> None:
        self._gpus[node] = gpus
        room = {GPU: str(gpus)}
        self._patch(f"{node}/status", {"status": {"capacity": room, "allocatable": room}})

    def cordon(self, node: str) -> None:
        self._patch(node, {"spec": {"unschedulable": True}})

    def clear(self) -> None:
        for node in (f"node-{index}" for index in range(NODES)):
            self.resize(node, 0)
            spare = {"labels": {BLOCK: "spare", RACK: "spare"}}
            self._patch(node, {"metadata": spare, "spec": {"unschedulable": None}})
        self._racks.clear()

    def racks_of(self, pods: Iterable[Json]) -> set[str]:
        return {self._racks.get(node, "spare/spare") for pod in pods if (node := node_of(pod))}

    def never_overbooked(self, pods: Collection[Json]) -> None:
        """An invariant: no GPU is promised to two of Grove's pods."""
        booked = Counter[str]()
        for pod in pods:
            if is_active(pod) and "grove.io/podclique" in pod["metadata"].get("labels", {}):
                limits = pod["spec"]["containers"][0]["resources"].get("limits", {})
                if node := node_of(pod):
                    booked[node] += int(limits.get(GPU, 0))
        assert all(count <= self._gpus[node] for node, count in booked.items()), (booked, self._gpus)

    def in_one_rack(self, *prefixes: str) -> Invariant:
        def check(pods: Collection[Json]) -> None:
            for prefix in prefixes:
                racks = self.racks_of(of(prefix, pods))
                assert len(racks) <= 1, f"{prefix} is spread over {racks}"

        return check

    def _patch(self, path: str, body: Json) -> None:
        self._cluster.request("PATCH", f"/api/v1/nodes/{path}", body)


class Gangs(Workloads):
    def submit(self, name: str, *entries: Json, **options: Any) -> None:
        """Create a set, without waiting. Its first gang is `<name>-0`."""
        self.create("pcs", pod_clique_set(*entries, name=name, **options))

    def members(self, prefix: str) -> list[Json]:
        return of(prefix, self.all("pod"))

    def waits(self, gang: str, reason: str = "InsufficientRoom", saying: str = "") -> str:
        """Wait until the gang gives this reason for not being scheduled, and return the message."""
        __tracebackhide__ = True

        def check() -> str:
            found = condition(self.get("pg", gang), "Scheduled")
            assert (found.get("status"), found.get("reason")) == ("False", reason), found
            assert saying in found["message"], found
            return found["message"]

        return eventually(check)

    def runs(self, prefix: str, count: int) -> list[Json]:
        """Wait until exactly so many of these pods are Ready, and return them."""
        __tracebackhide__ = True

        def check() -> list[Json]:
            ready = list(filter(is_ready, self.members(prefix)))
            assert len(ready) == count, (
                f"{len(ready)} of {prefix} are Ready: "
                f"{[condition(gang, 'Scheduled').get('message') for gang in self.all('pg')]}"
            )
            return ready

        return eventually(check)

    def remove(self, name: str) -> None:
        """Delete a set, and wait until its pods have gone."""
        self.delete("pcs", name)
        eventually(lambda: not self.all("pod", f"app.kubernetes.io/part-of={name}"))

    def age(self) -> None:
        """Wait until whatever is created next counts as younger than every pod: stored times have whole seconds."""
        newest = max(pod["metadata"]["creationTimestamp"] for pod in self.all("pod"))
        eventually(lambda: time.time() >= datetime.fromisoformat(newest).timestamp() + 1)

    def queue(self, name: str, **spec: Any) -> None:
        """Create a plain pod that asks kube-scheduler for a GPU."""
        container = {"name": "main", "image": "other:1", "resources": {"limits": {GPU: "1"}}}
        self.create("pod", {"metadata": {"name": name}, "spec": {"containers": [container], **spec}})

    def priority_class(self, value: int) -> str:
        name = f"{self.namespace}-{value}"
        body = {"metadata": {"name": name}, "value": value}
        self.cluster.request("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", body)
        return name

    def intrude(self, node: str) -> None:
        """Take a GPU with the pod `outsider`, which asks no scheduler."""
        container = {"name": "main", "image": "other:1", "resources": {"limits": {GPU: "1"}}}
        spec = {"nodeName": node, "containers": [container]}
        self.create("pod", {"metadata": {"name": "outsider"}, "spec": spec})
