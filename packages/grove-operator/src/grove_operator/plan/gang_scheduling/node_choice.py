"""Chooses nodes for some of a gang's pods: in free room, else in room that is coming free, else by preemption."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from grove_operator.model import watched
from grove_operator.model.actions import Plan
from grove_operator.model.cache import CLIQUE
from grove_operator.model.capacity import (
    IN_LINE,
    NO_ROOM,
    Capacity,
    PodKey,
    Reservation,
    Wait,
    key_of,
    node_of,
)
from grove_operator.model.records import Pod, SchedulingInfo
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children import gates
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.gang_scheduling.contested_nodes import (
    CONTESTED_SECONDS,
    contested_nodes,
    expected_bindings,
)
from grove_operator.plan.gang_scheduling.holds import Hold, Holds, assume
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang, PodGroup, scheduling_of
from grove_operator.plan.gang_scheduling.replica_domains import ReplicaDomains
from grove_operator.plan.gang_scheduling.requests import request_for
from grove_operator.plan.gang_scheduling.reservations import Reservations, coming_second, freed_by
from grove_operator.plan.gang_scheduling.rollback import refused_nodes, refused_until
from grove_operator.plan.gang_scheduling.victims import Victim, Victims
from grove_operator.plan.layout.gangs import scaled_gang
from grove_operator.scheduling.amounts import is_device
from grove_operator.scheduling.fit import AssumedPod, Placement, find, meets_own_affinity
from grove_operator.scheduling.fit_errors import explain
from grove_operator.scheduling.groups import Problem
from grove_operator.scheduling.node_filters import has_room
from grove_operator.scheduling.preemption import useful_nodes
from grove_operator.scheduling.requests import Request, shape
from grove_operator.scheduling.tightness import depends_on_nodes

_WORTH_WAITING_SECONDS = 35.0
"""A successor waits this long for its old node, with the image and the weights, although another node is free."""

_LONGEST_DRAIN_SECONDS = 60.0
"""A new gang reserves the room of a terminating pod only this long before its grace period ends."""

Chosen = Sequence[tuple[PodGroup, Pod]]
"""Pods that get their nodes together or not at all."""


class Choice(NamedTuple):
    pods: list[AssumedPod]
    succeeds: Mapping[str, Reservation]
    """By a pod's name, the reservation that it takes over."""
    needs_nomination: bool
    victims: Sequence[Victim] = ()


class _Attempt(NamedTuple):
    """What stays the same while nodes are sought for one set of pods."""

    pending: PendingGang
    chosen: Chosen
    request: Request
    search: Callable[[], Placement | None]
    priority: int
    """The lowest of the pods' own, since that is what kube-scheduler protects their nominations with."""
    may_displace: bool = True
    """The pods may take the nominations and reservations of less important gangs."""


