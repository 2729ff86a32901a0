"""A set that is applied again with an edit, while the API server refuses to let it adopt some of its objects."""


from grove_api import kinds
from grove_operator.runtime.errors import ApiError
from simulation.backups import orphan_and_reapply
from simulation.run import Simulation
from simulation.small_sets import create, role
from simulation.users import edit_spec
from simulation.world import name


async def refuse_adoptions(sim, resources):
    """Starts the operator, and refuses the adoptions of these kinds for a while."""
    patch = sim.world.patch

    def refuse(resource, key, body):
        if resource in resources and "ownerReferences" in body.get("metadata", ()):
            raise ApiError(500, "InternalError", "failed calling webhook")
        return patch(resource, key, body)

    sim.world.patch = refuse
    await sim.restart()
    await sim.wait(20)
    sim.world.patch = patch


async def test_the_revision_that_knows_a_removed_role_is_not_pruned_meanwhile():
    sim = Simulation(0)
    create(sim, [role("w", gpu=False), role("x", gpu=False)], spec={"revisionHistoryLimit": 0})
    await sim.settle()
    await sim.process.kill()
    orphan_and_reapply(sim)
    edit_spec(sim, lambda spec: spec["template"]["cliques"].pop())
    await refuse_adoptions(sim, (kinds.REVISION, kinds.CLIQUE))
    await sim.wait(1000)
    assert list(map(name, sim.world.all(kinds.CLIQUE))) == ["model-0-w"]
    assert len(sim.world.all(kinds.REVISION)) == 1
