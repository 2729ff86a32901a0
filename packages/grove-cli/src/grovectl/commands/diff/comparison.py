"""Each object's dry run, beside what is stored."""

from collections.abc import Sequence
from typing import Any

from grove_api import ApiError, GroveClient, NotFoundError
from grovectl import output
from grovectl.apply.objects import Kinds, conflict_remedy, path_of, send
from grovectl.commands.diff import fields, pods
from grovectl.errors import CommandError
from grovectl.manifests import Manifest

_Object = dict[str, Any]

_PARTS = ("PodClique", "PodCliqueScalingGroup")


def compare_all(
    client: GroveClient, manifests: Sequence[Manifest], *, namespace: str | None, force: bool, expand: bool
) -> tuple[bool, bool]:
    """Whether any object differs, and whether any failed. A failure does not stop the rest."""
    kinds = Kinds(client)
    differs = failed = False
    new: list[Manifest] = []
    for manifest in manifests:
        where = f"{manifest.source}:{manifest.line()}: {manifest.title}"
        try:
            path = path_of(manifest.body, kinds, namespace, client.namespace)
            if any(each.kind == "Namespace" and f"/namespaces/{each.name}/" in path for each in new):
                output.warning(f"{where}: not checked, because its namespace does not exist yet")
                fields.print_difference(manifest.title, None, manifest.body)
                continue
            live, merged = _dry_run(client, path, manifest.body, force=force)
            if not fields.print_difference(manifest.title, live, merged):
                continue
            differs = True
            if (manifest.group, manifest.kind) == ("grove.io", "PodCliqueSet"):
                pods.print_effect(client, manifest.title, live, merged, expand=expand)
            elif live and manifest.group == "grove.io" and manifest.kind in _PARTS:
                output.warning(f"{where}: pods may restart or go: only the diff of a PodCliqueSet names them")
            elif live is None:
                new.append(manifest)
        except (ApiError, CommandError) as error:
            output.error(f"{where}: {error}{conflict_remedy(error) or _remedy(error, new)}")
            failed = True
    return differs, failed


def _remedy(error: Exception, new: list[Manifest]) -> str:
    for each in new:
        if each.kind.lower() in str(error).lower() and each.name in str(error):
            return f"; a dry run does not create {each.title}, so apply that first"
    return ""


def _dry_run(client: GroveClient, path: str, body: _Object, *, force: bool) -> tuple[_Object | None, _Object]:
    try:
        live = client.request("GET", path)
    except NotFoundError:
        live = None
    return live, send(client, path, body, force=force, dry_run=True)
