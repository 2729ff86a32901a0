"""The command itself, as a process."""

import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request

import pytest
import yaml

from harness.waiting import eventually

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "grove_operator"]
_open = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


class Operator:
    def __init__(self, folder, kubeconfig, health, metrics, settings):
        self.health, self.metrics = health, metrics
        server = {
            "healthProbes": {"bindAddress": "127.0.0.1", "port": health},
            "metrics": {"bindAddress": "127.0.0.1", "port": metrics},
        }
        (folder / "config.yaml").write_text(yaml.safe_dump({"server": server, **settings}))
        self._log = folder / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, f"--config={folder / 'config.yaml'}", "ignored"],
                env={**os.environ, "KUBECONFIG": str(kubeconfig)},
                stderr=log,
            )

    def log(self):
        return self._log.read_text()

    def get(self, port, path):
        try:
            with _open(f"http://127.0.0.1:{port}{path}", timeout=5) as response:
                return response.read().decode()
        except OSError as error:
            raise AssertionError(f"{path}: {error}\n{self.log()}") from error

    def leads(self):
        return 'leader_election_master_status{name="lock"} 1.0' in self.get(self.metrics, "/metrics")

    def exit_code(self, stop=None):
        if stop:
            self.process.send_signal(stop)
        return self.process.wait(20)


@pytest.fixture
def start(tmp_path_factory, unused_tcp_port_factory):
    started = []

    def start(kubeconfig, *, health=None, **settings):
        ports = health or unused_tcp_port_factory(), unused_tcp_port_factory()
        started.append(Operator(tmp_path_factory.mktemp("operator"), kubeconfig, *ports, settings))
        return started[-1]

    yield start
    for operator in started:
        operator.exit_code(signal.SIGKILL)


@pytest.fixture
def no_cluster(tmp_path, unused_tcp_port_factory):
    """A kubeconfig whose server is not there."""
    config = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": f"https://127.0.0.1:{unused_tcp_port_factory()}"}}],
    }
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    return tmp_path / "kubeconfig"


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        (["-v"], 0, "grove-operator 0."),
        (["--help"], 0, "--config FILE"),
        ([], 1, "is required"),
        (["--version", "--config", "any"], 1, "not allowed with"),
        (["--config", "absent.yaml"], 2, "cannot read the configuration absent.yaml"),
    ],
)
def test_flags(flags, code, said, tmp_path):
    done = subprocess.run([*COMMAND, *flags], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == code
    assert said in (done.stderr if code else done.stdout)


def test_missing_credentials_exit_1(start, tmp_path):
    operator = start(tmp_path / "absent")
    assert operator.exit_code() == 1
    assert "Set KUBECONFIG" in json.loads(operator.log())["error"]


def test_a_taken_port_exits_4(start, no_cluster):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        operator = start(no_cluster, health=port, logFormat="text")
        assert operator.exit_code() == 4
    assert f"cannot serve health probes on 127.0.0.1:{port}" in operator.log()


@pytest.mark.parametrize(("election", "stop"), [(False, signal.SIGINT), (True, signal.SIGTERM)])
def test_without_a_cluster_it_is_healthy_and_stops_cleanly(start, no_cluster, election, stop):
    operator = start(no_cluster, leaderElection={"enabled": election})
    eventually(lambda: "will keep trying" in operator.log())
    assert [operator.get(operator.health, path) for path in ("/healthz", "/readyz")] == ["ok", "ok"]
    assert 'rest_client_requests_total{code="<error>"' in operator.get(operator.metrics, "/metrics")
    assert operator.exit_code(stop) == 0
    assert not [line for line in map(json.loads, operator.log().splitlines()) if "exception" in line]


def test_a_frozen_leader_is_replaced_and_takes_over_again_when_its_successor_stops(start, control_plane):
    with control_plane.namespace() as namespace:
        election = {
            "enabled": True,
            "resourceName": "lock",
            "resourceNamespace": namespace,
            "leaseDuration": "3s",
            "renewDeadline": "2500ms",
            "retryPeriod": "100ms",
        }
        first = start(control_plane.kubeconfig, leaderElection=election)
        eventually(first.leads)
        first.process.send_signal(signal.SIGSTOP)
        second = start(control_plane.kubeconfig, leaderElection=election)
        eventually(second.leads)

        first.process.send_signal(signal.SIGCONT)
        assert not first.leads()
        assert first.get(first.health, "/readyz") == "ok"

        assert second.exit_code(signal.SIGTERM) == 0
        eventually(first.leads)
        assert first.exit_code(signal.SIGTERM) == 0
        lease = control_plane.request(
            "GET", f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/lock"
        )
        assert (lease["spec"]["holderIdentity"], lease["spec"]["leaseTransitions"]) == ("", 2)


def test_profiling_serves_task_stacks_and_a_cpu_profile(start, no_cluster, unused_tcp_port):
    operator = start(no_cluster, debugging={"enableProfiling": True, "pprofBindPort": unused_tcp_port})
    eventually(lambda: "wait_for_crds" in operator.get(unused_tcp_port, "/debug/pprof/tasks"))
    assert "function calls" in operator.get(unused_tcp_port, "/debug/pprof/profile?seconds=1")
    with pytest.raises(AssertionError, match="400"):
        operator.get(unused_tcp_port, "/debug/pprof/profile?seconds=soon")
