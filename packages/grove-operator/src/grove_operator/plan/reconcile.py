"""The steps for each reconcile key, in order. Start reading the plan here."""

from functools import partial
from random import Random

from grove_operator.model.actions import Patch, Plan, StatusPatch, StatusPlan
from grove_operator.model.keys import (
    BindingKey,
    DeletedOwnerKey,
    FinalizerKey,
    GangSchedulingKey,
    Key,
    ReplicaKey,
    ScaledGangKey,
    SetKey,
)
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.children import (
    adoption,
    claims,
    compute_domain,
    controller_revision,
    finalizers,
    gates,
    hpa,
    leaders,
    pdb_object,
    podclique,
    podgang,
    podgroup,
    pods,
    rbac,
    scaling_group,
    service,
    topology_binding,
    volume_claims,
)
from grove_operator.plan.children.readiness_gate import plan_readiness_gates
from grove_operator.plan.disruption import recreation
from grove_operator.plan.disruption.gate import Gate
from grove_operator.plan.gang_scheduling.queue import plan_gang_scheduling
from grove_operator.plan.gang_scheduling.without_gates import early_placement
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.gangs import anchors, cliques_of
from grove_operator.plan.layout.indices import DesiredReplicas, has_begun, live_indices
from grove_operator.plan.layout.limits import unbuildable_template
from grove_operator.plan.layout.owner_mapping import live_binding, live_set, locate, unwanted_replica
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, announced_revision, stored_revision
from grove_operator.plan.layout.update_state import selected_replica
from grove_operator.plan.policies import desired_pods, gang_termination, garbage, leftovers, scale_in
from grove_operator.plan.policies.coherent_update.moves import plan_moves
from grove_operator.plan.policies.coherent_update.steps import plan_map
from grove_operator.plan.policies.group_scaling import plan_group_scale
from grove_operator.plan.policies.kueue import admission, release
from grove_operator.plan.policies.quota.admission import earlier_demand, plan_quota
from grove_operator.plan.policies.removed_roles import plan_removed_roles
from grove_operator.plan.policies.replacement import replacement_of
from grove_operator.plan.policies.restart import plan_restarts
from grove_operator.plan.policies.rolling_update import progress, replica_order
from grove_operator.plan.policies.rolling_update.scaling_group import plan_group_update
from grove_operator.plan.policies.set_scaling import plan_scale
from grove_operator.plan.policies.topology_update import wait_for_room_to_move, watch_domains
from grove_operator.plan.status.podclique import clique_statuses
from grove_operator.plan.status.podcliqueset import invalid_set_status, set_status
from grove_operator.plan.status.podgang import gang_status
from grove_operator.plan.status.scaling_group import group_status
from grove_operator.plan.status.topology_binding import binding_status


def plan_writes(snapshot: Snapshot, key: Key, now: float, random: Random) -> Plan:
    """Returns the writes that can be made for a key now. Writes that depend on them come in the next plan.

    `random` names pods and recreations.
    """
    plan = Plan()
    if isinstance(key, SetKey):
        _plan_set(plan, snapshot, key, now)
    elif isinstance(key, ReplicaKey | ScaledGangKey) and (located := locate(snapshot, key)):
        replica, gangs = located
        if isinstance(key, ReplicaKey) and scale_in.choose_group_replicas(plan, replica):
            gangs = anchors(replica)
        revision = announced_revision(snapshot, replica.pcs, replica.template)
        plan.demand = earlier_demand(replica, key)
        gate = Gate(plan, replica, revision, partial(replacement_of, plan, replica), now, random)
        if isinstance(key, ScaledGangKey) or _plan_replica(plan, gate, replica, gangs, revision, now):
            _plan_gangs(plan, gate, replica, key, gangs, revision, now, random)
    elif isinstance(key, ReplicaKey) and (unwanted := unwanted_replica(snapshot, key)):
        release.plan_workloads(plan, unwanted, now, is_wanted=False)
    elif isinstance(key, GangSchedulingKey):
        plan_gang_scheduling(plan, snapshot, now)
    elif isinstance(key, FinalizerKey) and (
        record := snapshot.cache[key.resource].get(key.namespace, key.name)
    ):
        plan.add(finalizers.remove_finalizer(record))
    elif isinstance(key, DeletedOwnerKey):
        garbage.plan_garbage(plan, snapshot, key)
    elif isinstance(key, BindingKey) and (binding := live_binding(snapshot, key)):
        topology_binding.plan_binding(plan, snapshot, binding)
    return plan


