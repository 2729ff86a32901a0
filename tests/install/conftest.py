"""A release and a git repository to install from, and a user who has nothing but Python and pip."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from grovectl.sandbox.temporary import sandbox_folder

ROOT = Path(__file__).parents[2]

# These take minutes, so only `make test-install` collects them.
collect_ignore_glob = [] if "GROVE_TEST_INSTALL" in os.environ else ["*"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="session")
def registry():
    return "registry.example:5000/team"


@pytest.fixture(scope="session")
def dist(tmp_path_factory, registry):
    folder = tmp_path_factory.mktemp("release") / "dist"
    environment = os.environ | {"CONTAINER_REGISTRY": registry}
    run(sys.executable, ROOT / "tools/release.py", "--output", folder, env=environment)
    return folder


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The sources as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("charts", "packages"):
        shutil.copytree(ROOT / name, folder / name)
    for name in (".gitignore", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    # None of the developer's hooks or signing keys, and no GIT_DIR that leads back to the checkout.
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for step in (("init",), ("add", "."), (*author, "commit", "--message=Snapshot")):
        run("git", *step, cwd=folder, env=environment)
    return folder


@pytest.fixture
def shell(tmp_path):
    """Runs bash in an empty folder, with a fresh virtual environment active and the checkout's out of reach."""
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    ours = str(Path(sys.executable).parent)
    path = [str(venv / "bin"), *(entry for entry in os.get_exec_path() if entry != ours)]
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")
    }
    with sandbox_folder() as sandbox:
        environment = inherited | {
            "PATH": os.pathsep.join(path),
            "GROVE_SANDBOX_DIR": str(sandbox),
            # No step may reach a cluster of the developer's.
            "KUBECONFIG": str(sandbox / "kubeconfig"),
            # So that a new release of a dependency cannot fail a change that has nothing to do with it.
            "PIP_CONSTRAINT": (ROOT / "constraints.txt").as_uri(),
        }
        yield lambda script: run("bash", "-euc", script, cwd=tmp_path, env=environment)
