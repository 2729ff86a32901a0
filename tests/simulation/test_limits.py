"""Sizes that reach the operator without gang_sets."""

from collections import Counter

import pytest

from grove_api import kinds
from harness.workloads import clique, group, pod_clique_set
from simulation import users
from simulation.invariants import Watchman, check_converged, check_silent
from simulation.process import configuration
from simulation.run import Simulation
from simulation.world import label, name, ready

SET, GROUP = (kinds.SET, "model"), (kinds.GROUP, "model-0-decode")
ROUTER, WORKER = (kinds.CLIQUE, "model-0-router"), (kinds.CLIQUE, "model-0-decode-1-worker")


async def running(router=2, **limits):
    """Six pods: two routers and two workers in the base gang, and two workers in a scaled one."""
    sim = Simulation(1, configuration({"limits": limits}))
    entries = clique("router", router), clique("worker", 2), group("decode", "worker", replicas=2)
    sim.world.create(kinds.SET, users.default_pod_clique_set(pod_clique_set(*entries, name="model")))
    await sim.settle()
    return sim


async def scale(sim, target, replicas):
    sim.world.patch(*target, {"spec": {"replicas": replicas}})
    await sim.settle()


def errors(sim, target):
    return [error["description"] for error in sim.world.get(*target)["status"].get("lastErrors", ())]


@pytest.mark.parametrize("target", [SET, GROUP, ROUTER, WORKER], ids=lambda target: target[1])
async def test_an_absurd_size_is_reported_and_lost_pods_are_still_replaced(target):
    sim = await running()
    watchman = Watchman(sim)
    await scale(sim, target, 3)
    pods = len(sim.world.all(kinds.POD))
    await scale(sim, target, 2_000_000_000)
    for shown_on in (target, SET):
        (error,) = errors(sim, shown_on)
        assert f"{target[1]} stays at 3 replicas instead of 2000000000" in error

    for pod in sim.world.all(kinds.POD):
        if label(pod, "grove.io/podclique-pod-index") != "0":
            sim.world.remove(kinds.POD, name(pod))
    await sim.restart()
    await sim.settle()
    assert (len(sim.world.all(kinds.POD)), watchman.deleted_pods) == (pods, [])
    await check_silent(sim)

    await scale(sim, target, 4)
    check_converged(sim.world)


@pytest.mark.parametrize(
    ("limits", "fits", "too_much", "named"),
    [
        ({"podsPerSet": 12}, (SET, 2), (SET, 3), "podsPerSet"),
        ({"podsPerSet": 12}, (GROUP, 5), (ROUTER, 3), "podsPerSet"),
        ({"podsPerSet": 12}, (WORKER, 8), (GROUP, 3), "podsPerSet"),
        ({"podsPerSet": 12}, (ROUTER, 3), (SET, 2), "podsPerSet"),
        ({"podsPerGang": 5}, (ROUTER, 3), ((kinds.CLIQUE, "model-0-decode-0-worker"), 3), "podsPerGang"),
        ({"podsPerGang": 5}, (WORKER, 5), (WORKER, 6), "podsPerGang"),
        ({"bytesPerSet": 50_000}, (SET, 2), (SET, 3), "bytesPerSet"),
    ],
)
async def test_everything_that_was_scaled_counts_towards_a_limit(limits, fits, too_much, named):
    sim = await running(**limits)
    await scale(sim, *fits)
    check_converged(sim.world)
    pods = sim.world.all(kinds.POD)
    await scale(sim, *too_much)
    assert named in errors(sim, too_much[0])[0]
    assert sim.world.all(kinds.POD) == pods


async def test_a_template_beyond_the_limits_makes_nothing():
    sim = await running(router=2_000_000_000)
    assert "podsPerSet" in errors(sim, SET)[0]
    assert not sim.world.all(kinds.CLIQUE)


async def test_lowering_a_limit_takes_nothing_away():
    sim = await running()
    pods = sim.world.all(kinds.POD)
    sim.config = configuration({"limits": {"podsPerSet": 1, "podsPerGang": 1}})
    await check_silent(sim)
    assert sim.world.all(kinds.POD) == pods


async def lowered(**changes):
    """A running set whose template is beyond a limit that has been lowered since."""
    sim = Simulation(1)
    entries = clique("router", 2), clique("worker", 2), group("decode", "worker", replicas=2, **changes)
    sim.world.create(kinds.SET, users.default_pod_clique_set(pod_clique_set(*entries, name="model")))
    await sim.settle()
    sim.config = configuration({"limits": {"podsPerGang": 1}})
    await sim.restart()
    await sim.settle()
    return sim


def images(sim):
    return Counter(pod["spec"]["containers"][0]["image"] for pod in sim.world.all(kinds.POD) if ready(pod))


@pytest.mark.parametrize("surge", [0, 1])
async def test_an_update_under_a_lowered_limit_brings_every_pod_back(surge):
    sim = await lowered(rollingUpdate={"maxSurge": surge})
    serving = []
    sim.world.observers.append(lambda *_: serving.append(images(sim).total()))
    users.set_images(sim, ["worker"], "v2")
    await sim.settle()
    assert (images(sim)["v2"], images(sim).total(), min(serving)) == (4, 6, 6 if surge else 4)
    check_converged(sim.world)


@pytest.mark.parametrize("target", [GROUP, ROUTER, WORKER], ids=lambda target: target[1])
async def test_what_is_deleted_under_a_lowered_limit_comes_back_whole(target):
    sim = await lowered()
    sim.world.delete(*target)
    await sim.settle()
    assert images(sim).total() == 6
    check_converged(sim.world)


async def test_a_group_does_not_grow_by_gangs_that_are_beyond_a_lowered_limit():
    sim = await lowered()
    await scale(sim, GROUP, 3)
    assert "podsPerGang" in errors(sim, GROUP)[0]
    assert sim.world.get(*GROUP)["status"]["availableReplicas"] == 2


async def with_an_absurd_router():
    sim = await running()
    users.edit_spec(sim, lambda spec: spec["template"]["cliques"][0]["spec"].update(replicas=2_000_000_000))
    await sim.settle()
    return sim


async def test_an_update_takes_no_group_replica_while_the_template_is_too_large_to_build():
    sim = await with_an_absurd_router()
    pods = sim.world.all(kinds.POD)
    users.set_images(sim, ["worker"], "v2")
    await sim.settle()
    assert sim.world.all(kinds.POD) == pods
    assert any("podsPerSet" in error for error in errors(sim, SET))


@pytest.mark.parametrize("target", [GROUP, ROUTER], ids=lambda target: target[1])
async def test_a_set_that_lacks_a_part_which_is_too_large_to_build_is_not_available(target):
    sim = await with_an_absurd_router()
    sim.world.delete(*target)
    await sim.settle()
    assert sim.world.get(*SET)["status"]["availableReplicas"] == 0
    assert any(f"{target[1]} is not created" in error for error in errors(sim, SET))
