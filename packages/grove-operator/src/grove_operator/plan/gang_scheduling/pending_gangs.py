"""The gangs that have pods to be bound, in the order in which they are served, and which pods go together."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import cast

from grove_api import labels
from grove_operator.model.actions import Plan
from grove_operator.model.cache import ROLLING_BACK, UNBOUND, WITH_PLACEMENT_FINALIZER
from grove_operator.model.capacity import NO_TOPOLOGY, NO_VOLUME, Capacity, Wait
from grove_operator.model.keys import ReplicaKey, ScaledGangKey
from grove_operator.model.records import Object, Pod, PodGang, SchedulingInfo
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import PlacementRecord
from grove_operator.plan.children import gates
from grove_operator.plan.children.podgang import listed_pods
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.placement import open_record
from grove_operator.plan.gang_scheduling.volumes import with_volumes
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.joining import is_joining
from grove_operator.plan.layout.owner_mapping import key_for, locate
from grove_operator.plan.layout.partition import receivers
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import awaited_level, uses_gang_scheduling
from grove_operator.scheduling.pod_info import PodInfo


@dataclass(slots=True)
class PodGroup:
    """The active pods of one clique in a gang."""

    clique: Clique
    placed: list[Pod]
    """Those that are ungated, or that have been given a node in this pass."""
    waiting: list[Pod]
    """The gated ones that lack nothing but room."""
    nodes: list[str]
    """The nodes of `placed`."""
    gated: list[Pod] = field(default_factory=list)
    is_running: bool = False
    """It has pods that no rollback can take, so its other pods need not be placed together."""
    old_pods: Sequence[Pod] = ()
    """Those of an earlier PodClique. Until they are gone its pods may be nominated, but not ungated."""

    @property
    def unit(self) -> Hashable:
        """Names its group replica, or itself if it is a standalone clique."""
        clique = self.clique
        return (clique.group.name, clique.group_replica) if clique.group else clique.name

    @property
    def missing(self) -> int:
        return max(0, self.clique.needed - len(self.placed))


@dataclass(slots=True)
class PendingGang:
    replica: Replica
    gang: Gang
    live: PodGang
    pod_groups: list[PodGroup]
    record: PlacementRecord | None = None
    """Its placement, while that is neither bound nor rolled back."""
    priority: float = 0
    waiting_since: float = math.inf
    obstacle: Wait | None = None
    """What some of its pods wait for apart from room."""
    is_open: bool = True
    """It waits neither for its anchor nor for a topology level."""
    infos: dict[str, PodInfo] = field(default_factory=dict)
    """By UID, the waiting pods that have volumes, with those volumes' node affinity."""

    @property
    def key(self) -> tuple[str, str]:
        return self.live.namespace, self.live.name

    @property
    def is_restoring(self) -> bool:
        """It has run before or takes the place of pods that have, and so asks for nothing more."""
        return bool(self.live.status.last_scheduled) or self.replica.pcs.is_updating

    def info_of(self, pod: Pod) -> PodInfo:
        return self.infos.get(pod.uid) or scheduling_of(pod).info

    def minimums(self) -> list[list[PodGroup]]:
        """Returns the cliques without running pods, in the lists whose minimums are placed together or not at all.

        That is the whole gang, unless the set replica goes on serving. Then each standalone clique and each group
        replica that has run comes back by itself, so that none waits for the room of another. What an edit has added is
        placed apart, and last.

        While no role runs, an added role waits until the others are bound, since alone it would only hold room. A role
        that is being replaced waits for the added one, so the added role may also be placed with just those that stay.
        """
        placing = self.record.pod_cliques if self.record else ()
        idle = [each for each in self.pod_groups if each.missing and not each.is_running]
        idle = [each for each in idle if each.clique.name not in placing]
        joining = [each for each in idle if is_joining(self.replica, each.clique)]
        idle = [each for each in idle if not is_joining(self.replica, each.clique)] if joining else idle
        if joining and (idle or placing) and not self._goes_on_serving():
            kept = [each for each in idle if not self._awaits_successor(each.clique)]
            return list(filter(None, [idle, joining + kept if len(kept) < len(idle) else []]))
        by_unit: dict[Hashable, list[PodGroup]] = {}
        for each in idle:
            by_unit.setdefault(each.unit if self._has_run(each.clique) else None, []).append(each)
        found = list(by_unit.values()) if len(by_unit) < 2 or self._goes_on_serving() else [idle]
        return [*found, joining] if joining else found

    def _awaits_successor(self, clique: Clique) -> bool:
        """Says whether the clique's role is removed or drops a member, and stays as it is until another takes over."""
        return clique.is_removed or bool(clique.group and receivers(self.replica, clique.group))

    def _has_run(self, clique: Clique) -> bool:
        live = clique.live
        if live is None:
            return bool(self.live.status.last_scheduled)
        is_replaced = self.replica.state.is_established(live) or labels.RECREATED_BY in live.annotations
        return is_replaced and not live.status.scaled_down

    def _goes_on_serving(self) -> bool:
        if any(each.is_running for each in self.pod_groups):
            return True
        others = (clique for clique in self.replica.cliques() if clique.gang != self.gang.name)
        return bool(self.live.status.last_scheduled) and any(
            health_of(self.replica, clique).scheduled for clique in others if not clique.is_divided
        )


