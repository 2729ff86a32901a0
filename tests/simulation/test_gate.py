"""Every delete is checked when it is sent, however long ago it was decided."""

import pytest

from grove_api import kinds, labels
from simulation.evictions import evict
from simulation.invariants import check_converged, check_silent
from simulation.process import configuration
from simulation.run import Simulation
from simulation.small_sets import (
    BUDGET,
    COHERENT,
    blip,
    create,
    die_once,
    errors,
    fewest_serving,
    images,
    role,
    running,
    serving,
    shapes,
    uids,
)
from simulation.users import SET_NAME, crash_pod, edit_spec, recover_pods, set_images, set_readiness
from simulation.world import label, name, uid

HALT = configuration({"brakes": {"halt": True}})


def has_recreations(sim):
    owners = sim.world.all(kinds.SET) + sim.world.all(kinds.GROUP)
    return any(owner.get("status", {}).get("recreations") for owner in owners)


@shapes
@pytest.mark.parametrize("budget", [{}, BUDGET])
@pytest.mark.parametrize("minimum", [1, 3])
async def test_failed_probes_during_a_stalled_update_delete_nothing(shape, budget, minimum):
    sim = await running(shape, minimum=minimum, **budget)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    good = serving(sim)
    for pods in (good[:1], good[1:], good):
        await blip(sim, pods)
    assert (len(good), uids(serving(sim))) == (2, uids(good))

    set_images(sim, ["w"], "v1")
    await sim.settle()
    check_converged(sim.world)


@shapes
async def test_the_only_server_outlasts_a_failed_probe_while_its_surge_unit_loads(shape):
    sim = await running(shape, size=1, rollingUpdate={"maxSurge": 1, "maxUnavailable": 0})
    old = serving(sim)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    await blip(sim, old)
    assert uids(serving(sim)) == uids(old)

    set_readiness(sim, old, ready=False)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert len(serving(sim, "v1")) == 1


@shapes
async def test_a_surge_unit_that_stands_in_outlasts_a_failed_probe(shape):
    sim = await running(shape, size=1, rollingUpdate={"maxSurge": 1, "maxUnavailable": 0})
    set_images(sim, ["w"], "v1")
    await sim.until(lambda: serving(sim, "v1"))
    sim.unschedulable.add("w")
    await sim.settle()
    [surge] = serving(sim)
    await blip(sim, [surge])
    assert uids(serving(sim)) == {uid(surge)}


async def test_ranks_that_have_served_are_replaced_together_only_if_the_budget_allows_it():
    sim = await running("standalone", minimum=3)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    set_readiness(sim, serving(sim), ready=False)
    set_images(sim, ["w"], "also-broken")
    await sim.settle()
    assert images(sim) == ["also-broken", "v0", "v0"]
    assert "raise maxUnavailable from 1 to 3" in str(sim.world.all(kinds.CLIQUE)[0]["status"]["conditions"])
    edit_spec(sim, lambda spec: spec["template"]["cliques"][0].update(rollingUpdate={"maxUnavailable": 3}))
    await sim.settle()
    assert images(sim) == ["also-broken"] * 3


async def test_a_corrected_template_gets_past_ranks_that_have_never_been_ready():
    sim, ranks = Simulation(0), role("w", 3)
    ranks["spec"]["podSpec"]["containers"][0]["image"] = "broken"
    create(sim, [ranks])
    await sim.settle()
    set_images(sim, ["w"], "also-broken")  # Like a corrected rank, this one is not Ready without the others.
    await sim.settle()
    assert images(sim) == ["also-broken"] * 3


@pytest.mark.parametrize("meanwhile", ["drain", "crash", "halt"])
async def test_an_update_that_was_only_recorded_is_decided_again(meanwhile):
    sim = await running("group", **BUDGET)
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: has_recreations(sim))
    sim.world.now += 3600
    last = max(serving(sim), key=name)
    if meanwhile == "drain":
        sim.unschedulable.add("w")
        assert evict(sim.world, last)
    elif meanwhile == "crash":
        set_readiness(sim, [last], ready=False)
        set_images(sim, ["w"], "broken")
    else:
        sim.config = HALT
    before = serving(sim)
    await sim.restart()
    await sim.settle()
    assert uids(serving(sim)) == uids(before)
    assert not has_recreations(sim)
    await check_silent(sim)


@shapes
async def test_a_termination_that_was_only_recorded_spares_what_has_recovered(shape):
    sim = await running(
        shape, size=2, minimum=1 if shape == "group" else 2, template={"terminationDelay": "5s"}
    )
    before = serving(sim)
    crash_pod(sim)
    await die_once(sim, lambda: has_recreations(sim))
    recover_pods(sim)
    await sim.restart()
    await sim.settle()
    assert uids(serving(sim)) == uids(before)
    assert not has_recreations(sim)


