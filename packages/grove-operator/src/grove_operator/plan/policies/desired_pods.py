"""Decides which pods each clique will have, by putting scaling, replacement and updates together."""

import math
from collections.abc import Container, Mapping
from random import Random

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Patch, Plan
from grove_operator.model.records import Pod, PodClique
from grove_operator.plan.children import volume_claims
from grove_operator.plan.children.adoption import adopt_pods
from grove_operator.plan.children.claims import (
    missing_claim,
    plan_claims,
    plan_surplus_claims,
)
from grove_operator.plan.children.leaders import set_leader_index
from grove_operator.plan.children.pod_manifest import (
    FreeIndex,
    name_pods,
    why_waiter_is_missing,
)
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.children.pods import DesiredPods
from grove_operator.plan.disruption.gate import Gate, Reason, delete_pod
from grove_operator.plan.layout.anchor_shares import displaced, gang_of_pod
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, is_surge_pod
from grove_operator.plan.layout.indices import lowest_free
from grove_operator.plan.layout.partition import partition_of, stable_labels
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, template_with_hash
from grove_operator.plan.layout.routing import routing_revision
from grove_operator.plan.layout.sizes import scale_in_awaits_status
from grove_operator.plan.layout.unit_revisions import missing_pod_hashes
from grove_operator.plan.policies.coherent_update.moves import pods_to_move
from grove_operator.plan.policies.pod_diff import PodDiff, diff_pods
from grove_operator.plan.policies.ranks import awaits_report
from grove_operator.plan.policies.recreate_replica import is_about_to_be_recreated, left_for_inspection
from grove_operator.plan.policies.replaced_pods import delete_or_keep, plan_kept_pods, plan_terminating_pods
from grove_operator.plan.policies.rolling_update.pod_revisions import assign_revisions, record_step
from grove_operator.plan.policies.rolling_update.standalone_clique import move_lost_pods, plan_clique_update
from grove_operator.plan.policies.rolling_update.step import Step
from grove_operator.plan.policies.stuck_pods import (
    REPORT_TIMEOUT_SECONDS,
    misdirected_pods,
    stuck_pods,
)


def plan_pods(
    plan: Plan,
    gate: Gate,
    replica: Replica,
    gangs: list[Gang],
    cliques: list[Clique],
    desired: list[DesiredGang],
    changing: Container[str],
    revision: Revision | None,
    now: float,
    random: Random,
) -> dict[str, list[DesiredPods]]:
    """Plans the pod deletes of these cliques, and returns the pods that each of the `desired` gangs will then have.

    The pods of the `changing` cliques are left as they are. Those cliques are about to be patched, and until then
    they could create or delete the wrong pods.
    """
    by_name = {gang.name: gang for gang in gangs}
    by_gang: dict[str, list[DesiredPods]] = {each.gang.name: [] for each in desired}
    for clique in cliques:
        if clique.live is None or not (clique.is_divided or clique.gang in by_gang):
            continue
        pods = DesiredPods(clique, clique.live, active_pods(replica, clique))
        kept = [] if clique.group else missing_pod_hashes(replica, clique)
        if clique.name not in changing:
            _plan_clique(plan, gate, replica, by_name, pods, kept, revision, now, random)
        if kept and move_lost_pods(gate, replica, clique, clique.live, revision, now):
            pods.new = {}
        pods.lists_new_pods = not replica.state.is_failing(pods.create_cause.scope(f"{clique.name}-"))
        shares = (share for gang in gangs for share in gang.cliques if share.name == clique.name)
        parts = pods.divided(list(shares)) if clique.is_divided else [pods]
        for part in parts:
            if part.new and not clique.group:
                assign_revisions(replica, part, kept)
            _plan_volumes(plan, replica, part)
            by_gang.get(part.clique.gang, []).append(part)
        if clique.is_divided and (record := record_step(replica, pods, parts, kept)):
            plan.add(record)
            for part in parts:
                part.new = {}
    return by_gang


