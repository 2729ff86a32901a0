"""A pod that is not Ready because another is loading does not get that one terminated."""

import pytest

from grove_api import kinds
from simulation.run import Simulation
from simulation.small_sets import create, role, serving, shapes
from simulation.test_countdowns import (
    DELAY,
    cliques,
    countdowns,
    crash,
    load_slowly,
    replace_slowly,
    unready,
    wait,
)
from simulation.users import set_images, set_readiness
from simulation.world import name


async def started(roles, group=None):
    sim = Simulation(0)
    create(sim, roles, group=group, **DELAY)
    await sim.settle()
    await wait(sim, 10)
    return sim


def of_role(pods, key):
    return [pod for pod in pods if pod["spec"]["hostname"].split("-")[-2] == key]


async def reloading_behind_a_router(shape, cause):
    """Returns a set whose only worker is loading again, so that its router fails its probes."""
    sim = await started([role("router"), role("w")], {"replicas": 1} if shape == "group" else None)
    if cause == "update":
        load_slowly(sim)
        set_images(sim, ["w"], "v1")
        await wait(sim, 10)
    else:
        await replace_slowly(sim, *of_role(serving(sim), "w"))
    set_readiness(sim, serving(sim), ready=False)
    return sim


@pytest.mark.parametrize("group", [None, {"replicas": 1}, {"replicas": 2}], ids=["clique", "group", "member"])
@pytest.mark.parametrize("recovers", [True, False])
async def test_a_rank_has_time_to_follow_the_replacement_that_it_waited_for(group, recovers):
    sim = await started([role("w", 2)], group)
    before = cliques(sim)
    lost, peer = sorted(serving(sim), key=lambda pod: pod["spec"]["hostname"])[-2:]
    await replace_slowly(sim, lost)
    [replacement] = unready(sim)
    set_readiness(sim, [peer], ready=False)
    await wait(sim, 600)
    set_readiness(sim, [replacement], ready=True)
    await wait(sim, 30)
    assert cliques(sim) == before

    set_readiness(sim, [peer], ready=recovers)
    await wait(sim, 35)
    assert (cliques(sim) == before) is recovers


@shapes
@pytest.mark.parametrize("cause", ["update", "lost pod"])
async def test_a_router_may_be_unready_while_its_only_worker_loads(shape, cause):
    sim = await reloading_behind_a_router(shape, cause)
    before = cliques(sim)
    await wait(sim, 500)
    assert cliques(sim) == before
    for key in ("w", "router"):
        set_readiness(sim, of_role(unready(sim), key), ready=True)
        await wait(sim, 30)
    assert (cliques(sim), countdowns(sim)) == (before, set())


@shapes
@pytest.mark.parametrize("event", ["router crashes", "worker crashes", "worker is stuck"])
async def test_a_router_is_terminated_once_the_load_does_not_explain_its_failure(shape, event):
    sim = await reloading_behind_a_router(shape, "update")
    before = cliques(sim)
    await wait(sim, 100)
    assert cliques(sim) == before
    if event != "worker is stuck":
        crash(sim, of_role(unready(sim), "router" if event == "router crashes" else "w"))
    await wait(sim, 3600 if event == "worker is stuck" else 5)
    assert not cliques(sim) & before


@shapes
async def test_a_load_beside_workers_that_serve_does_not_excuse_a_router(shape):
    is_group = shape == "group"
    workers = role("w") if is_group else role("w", 2, minimum=1)
    sim = await started([role("router"), workers], {"replicas": 2} if is_group else None)
    before = cliques(sim)
    load_slowly(sim)
    sim.world.delete(kinds.POD, name(of_role(serving(sim), "w")[0]))
    set_readiness(sim, of_role(serving(sim), "router"), ready=False)
    await wait(sim, 65)
    assert not cliques(sim) & before


@pytest.mark.parametrize("failure", ["probes", "crash"])
@pytest.mark.parametrize("outcome", ["loads", "is stuck"])
async def test_an_old_rank_may_be_unready_while_its_updated_peer_loads(failure, outcome):
    sim = await started([role("w", 2)])
    before = cliques(sim)
    load_slowly(sim)
    set_images(sim, ["w"], "v1")
    await wait(sim, 10)
    [old], [new] = serving(sim), unready(sim)
    set_readiness(sim, [old], ready=False)
    crash(sim, [old] if failure == "crash" else [])
    await wait(sim, 3000)
    assert (cliques(sim), len(unready(sim))) == (before, 2)

    set_readiness(sim, [new, old] if outcome == "loads" else [], ready=True)
    await wait(sim, 700)
    assert (cliques(sim) == before) is (outcome == "loads")
