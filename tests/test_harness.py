import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from grovectl.sandbox.cluster import Sandbox
from harness.waiting import eventually

pytestmark = pytest.mark.slow


def test_eventually_returns_the_first_good_result():
    results = iter([False, [], "done"])
    assert eventually(lambda: next(results)) == "done"


def test_eventually_shows_the_last_failure():
    def fails():
        raise AssertionError("two pods on one index")

    with pytest.raises(AssertionError, match="two pods on one index"):
        eventually(fails, timeout=0.05)
    with pytest.raises(AssertionError, match="returned 0"):
        eventually(lambda: 0, timeout=0)


def test_the_operator_can_be_restarted_and_its_requests_are_seen(cluster):
    cluster.stop("operator")
    assert "operator" not in cluster.sandbox.processes.running()
    before = len(cluster.operator_requests())
    cluster.start("operator")
    eventually(lambda: any(event["verb"] == "list" for event in cluster.operator_requests()[before:]))
    assert "watch" not in {event["verb"] for event in cluster.operator_requests()}


def test_a_killed_test_run_leaves_no_server():
    script = """
import signal
from harness.cluster import running
with running(grove=False, nodes=1) as plane:
    print(plane.sandbox.state.folder, flush=True)
    signal.pause()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as run:
        try:
            sandbox = Sandbox(Path(run.stdout.readline().decode().strip()))
            assert "etcd" in sandbox.processes.running()
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    eventually(lambda: not sandbox.processes.running() and not sandbox.state.folder.exists())
