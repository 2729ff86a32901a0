"""A plan is a function of the snapshot, the time and the random numbers, and changes none of its inputs."""

from copy import copy
from dataclasses import replace

import msgspec
import pytest

from grove_operator.controller import reconciler
from grove_operator.model.records import Object
from grove_operator.plan.reconcile import plan_statuses, plan_writes
from simulation.test_lifecycle import ANYTHING, simulate

pytestmark = pytest.mark.no_cover


def contents(snapshot):
    records = (record for store in snapshot.cache.stores().values() for record in store)
    stored = [
        (each.labels, each.annotations, each.fields, each.status)
        for each in records
        if isinstance(each, Object)
    ]
    state = snapshot.state
    failures = {uid: dict(found) for uid, found in state.failures.items()}
    rest = repr((state.unreconciled, state.terminations, state.established, snapshot.cache.served))
    tallies = {uid: (dict(tally.summaries), set(tally.changed)) for uid, tally in state.tallies.items()}
    return msgspec.json.encode(stored, enc_hook=int), failures, rest, tallies


@pytest.mark.parametrize("seed", [1, 2, 10])
async def test_a_plan_changes_nothing_and_comes_out_the_same_again(seed, monkeypatch):
    checked = []

    def writes_twice(snapshot, key, now, random):
        before, first = contents(snapshot), plan_writes(snapshot, key, now, copy(random))
        assert contents(snapshot) == before
        assert plan_writes(snapshot, key, now, random) == first
        checked.extend(first.actions)
        return first

    def statuses_twice(snapshot, key, now):
        before, first = contents(snapshot), plan_statuses(snapshot, key, now)
        assert contents(snapshot) == before
        without_tallies = replace(snapshot, state=replace(snapshot.state, tallies={}))
        assert plan_statuses(without_tallies, key, now).patches == first.patches
        return first

    monkeypatch.setattr(reconciler, "plan_writes", writes_twice)
    monkeypatch.setattr(reconciler, "plan_statuses", statuses_twice)
    await simulate(seed, ANYTHING, "10s")
    assert len(checked) > 50
