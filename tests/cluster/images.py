"""Building the Dockerfile's targets with neither a registry nor a container engine."""

import ast
import platform
import ssl
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from cluster.tools import CACHE, run
from grovectl.sandbox_state import locked

ROOT = Path(__file__).parents[2]
TAG = f"v{version('grove-operator')}"
TARGETS = ("grove-operator", "grove-install-crds", "grove-initc")
BASE = "localhost/base:1"
"""Debian with Python. It idles unless told otherwise, so it is also the pods' sandbox and their workload."""

_STORE = CACHE / "images"
# Like an official Python image, the base has pip and lacks bytecode: the Dockerfile must mend both.
_LIKE_THE_OFFICIAL_IMAGE = """
site=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
python3 -m zipfile --extract /usr/share/python-wheels/pip-*.whl "$site"
find /usr -name '*.pyc' -delete
"""
_PIP_SETTINGS = ("index-url", "extra-index-url", "trusted-host", "proxy", "timeout", "default-timeout")


def build(archives: Path) -> None:
    """Write one archive for each image, named as the chart names it by default. Layers are cached."""
    with locked(_STORE), tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if BASE not in _buildah("images", "--format={{.Name}}:{{.Tag}}").split():
            _make_base(scratch)
        _buildah("push", BASE, f"docker-archive:{archives / 'base.tar'}:{BASE}")
        options = ("--isolation=chroot", "--layers", "--pull-never", f"--build-arg=BASE_IMAGE={BASE}")
        volumes = _pip_volumes(scratch)
        for target in TARGETS:
            _buildah("bud", *options, *volumes, f"--target={target}", f"--tag=localhost/{target}", ROOT)
            _buildah("push", f"localhost/{target}", f"docker-archive:{archives / target}.tar:{target}:{TAG}")


def _buildah(*arguments: object) -> str:
    storage = (f"--root={_STORE / 'layers'}", f"--runroot={_STORE / 'run'}", "--storage-driver=overlay")
    # Its mounts end with it, however it ends.
    return run("unshare", "--mount", "buildah", *storage, *arguments)


def _make_base(scratch: Path) -> None:
    """From the release and the sources that this machine's own apt uses."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    targets = run("apt-get", "indextargets", "--format=$(REPO_URI)", f"Codename: {release}", "Origin: Debian")
    if not targets:
        raise RuntimeError(f"apt knows no source of Debian {release}: run `apt-get update`")
    (scratch / "apt.conf").write_text(run("apt-config", "dump", "Acquire"))
    (scratch / "finish.sh").write_text(_LIKE_THE_OFFICIAL_IMAGE)
    run(
        *("unshare", "--mount", "mmdebstrap", "--variant=essential", "--include=python3-venv"),
        f"--aptopt={scratch / 'apt.conf'}",
        f'--customize-hook=chroot "$1" sh -e < {scratch / "finish.sh"}',
        *(release, scratch / "root.tar", targets.split()[0]),
    )
    (scratch / "Dockerfile").write_text(
        'FROM scratch\nADD root.tar /\nENV PATH=/usr/local/bin:/usr/bin:/usr/sbin\nCMD ["sleep", "infinity"]\n'
    )
    _buildah("bud", "--isolation=chroot", f"--tag={BASE}", scratch)


def _pip_volumes(scratch: Path) -> list[str]:
    """Lend the build this machine's package index and the authorities that it trusts. No layer keeps them."""
    listed = (line.split("=", 1) for line in run(sys.executable, "-m", "pip", "config", "list").splitlines())
    # Variables override files.
    ordered = sorted(listed, key=lambda setting: setting[0].startswith(":env:"))
    settings = {key.rpartition(".")[2]: ast.literal_eval(value) for key, value in ordered}
    lines = [f"{key} = {' '.join(settings[key].split())}" for key in _PIP_SETTINGS if key in settings]
    authorities = settings.get("cert") or ssl.get_default_verify_paths().cafile
    (scratch / "pip.conf").write_text("\n".join(["[global]", "cert = /etc/pip.crt", *lines, ""]))
    return [f"--volume={scratch / 'pip.conf'}:/etc/pip.conf:ro", f"--volume={authorities}:/etc/pip.crt:ro"]
