"""A broken template stays within its budget, and a corrected one gets past it."""

import pytest
from msgspec.structs import replace

from grove_api import kinds, labels
from grove_operator.plan.status.patch import status_patch
from simulation import nodes
from simulation.gang_sets import site
from simulation.run import Simulation
from simulation.small_sets import (
    COHERENT,
    blip,
    broken,
    create,
    die_once,
    images,
    role,
    running,
    serving,
    shapes,
    uids,
)
from simulation.users import edit_spec, set_images, set_readiness
from simulation.world import label, name


@shapes
@pytest.mark.parametrize("minimum", [2, 3])
async def test_old_units_that_have_served_outlast_any_outage(shape, minimum):
    sim = await running(shape, minimum=minimum)
    set_images(sim, ["w"], "broken")
    await sim.wait(5)
    old = serving(sim)
    set_readiness(sim, old, ready=False)
    await sim.restart()
    await sim.settle(horizon=3 * 3600)
    assert len(broken(sim)) == 1
    set_readiness(sim, old, ready=True)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert len(serving(sim, "v1")) == 3


@shapes
async def test_an_old_unit_that_finds_no_node_is_not_given_the_broken_template(shape):
    sim = await running(shape, minimum=3)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    sim.unschedulable.add("w")
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle(horizon=3 * 3600)
    sim.unschedulable.clear()
    await sim.settle()
    assert (len(broken(sim)), len(serving(sim, "v0"))) == (1, 2)


@shapes
async def test_a_second_broken_template_replaces_the_broken_unit_and_not_a_loading_one(shape):
    sim = await running(shape)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    await sim.wait(100)
    before = uids(serving(sim))
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    young = [p for p in serving(sim) if not uids([p]) <= before]
    set_readiness(sim, young, ready=False)
    set_images(sim, ["w"], "also-broken")
    await sim.settle(horizon=2)
    set_readiness(sim, young, ready=True)
    await sim.settle()
    assert images(sim) == ["also-broken", "v0", "v0"]


@shapes
@pytest.mark.parametrize("fix", ["v1", "v0"])
async def test_a_corrected_template_replaces_the_broken_unit_beside_one_without_a_node(shape, fix):
    sim = site({"a": 1, "b": 1, "c": 1})
    if shape == "group":
        create(sim, [role("w")], group={"replicas": 3})
    else:
        create(sim, [role("w", 3, minimum=1)])
    await sim.settle()
    set_images(sim, ["w"], "broken")
    await sim.settle()
    lost = serving(sim)[-1]
    sim.world.remove(kinds.POD, name(lost))
    nodes.steal_gpus(sim, lost["spec"]["nodeName"])
    await sim.settle()
    set_images(sim, ["w"], fix)
    await sim.settle(horizon=3 * 3600)
    assert "broken" not in images(sim), (images(sim), len(serving(sim)))


async def test_a_short_outage_does_not_spread_a_broken_template_over_a_group():
    sim = await running("group", size=4, minimum=4)
    set_images(sim, ["w"], "broken")
    await sim.wait(2)
    old = serving(sim)
    set_readiness(sim, old, ready=False)
    await sim.wait(120)
    set_readiness(sim, old, ready=True)
    await sim.settle()
    assert images(sim).count("broken") == 1, images(sim)


async def test_a_change_of_the_recorded_revisions_is_written_at_once():
    """Otherwise a pod that is lost in the meantime would come back with the revision of its predecessor."""
    sim = await running("standalone")
    (live,) = sim.process.snapshot.cache.cliques
    status = replace(live.status, pod_template_hashes={"old": 2, "new": 1})
    assert status_patch(live, status, {}, sim.world.now, is_settled=False).is_urgent


@pytest.mark.parametrize("spec", [{}, COHERENT])
async def test_the_status_counts_a_moved_pod_before_that_is_created(spec):
    sim, counted = await running("standalone", spec=spec), []

    def note(resource, old, new):
        if resource is kinds.POD and old is None:
            (clique,) = sim.world.all(kinds.CLIQUE)
            counted.append(clique["status"]["podTemplateHashes"].get(label(new, labels.POD_TEMPLATE_HASH)))

    sim.world.observers.append(note)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert counted == [1, 2, 3]


@shapes
async def test_a_stalled_update_does_not_spread_when_it_turns_coherent(shape):
    sim = await running(shape)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(COHERENT))
    await sim.settle()
    await blip(sim, serving(sim))
    assert images(sim) == ["broken", "v0", "v0"]
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert len(serving(sim, "v1")) == 3


async def test_an_updated_clique_replaces_a_pod_with_the_new_template_while_its_set_is_paused():
    sim = Simulation(0)
    create(sim, [role("r", 2, minimum=1), role("w")])
    await sim.settle()
    set_images(sim, ["r"], "v1")
    set_images(sim, ["w"], "broken")
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": True}))
    await sim.settle()
    sim.world.refuses_pods = True
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.wait(30)
    sim.world.refuses_pods = False
    await sim.settle()
    assert images(sim) == ["broken", "v1", "v1"]

    set_images(sim, ["w"], "v1")
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": False}))
    await sim.settle()
    assert not any("podTemplateHashes" in clique["status"] for clique in sim.world.all(kinds.CLIQUE))


@pytest.mark.parametrize("seed", range(6))
async def test_a_terminated_clique_keeps_its_revision_if_an_update_begins_before_it_has_pods(seed):
    sim = await running("standalone", template={"terminationDelay": "10s"})
    set_readiness(sim, serving(sim), ready=False)
    await die_once(
        sim,
        lambda: any(
            labels.RECREATED_BY in each["metadata"]["annotations"] for each in sim.world.all(kinds.CLIQUE)
        ),
    )
    set_images(sim, ["w"], "broken")
    sim.random.seed(seed)
    sim.world.refuses_pods = True
    await sim.restart()
    await sim.wait(5)
    sim.world.refuses_pods = False
    await sim.settle()
    assert images(sim) == ["broken", "v0", "v0"]


async def test_a_replica_that_is_lost_as_on_delete_ends_does_not_go_back_to_an_earlier_revision():
    sim = await running("group", spec={"updateStrategy": {"type": "OnDelete"}})
    set_images(sim, ["w"], "v1")
    await sim.settle()
    first = serving(sim)[0]
    sim.world.delete(kinds.POD, name(first))
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"type": "RollingRecreate", "paused": True}))
    await sim.until(lambda: "updateEndedAt" not in sim.world.all(kinds.SET)[0]["status"]["updateProgress"])
    await sim.process.kill()
    sim.process.requests.clear()
    sim.world.delete(kinds.CLIQUE, label(first, labels.CLIQUE))
    await sim.restart()
    await sim.settle()
    assert images(sim) == ["v0", "v0", "v1"]


@shapes
async def test_a_coherent_update_takes_old_units_that_fail_a_probe_within_its_budget(shape):
    sim = await running(shape, size=5, spec=COHERENT)
    old = uids(serving(sim))
    await sim.wait(10)
    set_readiness(sim, serving(sim), ready=False)
    set_images(sim, ["w"], "v1")
    while left := old & uids(sim.world.live(kinds.POD)):
        await sim.until(lambda: not left <= uids(sim.world.live(kinds.POD)))
        assert len(old & uids(sim.world.live(kinds.POD))) + len(serving(sim, "v1")) >= 4
