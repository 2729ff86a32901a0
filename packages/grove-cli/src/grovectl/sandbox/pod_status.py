"""The status that a simulated kubelet reports for a pod which it has started."""

from datetime import UTC, datetime
from typing import Any

_NEVER_READY = "never-ready"


def awaits_start(pod: dict[str, Any]) -> bool:
    """Whether no one has reported on the pod yet. After that, its status is left to whoever edits it."""
    status = pod.get("status", {})
    return status.get("phase") == "Pending" and not status.keys() & {"startTime", "containerStatuses"}


def started(pod: dict[str, Any], now: datetime) -> dict[str, Any]:
    """Init containers have completed, and sidecars and containers run."""
    at = now.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    uid = pod["metadata"]["uid"]
    containers = [_running(container, uid, at) for container in pod["spec"]["containers"]]
    init_containers = [
        (_running if container.get("restartPolicy") == "Always" else _completed)(container, uid, at)
        for container in pod["spec"].get("initContainers", [])
    ]
    readiness = {"status": "True"}
    if unready := [status["name"] for status in (*init_containers, *containers) if not status["ready"]]:
        readiness = {
            "status": "False",
            "reason": "ContainersNotReady",
            "message": f"containers with unready status: [{' '.join(unready)}]",
        }
    conditions = {
        "PodReadyToStartContainers": {"status": "True"},
        "Initialized": {"status": "True"},
        "ContainersReady": readiness,
        "Ready": readiness,
    }
    # A pod created with its `nodeName` has never met the scheduler.
    if not any(condition["type"] == "PodScheduled" for condition in pod["status"].get("conditions", [])):
        conditions["PodScheduled"] = {"status": "True"}
    return {
        "phase": "Running",
        "startTime": at,
        "conditions": [{"type": kind, "lastTransitionTime": at, **rest} for kind, rest in conditions.items()],
        "initContainerStatuses": init_containers,
        "containerStatuses": containers,
    }


def _running(container: dict[str, Any], uid: str, at: str) -> dict[str, Any]:
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": container["image"],
        "containerID": f"simulated://{uid}-{container['name']}",
        "ready": _NEVER_READY not in container["image"],
        "started": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": at}},
    }


def _completed(container: dict[str, Any], uid: str, at: str) -> dict[str, Any]:
    ending = {"exitCode": 0, "reason": "Completed", "startedAt": at, "finishedAt": at}
    return _running(container, uid, at) | {"ready": True, "started": False, "state": {"terminated": ending}}
