"""Fetches etcd, the Kubernetes programs and Helm from conda-forge, once for each user."""

import asyncio
import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from grovectl.errors import CommandError
from grovectl.sandbox_state import locked

if TYPE_CHECKING:
    from rattler import Client, RepoDataRecord

KUBERNETES = "1.34"
CHANNEL_VARIABLE = "GROVE_SANDBOX_CHANNEL"

# conda-forge builds kube-apiserver and etcd together for no other platform.
_SANDBOX_PLATFORM = ("Linux", "x86_64")
_USE_KIND = "use a kind cluster instead (https://kind.sigs.k8s.io)"
_INSTALL_HELM = "install Helm yourself (https://helm.sh)"

Progress = Callable[[int, int], None]
"""A callback that gets the bytes fetched so far and the total."""


class _Download(NamedTuple):
    title: str
    packages: Mapping[str, tuple[str, ...]]
    alternative: str


def folder() -> Path:
    """Return the folder of the sandbox's programs. The folder exists only once all of them are fetched."""
    return _folder(f"kubernetes-{KUBERNETES}")


def fetch(progress: Progress = lambda done, total: None) -> Path:
    """Return the folder of the sandbox's programs, and download them first if they are missing."""
    _check_platform()
    # The programs are self-contained, so the packages' dependencies (a kubelet among them) are not fetched.
    packages = {
        f"kubernetes-server {KUBERNETES}.*": ("kube-apiserver", "kube-controller-manager", "kube-scheduler"),
        f"kubernetes-client {KUBERNETES}.*": ("kubectl",),
        # etcd opens only the data of its own minor release and of the one before.
        "etcd >=3.4.16,<3.6": ("etcd",),
    }
    return _fetch(_Download("the sandbox's programs", packages, _USE_KIND), folder(), progress)


def _check_platform() -> None:
    """Raise if there is nowhere to get the sandbox's programs for this machine.

    On another POSIX system, the user may have fetched them already, or may name a channel that has them.
    """
    here = (platform.system(), platform.machine())
    has_own = folder().exists() or os.environ.get(CHANNEL_VARIABLE)
    if here != _SANDBOX_PLATFORM and not (os.name == "posix" and has_own):
        raise CommandError(
            f"the sandbox runs only on Linux on x86-64, and this is {' on '.join(here)}: {_USE_KIND}"
        )


def helm(major: int, progress: Progress = lambda done, total: None) -> Path:
    """Return the path of Helm's `major` version, and download it first if it is missing."""
    if os.name != "posix":
        raise CommandError(f"cannot fetch Helm on {platform.system()}: {_INSTALL_HELM}")
    wanted = _Download(f"Helm {major}", {f"kubernetes-helm {major}.*": ("helm",)}, _INSTALL_HELM)
    return _fetch(wanted, _folder(f"helm-{major}"), progress) / "helm"


def _folder(name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute()
    return cache / "grove" / f"{name}-{sys.platform}-{platform.machine()}" / "bin"


def _fetch(wanted: _Download, target: Path, progress: Progress) -> Path:
    if target.exists():
        return target
    with locked(target.parent):
        if not target.exists():
            staging = target.with_name("staging")
            shutil.rmtree(staging, ignore_errors=True)
            (staging / "bin").mkdir(parents=True)
            try:
                asyncio.run(_download_all(wanted, staging, progress))
                (staging / "bin").rename(target)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return target


async def _download_all(wanted: _Download, staging: Path, progress: Progress) -> None:
    from rattler import Client, Gateway, Subdir

    channel = os.environ.get(CHANNEL_VARIABLE) or "conda-forge"
    here = Subdir.current()
    client = Client.default_client()
    gateway = Gateway(cache_dir=staging / "index", client=client)
    fetched = 0

    def advance(size: int) -> None:
        nonlocal fetched
        fetched += size
        progress(fetched, sum(record.size or 0 for record in records.values()))

    try:
        records = {}
        for spec in wanted.packages:
            answers = await gateway.query([channel], [here], [spec], recursive=False)
            builds = [record for answer in answers for record in answer]
            if not builds:
                raise CommandError(f"{channel} has no build of {spec} for {here}: {wanted.alternative}")
            records[spec] = max(builds, key=lambda record: (record.version, record.build_number))
        for spec, record in records.items():
            unpacked = await _download(client, record, staging, advance)
            for program in wanted.packages[spec]:
                (unpacked / "bin" / program).rename(staging / "bin" / program)
            shutil.rmtree(unpacked)
    except CommandError:
        raise
    except Exception as error:  # rattler's errors share no base class.
        raise CommandError(
            f"cannot fetch {wanted.title} from {channel}: {error}; "
            f"check the network, or set {CHANNEL_VARIABLE} to a mirror"
        ) from error


async def _download(
    client: "Client", record: "RepoDataRecord", staging: Path, advance: Callable[[int], None]
) -> Path:
    from rattler.package_streaming import download_to_writer, extract

    archive = staging / Path(record.file_name).name
    with archive.open("wb") as file:
        writer = _HashingWriter(file, advance)
        await download_to_writer(client, record.url, writer)
    if writer.digest.digest() != record.sha256:
        raise CommandError(
            f"{archive.name} does not match the channel's SHA-256, and was discarded: try again"
        )
    unpacked = staging / "unpacked"
    extract(archive, unpacked)
    return unpacked


class _HashingWriter:
    def __init__(self, file: BinaryIO, advance: Callable[[int], None]) -> None:
        self.digest = hashlib.sha256()
        self._file = file
        self._advance = advance

    def write(self, chunk: bytes) -> None:
        self._file.write(chunk)
        self.digest.update(chunk)
        self._advance(len(chunk))
