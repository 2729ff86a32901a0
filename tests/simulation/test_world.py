"""The model behaves as Kubernetes does, in the ways that the other tests rely on."""

import pytest

from grove_api import kinds
from grove_operator.runtime.errors import ApiError
from simulation import kubelets, nodes
from simulation.quotas import GPUS, set_quota
from simulation.run import Simulation
from simulation.small_sets import running, serving, uids
from simulation.world import finished, name, ready, terminating, uid


def foreign_pod(key, **spec):
    container = {"name": "main", "image": "v0", "resources": nodes.ONE_GPU}
    return {"metadata": {"name": key}, "spec": {"hostname": "a-0", "containers": [container], **spec}}


def used(sim):
    return sim.world.all(kinds.QUOTA)[0]["status"]["used"]


async def test_a_quota_counts_gated_and_terminating_pods_and_refuses_dry_runs_too():
    sim = Simulation(0)
    world = sim.world
    set_quota(world, pods=3, gpus=2)
    world.create(kinds.POD, foreign_pod("gated", schedulingGates=[{"name": "theirs"}]))
    world.dry_run(kinds.POD, foreign_pod("stuck"))
    world.create(kinds.POD, foreign_pod("stuck", nodeName="dead"))
    kubelets.fail_node(world, "dead")
    world.delete(kinds.POD, "stuck")
    await sim.settle(horizon=59)
    for send in (world.dry_run, world.create):
        with pytest.raises(ApiError) as refusal:
            send(kinds.POD, foreign_pod("third"))
        figures = f"requested: {GPUS}=1, used: {GPUS}=2, limited: {GPUS}=2"
        assert f'pods "third" is forbidden: exceeded quota: team, {figures}' in str(refusal.value)
    await sim.settle()
    assert (used(sim), len(world.all(kinds.POD))) == ({"pods": "1", GPUS: "1"}, 2)


async def test_a_pod_that_exits_slowly_stays_until_then():
    sim = await running("standalone")
    sim.world.exit_seconds, victim = 20, name(serving(sim)[0])
    sim.world.delete(kinds.POD, victim)
    await sim.settle(horizon=19)
    assert terminating(sim.world.get(kinds.POD, victim))
    await sim.settle()
    assert victim not in sim.world.objects[kinds.POD]


async def test_a_pod_on_a_dead_node_is_unready_and_then_terminating_until_the_node_returns():
    sim = await running("standalone")
    victim = serving(sim)[0]
    kubelets.fail_node(sim.world, victim["spec"]["nodeName"])
    await sim.settle(horizon=299)
    pod = sim.world.get(kinds.POD, name(victim))
    assert (ready(pod), terminating(pod), pod["status"]["containerStatuses"][0]["ready"]) == (
        False,
        False,
        True,
    )
    await sim.settle()
    assert terminating(sim.world.get(kinds.POD, name(victim)))
    kubelets.revive_node(sim.world, victim["spec"]["nodeName"])
    await sim.settle()
    assert uid(victim) not in uids(sim.world.all(kinds.POD))


async def test_a_rejected_pod_fails_without_having_started():
    sim = await running("standalone")
    sim.world.rejects = lambda _: True
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.until(lambda: any(map(finished, sim.world.all(kinds.POD))))
    assert not any(map(kubelets.has_started, filter(finished, sim.world.all(kinds.POD))))


async def test_a_blip_ends_by_itself():
    sim = await running("standalone")
    before = uids(serving(sim))
    kubelets.blip(sim.world, serving(sim), 2)
    await sim.settle(horizon=1.9)
    assert not serving(sim)
    await sim.settle()
    assert uids(serving(sim)) == before
