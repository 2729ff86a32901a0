import asyncio
import json

import pytest
from structlog.testing import capture_logs

from grove_api.kube.resource import APIResource
from grove_operator.runtime.informer import Informer
from grove_operator.runtime.store import Record, Store

CONFIG_MAPS = APIResource("v1", "ConfigMap", "configmaps")


class Note(Record, frozen=True, kw_only=True):
    text: str


def decode(raw):
    manifest = json.loads(bytes(raw))
    metadata, text = manifest["metadata"], manifest["data"]["text"]
    if text == "unreadable":
        raise ValueError("no such text")
    identity = {key: metadata[key] for key in ("namespace", "name", "uid")}
    return Note(**identity, version=int(metadata["resourceVersion"]), text=text)


class Notes:
    """ConfigMaps that are written past the proxy, and an informer that follows them through it."""

    def __init__(self, plane, namespace, client, proxy, spawn, until):
        self.store = Store()
        self._plane, self._namespace, self._client = plane, namespace, client
        self._proxy, self._spawn, self._until = proxy, spawn, until

    def create(self, name, text=""):
        body = {"metadata": {"name": name, "labels": {"test": self._namespace}}, "data": {"text": text}}
        self._plane.request("POST", CONFIG_MAPS.path(self._namespace), body)

    def edit(self, name, text):
        self._plane.request("PATCH", CONFIG_MAPS.path(self._namespace, name), {"data": {"text": text}})

    def delete(self, name):
        self._plane.request("DELETE", CONFIG_MAPS.path(self._namespace, name))

    def start(self, resource=CONFIG_MAPS, decode=decode, **options):
        selector = f"test={self._namespace}"
        informer = Informer(self._client, resource, self.store, decode, label_selector=selector, **options)
        self._spawn(informer.run())
        return informer

    async def follow(self, **options):
        await self.start(**options).synced.wait()
        await self._until(lambda: self._proxy.count("watch"))

    def cached(self):
        return {note.name: note.text for note in self.store}

    async def become(self, **expected):
        return await self._until(lambda: self.cached() == expected)


@pytest.fixture
def notes(control_plane, namespace, client, proxy, spawn, until):
    return Notes(control_plane, namespace, client, proxy, spawn, until)


async def test_the_store_follows_the_selected_objects(notes, proxy):
    notes.create("a", "listed")
    await notes.follow()
    assert notes.cached() == {"a": "listed"}
    notes.create("b", "added")
    notes.edit("a", "edited")
    await notes.become(a="edited", b="added")
    notes.delete("a")
    await notes.become(b="added")
    assert [request.verb for request in proxy.seen] == ["list", "watch"]


async def test_pages_are_one_snapshot_and_arrive_in_the_store_together(notes, proxy, until):
    for name in "abcde":
        notes.create(name)
    second_page, watch = proxy.hold("continue"), proxy.hold("watch")
    informer = notes.start(page_size=2)
    await until(lambda: proxy.count("continue"))
    assert (notes.cached(), informer.synced.is_set()) == ({}, False)
    notes.delete("e")
    second_page.set()
    await informer.synced.wait()
    assert sorted(notes.cached()) == list("abcde")
    watch.set()
    await notes.become(a="", b="", c="", d="")


async def test_an_expired_continue_token_restarts_the_list(notes, proxy):
    for name in "abc":
        notes.create(name)
    proxy.refuse("continue", 410)
    await notes.follow(page_size=2)
    assert (sorted(notes.cached()), proxy.count("list")) == (list("abc"), 2)


async def test_a_relist_holds_no_second_copy_of_what_is_unchanged(notes, proxy, monkeypatch):
    for name in "ab":
        notes.create(name)
    await notes.follow()
    before, listed, end_list = list(notes.store), [], notes.store.end_list
    monkeypatch.setattr(
        notes.store, "end_list", lambda records, *rest: listed.extend(records) or end_list(records, *rest)
    )
    proxy.stall_watches()
    notes.edit("b", "edited")
    proxy.refuse("watch", 410)
    proxy.drop_watches()
    await notes.become(a="", b="edited")
    assert [new is old for new, old in zip(listed, before, strict=True)] == [True, False]


async def test_an_event_may_be_of_any_length(notes):
    await notes.follow()
    notes.create("a", "x" * 900_000)
    notes.create("b", "line\nbreak")
    assert await notes.become(a="x" * 900_000, b="line\nbreak")


async def test_a_dropped_watch_resumes_where_it_stopped(notes, proxy):
    await notes.follow()
    notes.create("a")
    await notes.become(a="")
    version = next(iter(notes.store)).version
    proxy.drop_watches()
    notes.delete("a")
    notes.create("b")
    await notes.become(b="")
    assert proxy.count("list") == 1
    assert int(proxy.seen[-1].query["resourceVersion"]) >= version


