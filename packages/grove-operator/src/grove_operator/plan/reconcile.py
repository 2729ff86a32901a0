"""The entry points: for one unit, what to write, and then what to report."""

from random import Random

from grove_api import kinds
from grove_operator.model.actions import Blocked, Cause, Plan, StatusPatch, StatusPlan
from grove_operator.model.keys import (
    BindingKey,
    FinalizerKey,
    GangSchedulingKey,
    Key,
    ReplicaKey,
    ScaledGangKey,
    SetKey,
)
from grove_operator.model.records import PodCliqueSet, TopologyBinding
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children import compute_domain, finalizers
from grove_operator.plan.children.adoption import adopt_children
from grove_operator.plan.children.claims import plan_claims
from grove_operator.plan.children.gates import wake_scaled_gangs
from grove_operator.plan.children.hpa import autoscalers_exist, plan_autoscalers
from grove_operator.plan.children.podgroup import scheduling_of
from grove_operator.plan.children.pods import cliques_of, plan_gangs, remove_surplus_gangs
from grove_operator.plan.children.rbac import plan_access
from grove_operator.plan.children.scaling_group import plan_groups
from grove_operator.plan.children.service import has_begun, plan_scale, repair_service
from grove_operator.plan.children.topology_binding import plan_binding
from grove_operator.plan.disruption.pdb import plan_budgets
from grove_operator.plan.disruption.recreation import plan_recreations
from grove_operator.plan.gang_scheduling.forming import forming_cliques, is_admitted
from grove_operator.plan.gang_scheduling.queue import plan_admission
from grove_operator.plan.layout.gang_assignment import IN_BASE
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.limits import LIMIT_EXCEEDED
from grove_operator.plan.layout.owner_mapping import live_set, locate
from grove_operator.plan.layout.replica import Gang, Replica
from grove_operator.plan.layout.revisions import Revision, announced_revision, plan_revisions, stored_revision
from grove_operator.plan.policies.coherent_update.steps import plan_map, plan_moves
from grove_operator.plan.policies.gang_termination import plan_recovery
from grove_operator.plan.policies.rolling_update import replica_order
from grove_operator.plan.policies.rolling_update.progress import requeue_at_progress_deadlines
from grove_operator.plan.policies.rolling_update.scaling_group import plan_group_rollout
from grove_operator.plan.status.podclique import clique_status
from grove_operator.plan.status.podcliqueset import invalid_set_status, set_status
from grove_operator.plan.status.podgang import gang_status
from grove_operator.plan.status.scaling_group import group_status
from grove_operator.plan.status.topology_binding import binding_status


def plan_writes(snapshot: Snapshot, unit: Key, now: float, random: Random) -> Plan:
    """The writes that can be made now. Those that depend on them are in the plan after. `random` names pods."""
    plan = Plan()
    if isinstance(unit, FinalizerKey):
        record = snapshot.cache[unit.resource].get(unit.namespace, unit.name)
        plan.add(finalizers.release(record) if record else None)
    elif isinstance(unit, GangSchedulingKey):
        if snapshot.capacity:
            plan_admission(plan, snapshot, snapshot.capacity, now, random)
    elif isinstance(unit, BindingKey):
        if binding := _live_binding(snapshot, unit):
            plan_binding(plan, snapshot, binding)
    elif isinstance(unit, SetKey):
        pcs = snapshot.cache.sets.get(unit.namespace, unit.name)
        if pcs and not pcs.terminating:
            _plan_set(plan, snapshot, pcs, now)
        elif pcs and compute_domain.plan_farewell(plan, snapshot, pcs, now):
            plan.add(finalizers.release(pcs))
        compute_domain.release_domains(plan, snapshot, unit.namespace, unit.name, now)
    elif located := locate(snapshot, unit):
        replica, gangs = located
        revision = announced_revision(snapshot, replica.pcs, replica.template)
        if isinstance(unit, ScaledGangKey) or _plan_replica(plan, replica, gangs, revision, now, random):
            cliques = cliques_of(replica, gangs, are_anchors=isinstance(unit, ReplicaKey))
            plan_gangs(plan, replica, gangs, cliques, revision, now, random)
    return plan


