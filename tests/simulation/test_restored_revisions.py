"""Restored ControllerRevisions that refuse every patch, as they do if the backup's JSON has spaces in it."""

import pytest

from grove_api import kinds
from grove_operator.runtime.errors import ApiError
from simulation.backups import BARE, restore
from simulation.invariants import check_converged
from simulation.small_sets import errors, running, serving, uids
from simulation.users import edit_spec, set_images
from simulation.world import merged, name, owner, uid


def contents(sim):
    return {
        name(each): (each["revision"], each["data"], each["metadata"]["annotations"])
        for each in sim.world.all(kinds.REVISION)
    }


async def restored(*, paused=False, with_copy=False):
    """Returns a restored set with two such revisions, and their contents."""
    sim = await running("standalone", spec={"revisionHistoryLimit": 1})
    edit_spec(sim, lambda spec: spec.setdefault("updateStrategy", {}).update(paused=paused))
    set_images(sim, ["w"], "v1")
    await sim.settle()
    await sim.process.kill()
    before = contents(sim)
    assert len(before) == 2
    for each in sim.world.all(kinds.REVISION) if with_copy else ():
        sim.world.create(
            kinds.REVISION, merged(merged(each, BARE), {"metadata": {"name": f"{name(each)}-copy"}})
        )
    restore(sim)
    refusing, patch = uids(sim.world.all(kinds.REVISION)), sim.world.patch

    def refuse(resource, key, body):
        if uid(sim.world.get(resource, key)) in refusing:
            raise ApiError(422, "Invalid", f'ControllerRevision "{key}" is invalid: data: field is immutable')
        return patch(resource, key, body)

    sim.world.patch = refuse
    await sim.restart()
    return sim, before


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


async def test_a_lost_pod_keeps_its_revision_while_that_cannot_be_copied():
    sim, before = await restored(paused=True)
    size = len(serving(sim))

    def refuse(resource, body):
        if resource is kinds.REVISION and body["revision"] == 1:
            raise ApiError(403, "Forbidden", "exceeded quota")

    sim.world.admit = refuse
    await sim.wait(20)
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.wait(60)
    assert (len(serving(sim, "v0")), contents(sim)) == (size, before)


async def test_temporary_copies_that_were_backed_up_go_although_a_write_fails():
    sim, before = await restored(with_copy=True)
    pods, failures = uids(serving(sim)), [ApiError(429, "TooManyRequests", "busy")]

    def refuse_once(resource, body):
        if failures and resource is kinds.REVISION and name(body).endswith("-copy-copy"):
            raise failures.pop()

    sim.world.admit = refuse_once
    await check_replaced(sim, before, pods)
    assert not failures


async def test_a_temporary_copy_does_not_count_against_the_history_limit():
    sim, before = await restored()
    pods, delete = uids(serving(sim)), sim.world.delete

    def refuse(resource, key, *preconditions):
        if resource is kinds.REVISION and key in before and before[key][0] == 1:
            raise ApiError(429, "TooManyRequests", "busy")
        return delete(resource, key, *preconditions)

    sim.world.delete = refuse
    await sim.wait(60)
    assert ([each["code"] for each in errors(sim)], len(contents(sim))) == (["ERR_ADOPT"], 3)
    sim.world.delete = delete
    await check_replaced(sim, before, pods)