def plan_statuses(snapshot: Snapshot, key: Key, now: float) -> StatusPlan:
    """Returns a patch for each of the key's objects whose status is out of date."""
    plan = StatusPlan()
    if isinstance(key, SetKey) and (pcs := live_set(snapshot, key)):
        plan.add(_set_status(plan, snapshot, pcs, now))
    elif isinstance(key, ReplicaKey | ScaledGangKey) and (located := locate(snapshot, key)):
        replica, gangs = located
        revision = announced_revision(snapshot, replica.pcs, replica.template)
        plan.add(*(gang_status(replica, gang, now) for gang in gangs))
        plan.add(*clique_statuses(replica, gangs, revision, now))
        if isinstance(key, ReplicaKey):
            plan.add(
                *(group_status(plan, replica, group, revision, now) for group in replica.groups.values())
            )
    elif isinstance(key, BindingKey) and (binding := live_binding(snapshot, key)):
        plan.add(binding_status(snapshot, binding, now))
    return plan


def _plan_set(plan: Plan, snapshot: Snapshot, key: SetKey, now: float) -> None:
    pcs = snapshot.cache.sets.get(key.namespace, key.name)
    if pcs and pcs.terminating:
        if compute_domain.finalize_set(plan, snapshot, pcs, now):
            plan.add(finalizers.remove_finalizer(pcs))
    elif pcs and (template := pcs.template):
        plan.add(finalizers.add_finalizer(pcs))
        if not plan.actions and not adoption.adopt_children(plan, snapshot, pcs, template):
            _plan_children_of_set(plan, snapshot, pcs, template, now)
    compute_domain.remove_domain_finalizers(plan, snapshot, key.namespace, key.name, now)


def _plan_children_of_set(
    plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, template: Template, now: float
) -> None:
    """Stores the template's revision, names it in the status, and only then creates anything from it."""
    if adoption.delays_first_revision(snapshot, pcs, template):
        return
    plan.add(*controller_revision.plan_revisions(snapshot, pcs, template))
    if announced_revision(snapshot, pcs, template):
        plan.add(*rbac.plan_access(snapshot, pcs))
        claims.plan_claims(plan, snapshot, pcs, pcs, template.shared_claims, [None], now)
        if record := _held_replicas_record(snapshot, pcs, template, now):
            plan.add(record)
        else:
            plan_scale(plan, snapshot, pcs, template, now)
        leftovers.plan_leftovers(plan, snapshot, pcs, template, now)
        if (index := selected_replica(pcs)) is not None and template.shape.required:
            wait_for_room_to_move(plan, Replica(snapshot, pcs, template, index), now)
    elif stored_revision(snapshot, pcs, template) and (
        status := _set_status(StatusPlan(), snapshot, pcs, now)
    ):
        plan.add(status.patch)


def _held_replicas_record(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, now: float
) -> Patch | None:
    """Returns the status patch that has to come before a scale-out, because it holds some of the new replicas."""
    if (
        not pcs.is_updating
        or not (pcs.is_paused or pcs.partition)
        or len(live_indices(snapshot, pcs)) >= pcs.replicas
    ):
        return None
    status = _set_status(StatusPlan(), snapshot, pcs, now)
    return (
        status.patch
        if status and "heldReplicas" in (status.patch.body["status"].get("updateProgress") or ())
        else None
    )


