"""The waiter in a thread, against a real API server."""

import queue
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from grove_initc import Waiter
from grove_initc._pods import Pods
from harness.waiting import eventually


class Running:
    def __init__(self, pool, gang, needs, cluster, **options):
        self._log = queue.SimpleQueue()
        self.waiter = Waiter(
            needs, namespace=gang.namespace, gang=gang.name, cluster=cluster, log=self._log.put, **options
        )
        self._future = pool.submit(self.waiter.run)

    def next_entry(self):
        return self._log.get(timeout=20)

    def next_message(self):
        return self.next_entry()["msg"]

    def result(self):
        return self._future.result(timeout=20)


@pytest.fixture
def start():
    with ThreadPoolExecutor() as pool, ExitStack() as cleanup:

        def start(gang, needs, *, through=None, **options):
            cluster = gang.cluster._replace(server=through.url) if through else gang.cluster
            running = Running(pool, gang, needs, cluster, **options)
            cleanup.callback(running.waiter.cancel)
            return running

        yield start


class Relay:
    """The network between the waiter and the API server. It passes TLS through without reading it."""

    def __init__(self, server):
        self._server = urlsplit(server)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._stalled = set()
        self.url = f"https://127.0.0.1:{self._listener.getsockname()[1]}"
        self.accepted = threading.Semaphore(0)
        threading.Thread(target=self._accept, daemon=True).start()

    def stall(self):
        """The connections that are open now go silent, as after the loss of a load balancer's state."""
        self._stalled.update(self._sockets)

    def close(self):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection((self._server.hostname, self._server.port))
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()
                self.accepted.release()

    def _copy(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(65536)) and source not in self._stalled:
                sink.sendall(data)


@pytest.fixture
def relay(gang):
    relay = Relay(gang.cluster.server)
    yield relay
    relay.close()


def test_it_says_whom_it_waits_for_until_all_are_ready_together(gang, start):
    gang.add("leader-a", "leader")
    gang.add("worker-a", "worker")
    running = start(gang, {"leader": 1, "worker": 2})
    assert running.next_message() == "waiting for worker (1 of 2 ready)"

    gang.set_ready("leader-a", False)
    assert running.next_message() == "waiting for leader (0 of 1 ready), worker (1 of 2 ready)"
    gang.add("worker-b", "worker")
    assert running.next_entry()["waitingFor"] == {"leader": {"ready": 0, "needed": 1}}
    gang.set_ready("leader-a", True)
    assert running.next_message() == "all cliques are ready"
    assert running.result() is True


def test_only_live_pods_of_the_named_clique_and_gang_count(gang, start):
    gang.add("worker-big-a", "worker-big")
    gang.add("worker-elsewhere", "worker", gang="llm-1")
    gang.add("worker-a", "worker", finalizers=["grove.io/test"])
    gang.add("worker-b", "worker")
    running = start(gang, {"worker": 3})
    assert running.next_message() == "waiting for worker (2 of 3 ready)"

    gang.delete("worker-a")
    assert running.next_message() == "waiting for worker (1 of 3 ready)"
    gang.release("worker-a")
    gang.delete("worker-b")
    assert running.next_message() == "waiting for worker (0 of 3 ready)"


def test_success_is_final(gang, start):
    gang.add("leader-a", "leader")
    running = start(gang, {"leader": 1})
    assert running.result() is True

    gang.delete("leader-a")
    running.waiter.cancel()
    assert running.waiter.run() is True


def test_cancel_ends_a_silent_watch_at_once(gang, start):
    running = start(gang, {"leader": 2}, watch_seconds=600)
    assert running.next_message() == "waiting for leader (0 of 2 ready)"
    gang.add("leader-a", "leader")
    assert running.next_message() == "waiting for leader (1 of 2 ready)"

    running.waiter.cancel()
    assert running.result() is False


def test_a_rotated_token_is_picked_up(gang, start):
    gang.add("leader-a", "leader")
    valid, gang.token = gang.token, "outdated"
    running = start(gang, {"leader": 1})
    assert "answered 401" in running.next_entry()["error"]

    gang.token = valid
    assert running.result() is True


