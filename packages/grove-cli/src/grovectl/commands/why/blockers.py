"""What the operator's own plan says holds an object up, turned into causes and links."""

import re
from functools import cache

from grove_api import kinds, labels
from grove_api.names import WAITER
from grove_operator.dryrun import Blocker, check_fit
from grovectl import workload
from grovectl.commands.why.causes import WAIT, Cause, Findings, Link, Reason
from grovectl.commands.why.context import CheckContext, awaits_node, spec_of, status_of
from grovectl.commands.why.dependencies import warn_of_second_budgets
from grovectl.names import resource_of, short_title
from grovectl.objects import Object, active, condition, label, name_of

# A gang's place in the queue depends on the operator's memory of other gangs, so it is read from its status.
_SCHEDULED_REASONS = {
    "InsufficientRoom": (Reason.NO_ROOM, "free or add nodes, or ask for less"),
    "WaitingInLine": (Reason.IN_LINE, "wait for the older gang, or give this set a higher priority"),
    "RetryBackOff": (
        Reason.BACK_OFF,
        "wait; if it repeats, read the gang's events for what refuses its pods",
    ),
    "Preempting": (Reason.PREEMPTING, "wait for the end of the preempted pods' grace period"),
    "RoomReserved": (Reason.ROOM_RESERVED, "wait for the end of their grace period"),
    "WaitingForVolume": (Reason.VOLUME, "create that claim, or check its StorageClass and provisioner"),
    "WaitingForTopology": (Reason.NO_TOPOLOGY, "`grove topology` shows the bindings and their levels"),
    "Released": (Reason.PENDING, "wait; if it lasts, check that kube-scheduler runs"),
}
_BEFORE_ROOM = ("Preempting", "RoomReserved", "WaitingForVolume", "WaitingForTopology")
"""With one of these reasons, the room that is free now is beside the point."""
_RECREATION_RELATIONS = {
    Reason.RANK_FAILURE: "shares its replica with",
    Reason.COUNTDOWN: "would be terminated with",
}


def _cause(blocker: Blocker, group_by: str | None = "") -> Cause:
    """Convert a blocker. By default, all blockers of one reason are shown as one cause."""
    return Cause(Reason(blocker.reason), blocker.detail or blocker.message, blocker.remedy, group_by)


def check_scheduling(ctx: CheckContext, pod: Object) -> Findings:
    """Say why a pod has no node: its gate waits for another gang or for old pods, or its gang does not fit."""
    if not awaits_node(pod):
        return
    if blocker := ctx.explainer.gate_blocker(pod):
        yield _cause(blocker)
        if Reason(blocker.reason) is Reason.BASE_GANG:
            if anchor := ctx.named(kinds.GANG, blocker.name):
                yield Link(
                    anchor, f"waits for the {'anchor' if workload.epoch_of(blocker.name) else 'base gang'}"
                )
            return
    gang = ctx.gang_of(pod)
    if gang and {"name": labels.SCHEDULING_GATE} in pod["spec"].get("schedulingGates", ()):
        yield Link(gang, "is scheduled together with")
    is_about_room = not gang or condition(gang, "Scheduled").get("reason") not in _BEFORE_ROOM
    if is_about_room and (misfit := _gangs_that_do_not_fit(ctx).get(label(pod, labels.POD_GANG))):
        cause = _cause(misfit, group_by=misfit.message)
        yield cause._replace(remedy=cause.remedy + _preemption_note(pod))
    elif gang:
        yield from _queued(gang, pod)


def _preemption_note(pod: Object) -> str:
    """Say what gang scheduling has done about a pod that lacks room, if it has marked the pod."""
    spec = pod["spec"]
    if not spec.get("schedulingGates") or condition(pod, "PodScheduled").get("reason") != "Unschedulable":
        return ""
    preemption = (
        "Its preemptionPolicy is Never"
        if spec.get("preemptionPolicy") == "Never"
        else f"At its priority of {spec.get('priority', 0)} it cannot preempt enough"
    )
    return (
        f". {preemption}, so it waits for new nodes: its pods are marked Unschedulable for a node autoscaler"
    )


@cache
def _gangs_that_do_not_fit(ctx: CheckContext) -> dict[str, Blocker]:
    if ctx.set_name:
        with ctx.checking("whether there is room"):
            return check_fit(ctx.fetch, ctx.namespace, ctx.set_name)
    return {}


