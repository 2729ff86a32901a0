"""A takeover in a cluster whose admission policy has added labels and annotations to the PodCliques."""

import pytest

from grove_api import kinds
from simulation import users
from simulation.invariants import Watchman
from simulation.test_takeover import sim, take_over, unverified
from simulation.world import name

__all__ = ["sim"]


def add_key(sim, part, only=""):
    for number, clique in enumerate(sim.world.all(kinds.CLIQUE)):
        if only in name(clique):
            sim.world.patch(kinds.CLIQUE, name(clique), {"metadata": {part: {"example.com/at": str(number)}}})


async def deleted_by_takeover(sim):
    watchman = Watchman(sim)
    await take_over(sim)
    return [pod["spec"]["hostname"] for pod in watchman.deleted_pods]


@pytest.mark.parametrize(("part", "only"), [("labels", ""), ("annotations", "router")])
async def test_a_stamp_is_no_difference_from_the_template(sim, part, only):
    add_key(sim, part, only)
    assert await deleted_by_takeover(sim) == []
    assert not unverified(sim)


async def test_an_edit_between_two_operators_rolls_only_what_it_changed(sim):
    add_key(sim, "annotations")
    users.set_images(sim, ["router"], "new")
    assert await deleted_by_takeover(sim) == ["model-0-router-0"]


async def test_a_label_that_such_an_edit_removed_is_no_stamp(sim):
    add_key(sim, "labels", "cache")
    users.set_images(sim, ["router"], "new")
    assert sorted(await deleted_by_takeover(sim)) == ["model-0-cache-0", "model-0-router-0"]
