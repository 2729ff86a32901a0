"""Restored ControllerRevisions that refuse every patch, as they do if the backup's JSON has spaces in it."""

import pytest

from grove_api import kinds
from grove_operator.runtime.errors import ApiError
from simulation.backups import restore
from simulation.invariants import check_converged
from simulation.small_sets import errors, running, serving, uids
from simulation.users import set_images
from simulation.world import name, owner, uid


def contents(sim):
    return {
        name(each): (each["revision"], each["data"], each["metadata"]["annotations"])
        for each in sim.world.all(kinds.REVISION)
    }


async def restored():
    """Returns a restored set with two such revisions, and their contents."""
    sim = await running("standalone")
    set_images(sim, ["w"], "v1")
    await sim.settle()
    await sim.process.kill()
    restore(sim)
    refusing, patch = uids(sim.world.all(kinds.REVISION)), sim.world.patch

    def refuse(resource, key, body):
        if uid(sim.world.get(resource, key)) in refusing:
            raise ApiError(422, "Invalid", f'ControllerRevision "{key}" is invalid: data: field is immutable')
        return patch(resource, key, body)

    sim.world.patch = refuse
    await sim.restart()
    assert len(refusing) == 2
    return sim, contents(sim)


async def check_replaced(sim, before, pods):
    await sim.wait(1000)
    assert (contents(sim), uids(serving(sim)), errors(sim)) == (before, pods, [])
    assert all(map(owner, sim.world.all(kinds.REVISION)))
    check_converged(sim.world)


@pytest.mark.parametrize("writes", range(1, 9))
async def test_no_revision_is_lost_if_the_operator_dies_while_it_replaces_them(writes):
    sim, before = await restored()
    pods, start = uids(serving(sim)), len(sim.world.log[kinds.REVISION])
    await sim.until(lambda: len(sim.world.log[kinds.REVISION]) >= start + writes)
    await sim.restart()
    await check_replaced(sim, before, pods)


@pytest.mark.parametrize("refused", ["the temporary copy", "the copy under its own name"])
async def test_no_revision_is_lost_while_a_copy_is_refused(refused):
    sim, before = await restored()
    pods, admit = uids(serving(sim)), sim.world.admit

    def refuse(resource, body):
        if resource is kinds.REVISION and (name(body) in before) == (refused != "the temporary copy"):
            raise ApiError(403, "Forbidden", "exceeded quota")

    sim.world.admit = refuse
    await sim.wait(300)
    assert "ERR_ADOPT" in [each["code"] for each in errors(sim)]
    sim.world.admit = admit
    await check_replaced(sim, before, pods)
