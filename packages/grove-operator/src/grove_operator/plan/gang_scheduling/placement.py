"""The placement record in a PodGang's status, which says which pods are to be bound together.

It is written before any of their gates is lifted. No other pod of their cliques is ungated while it is open, so one of
them that is unbound proves that they have never run together. Without that proof the placement counts as bound.
"""

from collections.abc import Iterator, Sequence

import msgspec

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Patch
from grove_operator.model.cache import CLIQUE
from grove_operator.model.records import Pod, PodClique, PodGang
from grove_operator.model.statuses import BOUND, RESERVED, ROLLING_BACK, GangStatus, PlacementRecord
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

_CLOCK_SKEW_SECONDS = 5.0
"""How far the operator's clock may be behind that of the API server."""


def open_record(replica: Replica, gang: Gang) -> PlacementRecord | None:
    """Returns the gang's placement if that is being rolled back, or still can be."""
    record = gang.live.placement if gang.live and replica.snapshot.capacity else None
    if record is None or record.phase != RESERVED:
        return record if record and record.phase == ROLLING_BACK else None
    # A scale-in can make the minimum of the pods that are bound.
    cliques = (clique for clique in gang.cliques if clique.name in record.pod_cliques)
    is_short = any(health_of(replica, clique).scheduled < clique.needed for clique in cliques)
    return record if is_short and unbound_pods(replica, record) else None


def unbound_pods(replica: Replica, record: PlacementRecord) -> list[str]:
    """Returns the names of the placement's pods that are unbound, or that were seen deleted while they were."""
    namespace, capacity = replica.pcs.namespace, replica.snapshot.capacity
    deleted = capacity.deleted_unbound if capacity else {}
    return [
        name
        for name in record.pods
        if (
            not pod.scheduled
            if (pod := replica.cache.pods.get(namespace, name))
            else (namespace, name) in deleted
        )
    ]


def placed_cliques(replica: Replica, gang: Gang) -> dict[str, bool]:
    """Says of the cliques in the gang's placement whether they have been placed, whatever their own pods show.

    A rollback can still take those of an open placement. Those of one that counts as bound have been placed even if a
    pod is missing, so that gang termination ends the wait for it.
    """
    return dict.fromkeys(_placed_before_restore(replica, gang), True) | _by_record(replica, gang)


def _placed_before_restore(replica: Replica, gang: Gang) -> Iterator[str]:
    """Yields the cliques that a restore from backup has left with pods that were ungated before the clique existed.

    A restore drops the statuses and the pods' nodes, and kube-scheduler binds those pods one by one as they fit. The
    other members of such a clique's group replica were placed with it, even if their pods have not come back. A clique
    whose minimum was gated in the backup was not placed, as after a scale-out that found no room.
    """
    if gang.live is None or gang.live.status.last_scheduled:
        return

    def is_gated(clique: Clique, live: PodClique) -> bool:
        # Pods are adopted one by one, so these are found by their label.
        pods = replica.cache.pods.find(CLIQUE, (live.namespace, live.name))
        has_gate = [pod.has_our_gate for pod in pods if pod.active and pod.created <= live.created]
        return any(has_gate) and has_gate.count(False) < clique.needed

    def has_older_pods(clique: Clique) -> bool:
        health = health_of(replica, clique)
        if clique.live is None or health.active == health.gated:
            return False
        before = clique.live.created - _CLOCK_SKEW_SECONDS
        return any(
            pod.scheduling and 0 < pod.scheduling.ungated_at < before for pod in active_pods(replica, clique)
        )

    for clique in gang.cliques:
        if clique.live and not (replica.state.is_established(clique.live) or clique.live.status.scaled_down):
            unit = replica.members(clique.group, clique.group_replica) if clique.group else [clique]
            if any(map(has_older_pods, unit)) and not is_gated(clique, clique.live):
                yield clique.name


def _by_record(replica: Replica, gang: Gang) -> dict[str, bool]:
    record = settled_record(replica, gang)
    if gang.live is None or gang.live.placement is None or record is None:
        return {}
    if record.phase != BOUND:
        return dict.fromkeys(record.pod_cliques, False)
    stored, is_first = gang.live.placement, not gang.live.status.last_scheduled
    return {
        clique.name: True
        for clique in gang.cliques
        if clique.live
        and clique.live.created <= parse_time(record.reserved_at)
        and (clique.name in stored.pod_cliques or (is_first and not clique.live.status.scaled_down))
    }


def settled_record(replica: Replica, gang: Gang) -> PlacementRecord | None:
    """Returns the record that the gang's status should have, given what has become of its pods."""
    record = gang.live.placement if gang.live else None
    if record is None or record.phase == BOUND or open_record(replica, gang):
        return record
    if record.phase == ROLLING_BACK or not any(health_of(replica, each).scheduled for each in gang.cliques):
        return None
    return PlacementRecord(attempt=record.attempt, phase=BOUND, reserved_at=record.reserved_at)


def track_placement(status: GangStatus, replica: Replica, gang: Gang) -> None:
    """Settles the record in a gang's next status, and forgets its retries once no pod is left to place."""
    status.placement = settled_record(replica, gang)
    if replica.pcs.is_suspended or all(
        health_of(replica, each).scheduled >= each.size for each in gang.cliques
    ):
        status.placement_retries, status.last_placement_retry, status.refused_nodes = 0, "", ()


def new_record(gang: PodGang, pods: Sequence[Pod], now: float) -> PlacementRecord:
    return PlacementRecord(
        attempt=gang.status.placement_retries + 1,
        phase=RESERVED,
        reserved_at=timestamp(now),
        pod_cliques=tuple(dict.fromkeys(pod.owner_name for pod in pods)),
        pods=tuple(pod.name for pod in pods),
    )


def write_record(gang: PodGang, record: PlacementRecord | None, more: Json | None = None) -> Patch:
    """Returns the patch that stores a record, or removes the one that is there. `more` are other status fields."""
    stored = record and {"podCliques": None, "pods": None} | msgspec.to_builtins(record)
    is_superseded = labels.FIRST_PLACEMENT in gang.annotations and not gang.status.phase
    first_status = {"phase": "Pending"} if is_superseded else {}
    return Patch(
        resource=kinds.GANG,
        cause=Cause(gang, "ERR_RECORD_PLACEMENT"),
        record=gang,
        body={"status": {"placement": stored, **first_status, **(more or {})}},
        subresource="status",
        outlives_spec=True,  # The spec changes with every pod that is replaced.
    )
