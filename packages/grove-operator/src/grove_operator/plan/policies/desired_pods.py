"""The pods that one clique will have: scaling, replacement and the rollout, put together."""

from collections.abc import Container, Mapping
from random import Random

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Delete, Patch, Plan
from grove_operator.model.records import Object, Pod, PodClique
from grove_operator.plan.children import start_order
from grove_operator.plan.children.adoption import adopt_pods
from grove_operator.plan.children.claims import missing_claim, plan_claims, plan_surplus_claims
from grove_operator.plan.children.pod_manifest import FreeIndex, name_pods, why_unbuildable
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.children.pods import DesiredPods
from grove_operator.plan.disruption.pdb import within_budget
from grove_operator.plan.layout.anchor_shares import displaced, slot_of
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gang_assignment import GangId
from grove_operator.plan.layout.health import active_pods, is_surge_pod
from grove_operator.plan.layout.indices import lowest_free
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.sizes import scale_in_awaits_status
from grove_operator.plan.policies.pod_diff import Turnover, turnover
from grove_operator.plan.policies.recreate_replica import left_for_inspection
from grove_operator.plan.policies.rolling_update.standalone_clique import step_of_clique


def plan_pods(
    plan: Plan,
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
        if clique.name not in changing:
            _plan_clique(plan, replica, by_name, pods, revision, now, random)
        pods.lists_new_pods = not replica.state.is_failing(pods.create_cause.scope(f"{clique.name}-"))
        shares = (share for gang in gangs for share in gang.cliques if share.name == clique.name)
        for part in pods.divided(list(shares)) if clique.is_divided else [pods]:
            by_gang.get(part.clique.gang, []).append(part)
    return by_gang


def _plan_clique(
    plan: Plan,
    replica: Replica,
    gangs: Mapping[str, Gang],
    roster: DesiredPods,
    revision: Revision | None,
    now: float,
    random: Random,
) -> None:
    clique, live = roster.clique, roster.live
    if adopt_pods(plan, replica.snapshot, live) or scale_in_awaits_status(replica, clique):
        return
    pods = replica.cache.pods_of(live)
    real = [pod for pod in pods if not is_surge_pod(clique, pod)]
    spares = [pod for pod in pods if is_surge_pod(clique, pod)] if len(real) < len(pods) else []
    # Until the clique is patched, a replacement would be old again.
    is_patched = revision is not None and live.template_hash in revision.current(clique.template)
    taken = displaced(replica, clique) if is_patched and clique.group is None else []
    change = _turnover(clique, live, real, taken, now)
    if any(pod.finished for pod in change.remove) and left_for_inspection(replica, clique):
        failed = {pod.index for pod in change.remove if pod.finished and pod.index < clique.size}
        change.remove = [pod for pod in change.remove if not (pod.finished and pod.index in failed)]
        change.fill = [vacancy for vacancy in change.fill if vacancy.pod_index not in failed]
    # These stay on the roster until they are gone, so that the gang is rewritten once, with their replacements.
    leaving = taken + [
        pod
        for pod in change.keep
        if pod.awaits
        and (gang := gangs.get(_gang_of(replica, clique, pod)))
        and start_order.waits_in_vain(gang, pod)
    ]
    if replica.snapshot.capacity is None:  # Switched off since, so nothing else would free them of their pin.
        leaving += [pod for pod in change.keep if pod.is_steered and pod.is_unschedulable]
    rolled = []
    if clique.group is None and (live.is_updating or spares):
        rolled = _roll(plan, replica, roster, revision, change, spares, now)

    doomed = {pod.uid: pod for pod in change.remove + leaving + [pod for pod in rolled if not pod.ready]}
    serving = [pod for pod in rolled if pod.uid not in doomed]
    plan.add(*(_delete(live, pod) for pod in doomed.values()))
    plan.add(*within_budget(replica, clique, serving, [_delete(live, pod) for pod in serving], now))
    plan.add(*(_relabel(replica, clique, live, pod) for pod in change.keep))
    plan.requeue_at(change.deadline)
    roster.kept = change.keep
    fill = (
        _with_claims(plan, replica, roster, change, now)
        if replica.template.all_shared_claims
        else change.fill
    )
    if fill and not why_unbuildable(replica, live):
        roster.new = dict(zip(name_pods(replica, live, len(fill), random), fill, strict=True))


def _delete(clique: Object, pod: Pod) -> Delete:
    # One that is taken for not being Ready must not have become so since.
    cause = Cause(clique, "ERR_DELETE_POD", "PodDelete")
    return Delete(resource=kinds.POD, cause=cause, record=pod, require_version=pod.active and not pod.ready)


def _turnover(clique: Clique, live: PodClique, pods: list[Pod], taken: list[Pod], now: float) -> Turnover:
    """`taken` go anyway, so scaling in takes none in their stead. Their indices are free only once they are gone."""
    gone = {pod.uid for pod in taken}
    change = turnover(
        [pod for pod in pods if pod.uid not in gone],
        clique.size,
        ranked=bool(clique.group),
        template_hash=live.template_hash,
        now=now,
        reserved={pod.index for pod in taken},
    )
    if taken:
        change.fill = []
    return change


def _gang_of(replica: Replica, clique: Clique, pod: Pod) -> str:
    if not clique.is_divided:
        return clique.gang
    return replica.assignment.name_of(GangId(slot_of(replica, clique, pod.gang)))


def _with_claims(
    plan: Plan, replica: Replica, roster: DesiredPods, change: Turnover, now: float
) -> list[FreeIndex]:
    """Plans the clique's own claims, and returns the vacancies that have all of theirs."""
    snapshot, clique, live = replica.snapshot, roster.clique, roster.live
    if clique.template.shared_claims:
        # They follow the pods, whose indices may have gaps.
        indices = {pod.index for pod in change.keep} | {vacancy.pod_index for vacancy in change.fill}
        real = {pod.index for pod in change.keep if not is_surge_pod(clique, pod)}
        indices.update(lowest_free(real, clique.unsuspended_size - len(real)))
        plan_claims(
            plan, snapshot, replica.pcs, live, clique.template.shared_claims, [None, *sorted(indices)]
        )
        plan_surplus_claims(plan, snapshot, replica.pcs.name, live, indices, replica.index, now)
    return [vacancy for vacancy in change.fill if not missing_claim(replica, clique, vacancy.pod_index)]


def _roll(
    plan: Plan,
    replica: Replica,
    roster: DesiredPods,
    revision: Revision | None,
    change: Turnover,
    spares: list[Pod],
    now: float,
) -> list[Pod]:
    """Adds the spares to `change`, and returns the pods that the rollout takes."""
    clique, live = roster.clique, roster.live
    active = [pod for pod in spares if pod.active]
    step = step_of_clique(replica, clique, live, change.keep + active, revision, now) if revision else None
    surge = turnover(
        spares,
        0
        if replica.pcs.is_suspended
        else len({pod.index for pod in active}) + (step.more_spares if step else 0),
        ranked=False,
        template_hash=live.template_hash,
        now=now,
        reserved={*range(clique.size), *(pod.index for pod in change.keep + change.remove)},
    )
    change.keep += surge.keep
    change.remove += surge.remove
    change.fill += surge.fill
    plan.requeue_at(surge.deadline)
    plan.requeue_at(step.deadline if step else None)
    return step.replace + step.dismiss if step else []


def _relabel(replica: Replica, clique: Clique, live: PodClique, pod: Pod) -> Patch | None:
    wrong: dict[str, str | None] = {} if pod.is_watched else {labels.MANAGED_BY: labels.OPERATOR}
    if clique.group and pod.group_index != clique.offset + pod.index:
        wrong[labels.GROUP_POD_INDEX] = str(clique.offset + pod.index)
    if not replica.assignment.is_default and pod.gang != (gang := _gang_of(replica, clique, pod)):
        wrong[labels.POD_GANG] = gang
    if pod.is_surge and not is_surge_pod(clique, pod):
        wrong[labels.SPARE] = None
    if not wrong:
        return None
    body = {"metadata": {"labels": wrong}}
    return Patch(resource=kinds.POD, cause=Cause(live, "ERR_LABEL_POD"), record=pod, body=body)
