"""The gangs that have pods to be bound, and which of those pods may be released."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import cast

from grove_operator.model.actions import Plan
from grove_operator.model.cache import RETRYING, UNBOUND
from grove_operator.model.keys import ReplicaKey, ScaledGangKey
from grove_operator.model.records import Pod, PodGang, SchedulingInfo
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children import gates
from grove_operator.plan.children.podgang import listed_pods
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.forming import forming_cliques
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.owner_mapping import key_for, locate
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import uses_gang_scheduling


@dataclass(slots=True)
class PodGroup:
    """The active pods of one clique."""

    clique: Clique
    placed: list[Pod]
    """Bound or released."""
    waiting: list[Pod]
    """They lack nothing but room."""
    nodes: list[str]
    is_forming: bool = False

    @property
    def missing(self) -> int:
        return max(0, self.clique.needed - len(self.placed))


@dataclass(slots=True)
class PendingGang:
    replica: Replica
    gang: Gang
    live: PodGang
    pod_groups: list[PodGroup]
    is_retried: bool = False
    """In this pass."""

    @property
    def forming(self) -> list[PodGroup]:
        return [pod_group for pod_group in self.pod_groups if pod_group.is_forming]

    @property
    def priority(self) -> int:
        pods = (pod for pod_group in self.pod_groups for pod in pod_group.waiting or pod_group.placed)
        return max((scheduling_of(pod).priority for pod in pods), default=0)

    @property
    def waiting_since(self) -> float:
        return min(
            (pod.created for pod_group in self.pod_groups for pod in pod_group.waiting), default=math.inf
        )

    @property
    def is_partly_released(self) -> bool:
        return any(scheduling_of(pod).release for pod_group in self.forming for pod in pod_group.placed)

    @property
    def has_served(self) -> bool:
        """It is restoring capacity, not asking for more."""
        return bool(self.live.status.last_scheduled) or self.replica.pcs.is_updating


def scheduling_of(pod: Pod) -> SchedulingInfo:
    """Every pod has one while gang admission is on."""
    return cast(SchedulingInfo, pod.scheduling)


def pending_gangs(plan: Plan, snapshot: Snapshot, now: float) -> list[PendingGang]:
    """In the order in which they are served."""
    found: list[PendingGang] = []
    base_is_placed: dict[Hashable, bool] = {}
    for replica, gang in unsettled_gangs(plan, snapshot):
        if gang.live is None:
            continue
        with contained(plan, gang.live):
            if not uses_gang_scheduling(replica, gang):
                continue
            is_open = True
            if gates.follows_anchor(replica, gang):
                key = replica.pcs.uid, replica.index, gang.entry.epoch, bool(gang.live.status.last_scheduled)
                if key not in base_is_placed:
                    base_is_placed[key] = not gates.awaited_anchor(replica, gang)
                is_open = base_is_placed[key]
            listed, forming = listed_pods(gang.live) if is_open else {}, forming_cliques(replica, gang)
            pod_groups = [_pod_group(plan, replica, c, listed.get(c.name, set()), now) for c in gang.cliques]
            for pod_group in pod_groups:
                pod_group.is_forming = pod_group.clique.name in forming
            found.append(PendingGang(replica, gang, gang.live, pod_groups))
    return sorted(found, key=_rank)


def unsettled_gangs(plan: Plan, snapshot: Snapshot) -> list[tuple[Replica, Gang]]:
    """Those with an unbound pod, and those in the middle of a retry, whose next pods may not be creatable."""
    keys = cast(list[tuple[str, str]], snapshot.cache.pods.keys(UNBOUND))
    cliques = filter(None, (snapshot.cache.cliques.get(*key) for key in keys))
    found: list[tuple[Replica, Gang]] = []
    seen = set()
    for record in (*cliques, *snapshot.cache.gangs.find(RETRYING, True)):
        with contained(plan, record):
            key = key_for(snapshot, record)
            if isinstance(key, ReplicaKey | ScaledGangKey) and key not in seen:
                seen.add(key)
                if located := locate(snapshot, key):
                    found += ((located[0], gang) for gang in located[1])
    return found


def nodes_of(pods: list[Pod]) -> list[str]:
    return [node for pod in pods if (node := scheduling_of(pod).node)]


def _pod_group(plan: Plan, replica: Replica, clique: Clique, listed: set[str], now: float) -> PodGroup:
    pods = sorted(active_pods(replica, clique), key=lambda pod: pod.index)
    placed = [pod for pod in pods if not pod.has_our_gate]
    # We go last: behind another gate a pod would hold its reservation for as long as that stays.
    waiting = [pod for pod in pods if pod.has_our_gate and not pod.has_foreign_gate and pod.name in listed]
    if waiting and (dying := gates.predecessors(replica, clique, now)):
        plan.requeue_at(max(pod.grace_ends_at for pod in dying))
        waiting = []
    return PodGroup(clique, placed, waiting, nodes_of(placed))


def _rank(pending: PendingGang) -> tuple[bool, int, float, int, str]:
    # Creation times have whole seconds. Within one, the order in which the pods were stored decides.
    first = min((pod.version for pod_group in pending.pod_groups for pod in pod_group.waiting), default=0)
    return (
        not pending.is_partly_released,
        -pending.priority,
        pending.live.created,
        first,
        pending.live.name,
    )
