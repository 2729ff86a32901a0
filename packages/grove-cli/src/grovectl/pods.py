"""A pod's state in a word. A field that is read here must be in `tree.pod_list` too."""

from collections.abc import Iterable

from grove_api import labels
from grovectl.workloads import Object, condition, terminating

_WAITER = "grove-initc"


def state(pod: Object) -> str:
    status = pod.get("status", {})
    if terminating(pod):
        return "Terminating"
    if status.get("phase") in ("Failed", "Succeeded"):
        return str(status.get("reason") or status["phase"])
    if condition(pod, "Ready").get("status") == "True":
        return "Ready"
    if pod["spec"].get("schedulingGates"):
        return "Gated"
    if not pod["spec"].get("nodeName"):
        return str(condition(pod, "PodScheduled").get("reason") or "Pending")
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        if container["name"] == _WAITER and "running" in container.get("state", {}):
            return "Waiting"
        if reason := container.get("state", {}).get("waiting", {}).get("reason"):
            return str(reason)
    return "NotReady" if status.get("phase") == "Running" else "Starting"


def ready(pods: Iterable[Object]) -> int:
    return sum(state(pod) == "Ready" for pod in pods)


def is_spare(pod: Object) -> bool:
    return labels.SPARE in pod["metadata"].get("labels", {})


def awaited(pod: Object) -> list[str]:
    waiters = (c for c in pod["spec"].get("initContainers", []) if c["name"] == _WAITER)
    return [arg.removeprefix("--podcliques=").partition(":")[0] for c in waiters for arg in c.get("args", [])]
