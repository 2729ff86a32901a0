"""The statuses that a simulated kubelet reports, each as a strategic merge patch of the pod's `status`."""

from datetime import UTC, datetime
from ipaddress import IPv4Network

from grovectl.sandbox.conditions import Json, condition, controller_wrote_ready

WAITER = "grove-initc"
_NEVER_READY = "never-ready"
_NO_SUCH_IMAGE = "no-such-image"
_SIMULATED = "simulated://"
_NODE_LOST = "NodeNotReady"
_GATES_UNMET = "ReadinessGatesNotReady"
_BACK_OFF = "CrashLoopBackOff"
# No router forwards this reserved range, so a request to a pod's address cannot reach a real host.
_POD_NETWORK = IPv4Network("240.0.0.0/5")
# Conditions are merged, so an earlier explanation would stay unless it is removed.
_TRUE = {"status": "True", "reason": None, "message": None}


def timestamp(now: datetime) -> str:
    return now.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def awaits_start(pod: Json) -> bool:
    """Return whether nobody has reported a status yet. Later statuses are left alone, so users can stage
    theirs.
    """
    status = pod.get("status", {})
    return status.get("phase") == "Pending" and not status.keys() & {"startTime", "containerStatuses"}


def waiter_of(pod: Json) -> Json | None:
    return next((c for c in pod["spec"].get("initContainers", []) if c["name"] == WAITER), None)


def runs_waiter(pod: Json) -> bool:
    """Return whether the pod's last status came from `initialising`, in this process or an earlier one."""
    status = pod.get("status", {})
    return status.get("phase") == "Pending" and any(
        c["name"] == WAITER and "running" in c["state"] and c.get("containerID", "").startswith(_SIMULATED)
        for c in status.get("initContainerStatuses", [])
    )


def is_ready(pod: Json) -> bool:
    return condition(pod, "Ready").get("status") == "True"


def is_node_lost(pod: Json) -> bool:
    """Return whether the pod was marked as not ready because of its node, and not by its own kubelet."""
    ready = condition(pod, "Ready")
    if "reason" in ready:
        return bool(ready["reason"] == _NODE_LOST)
    return ready.get("status") == "False" and controller_wrote_ready(pod)


def is_running(pod: Json) -> bool:
    """Return whether a kubelet has started the pod, and the pod has not ended."""
    status = pod.get("status", {})
    return "startTime" in status and status.get("phase") not in ("Succeeded", "Failed")


def lacks_address(pod: Json) -> bool:
    """Return whether the pod runs without an IP address, as one stored by an earlier release does."""
    return is_running(pod) and "podIP" not in pod["status"]


def has_changed_gates(pod: Json) -> bool:
    """Return whether a readiness gate has opened or shut since the pod's Ready condition was reported."""
    if is_ready(pod):
        return bool(_unmet_gates(pod))
    return condition(pod, "Ready").get("reason") == _GATES_UNMET and not _unmet_gates(pod)


def is_disruption_target(pod: Json) -> bool:
    return condition(pod, "DisruptionTarget").get("status") == "True"


def is_crashing(pod: Json) -> bool:
    containers = pod.get("status", {}).get("containerStatuses", [])
    return any(c["state"].get("waiting", {}).get("reason") == _BACK_OFF for c in containers)


def started(pod: Json, now: datetime) -> Json:
    """Report that init containers have completed, and that sidecars and containers with an image run."""
    at, uid = timestamp(now), pod["metadata"]["uid"]
    containers = [_unpulled(each) or _running(each, uid, at) for each in pod["spec"]["containers"]]
    init_containers = [_passed(container, uid, at) for container in pod["spec"].get("initContainers", [])]
    phase = "Running" if all(container["started"] for container in containers) else "Pending"
    return _start(pod, at, phase, _TRUE, init_containers, containers)


