"""A sandbox for one measurement, and what the benchmarks of the operator read from it."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from workloads import Json

from grove_api import labels
from grovectl.sandbox.api import Server
from grovectl.sandbox.cluster import Sandbox

GROVE = "/apis/grove.io/v1alpha1/namespaces/default"
PODS = "/api/v1/namespaces/default/pods"
TIMEOUT_SECONDS = 1800
QUIET_SECONDS = 3


@contextmanager
def running_sandbox(
    nodes: int, *, gpus_per_node: int | None = None, gang_scheduling: bool = False
) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="grove-bench-") as folder:
        # As for tests, so that the API server logs the operator's requests.
        sandbox = Sandbox(Path(folder).resolve(), for_tests=True, gang_scheduling=gang_scheduling)
        try:
            sandbox.up(node_count=nodes, gpus_per_node=gpus_per_node, start_delay=0, exit_delay=0)
            settle(sandbox)
            yield sandbox
        finally:
            sandbox.down()


def nodes_for(pods: int) -> int:
    return max(8, pods // 50)


def wait(is_done: Callable[[], object], pause: float) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise SystemExit(f"not done after {TIMEOUT_SECONDS} s")
        time.sleep(pause)


def settle(sandbox: Sandbox) -> None:
    def is_quiet() -> bool:
        before = sandbox.state.audit_log.stat().st_size
        time.sleep(QUIET_SECONDS)
        return sandbox.state.audit_log.stat().st_size == before

    wait(is_quiet, 0)


def verbs(sandbox: Sandbox) -> Counter[str]:
    """Counts the operator's requests so far, by verb."""
    with sandbox.state.audit_log.open("rb") as log:
        return Counter(json.loads(line)["verb"] for line in log if line.endswith(b"\n"))


def resident_mib(sandbox: Sandbox, process: str) -> float:
    return float(sandbox.processes.running()[process].memory_info().rss / 2**20)


def usage(sandbox: Sandbox) -> tuple[float, float]:
    """Returns the CPU seconds and the peak MiB of the operator and the webhook together."""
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
    """Deletes the pod, and returns the seconds until its replacement exists without a scheduling gate."""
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
