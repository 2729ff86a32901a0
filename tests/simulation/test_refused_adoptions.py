"""A set that is applied again with an edit, while the API server refuses to let it adopt some of its objects."""

import pytest

from grove_api import kinds
from grove_operator.runtime.errors import ApiError
from simulation.backups import orphan_and_reapply, restore
from simulation.invariants import check_converged
from simulation.run import Simulation
from simulation.small_sets import create, die_once, errors, role, running, serving, uids
from simulation.users import edit_spec, set_images
from simulation.world import name, owner

REFUSALS = [
    ("standalone", kinds.CLIQUE),
    ("standalone", kinds.POD),
    ("group", kinds.CLIQUE),
    ("group", kinds.GROUP),
    ("group", kinds.POD),
]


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
    has_orphans = any(not owner(each) for resource in resources for each in sim.world.all(resource))
    assert ("ERR_ADOPT" in [each["code"] for each in errors(sim)]) == has_orphans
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


@pytest.mark.parametrize("leave", [orphan_and_reapply, restore])
@pytest.mark.parametrize("is_edited", [True, False])
@pytest.mark.parametrize(("shape", "refused"), REFUSALS, ids=lambda each: getattr(each, "kind", each))
async def test_the_pods_are_updated_afterwards_if_and_only_if_the_template_is_new(
    shape, refused, is_edited, leave
):
    sim = await running(shape)
    await sim.process.kill()
    leave(sim)
    before = uids(serving(sim))
    set_images(sim, ["w"], "v1" if is_edited else "v0")
    await refuse_adoptions(sim, [refused])
    await sim.wait(1000)
    assert len(serving(sim, "v1" if is_edited else "v0")) == len(before) == 3
    assert is_edited or uids(serving(sim)) == before
    check_converged(sim.world)


async def test_a_new_size_of_a_member_is_an_update_too():
    sim = await running("group")
    before = len(serving(sim))
    await sim.process.kill()
    orphan_and_reapply(sim)
    edit_spec(sim, lambda spec: spec["template"]["cliques"][0]["spec"].update(replicas=2))
    await refuse_adoptions(sim, [kinds.GROUP])
    await sim.wait(1000)
    assert len(serving(sim)) == 2 * before


async def test_a_member_that_the_edit_has_removed_goes():
    sim = Simulation(0)
    create(sim, [role("w", gpu=False), role("x", gpu=False)], group={"replicas": 1})
    await sim.settle()
    await sim.process.kill()
    orphan_and_reapply(sim)

    def remove_member(spec):
        spec["template"]["cliques"].pop()
        spec["template"]["podCliqueScalingGroups"][0]["cliqueNames"] = ["w"]

    edit_spec(sim, remove_member)
    await refuse_adoptions(sim, [kinds.GROUP])
    await sim.wait(1000)
    assert list(map(name, sim.world.all(kinds.CLIQUE))) == ["model-0-g-0-w"]


@pytest.mark.parametrize("leave", [orphan_and_reapply, restore])
@pytest.mark.parametrize(("shape", "refused"), REFUSALS, ids=lambda each: getattr(each, "kind", each))
async def test_a_canary_holds_the_same_replicas(shape, refused, leave):
    sim = await running(shape, size=1, spec={"replicas": 3})
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: serving(sim, "v1"))
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"partition": 2}))
    await sim.restart()
    await sim.settle()
    await sim.process.kill()
    leave(sim)
    before = uids(serving(sim))
    await refuse_adoptions(sim, [refused])
    await sim.wait(1000)
    assert (uids(serving(sim)), len(serving(sim, "v1"))) == (before, 1)


async def test_revisions_are_pruned_while_only_a_role_binding_cannot_be_adopted():
    sim = await running("standalone", size=1, spec={"revisionHistoryLimit": 0})
    await sim.process.kill()
    orphan_and_reapply(sim)
    set_images(sim, ["w"], "v1")
    await refuse_adoptions(sim, [kinds.ROLE_BINDING])
    assert len(sim.world.all(kinds.REVISION)) == 1


@pytest.mark.parametrize("stripped", [kinds.POD, kinds.CLIQUE], ids=lambda each: each.kind)
async def test_an_adoption_that_a_policy_undoes_is_reported_and_tried_again(stripped):
    sim = await running("standalone")
    await sim.process.kill()
    restore(sim)
    before, patch = uids(serving(sim)), sim.world.patch

    def strip(resource, key, body):
        is_adoption = resource is stripped and "ownerReferences" in body.get("metadata", ())
        return sim.world.get(resource, key) if is_adoption else patch(resource, key, body)

    sim.world.patch = strip
    await sim.restart()
    await sim.wait(60)
    assert "an admission policy removes its ownerReferences" in errors(sim)[0]["description"]
    sim.world.patch = patch
    await sim.wait(60)
    assert (uids(serving(sim)), errors(sim)) == (before, [])
    check_converged(sim.world)