def initialising(pod: Json, now: datetime, *, error: str = "") -> Json:
    """Report that the waiter runs, or that it crash-loops with `error`. Later containers have not begun."""
    at, uid = timestamp(now), pod["metadata"]["uid"]
    listed = pod["spec"]["initContainers"]
    place = [container["name"] for container in listed].index(WAITER)
    waiter = _running(listed[place], uid, at) | {"ready": False}
    init_containers = [
        *(_passed(container, uid, at) for container in listed[:place]),
        _crashing(waiter, at, error) if error else waiter,
        *map(_not_begun, listed[place + 1 :]),
    ]
    initialised = {
        "status": "False",
        "reason": "ContainersNotInitialized",
        "message": f"containers with incomplete status: [{' '.join(c['name'] for c in listed[place:])}]",
    }
    containers = [_not_begun(container) for container in pod["spec"]["containers"]]
    return _start(pod, at, "Pending", initialised, init_containers, containers)


def crashing(pod: Json, now: datetime) -> Json:
    """Report that every container of a running pod has exited with an error and waits to be restarted."""
    at = timestamp(now)
    why = "failed by `grove sandbox fail`"
    return _with_containers(pod, at, [_crashing(c, at, why) for c in pod["status"]["containerStatuses"]])


def restarted(pod: Json, now: datetime) -> Json:
    """Report that the containers run again. As on a real node, they keep their restart count and last exit."""
    at = timestamp(now)
    containers = [
        c | _running(c, pod["metadata"]["uid"], at) | {"restartCount": c["restartCount"]}
        for c in pod["status"]["containerStatuses"]
    ]
    return _with_containers(pod, at, containers)


def gated(pod: Json, now: datetime) -> Json:
    """Report whether a pod with ready containers is Ready, by its readiness gates."""
    return {"conditions": _conditions({"Ready": _by_gates(pod)}, timestamp(now))}


def node_lost(now: datetime) -> Json:
    """Report that the pod's node has failed. Only Ready changes, since nobody can see that node's containers."""
    unready = {"status": "False", "reason": _NODE_LOST, "message": "the pod's node has failed"}
    return {"conditions": _conditions({"Ready": unready}, timestamp(now))}


def evicted(now: datetime) -> Json:
    """Report why the pod is about to be deleted, with the reason that the taint eviction controller gives."""
    target = {"status": "True", "reason": "DeletionByTaintManager", "message": "the pod's node has failed"}
    return {"conditions": _conditions({"DisruptionTarget": target}, timestamp(now))}


def ended(pod: Json, now: datetime, *, killed: bool) -> Json:
    """Report that a deleted pod's containers have exited, by themselves or `killed` after the grace period."""
    at, status = timestamp(now), pod["status"]
    init_containers, containers = (
        [_exited(container, at, killed=killed) for container in status.get(key, [])]
        for key in ("initContainerStatuses", "containerStatuses")
    )
    succeeded = all(c["state"].get("terminated", {}).get("exitCode") == 0 for c in containers)
    unready = {"status": "False", "reason": "PodCompleted" if succeeded else "PodFailed", "message": None}
    return {
        "phase": "Succeeded" if succeeded else "Failed",
        "conditions": _conditions({"ContainersReady": unready, "Ready": unready}, at),
        "initContainerStatuses": init_containers,
        "containerStatuses": containers,
    }


def addressed(pod: Json) -> Json:
    """Report the pod's IP address. No two pods share a resourceVersion, so a new address is made from that."""
    number = int(pod["metadata"]["resourceVersion"]) % _POD_NETWORK.num_addresses
    address = pod["status"].get("podIP") or str(_POD_NETWORK[number])
    return {"podIP": address, "podIPs": [{"ip": address}]}


def reconnected(pod: Json, now: datetime) -> Json:
    return _with_containers(pod, timestamp(now), pod["status"].get("containerStatuses", []))


