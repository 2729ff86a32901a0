"""`grove diff`: each object's server-side dry run beside what is stored, and what that means for a set's pods."""

from __future__ import annotations

import difflib
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
import yaml

from grove_api import ApiError, GroveError, NotFoundError, kinds
from grove_api.kube.resource import APIResource
from grovectl import manifests, output
from grovectl.cluster import Cluster, NotServedError, connect
from grovectl.commands.render import pods_and_devices
from grovectl.errors import CommandError
from grovectl.manifests import Manifest
from grovectl.objects import LAST_APPLIED, Object, name_of, namespace_of
from grovectl.options import Context, Filenames, Format, Kubeconfig, Namespace, OutputFormat, Recursive
from grovectl.server_side_apply import Kinds, conflict_remedy, path_of_manifest, send

if TYPE_CHECKING:
    from grove_operator.dryrun import CoherentSteps, SetDiff, Summary

_SAME, _DIFFERENT, _ERROR = 0, 1, 2

_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "finalizers")
_COLOURS = {"-": 31, "+": 32, "@": 36}
_NAMES_SHOWN = 8
_RUN_BY_GO = (
    "has no revision of this operator's, so the Go operator seems to run it. What follows is what this operator "
    "would do: the Go operator has hashes of its own, may restart more, and does not pause"
)


@dataclass
class _Result:
    """What applying one manifest would do."""

    manifest: Manifest
    namespace: str = ""
    lines: list[str] = field(default_factory=list)
    """The unified diff of its YAML, which is empty if nothing changes."""
    new_set: Summary | None = None
    pods: SetDiff | None = None
    are_pods_unknown: bool = False
    """Pods may restart or go, and which ones cannot be told."""
    errors: list[str] = field(default_factory=list)

    def fail(self, line: int | None, message: str) -> None:
        self.errors.append(message)
        output.error(f"{self.manifest.source}:{line}: {self.manifest.title}: {message}")


