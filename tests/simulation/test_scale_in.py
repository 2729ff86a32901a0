"""Which replicas a scale-in removes, and how the others go on with gaps between their indices."""

import pytest

from grove_api import kinds, labels
from harness.workloads import clique, group
from simulation import edited_sets, nodes
from simulation.gang_sets import site
from simulation.kubelets import container_status
from simulation.small_sets import (
    COHERENT,
    create,
    die_once,
    errors,
    fewest_serving,
    role,
    running,
    serving,
    uids,
)
from simulation.users import SET_NAME, edit_spec, set_images
from simulation.world import name

GROUP = f"{SET_NAME}-0-g"
LEVELS = {
    "set": (kinds.SET, SET_NAME, labels.SET_REPLICA_INDEX),
    "group": (kinds.GROUP, GROUP, labels.GROUP_REPLICA_INDEX),
}
levels = pytest.mark.parametrize("level", LEVELS)


async def three_replicas(level):
    return await (running("group") if level == "group" else running("standalone", 1, spec={"replicas": 3}))


def label(item, key):
    return item["metadata"]["labels"][key]


def pods_at(sim, level, *indices):
    return [pod for pod in sim.world.live(kinds.POD) if int(label(pod, LEVELS[level][2])) in indices]


def indices(sim, level="group"):
    return sorted({int(label(pod, LEVELS[level][2])) for pod in sim.world.live(kinds.POD)})


def crash(sim, pods):
    for pod in pods:
        sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=False, exit_code=1))


def set_cost(sim, pods, cost):
    annotations = {"controller.kubernetes.io/pod-deletion-cost": cost}
    for pod in pods:
        sim.world.patch(kinds.POD, name(pod), {"metadata": {"annotations": annotations}})


async def scale(sim, level, replicas):
    await sim.settle(horizon=5)
    sim.world.patch(*LEVELS[level][:2], {"spec": {"replicas": replicas}})
    await sim.settle()


def gangs(sim):
    """Returns the cliques that each PodGang lists."""
    return {
        name(gang): [each["name"] for each in gang["spec"]["podgroups"]]
        for gang in sim.world.live(kinds.GANG)
    }


async def without_replica_0(**more):
    sim = await running("group", **more)
    crash(sim, pods_at(sim, "group", 0))
    await scale(sim, "group", 2)
    assert indices(sim) == [1, 2]
    return sim


@levels
async def test_the_crashed_replica_goes_and_a_scale_out_fills_its_index(level):
    sim = await three_replicas(level)
    healthy = uids(pods_at(sim, level, 1, 2))
    crash(sim, pods_at(sim, level, 0))
    await scale(sim, level, 2)
    assert uids(sim.world.all(kinds.POD)) == uids(serving(sim)) == healthy
    assert sim.world.get(*LEVELS[level][:2])["status"]["availableReplicas"] == 2
    assert sim.world.get(kinds.SET, SET_NAME)["status"]["availableReplicas"] > 0

    await scale(sim, level, 4)
    assert indices(sim, level) == [0, 1, 2, 3]
    assert healthy < uids(serving(sim))
    assert not errors(sim)


@levels
@pytest.mark.parametrize(
    ("costs", "crashed", "left"),
    [
        ({}, (), [0, 1]),
        ({1: "-5"}, (), [0, 2]),
        ({1: "7", 2: "3"}, (), [1, 2]),
        ({1: "cheap"}, (), [0, 1]),
        ({0: "100", 1: "-100"}, (0,), [1, 2]),
    ],
)
async def test_health_decides_before_the_deletion_cost_and_that_before_the_index(level, costs, crashed, left):
    sim = await three_replicas(level)
    for index, cost in costs.items():
        set_cost(sim, pods_at(sim, level, index), cost)
    crash(sim, pods_at(sim, level, *crashed))
    await scale(sim, level, 2)
    assert indices(sim, level) == left


@levels
@pytest.mark.parametrize("writes", range(1, 5))
async def test_the_operator_may_die_at_any_write_of_a_scale_in(level, writes):
    sim = await three_replicas(level)
    set_cost(sim, pods_at(sim, level, 0, 1), "-1")
    await sim.settle()
    kept, before = uids(pods_at(sim, level, 2)), len(sim.process.writes)
    sim.world.patch(*LEVELS[level][:2], {"spec": {"replicas": 1}})
    await die_once(sim, lambda: len(sim.process.writes) >= before + writes)
    await sim.restart()
    await sim.settle()
    assert uids(sim.world.all(kinds.POD)) == kept


async def test_a_group_that_loses_its_record_keeps_the_replicas_that_exist():
    sim = await without_replica_0()
    pods = uids(sim.world.all(kinds.POD))
    sim.world.patch(kinds.GROUP, GROUP, {"metadata": {"annotations": {labels.REPLICA_INDICES: None}}})
    await sim.settle()
    assert uids(sim.world.all(kinds.POD)) == pods
    assert sim.world.get(kinds.GROUP, GROUP)["metadata"]["annotations"][labels.REPLICA_INDICES] == "1-2"


