"""Nodes with GPUs in racks, other tenants' pods, and a scheduler that honours nominations as kube-scheduler does."""

from functools import partial

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.model.times import parse_time
from simulation.world import GRACE, PLACEHOLDER, finished, name, terminating

GPU = "nvidia.com/gpu"
RACK = "example.com/rack"
ONE_GPU = {"limits": {GPU: "1"}}


def add_node(world, node, rack, gpus):
    status = {
        "allocatable": {GPU: str(gpus), "pods": "999", "cpu": "999", "memory": "1Ti"},
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    metadata = {"name": node, "labels": {"kubernetes.io/hostname": node, RACK: rack}}
    world.create(kinds.NODE, {"metadata": metadata, "spec": {}, "status": status})


def gpus_of(pod):
    resources = (each.get("resources", {}) for each in pod["spec"]["containers"])
    return sum(int((each.get("limits", {}) | each.get("requests", {})).get(GPU, 0)) for each in resources)


def pods_on(world, node):
    pods = world.all(kinds.POD) + world.all(watched.OTHER_POD)
    return [pod for pod in pods if pod["spec"].get("nodeName") == node and not finished(pod)]


def free_gpus(world, node):
    has = int(world.get(kinds.NODE, node)["status"]["allocatable"][GPU])
    return has - sum(map(gpus_of, pods_on(world, node)))


def nominated_node(pod):
    return None if "nodeName" in pod["spec"] else pod.get("status", {}).get("nominatedNodeName")


def priority_of(pod):
    return pod["spec"].get("priority", 0)


def is_marked(pod):
    return any(each.get("reason") == "Unschedulable" for each in pod.get("status", {}).get("conditions", ()))


def schedule(world, resource, pod):
    """Returns what the scheduler would do next about an ungated pod, if anything. It preempts nobody."""
    change = partial(partial, world.patch, resource, name(pod))
    free = {
        name(node): free_gpus(world, name(node))
        for node in world.all(kinds.NODE)
        if _accepts(world, node, pod)
    }
    for other in world.all(kinds.POD) + world.all(PLACEHOLDER):
        is_counted = other is not pod and not terminating(other) and priority_of(other) >= priority_of(pod)
        if is_counted and nominated_node(other) in free:
            free[nominated_node(other)] -= gpus_of(other)
    if fitting := [node for node, gpus in free.items() if gpus >= gpus_of(pod)]:
        best = max(fitting, key=lambda node: (node == nominated_node(pod), free[node]))
        return change({"spec": {"nodeName": best}, "status": None})
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no GPU"}
    is_known = is_marked(pod) and not nominated_node(pod)
    return None if is_known else change({"status": {"conditions": [refusal], "nominatedNodeName": None}})


def _accepts(world, node, pod):
    affinity = pod["spec"].get("affinity", {}).get("nodeAffinity", {})
    [term] = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {}).get("nodeSelectorTerms", [{}])
    known = node["metadata"]["labels"] | {"metadata.name": name(node)}
    rules = (*term.get("matchExpressions", ()), *term.get("matchFields", ()))
    return name(node) not in world.dead_nodes and all(
        known.get(each["key"]) in each["values"] for each in rules
    )


def tend_other_pods(world):
    """Yields what could next happen to the pods of other tenants."""
    for pod in world.all(watched.OTHER_POD):
        if terminating(pod):
            ends_at = parse_time(pod["metadata"]["deletionTimestamp"]) - GRACE + world.exit_seconds
            world.wake_at(ends_at)
            if world.now >= ends_at:
                yield partial(world.remove, watched.OTHER_POD, name(pod))
        elif "nodeName" not in pod["spec"] and (chore := schedule(world, watched.OTHER_POD, pod)):
            yield chore


def add_other_pod(world, gpus=1, *, labels=None, **spec):
    """Creates a pod of another tenant. Unless it is given a `nodeName`, it waits for the scheduler."""
    spec["containers"] = [{"name": "main", "resources": {"limits": {GPU: str(gpus)}}}]
    metadata = {"name": f"other-{world.version}", "labels": labels or {}}
    return world.create(watched.OTHER_POD, {"metadata": metadata, "spec": spec})


def steal_gpus(sim, node=None):
    """An outside workload takes all that is free on one node, reserved or not."""
    node = node or name(sim.random.choice(sim.world.all(kinds.NODE)))
    for _ in range(free_gpus(sim.world, node)):
        add_other_pod(sim.world, nodeName=node)


def return_gpus(sim):
    for pod in sim.world.all(watched.OTHER_POD):
        sim.world.remove(watched.OTHER_POD, name(pod))
