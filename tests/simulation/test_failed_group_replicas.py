"""Group replicas that have served and then fail, where the set replica is not terminated for them."""

import pytest

from grove_api import kinds
from grove_operator.runtime.errors import ApiError
from simulation.quotas import set_quota
from simulation.run import Simulation
from simulation.small_sets import create, die_once, role, serving, uids
from simulation.users import edit_spec, set_images, set_readiness
from simulation.world import name, uid


async def test_a_failed_surge_replica_is_recreated_by_itself_after_the_termination_delay():
    sim = Simulation(0)
    budget = {"maxSurge": 1, "maxUnavailable": 0, "minReadySeconds": 30}
    create(
        sim, [role("w", 2, gpu=False)], group={"replicas": 2, "rollingUpdate": budget}, terminationDelay="5m"
    )
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: len(serving(sim, "v1")) == 2)
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": True}))
    await sim.restart()
    await sim.wait(60)
    ordinary, surge = uids(serving(sim, "v0")), uids(pods_of(sim, 2))
    set_readiness(sim, pods_of(sim, 2)[:1], ready=False)
    await sim.wait(280)
    assert (uids(pods_of(sim, 2)), len(serving(sim, "v1"))) == (surge, 1)
    await sim.wait(60)
    assert not uids(pods_of(sim, 2)) & surge
    assert (uids(serving(sim, "v0")), len(ordinary), len(serving(sim, "v1"))) == (ordinary, 4, 2)


def pods_of(sim, index):
    return [pod for pod in sim.world.live(kinds.POD) if name(pod).startswith(f"model-0-g-{index}-")]


async def test_a_failed_replica_of_a_group_below_its_minimum_is_recreated_by_itself():
    sim = Simulation(0)
    create(sim, [role("w", 2, gpu=False)], group={"replicas": 3, "minAvailable": 3}, terminationDelay="5m")
    await sim.settle()
    sim.world.patch(kinds.GROUP, "model-0-g", {"spec": {"replicas": 2}})
    await sim.settle()
    failed, other = uids(pods_of(sim, 0)), uids(pods_of(sim, 1))
    set_readiness(sim, pods_of(sim, 0)[:1], ready=False)
    await sim.wait(340)
    assert (uids(serving(sim)) & (failed | other), len(serving(sim))) == (other, 4)


async def test_an_untried_replica_under_on_delete_does_not_keep_a_failed_one_from_being_recreated():
    sim = Simulation(0)
    group, spec = {"replicas": 3, "minAvailable": 2}, {"updateStrategy": {"type": "OnDelete"}}
    create(sim, [role("w", 2, gpu=False)], group=group, spec=spec, terminationDelay="5m")
    await sim.settle()
    set_images(sim, ["w"], "broken")
    await sim.wait(10)
    sim.world.remove(kinds.POD, name(pods_of(sim, 0)[0]))
    await sim.wait(10)
    failed, other = uids(pods_of(sim, 2)), uids(pods_of(sim, 1))
    set_readiness(sim, pods_of(sim, 2)[:1], ready=False)
    await sim.wait(340)
    assert (uids(pods_of(sim, 2)) & failed, uids(pods_of(sim, 1))) == (set(), other)


@pytest.mark.parametrize("short", [0, 2])
async def test_a_replica_that_lacks_quota_does_not_keep_another_from_being_recreated(short):
    sim = Simulation(0)
    create(sim, [role("w", 2, gpu=False)], group={"replicas": 4}, terminationDelay="5m")
    await sim.settle()
    set_quota(sim.world, pods=7)
    await sim.wait(5)
    sim.world.delete(kinds.POD, name(pods_of(sim, short)[0]))
    await sim.wait(10)
    failed, waiting = uids(pods_of(sim, 1)), uids(pods_of(sim, short))
    set_readiness(sim, pods_of(sim, 1)[:1], ready=False)
    await sim.wait(290)
    assert (uids(pods_of(sim, 1)), len(waiting)) == (failed, 1)
    await sim.wait(30)
    assert not uids(pods_of(sim, 1)) & failed


async def test_under_a_quota_a_serving_replica_is_recreated_only_once_it_has_its_lost_pod_back():
    """Until then the quota that it needs may be free only because another replica is being replaced."""
    sim = Simulation(0)
    group = {"replicas": 2, "recovery": {"policy": "RecreateReplica"}}
    create(sim, [role("w", 2, minimum=1, gpu=False)], group=group)
    await sim.settle()
    set_quota(sim.world, pods=4)
    await sim.wait(5)

    def lose_the_race(_world, _pod, *, is_dry_run):
        if not is_dry_run:
            raise ApiError(403, "Forbidden", "exceeded quota")

    lost, other = pods_of(sim, 0)
    sim.world.admission_plugins.insert(0, lose_the_race)
    sim.world.remove(kinds.POD, name(lost))
    await sim.wait(30)
    assert uid(other) in uids(serving(sim))
    sim.world.admission_plugins.remove(lose_the_race)
    await sim.wait(60)
    assert (uid(other) in uids(serving(sim)), len(serving(sim))) == (False, 4)
