"""The gangs that have pods to be bound, and which of those pods may be released."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import cast

from grove_operator.model.actions import Plan
from grove_operator.model.cache import RETRYING, UNBOUND
from grove_operator.model.keys import ReplicaKey, ScaledGangKey
from grove_operator.model.records import Pod, PodGang, Seat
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
class Party:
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
class Applicant:
    replica: Replica
    gang: Gang
    live: PodGang
    parties: list[Party]
    is_retried: bool = False
    """In this pass."""

    @property
    def forming(self) -> list[Party]:
        return [party for party in self.parties if party.is_forming]

    @property
    def priority(self) -> int:
        pods = (pod for party in self.parties for pod in party.waiting or party.placed)
        return max((seat_of(pod).priority for pod in pods), default=0)

    @property
    def waiting_since(self) -> float:
        return min((pod.created for party in self.parties for pod in party.waiting), default=math.inf)

    @property
    def is_partly_released(self) -> bool:
        return any(seat_of(pod).release for party in self.forming for pod in party.placed)

    @property
    def has_served(self) -> bool:
        """It is restoring capacity, not asking for more."""
        return bool(self.live.status.last_scheduled) or self.replica.pcs.is_updating


def seat_of(pod: Pod) -> Seat:
    """Every pod has one while gang admission is on."""
    return cast(Seat, pod.seat)


def applicants(plan: Plan, snapshot: Snapshot, now: float) -> list[Applicant]:
    """In the order in which they are served."""
    found: list[Applicant] = []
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
            parties = [_party(plan, replica, c, listed.get(c.name, set()), now) for c in gang.cliques]
            for party in parties:
                party.is_forming = party.clique.name in forming
            found.append(Applicant(replica, gang, gang.live, parties))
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
    return [node for pod in pods if (node := seat_of(pod).node)]


def _party(plan: Plan, replica: Replica, clique: Clique, listed: set[str], now: float) -> Party:
    pods = sorted(active_pods(replica, clique), key=lambda pod: pod.index)
    placed = [pod for pod in pods if not pod.has_our_gate]
    # We go last: behind another gate a pod would hold its reservation for as long as that stays.
    waiting = [pod for pod in pods if pod.has_our_gate and not pod.has_foreign_gate and pod.name in listed]
    if waiting and (dying := gates.predecessors(replica, clique, now)):
        plan.requeue_at(max(pod.grace_ends_at for pod in dying))
        waiting = []
    return Party(clique, placed, waiting, nodes_of(placed))


def _rank(applicant: Applicant) -> tuple[bool, int, float, int, str]:
    # Creation times have whole seconds. Within one, the order in which the pods were stored decides.
    first = min((pod.version for party in applicant.parties for pod in party.waiting), default=0)
    return (
        not applicant.is_partly_released,
        -applicant.priority,
        applicant.live.created,
        first,
        applicant.live.name,
    )