def plan_statuses(snapshot: Snapshot, unit: Key, now: float) -> StatusPlan:
    """The statuses of the unit's objects that are out of date."""
    plan = StatusPlan()
    if isinstance(unit, SetKey):
        if pcs := live_set(snapshot, unit):
            plan.add(_set_status(plan, snapshot, pcs, now))
    elif isinstance(unit, BindingKey):
        if binding := _live_binding(snapshot, unit):
            plan.add(binding_status(snapshot, binding, now))
    elif isinstance(unit, ReplicaKey | ScaledGangKey) and (located := locate(snapshot, unit)):
        replica, gangs = located
        revision = announced_revision(snapshot, replica.pcs, replica.template)
        for each in gangs:
            plan.add(gang_status(replica, each, now))
        forming = {name for g in gangs if is_admitted(replica, g) for name in forming_cliques(replica, g)}
        by_name = {gang.name: gang for gang in gangs}
        for clique in cliques_of(replica, gangs, are_anchors=isinstance(unit, ReplicaKey)):
            gang = by_name.get(clique.gang)
            plan.add(clique_status(replica, gang, clique, revision, now, is_forming=clique.name in forming))
        for group in replica.groups.values() if isinstance(unit, ReplicaKey) else ():
            plan.add(group_status(plan, replica, group, revision, now))
    return plan


def _live_binding(snapshot: Snapshot, unit: BindingKey) -> TopologyBinding | None:
    binding = snapshot.cache.bindings.get(unit.namespace, unit.name)
    return binding if binding and not binding.terminating else None


def _plan_replica(
    plan: Plan, replica: Replica, anchors: list[Gang], revision: Revision | None, now: float, random: Random
) -> bool:
    """All but its anchors. Returns whether they may follow."""
    plan.add(repair_service(replica), *plan_autoscalers(replica))
    plan_claims(
        plan, replica.snapshot, replica.pcs, replica.pcs, replica.template.shared_claims, [replica.index]
    )
    has_domains = compute_domain.plan_domains(plan, replica, now)
    if not has_begun(replica) and not (has_domains and autoscalers_exist(replica)):
        return False
    plan_groups(plan, replica, now)
    plan_budgets(plan, replica)
    remove_surplus_gangs(plan, replica, anchors)
    sample = anchors[-1] if anchors else Gang(replica.base_name, [], None, IN_BASE)
    if not is_admitted(replica, sample):
        wake_scaled_gangs(plan, replica, anchors)
    # Nothing is taken that could not be put back.
    can_rebuild = has_domains and scheduling_of(replica, sample).is_enabled
    if why := replica.limiter.why_unbuildable:
        cause, description = Cause(replica.pcs, LIMIT_EXCEEDED), f"no replica is recreated: {why}"
        plan.add(Blocked(resource=kinds.SET, cause=cause, name="template", description=description))
        can_rebuild = False
    may_take = _plan_disruptions(plan, replica, revision if can_rebuild else None, now, random)
    return not (revision and plan_map(plan, replica, revision, now, may_take=may_take))


def _plan_disruptions(
    plan: Plan, replica: Replica, revision: Revision | None, now: float, random: Random
) -> bool:
    """With the map and the standalone cliques' rollouts, this is all that takes a serving pod.

    Returns whether an update may take more.
    """
    plan_recreations(plan, replica)
    may_take = revision is not None and not replica.pcs.is_suspended
    may_take = may_take and not plan_recovery(plan, replica, now, random)
    if revision and may_take:
        for group in replica.groups.values():
            plan_group_rollout(plan, replica, group, revision, now, random)
            plan_moves(plan, replica, group, revision, random)
    requeue_at_progress_deadlines(plan, replica, now)
    return may_take


def _plan_set(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, now: float) -> None:
    if pcs.template is None:
        return
    plan.add(finalizers.hold(pcs))
    if plan.actions or adopt_children(plan, snapshot, pcs, pcs.template):
        return
    plan.add(*plan_revisions(snapshot, pcs, pcs.template))
    if announced_revision(snapshot, pcs, pcs.template):
        plan.add(*plan_access(snapshot, pcs))
        plan_claims(plan, snapshot, pcs, pcs, pcs.template.shared_claims, [None])
        plan_scale(plan, snapshot, pcs, pcs.template, now)
    elif stored_revision(snapshot, pcs, pcs.template) and (
        report := _set_status(StatusPlan(), snapshot, pcs, now)
    ):
        plan.add(report.patch)


def _set_status(plan: StatusPlan, snapshot: Snapshot, pcs: PodCliqueSet, now: float) -> StatusPatch | None:
    template = pcs.template
    if template is None:
        return invalid_set_status(snapshot, pcs, now)
    if not pcs.status.current_generation_hash and adopt_children(Plan(), snapshot, pcs, template):
        return None  # Whether an update is due can be told only from all of its cliques.
    revision, replicas = stored_revision(snapshot, pcs, template), DesiredReplicas(snapshot, pcs, template)
    progress = replica_order.next_progress(replicas, revision, now) if revision else None
    return set_status(plan, replicas, revision, progress, now)