def _queued(gang: Object, pod: Object) -> Findings:
    scheduled = condition(gang, "Scheduled")
    if scheduled.get("status") != "False" or scheduled.get("reason") not in _SCHEDULED_REASONS:
        return
    reason, remedy = _SCHEDULED_REASONS[scheduled["reason"]]
    # Once kube-scheduler has refused an ungated pod, its words say more.
    if reason is not Reason.PENDING or condition(pod, "PodScheduled").get("reason") != "Unschedulable":
        words = scheduled.get("message", "")
        remedy += _preemption_note(pod) if reason is Reason.NO_ROOM else ""
        group_by = re.sub(r"\d+", "", words) if reason is Reason.BACK_OFF else words
        yield Cause(reason, f"gang {name_of(gang)} is not placed yet: {words}", remedy, group_by)


def check_start_order(ctx: CheckContext, pod: Object) -> Findings:
    """Name the cliques and groups that a pod's waiter is waiting for."""
    statuses = status_of(pod).get("initContainerStatuses", ())
    if not active(pod) or not any(c["name"] == WAITER and "running" in c.get("state", {}) for c in statuses):
        return
    shares = {name_of(share.clique): share for share in ctx.shares[label(pod, labels.POD_GANG)]}
    for blocker in ctx.explainer.start_order_blockers(pod):
        yield _cause(blocker)
        if share := shares.get(blocker.name):
            yield from (Link(part, "starts after") for part in ctx.parts_of_share(share))
        elif other := ctx.named(
            kinds.GROUP if blocker.kind == kinds.GROUP.kind else kinds.CLIQUE, blocker.name
        ):
            yield Link(other, "starts after")


def check_recreation(ctx: CheckContext, obj: Object) -> Findings:
    """Report a failed rank, and the countdown to gang termination."""
    yield from map(_cause, ctx.explainer.recreation_blockers(obj))
    if obj is not ctx.subject:
        return
    # The subject may be healthy itself, and still be recreated with a part of its replica that is not.
    is_gang = resource_of(obj) is kinds.GANG
    for part in ctx.parts(obj) if is_gang else [obj]:
        for blocker in ctx.explainer.recreated_with(part):
            resource = kinds.GROUP if blocker.kind == kinds.GROUP.kind else kinds.CLIQUE
            reason, other = Reason(blocker.reason), ctx.named(resource, blocker.name)
            if other and not (is_gang and reason is Reason.RANK_FAILURE):
                yield Link(other, _RECREATION_RELATIONS[reason])


def check_disruption_budget(ctx: CheckContext, obj: Object) -> Findings:
    if not ctx.sees(kinds.POD) or not ctx.sees(kinds.CLIQUE):
        return
    # Whoever cannot evict a pod asks about that pod, so the subject's owners are checked too.
    for component in (obj, *ctx.owners(obj)) if obj is ctx.subject else (obj,):
        if (budget := ctx.explainer.disruption_budget(component)) is None:
            continue
        warn_of_second_budgets(ctx, component)
        if budget == 0:
            title = short_title(component)
            ctx.warnings[
                f"the disruption budget of {title} is 0, so every eviction of its pods gets a 429"
            ] = None
        elif blocker := ctx.explainer.budget_blocker(component):
            yield _cause(blocker, group_by=None)


def check_size(ctx: CheckContext, obj: Object) -> Findings:
    """Say what a set, a group, a clique or a gang lacks, though nothing is known to be wrong with it."""
    resource, title, size = resource_of(obj), short_title(obj), spec_of(obj).get("replicas", 0)
    if resource is kinds.GANG:
        phase = status_of(obj).get("phase") or "Pending"
        if phase != "Running" and not ctx.sees(kinds.CLIQUE):
            yield Cause(Reason.NOT_READY, f"{title} is {phase}", WAIT, "gang")
    elif resource not in (kinds.SET, kinds.GROUP, kinds.CLIQUE):
        return
    elif blocker := ctx.explainer.size_blocker(obj):
        yield _cause(blocker)
    elif resource is kinds.CLIQUE and (missing := ctx.missing_pods(obj)):
        yield Cause(Reason.INCOMPLETE, f"{title} lacks {missing} of its {size} pods", WAIT, "pods")
    elif ctx.sees(kinds.CLIQUE) and ctx.sees(kinds.GROUP) and ctx.explainer.lacks_children(obj):
        yield Cause(Reason.INCOMPLETE, f"{title} lacks some of its parts", WAIT, "parts")
    elif not ctx.sees(kinds.POD if resource is kinds.CLIQUE else kinds.CLIQUE):
        ready = status_of(obj).get("readyReplicas" if resource is kinds.CLIQUE else "availableReplicas", 0)
        if ready < size:
            message = f"{title} has {ready} of {size} replicas ready"
            yield Cause(Reason.NOT_READY, message, "ask again as someone who may list its parts", "unseen")
