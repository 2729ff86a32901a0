import io
import sys
from dataclasses import dataclass

import pytest

from grovectl import binaries
from grovectl.main import main
from harness.workloads import Workloads


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def grove(monkeypatch, capsys, tmp_path):
    """Runs the command for a user who has no cluster and no sandbox, but has fetched the programs."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(binaries.folder().parents[2]))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GROVE_SANDBOX_DIR", str(tmp_path / "sandbox"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def run(*args, stdin=""):
        monkeypatch.setattr(sys, "argv", ["grove", *map(str, args)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def scratch(control_plane):
    """A namespace in `control_plane`."""
    with control_plane.namespace() as name:
        yield name


@pytest.fixture
def here(cluster, namespace):
    return Workloads(cluster, namespace)


@pytest.fixture
def run(grove, here):
    """Runs the command in the namespace of `here`, and checks its exit code."""

    def run(*args, code=0, **rest):
        outcome = grove(*args, "--kubeconfig", here.cluster.kubeconfig, "-n", here.namespace, **rest)
        assert outcome.code == code, outcome
        return outcome

    return run
