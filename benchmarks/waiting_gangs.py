"""What pending gangs cost the operator: `make bench-waiting`.

It starts a sandbox of its own, whose nodes are too small for any of the gangs. It measures the operator idle and
with the gangs waiting, then enlarges one node at a time and times the ungating of the gang that fits there.
"""

import argparse
import statistics
import time

from measuring import (
    GROVE,
    PODS,
    latest_version,
    resident_mib,
    running_sandbox,
    settle,
    verbs,
    wait,
    watching,
)
from workloads import Json

from grovectl.sandbox.api import MERGE_PATCH, Server
from grovectl.sandbox.cluster import Sandbox

GPU = "nvidia.com/gpu"
PODS_PER_GANG, GPUS_PER_POD = 2, 8
UNGATINGS = 5
GANGS = "/apis/scheduler.grove.io/v1alpha1/namespaces/default/podgangs"


def pod_clique_set(gangs: int) -> Json:
    container = {"name": "engine", "image": "engine:1", "resources": {"limits": {GPU: str(GPUS_PER_POD)}}}
    spec = {"roleName": "worker", "replicas": PODS_PER_GANG, "podSpec": {"containers": [container]}}
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": "waiting"},
        "spec": {"replicas": gangs, "template": {"cliques": [{"name": "worker", "spec": spec}]}},
    }


def requests(sandbox: Sandbox) -> int:
    return sum(count for verb, count in verbs(sandbox).items() if verb != "watch")


def cpu_seconds(sandbox: Sandbox) -> float:
    times = sandbox.processes.running()["operator"].cpu_times()
    return times.user + times.system


def waiting(api: Server) -> int:
    conditions = (
        c for gang in api.request("GET", GANGS)["items"] for c in gang.get("status", {}).get("conditions", ())
    )
    return sum(condition["reason"] == "InsufficientRoom" for condition in conditions)


def report_idle_cost(sandbox: Sandbox, title: str, seconds: float) -> None:
    made, spent = requests(sandbox), cpu_seconds(sandbox)
    time.sleep(seconds)
    spent, made = cpu_seconds(sandbox) - spent, requests(sandbox) - made
    memory = resident_mib(sandbox, "operator")
    print(f"{title}: {spent:.2f} s of CPU and {made} requests in {seconds:g} s; {memory:.0f} MiB", flush=True)


def time_ungating(api: Server, node: str) -> float:
    """Enlarges `node` to fit one gang, and returns the milliseconds until the last of that gang's gates is lifted."""
    with watching(api, PODS, latest_version(api)) as events:
        capacity = {GPU: str(PODS_PER_GANG * GPUS_PER_POD)}
        status = {"status": {"capacity": capacity, "allocatable": capacity}}
        started, ungated = time.perf_counter(), set()
        api.request("PATCH", f"/api/v1/nodes/{node}/status", status, MERGE_PATCH)
        for event in events:
            metadata = event["object"]["metadata"]
            if metadata.get("annotations", {}).get("grove.io/reserved-node") == node:
                ungated.add(metadata["name"])
            if len(ungated) == PODS_PER_GANG:
                return 1000 * (time.perf_counter() - started)
    raise SystemExit(f"the watch ended before a gang was ungated for {node}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gangs", type=int, default=1000, help="how many wait")
    parser.add_argument("--seconds", type=float, default=30, help="the length of each measurement at rest")
    options = parser.parse_args()
    if options.gangs < UNGATINGS or not options.seconds > 0:
        parser.error(f"--gangs must be at least {UNGATINGS}, and --seconds above 0")
    with running_sandbox(16, gpus_per_node=GPUS_PER_POD // 2) as sandbox:
        api = sandbox.api()
        report_idle_cost(sandbox, "Idle", options.seconds)

        started, made, spent = time.monotonic(), requests(sandbox), cpu_seconds(sandbox)
        api.request("POST", f"{GROVE}/podcliquesets", pod_clique_set(options.gangs))
        wait(lambda: waiting(api) == options.gangs, 5)
        settle(sandbox)
        print(
            f"Creating the gangs: at rest within {time.monotonic() - started:.0f} s, after "
            f"{cpu_seconds(sandbox) - spent:.1f} s of CPU and {requests(sandbox) - made} requests",
            flush=True,
        )
        report_idle_cost(sandbox, f"{options.gangs} waiting gangs", options.seconds)

        times = []
        for index in range(UNGATINGS):
            times.append(time_ungating(api, f"node-{index}"))
            time.sleep(1)
        print(
            f"From a larger node to an ungated gang, {UNGATINGS} times: median {statistics.median(times):.0f} ms, "
            f"longest {max(times):.0f} ms"
        )


if __name__ == "__main__":
    main()
