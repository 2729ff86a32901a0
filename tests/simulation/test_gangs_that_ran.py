"""Gang scheduling for gangs that have run: what they may lose, and where they come back."""

import asyncio

import pytest

from grove_api import kinds, labels
from grove_operator.model import watched
from simulation import nodes
from simulation.gang_sets import IN_A_RACK, bound, is_bound, is_placed, resize_node, site, submit
from simulation.small_sets import COHERENT, create, role, serving
from simulation.users import edit_spec
from simulation.world import label, name, uid

pytestmark = pytest.mark.no_cover

GROUP = {"name": "decode", "cliqueNames": ["leader", "worker"], "replicas": 1}


async def scale(sim, replicas):
    sim.world.now += 10
    sim.world.patch(kinds.CLIQUE, "model-0-worker", {"spec": {"replicas": replicas}})
    await sim.settle()


def test_a_clique_that_grows_back_to_its_minimum_keeps_its_serving_pods():
    async def run():
        sim = submit({"only": 3}, {"worker": 3})
        await sim.settle()
        await scale(sim, 2)
        before = bound(sim)
        assert len(before) == 2
        nodes.steal_gpus(sim)
        await scale(sim, 3)
        assert bound(sim) == before

        nodes.return_gpus(sim)
        await sim.settle()
        assert bound(sim).keys() > before.keys()

    asyncio.run(run())


def test_a_clique_that_has_only_ever_run_below_its_minimum_keeps_its_serving_pods():
    async def run():
        sim = submit({"only": 2}, {"worker": 3})
        await sim.settle()
        await scale(sim, 2)
        survivor, lost = sim.world.all(kinds.POD)
        sim.world.remove(kinds.POD, name(lost))
        nodes.steal_gpus(sim)
        await sim.settle()
        assert list(bound(sim)) == [uid(survivor)]

    asyncio.run(run())


def test_a_clique_that_is_woken_from_zero_is_bound_whole_or_holds_nothing():
    async def run():
        sim = submit({"only": 3}, {"worker": 3})
        await sim.settle()
        await scale(sim, 0)

        def rob(resource, old, new):
            if resource is kinds.POD and len(bound(sim)) == 2:
                nodes.steal_gpus(sim)

        sim.world.observers.append(rob)
        await scale(sim, 3)
        assert sim.world.all(watched.OTHER_POD)
        assert not any(map(is_placed, sim.world.all(kinds.POD)))

    asyncio.run(run())


@pytest.mark.parametrize(
    "template",
    [IN_A_RACK, {"podCliqueScalingGroups": [GROUP | IN_A_RACK]}],
    ids=["packed set", "packed group"],
)
def test_a_gang_that_has_lost_every_pod_returns_to_a_domain_with_room_for_all(template):
    async def run():
        sim = submit({"tiny": 1, "small": 3, "large": 4}, {"leader": 1, "worker": 3}, **template)
        await sim.settle()
        first = bound(sim)
        for pod in sim.world.all(kinds.POD):
            sim.world.remove(kinds.POD, name(pod))
        await sim.restart()
        await sim.settle()
        assert list(bound(sim).values()) == ["large"] * 4
        assert not bound(sim).keys() & first.keys()

    asyncio.run(run())


def bound_roles(sim):
    return sorted(
        label(pod, labels.CLIQUE).split("-")[-1] for pod in sim.world.all(kinds.POD) if is_bound(pod)
    )


async def lose_every_pod(sim):
    resize_node(sim, 0)
    for pod in sim.world.live(kinds.POD):
        sim.world.remove(kinds.POD, name(pod))
    await sim.wait(60)


async def without_any_pod(shape, delay):
    """Returns a set with a router and three workers that has served, and has lost all its pods and its room."""
    sim = site({"a": 4})
    create(
        sim,
        [role("r"), role("w", 3)],
        group={"replicas": 1} if shape == "group" else None,
        terminationDelay=delay,
    )
    await sim.settle()
    await lose_every_pod(sim)
    return sim


def add_role(sim, size):
    edit_spec(sim, lambda spec: spec["template"]["cliques"].append(role("new", size)))


@pytest.mark.parametrize("shape", ["standalone", "group"])
@pytest.mark.parametrize("delay", ["4h", "30s"])
@pytest.mark.parametrize("size", [1, 2])
async def test_an_added_role_holds_no_room_while_the_rest_of_its_gang_is_down(shape, delay, size):
    sim = await without_any_pod(shape, delay)
    add_role(sim, size)
    resize_node(sim, 3)
    await sim.wait(20)
    assert bound_roles(sim) == []

    resize_node(sim, 4 + size)
    await sim.wait(10)
    assert bound_roles(sim) == ["new"] * size + ["r", "w", "w", "w"]


@pytest.mark.parametrize("shape", ["standalone", "group"])
async def test_a_gang_that_is_down_comes_back_without_an_added_role_that_has_no_room(shape):
    sim = await without_any_pod(shape, "30s")
    add_role(sim, 2)
    await sim.wait(10)
    resize_node(sim, 4)
    await sim.wait(10)
    assert bound_roles(sim) == ["r", "w", "w", "w"]


@pytest.mark.parametrize("shape", ["standalone", "group"])
@pytest.mark.parametrize("delay", ["4h", "30s"])
async def test_a_successor_starts_with_the_roles_that_stay_if_the_removed_role_has_no_room(shape, delay):
    sim = await without_any_pod(shape, delay)

    def replace(spec):
        spec["template"]["cliques"][1] = role("new", 2)
        spec["template"]["podCliqueScalingGroups"] = []

    edit_spec(sim, replace)
    resize_node(sim, 2)
    await sim.wait(20)
    assert bound_roles(sim) == []

    resize_node(sim, 3)
    await sim.wait(20)
    assert bound_roles(sim) == ["new", "new", "r"]
    assert len(sim.world.all(kinds.CLIQUE)) == 2


@pytest.mark.parametrize("spec", [None, COHERENT], ids=["rolling", "coherent"])
@pytest.mark.parametrize("successor", ["x", "new"])
@pytest.mark.parametrize("delay", ["4h", "30s"])
async def test_the_successor_of_a_dropped_member_does_not_wait_for_room_for_that_member(
    spec, successor, delay
):
    sim = site({"a": 5})
    group = {"replicas": 1, "cliqueNames": ["w", "x"]}
    create(sim, [role("r"), role("w"), role("x", 3)], group=group, spec=spec, terminationDelay=delay)
    await sim.settle()
    await lose_every_pod(sim)

    def drop_member(spec):
        spec["template"]["podCliqueScalingGroups"][0]["cliqueNames"] = ["w"]
        spec["template"]["cliques"][2] = role(successor)

    edit_spec(sim, drop_member)
    await sim.wait(10)
    resize_node(sim, 4)
    await sim.wait(200)
    assert bound_roles(sim) == sorted(["r", "w", successor])


@pytest.mark.parametrize(("waiting", "awaited"), [("r", "new"), ("new", "r")])
async def test_a_gang_that_is_down_starts_whichever_way_an_added_role_is_in_the_start_order(waiting, awaited):
    sim = await without_any_pod("group", "30s")

    def add_in_order(spec):
        template = spec["template"]
        template["cliques"].append(role("new"))
        template["cliqueStartupType"] = "CliqueStartupTypeExplicit"
        next(each for each in template["cliques"] if each["name"] == waiting)["spec"]["startsAfter"] = [
            awaited
        ]

    edit_spec(sim, add_in_order)
    await sim.wait(10)
    resize_node(sim, 5)
    await sim.wait(100)
    assert len(serving(sim)) == 5
