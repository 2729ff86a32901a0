"""Decides whether an object is available or a set is rolled out, and says what is missing until it is."""

from collections.abc import Callable
from typing import Any

from grove_api._watch import Watch, WatchEvent
from grove_api.errors import RolloutStalledError, WaitTimeoutError, bad_request

_Json = dict[str, Any]


class Wait:
    """Judges one object by the events of its `watch`."""

    def __init__(
        self,
        kind: str,
        collection: str,
        namespace: str,
        name: str,
        timeout: float | None,
        *,
        for_rollout: bool = False,
    ) -> None:
        if kind not in _CHECKS:
            raise bad_request(f"a {kind} has no availability to wait for: use watch")
        escaped = name.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
        self.watch = Watch(collection, None, f"metadata.name={escaped}", timeout)
        self._why_not = _of_rollout if for_rollout else _CHECKS[kind]
        self._goal = "rolled out" if for_rollout else "available"
        self._subject = f"{kind} {namespace}/{name}"
        self._timeout = timeout or 0
        self._missing = "it does not exist"

    def ends_with(self, event: WatchEvent[_Json]) -> bool:
        if event.type == "DELETED":
            self._missing = "it was deleted"
        elif event.object["metadata"].get("deletionTimestamp"):
            self._missing = "it is being deleted"
        elif why := self._why_not(event.object):
            errors = (error["description"] for error in _status(event.object).get("lastErrors") or ())
            self._missing = "; ".join([why, *(e for e in dict.fromkeys(errors) if e not in why)])
        else:
            return True
        return False

    def timed_out(self) -> WaitTimeoutError:
        missing = self._missing
        if self.watch.trouble:
            missing = f"{self.watch.trouble}; when last seen, {missing}"
        return WaitTimeoutError(
            f"{self._subject} is not {self._goal} after {self._timeout:g}s: {missing}", missing
        )


def _of_set(obj: _Json) -> str | None:
    if obj["spec"].get("suspend"):
        return "it is suspended: remove spec.suspend"
    # The condition keeps up during an update, while status.observedGeneration stays behind. The Go operator
    # writes none, and after a move back to it leaves ours to go stale: so the count must agree.
    available = _condition(obj, "Available")
    if available.get("observedGeneration") != obj["metadata"]["generation"]:
        return _counted(obj, "availableReplicas", "replicas are available")
    if available["status"] != "True":
        return str(available.get("message") or available["reason"])
    return _too_few(obj, "availableReplicas", "replicas are available")


def _of_rollout(obj: _Json) -> str | None:
    metadata, updating = obj["metadata"], _condition(obj, "UpdateInProgress")
    is_current = updating.get("observedGeneration") == metadata["generation"]
    if not is_current or updating["status"] == "False":
        return _of_set(obj) or _counted(obj, "updatedReplicas", "replicas are updated")
    if updating["reason"] == "ProgressDeadlineExceeded":
        raise RolloutStalledError(
            f"the update of PodCliqueSet {metadata['namespace']}/{metadata['name']} has stalled: "
            f"{updating['message']}; correct the template, or undo it"
        )
    is_held = updating["reason"] == "Paused" and not obj["spec"].get("updateStrategy", {}).get("paused")
    return _of_set(obj) if is_held else str(updating["message"])


def _of_gang(obj: _Json) -> str | None:
    ready, generation = _condition(obj, "Ready"), obj["metadata"]["generation"]
    if not ready:
        return "it has no Ready condition, which early releases of the Go operator never write"
    if ready.get("observedGeneration", generation) != generation:
        return f"its Ready condition is not about generation {generation}"
    return None if ready["status"] == "True" else str(ready.get("message") or ready["reason"])


def _counted(obj: _Json, field: str, what: str) -> str | None:
    status, generation = _status(obj), obj["metadata"]["generation"]
    too_few = _too_few(obj, field, what)
    if status.get("observedGeneration") != generation:
        verdict = f"the operator has not finished with generation {generation}"
        if (
            not status.get("conditions")
            and not status.get("lastErrors")
            and "observedGeneration" not in status
        ):
            return f"{verdict}; check that it is running"
        too_few = f"{verdict}; {too_few}" if too_few else verdict
    breach = _condition(obj, "MinAvailableBreached")
    if too_few and breach.get("status") in ("True", "Unknown") and breach.get("message"):
        return f"{too_few}; {breach['message']}"
    return too_few


def _too_few(obj: _Json, field: str, what: str) -> str | None:
    found, wanted = _status(obj).get(field, 0), obj["spec"].get("replicas", 0)
    return f"{found} of {wanted} {what}" if found < wanted else None


def _status(obj: _Json) -> _Json:
    return obj.get("status") or {}


def _condition(obj: _Json, name: str) -> _Json:
    return next((each for each in _status(obj).get("conditions") or () if each["type"] == name), {})


_CHECKS: dict[str, Callable[[_Json], str | None]] = {
    "PodCliqueSet": _of_set,
    "PodCliqueScalingGroup": lambda obj: _counted(obj, "availableReplicas", "replicas are available"),
    "PodClique": lambda obj: _counted(obj, "readyReplicas", "pods are ready"),
    "PodGang": _of_gang,
}
