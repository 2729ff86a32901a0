"""Backups that were taken during a scale-in, and so hold objects without those that controlled them."""

import pytest

from grove_api import kinds, labels
from simulation.backups import BARE, restore
from simulation.invariants import check_converged, check_silent
from simulation.process import configuration
from simulation.run import Simulation
from simulation.small_sets import create, errors, role, running, serving, uids
from simulation.users import SET_NAME, edit_spec
from simulation.world import merged, name, owner, uid

LOST = {
    "a group replica": ("group", "model-0-g-1-", (kinds.CLIQUE,)),
    "a standalone clique": ("standalone", "model-1-", (kinds.CLIQUE, kinds.SERVICE)),
    "a group": ("group", "model-1-", (kinds.GROUP, kinds.SERVICE)),
    "a group and its cliques": ("group", "model-1-", (kinds.GROUP, kinds.CLIQUE, kinds.SERVICE)),
}
cases = pytest.mark.parametrize("lost", LOST)


def scale(sim, lost, replicas):
    if lost == "a group replica":
        sim.world.patch(kinds.GROUP, "model-0-g", {"spec": {"replicas": replicas}})
    else:
        edit_spec(sim, lambda spec: spec.update(replicas=replicas))


async def restored(lost, *, size=1, status=None):
    """Returns a restored set that was being scaled from 2 to `size`, and the pods that stay and that are left over."""
    shape, prefix, resources = LOST[lost]
    sim = await running(shape, size=1, template={"terminationDelay": "1h"})
    scale(sim, lost, 2)
    await sim.settle()
    await sim.process.kill()
    scale(sim, lost, size)
    restore(sim, lambda resource, item: resource in resources and f"{name(item)}-".startswith(prefix))
    (left,) = (pod for pod in sim.world.all(kinds.POD) if name(pod).startswith(prefix))
    if status:
        sim.world.remove(kinds.POD, name(left))
        left = sim.world.create(kinds.POD, merged(merged(left, BARE), {"spec": {"nodeName": None}}) | status)
        sim.unschedulable.add("w")
    return sim, uids(sim.world.all(kinds.POD)) - uids([left]), uids([left])


@cases
@pytest.mark.parametrize("late", [0, 7200])
async def test_a_serving_leftover_goes_once_it_has_been_reported_for_the_termination_delay(lost, late):
    sim, kept, left = await restored(lost)
    sim.world.now += late
    await sim.restart()
    await sim.wait(2000)
    await sim.restart()
    await sim.wait(1500)
    assert uids(serving(sim)) == kept | left
    assert [each["code"] for each in errors(sim)] == ["ERR_LEFTOVER_PODS"]
    await sim.wait(200)
    assert (uids(sim.world.all(kinds.POD)), errors(sim)) == (kept, [])
    check_converged(sim.world)
    await check_silent(sim)


@cases
async def test_a_leftover_that_has_never_been_ready_goes_after_two_minutes(lost):
    sim, kept, left = await restored(lost, status={"status": {}})
    await sim.restart()
    await sim.wait(100)
    assert uids(sim.world.live(kinds.POD)) == kept | left
    await sim.wait(60)
    assert uids(sim.world.all(kinds.POD)) == kept


async def test_the_revision_of_a_removed_role_is_not_pruned_before_its_leftover_has_gone():
    sim = Simulation(0)
    create(sim, [role("w"), role("old")], spec={"revisionHistoryLimit": 0}, terminationDelay="1m")
    await sim.settle()
    await sim.process.kill()
    edit_spec(sim, lambda spec: spec["template"]["cliques"].pop())
    restore(sim, lambda resource, item: resource is kinds.CLIQUE and name(item) == "model-0-old")
    kept = uids(pod for pod in serving(sim) if name(pod).startswith("model-0-w-"))
    await sim.restart()
    await sim.wait(300)
    assert (uids(sim.world.all(kinds.POD)), len(sim.world.all(kinds.REVISION))) == (kept, 1)


async def test_a_crash_does_not_shorten_the_wait():
    sim, kept, left = await restored("a group replica")
    await sim.restart()
    await sim.wait(200)
    (pod,) = (pod for pod in serving(sim) if uid(pod) in left)
    crashed = {
        "name": "main",
        "ready": False,
        "restartCount": 1,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
    }
    conditions = [
        each | {"status": "False"} if each["type"] == "Ready" else each
        for each in pod["status"]["conditions"]
    ]
    sim.world.patch(
        kinds.POD, name(pod), {"status": {"conditions": conditions, "containerStatuses": [crashed]}}
    )
    await sim.catch_up()
    await sim.wait(200)
    assert uids(sim.world.live(kinds.POD)) == kept | left


async def test_a_halt_keeps_a_leftover_and_its_report():
    sim, kept, left = await restored("a group replica")
    sim.config = configuration({"brakes": {"halt": True}})
    await sim.restart()
    await sim.wait(7200)
    assert (uids(serving(sim)), len(errors(sim))) == (kept | left, 1)


async def test_the_report_is_not_given_as_the_reason_why_the_set_is_unavailable():
    sim, kept, _ = await restored("a group replica")
    sim.unschedulable.add("w")
    sim.world.remove(kinds.POD, next(name(pod) for pod in serving(sim) if uid(pod) in kept))
    await sim.restart()
    await sim.wait(200)
    conditions = sim.world.get(kinds.SET, SET_NAME)["status"]["conditions"]
    (available,) = (each for each in conditions if each["type"] == "Available")
    assert (available["status"], "orphaned" in available["message"], len(errors(sim))) == ("False", False, 1)


@cases
async def test_a_scale_out_adopts_the_leftover(lost):
    sim, kept, left = await restored(lost)
    await sim.restart()
    await sim.wait(600)
    scale(sim, lost, 2)
    await sim.wait(7200)
    assert (uids(filter(owner, serving(sim))), errors(sim)) == (kept | left, [])


@cases
async def test_a_pod_whose_clique_is_missing_but_wanted_is_adopted_however_late_the_operator_starts(lost):
    sim, kept, left = await restored(lost, size=2)
    sim.world.now += 7200
    await sim.restart()
    await sim.settle()
    assert uids(filter(owner, serving(sim))) == kept | left


@pytest.mark.parametrize("clique", ["model-1-w", "model-1-other"], ids=["younger", "of an unknown role"])
async def test_an_orphan_that_was_not_left_by_an_earlier_set_of_these_roles_stays(clique):
    sim = await running("standalone", size=1, template={"terminationDelay": "1m"})
    await sim.process.kill()
    if clique == "model-1-w":
        sim.world.now += 5
    else:
        restore(sim)
    change = {"metadata": {"name": "copy", "labels": {labels.CLIQUE: clique}}}
    stored = sim.world.create(kinds.POD, merged(merged(serving(sim)[0], BARE), change))
    await sim.restart()
    await sim.wait(7200)
    assert sim.world.get(kinds.POD, "copy") == stored
    assert sim.world.get(kinds.SET, SET_NAME)["status"]["availableReplicas"] == 1