def scheduling_of(pod: Pod) -> SchedulingInfo:
    """Returns what gang scheduling reads of a pod. Every pod has that while gang scheduling is on."""
    return cast(SchedulingInfo, pod.scheduling)


def pending_gangs(plan: Plan, snapshot: Snapshot, capacity: Capacity, now: float) -> list[PendingGang]:
    """Returns the gangs by priority. Among equals those that have run come first, and then the oldest."""
    found: list[PendingGang] = []
    anchor_is_scheduled: dict[Hashable, bool] = {}
    for replica, gang in unsettled_gangs(plan, snapshot):
        if gang.live is None:
            continue
        with contained(plan, gang.live):
            if not uses_gang_scheduling(replica, gang):
                continue
            pending = PendingGang(replica, gang, gang.live, [], open_record(replica, gang))
            if gates.follows_anchor(replica, gang):
                has_run = bool(gang.live.status.last_scheduled)
                key = replica.pcs.uid, replica.index, gang.entry.epoch, gang.cliques[0].role, has_run
                if key not in anchor_is_scheduled:
                    anchor_is_scheduled[key] = not gates.awaited_anchor(replica, gang)
                pending.is_open = anchor_is_scheduled[key]
            if why := awaited_level(replica, gang):
                pending.obstacle, pending.is_open = Wait(NO_TOPOLOGY, why), False
            listed = listed_pods(gang.live) if pending.is_open else {}
            for clique in gang.cliques:
                pending.pod_groups.append(
                    _pod_group(plan, capacity, pending, clique, listed.get(clique.name), now)
                )
            pods = [pod for each in pending.pod_groups for pod in each.gated or each.placed]
            own = max((scheduling_of(pod).priority for pod in pods), default=0)
            pending.priority = max(own, capacity.priority_of(replica.template.priority_class_name))
            found.append(pending)
    return sorted(found, key=_rank)


def unsettled_gangs(plan: Plan, snapshot: Snapshot) -> list[tuple[Replica, Gang]]:
    """Returns the gangs with an unbound pod, and those whose placement has to be rolled back."""
    cache = snapshot.cache
    records: list[Object | None] = [
        cache.cliques.get(*cast(tuple[str, str], key)) for key in cache.pods.keys(UNBOUND)
    ]
    deleted = snapshot.capacity.deleted_unbound.items() if snapshot.capacity else ()
    records += (cache.gangs.get(namespace, gang) for (namespace, _), gang in deleted)
    records += (
        cache.gangs.get(pod.namespace, pod.gang) for pod in cache.pods.find(WITH_PLACEMENT_FINALIZER, True)
    )
    records += cache.gangs.find(ROLLING_BACK, True)
    found: list[tuple[Replica, Gang]] = []
    seen = set()
    for record in filter(None, records):
        with contained(plan, record):
            key = key_for(snapshot, record)
            if isinstance(key, ReplicaKey | ScaledGangKey) and key not in seen:
                seen.add(key)
                if located := locate(snapshot, key):
                    found += ((located[0], gang) for gang in located[1])
    return found


def nodes_of(pods: list[Pod]) -> list[str]:
    return [node for pod in pods if (node := scheduling_of(pod).node)]


def _pod_group(
    plan: Plan, capacity: Capacity, pending: PendingGang, clique: Clique, listed: set[str] | None, now: float
) -> PodGroup:
    replica = pending.replica
    pods = sorted(active_pods(replica, clique), key=lambda pod: pod.index)
    placed, gated = [pod for pod in pods if not pod.has_our_gate], [pod for pod in pods if pod.has_our_gate]
    is_placing = pending.record is not None and clique.name in pending.record.pod_cliques
    group = PodGroup(clique, placed, [], nodes_of(placed), gated, is_running=bool(placed) and not is_placing)
    if is_placing:
        # A pod that kube-scheduler has refused has no node, but its affinity still ties the others to its domain.
        group.nodes += (
            pod.expected_node for pod in placed if pod.expected_node and not scheduling_of(pod).node
        )
    # Our gate is lifted last. Behind another gate a pod would hold its room for as long as that stays.
    for pod in (pod for pod in gated if listed and pod.name in listed and not pod.has_foreign_gate):
        info = scheduling_of(pod).info
        if info.volume_claims:
            found = with_volumes(plan, replica.snapshot, capacity, info)
            if isinstance(found, str):
                pending.obstacle = pending.obstacle or Wait(NO_VOLUME, found)
                continue
            pending.infos[pod.uid] = found
        group.waiting.append(pod)
        pending.waiting_since = min(pending.waiting_since, pod.created)
    # A pod that has been nominated keeps its turn.
    group.waiting.sort(key=lambda pod: not scheduling_of(pod).is_nominated)
    if group.waiting and (old := gates.predecessors(replica, clique, now)):
        plan.requeue_at(max(pod.grace_ends_at for pod in old))
        group.old_pods = old
    return group


def _rank(pending: PendingGang) -> tuple[float, bool, float, str, int, str]:
    # Creation times have whole seconds. Within one, a set's gangs go by their index, which a shorter name sorts first.
    live = pending.live
    return (
        -pending.priority,
        not pending.is_restoring,
        live.created,
        live.owner_name,
        len(live.name),
        live.name,
    )
