"""Updates to larger pods, where the free quota is enough for one replacement and not for two."""

import pytest

from grove_api import kinds
from simulation import nodes
from simulation.quotas import set_quota
from simulation.run import Simulation
from simulation.small_sets import COHERENT, create, errors, fewest_serving, role, serving
from simulation.users import SET_NAME, edit_spec, set_images


def grow(sim, keys, set_name=SET_NAME):
    def change(spec):
        for clique in spec["template"]["cliques"]:
            if clique["name"] in keys:
                container = clique["spec"]["podSpec"]["containers"][0]
                container.update(image="v1", resources={"limits": {nodes.GPU: "2"}})

    edit_spec(sim, change, set_name)


async def two_roles(seed, group, gpus, spec=None):
    sim = Simulation(seed)
    set_quota(sim.world, gpus=gpus)
    create(sim, [role("w"), role("r")], group=group, spec=spec)
    await sim.settle()
    return sim


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("group", [None, {"replicas": 1}], ids=["standalone", "group"])
async def test_two_roles_do_not_both_count_on_the_same_free_gpu(seed, group):
    sim = await two_roles(seed, group, gpus=3)
    fewest = fewest_serving(sim)
    grow(sim, ["w", "r"])
    await sim.wait(200)
    assert (len(serving(sim, "v0")), len(serving(sim, "v1")), min(fewest)) == (1, 1, 1)
    assert [each["code"] for each in errors(sim)] == ["ERR_REPLACEMENT_IMPOSSIBLE"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("group", [None, {"replicas": 1}], ids=["standalone", "group"])
async def test_two_roles_grow_if_the_quota_has_room_for_both(seed, group):
    sim = await two_roles(seed, group, gpus=4)
    grow(sim, ["w", "r"])
    await sim.wait(200)
    assert (len(serving(sim, "v1")), errors(sim)) == (2, [])


@pytest.mark.parametrize("group", [None, {"replicas": 1}], ids=["standalone", "group"])
@pytest.mark.parametrize("growing", ["w", "r", "wr"])
async def test_a_coherent_step_does_not_wait_for_its_own_reservations(group, growing):
    sim = await two_roles(0, group, gpus=2 + len(growing), spec=COHERENT)
    await sim.process.kill()
    set_images(sim, ["w", "r"], "v1")
    grow(sim, list(growing))
    await sim.restart()
    await sim.wait(200)
    assert (len(serving(sim, "v1")), errors(sim)) == (2, [])


@pytest.mark.parametrize("seed", range(10))
async def test_two_coherent_sets_do_not_both_count_on_the_same_free_gpu(seed):
    sim = Simulation(seed)
    set_quota(sim.world, gpus=3)
    for set_name in ("model", "other"):
        create(sim, [role("r")], spec=COHERENT, set_name=set_name)
    await sim.settle()
    for set_name in ("model", "other"):
        grow(sim, ["r"], set_name)
    await sim.wait(200)
    assert (len(serving(sim, "v0")), len(serving(sim, "v1"))) == (1, 1)


async def test_an_update_leaves_the_quota_that_a_lost_replica_waits_for():
    sim = Simulation(0)
    set_quota(sim.world, gpus=3)
    create(sim, [role("r")])
    create(sim, [role("w", 2)], group={"replicas": 1}, set_name="other")
    await sim.settle()
    await sim.process.kill()
    set_quota(sim.world, gpus=2)
    for pod in sim.world.all(kinds.POD):
        if pod["metadata"]["name"].startswith("other-"):
            sim.world.remove(kinds.POD, pod["metadata"]["name"])
    await sim.restart()
    await sim.wait(30)
    [kept] = serving(sim)
    grow(sim, ["r"])
    await sim.wait(60)
    assert serving(sim) == [kept]
    set_quota(sim.world, gpus=4)
    await sim.wait(60)
    assert (len(serving(sim)), len(serving(sim, "v1"))) == (3, 1)
