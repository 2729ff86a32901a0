"""`grove apply`."""

import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from grove_api import ApiError, ConflictError, GroveClient, NotFoundError
from grovectl import managers, output
from grovectl.errors import CommandError
from grovectl.manifests import Manifest

_NEW_KIND_SECONDS = 10


def apply_all(
    client: GroveClient, manifests: Sequence[Manifest], *, namespace: str | None, force: bool
) -> bool:
    """Apply each object in order, and say whether all were accepted. A refusal does not stop the rest."""
    output.note(f"Applying to {client.server}")
    kinds = Kinds(client)
    accepted = True
    for manifest in manifests:
        body = manifest.body
        try:
            path = path_of(body, kinds, namespace, client.namespace)
            stored = send(client, path, body, force=force)
        except (ApiError, CommandError) as error:
            output.error(
                f"{manifest.source}:{manifest.line()}: {manifest.title}: {error}{conflict_remedy(error)}"
            )
            accepted = False
        else:
            output.result(f"{manifest.title} applied")
            managers.warn_of_revert(manifest.title, stored)
            if body["kind"] == "CustomResourceDefinition":
                kinds.expect_new()
    return accepted


def send(
    client: GroveClient, path: str, body: dict[str, Any], *, force: bool, dry_run: bool = False
) -> dict[str, Any]:
    params = {"fieldManager": "grove", "fieldValidation": "Strict", "force": force}
    params["dryRun"] = "All" if dry_run else None
    return client.request(
        "PATCH", path, params=params, body=body, content_type="application/apply-patch+yaml"
    )


def conflict_remedy(error: Exception) -> str:
    """To follow the error. Empty unless another tool owns a field."""
    contested = isinstance(error, ConflictError) and "Apply failed" in str(error)
    return "; pass --force-conflicts to take these fields over" if contested else ""


class Kinds:
    """The cluster's discovery, read once for each API version."""

    def __init__(self, client: GroveClient) -> None:
        self._client = client
        self._known: dict[tuple[str, str], dict[str, Any]] = {}
        self._patient_until = 0.0

    def expect_new(self) -> None:
        """A kind is served only a moment after its definition was accepted."""
        self._patient_until = time.monotonic() + _NEW_KIND_SECONDS

    def find(self, api_version: str, kind: str) -> dict[str, Any]:
        while (api_version, kind) not in self._known:
            self._discover(api_version)
            if (api_version, kind) in self._known:
                break
            if time.monotonic() > self._patient_until:
                raise CommandError(
                    f"the cluster has no kind {kind} in {api_version}: check the spelling, or install its CRD"
                )
            time.sleep(0.2)
        return self._known[api_version, kind]

    def _discover(self, api_version: str) -> None:
        try:
            resources = self._client.request("GET", _root(api_version)).get("resources", [])
        except NotFoundError:
            return
        self._known |= {(api_version, r["kind"]): r for r in resources if "/" not in r["name"]}


def _root(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


def path_of(body: dict[str, Any], kinds: Kinds, asked: str | None, default: str) -> str:
    resource = kinds.find(body["apiVersion"], body["kind"])
    scope = ""
    if resource["namespaced"]:
        own = body["metadata"].get("namespace")
        if own and asked and own != asked:
            raise CommandError(f"metadata.namespace is {own}, but --namespace is {asked}: drop one of them")
        scope = f"/namespaces/{quote(str(own or asked or default), safe='')}"
    return f"{_root(body['apiVersion'])}{scope}/{resource['name']}/{quote(body['metadata']['name'], safe='')}"