def _plan_clique(
    plan: Plan,
    gate: Gate,
    replica: Replica,
    gangs: Mapping[str, Gang],
    desired: DesiredPods,
    kept: list[str],
    revision: Revision | None,
    now: float,
    random: Random,
) -> None:
    """Plans one clique's pod deletes and label patches, and fills in the pods that it keeps and creates."""
    clique, live = desired.clique, desired.live
    if adopt_pods(plan, replica.snapshot, replica.pcs, live) or scale_in_awaits_status(replica, clique):
        return
    plan_terminating_pods(plan, replica, live, now)
    plan_kept_pods(plan, replica, desired, now)
    pods = [pod for pod in replica.cache.pods_of(live) if not pod.replaced_at]
    ordinary = [pod for pod in pods if not is_surge_pod(clique, pod)]
    surge = [pod for pod in pods if is_surge_pod(clique, pod)] if len(ordinary) < len(pods) else []
    # Until the PodClique has the new template, a replacement pod would be old again.
    is_patched = revision is not None and live.template_hash in revision.current(clique.template)
    moving = displaced(replica, clique) if is_patched and clique.group is None else []
    diff = _diff(replica, clique, live, ordinary, moving, kept, now)

    # Pods that are replaced stay in `diff.keep` until they are gone, so that the PodGang is rewritten once, with
    # their replacements.
    stuck = stuck_pods(replica, clique, gangs, diff.keep, now)
    misdirected = misdirected_pods(
        plan, replica, clique, gangs, [*diff.keep, *(pod for pod in surge if pod.active)], now
    )
    stuck += [pod for pod in misdirected if pod not in stuck]
    reports_due = (pod.unreported_since + REPORT_TIMEOUT_SECONDS for pod in diff.keep)
    plan.requeue_at(min((due for due in reports_due if now < due < math.inf), default=None))
    step: Step[Pod | str] = Step()
    if clique.group is None and (live.is_updating or surge):
        step = plan_clique_update(plan, replica, clique, live, revision, diff, surge, now)
    if misdirected:
        diff.create = []  # A new pod would join the PodGroup that these are leaving.
    plan.add(*(delete_or_keep(replica, desired, pod, now) for pod in diff.delete))
    plan.add(*(delete_pod(live, pod, Reason.NEVER_RAN) for pod in stuck))
    leaving = {pod.uid for pod in diff.delete + stuck}
    due = pods_to_move(gate, replica, clique, revision) if moving and revision else []
    for wanted, reason in (due + step.replace, Reason.UPDATE), (step.remove_surge, Reason.SURGE_ENDED):
        deleted = gate.delete_pods(
            clique, live, [pod for pod in wanted if isinstance(pod, Pod) and pod.uid not in leaving], reason
        )
        leaving.update(pod.uid for pod in deleted)
    plan.add(*(_relabel(replica, clique, live, pod) for pod in diff.keep))
    plan.requeue_at(diff.requeue_time)

    desired.kept = diff.keep + [pod for pod in moving if pod.uid not in leaving]
    leader = set_leader_index(replica, clique, desired.kept)
    diff.create = [free._replace(is_set_leader=free.pod_index == leader) for free in diff.create]
    has_claims = replica.template.all_shared_claims or clique.template.is_removed
    free = _plan_claims(plan, replica, desired, diff, now) if has_claims else diff.create
    if free and not why_waiter_is_missing(replica, live):
        desired.new = dict(zip(name_pods(replica, live, len(free), random), free, strict=True))


def _diff(
    replica: Replica,
    clique: Clique,
    live: PodClique,
    pods: list[Pod],
    moving: list[Pod],
    kept: list[str],
    now: float,
) -> PodDiff:
    """Compares the ordinary pods with the clique's size.

    The `moving` pods are deleted anyway, so a scale-in deletes no others in their place. Their replacements take their
    indices, and so are created only once they are gone.
    """
    left_out = {pod.uid for pod in moving}
    partition = 0 if clique.group else partition_of(replica, clique)
    diff = diff_pods(
        [pod for pod in pods if pod.uid not in left_out],
        clique.size,
        are_ranks=bool(clique.group),
        template_hash=live.template_hash,
        now=now,
        reserved={pod.index for pod in moving},
        kept_hashes=kept,
        partition=partition,
        stable_hashes=stable_labels(replica, clique) if partition else (),
        preferred=_claimed_indices(replica, clique, pods),
    )
    if moving:
        diff.create = diff.create[: -len(moving)]
    if diff.create and is_about_to_be_recreated(replica, clique):
        diff.create = []
    if any(pod.finished for pod in diff.delete) and (
        left_for_inspection(replica, clique) or awaits_report(replica, clique)
    ):
        failed = {pod.index for pod in diff.delete if pod.finished and pod.index < clique.size}
        diff.delete = [pod for pod in diff.delete if not (pod.finished and pod.index in failed)]
        diff.create = [free for free in diff.create if free.pod_index not in failed]
    return diff


