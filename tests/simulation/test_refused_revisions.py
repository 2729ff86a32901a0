"""A set whose edited template cannot be stored, as under a quota on ControllerRevisions."""

from grove_api import kinds
from grove_operator.runtime.errors import ApiError
from simulation.run import Simulation
from simulation.small_sets import create, errors, role, serving
from simulation.users import set_images
from simulation.world import name


async def test_a_lost_rank_is_replaced_while_its_replica_cannot_be_recreated():
    def admit(resource, _body):
        if resource is kinds.REVISION:
            raise ApiError(403, "Forbidden", "exceeded quota")

    sim = Simulation(0)
    create(sim, [role("w", 2, gpu=False)], group={"recovery": {"policy": "RecreateReplica"}})
    await sim.settle()
    sim.world.admit = admit
    set_images(sim, ["w"], "v1")
    await sim.wait(10)
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.wait(60)
    assert [each["code"] for each in errors(sim)] == ["ERR_SYNC_REVISION"]
    assert len(serving(sim, "v0")) == 2
