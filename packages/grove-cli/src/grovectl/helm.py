"""Running Helm through pyhelm3, and finding the chart that comes with this package.

pyhelm3 is slow to import, so it is imported where it is used. That keeps help and shell completion quick.
"""

import asyncio
import json
import logging
import os
import re
import shutil
import subprocess
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from grovectl import binaries, output
from grovectl.errors import CommandError
from grovectl.objects import Object

# This version added `--dry-run=server`.
_OLDEST_VERSION = (3, 13)
_VERSION_TIMEOUT_SECONDS = 30
_FETCHED_MAJOR = 4
_OUR_CHART = re.compile(r"grove-charts-v?\d")

# pyhelm3 would log each failed command line, and `--set` may hold a secret.
logging.getLogger("pyhelm3").addHandler(logging.NullHandler())


class HelmError(CommandError):
    """Helm failed. The message is Helm's own."""


class Release(NamedTuple):
    name: str
    namespace: str
    status: str = ""
    app_version: str = ""

    def __str__(self) -> str:
        return f"the release {self.name} in namespace {self.namespace}"


class Revision(NamedTuple):
    """One revision of a release, be it installed or only rendered by a dry run."""

    values: Object
    """The values that the user supplied, without the chart's defaults."""
    objects: list[Object]

    @property
    def deployment(self) -> Object | None:
        return next((each for each in self.objects if each.get("kind") == "Deployment"), None)


def chart() -> Path:
    """Return the folder of Grove's Helm chart."""
    package = Path(__file__).resolve().parent
    # A wheel has a copy. An editable install has the repository around it.
    for folder in (package / "chart", package.parent.parent.parent.parent / "charts" / "grove"):
        if (folder / "Chart.yaml").is_file():
            return folder
    raise CommandError(f"{package} lacks its Helm chart: install grovectl again")


def app_version() -> str:
    return str(yaml.safe_load((chart() / "Chart.yaml").read_bytes())["appVersion"])


class Helm:
    """The `helm` program for one cluster. If PATH has none that is new enough, one is fetched."""

    def __init__(self, kubeconfig: Path | None, context: str | None, timeout: float) -> None:
        import pyhelm3  # type: ignore[import-untyped]

        # These variables would send Helm to another cluster than the one in which we install the CRDs.
        for name in [name for name in os.environ if name.startswith("HELM_KUBE")]:
            del os.environ[name]
        self.timeout = timeout
        self._timeout = f"{timeout:.3f}s"
        self._command = pyhelm3.Command(
            executable=find_helm(),
            kubeconfig=kubeconfig and kubeconfig.expanduser(),
            kubecontext=context,
            default_timeout=self._timeout,
        )

    def releases(self, namespace: str | None) -> list[Release]:
        """List the releases of our chart and of the Go operator's. No namespace means all."""
        listed = _run(
            self._command.list(
                namespace=namespace,
                all_namespaces=not namespace,
                include_failed=True,
                include_pending=True,
                include_uninstalling=True,
                max_releases=100_000,
            )
        )
        return [
            Release(each["name"], each["namespace"], each["status"], each["app_version"])
            for each in listed or ()
            if _OUR_CHART.match(each["chart"])
        ]

    def current(self, release: Release) -> Revision:
        return _revision(_run(self._command.status(release.name, namespace=release.namespace)))

    def deploy(
        self,
        release: Release,
        kept: Object,
        flags: Sequence[str],
        *,
        dry_run: bool = False,
        wait: bool = False,
    ) -> Revision:
        """Install or upgrade, with the values in `flags` laid over those in `kept`."""
        # pyhelm3's own method takes only finished values, and `--set` should mean just what it means to Helm.
        arguments = [
            *("upgrade", "--install", release.name, str(chart()), f"--namespace={release.namespace}"),
            *("--create-namespace", "--skip-crds", "--reset-values", "--history-max=10", "--output=json"),
            *(f"--timeout={self._timeout}", "--values=-", *flags),
            *(["--dry-run=server"] if dry_run else []),
            *(["--wait"] if wait else []),
        ]
        reply = _run(self._command.run(arguments, json.dumps(kept).encode()))
        return _revision(json.loads(reply[reply.index(b"{") :]))

    def uninstall(self, release: Release, *, wait: bool) -> None:
        _run(self._command.uninstall(release.name, namespace=release.namespace, wait=wait))


def find_helm() -> str:
    """Return the path of the helm on PATH if it is new enough, or else that of a fetched one."""
    if not (program := shutil.which("helm")):
        reason = "There is no helm on PATH"
    elif not (version := _version_of(program)):
        reason = f"{program} does not report its version"
    elif version < _OLDEST_VERSION:
        reason = f"{program} is older than {'.'.join(map(str, _OLDEST_VERSION))}"
    else:
        return program
    return str(_fetch_helm(reason))


def _version_of(program: str) -> tuple[int, int] | None:
    """Return a helm's major and minor version, or None if it cannot be run or prints none."""
    try:
        printed = subprocess.run(
            [program, "version", "--short"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_VERSION_TIMEOUT_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"(\d+)\.(\d+)", printed)
    return (int(found[1]), int(found[2])) if found else None


def _fetch_helm(reason: str) -> Path:
    announced = False

    def announce(done: int, total: int) -> None:
        nonlocal announced
        if not announced:
            output.note(f"{reason}, so fetching Helm {_FETCHED_MAJOR} ({total / 1e6:.0f} MB).")
        announced = True

    return binaries.helm(_FETCHED_MAJOR, announce)


def _revision(release: Object) -> Revision:
    import pyhelm3

    objects = yaml.load_all(release.get("manifest") or "", Loader=pyhelm3.SafeLoader)
    return Revision(release.get("config") or {}, [each for each in objects if each])


def _run(call: Coroutine[Any, Any, Any]) -> Any:
    """Run a call of pyhelm3, and turn its failure into a HelmError."""
    import pyhelm3

    try:
        return asyncio.run(call)
    except pyhelm3.Error as error:
        said = error.stderr.decode(errors="replace")
        # Helm's warnings come before its error.
        raise HelmError(f"helm: {said.partition('Error: ')[2].strip() or said.strip()}") from error
