"""Watches and streams of both clients, through a relay that can cut them off from the real API server."""

import asyncio
import json
import select
import socket
import socketserver
import threading
from contextlib import suppress
from itertools import islice
from urllib.parse import urlsplit

import pytest
import yaml
from kubernetes.config import new_client_from_config

from grove_api import (
    AsyncGroveClient,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    UnreachableError,
)
from grove_api._availability import Wait
from grove_api._watch import Watch
from harness.waiting import eventually

CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/notes.watch.example.com"
APPLY = "application/apply-patch+yaml"


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream, kubeconfig):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream, self.kubeconfig = upstream, kubeconfig
        self.connections, self.is_open, self.turned_away = set(), True, 0

    def finish_request(self, near, _):
        if not self.is_open:
            self.turned_away += 1
            return
        self.connections.add(near)
        with suppress(OSError), socket.create_connection(self.upstream) as far:
            while data := (source := select.select([near, far], [], [])[0][0]).recv(2**16):
                (far if source is near else near).sendall(data)
        self.connections.discard(near)

    def cut(self):
        self.is_open = False
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        eventually(lambda: not self.connections)

    def mend_after(self, attempts):
        def mend():
            eventually(lambda: self.turned_away >= attempts)
            self.is_open = True

        threading.Thread(target=mend, daemon=True).start()


@pytest.fixture
def relay(control_plane, tmp_path):
    config = yaml.safe_load(control_plane.kubeconfig.read_text())
    cluster = config["clusters"][0]["cluster"]
    address = urlsplit(cluster["server"])
    with Relay((address.hostname, address.port), tmp_path / "kubeconfig") as server:
        cluster["server"] = f"https://127.0.0.1:{server.server_address[1]}"
        server.kubeconfig.write_text(json.dumps(config))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def note_kind(control_plane):
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "Note", "plural": "notes"}
    spec = {"group": "watch.example.com", "scope": "Namespaced", "names": names, "versions": [version]}
    collection, name = CRD.rsplit("/", 1)
    control_plane.request("POST", collection, {"metadata": {"name": name}, "spec": spec})
    eventually(lambda: control_plane.request("GET", "/apis/watch.example.com/v1/notes"))
    yield
    control_plane.request("DELETE", CRD)


@pytest.fixture
def notes(control_plane, note_kind, space):
    class Notes:
        path = f"/apis/watch.example.com/v1/namespaces/{space}/notes"

        def write(self, name, text="", **labels):
            metadata = {"name": name, "labels": labels}
            body = {"apiVersion": "watch.example.com/v1", "kind": "Note", "metadata": metadata, "text": text}
            return control_plane.request("PATCH", f"{self.path}/{name}?fieldManager=test", body, APPLY)

        def delete(self, name):
            control_plane.request("DELETE", f"{self.path}/{name}")

    return Notes()


def take(events, count):
    return [(e.type, e.object["metadata"]["name"], e.object["text"]) for e in islice(events, count)]


def test_a_watch_resumes_where_it_was_cut_off(connect, relay, notes):
    notes.write("a", "1", team="x")
    notes.write("other")
    events = connect(relay.kubeconfig).watch(notes.path, label_selector="team=x", timeout=60)
    assert take(events, 1) == [("ADDED", "a", "1")]
    # Longer than one read.
    notes.write("a", "2" * 200_000, team="x")
    assert take(events, 1) == [("MODIFIED", "a", "2" * 200_000)]

    relay.cut()
    notes.write("a", "3", team="x")
    notes.delete("a")
    relay.mend_after(2)
    assert take(events, 2) == [("MODIFIED", "a", "3"), ("DELETED", "a", "3")]
    events.close()
    eventually(lambda: not relay.connections)


def test_after_a_410_exactly_the_differences_come(connect, control_plane, client, relay, notes, space):
    for name in ("changed", "deleted", "replaced", "same"):
        last = notes.write(name, "old")
    events = connect(relay.kubeconfig).watch(notes.path, timeout=60)
    assert [change for change, _, _ in take(events, 4)] == ["ADDED"] * 4

    notes.write("brief")
    for name in ("brief", "deleted", "replaced"):
        notes.delete(name)
    notes.write("changed", "passing")
    for name in ("changed", "replaced", "added"):
        notes.write(name, "new")
    # The server forgets a kind's history when its CRD changes.
    control_plane.request("PATCH", CRD, {"spec": {"names": {"categories": [space]}}})
    since = {"watch": True, "resourceVersion": last["metadata"]["resourceVersion"], "timeoutSeconds": 1}
    eventually(lambda: b'"code":410' in next(client.stream(notes.path, params=since), b""))

    assert take(events, 5) == [
        ("DELETED", "deleted", "old"),
        ("DELETED", "replaced", "old"),
        ("ADDED", "added", "new"),
        ("MODIFIED", "changed", "new"),
        ("ADDED", "replaced", "new"),
    ]
    notes.write("next")
    assert take(events, 1) == [("ADDED", "next", "")]


