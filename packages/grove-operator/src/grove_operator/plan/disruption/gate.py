"""The one gate for every delete of a pod, a PodClique or a scaling group.

A policy says what it wants gone and why. It cannot build the delete itself. The gate makes the checks that `CHECKS`
lists for that reason, in the very plan that sends the delete, so a decision that was made earlier gets no free pass.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from random import Random
from typing import NamedTuple

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.model.actions import (
    BATCH,
    Action,
    Cause,
    Delete,
    DeleteWorkload,
    Event,
    Evict,
    Patch,
    Plan,
    in_stages,
)
from grove_operator.model.records import (
    PREEMPTED,
    Object,
    OtherPod,
    Pod,
    PodClique,
    PodCliqueSet,
    ScalingGroup,
    as_subject,
)
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.times import timestamp
from grove_operator.plan.disruption import pdb, rate_limit, recreation
from grove_operator.plan.disruption.placeholders import keep_room
from grove_operator.plan.disruption.replacement_check import (
    ReplacementCheck,
    ReplacementOf,
    batches_under_quota,
)
from grove_operator.plan.disruption.revision_record import next_revisions, record_moves
from grove_operator.plan.disruption.update_budget import update_budget
from grove_operator.plan.layout.breach import shortage_of
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, is_serving, ready_pods
from grove_operator.plan.layout.owner_mapping import enqueue_group_replicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.units import Unit, units_of_clique, units_of_group


class Reason(Enum):
    UPDATE = auto()
    RESTART = auto()
    """A user has asked for one group replica to be recreated as it is."""
    SURGE_ENDED = auto()
    """An update does not need its surge units any more."""
    RECOVERY = auto()
    """`RecreateReplica`. A replica that is down needs nothing of the disruption budget."""
    TERMINATION = auto()
    """Gang termination."""
    NEVER_RAN = auto()
    """A placement is rolled back, or a pod can never start."""
    PREEMPTION = auto()
    """A more important gang needs the room. Its choice of victims has spared disruption budgets where it could."""
    NOT_DESIRED = auto()
    """A scale-in, a removed role, a suspension, a deleted set, or a pod that is finished or a duplicate."""
    ORPHANED = auto()
    """Its owner is gone, and neither the garbage collector nor an adoption has taken care of it."""


class Checks(NamedTuple):
    update_budget: bool = False
    disruption_budget: bool = False
    halt: bool = False
    rate_limit: bool = False
    replacement: bool = False
    """Nothing may be known that would stop the new pods."""


CHECKS = {
    Reason.UPDATE: Checks(update_budget=True, disruption_budget=True, halt=True, replacement=True),
    Reason.RESTART: Checks(update_budget=True, disruption_budget=True, halt=True, replacement=True),
    Reason.SURGE_ENDED: Checks(update_budget=True, disruption_budget=True),
    Reason.RECOVERY: Checks(disruption_budget=True, halt=True, rate_limit=True, replacement=True),
    Reason.TERMINATION: Checks(halt=True, rate_limit=True, replacement=True),
    Reason.PREEMPTION: Checks(halt=True),
    Reason.ORPHANED: Checks(halt=True),
    Reason.NEVER_RAN: Checks(),
    Reason.NOT_DESIRED: Checks(),
}


class Disruption(NamedTuple):
    """A policy's request to have one replica of a set or a group recreated."""

    replica_index: int
    message: str
    """Why, for people."""
    first: PodClique | None = None
    """The clique that should be deleted first, because it is the one that has failed."""
    then: Action | None = None
    """A write to make once the recreation has begun."""


def delete(record: Pod | Object, reason: Reason, cause: Cause, *, require_version: bool = False) -> Delete:
    """Returns the delete of a pod, a clique or a group, for a reason that needs no check."""
    if any(CHECKS[reason]):
        raise ValueError(f"a delete for the reason {reason.name} has to go through a Gate")
    return _delete(record, cause, require_version=require_version)


