"""Keeps the room of pods that are being replaced for their successors.

Against other gangs a reservation needs no write. Against the pods that kube-scheduler places by itself it needs a
placeholder, until the successor is nominated.
"""

import math
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from typing import cast

from grove_operator.model.actions import Cause, Plan
from grove_operator.model.cache import PLACEHOLDERS
from grove_operator.model.capacity import NO_ROOM, Capacity, PodKey, Reservation, key_of, node_of
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import OtherPod, Pod, ReservedFor, as_subject
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import ROLLING_BACK
from grove_operator.plan.children import gates
from grove_operator.plan.disruption import gate, placeholders
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.pending_gangs import scheduling_of
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gangs import scaled_gang
from grove_operator.plan.layout.health import active_pods, is_surge_pod
from grove_operator.plan.layout.indices import is_wanted
from grove_operator.plan.layout.owner_mapping import replica_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.roles import former_member_names
from grove_operator.plan.layout.scheduler import uses_gang_scheduling
from grove_operator.scheduling.node_filters import has_room
from grove_operator.scheduling.nodes import Node

_UNUSED_SECONDS = 30.0
"""How long a placeholder stays if the delete that it was made for does not follow."""
LONGEST_SECONDS = 300.0
"""How long room is kept after its pod has gone, while the successor waits for something else, such as quota."""
_OVERDUE_SECONDS = 60.0
"""A pod that is still there this long after its grace period is not expected to free its room."""


def freed_by(pod: Pod | OtherPod) -> float:
    """Returns the time after which a terminating pod counts as stuck."""
    return pod.grace_ends_at + _OVERDUE_SECONDS


def coming_second(unbound: Sequence[Pod], replica: Replica, clique: Clique) -> list[PodKey]:
    """Returns those of a node's unbound pods that do not count against the room which a clique has there.

    Only the pods of its own gang, and of the anchor that its gang waits for, may have been meant to take that room.
    """
    first = {clique.gang}
    if unbound and clique.group:
        first.add(gates.awaited_anchor(replica, scaled_gang(replica, clique.group, clique.group_replica)))
    return [
        key_of(pod)
        for pod in unbound
        if pod.namespace != replica.pcs.namespace or not (pod.gang in first or pod.owner_name == clique.name)
    ]


def delete_placeholders(plan: Plan, pods: Iterable[Pod]) -> None:
    """Deletes placeholders, unless they have been renewed since."""
    for pod in pods:
        cause = Cause(as_subject(pod), "ERR_DELETE_POD")
        plan.add(gate.delete(pod, gate.Reason.NEVER_RAN, cause, require_version=True))


