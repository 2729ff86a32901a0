"""The rough scenario, in which users also edit the set's shape.

Some edits come in the midst of everything else. Others come once the set is at rest, and only the operator's own faults
go on. Of those it is checked that a role which the edit does not touch keeps its pods, and that `grove diff` has named
exactly the pods that were replaced, deleted and created.
"""

from collections import Counter
from typing import NamedTuple

from grove_api import kinds
from grove_api.revisions import pack_of
from grove_operator.dryrun import diff_set
from grove_operator.model import watched
from simulation import edits, nodes, rough, users
from simulation.components import component_of, roles_of
from simulation.gang_sets import CONFIG
from simulation.invariants import Audits, check_converged, check_silent
from simulation.process import WITHOUT_GANGS
from simulation.run import Simulation
from simulation.world import active, uid

ROUNDS = 3


class Outcome(NamedTuple):
    audits: Audits
    checked: Counter
    """How many pods the checked edits restarted, deleted, created and held, and how many untouched ones they kept."""


async def simulate(seed):
    config = CONFIG if seed % 3 == 0 else WITHOUT_GANGS
    sim = Simulation(seed, config)
    world, random, outcome = sim.world, sim.random, Outcome(Audits(sim), Counter())
    if config is CONFIG:
        levels = [{"domain": "rack", "key": nodes.RACK}]
        world.create(kinds.TOPOLOGY_BINDING, {"metadata": {"name": "site"}, "spec": {"levels": levels}})
        for index in range(rough.NODES):
            nodes.add_node(world, f"node-{index}", f"rack-{index // 2}", gpus=random.randint(3, 6))
    world.exit_seconds = random.choice((0, 5, 25))
    world.create(kinds.SET, rough.random_set(random))
    await sim.settle()
    for _ in range(ROUNDS):
        for _ in range(random.randint(0, 5)):
            await _disturb(sim)
        await rough.end_faults(sim, config, keeps_dead_nodes=False)
        for _ in range(2):
            await _check_an_edit(sim, outcome.checked)
    if promoted := edits.admitted(sim, edits.promote):
        edits.store(sim, promoted)
    await sim.settle(horizon=3000)
    check_converged(world)
    await check_silent(sim)
    return outcome


async def _disturb(sim):
    random = sim.random
    if random.random() < 0.5:
        edits.store(sim, _draw(sim))
    else:
        event = random.choice(rough.EVENTS)
        sim.note(event.__name__)
        if waiting := event(sim):
            await waiting
    await sim.stumble(random.choice((0, 20, 60, 200)))
    if random.random() < 0.4:
        await sim.wait(random.choice((3, 30, 130)))


def _draw(sim):
    """Returns the set after some edit that admission allows. A large set would only take long, and so may not grow."""
    most = max(20, rough.pods_in(sim.world.get(kinds.SET, users.SET_NAME)))
    while True:
        edit = sim.random.choice(edits.EDITS)
        if (edited := edits.admitted(sim, edit)) and rough.pods_in(edited) <= most:
            sim.note(edit.__name__)
            return edited


async def _check_an_edit(sim, checked):
    world, live = sim.world, sim.world.get(kinds.SET, users.SET_NAME)
    while "broken" in str((edited := _draw(sim))["spec"]):
        pass
    before, untouched = _pods(world), _untouched_pods(sim, live, edited)
    diff = diff_set(live, edited, lambda resource, _, __: _listed(world, resource), world.now)
    edits.store(sim, edited)
    await sim.stumble(sim.random.choice((0, 60)))
    await sim.settle(horizon=3000)

    after = _pods(world)
    assert untouched <= set(after.values()), "a role that the edit does not touch has lost a pod"
    found = {
        "restarted": {host for host in before.keys() & after.keys() if before[host] != after[host]},
        "deleted": before.keys() - after.keys(),
        "created": after.keys() - before.keys(),
    }
    foretold = {key: {pod["spec"]["hostname"] for pod in getattr(diff, key)} for key in found}
    for key, hosts in found.items():
        assert hosts == foretold[key], (
            f"{key}: the diff missed {sorted(hosts - foretold[key])}, and named {sorted(foretold[key] - hosts)} too"
        )
    checked.update(
        {key: len(hosts) for key, hosts in found.items()}, held=len(diff.held), untouched=len(untouched)
    )


def _listed(world, resource):
    return [
        each for each in world.all(resource) if watched.selects(resource, each["metadata"].get("labels", {}))
    ]


def _pods(world):
    return {pod["spec"]["hostname"]: uid(pod) for pod in world.all(kinds.POD) if active(pod)}


def _untouched_pods(sim, live, edited):
    """Returns the UIDs of the pods that neither the edit nor an update that was held has any reason to take."""
    is_updating = "updateEndedAt" not in live["status"].get("updateProgress", ["updateEndedAt"])
    if is_updating or edited["spec"]["updateStrategy"].get("updateScope"):
        return set()
    before, after = (_makeup(each["spec"]["template"]) for each in (live, edited))
    pods = ((pod, component_of(sim, kinds.POD, pod)) for pod in sim.world.all(kinds.POD) if active(pod))
    return {
        uid(pod)
        for pod, each in pods
        if before[each.key, each.is_group] == after.get((each.key, each.is_group))
    }


def _makeup(template):
    """Returns for each role all that its pods are made from, and the constraints that they must meet."""
    cliques, found = {each["name"]: each for each in template["cliques"]}, {}
    for role, entry in roles_of(template).items():
        own = [cliques[key] for key in entry.get("cliqueNames", [entry["name"]])]
        found[role] = (
            [
                (c["name"], c["spec"]["podSpec"], c["spec"]["replicas"], c.get("volumeClaimTemplates"))
                for c in own
            ],
            [pack_of(level)[0] for level in (template, entry, *own)],
        )
    return found
