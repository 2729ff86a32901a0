"""The operator on four shapes of workload, each beside a StatefulSet of as many pods: `make bench`.

Each measurement has a sandbox of its own, and the default configuration but for a `qps` of 1000. The last
is that of `idle_gpus.py`.
"""

import argparse
import statistics
import time

import idle_gpus
from measuring import (
    PODS,
    create_sets,
    nodes_for,
    running_sandbox,
    settle,
    time_repair,
    usage,
    verbs,
    wait,
)
from workloads import ENGINE, SHAPES, sets_of

from grovectl.sandbox.cluster import Sandbox

STATEFUL_SETS = "/apis/apps/v1/namespaces/default/statefulsets"
REPAIRS = 5


def writes(sandbox: Sandbox) -> int:
    return sum(count for verb, count in verbs(sandbox).items() if verb not in ("get", "list", "watch"))


def time_stateful_set(pods: int) -> float:
    with running_sandbox(nodes_for(pods)) as sandbox:
        api, own = sandbox.api(), {"app": "baseline"}
        template = {"metadata": {"labels": own}, "spec": {"containers": [ENGINE]}}
        spec = {
            "replicas": pods,
            "podManagementPolicy": "Parallel",
            "selector": {"matchLabels": own},
            "template": template,
        }
        began = time.monotonic()
        api.request("POST", STATEFUL_SETS, {"metadata": {"name": "baseline"}, "spec": spec})
        wait(
            lambda: api.request("GET", f"{STATEFUL_SETS}/baseline")["status"].get("readyReplicas") == pods,
            0.25,
        )
        return time.monotonic() - began


def measure(shape: str, pods: int, baseline: float, *, gang_scheduling: bool) -> str:
    with running_sandbox(nodes_for(pods), gang_scheduling=gang_scheduling) as sandbox:
        api, written, (spent, _) = sandbox.api(), writes(sandbox), usage(sandbox)
        began = time.monotonic()
        create_sets(api, sets_of(shape, pods))
        seconds = time.monotonic() - began
        settle(sandbox)
        written, (cpu, peak) = writes(sandbox) - written, usage(sandbox)
        running = api.request("GET", f"{PODS}?resourceVersion=0&fieldSelector=status.phase=Running")["items"]
        if len(running) != pods:
            raise SystemExit(f"{shape} has {len(running)} running pods, not {pods}")
        repairs = []
        for pod in running[:: pods // REPAIRS]:
            repairs.append(time_repair(api, pod))
            time.sleep(1)
    figures = (
        f"{seconds:.1f} s",
        f"{seconds / baseline:.2f}",
        f"{written / pods:.2f}",
        f"{cpu - spent:.1f} s",
    )
    return " | ".join((f"| {shape}", *figures, f"{peak:.0f} MiB", f"{statistics.median(repairs):.2f} s |"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    meanings = "; ".join(f"{shape}: {meaning}" for shape, meaning in SHAPES.items())
    parser.add_argument(
        "--shape", action="append", choices=SHAPES, help=f"{meanings}. Default: all, and an update"
    )
    parser.add_argument("--pods", type=int, default=1000, help="a multiple of 20")
    parser.add_argument("--gang-scheduling", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    if options.pods < 1 or options.pods % 20:
        parser.error("--pods must be a positive multiple of 20")
    baseline = time_stateful_set(options.pods)
    print(f"A StatefulSet of {options.pods} pods: {baseline:.1f} s\n")
    print(
        "| Shape | Available after | StatefulSets | Writes per pod | CPU | Peak memory | A lost pod is back |"
    )
    print("|---|---|---|---|---|---|---|")
    for shape in options.shape or SHAPES:
        print(measure(shape, options.pods, baseline, gang_scheduling=options.gang_scheduling), flush=True)
    if not options.shape:
        print(f"\n{idle_gpus.measure(options.pods, gang_scheduling=options.gang_scheduling)}")


if __name__ == "__main__":
    main()