def delete_pod(clique: PodClique, pod: Pod, reason: Reason) -> Delete:
    """Returns the delete of a clique's pod, for a reason that needs no check."""
    return delete(pod, reason, _pod_cause(clique), require_version=pod.active and not pod.ready)


def delete_orphan(snapshot: Snapshot, record: Pod | Object, cause: Cause) -> Delete | None:
    """Returns the delete of a pod, a clique or a group whose owner is gone. It fails if the object has changed."""
    if CHECKS[Reason.ORPHANED].halt and snapshot.config.brakes.halt:
        return None
    return _delete(record, cause, require_version=True)


def preempt(snapshot: Snapshot, victims: Sequence[tuple[Pod | OtherPod, str]], now: float) -> list[Action]:
    """Returns the writes that tell all these pods why they are preempted, and then delete them.

    So if the operator dies between two deletes, its successor can tell what is left of a victim. A pod
    with no message has been told already. Any other is told again, since an older mark may name another gang.
    """
    if CHECKS[Reason.PREEMPTION].halt and snapshot.config.brakes.halt:
        return []
    marks, deletes = list[Action](), list[Action]()
    for pod, message in victims:
        resource, subject = kinds.POD if isinstance(pod, Pod) else watched.OTHER_POD, as_subject(pod)
        deletes.append(DeleteWorkload(resource=resource, cause=Cause(subject, "ERR_PREEMPT_POD"), record=pod))
        condition = {"type": "DisruptionTarget", "status": "True", "reason": PREEMPTED, "message": message}
        if message:
            marks.append(
                Patch(
                    resource=resource,
                    cause=Cause(subject, "ERR_MARK_PREEMPTED"),
                    record=pod,
                    body={"status": {"conditions": [condition | {"lastTransitionTime": timestamp(now)}]}},
                    subresource="status",
                    strategic=True,
                    event=Event("Preempted", message),
                )
            )
    return in_stages(marks, deletes)


def continue_recreation(replica: Replica, clique: Clique) -> Delete | None:
    """Returns the delete of a clique that is marked for deletion, once the entries have its present size.

    The checks were made when the recreation's first clique was deleted, and the replica has been down since then.
    """
    if not clique.marked_for_deletion or not recreation.has_size_on_record(clique):
        return None
    owner = (
        clique.group.live if clique.group and clique.group.live and not replica.recreation else replica.pcs
    )
    return _delete(clique.marked_for_deletion, _recreation_cause(owner))


