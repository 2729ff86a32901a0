"""How long the fit takes for 256 pods on 5,000 partly used nodes: `make bench-placement`.

Each node has 8 GPUs, and two thirds of the nodes are partly used. A first call also builds the tree of domains. In
the cases with preemption, 20,000 plain pods use every GPU.
"""

import argparse
import gc
import json
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from grove_api import OperatorConfiguration
from grove_operator.model import watched
from grove_operator.model.capacity import Capacity
from grove_operator.model.decoding import decoder
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.gang_scheduling.victims import Victims
from grove_operator.runtime.tuning import tune_process
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit import Placement, find, place
from grove_operator.scheduling.fit_errors import FitError
from grove_operator.scheduling.nodes import Node
from grove_operator.scheduling.pod_info import PodInfo, pod_info_of
from grove_operator.scheduling.preemption import useful_nodes
from grove_operator.scheduling.requests import Level, Request

GPU = "nvidia.com/gpu"
NODES = 5000
NODES_PER_DOMAIN = {"zone": 1280, "block": 320, "rack": 16, "host": 1}
HOST = tuple(Level(name, name) for name in NODES_PER_DOMAIN)
ZONE, BLOCK, RACK = HOST[:1], HOST[:2], HOST[:3]


def pods(count: int, gpus: int, cpu: int = 8, **more: Any) -> tuple[PodInfo, ...]:
    spec = {"containers": [{"resources": {"limits": {GPU: gpus, "cpu": cpu, "memory": f"{cpu * 8}Gi"}}}]}
    first = pod_info_of("default", "", {}, spec | more)
    return tuple(replace(first, name=f"pod-{index}", labels={"index": str(index)}) for index in range(count))


def partly_used() -> ClusterSnapshot:
    """A third of the nodes are idle, and each of the others has 1 to 8 of its 8 GPUs in use."""
    cluster, chance = ClusterSnapshot(), random.Random(0)
    has = {GPU: 8, "cpu": 128_000, "memory": 2**41, "pods": 110}
    occupants = [replace(pods(1, 1, cpu)[0], namespace="batch") for cpu in range(1, 13)]
    for index in range(NODES):
        name = f"node-{index}"
        labels = {level: f"{level}-{index // size}" for level, size in NODES_PER_DOMAIN.items()}
        cluster.set_node(Node(namespace="", name=name, uid=name, version=1, labels=labels, allocatable=has))
        for slot in range(max(0, chance.randint(-3, 8))):
            cluster.add_pod((name, slot), name, chance.choice(occupants))
    return cluster


def instances(workers: int) -> tuple[Request, ...]:
    """16 of them, each in one block: a leader without a GPU, and 15 workers in one rack."""
    return tuple(
        Request(parts=(Request(pods(1, 0)), Request(pods(15, workers), required=RACK)), required=BLOCK)
        for _ in range(16)
    )


OWN = {
    "labelSelector": {"matchExpressions": [{"key": "index", "operator": "Exists"}]},
    "namespaces": ["default"],
}
APART: dict[str, Any] = {
    "topologySpreadConstraints": [{"topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", **OWN}],
    "affinity": {
        "podAntiAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 1, "podAffinityTerm": {"topologyKey": "host", **OWN}}
            ]
        }
    },
}
CASES = {
    "Unconstrained": (Request(pods(256, 2)), Placement),
    "Packed at three levels": (Request(parts=instances(2), required=ZONE), Placement),
    "128 pairs, each on one host": (
        Request(parts=tuple(Request(pods(2, 2), required=HOST) for _ in range(128))),
        Placement,
    ),
    "Spread over zones, and preferring hosts of their own": (Request(pods(256, 2, **APART)), Placement),
    "No fit: too few GPUs in any block": (Request(pods(256, 8), required=BLOCK), FitError),
    "No fit: too scattered in every block": (Request(pods(256, 5), required=BLOCK), FitError),
    "No fit: one part fits no rack": (Request(parts=instances(8), required=ZONE), FitError),
}


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return (time.process_time() - start) * 1000


def one_round(request: Request, expected: type) -> tuple[float, float, float]:
    cluster = partly_used()
    gc.collect()

    def fit() -> None:
        if not isinstance(result := place(cluster, request), expected):
            raise SystemExit(f"expected a {expected.__name__}, got {result}")

    first, again = timed(fit), timed(fit)
    node = cluster.nodes["node-7"]
    cluster.set_node(replace(node, labels={**node.labels, "rack": "rack-new"}))
    return first, again, timed(fit)


def small_gangs() -> float:
    cluster, gangs = partly_used(), [Request((pod,), required=RACK) for pod in pods(1000, 1)]
    gc.collect()

    def admit() -> None:
        for gang in gangs:
            if isinstance(result := place(cluster, gang), FitError):
                raise SystemExit(result.message)
            cluster.add_pod(result.pods[0].info.name, result.pods[0].node, result.pods[0].info)

    return timed(admit)


def preempting(request: Request, *, fits: bool) -> float:
    """Times the choice of victims on a cluster whose GPUs are all in use, by four plain pods on each node."""
    capacity = Capacity()
    snapshot, cluster = Snapshot(OperatorConfiguration(), capacity=capacity), capacity.cluster
    decode = decoder(watched.OTHER_POD)
    for node in partly_used().nodes.values():
        cluster.set_node(node)
        for slot in range(4):
            name, limits = f"{node.name}-{slot}", {GPU: "2", "cpu": str(slot + 1)}
            spec: dict[str, Any] = {"nodeName": node.name, "containers": [{"resources": {"limits": limits}}]}
            # Where nothing is to fit, every node keeps one pod that is too important.
            spec["priority"] = 0 if fits or slot else 1000
            metadata = {"namespace": "batch", "name": name, "uid": name, "resourceVersion": "1"}
            capacity.pod_changed(None, decode(json.dumps({"metadata": metadata, "spec": spec}).encode()))
    gc.collect()
    gc.freeze()

    def choose() -> None:
        search = partial(find, cluster, request)
        found = search() or Victims(snapshot, capacity).choose(
            "", 100, useful_nodes(cluster, request), search
        )
        if (found is not None) != fits:
            raise SystemExit(f"expected a fit: {fits}, got {found}")

    return timed(choose)


PREEMPTING = {
    "Unconstrained": (Request(pods(256, 8)), True),
    "Packed at three levels": (Request(parts=instances(8), required=ZONE), True),
    "No fit, whoever is preempted": (Request(pods(256, 8)), False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = range(parser.parse_args().rounds)
    if not rounds:
        parser.error("--rounds must be at least 1")
    tune_process()  # As in the operator.
    print("| 256 pods | First call | Again | After a node change |\n|---|---|---|---|")
    for title, case in CASES.items():
        columns = zip(*(one_round(*case) for _ in rounds), strict=True)
        print(f"| {title} |", *(f"{statistics.median(column):.0f} ms |" for column in columns))
    print("\n| 256 pods that have to preempt | First call |\n|---|---|")
    for title, (request, fits) in PREEMPTING.items():
        print(f"| {title} | {statistics.median(preempting(request, fits=fits) for _ in rounds):.0f} ms |")
    print(f"\n1,000 one-pod gangs in turn: {statistics.median(small_gangs() for _ in rounds):.0f} ms")


if __name__ == "__main__":
    main()
