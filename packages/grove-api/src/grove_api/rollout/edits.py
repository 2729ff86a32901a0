"""Pauses, resumes, promotes, restarts and undoes the update of a set, without doing I/O.

Each edit is a generator that yields requests and is sent their answers. `run` and `run_async` carry one out.
"""

import copy
from collections.abc import Awaitable, Callable, Collection, Generator
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from grove_api import kinds, labels, names
from grove_api._json import entries, mapping
from grove_api.errors import ConflictError, GroveError, bad_request
from grove_api.parts import parts_selector
from grove_api.rollout.history import (
    GROUPS,
    RESTARTED_AT,
    Json,
    changes,
    find_revision,
    live_template,
    read_history,
)
from grove_api.rollout.ownership import give_fields_back
from grove_api.rollout.undo import (
    difference,
    is_updating,
    partitioned,
    previous_revision,
    restored,
    template_to_write,
    without_partitions,
)


class Request(NamedTuple):
    method: str
    path: str
    params: Json | None = None
    body: Json | None = None


_T = TypeVar("_T")
Steps = Generator[Request, Json, _T]

# These are the field managers in `managedFields`.
_MANAGER, _UNDO_MANAGER, _PROMOTE_MANAGER = "grove-rollout", "grove-undo", "grove-promote"
_ATTEMPTS = 20


class Edited(NamedTuple):
    pcs: Json
    """The set as it is stored now."""
    has_changed: bool = True
    revision: int = 0
    """The revision that an undo went back to."""
    changes: Collection[str] = ()
    """What an undo has changed, or the cliques that a restart replaces."""
    warning: str = ""


def run(steps: Steps[_T], send: Callable[..., Json]) -> _T:
    """Carry out an edit. `send` is a client's `request`."""
    try:
        request = next(steps)
        while True:
            try:
                answer = send(request.method, request.path, params=request.params, body=request.body)
            except GroveError as error:
                request = steps.throw(error)
            else:
                request = steps.send(answer)
    except StopIteration as end:
        result: _T = end.value
        return result


async def run_async(steps: Steps[_T], send: Callable[..., Awaitable[Json]]) -> _T:
    """Carry out an edit with an async client's `request`."""
    try:
        request = next(steps)
        while True:
            try:
                answer = await send(request.method, request.path, params=request.params, body=request.body)
            except GroveError as error:
                request = steps.throw(error)
            else:
                request = steps.send(answer)
    except StopIteration as end:
        result: _T = end.value
        return result


def pause(pcs: Json) -> Steps[Edited]:
    """Set `updateStrategy.paused`. A set under OnDelete is refused, as it has nothing to pause."""
    strategy = mapping(pcs, "spec", "updateStrategy")
    if strategy.get("paused"):
        return Edited(pcs, has_changed=False)
    if strategy.get("type") == "OnDelete":
        raise bad_request(
            f"{_subject(pcs)} has the strategy OnDelete, so there is nothing to pause: just delete no pods"
        )
    return Edited(
        (yield from _patch(pcs, _MANAGER, lambda _: {"spec": {"updateStrategy": {"paused": True}}}))
    )


def resume(pcs: Json) -> Steps[Edited]:
    """Remove `updateStrategy.paused`."""
    if not mapping(pcs, "spec", "updateStrategy").get("paused"):
        return Edited(pcs, has_changed=False)
    # The field is removed, so that we own nothing which a manifest could conflict with.
    return Edited(
        (yield from _patch(pcs, _MANAGER, lambda _: {"spec": {"updateStrategy": {"paused": None}}}))
    )


def promote(pcs: Json) -> Steps[Edited]:
    """Remove every partition. Without an update they stay, because they are then meant for the next one."""
    spec = without_partitions(pcs["spec"])
    reported = (
        each.get("observedGeneration")
        for each in entries(mapping(pcs, "status"), "conditions")
        if each["type"] == "UpdateInProgress"
    )
    if spec != pcs["spec"] and not is_updating(pcs) and pcs["metadata"]["generation"] not in reported:
        raise ConflictError(
            409,
            "Conflict",
            f"the operator has not reported on the latest edit of {_subject(pcs)} yet: try again later",
        )
    if spec == pcs["spec"] or not is_updating(pcs):
        return Edited(pcs, has_changed=False)
    return (yield from _patch_for_applier(pcs, _PROMOTE_MANAGER, {"spec": difference(pcs["spec"], spec)}))


def undo(pcs: Json, to_revision: int | None) -> Steps[Edited]:
    """Write the template of `to_revision`, or of the previous revision if that is None or 0."""
    namespace, name = pcs["metadata"]["namespace"], pcs["metadata"]["name"]
    selector = {"labelSelector": parts_selector(kinds.REVISION, name)}
    listed = yield Request("GET", kinds.REVISION.path(namespace), selector)
    revisions = read_history(pcs, listed["items"] or ())
    revision = (
        find_revision(revisions, to_revision, name) if to_revision else previous_revision(pcs, revisions)
    )
    if not (differences := changes(live_template(pcs), restored(pcs, revision.readable()))):
        return Edited(pcs, has_changed=False, revision=revision.number)
    spec = pcs["spec"] | {"template": template_to_write(pcs, revision.readable())}
    # A partition that is set for the next canary must not leave most of the pods on what is being taken back.
    starts_update = not is_updating(pcs) and revision.generation_hash != mapping(pcs, "status").get(
        "currentGenerationHash"
    )
    if starts_update and partitioned(spec):
        spec, differences = without_partitions(spec), [*differences, "partition removed"]
    edited = yield from _patch_for_applier(pcs, _UNDO_MANAGER, {"spec": difference(pcs["spec"], spec)})
    return edited._replace(revision=revision.number, changes=differences)