class Reservations:
    """The reservations of one pass. Create it inside a trial of the cluster snapshot.

    There each reservation is counted once: as its pod while that is there, and as a copy afterwards. The placeholders
    are taken out.
    """

    def __init__(
        self, plan: Plan, snapshot: Snapshot, capacity: Capacity, now: float, renewal: float
    ) -> None:
        self._plan, self._snapshot, self._capacity, self._now = plan, snapshot, capacity, now
        self._renewal = renewal
        self._placeholders = {
            pod.reserved_for.uid: pod
            for pod in snapshot.cache.pods.find(PLACEHOLDERS, snapshot.own_namespace)
            if pod.reserved_for
        }
        self._replicas: dict[tuple[str, str, int], Replica | None] = {}
        self._by_clique: dict[tuple[str, str], list[Reservation]] = {}
        self._keys: dict[str, Hashable] = {}
        """By the UID of the replaced pod, the one key in the snapshot that stands for its reservation."""
        self.remembered: dict[str, Reservation] = {}
        """Those that the next pass should know of."""
        for placeholder in self._placeholders.values():
            capacity.cluster.remove_pod(key_of(placeholder))
        self._keep_needed()
        self._remove_unused_placeholders()

    def of(self, namespace: str, cliques: Iterable[str]) -> list[Reservation]:
        return [each for clique in cliques for each in self._by_clique.get((namespace, clique), ())]

    def all(self) -> Iterator[Reservation]:
        return (each for same in self._by_clique.values() for each in same)

    def key(self, reservation: Reservation) -> Hashable:
        return self._keys[reservation.pod.uid]

    def keys_of_others(self, namespace: str, cliques: Iterable[str]) -> set[Hashable]:
        """Returns the keys of other cliques' reservations. A terminating pod among them frees no room for these."""
        return set(self._keys.values()).difference(map(self.key, self.of(namespace, cliques)))

    def succeeded_by(self, pods: Sequence[Pod]) -> dict[str, Reservation]:
        """Returns, by a pod's name, the reservation that it succeeds: that of its own index if there is one."""
        found: dict[str, Reservation] = {}
        for clique in dict.fromkeys((pod.namespace, pod.owner_name) for pod in pods):
            free = {each.pod.pod_index: each for each in self._by_clique.get(clique, ())}
            own = [pod for pod in pods if pod.owner_name == clique[1] and not scheduling_of(pod).is_nominated]
            for pod in sorted(own, key=lambda pod: pod.index not in free) if free else ():
                if free:
                    found[pod.name] = free.pop(pod.index if pod.index in free else min(free))
        return found

    def hand_over(self, taken: Iterable[Reservation]) -> None:
        """Stops counting these reservations for the rest of the pass, since their successors are counted."""
        for each in taken:
            self._by_clique[each.pod.namespace, each.pod.clique].remove(each)
            if (key := self._keys.pop(each.pod.uid)) == each.pod:
                self._capacity.cluster.remove_pod(key)

    def show_as_kube_scheduler_sees(self, nodes: Container[str], priority: int) -> None:
        """Until the trial ends, counts the placeholders on these nodes, and no reservation that lacks one.

        For a pod of this priority, kube-scheduler ignores the nominations of less important pods.
        """
        for each in self.all():
            if each.scheduling.node in nodes:
                self._capacity.cluster.remove_pod(each.pod)
        for pod in self._placeholders.values():
            if node_of(pod) in nodes and scheduling_of(pod).priority >= priority:
                self._capacity.cluster.add_pod(key_of(pod), node_of(pod), scheduling_of(pod).info)

    def keep_from_other_pods(self) -> None:
        """Creates and renews the placeholders of the reservations that no successor has taken in this pass."""
        snapshot, now = self._snapshot, self._now
        for each in self.all() if snapshot.own_namespace else ():
            placeholder = self._placeholders.get(each.pod.uid)
            pcs = snapshot.cache.sets.get(each.pod.namespace, each.pod.set_name)
            due = scheduling_of(placeholder).nominated_at + self._renewal if placeholder else -math.inf
            if pcs and (
                placeholder or self._capacity.pending_others or placeholders.has_devices(each.scheduling.info)
            ):
                if now >= due:
                    self._plan.add(placeholders.reserve(snapshot, pcs, each.pod, each.scheduling, now))
                else:
                    self._plan.requeue_at(due)

    def _keep_needed(self) -> None:
        """Keeps the reservations whose clique still lacks a node for a pod, and whose room is still there."""
        wanted: list[tuple[Reservation, int]] = []
        by_clique: dict[tuple[str, str], list[Reservation]] = {}
        for each in self._capacity.reservations.values():
            if self._is_leaving(each.pod):
                each = each._replace(pod=self._for_successor(each.pod))
                by_clique.setdefault((each.pod.namespace, each.pod.clique), []).append(each)
            elif each.pod.uid in self._placeholders:
                self.remembered[each.pod.uid] = each
        for same in by_clique.values():
            if pcs := self._snapshot.cache.sets.get(same[0].pod.namespace, same[0].pod.set_name):
                with contained(self._plan, pcs):
                    wanted += self._wanted(same)
        cluster, kept = self._capacity.cluster, list[Reservation]()
        with cluster.trial():
            nodes = {each.scheduling.node for each, _ in wanted}
            for key in self._uncounted_keys(nodes, [each for each, _ in wanted]):
                cluster.remove_pod(key)
            counts: dict[tuple[str, str], int] = {}
            for each, most in sorted(wanted, key=lambda pair: -pair[0].scheduling.priority):
                node, clique = cluster.nodes.get(each.scheduling.node), (each.pod.namespace, each.pod.clique)
                info = each.scheduling.info
                if node is None or not node.ready or node.cordoned or counts.get(clique, 0) >= most:
                    continue
                if self._has_room(each, node):
                    cluster.add_pod(each.pod, node.name, info)
                    counts[clique] = counts.get(clique, 0) + 1
                    kept.append(each)
        for each in kept:
            self._add(each)

    def _has_room(self, reservation: Reservation, node: Node) -> bool:
        """Says whether the node has room for a reservation, not counting the pods that `coming_second` returns."""
        cluster = self._capacity.cluster
        unbound = self._capacity.unbound_on(node.name, reservation.scheduling.priority)
        located = self._locate(reservation.pod) if unbound else None
        with cluster.trial():
            for key in coming_second(unbound, *located) if located else ():
                cluster.remove_pod(key)
            return has_room(reservation.scheduling.info.constraints, node, cluster.node_info(node.name))

    def _wanted(self, same: list[Reservation]) -> list[tuple[Reservation, int]]:
        """Returns a clique's reservations that have not expired, each with how many of them the clique may keep."""
        located = self._locate(same[0].pod)
        if located is None:
            return []
        replica, clique = located
        placed = [pod for pod in active_pods(replica, clique) if node_of(pod) or not pod.has_our_gate]
        placed = [pod for pod in placed if not is_surge_pod(clique, pod)]
        if len(placed) >= clique.size:
            return []
        gang = replica.live_gang(clique.gang)
        record = gang.placement if gang else None
        never_ran = record.pods if record and record.phase == ROLLING_BACK else ()
        # Room that is not enough for the successors soon goes to others.
        wait = self._capacity.waits.get((replica.pcs.namespace, clique.gang))
        is_short = wait is not None and wait.reason == NO_ROOM
        seconds = self._snapshot.config.scheduler.bind_timeout if is_short else LONGEST_SECONDS
        current = []
        for each in same:
            old = self._capacity.pods.get((True, each.pod.uid))
            ends_at = freed_by(old) if old else each.since + seconds
            if self._now < ends_at and each.pod.name not in never_ran:
                self._plan.requeue_at(ends_at if ends_at < math.inf else None)
                current.append(each)
        first, repeated = self._by_pod_index(current, placed)
        # Until it has a pod with a node, it may need all the room: fewer ranks can be larger ones.
        most = clique.size - len(placed) if placed else max(clique.size, len(first))
        return [(each, most) for each in first + repeated]

    def _by_pod_index(
        self, same: list[Reservation], placed: list[Pod]
    ) -> tuple[list[Reservation], list[Reservation]]:
        """Returns one of a clique's reservations for each pod index, and then that index's on other nodes.

        A pod and its successor on the same node stand for the same room, so it counts once. A reservation that has a
        placeholder is preferred, since the room would be unprotected while one placeholder replaces another.
        """
        counted = {(pod.index, node_of(pod)) for pod in placed}
        first, repeated = dict[int, Reservation](), list[Reservation]()
        for each in sorted(same, key=lambda each: each.pod.uid not in self._placeholders):
            if (place := (each.pod.pod_index, each.scheduling.node)) not in counted:
                counted.add(place)
                if first.setdefault(each.pod.pod_index, each) is not each:
                    repeated.append(each)
        return [*first.values()], repeated

    def _uncounted_keys(self, nodes: set[str], wanted: list[Reservation]) -> list[PodKey]:
        """Returns the pods on these nodes that do not count against a reservation."""
        capacity = self._capacity
        ending = [capacity.pods[key] for key in capacity.terminating]
        keys = [key_of(pod) for pod in ending if self._now < freed_by(pod)]
        keys += ((True, each.pod.uid) for each in wanted)
        keys += capacity.new_preemptors(nodes, self._now)
        # The garbage collector may be so far behind that a pod is not terminating yet when its successor is nominated.
        on_nodes = (
            capacity.pods.get(cast(PodKey, key)) for n in nodes for key in capacity.cluster.node_info(n).pods
        )
        # The pods of a PodClique that is being recreated have not taken its reservations, and are about to go.
        one_of_each = {(each.pod.namespace, each.pod.clique): each.pod for each in wanted}
        recreated = {key for key, pod in one_of_each.items() if (at := self._locate(pod)) and not at[1].live}
        for pod in (each for each in on_nodes if isinstance(each, Pod) and each.active and each.owner):
            clique = self._snapshot.cache.cliques.get(pod.namespace, pod.owner_name)
            if (clique and clique.uid != pod.owner) or (pod.namespace, pod.owner_name) in recreated:
                keys.append(key_of(pod))
        return [key for key in keys if key in capacity.pods and node_of(capacity.pods[key]) in nodes]

    def _add(self, reservation: Reservation) -> None:
        pod, cluster = reservation.pod, self._capacity.cluster
        self._keys[pod.uid] = key = (True, pod.uid) if cluster.pod((True, pod.uid)) else pod
        if key == pod:
            cluster.add_pod(key, reservation.scheduling.node, reservation.scheduling.info)
        self._by_clique.setdefault((pod.namespace, pod.clique), []).append(reservation)
        self.remembered[pod.uid] = reservation

    def _remove_unused_placeholders(self) -> None:
        for uid, placeholder in self._placeholders.items():
            if uid in self._keys or placeholder.reserved_for is None:
                continue
            # The gate creates a placeholder, then nominates it, and only then deletes the pod.
            due = max(placeholder.created, scheduling_of(placeholder).nominated_at) + 1 + _UNUSED_SECONDS
            if self._now >= due or self._is_leaving(placeholder.reserved_for):
                delete_placeholders(self._plan, [placeholder])
            else:
                self._plan.requeue_at(due)

    def _is_leaving(self, pod: ReservedFor) -> bool:
        """Says whether the pod has been deleted, or is about to be because its PodClique has."""
        cache = self._snapshot.cache
        live, clique = cache.pods.get(pod.namespace, pod.name), cache.cliques.get(pod.namespace, pod.clique)
        return not (live and live.active and clique and clique.uid == live.owner and not clique.terminating)

    def _for_successor(self, pod: ReservedFor) -> ReservedFor:
        """Gives the room of a member that its group has dropped to a member that the group has gained."""
        pcs = self._snapshot.cache.sets.get(pod.namespace, pod.set_name)
        replica = self._replica_of(pod) if pcs and pcs.is_updating else None
        for group in replica.groups.values() if replica else ():
            index, _, name = pod.clique.removeprefix(f"{group.name}-").partition("-")
            if (
                replica
                and number(index) in group.indices
                and name in (former := former_member_names(replica, group))
            ):
                members = replica.members(group, int(index))
                if all(member.template.name not in former for member in members):
                    unplaced = (m for m in members if not any(map(node_of, active_pods(replica, m))))
                    own = {each.pod.clique for each in self._capacity.reservations.values()}
                    successor = min(unplaced, key=lambda member: member.name in own, default=None)
                    return pod._replace(clique=successor.name) if successor else pod
        return pod

    def _replica_of(self, pod: ReservedFor) -> Replica | None:
        index = pod.clique.removeprefix(f"{pod.set_name}-").partition("-")[0]
        key = pod.namespace, pod.set_name, number(index)
        if key not in self._replicas:
            found = replica_of(self._snapshot, *key)
            self._replicas[key] = found if found and not found.pcs.terminating and is_wanted(found) else None
        return self._replicas[key]

    def _locate(self, pod: ReservedFor) -> tuple[Replica, Clique] | None:
        """Returns the desired clique that the pod was in, if it is still desired."""
        if (replica := self._replica_of(pod)) is None:
            return None
        cliques = list(replica.standalones())
        for group in replica.groups.values():
            member = number(pod.clique.removeprefix(f"{group.name}-").partition("-")[0])
            cliques += replica.members(group, member) if member in group.indices else ()
        clique = next((each for each in cliques if each.name == pod.clique), None)
        if clique is None or not uses_gang_scheduling(
            replica, Gang(clique.gang, [], replica.live_gang(clique.gang), clique.entry)
        ):
            return None
        return replica, clique
