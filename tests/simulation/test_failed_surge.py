"""A surge replica that has served, and then fails while its update cannot go on."""

from grove_api import kinds
from simulation.run import Simulation
from simulation.small_sets import create, die_once, role, serving, uids
from simulation.users import edit_spec, set_images, set_readiness
from simulation.world import name


async def test_a_failed_surge_replica_is_recreated_by_itself_after_the_termination_delay():
    def surge_pods():
        return [pod for pod in sim.world.live(kinds.POD) if name(pod).startswith("model-0-g-2-")]

    sim = Simulation(0)
    budget = {"maxSurge": 1, "maxUnavailable": 0, "minReadySeconds": 30}
    create(
        sim, [role("w", 2, gpu=False)], group={"replicas": 2, "rollingUpdate": budget}, terminationDelay="5m"
    )
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: len(serving(sim, "v1")) == 2)
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": True}))
    await sim.restart()
    await sim.wait(60)
    ordinary, surge = uids(serving(sim, "v0")), uids(surge_pods())
    set_readiness(sim, surge_pods()[:1], ready=False)
    await sim.wait(280)
    assert (uids(surge_pods()), len(serving(sim, "v1"))) == (surge, 1)
    await sim.wait(60)
    assert not uids(surge_pods()) & surge
    assert (uids(serving(sim, "v0")), len(ordinary), len(serving(sim, "v1"))) == (ordinary, 4, 2)
