"""A gang that needs more writes than one pass sends. The limit is lowered, so that ten pods are enough."""

import pytest

from grove_api import kinds, labels
from grove_operator.model import watched
from grove_operator.plan.gang_scheduling import scheduler
from simulation import nodes
from simulation.gang_sets import (
    IN_A_RACK,
    add_priority_class,
    add_set,
    bound,
    is_bound,
    is_placed,
    of_set,
    site,
)
from simulation.world import name, terminating, uid

pytestmark = pytest.mark.no_cover


@pytest.fixture(autouse=True)
def two_writes_a_pass(monkeypatch):
    monkeypatch.setattr(scheduler, "_MOST_WRITES", 2)


def count(sim, set_name, holds):
    return sum(map(holds, of_set(sim, set_name)))


def is_nominated(pod):
    return bool(pod.get("status", {}).get("nominatedNodeName"))


async def waiting(sizes, **template):
    """`large` and the younger `small` wait for a node."""
    sim = site({})
    add_set(sim, "large", sizes, **template)
    await sim.wait(5)
    add_set(sim, "small", {"w": 1})
    await sim.wait(5)
    return sim


@pytest.mark.parametrize("size", [20, (20, 1)], ids=["in its minimum", "beyond its minimum"])
async def test_another_gang_is_served_while_a_large_one_is_under_way(size):
    sim = site({})
    add_set(sim, "large", {"w": size})
    await sim.wait(5)
    nodes.add_node(sim.world, "only", "only", 21)
    await sim.until(lambda: count(sim, "large", is_placed) > 1)
    add_set(sim, "small", {"w": 1})
    await sim.until(lambda: count(sim, "small", is_placed))
    assert count(sim, "large", is_placed) < 20
    await sim.settle()
    assert (count(sim, "large", is_bound), count(sim, "small", is_bound)) == (20, 1)


async def test_the_room_of_the_pods_that_are_still_gated_goes_to_nobody_else():
    sim = await waiting({"w": 10})
    first = set(map(uid, of_set(sim, "large")))
    nodes.add_node(sim.world, "only", "only", 10)
    await sim.until(lambda: count(sim, "large", is_placed))
    assert count(sim, "large", is_nominated) == 10
    await sim.restart()
    await sim.settle()
    assert {uid(pod) for pod in of_set(sim, "large") if is_bound(pod)} == first
    assert count(sim, "small", is_placed) == 0


async def test_no_victim_ends_before_every_pod_is_nominated():
    sim = site({"only": 10})
    add_priority_class(sim, "high", 10)
    add_set(sim, "low", {"w": 10})
    await sim.settle()
    add_set(sim, "large", {"w": 10}, pod={"priority": 10}, priorityClassName="high")
    await sim.until(lambda: count(sim, "low", is_bound) < 10)
    assert count(sim, "large", is_nominated) == 10
    await sim.settle()
    assert count(sim, "large", is_bound) == 10


async def test_every_pod_that_lacks_room_is_marked_in_the_end():
    sim = await waiting({"w": 10})
    assert count(sim, "large", nodes.is_marked) == 10
    assert not any(map(terminating, sim.world.all(kinds.POD)))


async def test_the_rest_stays_in_the_rack_of_pods_that_kube_scheduler_has_refused():
    sim = site({"a": 4, "b": 4})
    add_set(sim, "large", {"w": 4}, **IN_A_RACK)
    sim.unschedulable.add("w")
    await sim.until(lambda: count(sim, "large", is_placed))
    await sim.process.kill()
    sim.process.requests.clear()
    first = next(filter(is_placed, of_set(sim, "large")))
    nodes.steal_gpus(sim, first["metadata"]["annotations"][labels.RESERVED_NODE])
    sim.unschedulable.clear()
    await sim.be_down(1)
    await sim.wait(10)
    for each in sim.world.all(watched.OTHER_POD):
        sim.world.remove(watched.OTHER_POD, name(each))
    await sim.settle()
    assert (len(bound(sim)), len(set(bound(sim).values()))) == (4, 1)
