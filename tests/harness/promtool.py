"""Prometheus' promtool, from Debian's package. conda-forge's package has only the server."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from grovectl import binaries
from grovectl.sandbox_state import locked


def fetch_promtool() -> Path:
    """Return the promtool on the PATH, or else unpack it beside the sandbox's programs, once and without root."""
    if installed := shutil.which("promtool"):
        return Path(installed)
    target = binaries.folder().parents[1] / "promtool" / "promtool"
    with locked(target.parent):
        if not target.exists():
            _unpack(target)
    return target


def _unpack(target: Path) -> None:
    if not shutil.which("apt-get"):
        pytest.fail("these tests need Prometheus' promtool: put it on the PATH", pytrace=False)
    with tempfile.TemporaryDirectory(dir=target.parent) as name:
        folder = Path(name)
        (folder / "lists/partial").mkdir(parents=True)

        def run(*command: str) -> None:
            done = subprocess.run(command, cwd=folder, text=True, capture_output=True)
            assert done.returncode == 0, f"cannot fetch promtool: {done.stderr}"

        own_state = ["-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
        apt = ["apt-get", "-qq", "-o", "Acquire::Retries=3", *own_state]
        run(*apt, "update")
        # Newer releases have promtool in a package of its own.
        is_apart = subprocess.run(["apt-cache", *own_state, "show", "promtool"], capture_output=True).stdout
        run(*apt, "download", "promtool" if is_apart.startswith(b"Package:") else "prometheus")
        (package,) = folder.glob("*.deb")
        run("dpkg-deb", "--extract", package.name, "unpacked")
        (folder / "unpacked/usr/bin/promtool").rename(target)
