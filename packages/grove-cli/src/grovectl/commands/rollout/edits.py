"""`grove rollout undo`, `restart`, `pause` and `resume`, which each edit a set's spec."""

import copy
import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

import typer

from grove_api import ConflictError, GroveError
from grovectl import output
from grovectl.cluster import Cluster, Query, path_of, query_for
from grovectl.commands.rollout.revisions import (
    RESTARTED_AT,
    changes,
    find_revision,
    read_revisions,
    read_set,
    template_of,
)
from grovectl.errors import CommandError
from grovectl.objects import LAST_APPLIED, Object, name_of, namespaced_name, title, warn_of_revert
from grovectl.options import Context, Kubeconfig, Namespace, SetName, connect_to_set
from grovectl.workload import is_coherent, is_on_delete, is_paused, is_suspended

# These are the field managers in `managedFields`.
_MANAGER = "grove-rollout"
_UNDO_MANAGER = "grove-undo"
_ATTEMPTS = 20


def undo(
    name: SetName,
    to_revision: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Default: the previous one.")
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Go back to an earlier template. Counts stay as they are, but for the sizes of a group's members."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs = _read_for_edit(cluster, query)
    revisions, live = read_revisions(cluster, pcs), template_of(pcs)
    if to_revision:
        revision = find_revision(revisions, to_revision, query.name)
    elif earlier := [revision for revision in revisions if not revision.matches(live)]:
        revision = earlier[-1]
    else:
        raise CommandError(
            f"PodCliqueSet {query.name} has no earlier revision: apply the manifest that you want"
        )
    old = revision.readable()
    if old["cliques"].keys() != live["cliques"].keys():
        raise CommandError(
            f"revision {revision.number} has other cliques than PodCliqueSet {query.name}: choose another revision"
        )
    if revision.matches(live):
        output.result(f"{title(pcs)} already has the template of revision {revision.number}")
        return

    cliques = copy.deepcopy(pcs["spec"]["template"]["cliques"])
    for entry in cliques:
        fields = old["cliques"][entry["name"]]
        entry["spec"]["podSpec"] = fields["podSpec"]
        if "replicas" in fields:
            entry["spec"]["replicas"] = fields["replicas"]
            if entry["spec"].get("minAvailable", 0) > fields["replicas"]:
                # The webhook lowers a minimum that is left out to fit.
                del entry["spec"]["minAvailable"]
        for key in ("labels", "annotations"):
            entry.pop(key, None)
            if fields[key]:
                entry[key] = fields[key]
    template = {"cliques": cliques, "priorityClassName": old["priorityClassName"] or None}
    pcs = _patch(cluster, pcs, _UNDO_MANAGER, lambda _: {"spec": {"template": template}})
    output.result(f"{title(pcs)} rolled back to revision {revision.number} ({'; '.join(changes(live, old))})")
    try:
        _patch(cluster, pcs, _UNDO_MANAGER, _give_fields_back)
    except (GroveError, CommandError) as error:
        output.warning(f"the next server-side apply of {query.name} may need --force-conflicts: {error}")
    output.note(_what_happens_next(pcs))
    output.note("Correct your manifest too: applying it as it is would bring its template back.")


def restart(
    name: SetName,
    cliques: Annotated[
        list[str] | None,
        typer.Option("--clique", metavar="NAME", help="Only this clique of the template. Repeatable."),
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Replace the pods, as an update would."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs = _read_for_edit(cluster, query)
    entries = copy.deepcopy(pcs["spec"]["template"]["cliques"])
    known = [entry["name"] for entry in entries]
    if unknown := [clique for clique in cliques or () if clique not in known]:
        raise CommandError(
            f"PodCliqueSet {query.name} has no clique {unknown[0]}: choose from {', '.join(known)}"
        )
    chosen = [clique for clique in known if not cliques or clique in cliques]
    # With whole seconds, a second restart right after the first would change nothing.
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    for entry in entries:
        if entry["name"] in chosen:
            entry["annotations"] = (entry.get("annotations") or {}) | {RESTARTED_AT: now}
    pcs = _patch(cluster, pcs, _MANAGER, lambda _: {"spec": {"template": {"cliques": entries}}})
    output.result(f"{title(pcs)} restarted ({', '.join(chosen)})")
    for group in pcs["spec"]["template"].get("podCliqueScalingGroups") or ():
        others = [member for member in group["cliqueNames"] if member not in chosen]
        if 0 < len(others) < len(group["cliqueNames"]) and not is_on_delete(pcs):
            output.note(f"Group {group['name']} is replaced whole, so this includes {', '.join(others)}.")
    output.note(_what_happens_next(pcs))
    if LAST_APPLIED in pcs["metadata"].get("annotations", {}):
        output.warning(
            "the next `kubectl apply` will drop the restart's annotation, and so replace these pods again; "
            "`kubectl apply --server-side` and `grove apply` keep it"
        )


def pause(
    name: SetName, namespace: Namespace = None, context: Context = None, kubeconfig: Kubeconfig = None
) -> None:
    """Take no more pods for updates."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs = _read_for_edit(cluster, query)
    if is_paused(pcs):
        output.result(f"{title(pcs)} is already paused")
        return
    if is_on_delete(pcs):
        raise CommandError(
            f"PodCliqueSet {query.name} has the strategy OnDelete, so there is nothing to pause: just delete no pods"
        )
    _patch(cluster, pcs, _MANAGER, lambda _: {"spec": {"updateStrategy": {"paused": True}}})
    output.result(f"{title(pcs)} paused")
    step = "A step that has begun is carried out. " if is_coherent(pcs) else ""
    output.note(
        f"{step}No pod is taken for an update until `grove rollout resume {query.name}`. Scaling and recovery go on."
    )


def resume(
    name: SetName, namespace: Namespace = None, context: Context = None, kubeconfig: Kubeconfig = None
) -> None:
    """Let a paused set's updates go on."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs = _read_for_edit(cluster, query)
    if not is_paused(pcs):
        output.result(f"{title(pcs)} is not paused")
        if is_suspended(pcs):
            output.note(f"It is suspended, which `grove resume {query.name}` ends.")
        return
    # The field is removed, so that we own nothing which a manifest could conflict with.
    _patch(cluster, pcs, _MANAGER, lambda _: {"spec": {"updateStrategy": {"paused": None}}})
    output.result(f"{title(pcs)} resumed")
    output.note(f"Any update that was held goes on. Follow it with `grove rollout status {query.name}`.")


def _read_for_edit(cluster: Cluster, query: Query) -> Object:
    pcs = read_set(cluster, query)
    output.note(f"Updating on {cluster.server}")
    warn_of_revert(pcs)
    return pcs


def _patch(cluster: Cluster, pcs: Object, manager: str, edit: Callable[[Object], Object | None]) -> Object:
    """Send the patch that `edit` makes of the set, if any, and return the set as stored.

    The patch goes only over the spec that was read. A conflict with the operator's status writes is retried.
    """
    params = {"fieldManager": manager, "fieldValidation": "Strict"}
    for _ in range(_ATTEMPTS):
        if (body := edit(pcs)) is None:
            return pcs
        body["metadata"] = body.get("metadata", {}) | {"resourceVersion": pcs["metadata"]["resourceVersion"]}
        try:
            return cluster.client.request("PATCH", path_of(pcs), params=params, body=body)
        except ConflictError:
            before, pcs = pcs, read_set(cluster, query_for(pcs))
            if any(before["metadata"][key] != pcs["metadata"][key] for key in ("uid", "generation")):
                break
    raise CommandError(
        f"PodCliqueSet {namespaced_name(pcs)} was changed meanwhile: look at it, and try again"
    )


def _what_happens_next(pcs: Object) -> str:
    name = name_of(pcs)
    if is_suspended(pcs):
        return f"The set is suspended: it has no pods until `grove resume {name}`."
    if is_on_delete(pcs):
        return "The strategy is OnDelete: each pod takes the change only when you delete it."
    if is_paused(pcs):
        return f"The set is paused: its pods are replaced after `grove rollout resume {name}`."
    kind = "Coherent" if is_coherent(pcs) else "rolling"
    return (
        f"The pods that differ are replaced by a {kind} update. Follow it with `grove rollout status {name}`."
    )


def _give_fields_back(pcs: Object) -> Object | None:
    """Return a patch that gives the fields that an undo wrote back to the tool that applies the set.

    If they stayed ours, that tool's next server-side apply would end in conflicts. If they were nobody's, that
    apply would leave behind whatever the old template has and the user's file has not. Returns None if there is
    nothing to give, or nobody to give it to.
    """
    entries = copy.deepcopy(pcs["metadata"].get("managedFields", []))
    ours = [entry for entry in entries if entry.get("manager") == _UNDO_MANAGER]
    others = [entry for entry in entries if entry not in ours]
    appliers = [entry for entry in others if entry["operation"] == "Apply" and _clique_fields(entry)]
    if not ours or not appliers:
        return None
    # A tool that injects a variable or a label also applies, but owns far less than the one with the manifest.
    new_owner = max(appliers, key=lambda entry: len(json.dumps(_clique_fields(entry))))
    for entry in ours:
        for clique in _clique_fields(entry).values():
            _leave_out_restart(clique)
        _merge(new_owner["fieldsV1"], entry["fieldsV1"])
    return {"metadata": {"managedFields": others}}


def _clique_fields(entry: Object) -> Object:
    return dict(entry.get("fieldsV1", {}).get("f:spec", {}).get("f:template", {}).get("f:cliques", {}))


def _leave_out_restart(clique: Object) -> None:
    """Drop the restart's annotation. No file has it, so an apply that owned it would remove it and restart pods."""
    annotations = clique.get("f:annotations", {})
    if annotations.pop(f"f:{RESTARTED_AT}", None) is not None:
        annotations.pop(".", None)
        if not annotations:
            del clique["f:annotations"]


def _merge(into: Object, fields: Object) -> None:
    for key, children in fields.items():
        _merge(into.setdefault(key, {}), children)
