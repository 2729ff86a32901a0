"""The `grove_sandbox` fixture, as a user's own run of pytest gets it through the entry point."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from grovectl.sandbox_state import State

PAGE = Path(__file__).parents[3] / "docs/tasks/test-your-automation.md"


@pytest.fixture
def production():
    """Stands for the user's own cluster. Nothing may connect to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server.getsockname()[1]
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def run_pytest(tmp_path, production):
    """Runs pytest for a user whose kubeconfig, pod variables and proxy all lead to `production`."""
    url, kubeconfig = f"http://127.0.0.1:{production}", tmp_path / "production"
    config = {
        "current-context": "production",
        "clusters": [{"name": "production", "cluster": {"server": url}}],
        "contexts": [{"name": "production", "context": {"cluster": "production"}}],
    }
    kubeconfig.write_text(json.dumps(config))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}

    # A folder under tmp_path would be too long for the paths of the sandbox's sockets.
    with tempfile.TemporaryDirectory() as temporary:
        variables = inherited | {
            "KUBECONFIG": str(kubeconfig),
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(production),
            "HELM_KUBEAPISERVER": url,
            "https_proxy": url,
            "no_proxy": "",
            "NO_PROXY": "",
            "TMPDIR": temporary,
        }

        def run(*args, **files):
            for name, text in files.items():
                (tmp_path / f"{name}.py").write_text(text)
            command = [sys.executable, "-m", "pytest", "-q", *args]
            done = subprocess.run(command, cwd=tmp_path, env=variables, text=True, capture_output=True)
            assert not list(Path(temporary).glob("grove-test-*")), done.stdout
            return done.stdout + done.stderr

        yield run


def test_a_run_that_does_not_use_it_imports_and_changes_nothing(run_pytest):
    test = """
import os, sys

def test_plain():
    ours = {name for name in sys.modules if name.startswith(("grove", "kubernetes"))}
    assert ours == {"grovectl", "grovectl.pytest_plugin"}
    assert os.environ["KUBECONFIG"].endswith("production")

def test_deselected(grove_sandbox):
    pass
"""
    assert "1 passed, 1 deselected" in run_pytest("-k", "test_plain", test_it=test)


def test_a_bad_size_is_named_and_the_users_cluster_is_hidden_all_the_same(run_pytest):
    test = """
import os
from kubernetes import client, config

config.load_kube_config()

def test_before_the_sandbox_runs():
    assert client.ApiClient().configuration.host == "https://127.0.0.1:0"
    config.load_kube_config()
    assert client.ApiClient().configuration.host == "https://127.0.0.1:0"
    assert not {"KUBERNETES_SERVICE_HOST", "HELM_KUBEAPISERVER"} & set(os.environ)

def test_sandbox(grove_sandbox):
    pass
"""
    report = run_pytest("-o", "grove_sandbox_nodes=many", test_it=test)
    assert "grove_sandbox_nodes must be a whole number from 0 to 5000, not 'many'" in report
    assert "1 passed, 1 error" in report


CLEANING = """
import subprocess
from pathlib import Path

import pytest
from kubernetes import client, config

from test_autopilot import MODEL

config.load_kube_config()


@pytest.fixture(scope="module")
def unaware():
    yield
    assert len(client.CoreV1Api().list_node().items) == 16
    assert "node/node-0" in subprocess.check_output(["kubectl", "get", "nodes", "-oname"], text=True)


def test_make_a_mess(unaware, grove_sandbox):
    Path("folder").write_text(str(grove_sandbox.kubeconfig.parent))
    grove_sandbox.kubectl("create", "namespace", "another")
    for namespace in ("another", grove_sandbox.namespace):
        grove_sandbox.kubectl("apply", "-n", namespace, "-f", "-", stdin=MODEL)
        grove_sandbox.client.pod_clique_sets.wait_available("llm", namespace=namespace, timeout=120)
    pod = grove_sandbox.kubectl("get", "pods", "-oname").split()[0]
    grove_sandbox.fail(pod)
    assert "CrashLoopBackOff" in grove_sandbox.kubectl("get", pod)
    grove_sandbox.recover(pod)
    assert "CrashLoopBackOff" not in grove_sandbox.kubectl("get", pod)
    grove_sandbox.fail("node/node-0")
    grove_sandbox.kubectl("cordon", "node-1")
    with pytest.raises(AssertionError, match="no PodCliqueSet absent"):
        grove_sandbox.grove("get", "pcs/absent")


def test_find_none_of_it(grove_sandbox):
    assert grove_sandbox.kubectl("get", "pods,pcs", "-A", "-oname") == ""
    assert {line.split()[1] for line in grove_sandbox.kubectl("get", "nodes").splitlines()[1:]} == {"Ready"}
    assert (grove_sandbox.logs / "operator.log").exists()
"""


@pytest.mark.slow
def test_the_manuals_example_and_the_cleaning_up_under_xdist(run_pytest, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    report = run_pytest("-n2", "--dist=loadfile", test_autopilot=example, test_cleaning=CLEANING)
    assert re.search(r"^4 passed in", report, re.MULTILINE), report
    assert not State(Path((tmp_path / "folder").read_text())).processes()