@shapes
@pytest.mark.parametrize("meanwhile", ["drain", "halt"])
async def test_a_coherent_step_that_was_only_recorded_waits_for_the_checks(shape, meanwhile):
    sim = await running(shape, spec=COHERENT, **BUDGET)
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: sim.world.all(kinds.GANG_MAP))
    sim.world.now += 3600
    if meanwhile == "drain":
        sim.unschedulable.add("w")
        assert evict(sim.world, max(serving(sim), key=lambda pod: pod["spec"]["hostname"]))
    else:
        sim.config = HALT
    before = serving(sim)
    await sim.restart()
    await sim.settle()
    assert uids(serving(sim)) == uids(before)

    sim.config, seen = None, fewest_serving(sim)
    sim.unschedulable.clear()
    await sim.restart()
    await sim.settle()
    check_converged(sim.world)
    assert min(seen) == 2


@shapes
async def test_an_edited_map_deletes_no_more_than_the_update_budget(shape):
    sim = await running(shape, spec=COHERENT)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    [stored] = sim.world.all(kinds.GANG_MAP)
    [anchor] = (
        each for each in stored["spec"]["entries"] if each["role"] == "Anchor" and each["epoch"] != "0"
    )
    everything = {"pcsgReplicaIndices": {"g": [0, 1, 2]}} if shape == "group" else {"podCliques": {"w": 3}}
    before = serving(sim)
    sim.world.patch(kinds.GANG_MAP, name(stored), {"spec": {"entries": [anchor | everything]}})
    await sim.settle()
    assert (len(before), uids(serving(sim))) == (2, uids(before))


@shapes
@pytest.mark.parametrize("spec", [{}, COHERENT])
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"containers": [{"name": "main", "image": "invalid"}]}, "is invalid"),
        ({"resourceClaims": [{"name": "nic", "resourceClaimTemplateName": "nic"}]}, "sim/nic does not exist"),
    ],
)
async def test_nothing_is_deleted_for_a_pod_that_cannot_be_created(shape, spec, change, complaint):
    sim = await running(shape, spec=spec)
    before = serving(sim)
    edit_spec(sim, lambda spec: spec["template"]["cliques"][0]["spec"]["podSpec"].update(change))
    await sim.settle(horizon=100)
    assert uids(serving(sim)) == uids(before)
    [error] = errors(sim)
    assert (error["code"], complaint in error["description"]) == ("ERR_REPLACEMENT_IMPOSSIBLE", True)

    if "resourceClaims" in change:
        sim.world.create(kinds.CLAIM_TEMPLATE, {"metadata": {"name": "nic"}, "spec": {"spec": {}}})
    else:
        set_images(sim, ["w"], "v1")
    await sim.settle()
    assert (len(uids(serving(sim)) - uids(before)), errors(sim)) == (3, [])


@shapes
@pytest.mark.parametrize(("budget", "evictions"), [(None, 0), (0, 0), (1, 3)])
async def test_a_disruption_budget_above_0_is_spent_through_the_eviction_api(shape, budget, evictions):
    sim = await running(shape, **({} if budget is None else {"disruptionBudget": {"maxUnavailable": budget}}))
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert len(serving(sim, "v1")) == 3
    assert len({write[2] for write in sim.process.writes if write[0] == "evict"}) == evictions
    assert not any(label(pod, labels.UNCOUNTED) for pod in sim.world.all(kinds.POD))


@pytest.mark.parametrize("spec", [{}, COHERENT], ids=["rolling", "coherent"])
async def test_a_replica_without_pods_needs_nothing_of_the_disruption_budget(spec):
    sim = await running("group", size=1, spec=spec, **BUDGET)
    sim.world.patch(kinds.CLIQUE, "model-0-g-0-w", {"spec": {"replicas": 0}})
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await sim.settle()
    [member] = sim.world.all(kinds.CLIQUE)
    assert member["spec"]["podSpec"]["containers"][0]["image"] == "v1"


async def test_a_replica_that_recovers_between_the_plan_and_the_delete_is_spared():
    sim = await running("group", size=2, **BUDGET)
    down, other = serving(sim)
    set_readiness(sim, [down], ready=False)
    await sim.settle(horizon=2)
    set_images(sim, ["w"], "broken")
    await sim.until(lambda: has_recreations(sim))
    set_readiness(sim, [down], ready=True)
    set_readiness(sim, [other], ready=False)
    await sim.settle(horizon=2)
    assert uid(down) in uids(serving(sim))


@shapes
async def test_a_pause_stops_a_delete_that_was_planned_and_is_not_sent_yet(shape):
    sim = await running(shape)
    before = uids(serving(sim))
    set_images(sim, ["w"], "v1")
    await sim.until(lambda: any(call.func == sim.world.dry_run for _, call in sim.process.requests))
    sim.world.patch(kinds.SET, SET_NAME, {"spec": {"updateStrategy": {"paused": True}}})
    sim.process.deliver(kinds.SET, 100)
    await sim.settle()
    assert uids(serving(sim)) == before

    sim.world.patch(kinds.SET, SET_NAME, {"spec": {"updateStrategy": {"paused": False}}})
    await sim.settle()
    assert len(serving(sim, "v1")) == 3