def _set_status(plan: StatusPlan, snapshot: Snapshot, pcs: PodCliqueSet, now: float) -> StatusPatch | None:
    """Decides which replica is updated next, and records that in the set's status."""
    template = pcs.template
    if template is None:
        return invalid_set_status(snapshot, pcs, now)
    if not pcs.status.current_generation_hash and adoption.adopt_children(Plan(), snapshot, pcs, template):
        return None  # Whether an update is due can be told only from all of the set's cliques and pods.
    revision, replicas = stored_revision(snapshot, pcs, template), DesiredReplicas(snapshot, pcs, template)
    if adoption.delays_first_revision(snapshot, pcs, template):
        revision = None
    update = replica_order.next_progress(replicas, revision, now) if revision else None
    return set_status(plan, replicas, revision, update, now)


def _plan_replica(
    plan: Plan, gate: Gate, replica: Replica, gangs: list[Gang], revision: Revision | None, now: float
) -> bool:
    """Plans all of a set replica but its gangs. Returns whether its anchors, `gangs`, may be planned too."""
    pcs = replica.pcs
    plan.add(service.repair_service(replica), *hpa.plan_autoscalers(replica))
    claims.plan_claims(plan, replica.snapshot, pcs, pcs, replica.template.shared_claims, [replica.index], now)
    has_domains = compute_domain.plan_domains(plan, replica, now)
    if not has_begun(replica) and not (has_domains and hpa.autoscalers_exist(replica)):
        return False
    for group in replica.groups.values():
        scaling_group.plan_group(plan, replica, group, now)
        plan_group_scale(plan, replica, group)
    pdb_object.plan_budgets(plan, replica)
    leaders.plan_set_leader(plan, replica)
    podgang.remove_surplus_gangs(plan, replica, gangs)
    gates.enqueue_scaled_gangs(plan, replica, gangs)
    release.plan_workloads(plan, replica, now, is_wanted=True)
    release.enqueue_waiting_gangs(plan, replica)
    plan.add(unbuildable_template(pcs, replica.limiter.why_unbuildable))

    recreation.plan_recreations(plan, replica)
    if revision:
        plan_removed_roles(plan, replica, revision, now)
        volume_claims.plan_retention(plan, replica)
    watch_domains(plan, replica)
    wait_for_room_to_move(plan, replica, now)
    may_update = revision is not None and not pcs.is_suspended
    may_update = may_update and not gang_termination.plan_terminations(plan, gate, replica, now)
    for group in replica.groups.values():
        if revision and may_update and not plan_restarts(plan, gate, replica, group, revision, now):
            plan_group_update(plan, gate, replica, group, revision, now)
            plan_moves(gate, replica, group, revision)
    gate.discard_stale_decisions()
    progress.requeue_at_progress_deadlines(plan, replica, now)
    return not (revision and plan_map(plan, gate, replica, revision, now, may_step=may_update))


def _plan_gangs(
    plan: Plan,
    gate: Gate,
    replica: Replica,
    key: Key,
    gangs: list[Gang],
    revision: Revision | None,
    now: float,
    random: Random,
) -> None:
    """Plans one scaled gang, or all anchors of a replica: first the cliques, then each PodGang, then its pods."""
    cliques = cliques_of(replica, gangs)
    plan_readiness_gates(plan, replica, cliques, now)
    backends = podgroup.enabled_backends(plan, replica, gangs)
    if backends is None:
        return
    changing = podclique.plan_cliques(plan, replica, cliques, revision, now)
    desired = podgang.desired_gangs(replica, gangs, backends)
    if podgroup.plan_pod_groups(plan, replica, desired, now):
        return
    by_gang = desired_pods.plan_pods(
        plan, gate, replica, gangs, cliques, desired, changing, revision, now, random
    )
    admission.plan_admission(plan, replica, gangs, cliques, desired, by_gang, now, random)
    plan_quota(plan, replica, key, gangs, desired, by_gang, now)
    for each in desired:
        its_pods = by_gang[each.gang.name]
        pods.plan_gang_and_pods(
            plan, replica, each, its_pods, now, early_placement(replica, each.gang, its_pods, now)
        )
