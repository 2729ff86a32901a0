"""What the manager waits for before the first reconcile, and between two."""

import asyncio

import pytest

from grove_api import kinds
from grove_operator.controller import manager
from grove_operator.controller.reconciler import Reconciler
from grove_operator.model import watched
from grove_operator.model.capacity import NO_ROOM, PREEMPTING, ROOM_RESERVED, Wait
from grove_operator.model.keys import GangSchedulingKey, SetKey
from simulation.gang_sets import CONFIG


@pytest.fixture
async def known_at_first_plan(monkeypatch):
    """The optional kinds that are cached by then. Nothing is planned, since other tests share the cluster."""
    known = asyncio.get_running_loop().create_future()

    async def note(reconciler, key):
        if not known.done():
            known.set_result(set(reconciler._snapshot.cache.served))
        return 0.0

    monkeypatch.setattr(Reconciler, "reconcile", note)
    return known


async def test_nothing_is_reconciled_before_the_quotas_nodes_and_other_pods_are_cached(
    known_at_first_plan, client, spawn
):
    spawn(manager.Manager(client, CONFIG, "default").run())
    assert await known_at_first_plan == {kinds.QUOTA, *watched.FOR_GANG_SCHEDULING}


async def test_a_list_of_nodes_that_never_comes_does_not_stop_the_operator(
    known_at_first_plan, monkeypatch, client, spawn
):
    list_page = client.list_page

    async def stall_on_nodes(resource, parameters):
        if resource is kinds.NODE:
            await asyncio.Event().wait()
        return await list_page(resource, parameters)

    monkeypatch.setattr(client, "list_page", stall_on_nodes)
    monkeypatch.setattr(manager, "_CAPACITY_SYNC_TIMEOUT_SECONDS", 0.01)
    spawn(manager.Manager(client, CONFIG, "default").run())
    assert kinds.NODE not in await known_at_first_plan


@pytest.mark.parametrize(
    ("key", "reason", "has_backlog", "seconds"),
    [
        (GangSchedulingKey(), NO_ROOM, False, 0.08),
        (GangSchedulingKey(), NO_ROOM, True, 0.25),
        (GangSchedulingKey(), ROOM_RESERVED, True, 0.02),
        (GangSchedulingKey(), PREEMPTING, False, 0.02),
        (SetKey("default", "model"), ROOM_RESERVED, True, 0.08),
    ],
)
def test_gang_scheduling_rests_less_while_a_gang_has_room_reserved(
    monkeypatch, key, reason, has_backlog, seconds
):
    idle = manager.Manager(None, CONFIG, "default")
    idle._snapshot.capacity.waits["default", "model-0"] = Wait(reason, "")
    monkeypatch.setattr(idle._reconciler.debouncer, "has_backlog", lambda: has_backlog)
    assert idle._cooldown(key, 0.01) == seconds
