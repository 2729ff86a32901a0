"""A set of one role, as a standalone clique or as a group, for the cases that must hold for both."""

import re

import pytest

from grove_api import kinds
from grove_api.defaults import default_pod_clique_set
from simulation import nodes
from simulation.run import Simulation
from simulation.users import SET_NAME, edit_spec, set_readiness
from simulation.world import ready, uid

shapes = pytest.mark.parametrize("shape", ["standalone", "group"])
COHERENT = {"updateStrategy": {"type": "Coherent"}}
BUDGET = {"disruptionBudget": {"maxUnavailable": 1}}


async def running(shape, size=3, minimum=1, spec=None, template=None, prepare=None, **beside):
    """Returns a set with `size` units of one pod each. `prepare` gets the simulation before the set exists."""
    sized = {"replicas": size, "minAvailable": minimum}
    clique = {
        "name": "w",
        "spec": {"roleName": "w", "podSpec": {"containers": [{"name": "main", "image": "v0"}]}},
    }
    template = {"cliques": [clique], **(template or {})}
    if shape == "group":
        template["podCliqueScalingGroups"] = [{"name": "g", "cliqueNames": ["w"], **sized, **beside}]
    else:
        clique["spec"] |= sized
        clique |= beside
    sim, spec = Simulation(0), {"replicas": 1, "template": template, **(spec or {})}
    if prepare:
        prepare(sim)
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec}))
    await sim.settle()
    return sim


def serving(sim, image=None):
    pods = filter(ready, sim.world.all(kinds.POD))
    return [pod for pod in pods if image in (None, pod["spec"]["containers"][0]["image"])]


def uids(pods):
    return set(map(uid, pods))


def errors(sim):
    return sim.world.get(kinds.SET, SET_NAME)["status"].get("lastErrors", [])


def fewest_serving(sim):
    seen = [len(serving(sim))]
    sim.world.observers.append(lambda *_: seen.append(len(serving(sim))))
    return seen


async def blip(sim, pods):
    set_readiness(sim, pods, ready=False)
    await sim.settle(horizon=2)
    set_readiness(sim, pods, ready=True)
    await sim.settle()


async def die_once(sim, condition):
    """Stops the operator right after the write that makes `condition` true. Its other requests are lost."""
    await sim.until(condition)
    await sim.process.kill()
    sim.process.requests.clear()


def role(key, size=1, *, minimum=None, gpu=True):
    """Returns a clique of the template, by default with a GPU in each pod."""
    container = {"name": "main", "image": "v0"} | ({"resources": nodes.ONE_GPU} if gpu else {})
    spec = {
        "roleName": key,
        "replicas": size,
        "minAvailable": minimum or size,
        "podSpec": {"containers": [container]},
    }
    return {"name": key, "spec": spec}


def create(sim, cliques, *, group=None, set_name=SET_NAME, spec=None, **template):
    """Creates a set. `group` makes the clique `w` the member of a scaling group with those fields."""
    template["cliques"] = cliques
    if group:
        template["podCliqueScalingGroups"] = [{"name": "g", "cliqueNames": ["w"], **group}]
    spec = {"replicas": 1, "template": template, **(spec or {})}
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": set_name}, "spec": spec}))


def raise_budget_as_advised(sim):
    """Sets the `maxUnavailable` that the set's status advises for its first role, and returns it."""

    def change(spec):
        template = spec["template"]
        (template.get("podCliqueScalingGroups") or template["cliques"])[0]["rollingUpdate"] = budget

    (pcs,) = sim.world.all(kinds.SET)
    (message,) = (
        each["message"] for each in pcs["status"]["conditions"] if each["type"] == "UpdateInProgress"
    )
    advice = re.search(r"corrects that, .*raise maxUnavailable from 1 to (\d+)", message)
    assert advice, message
    budget = {"maxUnavailable": int(advice[1])}
    edit_spec(sim, change)
    return budget["maxUnavailable"]


def broken(sim):
    return [pod for pod in sim.world.live(kinds.POD) if pod["spec"]["containers"][0]["image"] == "broken"]


def images(sim):
    return sorted(pod["spec"]["containers"][0]["image"] for pod in sim.world.live(kinds.POD))