class NodeChooser:
    """Chooses nodes during one pass, in which each gang sees the choices that were made before."""

    def __init__(
        self,
        plan: Plan,
        snapshot: Snapshot,
        capacity: Capacity,
        reservations: Reservations,
        gangs: Sequence[PendingGang],
        now: float,
    ) -> None:
        self._plan, self._snapshot, self._capacity, self._now = plan, snapshot, capacity, now
        self._cluster, self._reservations = capacity.cluster, reservations
        self.victims, self.domains = (
            Victims(snapshot, capacity),
            ReplicaDomains(plan, snapshot, capacity.cluster),
        )
        self._holds = Holds(plan, snapshot, capacity, now)
        self._rejecting = capacity.rejecting.at(now)
        self._nominated = [
            (pending, pod)
            for pending in gangs
            for group in pending.pod_groups
            for pod in group.gated
            if scheduling_of(pod).is_nominated
        ]
        old = (pod for pending in gangs for group in pending.pod_groups for pod in group.old_pods)
        ending = (*(capacity.pods[key] for key in sorted(capacity.terminating)), *old)
        self._ending = {key_of(pod): node_of(pod) for pod in ending if node_of(pod) and now < freed_by(pod)}
        """The node of each pod that is terminating, or that is about to because its PodClique is gone."""
        self._awaited: dict[tuple[str, str], str] = {}
        """The name of the gang that each nominated gang waits for, as far as that has been asked."""
        self._refusals: dict[Hashable, Wait] = {}
        """Room only shrinks during a pass, so what has failed once fails again."""

    def choose(
        self, pending: PendingGang, chosen: Chosen, *, is_minimum: bool, may_preempt: bool
    ) -> Choice | Wait:
        """Returns nodes for all of the `chosen` pods, or why they have to wait. The snapshot is left as it was."""
        pods, by_clique = [pod for _, pod in chosen], dict[str, list[Pod]]()
        for group, pod in chosen:
            by_clique.setdefault(group.clique.name, []).append(pod)
        domain_nodes = self.domains.nodes_of(pending.replica)
        request = request_for(pending, by_clique, domain_nodes)
        succeeds = self._reservations.succeeded_by(pods)
        prefer = {name: each.scheduling.node for name, each in succeeds.items() if each.prefers_node}
        prefer |= {pod.name: node_of(pod) for pod in pods if scheduling_of(pod).is_nominated}
        avoid = {*refused_nodes(pending.live, self._now), *self._rejecting}
        search = partial(find, self._cluster, request, avoid=avoid, prefer=prefer)
        attempt = _Attempt(pending, chosen, request, search, min(scheduling_of(pod).priority for pod in pods))
        own = self._own_keys(attempt)
        has_claim = bool(own or succeeds)
        may_preempt = may_preempt and self._may_preempt(attempt)
        yields_to = partial(self._holds_against, pending, is_minimum=is_minimum, has_claim=has_claim)
        memo = None if has_claim else self._memo_key(attempt, may_preempt=may_preempt)

        found, victims = None, list[Victim]()
        if memo not in self._refusals:
            contested = self._contested if succeeds or prefer else set()
            with self._cluster.trial():
                for key in own:
                    self._cluster.remove_pod(key)
                found = self._without_preempting(attempt)
                if found and contested:
                    found = self._uncontested(attempt, found, succeeds, contested)
                if found and (holds := yields_to()) is not None:
                    promised = [] if domain_nodes else self.domains.pods()
                    if (found := self._beside(attempt, holds, promised, found)) is None:
                        return Wait(IN_LINE, _in_line(pending, holds[0].gang))
                elif found is None:
                    found, victims = self._preempting(attempt, yields_to) if may_preempt else (None, [])
                if found is None:
                    self._refusals[memo] = self._no_room(attempt, may_preempt=may_preempt)
        if found is None:
            if is_minimum:
                self._holds.note_passed(pending, request)
            return self._refusals[memo] if memo else self._refusals.pop(memo)
        wants_devices = any(is_device(key) for each in found.pods for key in each.info.constraints.requests)
        needs_nomination = bool(prefer or avoid or (wants_devices and self._capacity.pending_others))
        return Choice(
            found.pods, succeeds, needs_nomination or depends_on_nodes(self._cluster, request, found), victims
        )

    def _memo_key(self, attempt: _Attempt, *, may_preempt: bool) -> Hashable:
        pending = attempt.pending
        # A set never takes from itself, so sets differ wherever something can be taken.
        can_take = may_preempt or self._nominated or any(self._reservations.all())
        anchor = "" if pending.gang.is_scaled else pending.gang.name
        who = (pending.replica.pcs.uid, pending.replica.index, anchor) if can_take else None
        return (
            shape(attempt.request, self._cluster),
            attempt.priority,
            may_preempt,
            pending.is_restoring,
            _is_mispredicted(pending),
            who,
        )

    # What counts as free.

    def _own_keys(self, attempt: _Attempt) -> list[Hashable]:
        """Returns what the pods can have at once or soon: their nominations, and the room of those they replace."""
        namespace, now = attempt.pending.live.namespace, self._now
        groups = {group.clique.name: group for group, _ in attempt.chosen}
        keys: list[Hashable] = [key_of(pod) for _, pod in attempt.chosen if scheduling_of(pod).is_nominated]
        old: set[Hashable] = set()
        for name, group in groups.items():
            owner = group.clique.live.uid if group.clique.live else ""
            for pod in self._snapshot.cache.pods.find(CLIQUE, (namespace, name)):
                if (pod.terminating or pod.owner != owner) and node_of(pod):
                    old.add(key_of(pod))
                    is_soon = (
                        pod.grace_ends_at == math.inf
                        or -5 < pod.grace_ends_at - now <= _WORTH_WAITING_SECONDS
                    )
                    if (is_soon or (group.old_pods and now < freed_by(pod))) and not _is_preempted(pod):
                        keys.append(key_of(pod))
                        self._plan.requeue_at(
                            pod.grace_ends_at + 5 if now < pod.grace_ends_at + 5 < math.inf else None
                        )
        reserved = (self._reservations.key(each) for each in self._reservations.of(namespace, groups))
        return keys + [key for key in reserved if key not in old]

    def _more_keys(self, attempt: _Attempt, *, is_patient: bool) -> Iterator[list[Hashable]]:
        """Yields further room that the pods may wait for, in the order in which they fall back on it.

        Unless they are patient they do not count on a long grace period, through which their nominations would keep
        room from sets that serve.
        """
        capacity, pending = self._capacity, attempt.pending
        pcs, cliques = pending.replica.pcs, {group.clique.name for group, _ in attempt.chosen}
        reservations = self._reservations
        kept = reservations.keys_of_others(pcs.namespace, cliques)
        ending_nodes = {key: node for key, node in self._ending.items() if key not in kept}
        for key in [] if is_patient else list(ending_nodes):
            pod = capacity.pods[key]
            is_victim = pod.scheduling is not None and pod.scheduling.is_preempted
            if self._now < (due := pod.grace_ends_at - _LONGEST_DRAIN_SECONDS) < math.inf and not is_victim:
                self._plan.requeue_at(due)
                del ending_nodes[key]
        nominated = {node_of(pod) for _, pod in attempt.chosen}
        yield [key for key, node in ending_nodes.items() if node in nominated]
        yield [*self._new_preemptors(attempt)]
        yield [*(key for key, node in ending_nodes.items() if node not in nominated), *self.victims.taken]
        if not attempt.may_displace:
            return

        def gives_way(each: Reservation) -> bool:
            if (each.pod.namespace, each.pod.set_name) == (pcs.namespace, pcs.name):
                return each.pod.clique in awaiting
            other = self._snapshot.cache.sets.get(each.pod.namespace, each.pod.set_name)
            floor = capacity.priority_of(
                other.template.priority_class_name if other and other.template else ""
            )
            return max(each.scheduling.priority, floor) < attempt.priority

        def is_behind(other: PendingGang) -> bool:
            if other.replica.pcs is not pcs:
                return other.priority < attempt.priority
            return self._awaited_by(other) == pending.gang.name

        has_own = any(each.pod.set_name == pcs.name for each in reservations.all())
        awaiting = _cliques_awaiting(pending) if has_own else set()
        lower = (key_of(pod) for other, pod in self._nominated if is_behind(other))
        yield [*lower, *(reservations.key(each) for each in reservations.all() if gives_way(each))]

    def _awaited_by(self, pending: PendingGang) -> str:
        if not pending.is_open and pending.key not in self._awaited:
            self._awaited[pending.key] = gates.awaited_anchor(pending.replica, pending.gang)
        return self._awaited.get(pending.key, "")

    def _new_preemptors(self, attempt: _Attempt) -> list[PodKey]:
        """Returns the pods that kube-scheduler has just nominated for the nodes on which these pods have room."""
        cliques = {group.clique.name for group, _ in attempt.chosen}
        nodes = {
            each.scheduling.node for each in self._reservations.of(attempt.pending.live.namespace, cliques)
        }
        found = self._capacity.new_preemptors(nodes | {node_of(pod) for _, pod in attempt.chosen}, self._now)
        self._plan.requeue_at(min(found.values(), default=None))
        return [*found]

    def _without_preempting(self, attempt: _Attempt) -> Placement | None:
        with self._cluster.trial():
            if found := attempt.search():
                return found
            for keys in self._more_keys(attempt, is_patient=attempt.pending.is_restoring):
                for key in keys:
                    self._cluster.remove_pod(key)
                if keys and (found := attempt.search()):
                    return found
        return None

    @cached_property
    def expected_bindings(self) -> dict[str, list[SchedulingInfo]]:
        """By node, the queued pods that kube-scheduler may be binding there."""
        return expected_bindings(self._capacity, self._now)

    @cached_property
    def _contested(self) -> set[str]:
        return contested_nodes(self._capacity, self._now)

    def _uncontested(
        self, attempt: _Attempt, found: Placement, succeeds: dict[str, Reservation], contested: set[str]
    ) -> Placement:
        """Returns `found`, or other nodes with which fewer pods leave their own for a contested one.

        In those, the pods wait only for room on their own nodes. A pod that has none does better to try for contested
        room than to wait for a pod to end elsewhere.
        """
        own = {name: each.scheduling.node for name, each in succeeds.items()}
        own |= {pod.name: node_of(pod) for _, pod in attempt.chosen if scheduling_of(pod).is_nominated}

        def at_risk(placement: Placement) -> int:
            return sum(
                each.node in contested and each.node != own.get(each.info.name) for each in placement.pods
            )

        if not at_risk(found):
            return found
        cluster, pending = self._cluster, attempt.pending
        barred = {*refused_nodes(pending.live, self._now), *self._rejected_by(attempt, set(own.values()))}
        prefer = {name: node for name, node in own.items() if node not in barred}
        avoid = {*barred, *contested, *self._rejecting}.difference(prefer.values())
        on_own_nodes = {key for node in prefer.values() for key in cluster.node_info(node).pods}
        more = self._more_keys(attempt._replace(may_displace=False), is_patient=pending.is_restoring)
        self._plan.requeue_at(self._now + CONTESTED_SECONDS)
        with cluster.trial():
            for keys in (set(), *filter(None, map(on_own_nodes.intersection, more))):
                for key in keys:
                    cluster.remove_pod(key)
                other = find(cluster, attempt.request, avoid=avoid, prefer=prefer)
                if other and barred.isdisjoint(each.node for each in other.pods):
                    found = min(found, other, key=at_risk)
                if not at_risk(found):
                    break
        return found

    def _rejected_by(self, attempt: _Attempt, own_nodes: set[str]) -> set[str]:
        """Returns the nodes that have rejected a pod of the set, but for the pods' own nodes that may take them.

        An own node counts only if it has rejected one of their predecessors. A kubelet's fault often passes, and
        trying it again costs less than losing the room.
        """
        capacity, pcs = self._capacity, attempt.pending.replica.pcs
        of_set = set(capacity.rejecting.at(self._now, of=(pcs.namespace, pcs.name)))
        indices = [(pod.namespace, pod.clique, pod.index) for _, pod in attempt.chosen if of_set]
        return (of_set - own_nodes).union(
            *(capacity.rejected_indices.at(self._now, of=each) for each in indices)
        )

    # Holds.

    def _holds_against(self, pending: PendingGang, *, is_minimum: bool, has_claim: bool) -> list[Hold] | None:
        """Returns the holds that the pods have to leave alone, or None if they need leave nothing to anybody."""
        if has_claim:
            return None
        if not is_minimum:
            return [
                each for each in self._holds.current() if each.is_on_new_nodes and each.gang is not pending
            ]
        if pending.is_restoring or any(group.placed for group in pending.pod_groups):
            return None
        return [] if pending.replica.pcs.status.available_replicas else self._holds.current()

    def _beside(
        self, attempt: _Attempt, holds: list[Hold], promised: list[AssumedPod], unhindered: Placement
    ) -> Placement | None:
        """Places the pods outside the `holds` and, if possible, outside the `promised` room too."""
        held = [each for hold in holds for each in hold.pods]
        if promised:
            with self._cluster.trial():
                assume(self._cluster, [*held, *promised])
                if found := attempt.search():
                    return found
        with self._cluster.trial():
            assume(self._cluster, held)
            return self._without_preempting(attempt) if held else unhindered

    # Preemption.

    def _may_preempt(self, attempt: _Attempt) -> bool:
        return (
            all(scheduling_of(pod).may_preempt for _, pod in attempt.chosen)
            and self.victims.may_exist(attempt.priority)
            and not self._snapshot.config.brakes.halt
            and self._snapshot.cache.served.get(watched.ANY_PDB) is not None
            and not _is_mispredicted(attempt.pending)
            # A more important preemptor may be about to take the pods' own room, and the victims would end in vain.
            and not any(
                (pod := self._capacity.pods[key].scheduling) and pod.priority > attempt.priority
                for key in self._new_preemptors(attempt)
            )
        )

    def _preempting(
        self, attempt: _Attempt, yields_to: Callable[[], list[Hold] | None]
    ) -> tuple[Placement | None, list[Victim]]:
        cluster, pending, pcs = self._cluster, attempt.pending, attempt.pending.replica.pcs
        # Nobody is preempted for a node that has not taken this set's pods, and others' bad nodes come last.
        rejected = self._capacity.rejecting.at(self._now, of=(pcs.namespace, pcs.name))
        barred = {*refused_nodes(pending.live, self._now), *rejected}
        self._plan.requeue_at(min(rejected.values(), default=None))
        self._plan.requeue_at(refused_until(pending.live) if barred - rejected.keys() else None)
        with cluster.trial():
            for key in (key for keys in self._more_keys(attempt, is_patient=True) for key in keys):
                cluster.remove_pod(key)
            assume(cluster, (each for hold in yields_to() or () for each in hold.pods))
            names = sorted(useful_nodes(cluster, attempt.request), key=self._rejecting.__contains__)
            ranks = {name: rank for rank, name in enumerate(names) if name not in barred}
            found = self.victims.choose(pcs.uid, attempt.priority, ranks, attempt.search)
        if found is None or not meets_own_affinity(cluster, found.placement.pods):
            return None, []
        return found.placement, found.victims

    def still_has_room(self, pending: PendingGang, group: PodGroup, pod: Pod) -> bool:
        """Says whether a nominated pod's node will have room for it once the pods that are ending there are gone."""
        cluster, name = self._cluster, node_of(pod)
        with cluster.trial():
            kept = self._reservations.keys_of_others(pod.namespace, [pod.owner_name])
            ending = (key for key, node in self._ending.items() if node == name and key not in kept)
            unbound = self._capacity.unbound_on(name, scheduling_of(pod).priority)
            second = coming_second(unbound, pending.replica, group.clique)
            for key in (key_of(pod), *ending, *second, *self._capacity.new_preemptors([name], self._now)):
                cluster.remove_pod(key)
            node = cluster.nodes.get(name)
            return node is not None and has_room(
                scheduling_of(pod).info.constraints, node, cluster.node_info(name)
            )

    def _no_room(self, attempt: _Attempt, *, may_preempt: bool) -> Wait:
        error = explain(Problem(self._cluster, attempt.request))
        plan, snapshot = self._plan, self._snapshot
        requests = {key for _, pod in attempt.chosen for key in scheduling_of(pod).info.constraints.requests}
        # A DRA driver may serve an extended resource that no node lists. Its slices are watched only in that case.
        if any("/" in key for key in requests) and is_served(plan, snapshot, watched.DEVICE_CLASS):
            served = {name for each in self._capacity.device_classes for name in each.resources}
            if served & requests:
                is_served(plan, snapshot, watched.RESOURCE_SLICE)
        aside = ", and preempting pods of lower priority would not be enough" if may_preempt else ""
        if _is_mispredicted(attempt.pending):
            aside = ", and it will not preempt until its template changes, since kube-scheduler has refused it twice"
        return Wait(NO_ROOM, f"{error.message}{aside}; {error.remedy}")


def _is_mispredicted(pending: PendingGang) -> bool:
    """Says whether the gang has been rolled back twice with its present template, so the fit lacks what it needs."""
    status, update = pending.live.status, pending.replica.pcs.status.update_progress
    return status.placement_retries > 1 and not (
        update and update.update_started_at > status.last_placement_retry
    )


def _is_preempted(pod: Pod) -> bool:
    return scheduling_of(pod).is_preempted


def _cliques_awaiting(pending: PendingGang) -> set[str]:
    """Returns the cliques of the set replica whose gangs are not placed before this one."""
    replica = pending.replica
    if pending.gang.is_scaled:
        return set()
    scaled = (
        scaled_gang(replica, group, index) for group in replica.groups.values() for index in group.indices
    )
    return {
        clique.name
        for gang in scaled
        if gang.is_scaled and gates.awaited_anchor(replica, gang) == pending.gang.name
        for clique in gang.cliques
    }


def _in_line(pending: PendingGang, first: PendingGang) -> str:
    is_visible = first.live.namespace == pending.live.namespace
    who = f"the gang {first.live.name}" if is_visible else "a gang of another namespace"
    return f"waits in line: the free room is reserved for {who}, which waits for more pods to end"