def diff(
    filenames: Filenames,
    force_conflicts: Annotated[
        bool, typer.Option("--force-conflicts", help="As `grove apply --force-conflicts` would write.")
    ] = False,
    expand: Annotated[bool, typer.Option("--all", help="Name every pod.")] = False,
    form: OutputFormat = Format.TEXT,
    fail_on_restart: Annotated[
        bool,
        typer.Option(
            "--fail-on-restart",
            help="Exit 1 only if running pods would restart or be deleted. Other differences exit 0.",
        ),
    ] = False,
    dry_run_pods: Annotated[
        bool,
        typer.Option(
            "--dry-run-pods", help="Ask the API server whether it would create a pod of each clique."
        ),
    ] = False,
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
        results = []
        for result in _compare_all(
            cluster, found, namespace=namespace, force=force_conflicts, dry_run_pods=dry_run_pods
        ):
            results.append(result)
            if form is Format.TEXT:
                _print_text(result, expand=expand)
        if form is not Format.TEXT:
            output.print_data({"objects": [_as_data(result) for result in results]}, form)
        code = max((_exit_code(each, fail_on_restart=fail_on_restart) for each in results), default=_SAME)
    except (CommandError, GroveError, OSError) as error:
        # Left to `main`, these would exit with 1, which here means a difference.
        output.failure(error)
        code = _ERROR
    raise typer.Exit(code)


def _compare_all(
    cluster: Cluster, found: Sequence[Manifest], *, namespace: str | None, force: bool, dry_run_pods: bool
) -> Iterator[_Result]:
    """Yield the result for each object, and print errors and warnings. A failure does not stop the rest."""
    discovery = Kinds(cluster.client)
    new: list[Manifest] = []
    for manifest in found:
        where, result = f"{manifest.source}:{manifest.line()}: {manifest.title}", _Result(manifest)
        try:
            path = path_of_manifest(manifest.body, discovery, namespace, cluster.namespace)
            if any(each.kind == "Namespace" and f"/namespaces/{each.name}/" in path for each in new):
                output.warning(f"{where}: not checked, because its namespace does not exist yet")
                yield _Result(manifest, lines=_unified_diff(manifest.title, None, manifest.body))
                continue
            live = _live_object(cluster, path)
            merged = send(cluster.client, path, manifest.body, force=force, dry_run=True)
            result.namespace = namespace_of(merged)
            result.lines = _unified_diff(manifest.title, live, merged)
            grove_kind = manifest.kind if manifest.group == kinds.SET.group and result.lines else ""
            if (manifest.group, manifest.kind) == (kinds.SET.group, kinds.SET.kind):
                _check_pods(cluster, result, live, merged, found, dry_run=dry_run_pods)
            if grove_kind == kinds.SET.kind:
                _add_pods(cluster, result, live, merged)
            elif live is None:
                new.append(manifest)
            elif grove_kind in (kinds.CLIQUE.kind, kinds.GROUP.kind):
                result.are_pods_unknown = True
                output.warning(f"{where}: pods may restart or go: only the diff of a PodCliqueSet names them")
        except (ApiError, CommandError) as error:
            result.fail(manifest.line(), f"{error}{conflict_remedy(error) or _dependency_remedy(error, new)}")
        yield result


def _exit_code(result: _Result, *, fail_on_restart: bool) -> int:
    if result.errors or (fail_on_restart and result.are_pods_unknown):
        return _ERROR
    if fail_on_restart:
        return _DIFFERENT if result.pods and (result.pods.restarted or result.pods.deleted) else _SAME
    return _DIFFERENT if result.lines else _SAME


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


def _unified_diff(title: str, live: Object | None, merged: Object) -> list[str]:
    before, after = _declared(live) if live else {}, _declared(merged)
    if before == after:
        return []
    if (merged["apiVersion"], merged["kind"]) == ("v1", "Secret"):
        _mask_values(before, after)
    title = title.encode("unicode_escape").decode()
    return [
        *difflib.unified_diff(
            _yaml_lines(before), _yaml_lines(after), f"live/{title}", f"merged/{title}", lineterm=""
        )
    ]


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
    for key in ("data", "stringData"):
        old, new = before.get(key) or {}, after.get(key) or {}
        for body, own, other, when in ((before, old, new, "before"), (after, new, old, "after")):
            if own:
                body[key] = {k: "***" if other.get(k, v) == v else f"*** ({when})" for k, v in own.items()}


def _yaml_lines(body: Object) -> list[str]:
    """Return the object's YAML in printable ASCII, so that no line carries a terminal escape."""
    return yaml.safe_dump(body, width=1000).splitlines() if body else []


# The pods


def _check_pods(
    cluster: Cluster,
    result: _Result,
    live: Object | None,
    merged: Object,
    beside: Sequence[Manifest],
    *,
    dry_run: bool,
) -> None:
    """Report pods that would be refused. A dry run overrules our rules, since admission may mend a pod."""
    from grovectl.pod_checks import known_mistakes, refusals

    manifest = result.manifest
    found = refusals(cluster, manifest, merged, beside) if dry_run else known_mistakes(manifest, live, merged)
    for line, message in found:
        result.fail(line, message)


def _add_pods(cluster: Cluster, result: _Result, live: Object | None, merged: Object) -> None:
    from grove_operator.dryrun import PlanError, diff_set, render_summary, unlimited_configuration

    try:
        if live is None:
            # The dry run has already held the set against the operator's real limits.
            result.new_set = render_summary(unlimited_configuration(), merged)
        else:
            result.pods = diff_set(live, merged, partial(_list_objects, cluster), time.time())
            if result.pods.is_foreign:
                output.warning(f"{result.manifest.title} {_RUN_BY_GO}")
    except PlanError as error:
        result.are_pods_unknown = live is not None
        output.warning(f"{result.manifest.title}: cannot tell what happens to its pods: {error}")


def _list_objects(
    cluster: Cluster, resource: APIResource, namespace: str, selector: str
) -> list[Object] | None:
    if namespace and resource is not kinds.GANG_MAP:
        return cluster.list(resource, namespace, selector)
    # Older releases and roles know no PodGangMaps, and the pods' labels say nearly as much.
    try:
        return cluster.list_if_allowed(resource, namespace, selector)
    except NotServedError:
        return None


# The answer


def _as_data(result: _Result) -> Object:
    data: Object = {
        "kind": result.manifest.kind,
        "namespace": result.namespace or None,
        "name": result.manifest.name,
        "changed": bool(result.lines),
    }
    data |= {"diff": result.lines} | ({"error": "\n".join(result.errors)} if result.errors else {})
    if result.new_set:
        data["newPods"] = result.new_set.objects["Pod"]
    elif pods := result.pods:
        by_outcome = {"restart": pods.restarted, "delete": pods.deleted, "create": pods.created}
        by_outcome["keepOld"] = [*pods.left_old, *pods.held]
        data["pods"] = {outcome: _hostnames(each) for outcome, each in by_outcome.items()}
    elif result.are_pods_unknown:
        data["pods"] = None
    return data


def _hostnames(pods: list[Object]) -> list[str]:
    return sorted((pod["spec"].get("hostname") or name_of(pod) for pod in pods), key=output.natural)


def _print_text(result: _Result, *, expand: bool) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line in result.lines:
        colour = _COLOURS.get(line[0]) if coloured else None
        print(f"\x1b[{colour}m{line}\x1b[0m" if colour else line)
    sys.stdout.flush()
    if new := result.new_set:
        when = " once the set is resumed" if new.is_suspended else ""
        lines = [
            f"create {pods_and_devices(new.objects['Pod'], new.devices)}{when}: `grove render` names them"
        ]
    elif result.pods:
        lines = list(_describe_pods(result.pods, expand=expand))
    else:
        return
    print()
    output.result(f"Pods of {result.manifest.title}:")
    for line in lines:
        print(f"{'    ' if line.startswith(' ') else '  '}{output.plain(line.lstrip())}", flush=True)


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
        ("keep", changes.held, " on the old revision until `grove rollout promote`"),
    ):
        if pods:
            devices: Counter[str] = Counter()
            for pod in pods:
                devices.update(devices_of(pod))
            yield f"{verb} {pods_and_devices(len(pods), devices)}{how}: {some(_hostnames(pods))}"
    if changes.delays_deletes:
        resumed = "the update is resumed and " if changes.is_paused else ""
        yield f"a removed role goes only once {resumed}the roles that are added are available"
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
