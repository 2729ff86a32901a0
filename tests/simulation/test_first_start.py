"""The waits that hold only at the first start: for the base gang, and for named replicas of a group."""

import pytest

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from simulation.kubelets import container_status
from simulation.run import Simulation
from simulation.users import SET_NAME, edit_spec
from simulation.world import label, name, ready, uid

GROUP = f"{SET_NAME}-0-g"


async def running(minimum=1, **group):
    """Returns a set whose router starts after the workers of a group, and those after their leader."""

    def clique(role):
        pod_spec = {"containers": [{"name": "main", "image": "v0"}]}
        return {"name": role, "spec": {"roleName": role, "podSpec": pod_spec}}

    sized = {"replicas": 3, "minAvailable": minimum}
    template = {
        "cliqueStartupType": "CliqueStartupTypeInOrder",
        "cliques": [clique("leader"), clique("worker"), clique("router")],
        "podCliqueScalingGroups": [{"name": "g", "cliqueNames": ["leader", "worker"], **sized, **group}],
    }
    sim, spec = Simulation(0), {"replicas": 1, "template": template}
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec}))
    await sim.settle()
    return sim


def pod(sim, clique):
    [found] = [p for p in sim.world.live(kinds.POD) if label(p, labels.CLIQUE) == f"{SET_NAME}-0-{clique}"]
    return found


def arguments(sim, clique):
    return pod(sim, clique)["spec"]["initContainers"][0]["args"]


async def crash(sim, *cliques):
    for each in (pod(sim, clique) for clique in cliques):
        sim.world.patch(kinds.POD, name(each), container_status(sim.world, each, ready=False, exit_code=1))
    await sim.settle()


async def delete(sim, clique):
    sim.world.delete(kinds.POD, name(pod(sim, clique)))
    await sim.settle()


@pytest.mark.parametrize("policy", ["ReplacePod", "RecreateReplica"])
async def test_a_scaled_gang_waits_for_the_base_gang_only_until_it_is_placed(policy):
    sim = await running(recovery={"policy": policy})
    sim.unschedulable.add("router")
    await delete(sim, "router")
    await delete(sim, "g-1-worker")
    assert ready(pod(sim, "g-1-worker"))

    sim.world.patch(kinds.GROUP, GROUP, {"spec": {"replicas": 4}})
    await sim.settle()
    assert not any(ready(p) for p in sim.world.all(kinds.POD) if label(p, labels.GROUP_REPLICA_INDEX) == "3")


@pytest.mark.parametrize("restart", ["resume", "termination"])
async def test_the_base_gang_goes_first_when_the_whole_replica_starts_afresh(restart):
    sim = await running()
    sim.unschedulable.add("router")
    if restart == "resume":
        for suspend in (True, False):
            edit_spec(sim, lambda spec, suspend=suspend: spec.update(suspend=suspend))
            await sim.settle()
    else:
        await delete(sim, "router")
        await sim.settle(horizon=5 * 3600)
    assert pod(sim, "g-1-leader")["spec"]["schedulingGates"]
    sim.unschedulable.clear()
    await sim.settle()
    assert all(map(ready, sim.world.all(kinds.POD)))


async def test_a_replaced_router_takes_any_replicas():
    sim = await running(minimum=2)
    assert arguments(sim, "router") == [f"--podcliques={GROUP}-{index}-worker:1" for index in (0, 1)]
    await crash(sim, "g-0-worker", "g-1-worker")
    await delete(sim, "router")
    waiting = pod(sim, "router")
    assert not ready(waiting)

    await delete(sim, "g-1-worker")
    assert arguments(sim, "router") == [f"--any-replicas={GROUP}/worker=1:2"]
    assert uid(pod(sim, "router")) == uid(waiting)
    assert ready(pod(sim, "router"))


async def test_a_replaced_member_waits_for_its_own_replica_alone():
    sim = await running(minimum=2)
    await crash(sim, "g-0-leader")
    for index in (0, 1):
        await delete(sim, f"g-{index}-worker")
    assert [ready(pod(sim, f"g-{index}-worker")) for index in (0, 1)] == [False, True]


@pytest.mark.parametrize("is_takeover", [False, True])
async def test_a_pod_that_names_a_failed_replica_is_replaced_once_another_would_do(is_takeover):
    sim = await running()
    await crash(sim, "g-0-worker", "g-1-worker", "g-2-worker")
    await delete(sim, "router")
    inherited = pod(sim, "router")
    waiter = inherited["spec"]["initContainers"][0] | {"args": [f"--podcliques={GROUP}-0-worker:1"]}
    sim.world.patch(kinds.POD, name(inherited), {"spec": {"initContainers": [waiter]}})
    if is_takeover:
        sim.world.patch(kinds.GANG, f"{SET_NAME}-0", {"status": {"lastReady": None}})
    await sim.settle()
    assert uid(pod(sim, "router")) == uid(inherited)

    await delete(sim, "g-2-worker")
    assert ready(pod(sim, "router"))


async def test_a_waiting_router_follows_a_scale_in_below_the_minimum():
    sim = await running(minimum=2)
    await crash(sim, "g-1-worker", "g-2-worker")
    await delete(sim, "router")
    sim.world.patch(kinds.GROUP, GROUP, {"spec": {"replicas": 1}})
    await sim.settle()
    assert ready(pod(sim, "router"))
    assert sim.world.get(kinds.CLIQUE, f"{SET_NAME}-0-router")["spec"]["startsAfter"] == [f"{GROUP}-0-worker"]


async def test_a_waiting_router_takes_the_replica_that_stands_in_for_the_base_gangs():
    sim = await running()
    await crash(sim, "g-0-worker")
    sim.world.patch(kinds.GROUP, GROUP, {"spec": {"replicas": 2}})
    await sim.settle()
    assert sim.world.get(kinds.CLIQUE, f"{SET_NAME}-0-router")["spec"]["startsAfter"] == [f"{GROUP}-1-worker"]

    await crash(sim, "g-1-worker", "g-2-worker")
    await delete(sim, "router")
    assert not ready(pod(sim, "router"))
    await delete(sim, "g-2-worker")
    assert ready(pod(sim, "router"))