def _claimed_indices(replica: Replica, clique: Clique, pods: list[Pod]) -> set[int]:
    """Returns the indices at which a new pod finds volumes. Claims that a scale-in has left say nothing of that."""
    claimed = volume_claims.claimed_indices(replica, clique)
    if not claimed or "whenScaled" in clique.template.retention:
        return claimed
    return claimed.intersection(pod.index for pod in pods if not pod.active)


def _plan_volumes(plan: Plan, replica: Replica, pods: DesiredPods) -> None:
    """Creates the PersistentVolumeClaims of the new and the unscheduled pods, and holds back the new that lack one."""
    clique, by_hash = pods.clique, dict[str, list[int]]()
    for free in pods.new.values():
        by_hash.setdefault(free.template_hash or pods.live.template_hash, []).append(free.pod_index)
    for pod in (pod for pod in pods.kept if not pod.scheduled) if clique.template.volume_claims else ():
        by_hash.setdefault(pod.template_hash, []).append(pod.index)
    lacking = set()
    for template_hash, indices in by_hash.items():
        is_earlier = template_hash != pods.live.template_hash
        earlier = template_with_hash(replica, clique.template, template_hash) if is_earlier else None
        mounted = earlier.volume_claims if earlier else volume_claims.mounted_by(pods.live)
        lacking |= volume_claims.plan_missing(plan, replica, clique, pods.live, mounted, indices)
    if lacking:
        pods.new = {name: free for name, free in pods.new.items() if free.pod_index not in lacking}


def _plan_claims(
    plan: Plan, replica: Replica, desired: DesiredPods, diff: PodDiff, now: float
) -> list[FreeIndex]:
    """Plans the clique's own ResourceClaims, and returns the free indices for which every claim exists."""
    snapshot, clique, live = replica.snapshot, desired.clique, desired.live
    if clique.template.shared_claims:
        # The claims follow the pods, whose indices may have gaps. A suspended clique keeps its claims.
        indices = {pod.index for pod in diff.keep} | {free.pod_index for free in diff.create}
        ordinary = {pod.index for pod in diff.keep if not is_surge_pod(clique, pod)}
        indices.update(lowest_free(ordinary, clique.unsuspended_size - len(ordinary)))
        plan_claims(
            plan, snapshot, replica.pcs, live, clique.template.shared_claims, [None, *sorted(indices)], now
        )
        plan_surplus_claims(plan, snapshot, replica.pcs.name, live, indices, replica.index, now)
    return [free for free in diff.create if not missing_claim(replica, clique, free.pod_index)]


def _relabel(replica: Replica, clique: Clique, live: PodClique, pod: Pod) -> Patch | None:
    """Returns the patch that corrects those labels of a running pod which can go out of date."""
    wrong: dict[str, str | None] = {} if pod.has_managed_by else {labels.MANAGED_BY: labels.OPERATOR}
    if not pod.is_watched:
        wrong[labels.CLIQUE] = live.name
    if clique.group and pod.group_index != clique.offset + pod.index:
        wrong[labels.GROUP_POD_INDEX] = str(clique.offset + pod.index)
    may_move = not replica.assignment.is_default or (clique.group and pod.scheduled)
    if may_move and pod.gang != (gang := gang_of_pod(replica, clique, pod)):
        wrong[labels.POD_GANG] = gang
    if not pod.has_routing_revision and (routing := routing_revision(replica, clique, pod.template_hash)):
        wrong[labels.ROUTING_REVISION] = routing
    if pod.is_surge and not is_surge_pod(clique, pod):
        wrong[labels.SPARE] = None
    if not wrong:
        return None
    return Patch(
        resource=kinds.POD,
        cause=Cause(live, "ERR_LABEL_POD"),
        record=pod,
        body={"metadata": {"labels": wrong}},
    )
