"""The command as a container runs it, with a folder standing in for the container's file system."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

NAMESPACE = "var/grove/pod-info/namespace"
GANG = "var/grove/pod-info/podgangname"
TOKEN = "var/run/secrets/kubernetes.io/serviceaccount/token"
CA = "var/run/secrets/kubernetes.io/serviceaccount/ca.crt"
SCRIPT = (
    "import pathlib, sys; from grove_initc.main import main; "
    "sys.exit(main(sys.argv[2:], root=pathlib.Path(sys.argv[1])))"
)


class Container:
    def __init__(self, root, gang):
        self.root = root
        server = urlsplit(gang.cluster.server)
        self.env = {"KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": str(server.port)}
        authority = gang.cluster.ca_file.read_text()
        for path, text in {
            NAMESPACE: gang.namespace,
            GANG: gang.name,
            TOKEN: gang.token,
            CA: authority,
        }.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)

    @contextmanager
    def running(self, *arguments):
        command = [sys.executable, "-c", SCRIPT, self.root, *arguments]
        with subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.kill()

    def outcome(self, *arguments):
        """The exit code and the only log message."""
        with self.running(*arguments) as process:
            return process.wait(20), json.loads(process.stderr.read())["msg"]


@pytest.fixture
def container(tmp_path, gang):
    return Container(tmp_path, gang)


def next_message(process):
    return json.loads(process.stderr.readline())["msg"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of resident memory from /proc")
def test_it_waits_for_several_pages_of_large_pods_in_under_25_mb(container, gang):
    env = [{"name": f"SETTING_{index}", "value": "x" * 40} for index in range(150)]
    for index in range(60):
        gang.add(f"worker-{index}", "worker", env=env)

    with container.running("--podcliques=worker:61") as process:
        assert next_message(process) == "waiting for worker (60 of 61 ready)"
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
        assert int(peak[1]) * 1024 < 25_000_000

        gang.add("worker-last", "worker")
        assert next_message(process) == "all cliques are ready"
        assert process.wait(20) == 0


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_exits_1(container, stop):
    with container.running("-p", "leader:1") as process:
        assert next_message(process).startswith("waiting for leader")
        process.send_signal(stop)
        assert process.wait(20) == 1
        assert next_message(process).startswith("stopped by a signal")


def test_with_nothing_to_wait_for_it_exits_0(container):
    assert container.outcome("--podcliques=") == (0, "all cliques are ready")


def test_a_bad_argument_exits_1():
    command = [sys.executable, "-m", "grove_initc", "--podcliques=leader"]
    done = subprocess.run(command, env={}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "expected NAME:COUNT" in json.loads(done.stderr)["msg"]


def test_whatever_the_pod_lacks_is_named(container):
    def complaint():
        code, message = container.outcome("-p", "leader:1")
        assert code == 1
        return message

    del container.env["KUBERNETES_SERVICE_PORT"]
    assert "KUBERNETES_SERVICE_PORT" in complaint()
    for path in (TOKEN, CA, GANG, NAMESPACE):
        (container.root / path).write_text("\n")
        assert f"{path} is empty" in complaint()
    (container.root / NAMESPACE).unlink()
    assert f"{NAMESPACE}: No such file" in complaint()
