"""Reads the conditions of pods and nodes."""

from typing import Any

Json = dict[str, Any]

_CONTROLLER_MANAGER = "kube-controller-manager"


def condition(found: Json, kind: str) -> Json:
    """Return the condition of that type, or an empty one."""
    return next((c for c in found.get("status", {}).get("conditions", []) if c["type"] == kind), {})


def controller_wrote_ready(found: Json) -> bool:
    """Return whether kube-controller-manager was the last to change the status of the Ready condition.

    It does so when a node's heartbeats stop. A simulated kubelet corrects that, but leaves alone a condition
    that a user has staged, and only `managedFields` tells the two apart.
    """
    for entry in found["metadata"].get("managedFields", []):
        conditions = entry.get("fieldsV1", {}).get("f:status", {}).get("f:conditions", {})
        if entry["manager"] == _CONTROLLER_MANAGER and "f:status" in conditions.get('k:{"type":"Ready"}', {}):
            return True
    return False
