"""Each invariant holds for the operator as it is, and fails for one that is broken on purpose."""

import pytest

from grove_api import kinds
from grove_operator.plan.disruption import gate
from grove_operator.plan.disruption.update_budget import UpdateBudget
from grove_operator.plan.layout import replica_revisions, unit_revisions
from simulation import kubelets
from simulation.invariants import Audits
from simulation.small_sets import BUDGET, running, serving, shapes
from simulation.users import edit_spec, set_images
from simulation.world import name


def allow_one_more(monkeypatch):
    allowance = UpdateBudget.ready_allowance
    monkeypatch.setattr(UpdateBudget, "ready_allowance", lambda *arguments: allowance(*arguments) + 1)


def ignore_disruption_budgets(monkeypatch):
    allow_one_more(monkeypatch)  # An update's own budget is the lower of the two.
    for reason, checks in list(gate.CHECKS.items()):
        monkeypatch.setitem(gate.CHECKS, reason, checks._replace(disruption_budget=False))


def forget_revisions(monkeypatch):
    for module in unit_revisions, replica_revisions:
        monkeypatch.setattr(module, "remembers_revisions", lambda _: False)


def take_every_unready_unit(monkeypatch):
    monkeypatch.setattr(UpdateBudget, "unready_allowance", lambda *_: 99)


async def update(shape, image="v1", **beside):
    sim = await running(shape, prepare=Audits, **beside)
    set_images(sim, ["w"], image)
    await sim.settle()
    return sim


async def update_beyond_the_disruption_budget(shape):
    await update(shape, rollingUpdate={"maxUnavailable": 3}, **BUDGET)


async def lose_a_unit_while_paused(shape):
    sim = await running(shape, prepare=Audits)
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": True}))
    set_images(sim, ["w"], "v1")
    await sim.settle()
    if shape == "group":
        sim.world.delete(kinds.CLIQUE, "model-0-g-2-w")
    else:
        sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()


async def blip_while_stalled(shape):
    sim = await update(shape, "broken")
    kubelets.blip(sim.world, serving(sim), 2)
    await sim.settle()


@shapes
@pytest.mark.parametrize(
    ("story", "damage", "complaint"),
    [
        (update, allow_one_more, "and maxUnavailable is 1"),
        (update_beyond_the_disruption_budget, ignore_disruption_budgets, "and its disruption budget is 1"),
        (lose_a_unit_while_paused, forget_revisions, "no update could take that step"),
        (blip_while_stalled, take_every_unready_unit, "have yet to serve"),
    ],
)
async def test_an_operator_that_is_broken_on_purpose_is_found_out(
    monkeypatch, shape, story, damage, complaint
):
    await story(shape)
    damage(monkeypatch)
    with pytest.raises(AssertionError, match=complaint):
        await story(shape)