def _start(
    pod: Json, at: str, phase: str, initialised: Json, init_containers: list[Json], containers: list[Json]
) -> Json:
    conditions = {
        "PodReadyToStartContainers": _TRUE,
        "Initialized": initialised,
        **_readiness(pod, [*init_containers, *containers]),
    }
    # A pod that was created with a `nodeName` has not been through the scheduler, which sets this condition.
    if not condition(pod, "PodScheduled"):
        conditions["PodScheduled"] = _TRUE
    return {
        **addressed(pod),
        "phase": phase,
        "startTime": pod["status"].get("startTime", at),
        "conditions": _conditions(conditions, at),
        "initContainerStatuses": init_containers,
        "containerStatuses": containers,
    }


def _with_containers(pod: Json, at: str, containers: list[Json]) -> Json:
    readiness = _readiness(pod, [*pod["status"].get("initContainerStatuses", []), *containers])
    return {"conditions": _conditions(readiness, at), "containerStatuses": containers}


def _readiness(pod: Json, containers: list[Json]) -> dict[str, Json]:
    readiness: Json = _TRUE
    if unready := [status["name"] for status in containers if not status["ready"]]:
        readiness = {
            "status": "False",
            "reason": "ContainersNotReady",
            "message": f"containers with unready status: [{' '.join(unready)}]",
        }
    return {"ContainersReady": readiness, "Ready": readiness if unready else _by_gates(pod)}


def _unmet_gates(pod: Json) -> list[str]:
    gates = (gate["conditionType"] for gate in pod["spec"].get("readinessGates", ()))
    return [gate for gate in gates if condition(pod, gate).get("status") != "True"]


def _by_gates(pod: Json) -> Json:
    if unmet := _unmet_gates(pod):
        return {
            "status": "False",
            "reason": _GATES_UNMET,
            "message": f"unmet readiness gates: [{' '.join(unmet)}]",
        }
    return _TRUE


def _conditions(by_type: dict[str, Json], at: str) -> list[Json]:
    return [{"type": kind, "lastTransitionTime": at, **rest} for kind, rest in by_type.items()]


def _not_begun(container: Json) -> Json:
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": False,
        "started": False,
        "restartCount": 0,
        "state": {"waiting": {"reason": "PodInitializing"}},
    }


def _unpulled(container: Json) -> Json | None:
    if _NO_SUCH_IMAGE not in container["image"]:
        return None
    waiting = {"reason": "ImagePullBackOff", "message": f'Back-off pulling image "{container["image"]}"'}
    return _not_begun(container) | {"state": {"waiting": waiting}}


def _running(container: Json, uid: str, at: str) -> Json:
    return _not_begun(container) | {
        "imageID": container["image"],
        "containerID": f"{_SIMULATED}{uid}-{container['name']}",
        "ready": _NEVER_READY not in container["image"],
        "started": True,
        "state": {"running": {"startedAt": at}},
    }


def _passed(container: Json, uid: str, at: str) -> Json:
    """Return the status of an init container that the pod has passed: a sidecar runs, any other has
    completed.
    """
    running = _running(container, uid, at)
    if container.get("restartPolicy") == "Always":
        return running
    ending = {"exitCode": 0, "reason": "Completed", "startedAt": at, "finishedAt": at}
    return running | {"ready": True, "started": False, "state": {"terminated": ending}}


def _exited(status: Json, at: str, *, killed: bool) -> Json:
    if "running" not in status["state"]:
        return status
    outcome = {"exitCode": 137, "reason": "Error"} if killed else {"exitCode": 0, "reason": "Completed"}
    ending = outcome | status["state"]["running"] | {"finishedAt": at}
    return status | {"ready": False, "started": False, "state": {"terminated": ending}}


def _crashing(status: Json, at: str, why: str) -> Json:
    ending = {"exitCode": 1, "reason": "Error", "message": why, "startedAt": at, "finishedAt": at}
    waiting = {"reason": _BACK_OFF, "message": f"back-off restarting failed container {status['name']}"}
    return status | {
        "ready": False,
        "started": False,
        "restartCount": status["restartCount"] + 1,
        "state": {"waiting": waiting},
        "lastState": {"terminated": ending},
    }
