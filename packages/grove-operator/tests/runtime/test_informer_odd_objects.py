import asyncio
from contextlib import asynccontextmanager

import pytest

from grove_api import kinds
from grove_operator.model.decoding import decoder
from grove_operator.runtime.informer import Informer
from grove_operator.runtime.store import Store

DEEP = b"[" * 5000 + b"]" * 5000


def template(name, version, field=b"spec", value=b"{}"):
    metadata = b'{"namespace":"n","name":"%b","uid":"%b","resourceVersion":"%d"}' % (name, name, version)
    return b'{"%b":{"a":%b},"metadata":%b}' % (field, value, metadata)


class Server:
    def __init__(self, listed, added):
        self.listed, self.added, self.lists, self.drained = listed, added, 0, asyncio.Event()

    async def list_page(self, *_):
        self.lists += 1
        return b'{"metadata":{"resourceVersion":"2"},"items":[%b]}' % b",".join(self.listed)

    @asynccontextmanager
    async def watch(self, *_, **__):
        async def events():
            for item in self.added:
                yield b'{"type":"ADDED","object":%b}\n' % item
            self.drained.set()
            await asyncio.Future()

        yield events()


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        (b"spec", DEEP, "spec is nested more than"),
        (b"spec", b"[" * 900 + b"]" * 900, "spec is nested more than"),
        (b"spec", b"1e999", "out of range"),
        (b"spec", rb'"\ud800"', None),
        (b"spec", b'"\xff"', None),
        (b"status", DEEP, None),
    ],
    ids=["deep", "nearly_too_deep_to_parse", "huge_number", "surrogate", "not_utf8", "deep_where_not_read"],
)
async def test_an_odd_object_stops_neither_a_list_nor_a_watch(field, value, reason):
    server = Server(
        [template(b"odd-listed", 1, field, value), template(b"listed", 2)],
        [template(b"odd-added", 3, field, value), template(b"added", 4)],
    )
    store = Store()
    task = asyncio.create_task(
        Informer(server, kinds.CLAIM_TEMPLATE, store, decoder(kinds.CLAIM_TEMPLATE)).run()
    )
    try:
        await asyncio.wait_for(server.drained.wait(), 2)
    finally:
        task.cancel()
    odd = {"odd-listed", "odd-added"}
    assert {each.name for each in store} == {"listed", "added"} | (set() if reason else odd)
    assert {each.name for each in store.unreadable.values() if reason in each.reason} == (
        odd if reason else set()
    )
    assert server.lists == 1
