import json
import signal
import sys

import psutil
import pytest
import yaml

from grove_api.configuration import ConfigurationError, load_configuration
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.components import PORTS, Components
from grovectl.sandbox.temporary import sandbox_folder
from grovectl.sandbox_state import Settings, State
from harness.cluster import Cluster
from harness.waiting import eventually

pytestmark = pytest.mark.slow

IDLER = [sys.executable, "-c", "import signal; signal.pause()"]


@pytest.fixture
def sandbox(grove, monkeypatch):
    with sandbox_folder() as folder:
        monkeypatch.setenv("GROVE_SANDBOX_DIR", str(folder))
        yield Sandbox(folder)


def pids(sandbox):
    return {component: process.pid for component, process in sandbox.processes.running().items()}


def gpus(cluster):
    nodes = cluster.request("GET", "/api/v1/nodes")["items"]
    return [node["status"]["allocatable"]["nvidia.com/gpu"] for node in nodes]


def switches(file):
    config = load_configuration(file)
    return config.scheduler.gang_scheduling, config.topology_aware_scheduling.enabled


def configure(sandbox):
    settings = Settings(ports={name: 20000 + index for index, name in enumerate(PORTS)})
    components = Components(sandbox.state, settings, sandbox.credentials, sandbox.state.run, for_tests=False)
    return components.write_operator_config(gang_scheduling=True)


def test_a_sandbox_through_crashes_restarts_and_a_wipe(grove, sandbox, tmp_path):
    started = grove("sandbox", "up", "--nodes=3", "--gpus-per-node=2", "--start-delay=1h")
    assert started.code == 0, started.err
    cluster = Cluster(sandbox)
    assert gpus(cluster) == ["2"] * 3
    assert switches(cluster.config) == (True, True)
    assert grove("sandbox", "status").code == 0
    assert f"export KUBECONFIG={cluster.kubeconfig}\n" in grove("sandbox", "env").out
    assert not (tmp_path / "home" / ".kube").exists()

    fallback = grove("tree")
    assert fallback.out == "No PodCliqueSets in namespace default.\n"
    assert "using the sandbox" in fallback.err

    cluster.kubectl("run", "slow", "--image=a")
    slow = "/api/v1/namespaces/default/pods/slow"
    eventually(lambda: "nodeName" in cluster.request("GET", slow)["spec"])
    before = pids(sandbox)
    assert grove("sandbox", "up").code == 0
    assert pids(sandbox) == before
    assert cluster.request("GET", slow)["status"]["phase"] == "Pending"

    # `up` puts back settings and CRDs that have been removed.
    config = yaml.safe_load(cluster.config.read_text())
    del config["scheduler"], config["topologyAwareScheduling"]
    cluster.config.write_text(yaml.safe_dump(config))
    cluster.kubectl("delete", "crd", "podgangmaps.grove.io")
    assert grove("sandbox", "up", "--start-delay=0").code == 0
    # A list gets 429 until the API server has filled its cache of the new kind.
    assert eventually(lambda: cluster.request("GET", "/apis/grove.io/v1alpha1/podgangmaps"))["items"] == []
    assert switches(cluster.config) == (True, True)
    assert pids(sandbox)["operator"] != before["operator"]
    eventually(lambda: cluster.request("GET", slow)["status"]["phase"] == "Running")

    before = pids(sandbox)
    sandbox.stop("apiserver", signal.SIGKILL)
    crashed = grove("sandbox", "status")
    assert crashed.code == 1
    assert ["apiserver", "stopped", "-"] in [line.split() for line in crashed.out.splitlines()]
    assert grove("sandbox", "up").code == 0
    assert pids(sandbox)["kubelets"] == before["kubelets"]
    # Only a kubelet that has found the new API server can finish this.
    cluster.kubectl("delete", "pod", "slow", "--timeout=20s")

    cluster.kubectl("create", "configmap", "kept")
    sandbox.stop("etcd", signal.SIGKILL)
    assert grove("sandbox", "down").code == 0
    assert pids(sandbox) == {}
    assert "the sandbox is not running" in grove("tree").err

    assert grove("sandbox", "up", "--nodes=2", "--gpus-per-node=4").code == 0
    cluster = Cluster(sandbox)
    assert cluster.kubectl("get", "configmap", "kept", "-oname").stdout == "configmap/kept\n"
    assert gpus(cluster) == ["4"] * 2

    assert grove("sandbox", "down", "--wipe").code == 0
    assert pids(sandbox) == {}
    assert list(sandbox.state.folder.iterdir()) == []


