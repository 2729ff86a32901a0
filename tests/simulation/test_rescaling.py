"""Sizes that change again before the statuses have caught up, as an autoscaler's can."""

import pytest

from grove_api import kinds
from simulation import nodes
from simulation.gang_sets import bound, submit
from simulation.invariants import check_silent
from simulation.world import name, uid

pytestmark = pytest.mark.no_cover

CLIQUE = kinds.CLIQUE, "model-0-worker"
GROUP = kinds.GROUP, "model-0-decode"
MEMBER = kinds.CLIQUE, "model-0-decode-0-worker"


async def running(target, group_replicas=1):
    """A router, and two workers: standalone if that is the `target`, or else in each group replica."""
    group = {"name": "decode", "cliqueNames": ["worker"], "replicas": group_replicas, "minAvailable": 1}
    groups = [] if target is CLIQUE else [group]
    sizes = {"router": 1, "worker": 2}
    sim = submit({"only": 7}, sizes, terminationDelay="1m", podCliqueScalingGroups=groups)
    await sim.settle()
    return sim


def scale(sim, target, replicas):
    sim.world.patch(*target, {"spec": {"replicas": replicas}})


def leave_room_for_one_worker(sim):
    sim.world.patch(kinds.NODE, "only", {"status": {"allocatable": {nodes.GPU: "2"}}})


def workers(sim, resource=kinds.POD):
    return [item for item in sim.world.live(resource) if "worker" in name(item)]


def router(sim):
    return {uid(pod): "only" for pod in sim.world.all(kinds.POD) if "router" in name(pod)}


async def until_it_sends(sim, target, field, *, value):
    """Stops before the API server has the status in which that field is set, or removed."""

    def is_sent(call):
        status = call.args[2].get("status", {}) if call.args[:2] == target and call.args[2:] else {}
        return field in status and bool(status[field]) == value

    await sim.until(lambda: any(is_sent(call) for _, call in sim.process.requests))


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(("target", "size"), [(CLIQUE, 2), (GROUP, 1)], ids=["clique", "group"])
async def test_what_is_woken_as_soon_as_it_is_idle_waits_for_room_and_fails_nobody(target, size, restarts):
    sim = await running(target)
    serving = router(sim)
    scale(sim, target, 0)
    await sim.until(lambda: not workers(sim, kinds.CLIQUE if target is GROUP else kinds.POD))
    leave_room_for_one_worker(sim)
    scale(sim, target, size)
    await (sim.restart() if restarts else sim.catch_up())
    await sim.settle(horizon=30)
    assert bound(sim) == serving
    await sim.settle()
    assert bound(sim) == serving


async def test_a_member_that_is_idle_for_a_moment_does_not_make_its_waiting_group_one_that_ran():
    sim = await running(GROUP)
    serving = router(sim)
    scale(sim, GROUP, 0)
    await sim.settle()
    leave_room_for_one_worker(sim)
    scale(sim, GROUP, 1)
    await sim.settle()
    scale(sim, MEMBER, 0)
    await until_it_sends(sim, MEMBER, "scaledDown", value=True)
    scale(sim, MEMBER, 2)
    await sim.settle()
    assert bound(sim) == serving


@pytest.mark.parametrize(
    ("target", "low", "high"), [(CLIQUE, 0, 2), (CLIQUE, 1, 2), (GROUP, 0, 1)], ids=["idle", "short", "group"]
)
async def test_a_second_scale_in_is_carried_out_although_the_status_never_left_the_first(target, low, high):
    sim = await running(target)
    scale(sim, target, low)
    await sim.until(lambda: "establishedAt" not in sim.world.get(*target)["status"])
    scale(sim, target, high)
    await sim.catch_up()
    await until_it_sends(sim, target, "establishedAt", value=True)
    scale(sim, target, low)
    await sim.settle()
    assert len(workers(sim)) == low
    await check_silent(sim)


async def test_a_group_is_idle_again_although_its_waking_was_yet_to_be_reported():
    sim = await running(GROUP)
    scale(sim, GROUP, 0)
    await sim.settle()
    scale(sim, GROUP, 4)
    await sim.until(lambda: uid(sim.world.get(*GROUP)) in sim.process.snapshot.state.established)
    scale(sim, GROUP, 0)
    await sim.settle()
    assert not workers(sim)
    await check_silent(sim)


async def test_gangs_stay_as_long_as_their_pods_wait_for_the_status():
    sim = await running(GROUP, group_replicas=3)
    pods, gangs = bound(sim), set(map(uid, sim.world.all(kinds.GANG)))
    scale(sim, GROUP, 0)
    await until_it_sends(sim, GROUP, "establishedAt", value=False)
    scale(sim, GROUP, 3)
    await sim.settle()
    assert (bound(sim), set(map(uid, sim.world.all(kinds.GANG)))) == (pods, gangs)