async def test_a_stalled_watch_is_noticed(notes, proxy):
    await notes.follow(watch_seconds=1)
    proxy.stall_watches()
    notes.create("a")
    with capture_logs() as logs:
        await notes.become(a="")
    assert proxy.count("list") == 1
    assert not [line for line in logs if line["log_level"] == "error"]


async def test_bookmarks_move_a_quiet_watch_forward(notes, proxy, control_plane, namespace, until):
    await notes.follow(watch_seconds=4)
    unselected = control_plane.request("POST", CONFIG_MAPS.path(namespace), {"metadata": {"name": "other"}})
    version = int(unselected["metadata"]["resourceVersion"])
    # The server sends a bookmark some 2 s before a watch ends, so the first may come too early, or not at all.
    await until(lambda: int(proxy.seen[-1].query.get("resourceVersion", 0)) >= version)
    assert proxy.count("list") == 1


@pytest.mark.parametrize("status", [410, 503])
async def test_a_watch_that_cannot_resume_leads_to_a_new_list(notes, proxy, status):
    notes.create("a")
    await notes.follow()
    proxy.refuse("watch", status)
    proxy.drop_watches()
    notes.delete("a")
    notes.create("b")
    await notes.become(b="")
    assert proxy.count("list") == 2


async def test_an_expired_version_reported_as_an_event_leads_to_a_new_list(notes, proxy, until):
    # The server's history of a custom kind begins with its definition, well after version 1.
    proxy.hold("watch", resourceVersion="1").set()
    with capture_logs() as logs:
        notes.start(APIResource("scheduler.grove.io/v1alpha1", "PodGang", "podgangs"))
        await until(lambda: proxy.count("list") == 2)
    assert "too old resource version" in logs[0]["cause"]


async def test_an_overloaded_server_is_not_asked_for_a_new_list(notes, proxy):
    proxy.refuse("watch", 429, times=8, retry_after=0)
    await notes.follow()
    notes.create("a")
    await notes.become(a="")
    assert proxy.count("list") == 1


async def test_an_unreadable_object_hurts_nothing_else(notes, proxy):
    notes.create("bad", "unreadable")
    notes.create("a", "good")
    with capture_logs() as logs:
        await notes.follow()
    assert [(line["name"], line["error"]) for line in logs] == [("bad", "no such text")]
    assert [(each.name, each.reason) for each in notes.store.unreadable.values()] == [("bad", "no such text")]
    notes.edit("bad", "mended")
    await notes.become(a="good", bad="mended")
    assert not notes.store.unreadable
    assert proxy.count("list") == 1


async def test_an_object_that_turns_unreadable_stays_as_it_was_until_it_is_deleted(notes, proxy):
    notes.create("a", "good")
    await notes.follow()
    notes.edit("a", "unreadable")
    notes.create("b")
    await notes.become(a="good", b="")
    proxy.refuse("watch", 410)
    proxy.drop_watches()
    notes.create("c")
    await notes.become(a="good", b="", c="")
    assert [each.name for each in notes.store.unreadable.values()] == ["a"]
    notes.delete("a")
    await notes.become(b="", c="")
    assert not notes.store.unreadable
    assert proxy.count("list") == 2


async def test_a_listener_that_raises_does_not_end_the_informer(notes, proxy):
    def listener(old, new):
        if new.name == "a":
            raise ValueError

    notes.store.on_change = listener
    await notes.follow()
    notes.create("a")
    notes.create("b")
    assert await notes.become(a="", b="")
    assert proxy.count("list") == 1


async def test_a_kind_that_is_not_served_is_reported_once(notes, proxy, until):
    with capture_logs() as logs:
        informer = notes.start(APIResource("example.com/v1", "Widget", "widgets"))
        await until(lambda: proxy.count("list") >= 3)
    assert [(line["kind"], "CustomResourceDefinition" in line["remedy"]) for line in logs] == [
        ("Widget", True)
    ]
    assert not informer.synced.is_set()


async def test_a_forbidden_kind_is_reported_once_and_followed_when_allowed(notes, proxy):
    notes.create("a")
    proxy.refuse("list", 403, times=3)
    with capture_logs() as logs:
        await notes.follow()
    assert ["ServiceAccount" in line["remedy"] for line in logs if line["log_level"] == "error"] == [True]
    assert notes.cached() == {"a": ""}


async def test_a_long_burst_lets_other_tasks_run(notes, monkeypatch):
    def decode_and_schedule(raw):
        order.append("decode")
        asyncio.get_running_loop().call_soon(order.append, "other")
        return decode(raw)

    order = []
    monkeypatch.setattr("grove_operator.runtime.informer._YIELD_INTERVAL_SECONDS", 0)
    watching = notes.follow(decode=decode_and_schedule)
    for name in "abc":
        notes.create(name)
    await watching
    assert order == ["decode", "other"] * 3