def test_only_the_user_can_reach_it(cluster):
    listeners = {
        component: {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
        for component, process in cluster.sandbox.processes.running().items()
    }
    assert {name: hosts for name, hosts in listeners.items() if hosts} == {
        name: {"127.0.0.1"} for name in ("apiserver", "kubelets", "webhook", "operator")
    }
    state = cluster.sandbox.state
    for path in (state.folder, state.kubeconfig, *state.credentials.rglob("*"), *state.run.glob("etcd-*")):
        assert path.stat().st_mode & 0o077 == 0, path


def test_nodes_are_ready_and_have_a_place(control_plane):
    node = control_plane.request("GET", "/api/v1/nodes/node-9")
    assert "taints" not in node["spec"]
    assert [(c["type"], c["status"]) for c in node["status"]["conditions"]] == [("Ready", "True")]
    assert {key: value for key, value in node["metadata"]["labels"].items() if "topology" in key} == {
        "topology.kubernetes.io/zone": "zone-0",
        "topology.grove.io/block": "block-1",
        "topology.grove.io/rack": "rack-2",
    }


def test_down_ends_its_own_processes_and_no_others_even_without_its_folder(grove, sandbox):
    with sandbox_folder() as other_folder:
        other = Sandbox(other_folder)
        for each in (sandbox, other):
            each.state.claim()
            each.processes.start("operator", IDLER, {})
            eventually(each.processes.running)
        sandbox.state.wipe()
        sandbox.state.folder.rmdir()

        assert "was deleted" in grove("sandbox", "status").err
        assert grove("sandbox", "down").out == "The sandbox is down.\n"
        assert not sandbox.processes.alive("operator")
        assert other.processes.alive("operator")


def test_a_failed_start_says_why_and_leaves_no_process(grove, sandbox):
    sandbox.state.claim()
    sandbox.state.etcd.write_text("not a folder")
    failed = grove("sandbox", "up")
    assert failed.code == 1
    assert "the sandbox's etcd has exited" in failed.err
    assert str(sandbox.state.log("etcd")) in failed.err
    assert pids(sandbox) == {}


def test_a_folder_with_other_files_is_neither_used_nor_wiped(grove, sandbox):
    sandbox.state.kubeconfig.write_text("someone's own")
    assert "holds files that are not a sandbox's" in grove("sandbox", "up").err
    assert grove("sandbox", "down", "--wipe").code == 0
    assert sandbox.state.kubeconfig.read_text() == "someone's own"


@pytest.mark.parametrize(
    ("stored", "message"), [('{"format": 2}', "has format 2"), ('{"form', "is damaged"), ("[]", "is damaged")]
)
def test_state_that_cannot_be_read_is_refused_but_can_be_wiped(grove, sandbox, stored, message):
    sandbox.state.settings_file.write_text(stored)
    assert message in grove("sandbox", "up").err
    assert sandbox.state.settings_file.read_text() == stored
    assert grove("sandbox", "down", "--wipe").code == 0
    assert not sandbox.state.exists()


def test_the_first_format_opens(tmp_path):
    stored = {"nodes": 3, "gpus_per_node": 4, "start_delay": 0.5, "ports": {"apiserver": 20001}}
    (tmp_path / "sandbox.json").write_text(json.dumps({"format": 1, **stored}))
    assert State(tmp_path).load() == Settings(**stored)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("", (True, True)),
        ("scheduler: {profiles: [{name: volcano}]}", (True, True)),
        ("scheduler: {profiles: [{name: default-scheduler, config: null}]}", (True, True)),
        (
            "scheduler: {profiles: [{name: default-scheduler, config: {gangScheduling: false}}]}",
            (False, True),
        ),
        ("topologyAwareScheduling: {enabled: false}", (True, False)),
    ],
)
def test_gang_admission_is_on_unless_the_user_says_otherwise(tmp_path, stored, expected):
    sandbox = Sandbox(tmp_path)
    file = sandbox.state.operator_config
    file.write_text(f"logLevel: debug\n{stored}")
    before = load_configuration(file)
    assert configure(sandbox)
    after = load_configuration(file)
    assert switches(file) == expected
    assert after.log_level == "debug"
    assert [each.name for each in after.scheduler.profiles] == [
        each.name for each in before.scheduler.profiles
    ]
    assert not configure(sandbox)


@pytest.mark.parametrize("stored", ["scheduler: 1", "scheduler: {profiles: 1}", "topologyAwareScheduling: 1"])
def test_a_malformed_section_is_left_for_the_user_to_mend(tmp_path, stored):
    sandbox = Sandbox(tmp_path)
    sandbox.state.operator_config.write_text(stored)
    configure(sandbox)
    with pytest.raises(ConfigurationError, match=stored.partition(":")[0]):
        load_configuration(sandbox.state.operator_config)


def test_status_and_env_before_the_first_up(grove):
    for command in ("status", "env"):
        outcome = grove("sandbox", command)
        assert outcome.code == 1
        assert "grove sandbox up" in outcome.out + outcome.err
