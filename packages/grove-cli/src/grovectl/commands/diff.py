"""`grove diff`: each object's server-side dry run beside what is stored, and what that means for a set's pods."""

from __future__ import annotations

import difflib
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
import yaml

from grove_api import ApiError, GroveError, NotFoundError, kinds
from grove_api.kube.resource import APIResource
from grovectl import manifests, output
from grovectl.cluster import Cluster, NotServedError, connect
from grovectl.commands.apply import Kinds, conflict_remedy, path_of, send
from grovectl.commands.render import pods_and_devices
from grovectl.errors import CommandError
from grovectl.manifests import Manifest
from grovectl.objects import LAST_APPLIED, Object, name_of
from grovectl.options import Context, Filenames, Kubeconfig, Namespace, Recursive

if TYPE_CHECKING:
    from grove_operator.dryrun import CoherentSteps, SetDiff

_SAME, _DIFFERENT, _ERROR = 0, 1, 2

_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "finalizers")
_COLOURS = {"-": 31, "+": 32, "@": 36}
_NAMES_SHOWN = 8
_RUN_BY_GO = (
    "has no revision of this operator's, so the Go operator seems to run it. What follows is what this operator "
    "would do: the Go operator has hashes of its own, may restart more, and does not pause"
)


def diff(
    filenames: Filenames,
    force_conflicts: Annotated[
        bool, typer.Option("--force-conflicts", help="As `grove apply --force-conflicts` would write.")
    ] = False,
    expand: Annotated[bool, typer.Option("--all", help="Name every pod.")] = False,
    recursive: Recursive = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show what `grove apply` would change, and which pods would restart.

    Writes nothing. Exits 0 if nothing differs, 1 if something does, and 2 on a refusal or an error.
    """
    try:
        found = manifests.read(filenames, recursive=recursive)
        cluster = connect(kubeconfig, context)
        code = _compare_all(cluster, found, namespace=namespace, force=force_conflicts, expand=expand)
    except (CommandError, GroveError, OSError) as error:
        # Left to `main`, these would exit with 1, which here means a difference.
        output.failure(error)
        code = _ERROR
    raise typer.Exit(code)


def _compare_all(
    cluster: Cluster, found: Sequence[Manifest], *, namespace: str | None, force: bool, expand: bool
) -> int:
    """Print the difference of each object, and return the exit code. A failure does not stop the rest."""
    discovery, code = Kinds(cluster.client), _SAME
    new: list[Manifest] = []
    for manifest in found:
        where = f"{manifest.source}:{manifest.line()}: {manifest.title}"
        try:
            path = path_of(manifest.body, discovery, namespace, cluster.namespace)
            if any(each.kind == "Namespace" and f"/namespaces/{each.name}/" in path for each in new):
                output.warning(f"{where}: not checked, because its namespace does not exist yet")
                _print_fields(manifest.title, None, manifest.body)
                continue
            live = _live_object(cluster, path)
            merged = send(cluster.client, path, manifest.body, force=force, dry_run=True)
            if not _print_fields(manifest.title, live, merged):
                continue
            code = max(code, _DIFFERENT)
            grove_kind = manifest.kind if manifest.group == kinds.SET.group else ""
            if grove_kind == kinds.SET.kind:
                _print_pods(cluster, manifest.title, live, merged, expand=expand)
            elif live is None:
                new.append(manifest)
            elif grove_kind in (kinds.CLIQUE.kind, kinds.GROUP.kind):
                output.warning(f"{where}: pods may restart or go: only the diff of a PodCliqueSet names them")
        except (ApiError, CommandError) as error:
            output.error(f"{where}: {error}{conflict_remedy(error) or _dependency_remedy(error, new)}")
            code = _ERROR
    return code


def _live_object(cluster: Cluster, path: str) -> Object | None:
    try:
        return cluster.client.request("GET", path)
    except NotFoundError:
        return None


def _dependency_remedy(error: Exception, new: list[Manifest]) -> str:
    """Return advice if the error names an object that exists only in the same files."""
    for each in new:
        if each.kind.lower() in str(error).lower() and each.name in str(error):
            return f"; a dry run does not create {each.title}, so apply that first"
    return ""


# The fields


def _print_fields(title: str, live: Object | None, merged: Object) -> bool:
    """Print a unified diff of the two versions' YAML, and return whether they differ."""
    before, after = _declared(live) if live else {}, _declared(merged)
    if before == after:
        return False
    if (merged["apiVersion"], merged["kind"]) == ("v1", "Secret"):
        _mask_values(before, after)
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    title = title.encode("unicode_escape").decode()
    for line in difflib.unified_diff(
        _yaml_lines(before), _yaml_lines(after), f"live/{title}", f"merged/{title}", lineterm=""
    ):
        colour = _COLOURS.get(line[0]) if coloured else None
        print(f"\x1b[{colour}m{line}\x1b[0m" if colour else line)
    sys.stdout.flush()
    return True


def _declared(body: Object) -> Object:
    """Keep only what a manifest decides. Controllers change the rest, even between our two requests."""
    metadata = {key: value for key, value in body["metadata"].items() if key not in _BOOKKEEPING}
    # kubectl's annotation repeats the whole object, with a Secret's values.
    annotations = {k: v for k, v in (metadata.pop("annotations", None) or {}).items() if k != LAST_APPLIED}
    metadata |= {"annotations": annotations} if annotations else {}
    if own := [name for name in body["metadata"].get("finalizers") or () if not name.startswith("grove.io/")]:
        metadata["finalizers"] = own
    return {key: value for key, value in body.items() if key != "status"} | {"metadata": metadata}


def _mask_values(before: Object, after: Object) -> None:
    """Hide a Secret's values, but show which of them change. Diffs end up in the logs of CI."""
    for field in ("data", "stringData"):
        old, new = before.get(field) or {}, after.get(field) or {}
        for body, own, other, when in ((before, old, new, "before"), (after, new, old, "after")):
            if own:
                body[field] = {k: "***" if other.get(k, v) == v else f"*** ({when})" for k, v in own.items()}


def _yaml_lines(body: Object) -> list[str]:
    """Return the object's YAML in printable ASCII, so that no line carries a terminal escape."""
    return yaml.safe_dump(body, width=1000).splitlines() if body else []


# The pods


def _print_pods(cluster: Cluster, title: str, live: Object | None, merged: Object, *, expand: bool) -> None:
    from grove_operator.dryrun import PlanError, diff_set, render_summary, unlimited_configuration

    try:
        if live is None:
            # The dry run has already held the set against the operator's real limits.
            new = render_summary(unlimited_configuration(), merged)
            when = " once the set is resumed" if new.is_suspended else ""
            size = pods_and_devices(new.objects["Pod"], new.devices)
            lines = [f"create {size}{when}: `grove render` names them"]
        else:
            changes = diff_set(live, merged, partial(_list_parts, cluster), time.time())
            if changes.is_foreign:
                output.warning(f"{title} {_RUN_BY_GO}")
            lines = list(_describe_pods(changes, expand=expand))
    except PlanError as error:
        output.warning(f"{title}: cannot tell what happens to its pods: {error}")
        return
    print()
    output.result(f"Pods of {title}:")
    for line in lines:
        print(f"{'    ' if line.startswith(' ') else '  '}{output.plain(line.lstrip())}", flush=True)


def _list_parts(cluster: Cluster, resource: APIResource, namespace: str, selector: str) -> list[Object]:
    if resource is not kinds.GANG_MAP:
        return cluster.list(resource, namespace, selector)
    # Older releases and roles know no PodGangMaps, and the pods' labels say nearly as much.
    try:
        return cluster.list_if_allowed(resource, namespace, selector) or []
    except NotServedError:
        return []


def _describe_pods(changes: SetDiff, *, expand: bool) -> Iterator[str]:
    from grove_operator.dryrun import devices_of

    def some(names: list[str]) -> str:
        return output.some(names, len(names) if expand else _NAMES_SHOWN)

    strategy = "Coherent" if changes.coherent_steps else "rolling"
    restart = " once the update is resumed" if changes.is_paused else f" in a {strategy} update"
    keep = " on the old template" + (" until they are deleted (OnDelete)" if changes.is_on_delete else "")
    for verb, pods, how in (
        ("restart", changes.restarted, restart),
        ("delete", changes.deleted, ""),
        ("create", changes.created, ""),
        ("keep", changes.left_old, keep),
    ):
        if pods:
            devices: Counter[str] = Counter()
            for pod in pods:
                devices.update(devices_of(pod))
            hosts = sorted((pod["spec"].get("hostname") or name_of(pod) for pod in pods), key=output.natural)
            yield f"{verb} {pods_and_devices(len(pods), devices)}{how}: {some(hosts)}"
    if not changes.restarted and not changes.deleted:
        yield "no pod restarts or goes"
    elif changes.was_updating and changes.restarted:
        yield "this includes the pods that an unfinished update has yet to replace"
    if changes.is_suspended:
        yield "the set is suspended, so it has no pods until it is resumed"
    for update, indices in changes.coherent_steps.items():
        which = "replica" if len(indices) == 1 else "each of the replicas"
        yield from _describe_steps(update, f"{which} {some([*map(str, indices)])}")


def _describe_steps(update: CoherentSteps, replicas: str) -> Iterator[str]:
    begun = f", {update.begun} begun already" if update.begun else ""
    yield f"{replicas} takes {output.count(update.steps, 'step')}{begun}"
    for heading, counts in (
        ("each step starts an anchor gang with", [each.in_anchor for each in update.components]),
        ("and then replaces", [each.after_anchor for each in update.components]),
        ("at the end it replaces", [each.at_end for each in update.components]),
    ):
        amounts = [
            f"{output.count(count, 'replica' if each.is_group else 'pod')} of {each.name}"
            for each, count in zip(update.components, counts, strict=True)
            if count
        ]
        if amounts:
            yield f"  {heading} {', '.join(amounts)}"
    if down := [each.name for each in update.components if each.goes_down]:
        yield f"  the replica has no {' and no '.join(down)} until the anchor is ready"
