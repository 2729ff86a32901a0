"""The programs that a node and an image build need, beyond the sandbox's."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from grovectl import binaries
from grovectl.sandbox_state import locked

CACHE = binaries.folder().parents[1] / "test-cluster"
KUBELET = CACHE / f"kubelet-{binaries.KUBERNETES}" / "bin"
COREDNS = CACHE / "coredns" / "bin"
RUNTIME = CACHE / "runtime"

# Program: its Debian package.
_INSTALLED = {
    "buildah": "buildah",
    "ip": "iproute2",
    "mmdebstrap": "mmdebstrap",
    "openssl": "openssl",
    "unshare": "util-linux",
}
# Installing these would start a service, and displace the containerd of a machine that has Docker.
_UNPACKED = ("containerd", "containernetworking-plugins", "runc")


def run(*command: object, cwd: Path | None = None) -> str:
    """The command's output. Its errors are shown only if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def missing_packages() -> list[str]:
    return [package for program, package in _INSTALLED.items() if not shutil.which(program)]


def fetch() -> None:
    """Download whatever is not cached yet. There is no network beside the node."""
    binaries.fetch()
    binaries.helm(3)
    binaries.helm(4)
    _fetch_program("kubelet", f"kubernetes-node {binaries.KUBERNETES}.*", KUBELET)
    # Older ones read only a version of EndpointSlices that Kubernetes no longer serves.
    _fetch_program("coredns", "coredns >=1.8.4", COREDNS)
    with locked(CACHE):
        if not RUNTIME.exists():
            _unpack_runtime()


def search_path() -> str:
    folders = (KUBELET, COREDNS, RUNTIME / "usr/bin", RUNTIME / "usr/sbin")
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def _fetch_program(program: str, package: str, folder: Path) -> None:
    wanted = binaries._Download(program, {package: (program,)}, "run these tests on another machine")
    binaries._fetch(wanted, folder, lambda done, total: None)


def _unpack_runtime() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        staging = Path(name)
        run("apt-get", "download", *_UNPACKED, cwd=staging)
        for archive in staging.glob("*.deb"):
            run("dpkg", "--extract", archive, staging / "whole")
        (staging / "whole").rename(RUNTIME)
