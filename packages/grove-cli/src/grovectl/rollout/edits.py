"""`grove rollout undo`, `restart`, `pause` and `resume`."""

import copy
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from grove_api import ConflictError, GroveClient, GroveError
from grovectl import managers, output, workloads
from grovectl.errors import CommandError
from grovectl.rollout.ownership import UNDO_MANAGER, handed_back
from grovectl.rollout.revisions import RESTARTED_AT, changes, history_of, numbered, template_of
from grovectl.workloads import Object, name_of

_MANAGER = "grove-rollout"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_ATTEMPTS = 20


def undo(client: GroveClient, namespace: str, name: str, *, to_revision: int) -> None:
    """`to_revision` 0 is the latest that differs from the live template."""
    pcs = _read(client, namespace, name)
    history, live = history_of(client, pcs), template_of(pcs)
    if to_revision:
        revision = numbered(history, to_revision, name)
    elif earlier := [revision for revision in history if not revision.matches(live)]:
        revision = earlier[-1]
    else:
        raise CommandError(f"PodCliqueSet {name} has no earlier revision: apply the manifest that you want")
    old = revision.readable()
    if old["cliques"].keys() != live["cliques"].keys():
        raise CommandError(
            f"revision {revision.number} has other cliques than PodCliqueSet {name}: choose another revision"
        )
    if revision.matches(live):
        output.result(f"{_title(pcs)} already has the template of revision {revision.number}")
        return

    cliques = copy.deepcopy(pcs["spec"]["template"]["cliques"])
    for entry in cliques:
        fields = old["cliques"][entry["name"]]
        entry["spec"]["podSpec"] = fields["podSpec"]
        for key in ("labels", "annotations"):
            entry.pop(key, None)
            if fields[key]:
                entry[key] = fields[key]
    template = {"cliques": cliques, "priorityClassName": old["priorityClassName"] or None}
    pcs = _patch(client, pcs, UNDO_MANAGER, lambda _: {"spec": {"template": template}})
    output.result(
        f"{_title(pcs)} rolled back to revision {revision.number} ({'; '.join(changes(live, old))})"
    )
    try:
        _patch(client, pcs, UNDO_MANAGER, _hand_back)
    except (GroveError, CommandError) as error:
        output.warning(f"the next server-side apply of {name} may need --force-conflicts: {error}")
    output.note(_outlook(pcs))
    output.note("Correct your manifest too: applying it as it is would bring its template back.")


def restart(client: GroveClient, namespace: str, name: str, *, cliques: Sequence[str]) -> None:
    pcs = _read(client, namespace, name)
    entries = copy.deepcopy(pcs["spec"]["template"]["cliques"])
    known = [entry["name"] for entry in entries]
    if unknown := [clique for clique in cliques if clique not in known]:
        raise CommandError(f"PodCliqueSet {name} has no clique {unknown[0]}: choose from {', '.join(known)}")
    chosen = [clique for clique in known if clique in cliques or not cliques]
    # Finer than seconds, or a second restart right after the first would change nothing.
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    for entry in entries:
        if entry["name"] in chosen:
            entry["annotations"] = (entry.get("annotations") or {}) | {RESTARTED_AT: now}
    pcs = _patch(client, pcs, _MANAGER, lambda _: {"spec": {"template": {"cliques": entries}}})
    output.result(f"{_title(pcs)} restarted ({', '.join(chosen)})")
    for group in pcs["spec"]["template"].get("podCliqueScalingGroups") or ():
        others = [member for member in group["cliqueNames"] if member not in chosen]
        if 0 < len(others) < len(group["cliqueNames"]) and not workloads.is_on_delete(pcs):
            output.note(f"Group {group['name']} is replaced whole, so this includes {', '.join(others)}.")
    output.note(_outlook(pcs))
    if _LAST_APPLIED in pcs["metadata"].get("annotations", {}):
        output.warning(
            "the next `kubectl apply` will drop the restart's annotation, and so replace these pods again; "
            "`kubectl apply --server-side` and `grove apply` keep it"
        )


def set_paused(client: GroveClient, namespace: str, name: str, *, paused: bool) -> None:
    pcs = _read(client, namespace, name)
    if workloads.is_paused(pcs) == paused:
        output.result(f"{_title(pcs)} is {'already' if paused else 'not'} paused")
        if not paused and workloads.is_suspended(pcs):
            output.note(f"It is suspended, which `grove resume {name}` ends.")
        return
    if paused and workloads.is_on_delete(pcs):
        raise CommandError(
            f"PodCliqueSet {name} has the strategy OnDelete, so there is nothing to pause: just delete no pods"
        )
    # Resuming removes the field, so that we own nothing which a manifest could conflict with.
    _patch(client, pcs, _MANAGER, lambda _: {"spec": {"updateStrategy": {"paused": paused or None}}})
    output.result(f"{_title(pcs)} {'paused' if paused else 'resumed'}")
    step = "A step that has begun is carried out. " if workloads.is_coherent(pcs) else ""
    output.note(
        f"{step}No pod is taken for an update until `grove rollout resume {name}`. Scaling and recovery go on."
        if paused
        else f"Any update that was held goes on. Follow it with `grove rollout status {name}`."
    )


def _read(client: GroveClient, namespace: str, name: str) -> Object:
    pcs = workloads.read_set(client, namespace, name)
    output.note(f"Updating on {client.server}")
    managers.warn_of_revert(_title(pcs), pcs)
    return pcs


def _hand_back(pcs: Object) -> Object | None:
    entries = handed_back(pcs["metadata"].get("managedFields", []))
    return {"metadata": {"managedFields": entries}} if entries else None


def _patch(client: GroveClient, pcs: Object, manager: str, edit: Callable[[Object], Object | None]) -> Object:
    """Write only over the spec that was read. The operator's status writes are no reason to give up."""
    namespace, name = pcs["metadata"]["namespace"], name_of(pcs)
    params = {"fieldManager": manager, "fieldValidation": "Strict"}
    for _ in range(_ATTEMPTS):
        if (body := edit(pcs)) is None:
            return pcs
        body["metadata"] = body.get("metadata", {}) | {"resourceVersion": pcs["metadata"]["resourceVersion"]}
        try:
            return client.request("PATCH", workloads.set_path(namespace, name), params=params, body=body)
        except ConflictError:
            before, pcs = pcs, workloads.read_set(client, namespace, name)
            if any(before["metadata"][key] != pcs["metadata"][key] for key in ("uid", "generation")):
                break
    raise CommandError(f"PodCliqueSet {namespace}/{name} was changed meanwhile: look at it, and try again")


def _outlook(pcs: Object) -> str:
    name = name_of(pcs)
    if workloads.is_suspended(pcs):
        return f"The set is suspended: it has no pods until `grove resume {name}`."
    if workloads.is_on_delete(pcs):
        return "The strategy is OnDelete: each pod takes the change only when you delete it."
    if workloads.is_paused(pcs):
        return f"The set is paused: its pods are replaced after `grove rollout resume {name}`."
    kind = "Coherent" if workloads.is_coherent(pcs) else "rolling"
    return (
        f"The pods that differ are replaced by a {kind} update. Follow it with `grove rollout status {name}`."
    )


def _title(pcs: Object) -> str:
    return f"podcliqueset.grove.io/{name_of(pcs)}"
