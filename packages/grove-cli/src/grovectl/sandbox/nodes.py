"""The simulated GPU nodes, and the condition that says that one has failed."""

from datetime import UTC, datetime

from grovectl.binaries import KUBERNETES
from grovectl.sandbox.api import MERGE_PATCH, Server
from grovectl.sandbox.conditions import Json, condition, controller_wrote_ready
from grovectl.sandbox.pod_status import timestamp
from grovectl.sandbox_state import Settings

PATH = "/api/v1/nodes"
UNREACHABLE = "node.kubernetes.io/unreachable"
HEARTBEAT_GRACE_SECONDS = 3600
"""How long a node may be silent. It is long so that heartbeats can be rare, and a stalled machine loses no pod."""

# A minute lasts a second, so Kubernetes' default toleration of 5 minutes ends after 5 s.
_SPEED = 60
# This message marks a failed node in stored sandboxes, so it must not change.
_FAILED = "failed by `grove sandbox fail`"
_SIMULATED = "sandbox.grove.io/simulated"
_GPU = "nvidia.com/gpu"
_NODES_PER_DOMAIN = {
    "topology.kubernetes.io/zone": 16,
    "topology.grove.io/block": 8,
    "topology.grove.io/rack": 4,
}


def converge(api: Server, settings: Settings) -> None:
    """Add, resize and remove nodes. The user's labels, taints, cordons and failures stay."""
    listed = api.request("GET", f"{PATH}?labelSelector={_SIMULATED}")["items"]
    surplus = {node["metadata"]["name"]: node for node in listed}
    endpoint = _endpoint(settings)
    for index in range(settings.nodes):
        wanted = _node(index, settings.gpus_per_node)
        wanted["status"] |= endpoint
        name = wanted["metadata"]["name"]
        live = surplus.pop(name, None)
        if live is None:
            api.request("POST", PATH, wanted)
        elif live["status"]["capacity"].get(_GPU) != str(settings.gpus_per_node) or any(
            live["status"].get(key) != value for key, value in endpoint.items()
        ):
            changed = {key: wanted["status"][key] for key in ("capacity", "allocatable", *endpoint)}
            api.request("PATCH", f"{PATH}/{name}/status", {"status": changed}, MERGE_PATCH)
    for name in surplus:
        api.request("DELETE", f"{PATH}/{name}")


def ready_condition(now: datetime, *, failed: bool) -> Json:
    return {
        "type": "Ready",
        "status": "Unknown" if failed else "True",
        "reason": "NodeStatusUnknown" if failed else "KubeletReady",
        "message": _FAILED if failed else "simulated by the Grove sandbox",
        "lastHeartbeatTime": timestamp(now),
        "lastTransitionTime": timestamp(now),
    }


def has_failed(node: Json) -> bool:
    """Return whether `grove sandbox fail` has silenced the node's kubelet."""
    return condition(node, "Ready").get("message") == _FAILED


def missed_heartbeats(node: Json) -> bool:
    """Return whether the node lifecycle controller has given up on a node that nobody failed."""
    return condition(node, "Ready").get("status") == "Unknown" and controller_wrote_ready(node)


def reported(node: Json, now: datetime) -> Json:
    """Return the status patch of a kubelet that is back. It answers each condition that the controller made
    Unknown.
    """
    pressures = [
        {"type": each["type"], "status": "False", "reason": None, "message": None}
        for each in node["status"]["conditions"]
        if each["type"].endswith("Pressure") and each["status"] == "Unknown"
    ]
    return {"conditions": [ready_condition(now, failed=False), *pressures]}


def evicting_since(node: Json) -> float | None:
    """Return when the node got the taint that evicts its pods, as a Unix time, or None if it has none."""
    for taint in node["spec"].get("taints", []):
        if taint["key"] == UNREACHABLE and taint["effect"] == "NoExecute":
            return datetime.fromisoformat(taint["timeAdded"]).timestamp() if "timeAdded" in taint else 0.0
    return None


def eviction_time(pod: Json, since: float) -> float | None:
    """Return when to evict the pod from a node that was tainted as unreachable at `since`.

    Return None if the pod tolerates an unreachable node for ever, as a DaemonSet's pod does.
    """
    matching = [
        toleration.get("tolerationSeconds")
        for toleration in pod["spec"].get("tolerations", [])
        if toleration.get("key", UNREACHABLE) == UNREACHABLE
        and toleration.get("effect", "NoExecute") == "NoExecute"
        and not toleration.get("value")
    ]
    if not matching:
        return since
    seconds: int | None = matching[0]
    return None if seconds is None else since + seconds / _SPEED


def _endpoint(settings: Settings) -> Json:
    """Return the fields of a node's status that tell the API server where to ask for logs."""
    return {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": settings.ports["kubelets"]}},
    }


def _node(index: int, gpus: int) -> Json:
    name = f"node-{index}"
    domains = {key: f"{key.split('/')[1]}-{index // size}" for key, size in _NODES_PER_DOMAIN.items()}
    capacity = {"cpu": "128", "memory": "2Ti", "ephemeral-storage": "8Ti", "pods": "250", _GPU: str(gpus)}
    labels = {_SIMULATED: "true", "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **domains}
    return {
        "metadata": {"name": name, "labels": labels},
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "conditions": [ready_condition(datetime.now(UTC), failed=False)],
            "nodeInfo": {"kubeletVersion": f"v{KUBERNETES}.0-simulated", "operatingSystem": "linux"},
        },
    }
