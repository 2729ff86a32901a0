"""Gang scheduling for gangs that have run: what they may lose, and where they come back."""

import asyncio

import pytest

from grove_api import kinds
from grove_operator.model import watched
from simulation import nodes
from simulation.gang_sets import IN_A_RACK, bound, is_placed, submit
from simulation.world import name, uid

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
        serving = bound(sim)
        assert len(serving) == 2
        nodes.steal_gpus(sim)
        await scale(sim, 3)
        assert bound(sim) == serving

        nodes.return_gpus(sim)
        await sim.settle()
        assert bound(sim).keys() > serving.keys()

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
