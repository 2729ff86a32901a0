"""`grove rollout promote`, `undo`, `restart`, `pause` and `resume`, which each edit a set."""

from collections.abc import Callable
from typing import Annotated

import typer

from grove_api.rollout import edits
from grove_api.rollout.undo import is_updating, partitioned
from grovectl import output
from grovectl.cluster import Cluster, Query
from grovectl.objects import LAST_APPLIED, Object, name_of, namespace_of, title, warn_of_revert
from grovectl.options import Context, Kubeconfig, Namespace, SetName, connect_to_set
from grovectl.workload import is_coherent, is_on_delete, is_paused, is_suspended


def promote(
    name: SetName, namespace: Namespace = None, context: Context = None, kubeconfig: Kubeconfig = None
) -> None:
    """Let an update go past its canary, by removing every partition."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    edited = _edit(cluster, query, edits.promote)
    if not edited.has_changed:
        output.result(f"{title(edited.pcs)} has no update that a partition holds")
        return
    output.result(f"{title(edited.pcs)} promoted")
    output.note(_what_happens_next(edited.pcs))
    output.note(
        "Until it has finished, applying a manifest with a partition would hold the rest of this update."
    )


def undo(
    name: SetName,
    to_revision: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Default: the previous one.")
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Go back to an earlier template, or abort a canary. Replica counts are kept, except those of a group's
    cliques.
    """
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    edited = _edit(cluster, query, lambda pcs: edits.undo(pcs, to_revision))
    if not edited.has_changed:
        output.result(f"{title(edited.pcs)} already has the template of revision {edited.revision}")
        return
    output.result(
        f"{title(edited.pcs)} rolled back to revision {edited.revision} ({'; '.join(edited.changes)})"
    )
    is_abort = not to_revision and partitioned(edited.pcs["spec"]) and is_updating(edited.pcs)
    aborted = "The canary is aborted: only its pods are replaced. The partition stays."
    output.note(aborted if is_abort and not is_paused(edited.pcs) else _what_happens_next(edited.pcs))
    output.note("Correct your manifest too: applying it as it is would bring its template back.")


def restart(
    name: SetName,
    cliques: Annotated[
        list[str] | None,
        typer.Option("--clique", metavar="NAME", help="Only this clique of the template. Repeatable."),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this group of the template.")
    ] = None,
    replica: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Only this replica of --group.")
    ] = None,
    set_replica: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="The set replica that --replica is in, if there are several."),
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Replace the pods, as an update would."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    edited = _edit(cluster, query, lambda pcs: edits.restart(pcs, cliques or (), group, replica, set_replica))
    pcs, chosen = edited.pcs, edited.changes
    output.result(f"{title(pcs)} restarted ({', '.join(chosen)})")
    if replica is not None:
        output.note(
            "It is recreated within its group's maxUnavailable. "
            f"Follow it with `grove rollout status {_arguments(pcs)}`."
        )
        return
    for entry in pcs["spec"]["template"].get("podCliqueScalingGroups") or ():
        others = [member for member in entry["cliqueNames"] if member not in chosen]
        if 0 < len(others) < len(entry["cliqueNames"]) and not is_on_delete(pcs):
            output.note(f"Group {entry['name']} is replaced whole, so this includes {', '.join(others)}.")
    output.note(_what_happens_next(pcs))
    if LAST_APPLIED in pcs["metadata"].get("annotations", {}):
        output.warning(
            "the next `kubectl apply` will drop the restart's annotation, and so replace these pods again; "
            "`kubectl apply --server-side` and `grove apply` keep it"
        )


def pause(
    name: SetName, namespace: Namespace = None, context: Context = None, kubeconfig: Kubeconfig = None
) -> None:
    """Stop updates from replacing pods."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs, has_changed, *_ = _edit(cluster, query, edits.pause)
    if not has_changed:
        output.result(f"{title(pcs)} is already paused")
        return
    output.result(f"{title(pcs)} paused")
    step = "A step that has begun is finished. " if is_coherent(pcs) else ""
    output.note(
        f"{step}No pod is replaced by an update until `grove rollout resume {_arguments(pcs)}`. "
        "Scaling and recovery go on."
    )


def resume(
    name: SetName, namespace: Namespace = None, context: Context = None, kubeconfig: Kubeconfig = None
) -> None:
    """Continue a paused set's updates."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs, has_changed, *_ = _edit(cluster, query, edits.resume)
    if not has_changed:
        output.result(f"{title(pcs)} is not paused")
        if is_suspended(pcs):
            output.note(f"It is suspended: run `grove resume {_arguments(pcs)}` to start it.")
        return
    output.result(f"{title(pcs)} resumed")
    output.note(f"Any paused update continues. Follow it with `grove rollout status {_arguments(pcs)}`.")


def _edit(
    cluster: Cluster, query: Query, edit: Callable[[Object], edits.Steps[edits.Edited]]
) -> edits.Edited:
    (pcs,) = cluster.read(query)
    output.note(f"Updating on {cluster.server}")
    warn_of_revert(pcs)
    edited = edits.run(edit(pcs), cluster.client.request)
    if edited.warning:
        output.warning(edited.warning)
    return edited


def _arguments(pcs: Object) -> str:
    """Return the words that name the set in a suggested command."""
    return f"-n {namespace_of(pcs)} {name_of(pcs)}"


def _what_happens_next(pcs: Object) -> str:
    which = _arguments(pcs)
    if is_suspended(pcs):
        return f"The set is suspended: it has no pods until `grove resume {which}`."
    if is_on_delete(pcs):
        return "The strategy is OnDelete: each pod gets the change only when you delete it."
    if is_paused(pcs):
        return f"The set is paused: its pods are replaced after `grove rollout resume {which}`."
    kind = "Coherent" if is_coherent(pcs) else "rolling"
    if partitioned(pcs["spec"]):
        return (
            f"The pods that differ are replaced by a {kind} update, which stops at the set's partition until "
            f"`grove rollout promote {which}`."
        )
    return f"The pods that differ are replaced by a {kind} update. Follow it with `grove rollout status {which}`."
