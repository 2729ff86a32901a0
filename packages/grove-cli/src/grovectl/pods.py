"""A pod's state in a word. A field that is read here must be in `tree.pod_list` too."""

from collections.abc import Iterable

from grove_api import labels
from grove_api.names import WAITER
from grovectl.workloads import Object, condition, terminating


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
        if container["name"] == WAITER and "running" in container.get("state", {}):
            return "Waiting"
        if reason := container.get("state", {}).get("waiting", {}).get("reason"):
            return str(reason)
    return "NotReady" if status.get("phase") == "Running" else "Starting"


def ready(pods: Iterable[Object]) -> int:
    return sum(state(pod) == "Ready" for pod in pods)


def is_spare(pod: Object) -> bool:
    return labels.SPARE in pod["metadata"].get("labels", {})


def awaited(pod: Object) -> list[tuple[str, int]]:
    """The cliques that its waiter waits for, each with the ready pods that it asks of them."""
    waiters = (each for each in pod["spec"].get("initContainers", ()) if each["name"] == WAITER)
    pairs = (
        arg.removeprefix("--podcliques=").partition(":") for each in waiters for arg in each.get("args", ())
    )
    return [(name, int(count)) for name, _, count in pairs if count.isdecimal()]
