"""A recorded Coherent step whose budget an old unit outside it then spends for good."""

import pytest

from grove_api import kinds
from simulation.invariants import check_converged
from simulation.run import Simulation
from simulation.small_sets import COHERENT, create, die_once, fewest_serving, role, serving
from simulation.users import set_images, set_readiness
from simulation.world import name


@pytest.mark.parametrize("earlier_updates", [0, 1])
@pytest.mark.parametrize("roles", [["w"], ["w", "r"]], ids="+".join)
async def test_the_step_is_withdrawn_for_one_that_takes_the_failed_replica(roles, earlier_updates):
    sim = Simulation(0)
    cliques = [role("w", gpu=False), role("r", 2, minimum=1, gpu=False)]
    create(sim, cliques, group={"replicas": 3}, spec=COHERENT)
    await sim.settle()
    for _ in range(earlier_updates):
        set_images(sim, roles, "v1")
        await sim.settle()

    def epochs():
        return {entry["epoch"] for each in sim.world.all(kinds.GANG_MAP) for entry in each["spec"]["entries"]}

    before = epochs()
    set_images(sim, roles, "v2")
    await die_once(sim, lambda: epochs() - before)
    set_readiness(sim, [pod for pod in serving(sim) if name(pod).startswith("model-0-g-2-")], ready=False)
    fewest = fewest_serving(sim)
    await sim.restart()
    await sim.wait(300)
    assert (len(serving(sim, "v2")), min(fewest)) == ((5, 3) if "r" in roles else (3, 4))
    check_converged(sim.world)


async def test_a_lost_standalone_pod_does_not_keep_the_step_from_being_withdrawn():
    sim = Simulation(0)
    cliques = [role("w", gpu=False), role("r", 2, minimum=1, gpu=False)]
    create(sim, cliques, group={"replicas": 3}, spec=COHERENT)
    await sim.settle()
    set_images(sim, ["w", "r"], "v1")
    await die_once(sim, lambda: sim.world.all(kinds.GANG_MAP))
    set_readiness(sim, [pod for pod in serving(sim) if name(pod).startswith("model-0-g-2-")], ready=False)
    sim.world.delete(kinds.POD, next(name(pod) for pod in serving(sim) if name(pod).startswith("model-0-r-")))
    await sim.restart()
    await sim.wait(300)
    assert len(serving(sim, "v1")) == 5
    check_converged(sim.world)
