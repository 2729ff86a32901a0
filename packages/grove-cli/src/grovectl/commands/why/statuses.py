"""What objects say of themselves: errors, updates, topology conditions, deletion and suspension.

These depend on the operator's configuration or on the API server's answers, so a dry run could not work them out.
"""

import re
from collections.abc import Iterator
from functools import cache

from grove_api import kinds, labels, refusals
from grovectl import workload
from grovectl.commands.why.causes import Cause, Findings, Link, Reason
from grovectl.commands.why.context import CheckContext, is_ready, spec_of, status_of
from grovectl.commands.why.dependencies import missing_shared_templates
from grovectl.names import resource_of, short_title
from grovectl.objects import Object, condition, is_reported, label, name_of, terminating

# These codes are no failed writes, but decisions of the operator.
_BRAKES = {
    "ERR_BRAKES_HALTED": (Reason.HALTED, "have an administrator turn brakes.halt off, or fix the pods"),
    "ERR_TERMINATION_RATE_LIMITED": (
        Reason.RATE_LIMITED,
        "wait for its turn, or have an administrator raise brakes.maxTerminations",
    ),
}
_DECISIONS = _BRAKES | {
    "ERR_RECOVERY_LIMIT": (
        Reason.RECOVERY_LIMIT,
        "inspect the replica's pods; then correct the template, or raise recovery.limit",
    )
}
_OPERATORS_REMEDY = re.compile(r"^(cannot \w+ \S+ \S+) \([^)]*\):")
_QUOTA = re.compile(r"exceeded quota: [^,\s]+")

_TOPOLOGY_CONDITIONS = {
    kinds.SET: ("TopologyLevelsUnavailable", "compare its topologyConstraint with `grove topology`"),
    kinds.TOPOLOGY_BINDING: (
        "SchedulerTopologyDrift",
        "see its status.schedulerTopologyStatuses, and make them agree",
    ),
}


def check_suspension(ctx: CheckContext, obj: Object) -> Findings:
    if obj is ctx.subject and ctx.pcs and not terminating(ctx.pcs):
        remedy = f"run `grove resume -n {ctx.namespace} {ctx.set_name}`"
        yield Cause(Reason.SUSPENDED, f"{short_title(ctx.pcs)} is suspended, so it has no pods", remedy)


def check_deletion(ctx: CheckContext, obj: Object) -> Findings:
    # Only the subject counts: parts come and go in every update, and an object that lacks one says so itself.
    if obj is not ctx.subject or not terminating(obj):
        return
    if finalizers := ", ".join(obj["metadata"].get("finalizers") or ()):
        message = f"it is being deleted, and is held by the finalizers {finalizers}"
        yield Cause(Reason.TERMINATING, message, "wait; if it lasts, check the controllers that own them")
    else:
        yield Cause(Reason.TERMINATING, "it is being deleted", "wait; if it lasts, check its node")


def check_topology(ctx: CheckContext, obj: Object) -> Findings:
    """Look for topology constraints that are ignored, and for a binding that a scheduler disagrees with."""
    if resource_of(obj) in _TOPOLOGY_CONDITIONS:
        kind, remedy = _TOPOLOGY_CONDITIONS[resource_of(obj)]
        if (found := condition(obj, kind)).get("status") in ("True", "Unknown"):
            yield Cause(Reason.TOPOLOGY, found.get("message") or found.get("reason", kind), remedy)


def check_update(ctx: CheckContext, obj: Object) -> Findings:
    """Report an update that is halted, paused, held, stalled or still running."""
    # A set or a group speaks for its parts, so only the subject is asked.
    if obj is not ctx.subject:
        return
    updating, progress = condition(obj, "UpdateInProgress"), status_of(obj).get("updateProgress") or {}
    has_begun = "updateStartedAt" in progress and "updateEndedAt" not in progress
    if not (updating["status"] != "False" if updating else has_begun):
        return
    yield from _gangs_in_flight(ctx, obj)
    words = workload.update_summary(obj) or f"it began at {progress.get('updateStartedAt')}"
    which = f"-n {ctx.namespace} {ctx.set_name}"
    is_halted = any(
        condition(o, "UpdateInProgress").get("reason") == "Halted" for o in (obj, *ctx.owners(obj))
    )
    if is_halted:
        message = "the rollout is halted, like every other in the cluster"
        yield Cause(Reason.ROLLOUT_HALTED, message, "have an administrator turn brakes.halt off")
    if ctx.pcs and workload.is_paused(ctx.pcs):
        yield Cause(Reason.PAUSED, "the rollout is paused", f"run `grove rollout resume {which}`")
    elif is_halted:
        return
    elif updating.get("reason") == "Paused":
        remedy = f"run `grove rollout promote {which}`, or abort it with `grove rollout undo {which}`"
        yield Cause(Reason.PAUSED, words.partition(";")[0], remedy)
    elif updating.get("reason") == "ProgressDeadlineExceeded":
        remedy = f"correct the template, or run `grove rollout undo {which}`"
        yield Cause(Reason.STALLED, f"the rollout has stalled: {words}", remedy)
    else:
        remedy = (
            f"follow it with `grove tree --watch {which}`, or take it back with `grove rollout undo {which}`"
        )
        yield Cause(Reason.UPDATING, f"a rollout is under way: {words}", remedy)


