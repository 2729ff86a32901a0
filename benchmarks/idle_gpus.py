"""How long GPUs stand idle during an update of a full cluster. `make bench` ends with this.

Each pod has one GPU, and no GPU is free. Several sets get a new image at once, and each replaces one group replica
at a time. A replica's GPUs are idle from the end of its last old pod to the binding of the last of its successors.
Both moments are read from one watch, so the figure includes the time of the API server and of kube-scheduler.
"""

import argparse
import math
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from measuring import GROVE, PODS, create_sets, latest_version, running_sandbox, settle, watching
from workloads import ENGINE, Json, pod_clique_set

from grove_api import labels
from grovectl.sandbox.api import MERGE_PATCH, Server

SETS, PODS_PER_REPLICA = 5, 4
REPLICAS = 100
"""The measurement ends when this many have been replaced."""
EXIT_SECONDS = 2
NEW_IMAGE = "engine:2"
GPU_ENGINE = ENGINE | {"resources": ENGINE["resources"] | {"limits": {"nvidia.com/gpu": "1"}}}


def update(api: Server, name: str) -> None:
    path = f"{GROVE}/podcliquesets/{name}"
    template = api.request("GET", path)["spec"]["template"]
    for clique in template["cliques"]:
        clique["spec"]["podSpec"]["containers"][0]["image"] = NEW_IMAGE
    api.request("PATCH", path, {"spec": {"template": template}}, MERGE_PATCH)


def idle_seconds(events: Iterable[Json]) -> Iterator[float]:
    """Yields the idle time of each replica, as soon as its successors are bound."""
    ended: dict[str, dict[str, float]] = defaultdict(dict)
    bound: dict[str, set[str]] = defaultdict(set)
    for event in events:
        now, pod = time.monotonic(), event["object"]
        if event["type"] == "ERROR":
            raise SystemExit(f"the watch of the pods has failed: {pod['message']}")
        name, replica = pod["metadata"]["name"], pod["metadata"]["labels"][labels.CLIQUE].rpartition("-")[0]
        if pod["spec"]["containers"][0]["image"] != NEW_IMAGE:
            # kube-scheduler counts a pod's GPUs as free once it has finished, even if the object is still there.
            if event["type"] == "DELETED" or pod["status"]["phase"] in ("Succeeded", "Failed"):
                ended[replica].setdefault(name, now)
        elif "nodeName" in pod["spec"] and name not in bound[replica]:
            bound[replica].add(name)
            if len(bound[replica]) == PODS_PER_REPLICA:
                # Successors that are bound before then have taken the GPUs of another replica.
                yield now - max(ended[replica].values()) if len(ended[replica]) == PODS_PER_REPLICA else 0.0


def measure(pods: int, *, gang_scheduling: bool = True) -> str:
    replicas = pods // PODS_PER_REPLICA
    gpus, wanted = math.gcd(8, pods), min(REPLICAS, replicas)
    manifests = [
        pod_clique_set(f"set-{index}", models=replicas // SETS, container=GPU_ENGINE) for index in range(SETS)
    ]
    with running_sandbox(
        pods // gpus, gpus_per_node=gpus, gang_scheduling=gang_scheduling, exit_delay=EXIT_SECONDS
    ) as sandbox:
        api = sandbox.api()
        create_sets(api, manifests)
        settle(sandbox)
        with watching(api, PODS, latest_version(api)) as events:
            for manifest in manifests:
                update(api, manifest["metadata"]["name"])
            times = sorted(islice(idle_seconds(events), wanted))
    if len(times) < wanted:
        raise SystemExit(f"the watch ended after {len(times)} of {wanted} replicas")
    return (
        f"Idle GPU time in an update, over {wanted} replicas: median {statistics.median(times):.2f} s, "
        f"99th percentile {times[math.ceil(0.99 * wanted) - 1]:.2f} s, longest {times[-1]:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=1000, help="a multiple of 20")
    options = parser.parse_args()
    if options.pods < 1 or options.pods % 20:
        parser.error("--pods must be a positive multiple of 20")
    print(measure(options.pods))


if __name__ == "__main__":
    main()
