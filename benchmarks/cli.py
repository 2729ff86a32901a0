"""How long `grove --help` and `grove tree` take: `make bench-cli`.

It starts a control plane of its own, with no operator and no nodes, and writes one set's cliques, gangs and ready
pods straight to the API server. Each timing is of a whole process, from its start to its exit.

The set has 500 gangs, 1,000 cliques and 10,000 pods of 5.5 kB. They come uncompressed, so a slow link adds to the
time. Each figure is the median of 5 runs.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from grove_api import GroveClient, labels
from grovectl.cluster import connect
from grovectl.sandbox.cluster import Sandbox

Json = dict[str, Any]

GROVE = "/apis/grove.io/v1alpha1/namespaces/default"
GANGS = "/apis/scheduler.grove.io/v1alpha1/namespaces/default/podgangs"
PODS = "/api/v1/namespaces/default/pods"
CLIQUES = {"prefill": 12, "decode": 8}
PODS_PER_REPLICA = sum(CLIQUES.values())
ENGINE = {
    "name": "engine",
    "image": "engine:1",
    "command": ["python", "-m", "engine", "--model", "/models/large", "--tensor-parallel-size", "8"],
    "env": [{"name": f"SETTING_{index}", "value": f"value-{index}"} for index in range(10)],
    "resources": {"limits": {"nvidia.com/gpu": "8", "memory": "64Gi"}},
    "readinessProbe": {"httpGet": {"path": "/health", "port": 8000}},
}
RUNNING = {
    "phase": "Running",
    "podIP": "10.0.0.1",
    "conditions": [
        {"type": kind, "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}
        for kind in ("PodScheduled", "Initialized", "ContainersReady", "Ready")
    ],
    "containerStatuses": [{"name": "engine", "image": "engine:1", "ready": True, "state": {"running": {}}}],
}


def clique_spec(name: str) -> Json:
    return {"roleName": name, "replicas": CLIQUES[name], "podSpec": {"containers": [ENGINE]}}


def create(client: GroveClient, path: str, kind: str, metadata: Json, spec: Json, status: Json) -> None:
    version = path.partition("/namespaces")[0].split("/", 2)[2]
    client.request(
        "POST", path, body={"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}
    )
    client.request("PATCH", f"{path}/{metadata['name']}/status", body={"status": status})


def create_replica(client: GroveClient, replica: int) -> None:
    gang = f"big-{replica}"
    shared = labels.common("big") | {labels.SET_REPLICA_INDEX: str(replica), labels.POD_GANG: gang}
    groups = [
        {"name": f"{gang}-{name}", "minReplicas": n, "podReferences": []} for name, n in CLIQUES.items()
    ]
    create(
        client,
        GANGS,
        "PodGang",
        {"name": gang, "labels": shared},
        {"podgroups": groups},
        {"phase": "Running"},
    )
    for name, size in CLIQUES.items():
        clique = f"{gang}-{name}"
        metadata, status = {"name": clique, "labels": shared}, {"readyReplicas": size}
        create(client, f"{GROVE}/podcliques", "PodClique", metadata, clique_spec(name), status)
        for index in range(size):
            own = shared | {labels.CLIQUE: clique, labels.POD_INDEX: str(index)}
            spec = {"containers": [ENGINE], "nodeName": f"node-{replica}-{index}"}
            create(client, PODS, "Pod", {"name": f"{clique}-{index}", "labels": own}, spec, RUNNING)


def fill(sandbox: Sandbox, replicas: int) -> None:
    # The controllers would collect pods whose nodes do not exist.
    for component in sandbox.components:
        if component not in ("etcd", "apiserver"):
            sandbox.stop(component)
    with connect(sandbox.state.kubeconfig, None).client as client, ThreadPoolExecutor(4) as pool:
        template = {"cliques": [{"name": name, "spec": clique_spec(name)} for name in CLIQUES]}
        spec, status = {"replicas": replicas, "template": template}, {"availableReplicas": replicas}
        create(client, f"{GROVE}/podcliquesets", "PodCliqueSet", {"name": "big"}, spec, status)
        list(pool.map(lambda replica: create_replica(client, replica), range(replicas)))
        size = len(json.dumps(client.request("GET", f"{PODS}/big-0-decode-0"), separators=(",", ":")))
    print(f"{replicas * PODS_PER_REPLICA} pods of {size / 1000:.1f} kB", flush=True)


def measure(rounds: int, title: str, *more: str) -> str:
    """Returns what the command printed."""
    command = [str(Path(sys.executable).with_name("grove")), *title.split(), *more]
    walls, cpus = [], []
    for _ in range(rounds):
        began, spent = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        walls.append(time.perf_counter() - began)
        cpus.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - spent)
    print(
        f"grove {title}: median {statistics.median(walls):.2f} s (from {min(walls):.2f} to {max(walls):.2f}), "
        f"{statistics.median(cpus):.2f} s of CPU, {len(printed.splitlines())} lines",
        flush=True,
    )
    return printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=10_000, help=f"a multiple of {PODS_PER_REPLICA}")
    parser.add_argument("--rounds", type=int, default=5, help="how often each command runs")
    options = parser.parse_args()
    if options.pods < 1 or options.pods % PODS_PER_REPLICA or options.rounds < 1:
        parser.error(f"--pods must be a positive multiple of {PODS_PER_REPLICA}, and --rounds at least 1")
    measure(options.rounds, "--help")
    with tempfile.TemporaryDirectory(prefix="grove-bench-") as folder:
        sandbox = Sandbox(Path(folder).resolve(), grove=False)
        try:
            sandbox.up(node_count=0)
            fill(sandbox, options.pods // PODS_PER_REPLICA)
            where = f"--kubeconfig={sandbox.state.kubeconfig}"
            print(measure(options.rounds, "tree", where), end="")
            if (shown := measure(options.rounds, "tree --all", where).count("  Ready  ")) != options.pods:
                raise SystemExit(f"the tree shows {shown} ready pods, not {options.pods}")
        finally:
            sandbox.down()


if __name__ == "__main__":
    main()