class Gate:
    """Turns the disruptions that the policies want in one plan into writes, as far as the checks allow."""

    def __init__(
        self,
        plan: Plan,
        replica: Replica,
        revision: Revision | None,
        replacement_of: ReplacementOf,
        now: float,
        random: Random,
    ) -> None:
        self._plan, self._replica, self._revision = plan, replica, revision
        self._now, self._random = now, random
        self.replacements = ReplacementCheck(plan, replica, replacement_of, now)
        self._beginning: set[tuple[str, int]] = set()

    def delete_pods(self, clique: Clique, live: PodClique, pods: Sequence[Pod], reason: Reason) -> list[Pod]:
        """Deletes as many of a standalone clique's `pods` as the checks allow, and returns those."""
        replica, checks = self._replica, CHECKS[reason]
        if not (pods := self.allowed_pods(clique, pods, reason)):
            return []
        evicts = checks.disruption_budget and bool(clique.template.disruption_budget)
        deletes: list[Action] = [
            _evict(live, pod)
            if evicts and pod.ready
            # A pod that is deleted because it is not ready must not have become ready since.
            else _delete(pod, _pod_cause(live), require_version=not pod.ready)
            for pod in pods
        ]
        if checks.replacement and (kept := keep_room(replica, pods, self._now)):
            deletes = [
                replace(each, after=(kept[pod.uid],) if pod.uid in kept else ())
                for pod, each in zip(pods, deletes, strict=True)
            ]
        # A ready pod is recorded once it is gone, because the budget that let it go still has room for it then.
        unready = (pod.template_hash for pod in pods if not pod.ready and not pod.is_surge)
        if reason is Reason.UPDATE and (
            record := record_moves(replica, self._revision, clique, live, unready)
        ):
            deletes = [replace(record, then=tuple(deletes))]
        if checks.replacement:
            deletes = self.replacements.if_replaceable(live, [(clique, pods)], deletes)
        self._plan.add(*deletes)
        return list(pods) if deletes else []

    def move_lost_pods(self, clique: Clique, live: PodClique, old_hashes: Sequence[str]) -> bool:
        """Records that these lost pods come back with the newest template, unless that is known to fail.

        Returns whether the clique's new pods must wait for that. If one were created first and then lost, its
        successor would get the old revision that the status still counts.
        """
        record = record_moves(self._replica, self._revision, clique, live, old_hashes)
        return record is not None and self.replacements.record_if_creatable(clique, live, record)

    def recreate_group_replicas(
        self, group: Group, disruptions: Iterable[Disruption], reason: Reason, event: str = ""
    ) -> bool:
        """Begins to recreate as many of these replicas as the checks allow, and returns whether it has begun any.

        `event` is the reason of an Event that tells of it.
        """
        replica, live = self._replica, group.live
        if live is None:
            return False
        wanted = {
            each.replica_index: each
            for each in disruptions
            if not self._is_recreated(live, each.replica_index)
        }
        cliques = {
            index: replica.members(group, index)
            for index in self.allowed_replicas(group, live, list(wanted), reason)
        }
        first = self._first_deletes(group, cliques, reason)
        # An update's step is taken whole. A failed replica must not wait for quota that only another one needs.
        batches = [[*cliques]] if CHECKS[reason].update_budget else batches_under_quota(replica, cliques)
        return any(
            self._recreate(group, [(wanted[i], cliques[i], first.get(i, [])) for i in batch], reason, event)
            for batch in batches
        )

    def recreate_set_replica(self, disruption: Disruption, reason: Reason, event: str) -> bool:
        """Begins to recreate the whole set replica if the checks allow that, and returns whether it has."""
        return self._recreate(None, [(disruption, list(self._replica.cliques()), [])], reason, event)

    def remove_surge_replicas(
        self,
        group: Group,
        live: ScalingGroup,
        indices: Sequence[int],
        record: Callable[[Sequence[int]], Patch | None],
    ) -> None:
        """Has as many of these surge replicas removed as the checks allow.

        `record` returns the write that takes replicas off the group's list. They are then beyond its size, and go
        as in a scale-in.
        """
        allowed = self.allowed_replicas(group, live, indices, Reason.SURGE_ENDED)
        write: Action | None = record(allowed)
        first = self._first_deletes(group, allowed, Reason.SURGE_ENDED).values()
        if write:
            self._plan.add(*_in_order([*(each for deletes in first for each in deletes), write]))

    def discard_stale_decisions(self) -> None:
        """Removes the recreation entries that never began, unless a policy has asked for them again in this plan."""
        replica = self._replica
        if self._is_stale(replica.pcs, replica.index):
            self._plan.add(recreation.discard(replica.pcs, [replica.index]))
        for group in replica.groups.values():
            if live := group.live:
                stale = [index for index in map(int, live.status.recreations) if self._is_stale(live, index)]
                self._plan.add(recreation.discard(live, stale))
                enqueue_group_replicas(self._plan, replica, group, stale)

    def allowed_pods(self, clique: Clique, pods: Sequence[Pod], reason: Reason) -> Sequence[Pod]:
        """Returns those of a standalone clique's `pods` that the budgets and the halt would let go now."""
        replica, checks = self._replica, CHECKS[reason]
        if not pods or self._revision is None or self._is_halted(checks):
            return []
        if checks.update_budget:
            units = units_of_clique(replica, clique, active_pods(replica, clique), self._revision)
            by_uid = {unit.key.uid: unit for unit in units}
            allowed = update_budget(replica, clique).allows(
                units, [by_uid[pod.uid] for pod in pods], self._now
            )
            pods = [unit.key for unit in allowed]
        evicts = checks.disruption_budget and clique.template.disruption_budget
        return pdb.allowed_pods(replica, clique, pods) if evicts else pods

    def allowed_replicas(
        self, group: Group, live: ScalingGroup, indices: Sequence[int], reason: Reason
    ) -> list[int]:
        """Returns those of these group replicas that the budgets and the halt would let go now."""
        replica, checks = self._replica, CHECKS[reason]
        if not indices or self._revision is None or self._is_halted(checks):
            return []
        if checks.update_budget:
            units = units_of_group(replica, group, live, self._revision)
            by_index = {unit.key: unit for unit in units}
            wanted = [by_index.get(index) or Unit(index, is_old=False, ready_since=None) for index in indices]
            indices = [unit.key for unit in update_budget(replica, group).allows(units, wanted, self._now)]
        elif checks.disruption_budget and group.template.disruption_budget == 0:
            # No update budget limits this delete, so a disruption budget of 0 allows only replicas that are down.
            indices = [index for index in indices if not is_serving(replica, replica.members(group, index))]
        return pdb.allowed_replicas(replica, group, indices) if checks.disruption_budget else list(indices)

    def _is_halted(self, checks: Checks) -> bool:
        """Says whether `brakes.halt` stops a delete with these checks.

        The rate limit reports a halt in the status by itself, so it is left to do that.
        """
        return checks.halt and not checks.rate_limit and self._replica.snapshot.config.brakes.halt

    def _is_recreated(self, owner: PodCliqueSet | ScalingGroup, index: int) -> bool:
        return (owner.uid, index) in self._beginning or self._replica.cache.recreation(
            owner, index
        ) is not None

    def _is_stale(self, owner: PodCliqueSet | ScalingGroup, index: int) -> bool:
        return str(index) in owner.status.recreations and not self._is_recreated(owner, index)

    def _first_deletes(
        self, group: Group, indices: Collection[int], reason: Reason
    ) -> dict[int, list[Delete]]:
        """Returns the pod deletes with which the API server confirms that each of these replicas may go.

        A replica that the disruption budget protects loses one ready pod by eviction. One that goes for free because
        it is down loses the unready pods that keep it down, provided that they have not changed since.
        """
        replica, checks = self._replica, CHECKS[reason]
        protected = pdb.representative_pods(replica, group, indices) if checks.disruption_budget else {}
        deletes = {index: [_evict(member, pod)] for index, (member, pod) in protected.items()}
        if checks.update_budget or (
            checks.disruption_budget and group.template.disruption_budget is not None
        ):
            for index in indices:
                deletes.setdefault(index, _keep_down(replica, replica.members(group, index)))
        return deletes

    def _recreate(
        self,
        group: Group | None,
        replicas: list[tuple[Disruption, list[Clique], list[Delete]]],
        reason: Reason,
        event: str,
    ) -> bool:
        """Plans the chain that begins these recreations: dry runs, the record, pod deletes, and the first clique.

        They are replicas of `group`, or else the set replica itself.
        """
        plan, replica, checks = self._plan, self._replica, CHECKS[reason]
        owner = group.live if group and group.live else replica.pcs
        running = (
            sum(replica.cache.recreation(owner, int(key)) is not None for key in owner.status.recreations)
            if replicas
            else 0
        )
        if len(replicas) > BATCH - running:  # The entries must fit into the owner's status.
            plan.requeue_at(self._now + 1)
            replicas = replicas[: max(0, BATCH - running)]
        if checks.rate_limit and replicas:
            indices = [disruption.replica_index for disruption, _, _ in replicas]
            replicas = replicas[: rate_limit.allowance(plan, replica.snapshot, owner, indices, self._now)]
        if not replicas:
            return False

        entries, followers, all_failed = {}, list[Action](), list[tuple[PodClique, int]]()
        for disruption, cliques, pod_deletes in replicas:
            # Deleting an idle clique would not take the replica down, so one with pods goes first.
            by_size = sorted(cliques, key=lambda clique: not clique.needed)
            first = disruption.first or next((clique.live for clique in by_size if clique.live), None)
            entries[disruption.replica_index] = recreation.new_entry(
                replica, disruption.message, cliques, first, self._random
            )
            failed = _failed(replica, cliques) if reason is Reason.TERMINATION else ()
            all_failed += failed
            writes = [
                *pod_deletes,
                _delete(first, _recreation_cause(owner), unless_ready=failed) if first else None,
                disruption.then,
            ]
            pods = [pod for clique in cliques for pod in active_pods(replica, clique)]
            kept = tuple(keep_room(replica, pods, self._now).values())
            followers += (replace(each, after=kept) for each in _in_order(writes))
        recreated = {disruption.replica_index: cliques for disruption, cliques, _ in replicas}
        record = recreation.record_new(
            owner,
            entries,
            Event(event, replicas[0][0].message) if event else None,
            next_revisions(replica, self._revision, group, recreated, is_update=reason is Reason.UPDATE),
        )
        if checks.rate_limit:
            record = rate_limit.counted(replica.snapshot, owner, record, entries, self._now)
        actions: list[Action] = [replace(record, unless_ready=tuple(all_failed), then=tuple(followers))]
        if checks.replacement:
            actions = self.replacements.if_replaceable(
                owner,
                [(clique, None) for _, cliques, _ in replicas for clique in cliques],
                actions,
                keeps_revision=reason is not Reason.UPDATE,
            )
        plan.add(*actions)
        self._beginning.update((owner.uid, index) for index in entries if actions)
        return bool(actions)