async def test_a_lost_pod_or_clique_comes_back_at_its_index():
    sim = await without_replica_0()
    sim.world.delete(kinds.POD, name(pods_at(sim, "group", 1)[0]))
    sim.world.delete(kinds.CLIQUE, f"{GROUP}-2-w")
    await sim.settle()
    assert (indices(sim), len(serving(sim))) == ([1, 2], 2)


async def test_the_lowest_survivor_joins_the_base_gang_only_when_it_is_next_created():
    sim = await without_replica_0()
    second = {f"{GROUP}-1": [f"{GROUP}-2-w"]}
    assert gangs(sim) == {f"{SET_NAME}-0": [], f"{GROUP}-0": [f"{GROUP}-1-w"], **second}

    fewest = fewest_serving(sim)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert (len(serving(sim, "v1")), min(fewest)) == (2, 1)
    assert gangs(sim) == {f"{SET_NAME}-0": [f"{GROUP}-1-w"], **second}

    pods = uids(serving(sim))
    await scale(sim, "group", 3)
    assert pods < uids(serving(sim))
    assert gangs(sim) == {f"{SET_NAME}-0": [f"{GROUP}-0-w", f"{GROUP}-1-w"], **second}

    set_images(sim, ["w"], "v2")
    await sim.settle()
    assert gangs(sim) == {f"{SET_NAME}-0": [f"{GROUP}-0-w"], f"{GROUP}-0": [f"{GROUP}-1-w"], **second}
    assert labels.REPLICA_INDICES not in sim.world.get(kinds.GROUP, GROUP)["metadata"]["annotations"]


@pytest.mark.parametrize("event", ["suspension", "gang termination"])
async def test_a_set_replica_starts_again_with_its_minimum_in_the_base_gang(event):
    sim = await without_replica_0(template={"terminationDelay": "30s"})
    if event == "suspension":
        for suspend in (True, False):
            edit_spec(sim, lambda spec, suspend=suspend: spec.update(suspend=suspend))
            await sim.settle()
    else:
        crash(sim, serving(sim))
        await sim.settle()
    assert gangs(sim) == {f"{SET_NAME}-0": [f"{GROUP}-1-w"], f"{GROUP}-1": [f"{GROUP}-2-w"]}
    assert [label(pod, labels.POD_GANG) for pod in pods_at(sim, "group", 1)] == [f"{SET_NAME}-0"]
    assert len(serving(sim)) == 2


@pytest.mark.parametrize(
    "more",
    [{"spec": COHERENT}, {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}],
    ids=["coherent", "surge"],
)
async def test_an_update_keeps_the_gaps(more):
    sim = await without_replica_0(**more)
    fewest = fewest_serving(sim)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert (indices(sim), len(serving(sim, "v1"))) == ([1, 2], 2)
    assert min(fewest) == (1 if "spec" in more else 2)


async def test_a_scale_beyond_the_limits_fills_no_gap():
    sim = await without_replica_0()
    await scale(sim, "group", 10_000_000)
    assert (indices(sim), [error["code"] for error in errors(sim)]) == ([1, 2], ["ERR_LIMIT_EXCEEDED"])


async def test_a_scale_out_into_a_gap_does_not_take_the_room_of_a_lost_router():
    sim = site({"a": 4})
    create(sim, [role("r"), role("w")], group={"replicas": 3})
    await sim.settle()
    crash(sim, [p for p in serving(sim) if name(p).startswith(f"{GROUP}-0-")])
    await scale(sim, "group", 2)
    nodes.steal_gpus(sim, "a")
    await scale(sim, "group", 3)
    before = uids(serving(sim))
    assert len(before) == 3
    sim.world.delete(kinds.POD, next(name(p) for p in serving(sim) if "-r-" in name(p)))
    await sim.settle()
    assert any("-r-" in name(p) for p in serving(sim)), [name(p) for p in serving(sim)]


async def test_a_serving_replica_that_lacks_its_service_and_a_group_replica_stays_before_one_that_is_down():
    entries = clique("w"), group("g", "w", replicas=2, minAvailable=1)
    sim = await edited_sets.applied(None, *entries, replicas=2)
    before = edited_sets.pod_uids(sim, "0-g-0")
    await sim.process.kill()
    for pod in edited_sets.pods(sim, "1-").values():
        sim.world.delete(kinds.POD, name(pod))
    sim.world.delete(kinds.SERVICE, "model-0")
    sim.world.delete(kinds.CLIQUE, "model-0-g-1-w")
    edited_sets.submit(sim, *entries, replicas=1)
    await sim.restart()
    await sim.settle()
    assert edited_sets.pod_uids(sim, "0-g-0") == before != {}
