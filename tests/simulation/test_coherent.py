"""Coherent updates of random sets, with stale watches, lost replies and restarts of the operator."""

import pytest

from grove_api import kinds, labels
from simulation import coherence, nodes, users
from simulation.coherence import StepAuditor, available, budget_of, components, size_of, slots_of
from simulation.gang_sets import CONFIG, is_placed
from simulation.invariants import Audits, check_converged, check_silent
from simulation.run import Simulation
from simulation.seeds import FEW, outcomes
from simulation.test_gang_scheduling import PlacementAuditor
from simulation.world import label, name, uid

pytestmark = [pytest.mark.no_cover, pytest.mark.slow]


def keeps_budgets(world):
    """An observer, for as long as nobody else takes a pod."""
    sizes = [
        (name(service), component, size_of(world, name(service), component))
        for service in world.all(kinds.SERVICE)
        for component in components(world).values()
    ]

    def check(resource, old, new):
        for replica, component, size in sizes if resource in (kinds.POD, kinds.CLIQUE) else ():
            assert available(world, replica, component) >= size - budget_of(component), component["name"]

    return check


def check_proportions(world, changed, since):
    """The anchors are as many as the smallest component can fill, and each began with every minimum."""
    scope = [component for key, component in components(world).items() if key in changed]
    has_group = any("cliqueNames" in component for component in scope)
    expected = min(c["replicas"] // c["minAvailable"] for c in scope) if has_group else 1
    for gang_map in world.all(kinds.GANG_MAP):
        entries = [entry for entry in gang_map["spec"]["entries"] if int(entry["epoch"]) >= since * 10**9]
        anchors = [entry for entry in entries if entry["role"] == "Anchor"]
        assert len(anchors) == expected, entries
        for anchor in anchors:
            tails = [e for e in entries if e["role"] == "Tail" and e["dependsOn"] == [anchor["epoch"]]]
            for component in scope:
                assert slots_of(anchor, component["name"]) >= component["minAvailable"], entries
                share = sum(slots_of(entry, component["name"]) for entry in (anchor, *tails))
                assert share == component["replicas"] // expected or anchor is anchors[-1], entries
    assert len(world.all(kinds.GANG_MAP)) == len(world.all(kinds.SERVICE))


async def update_twice(seed):
    sim = Simulation(seed)
    world, random = sim.world, sim.random
    Audits(sim)
    world.create(kinds.SET, coherence.random_set(random))
    await sim.settle()
    assert not world.all(kinds.GANG_MAP)
    world.observers.append(keeps_budgets(world))
    for image in ("v1", "v2"):
        world.now, parts = int(world.now) + 2, components(world)
        since, changed = world.now, random.sample(sorted(parts), random.randint(1, len(parts)))
        cliques = [random.choice(parts[key].get("cliqueNames", [key])) for key in changed]
        prefixes = tuple(f"{name(service)}-{key}" for service in world.all(kinds.SERVICE) for key in changed)
        bystanders = {
            (uid(pod), label(pod, labels.POD_GANG))
            for pod in world.all(kinds.POD)
            if not name(pod).startswith(prefixes)
        }
        if random.random() < 0.4:
            users.set_images(sim, [random.choice(cliques), *cliques[:1]], "broken")
            await sim.stumble(300)
            await sim.settle()
            assert "updateEndedAt" not in world.get(kinds.SET, users.SET_NAME)["status"]["updateProgress"]
            since = None
        users.set_images(sim, cliques, image)
        await sim.stumble(1000)
        await sim.settle()
        check_converged(world)
        assert bystanders <= {(uid(pod), label(pod, labels.POD_GANG)) for pod in world.all(kinds.POD)}
        if since:
            check_proportions(world, changed, since)
    await check_silent(sim)


async def update_without_room(seed):
    sim = Simulation(seed, CONFIG)
    world = sim.world
    Audits(sim)
    PlacementAuditor(sim)
    world.create(kinds.SET, coherence.random_set(sim.random, container={"resources": nodes.ONE_GPU}))
    await sim.settle()
    nodes.add_node(world, "node", "rack", len(world.all(kinds.POD)))
    await sim.settle()
    world.observers.append(keeps_budgets(world))
    users.set_images(sim, [clique["spec"]["roleName"] for clique in world.all(kinds.CLIQUE)], "v1")
    for _ in range(30):
        await sim.stumble(10)
        nodes.steal_gpus(sim)
    await sim.settle(horizon=3000)
    for gang in world.all(kinds.GANG):
        if "lastScheduled" not in gang["status"]:
            held = [
                p for p in world.all(kinds.POD) if label(p, labels.POD_GANG) == name(gang) and is_placed(p)
            ]
            assert not held, f"half of {name(gang)} is placed"
    nodes.return_gpus(sim)
    await sim.settle(horizon=3000)
    check_converged(world)


def switch_strategy(sim):
    kind, is_paused = sim.random.choice(
        (*[("Coherent", False)] * 4, ("Coherent", True), ("RollingRecreate", False))
    )
    users.edit_spec(sim, lambda spec: spec.update(updateStrategy={"type": kind, "paused": is_paused}))


def lose_map_or_gang(sim):
    resource = sim.random.choice((kinds.GANG_MAP, kinds.GANG))
    if found := sim.world.live(resource):
        sim.world.delete(resource, name(sim.random.choice(found)))


EDITS = (users.edit_image, users.edit_image, users.edit_image, switch_strategy, users.recover_pods)
LOSSES = (users.scale, users.scale, users.scale_up, users.crash_pod, users.delete_pod, users.evict_pod)
LOSSES += (users.fail_probe, users.delete_child, lose_map_or_gang)


async def churn(seed):
    sim = Simulation(seed)
    Audits(sim)
    auditor = StepAuditor(sim)
    sim.world.create(kinds.SET, coherence.random_set(sim.random, "8s" if seed % 3 == 0 else "4h"))
    await sim.settle()
    for _ in range(12):
        await sim.suffer(EDITS, LOSSES, chance_of_edit=0.45)
    users.calm_down(sim)
    await sim.settle()
    check_converged(sim.world)
    await check_silent(sim)
    return auditor


def test_new_capacity_arrives_in_viable_anchors_within_the_budgets_and_a_broken_step_stops_the_loss():
    outcomes(update_twice, FEW)


def test_scaling_losses_and_further_edits_are_planned_for():
    audits = outcomes(churn, FEW)
    assert sum(audit.steps for audit in audits) > len(audits)


def test_with_no_spare_gpu_an_anchor_is_placed_whole_or_not_at_all():
    outcomes(update_without_room, FEW)
