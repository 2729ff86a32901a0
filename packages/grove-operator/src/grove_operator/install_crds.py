"""The `grove-install-crds` command. Helm never upgrades CRDs, and an old schema silently prunes our fields."""

import argparse
import re
import sys
import time
from typing import Any

import structlog

from grove_api import GroveClient, GroveError, NotFoundError, kinds
from grove_api.crds import VERSION_ANNOTATION
from grove_operator.crds import all_crds, is_established
from grove_operator.runtime.logs import configure_logs

_log = structlog.get_logger()

_FIELD_MANAGER = "grove-crd-installer"
_PATIENCE_SECONDS = 60

_Json = dict[str, Any]


class InstallError(Exception):
    pass


def main() -> None:
    description = "Installs or upgrades Grove's CRDs in the cluster of $KUBECONFIG, else the pod's own."
    argparse.ArgumentParser(prog="grove-install-crds", description=description).parse_args()
    configure_logs(level="info", text=False)
    try:
        with GroveClient() as client:
            for name in install_crds(client):
                _log.info("installed", crd=name)
    except (GroveError, InstallError) as error:
        _log.error("cannot install the CRDs", error=str(error))
        sys.exit(1)


def install_crds(client: GroveClient) -> list[str]:
    """Returns their names, once all are served. It changes nothing if any would be downgraded."""
    wanted = {crd["metadata"]["name"]: crd for crd in all_crds()}
    live = {name: _get(client, name) for name in wanted}
    for name, crd in wanted.items():
        theirs, ours = _version(live[name]), _version(crd)
        if _rank(theirs) > _rank(ours):
            raise InstallError(
                f"the CRD {name} is from Grove {theirs}, and that of {ours} would prune fields of stored objects: "
                "to run an older Grove on the newer CRDs, set crdInstaller.enabled=false"
            )
    for name, crd in wanted.items():
        path, manager = kinds.CRD.path(name=name), {"fieldManager": _FIELD_MANAGER}
        if (live[name].get("spec", {}).get("conversion") or {}).get("webhook"):
            # An apply cannot take away a field that another manager owns, and would be refused for keeping it.
            body = {"spec": {"conversion": {"strategy": "None", "webhook": None}}}
            client.request(
                "PATCH", path, params=manager, body=body, content_type="application/merge-patch+json"
            )
        forced = manager | {"force": "true"}
        client.request("PATCH", path, params=forced, body=crd, content_type="application/apply-patch+yaml")

    deadline = time.monotonic() + _PATIENCE_SECONDS
    for name in wanted:
        while not is_established(_get(client, name)):
            if time.monotonic() > deadline:
                raise InstallError(f"the CRD {name} is not established: see `kubectl describe crd {name}`")
            time.sleep(0.1)
    return list(wanted)


def _get(client: GroveClient, name: str) -> _Json:
    try:
        return client.request("GET", kinds.CRD.path(name=name))
    except NotFoundError:
        return {}


def _version(crd: _Json) -> str:
    """Empty for the Go operator's."""
    return str((crd.get("metadata", {}).get("annotations") or {}).get(VERSION_ANNOTATION, ""))


def _rank(version: str) -> tuple[list[int], bool, str, int]:
    """Orders a release after its pre-releases, such as `0.2.0rc1`."""
    match = re.match(r"(\d+(?:\.\d+)*)(?:(a|b|rc)(\d+))?", version)
    if match is None:
        return [], False, "", 0
    return [int(number) for number in match[1].split(".")], not match[2], match[2] or "", int(match[3] or 0)
