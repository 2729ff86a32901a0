import socket

import pytest

from grovectl.sandbox import cluster
from harness.cluster import running

pytestmark = pytest.mark.slow


def test_a_port_that_is_taken_after_it_was_chosen_is_chosen_anew(monkeypatch):
    choose = cluster._free_ports
    with socket.create_server(("127.0.0.1", 0)) as rival:
        clashes = [{"apiserver": rival.getsockname()[1]}]
        monkeypatch.setattr(
            cluster, "_free_ports", lambda previous: choose(previous) | (clashes.pop() if clashes else {})
        )
        with running(grove=False, nodes=0) as started:
            assert not clashes
            assert started.request("GET", "/api/v1/namespaces/default")