def test_a_watch_begins_with_the_differences_from_what_is_known(connect, control_plane, notes):
    known = [notes.write(name) for name in ("changed", "deleted", "same")]
    notes.write("changed", "again")
    notes.delete("deleted")
    notes.write("new")
    events = connect(control_plane.kubeconfig).watch(notes.path, known=known, timeout=0)
    assert take(events, 4) == [
        ("DELETED", "deleted", ""),
        ("MODIFIED", "changed", "again"),
        ("ADDED", "new", ""),
    ]


def test_on_error_hears_of_each_retry_and_can_end_the_watch(connect, relay, notes):
    errors = []

    def give_up_at_the_second(error):
        errors.append(error)
        if len(errors) == 2:
            raise error

    notes.write("a")
    events = connect(relay.kubeconfig).watch(notes.path, on_error=give_up_at_the_second)
    assert take(events, 1) == [("ADDED", "a", "")]
    relay.cut()
    with pytest.raises(UnreachableError):
        next(events)
    assert len(errors) == 2


def test_a_watch_ends_at_its_timeout_even_if_cut_off(connect, relay):
    client = connect(relay.kubeconfig)
    one = {"field_selector": "metadata.name=default"}
    for timeout in (0, 0.2):
        (event,) = client.watch("/api/v1/namespaces", timeout=timeout, **one)
        assert (event.type, event.object["kind"]) == ("ADDED", "Namespace")
    events = client.watch("/api/v1/namespaces", timeout=0.3, **one)
    next(events)
    relay.cut()
    assert list(events) == []


def test_what_cannot_be_watched_is_refused(connect, control_plane):
    client = connect(control_plane.kubeconfig)
    with pytest.raises(InvalidError, match="is not a collection"):
        next(client.watch("/api/v1/namespaces/default"))
    with pytest.raises(InvalidError, match="timeout must be 0 or more"):
        next(client.pod_cliques.watch(timeout=-1))
    with pytest.raises(NotFoundError):
        next(client.watch("/api/v1/nothings"))


def test_a_stream_gives_lines_and_tells_an_end_from_a_break(connect, relay, notes):
    client = connect(relay.kubeconfig)
    assert list(client.stream("/livez/ping")) == [b"ok"]
    with pytest.raises(NotFoundError, match='"absent" not found'):
        next(client.stream("/api/v1/namespaces/default/pods/absent/log"))
    notes.write("a")
    lines = client.stream(notes.path, params={"watch": True})
    assert json.loads(next(lines))["type"] == "ADDED"
    relay.cut()
    with pytest.raises(UnreachableError, match="broke off"):
        next(lines)


async def test_cancelling_a_watch_releases_its_connection(relay, control_plane, space, manifest):
    seen = asyncio.Queue()
    async with AsyncGroveClient(relay.kubeconfig) as client:

        async def follow():
            async for event in client.pod_clique_sets.watch(namespace=space):
                seen.put_nowait(event)

        path = f"/apis/grove.io/v1alpha1/namespaces/{space}/podcliquesets"
        control_plane.request("POST", path, manifest)
        task = asyncio.create_task(follow())
        assert (await seen.get()).object.spec.replicas == 1
        control_plane.request("PATCH", f"{path}/llm", {"spec": {"replicas": 2}})
        assert (await seen.get()).object.spec.replicas == 2
        assert len(relay.connections) == 1
        task.cancel()
        await asyncio.to_thread(eventually, lambda: not relay.connections)
        assert task.cancelled()


def test_a_role_that_lists_but_cannot_watch_is_told(connect, control_plane, space):
    control_plane.kubectl("-n", space, "create", "role", "lister", "--verb=list", "--resource=configmaps")
    control_plane.kubectl("-n", space, "create", "rolebinding", "lister", "--role=lister", "--user=lister")
    api_client = new_client_from_config(str(control_plane.kubeconfig))
    api_client.set_default_header("Impersonate-User", "lister")
    client = connect(api_client=api_client)
    path = f"/api/v1/namespaces/{space}/configmaps"

    def may_list():
        with suppress(ForbiddenError):
            return bool(client.request("GET", path))
        return False

    eventually(may_list)
    with pytest.raises(ForbiddenError, match="cannot watch"):
        list(client.watch(path, timeout=60))


def test_a_wait_reports_a_lost_cluster_until_it_is_back():
    wait = Wait("PodClique", "/podcliques", "space", "llm", 600)
    wait.watch.read_page({"items": []})
    wait.watch.failed(UnreachableError("cannot reach it"))
    assert wait.timed_out().missing == "cannot reach it; when last seen, it does not exist"
    wait.watch.opened()
    assert wait.timed_out().missing == "it does not exist"


def test_pauses_grow_and_only_a_lasting_refusal_ends_a_watch():
    watch = Watch("/pods", None, None, None)
    watch.read_page({"items": []})
    watch.opened()
    pauses = []
    for _ in range(8):
        watch.request()
        watch.failed(UnreachableError())
        pauses.append(watch.pause())
    assert 0 < pauses[0] < pauses[1] < pauses[2] < 3 < pauses[-1] <= 5
    refusal = ForbiddenError(403, "Forbidden", "no")
    for _ in range(4):
        watch.failed(refusal)
    with pytest.raises(ForbiddenError):
        watch.failed(refusal)