def _gangs_in_flight(ctx: CheckContext, obj: Object) -> Iterator[Link]:
    """Link to the gangs of a Coherent step. What holds the step up may be in another clique or group."""
    in_flight = workload.epochs_in_flight(ctx.pcs) if ctx.pcs else []
    for gang in ctx.all(kinds.GANG) if in_flight else ():
        replica = label(gang, labels.SET_REPLICA_INDEX)
        concerns_obj = label(obj, labels.SET_REPLICA_INDEX) in ("", replica)
        if concerns_obj and (replica, workload.epoch_of(name_of(gang))) in in_flight:
            yield Link(gang, "has a step that waits for")


def check_errors(ctx: CheckContext, obj: Object) -> Findings:
    """Report `status.lastErrors`: quotas, refusals by admission, brakes and all the rest."""
    # From a part of the set, the walk does not come past the owners, whose errors may concern that part.
    owners = [] if ctx.subject is ctx.pcs else [*ctx.owners(obj)]
    lacks_pods = resource_of(obj) is kinds.CLIQUE and ctx.missing_pods(obj)
    for holder in (obj, *owners) if lacks_pods else (obj,):
        for code, description in _own_errors(ctx, holder):
            if _errors_are_stale(ctx):
                ctx.notes[
                    f"the Go operator never clears errors, and this one seems outdated: {description}"
                ] = None
            elif code == "ERR_LEFTOVER_PODS":  # Those pods hold nothing of the set back.
                ctx.notes[description] = None
            elif code.endswith("_RESOURCE_CLAIM") and (missing := missing_shared_templates(ctx)):
                yield from missing
            else:
                yield _cause_of_error(holder, code, description)
    if status_of(obj).get("terminationDueAt") or status_of(obj).get("rankFailure"):
        for owner in owners:
            yield from (
                _cause_of_error(owner, *error) for error in _own_errors(ctx, owner) if error[0] in _BRAKES
            )


def _errors(obj: Object) -> list[tuple[str, str]]:
    return [
        (each.get("code", ""), each.get("description", "")) for each in status_of(obj).get("lastErrors") or ()
    ]


def _own_errors(ctx: CheckContext, obj: Object) -> Iterator[tuple[str, str]]:
    """Yield codes and descriptions, but for those that a set or a group only repeats from its parts."""
    for error in _errors(obj):
        below = [*ctx.all(kinds.GROUP), *ctx.all(kinds.CLIQUE)] if obj is ctx.pcs else ctx.parts(obj)
        if not any(error in _errors(part) for part in below):
            yield error


@cache
def _errors_are_stale(ctx: CheckContext) -> bool:
    """Say whether the set is wholly ready under the Go operator, which writes no condition `Available`."""

    def is_complete(clique: Object) -> bool:
        sees_pods = ctx.sees(kinds.POD)
        ready = (
            sum(map(is_ready, ctx.parts(clique))) if sees_pods else status_of(clique).get("readyReplicas", 0)
        )
        return bool(ready >= spec_of(clique).get("replicas", 0))

    pcs = ctx.pcs
    return (
        pcs is not None
        and is_reported(pcs)
        and not condition(pcs, "Available")
        and status_of(pcs).get("availableReplicas", 0) >= spec_of(pcs).get("replicas", 0)
        and all(map(is_complete, ctx.all(kinds.CLIQUE)))
    )


def _cause_of_error(holder: Object, code: str, description: str) -> Cause:
    # The errors of different replicas differ only in their names and indices.
    anonymous = re.sub(rf"{re.escape(name_of(holder))}[-\w*]*", "", description)
    group_by = quota[0] if (quota := _QUOTA.search(description)) else anonymous
    if code in _DECISIONS:
        reason, remedy = _DECISIONS[code]
        return Cause(reason, description, remedy, group_by)
    # Both operators pass on the API server's words in `status.lastErrors`.
    if known := refusals.remedy_for(description):
        reason = Reason.QUOTA if refusals.QUOTA in description else Reason.REFUSED
        return Cause(reason, _OPERATORS_REMEDY.sub(r"\1:", description), known, group_by)
    remedy = "fix that, and the operator retries by itself; its log has more"
    return Cause(Reason.ERROR, f"{code}: {description}", remedy, code + group_by)