def restart(
    pcs: Json, cliques: Collection[str], group: str | None, replica: int | None, set_replica: int | None
) -> Steps[Edited]:
    """Restart one replica of a group, or else these cliques and the group's members. With neither, all cliques."""
    template = copy.deepcopy(pcs["spec"]["template"])
    members = {each["name"]: each["cliqueNames"] for each in entries(template, GROUPS)}
    known = [entry["name"] for entry in template["cliques"]]
    if group is not None and group not in members:
        remedy = f"choose from {', '.join(members)}" if members else "it has only standalone cliques"
        raise bad_request(f"{_subject(pcs)} has no group {group}: {remedy}")
    if unknown := [clique for clique in cliques if clique not in known]:
        raise bad_request(f"{_subject(pcs)} has no clique {unknown[0]}: choose from {', '.join(known)}")
    if replica is not None or set_replica is not None:
        if group is None or replica is None or cliques:
            raise bad_request("to restart one replica, name its group and its index, and no clique")
        return (yield from _restart_replica(pcs, group, replica, set_replica))
    named = {*cliques, *members.get(group or "", ())}
    chosen = [clique for clique in known if not named or clique in named]
    # With whole seconds, a second restart right after the first would change nothing.
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    for entry in template["cliques"]:
        if entry["name"] in chosen:
            entry["annotations"] = (entry.get("annotations") or {}) | {RESTARTED_AT: now}
    patch = {"spec": {"template": {"cliques": template["cliques"]}}}
    return Edited((yield from _patch(pcs, _MANAGER, lambda _: dict(patch))), changes=chosen)


def pending_restarts(pcs: Json, cliques: Collection[Json]) -> list[str]:
    """Return the entries of the set's annotation that name one of these PodCliques, and so are still to be done."""
    existing = {_restart_entry(each) for each in cliques if "deletionTimestamp" not in each["metadata"]}
    asked = mapping(pcs, "metadata", "annotations").get(labels.RESTART_REPLICAS, "").split(",")
    return [entry for entry in asked if entry in existing]


def _restart_replica(pcs: Json, group: str, replica: int, set_replica: int | None) -> Steps[Edited]:
    namespace, name = pcs["metadata"]["namespace"], pcs["metadata"]["name"]
    selector = {"labelSelector": f"{parts_selector(kinds.CLIQUE, name)},{labels.GROUP}"}
    listed = (yield Request("GET", kinds.CLIQUE.path(namespace), selector))["items"] or []
    live = [
        (each["metadata"]["labels"], each) for each in listed if "deletionTimestamp" not in each["metadata"]
    ]
    indices = sorted(
        {own.get(labels.SET_REPLICA_INDEX, "") for own, _ in live} - {""}, key=lambda text: (len(text), text)
    )
    if set_replica is None and len(indices) > 1:
        raise bad_request(
            f"{_subject(pcs)} has several replicas: name the set replica too, one of {', '.join(indices)}"
        )
    group_name = names.group(name, int(next(iter(indices), 0)) if set_replica is None else set_replica, group)
    by_index = {
        own.get(labels.GROUP_REPLICA_INDEX): each for own, each in live if own[labels.GROUP] == group_name
    }
    if str(replica) not in by_index:
        raise bad_request(
            f"group {group_name} has no replica {replica}: `grove tree {name}` shows those that it has"
        )

    def edit(latest: Json) -> Json:
        asked = dict.fromkeys([*pending_restarts(latest, listed), _restart_entry(by_index[str(replica)])])
        return {"metadata": {"annotations": {labels.RESTART_REPLICAS: ",".join(asked)}}}

    return Edited((yield from _patch(pcs, _MANAGER, edit)), changes=[f"replica {replica} of {group_name}"])


def _restart_entry(clique: Json) -> str:
    return f"{clique['metadata']['name']}/{clique['metadata']['uid']}"


def _patch_for_applier(pcs: Json, manager: str, patch: Json) -> Steps[Edited]:
    """Send a patch, and then give its fields to the tool that applies the set."""
    pcs = yield from _patch(pcs, manager, lambda _: dict(patch))
    try:
        return Edited((yield from _patch(pcs, manager, lambda latest: give_fields_back(latest, manager))))
    except GroveError as error:
        name = pcs["metadata"]["name"]
        return Edited(
            pcs, warning=f"the next server-side apply of {name} may need --force-conflicts: {error}"
        )


def _patch(pcs: Json, manager: str, edit: Callable[[Json], Json | None]) -> Steps[Json]:
    """Send the patch that `edit` makes of the set, if any, and return the set as stored.

    The patch goes only over the spec that was read. A conflict with the operator's status writes is retried.
    """
    namespace, name = pcs["metadata"]["namespace"], pcs["metadata"]["name"]
    path, params = kinds.SET.path(namespace, name), {"fieldManager": manager, "fieldValidation": "Strict"}
    for _ in range(_ATTEMPTS):
        if (body := edit(pcs)) is None:
            return pcs
        body["metadata"] = body.get("metadata", {}) | {"resourceVersion": pcs["metadata"]["resourceVersion"]}
        try:
            return (yield Request("PATCH", path, params, body))
        except ConflictError:
            before = pcs
            pcs = yield Request("GET", path)
            if any(before["metadata"][key] != pcs["metadata"][key] for key in ("uid", "generation")):
                break
    raise ConflictError(
        409, "Conflict", f"PodCliqueSet {namespace}/{name} was changed meanwhile: look at it, and try again"
    )


def _subject(pcs: Json) -> str:
    return f"PodCliqueSet {pcs['metadata']['name']}"
