"""A broken template stays within its budget, and a corrected one gets past it."""

from grove_api import kinds
from simulation.small_sets import running, serving, shapes
from simulation.users import set_images, set_readiness
from simulation.world import name


def broken(sim):
    return [pod for pod in sim.world.live(kinds.POD) if pod["spec"]["containers"][0]["image"] == "broken"]


@shapes
async def test_old_units_that_have_served_beside_a_broken_one_outlast_any_outage(shape):
    sim = await running(shape, minimum=2)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    old = serving(sim)
    set_readiness(sim, old, ready=False)
    await sim.restart()
    await sim.settle(horizon=3 * 3600)
    assert len(broken(sim)) == 1
    set_readiness(sim, old, ready=True)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert len(serving(sim, "v1")) == 3


@shapes
async def test_an_old_unit_that_finds_no_node_is_not_given_the_broken_template(shape):
    sim = await running(shape, minimum=3)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    sim.unschedulable.add("w")
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle(horizon=3 * 3600)
    sim.unschedulable.clear()
    await sim.settle()
    assert (len(broken(sim)), len(serving(sim, "v0"))) == (1, 2)
