"""What happens to a pod once it is bound: it starts or is rejected, fails probes, exits, or loses its node."""

from functools import partial

from grove_api import kinds, labels
from grove_initc import parse_arguments
from grove_operator.model.times import parse_time
from simulation.world import GRACE, active, finished, label, name, ready, stamp, terminating, uid

TOLERATION_SECONDS = 300
"""How long a pod stays on a dead node before it is evicted, unless it tolerates everything."""
TOLERATES_EVERYTHING = {"tolerations": [{"operator": "Exists"}]}


def container_status(world, pod, *, ready, exit_code=None):
    """Returns the patch with which a kubelet reports the pod. An exit code on an unready pod is a restart."""
    has_exited = exit_code is not None
    (before,) = pod.get("status", {}).get("containerStatuses", [{"restartCount": 0}])
    container = before | {"name": pod["spec"]["containers"][0]["name"], "ready": ready, "started": True}
    container["restartCount"] += has_exited and not ready
    if has_exited or "state" not in container:
        container["state"] = {"running": {"startedAt": stamp(world.now)}}
    if has_exited:
        container["lastState"] = {"terminated": {"exitCode": exit_code, "finishedAt": stamp(world.now)}}
    conditions = _with_readiness(world, pod, ready=ready)
    return {"status": {"phase": "Running", "conditions": conditions, "containerStatuses": [container]}}


def has_started(pod):
    return "containerStatuses" in pod.get("status", ())


def is_broken(pod):
    return "broken" in pod["spec"]["containers"][0]["image"]


def is_on_dead_node(world, pod):
    return pod["spec"].get("nodeName") in world.dead_nodes


def blip(world, pods, seconds):
    """The readiness probes of these pods fail, and pass again after `seconds`."""
    for pod in pods:
        _probe(world, name(pod), uid(pod), passes=False)
        world.after(seconds, partial(_probe, world, name(pod), uid(pod), passes=True))


def fail_node(world, node):
    """The node stops reporting. Its pods turn unready with their container statuses as they were, and cannot end."""
    if node in world.dead_nodes:
        return
    world.dead_nodes[node] = world.now
    world.after(TOLERATION_SECONDS)
    _report_node(world, node, "Unknown", [{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}])
    for pod in _pods_on(world, node):
        if "conditions" in pod.get("status", ()):
            world.patch(
                kinds.POD, name(pod), {"status": {"conditions": _with_readiness(world, pod, ready=False)}}
            )


def revive_node(world, node):
    """The node reports again, with its containers still running."""
    del world.dead_nodes[node]
    _report_node(world, node, "True", None)
    for pod in _pods_on(world, node):
        if active(pod) and has_started(pod) and not is_broken(pod):
            _probe(world, name(pod), uid(pod), passes=True)


def tend(world, pod):
    """Returns what would next happen to a bound pod, if anything."""
    if is_on_dead_node(world, pod):
        is_due = world.now >= world.dead_nodes[pod["spec"]["nodeName"]] + TOLERATION_SECONDS
        tolerates = {"operator": "Exists"} in pod["spec"].get("tolerations", ())
        return partial(_evict_for_taint, world, pod) if is_due and active(pod) and not tolerates else None
    if terminating(pod):
        deleted_at = parse_time(pod["metadata"]["deletionTimestamp"]) - GRACE
        has_exited = not has_started(pod) or finished(pod) or world.now >= deleted_at + world.exit_seconds
        if not has_exited:
            world.wake_at(deleted_at + world.exit_seconds)
        return (
            partial(world.remove, kinds.POD, name(pod))
            if has_exited and not pod["metadata"].get("finalizers")
            else None
        )
    if "status" in pod:
        return None
    if world.rejects(pod):
        message = "Pod was rejected: Allocate failed due to no healthy devices present"
        status = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": message}
        return partial(world.patch, kinds.POD, name(pod), {"status": status})
    if _may_start(world, pod):
        return partial(
            world.patch, kinds.POD, name(pod), container_status(world, pod, ready=not is_broken(pod))
        )
    return None


def _with_readiness(world, pod, *, ready):
    conditions = pod.get("status", {}).get("conditions", [])
    if any(each["type"] == "Ready" and each["status"] == str(ready) for each in conditions):
        return conditions
    readiness = {"type": "Ready", "status": str(ready), "lastTransitionTime": stamp(world.now)}
    return [readiness, *(each for each in conditions if each["type"] == "DisruptionTarget")]


def _probe(world, key, expected_uid, *, passes):
    pod = world.objects[kinds.POD].get(key)
    if pod and uid(pod) == expected_uid and active(pod) and not is_on_dead_node(world, pod):
        world.patch(kinds.POD, key, container_status(world, pod, ready=passes))


def _pods_on(world, node):
    return [pod for pod in world.all(kinds.POD) if pod["spec"].get("nodeName") == node]


def _report_node(world, node, status, taints):
    if node in world.objects.get(kinds.NODE, ()):
        conditions = [{"type": "Ready", "status": status}]
        world.patch(kinds.NODE, node, {"spec": {"taints": taints}, "status": {"conditions": conditions}})


def _evict_for_taint(world, pod):
    target = {"type": "DisruptionTarget", "status": "True", "reason": "DeletionByTaintManager"}
    conditions = [*pod.get("status", {}).get("conditions", ()), target]
    world.patch(kinds.POD, name(pod), {"status": {"conditions": conditions}})
    world.delete(kinds.POD, name(pod))


def _may_start(world, pod):
    arguments = [argument for waiter in pod["spec"].get("initContainers", ()) for argument in waiter["args"]]
    if not arguments:
        return True
    pods = list(filter(ready, world.all(kinds.POD)))
    peers = [
        label(p, labels.CLIQUE) for p in pods if label(p, labels.POD_GANG) == label(pod, labels.POD_GANG)
    ]
    return all(
        (_ready_replicas(pods, key) if "/" in key else peers.count(key)) >= count
        for key, count in parse_arguments(arguments).items()
    )


def _ready_replicas(pods, key):
    group, _, members = key.partition("/")
    needs = [member.split("=") for member in members.split(",")]
    cliques = [label(pod, labels.CLIQUE) for pod in pods]
    indices = {label(pod, labels.GROUP_REPLICA_INDEX) for pod in pods if label(pod, labels.GROUP) == group}
    return sum(all(cliques.count(f"{group}-{i}-{each}") >= int(n) for each, n in needs) for i in indices)
