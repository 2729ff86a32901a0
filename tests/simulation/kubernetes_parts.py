"""What the rest of a cluster does by itself: collect garbage, issue tokens, schedule pods and run them."""

from functools import partial

from grove_api import kinds
from simulation import evictions, kubelets, nodes, quotas
from simulation.world import name, owner, terminating, uid


def chores(world, unschedulable):
    """Everything that could happen next, as functions."""
    owners = {None, "stranger", *world.uncollected}
    owners.update(uid(item) for kind in (kinds.SET, kinds.GROUP, kinds.CLIQUE) for item in world.all(kind))
    for resource, items in world.objects.items():
        for key, item in items.items():
            if owner(item) not in owners and not terminating(item):
                yield partial(world.delete, resource, key)
    for secret in world.all(kinds.SECRET):
        if "data" not in secret:
            yield partial(world.patch, kinds.SECRET, name(secret), {"data": {"token": "dG9rZW4="}})
    yield from evictions.chores(world)
    yield from quotas.chores(world)
    yield from world.due_events()
    yield from nodes.tend_other_pods(world)
    for pod in world.all(kinds.POD):
        if owner(pod) != "stranger" and (chore := _tend(world, pod, unschedulable)):
            yield chore


def _tend(world, pod, unschedulable):
    if "nodeName" in pod["spec"]:
        return kubelets.tend(world, pod)
    if terminating(pod):
        return None if pod["metadata"].get("finalizers") else partial(world.remove, kinds.POD, name(pod))
    clique = pod["spec"]["hostname"].split("-")[-2]
    if pod["spec"].get("schedulingGates") or clique in unschedulable:
        return None
    if world.objects.get(kinds.NODE):
        return nodes.schedule(world, kinds.POD, pod)
    # A world without Node objects has room for everything, and gives each pod a node of its own.
    binding = {"spec": {"nodeName": f"node-{uid(pod)}"}}
    return None if "status" in pod else partial(world.patch, kinds.POD, name(pod), binding)
