"""The operator on four shapes of workload, each beside a StatefulSet of as many pods: `make bench`.

Each measurement has a sandbox of its own, with gang admission off as in the chart.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grove_api import labels
from grovectl.sandbox.api import Server
from grovectl.sandbox.cluster import Sandbox

Json = dict[str, Any]

GROVE = "/apis/grove.io/v1alpha1/namespaces/default"
PODS = "/api/v1/namespaces/default/pods"
STATEFUL_SETS = "/apis/apps/v1/namespaces/default/statefulsets"
PATIENCE_SECONDS = 1800
QUIET_SECONDS = 3
REPAIRS = 5
SHAPES = {
    "wide": "one set, with a replica for every 2 pods",
    "deep": "one group, with a leader and 3 workers in each replica",
    "many": "sets of 10 pods",
    "flat": "one clique",
}
ENGINE = {
    "name": "engine",
    "image": "engine:1",
    "args": [f"--flag-{index}=on" for index in range(10)],
    "env": [{"name": f"VARIABLE_{index}", "value": str(index)} for index in range(20)],
    "resources": {"requests": {"cpu": "10m", "memory": "1Mi"}},
}


def pod_clique_set(name: str, replicas: int = 1, models: int = 0, **standalones: int) -> Json:
    sizes = standalones | ({"leader": 1, "worker": 3} if models else {})
    specs = (
        {"roleName": key, "replicas": size, "podSpec": {"containers": [ENGINE]}}
        for key, size in sizes.items()
    )
    template: Json = {"cliques": [{"name": spec["roleName"], "spec": spec} for spec in specs]}
    if models:
        template["podCliqueScalingGroups"] = [
            {"name": "model", "cliqueNames": ["leader", "worker"], "replicas": models}
        ]
    head = {"apiVersion": "grove.io/v1alpha1", "kind": "PodCliqueSet", "metadata": {"name": name}}
    return head | {"spec": {"replicas": replicas, "template": template}}


def sets_of(shape: str, pods: int) -> list[Json]:
    if shape == "many":
        return [pod_clique_set(f"set-{index}", models=2, router=2) for index in range(pods // 10)]
    if shape == "deep":
        return [pod_clique_set(shape, models=pods // 4)]
    return [
        pod_clique_set(shape, pods // 2, engine=2) if shape == "wide" else pod_clique_set(shape, engine=pods)
    ]


@contextmanager
def running_sandbox(pods: int) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="grove-bench-") as folder:
        # As for tests, so that the API server logs the operator's requests.
        sandbox = Sandbox(Path(folder).resolve(), for_tests=True)
        try:
            sandbox.up(node_count=max(8, pods // 50), start_delay=0)
            settle(sandbox)
            yield sandbox
        finally:
            sandbox.down()


def wait(is_done: Callable[[], object], pause: float) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise SystemExit(f"not done after {PATIENCE_SECONDS} s")
        time.sleep(pause)


def settle(sandbox: Sandbox) -> None:
    def is_quiet() -> bool:
        before = sandbox.state.audit_log.stat().st_size
        time.sleep(QUIET_SECONDS)
        return sandbox.state.audit_log.stat().st_size == before

    wait(is_quiet, 0)


def writes(sandbox: Sandbox) -> int:
    with sandbox.state.audit_log.open("rb") as log:
        return sum(json.loads(line)["verb"] not in ("get", "list", "watch") for line in log)


def usage(sandbox: Sandbox) -> tuple[float, float]:
    """The CPU seconds and the peak MiB of the operator and the webhook together."""
    processes = [sandbox.processes.running()[name] for name in ("operator", "webhook")]
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in processes)
    peaks = (int(status.partition("VmHWM:")[2].split()[0]) for status in statuses)
    return sum(sum(process.cpu_times()[:2]) for process in processes), sum(peaks) / 1024


def is_available(api: Server) -> bool:
    items = (
        item
        for kind in ("podcliquesets", "podcliquescalinggroups")
        for item in api.request("GET", f"{GROVE}/{kind}")["items"]
    )
    return all(item.get("status", {}).get("availableReplicas") == item["spec"]["replicas"] for item in items)


def time_repair(api: Server, pod: Json) -> float:
    own, name = pod["metadata"]["labels"], pod["metadata"]["name"]
    selector = ",".join(f"{key}={own[key]}" for key in (labels.CLIQUE, labels.POD_INDEX))

    def is_back() -> bool:
        found = api.request("GET", f"{PODS}?resourceVersion=0&labelSelector={selector}")["items"]
        return any(
            each["metadata"]["name"] != name and not each["spec"].get("schedulingGates") for each in found
        )

    began = time.monotonic()
    api.request("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")
    wait(is_back, 0.02)
    return time.monotonic() - began


def time_stateful_set(pods: int) -> float:
    with running_sandbox(pods) as sandbox:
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


def measure(shape: str, pods: int, baseline: float) -> str:
    with running_sandbox(pods) as sandbox:
        api, written, (spent, _) = sandbox.api(), writes(sandbox), usage(sandbox)
        began = time.monotonic()
        for manifest in sets_of(shape, pods):
            api.request("POST", f"{GROVE}/podcliquesets", manifest)
        wait(lambda: is_available(api), 0.5)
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
    parser.add_argument("--shape", action="append", choices=SHAPES, help=f"{meanings}. Default: all")
    parser.add_argument("--pods", type=int, default=1000, help="a multiple of 20")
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
        print(measure(shape, options.pods, baseline), flush=True)


if __name__ == "__main__":
    main()
