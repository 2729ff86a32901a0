"""A sandbox for one measurement, and what the benchmarks of the operator read from it."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

from workloads import Json

from grove_api import labels
from grovectl.sandbox.api import Server
from grovectl.sandbox.cluster import Sandbox

GROVE = "/apis/grove.io/v1alpha1/namespaces/default"
PODS = "/api/v1/namespaces/default/pods"
TIMEOUT_SECONDS = 1800
QUIET_SECONDS = 3
QPS = 1000


@contextmanager
def running_sandbox(
    nodes: int, *, gpus_per_node: int | None = None, gang_scheduling: bool = True, exit_delay: float = 0
) -> Iterator[Sandbox]:
    """Yields a sandbox whose operator has the default configuration, but for `qps` and leader election."""
    config = {
        "apiVersion": "operator.config.grove.io/v1alpha1",
        "kind": "OperatorConfiguration",
        "runtimeClientConnection": {"qps": QPS, "burst": QPS},
        "leaderElection": {"enabled": False},
        "scheduler": {
            "profiles": [{"name": "default-scheduler", "config": {"gangScheduling": gang_scheduling}}]
        },
    }
    with tempfile.TemporaryDirectory(prefix="grove-bench-") as folder:
        # As for tests, so that the API server logs the operator's requests.
        sandbox = Sandbox(Path(folder).resolve(), for_tests=True)
        sandbox.state.claim()
        sandbox.state.operator_config.write_text(json.dumps(config))
        try:
            sandbox.up(node_count=nodes, gpus_per_node=gpus_per_node, start_delay=0, exit_delay=exit_delay)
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


def connect(api: Server) -> HTTPSConnection:
    """Returns a connection that stays open between requests. Each request needs the `headers`."""
    return HTTPSConnection(urlsplit(api.url).netloc, context=api.trust, timeout=TIMEOUT_SECONDS)


def headers(api: Server) -> dict[str, str]:
    return {"Authorization": f"Bearer {api.token}", "Content-Type": "application/json"}


@contextmanager
def watching(api: Server, path: str, version: str = "0") -> Iterator[Iterator[Json]]:
    """Opens a watch, and yields its events. From the version 0 it begins with the objects that exist."""
    with closing(connect(api)) as connection:
        query = f"watch=1&resourceVersion={version}&timeoutSeconds={TIMEOUT_SECONDS}"
        connection.request("GET", f"{path}?{query}", headers=headers(api))
        yield map(json.loads, connection.getresponse())


def latest_version(api: Server) -> str:
    return str(api.request("GET", f"{PODS}?limit=1")["metadata"]["resourceVersion"])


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


def peak_mib(sandbox: Sandbox, process: str) -> float:
    status = Path(f"/proc/{sandbox.processes.running()[process].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def usage(sandbox: Sandbox) -> tuple[float, float]:
    """Returns the CPU seconds and the peak MiB of the operator and the webhook together."""
    names, running = ("operator", "webhook"), sandbox.processes.running()
    cpu = sum(sum(running[name].cpu_times()[:2]) for name in names)
    return cpu, sum(peak_mib(sandbox, name) for name in names)


def is_available(api: Server) -> bool:
    items = (
        item
        for kind in ("podcliquesets", "podcliquescalinggroups")
        for item in api.request("GET", f"{GROVE}/{kind}")["items"]
    )
    return all(map(_has_all_replicas, items))


def create_sets(api: Server, manifests: list[Json]) -> None:
    """Creates the sets, and returns when they and their groups are available.

    It watches the sets, because listing a thousand of them again and again would slow the API server down.
    """
    for manifest in manifests:
        api.request("POST", f"{GROVE}/podcliquesets", manifest)
    awaited = {manifest["metadata"]["name"] for manifest in manifests}
    with watching(api, f"{GROVE}/podcliquesets") as events:
        for event in events:
            if event["type"] != "ERROR" and _has_all_replicas(event["object"]):
                awaited.discard(event["object"]["metadata"]["name"])
            if not awaited:
                break
    wait(lambda: is_available(api), 0.5)


def _has_all_replicas(item: Json) -> bool:
    return bool(item.get("status", {}).get("availableReplicas") == item["spec"]["replicas"])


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
