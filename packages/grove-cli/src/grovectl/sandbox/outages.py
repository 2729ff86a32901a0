"""What marks a node as failed, and when its pods are evicted."""

from datetime import datetime

from grovectl.sandbox.pod_status import Json

UNREACHABLE = "node.kubernetes.io/unreachable"
# A minute lasts a second, so Kubernetes' default toleration of 5 minutes ends after 5 s.
_SPEED = 60


def failed_since(node: Json) -> float | None:
    """None for a node that works."""
    for taint in node["spec"].get("taints", []):
        if taint["key"] == UNREACHABLE and taint["effect"] == "NoExecute":
            return datetime.fromisoformat(taint["timeAdded"]).timestamp() if "timeAdded" in taint else 0.0
    return None


def eviction_time(pod: Json, since: float) -> float | None:
    """None if the pod tolerates a lost node for ever, as a DaemonSet's does."""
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
