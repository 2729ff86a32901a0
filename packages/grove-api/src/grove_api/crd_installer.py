"""Installing and upgrading CRDs, for `grove-install-crds` and `grove install`. This is not a public API.

Helm never upgrades CRDs, and an old schema silently prunes the fields that it does not know.
"""

import time
from collections.abc import Iterable
from typing import Any

from packaging.version import InvalidVersion, Version

from grove_api import GroveClient, NotFoundError, kinds
from grove_api.crds import VERSION_ANNOTATION, is_established

_FIELD_MANAGER = "grove-crd-installer"
_TIMEOUT_SECONDS = 60

_Json = dict[str, Any]


class InstallError(Exception):
    """A CRD in the cluster is newer than ours, or the API server did not start serving one."""


def install_crds(client: GroveClient, crds: Iterable[_Json]) -> list[str]:
    """Apply `crds`, and return their names once all are served. Change nothing if any would be downgraded."""
    wanted = {crd["metadata"]["name"]: crd for crd in crds}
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

    deadline = time.monotonic() + _TIMEOUT_SECONDS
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
    """Return the release that a CRD comes from, or "" for a CRD of the Go operator."""
    return str((crd.get("metadata", {}).get("annotations") or {}).get(VERSION_ANNOTATION, ""))


def _rank(version: str) -> Version:
    """Parse a version for comparison. One that is missing or unreadable is older than every release."""
    try:
        # A local suffix such as `+build5` marks another build of the same release, which has the same schema.
        return Version(Version(version).public)
    except InvalidVersion:
        return Version("0.dev0")
