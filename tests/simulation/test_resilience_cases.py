"""Budgets and rank recovery where a wrong delete is near."""

import pytest

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from simulation.evictions import evict, selects
from simulation.kubernetes_parts import container_status
from simulation.run import Simulation
from simulation.users import SET_NAME, set_images
from simulation.world import label, name, ready, uid

BUDGET = {"disruptionBudget": {"maxUnavailable": 1}}
RECREATE = {"recovery": {"policy": "RecreateReplica", "limit": 2}}


def clique(key, minimum):
    pod_spec = {"containers": [{"name": "main", "image": "v0"}]}
    return {
        "name": key,
        "spec": {"roleName": key, "replicas": 3, "minAvailable": minimum, "podSpec": pod_spec},
    }


async def running(*standalones, minimum=3, **group):
    group |= {"name": "g", "cliqueNames": ["w"], "replicas": 4}
    template = {"cliques": [clique("w", minimum), *standalones], "podCliqueScalingGroups": [group]}
    sim, spec = Simulation(0), {"replicas": 1, "template": template}
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec}))
    await sim.settle()
    return sim


def pods(sim, index):
    return [pod for pod in sim.world.live(kinds.POD) if label(pod, labels.GROUP_REPLICA_INDEX) == str(index)]


def cliques(sim):
    return set(map(uid, sim.world.all(kinds.CLIQUE)))


def available(sim):
    return sim.world.get(kinds.GROUP, "model-0-g")["status"]["availableReplicas"]


def restart(sim, pod, *, recovers=True):
    for is_ready in (False, True)[: 1 + recovers]:
        pod = sim.world.patch(
            kinds.POD, name(pod), container_status(sim.world, pod, ready=is_ready, exit_code=1)
        )


async def test_a_restart_does_not_bring_a_stalled_template_to_an_old_replica():
    sim = await running(**RECREATE)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    for index in (1, 2, 3):
        restart(sim, pods(sim, index)[0])
    await sim.settle()
    assert available(sim) == 3


async def test_what_healed_while_the_operator_was_away_is_left_serving():
    sim = await running(**RECREATE)
    before = cliques(sim)
    for index in range(4):
        restart(sim, pods(sim, index)[0])
    sim.world.now += 3600
    await sim.restart()
    await sim.settle()
    assert cliques(sim) == before
    restart(sim, pods(sim, 1)[0])
    await sim.settle()
    assert len(cliques(sim) - before) == 1


async def test_replicas_that_still_serve_are_recreated_within_the_budget():
    sim = await running(**RECREATE, **BUDGET)
    before, seen = cliques(sim), []
    for index in range(4):
        restart(sim, pods(sim, index)[0])
    sim.world.observers.append(
        lambda *_: seen.append(sum(sum(map(ready, pods(sim, i))) == 3 for i in range(4)))
    )
    await sim.settle()
    assert (min(seen), cliques(sim) & before) == (3, set())


@pytest.mark.parametrize("minimum", [2, 3])
async def test_a_budget_of_0_lets_only_a_replica_that_is_down_be_recreated(minimum):
    sim = await running(minimum=minimum, disruptionBudget={"maxUnavailable": 0}, **RECREATE)
    before = cliques(sim)
    for index in range(4):
        restart(sim, pods(sim, index)[0], recovers=minimum == 3)
    await sim.restart()
    await sim.settle()
    assert cliques(sim) == before
    restart(sim, pods(sim, 1)[1], recovers=False)
    await sim.settle()
    assert (len(cliques(sim) - before), available(sim)) == (1, 4)


async def test_evictions_do_not_use_up_the_limit():
    sim = await running(**RECREATE, **BUDGET)
    for _ in range(4):
        before = cliques(sim)
        assert evict(sim.world, pods(sim, 1)[0])
        await sim.catch_up()
        await operator_alone(sim)
        await sim.settle(horizon=60)
        assert len(cliques(sim) - before) == 1
    assert not sim.world.get(kinds.GROUP, "model-0-g")["status"].get("recoveries")


async def operator_alone(sim):
    """As during a pod's grace period."""
    while options := list(sim.process.options()):
        options[0]()
        await sim.process.breathe()


async def test_an_optional_pod_that_is_unready_blocks_no_drain_and_adds_nothing_when_it_recovers():
    sim = await running(minimum=2, **BUDGET)
    restart(sim, optional := pods(sim, 0)[0], recovers=False)
    await sim.settle()
    assert sim.world.get(kinds.PDB, "model-0-g")["status"]["disruptionsAllowed"] == 1
    allowed = []
    sim.world.observers.append(
        lambda kind, _, new: kind is kinds.PDB and allowed.append(new["status"]["disruptionsAllowed"])
    )
    restart(sim, sim.world.get(kinds.POD, name(optional)))
    await sim.settle()
    assert max(allowed) == allowed[-1] == 1
    assert not any(label(pod, labels.UNCOUNTED) for pod in sim.world.all(kinds.POD))


async def test_scaling_a_member_in_and_straight_out_again_is_no_failure():
    sim = await running(minimum=2, **RECREATE)
    before = cliques(sim)
    sim.world.patch(kinds.CLIQUE, "model-0-g-1-w", {"spec": {"replicas": 2}})
    await sim.until(lambda: len(pods(sim, 1)) < 3)
    sim.world.patch(kinds.CLIQUE, "model-0-g-1-w", {"spec": {"replicas": 3}})
    await sim.restart()
    await sim.settle()
    assert cliques(sim) == before


async def test_a_replica_that_is_down_leaves_the_budget_before_an_update_deletes_it():
    """Otherwise its recovery would add to the disruptions allowed while it is being deleted."""
    sim = await running(**BUDGET)
    selections = []

    def note(verb, resource, *arguments):
        if (verb, resource) == ("delete", kinds.CLIQUE):
            [budget] = sim.world.all(kinds.PDB)
            selections.append((arguments[0], [selects(budget, pod) for pod in pods(sim, 2)]))

    sim.world.eavesdroppers.append(note)
    restart(sim, pods(sim, 2)[0], recovers=False)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    assert selections == [("model-0-g-2-w", [False] * 3)]


async def test_a_clique_and_a_group_of_one_name_have_a_budget_each():
    sim = await running(clique("g", 1) | BUDGET, **BUDGET)
    assert sorted(sim.world.objects[kinds.PDB]) == ["model-0-g", "model-0-g-pods"]