def test_it_names_missing_rights_and_waits_for_them(forbidden_gang, start):
    forbidden_gang.add("leader-a", "leader")
    running = start(forbidden_gang, {"leader": 1})
    error = running.next_entry()["error"]
    assert 'cannot list resource "pods"' in error
    assert "RoleBinding" in error

    forbidden_gang.grant()
    assert running.result() is True


def test_an_unreachable_server_is_retried_ever_more_slowly(gang, start, relay):
    relay.close()
    running = start(gang, {"leader": 1}, through=relay)
    entries = [running.next_entry() for _ in range(3)]
    assert all(relay.url in entry["error"] for entry in entries)
    assert entries[0]["retrySeconds"] < entries[2]["retrySeconds"]

    running.waiter.cancel()
    assert running.result() is False


def test_a_watch_that_ends_is_renewed_and_one_that_stalls_is_noticed(gang, start, relay):
    running = start(gang, {"leader": 2}, through=relay, watch_seconds=2)
    assert running.next_message() == "waiting for leader (0 of 2 ready)"
    # The list, a watch, and its renewal.
    assert all(relay.accepted.acquire(timeout=20) for _ in range(3))
    gang.add("leader-a", "leader")
    assert running.next_message() == "waiting for leader (1 of 2 ready)"

    relay.stall()
    gang.add("leader-b", "leader")
    assert "did not answer in time" in running.next_entry()["error"]
    assert running.result() is True


def test_expired_history_leads_to_a_new_list(control_plane, gang, start, monkeypatch):
    real_watch = Pods.watch

    def watch_from_long_ago(_pods, _version, *, seconds):
        # A young server remembers every pod, but its history of a custom kind starts with the definition.
        cliques = Pods(gang.cluster._replace(token=lambda: administrator), namespace="", selector="")
        cliques._path = "/apis/grove.io/v1alpha1/podcliques"
        gang.add("leader-a", "leader")
        return real_watch(cliques, "1", seconds=seconds)

    administrator = control_plane.sandbox.api().token
    eventually(lambda: control_plane.request("GET", "/apis/grove.io/v1alpha1/podcliques"))
    monkeypatch.setattr(Pods, "watch", watch_from_long_ago)
    running = start(gang, {"leader": 1})
    assert running.next_message() == "waiting for leader (0 of 1 ready)"
    assert running.next_message() == "the watch has expired; listing pods again"
    assert running.result() is True


def test_it_takes_a_replica_of_a_group_from_any_gang_and_then_waits_for_cliques(gang, start):
    def add_replica(index, *, ready):
        labels = {
            "grove.io/podgang": f"scaled-{index}",
            "grove.io/podclique": f"g-{index}-a",
            "grove.io/podcliquescalinggroup": "g",
            "grove.io/podcliquescalinggroup-replica-index": str(index),
        }
        gang.add(f"g-{index}", f"g-{index}-a", ready=ready, labels=labels)

    add_replica(0, ready=False)
    running = start(gang, {"store": 1, "g/a=1": 1})
    assert running.next_message() == "waiting for g/a=1 (0 of 1 ready)"
    add_replica(2, ready=True)
    assert running.next_message() == "waiting for store (0 of 1 ready)"
    gang.add("store-x", "store")
    assert running.result()


def test_a_waiter_without_a_network_logs_the_remedy_for_a_mesh(gang, start):
    # A mesh redirects connections to the port of its proxy, on which nothing listens yet.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        port = proxy.getsockname()[1]
        running = start(gang, {"llm-0-a": 1}, through=SimpleNamespace(url=f"https://127.0.0.1:{port}"))
        remedy = running.next_entry()["remedy"]
    assert "native sidecar" in remedy
    assert "traffic.sidecar.istio.io/excludeOutboundIPRanges: 127.0.0.1/32" in remedy
    assert f"config.linkerd.io/skip-outbound-ports: '{port}'" in remedy


def test_a_refusal_by_the_server_is_not_blamed_on_a_mesh(forbidden_gang, start):
    entry = start(forbidden_gang, {"llm-0-a": 1}).next_entry()
    assert "403" in entry["error"]
    assert "remedy" not in entry
