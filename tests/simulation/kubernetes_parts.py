"""What the rest of a cluster does by itself: collect garbage, issue tokens, schedule pods and run them."""

from functools import partial

from grove_api import kinds, labels
from simulation import evictions, nodes
from simulation.world import label, name, owner, ready, stamp, terminating, uid


def container_status(world, pod, *, ready, exit_code=0):
    ending = {"exitCode": exit_code, "finishedAt": stamp(world.now)}
    crashed = {"lastState": {"terminated": ending}} if exit_code else {}
    container = {"name": pod["spec"]["containers"][0]["name"], "ready": ready, "started": True, **crashed}
    restarts = sum(each["restartCount"] for each in pod.get("status", {}).get("containerStatuses", ()))
    container["restartCount"] = restarts + bool(exit_code and not ready)
    conditions = [{"type": "Ready", "status": str(ready), "lastTransitionTime": stamp(world.now)}]
    return {"status": {"phase": "Running", "conditions": conditions, "containerStatuses": [container]}}


def chores(world, unschedulable):
    """Everything that could happen next, as functions."""
    owners = {
        uid(item) for resource in (kinds.SET, kinds.GROUP, kinds.CLIQUE) for item in world.all(resource)
    }
    for resource, items in world.objects.items():
        for key, item in items.items():
            if owner(item) not in (None, "stranger", *owners) and not terminating(item):
                yield partial(world.delete, resource, key)
    for secret in world.all(kinds.SECRET):
        if "data" not in secret:
            yield partial(world.patch, kinds.SECRET, name(secret), {"data": {"token": "dG9rZW4="}})
    yield from evictions.chores(world)
    for pod in world.all(kinds.POD):
        if owner(pod) != "stranger" and (chore := _tend(world, pod, unschedulable)):
            yield chore


def _tend(world, pod, unschedulable):
    spec, change = pod["spec"], partial(partial, world.patch, kinds.POD, name(pod))
    if terminating(pod):
        return partial(world.remove, kinds.POD, name(pod))
    if "nodeName" not in spec:
        blocked = spec.get("schedulingGates") or label(pod, labels.CLIQUE).rpartition("-")[2] in unschedulable
        if not blocked and world.objects.get(kinds.NODE):
            return nodes.schedule(world, pod)
        return None if blocked or "status" in pod else change({"spec": {"nodeName": "node"}})
    if "status" not in pod and _may_start(world, pod):
        return change(container_status(world, pod, ready="broken" not in spec["containers"][0]["image"]))
    return None


def _may_start(world, pod):
    peers = [
        p
        for p in world.all(kinds.POD)
        if ready(p) and label(p, labels.POD_GANG) == label(pod, labels.POD_GANG)
    ]
    arguments = (argument for waiter in pod["spec"].get("initContainers", ()) for argument in waiter["args"])
    awaited = (argument.removeprefix("--podcliques=").split(":") for argument in arguments)
    return all(
        [label(peer, labels.CLIQUE) for peer in peers].count(key) >= int(count) for key, count in awaited
    )
