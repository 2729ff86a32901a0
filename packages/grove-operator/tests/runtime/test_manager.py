"""What the manager waits for before the first reconcile."""

import asyncio

import pytest

from grove_api import kinds
from grove_operator.controller import manager
from grove_operator.controller.reconciler import Reconciler
from grove_operator.model import watched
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
