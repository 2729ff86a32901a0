"""Nodes with GPUs in racks, and a scheduler that binds what fits. Every pod takes one GPU."""

from functools import partial

from grove_api import kinds
from grove_operator.model import watched
from simulation.world import name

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


def free_gpus(world, node):
    pods = world.all(kinds.POD) + world.all(watched.OTHER_POD)
    used = sum(
        p["spec"].get("nodeName") == node and p.get("status", {}).get("phase") != "Failed" for p in pods
    )
    return int(world.get(kinds.NODE, node)["status"]["allocatable"][GPU]) - used


def pin_of(pod):
    required = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]


def schedule(world, pod):
    """What the scheduler would do next about an ungated pod, if anything."""
    change = partial(partial, world.patch, kinds.POD, name(pod))
    if free_gpus(world, pin_of(pod)) > 0 and pin_of(pod) not in world.dead_nodes:
        return change({"spec": {"nodeName": pin_of(pod)}, "status": None})
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no GPU"}
    return None if "status" in pod else change({"status": {"conditions": [refusal]}})


def steal_gpus(sim, node=None):
    """An outside workload takes all that is free on one node, reserved or not."""
    node = node or name(sim.random.choice(sim.world.all(kinds.NODE)))
    for _ in range(free_gpus(sim.world, node)):
        spec = {"nodeName": node, "containers": [{"name": "main", "resources": ONE_GPU}]}
        sim.world.create(
            watched.OTHER_POD, {"metadata": {"name": f"thief-{sim.world.version}"}, "spec": spec}
        )


def return_gpus(sim):
    for pod in sim.world.all(watched.OTHER_POD):
        sim.world.remove(watched.OTHER_POD, name(pod))