def _keep_down(replica: Replica, members: Sequence[Clique]) -> list[Delete]:
    """Returns the fewest deletes of unready pods after which a group replica that is down cannot serve any more."""
    options = []
    for member in members:
        if member.live and not is_serving(replica, [member]):
            pods = active_pods(replica, member)
            unready = [pod for pod in pods if not pod.ready][: max(0, len(pods) - member.needed + 1)]
            options.append([_delete(pod, _pod_cause(member.live), require_version=True) for pod in unready])
    return min(options, key=len, default=[])


def _failed(replica: Replica, cliques: Iterable[Clique]) -> tuple[tuple[PodClique, int], ...]:
    """Returns the cliques whose countdown to gang termination runs, each with the ready pods that would end it."""
    return tuple(
        (clique.live, ready_pods(replica, clique) + lacking)
        for clique in (each.whole or each for each in cliques)
        if clique.live and clique.live.status.failing_since
        if (lacking := shortage_of(replica, clique).lacking)
    )


def _in_order(writes: Sequence[Action | None]) -> tuple[Action, ...]:
    """Chains the writes so that each is sent only after the one before it has succeeded."""
    chain: tuple[Action, ...] = ()
    for write in filter(None, reversed(writes)):
        chain = (replace(write, then=chain),)
    return chain


def _delete(
    record: Pod | Object,
    cause: Cause,
    *,
    require_version: bool = False,
    unless_ready: tuple[tuple[Object, int], ...] = (),
) -> Delete:
    resource = kinds.POD if isinstance(record, Pod) else record.resource
    return DeleteWorkload(
        resource=resource,
        cause=cause,
        record=record,
        require_version=require_version,
        unless_ready=unless_ready,
    )


def _evict(clique: PodClique, pod: Pod) -> Delete:
    return Evict(resource=kinds.POD, cause=_pod_cause(clique), record=pod)


def _pod_cause(clique: PodClique) -> Cause:
    return Cause(clique, "ERR_DELETE_POD", "PodDelete")


def _recreation_cause(owner: PodCliqueSet | ScalingGroup) -> Cause:
    if isinstance(owner, ScalingGroup):
        return Cause(owner, "ERR_DELETE_PODCLIQUE", "PodCliqueScalingGroupReplicaDelete")
    return Cause(owner, "ERR_DELETE_PCS_REPLICA", "PodCliqueSetReplicaDelete")
