"""A clique's pods, summed up. Terminating and finished pods count for nothing."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from grove_operator.model.cache import OWNER
from grove_operator.model.records import Object, Pod
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.replica import Clique, Replica


class Health(NamedTuple):
    """Spares serve, so they count as scheduled and ready. They are not `active`, and not in `hashes`."""

    active: int
    spares: int
    scheduled: int
    ready: int
    unhealthy: int
    gated: int
    with_our_gate: int
    is_unschedulable: bool
    hashes: Counter[str]
    problem: str
    """What is wrong with the first pod that has more to wait for than time."""

    def having(self, hashes: Collection[str]) -> int:
        return sum(self.hashes[template_hash] for template_hash in hashes)


def health_of(snapshot: Snapshot, clique: Object | None) -> Health:
    """Costs nothing until one of the clique's pods changes."""
    return snapshot.cache.pods.derive(OWNER, clique.uid if clique else None, _summarise)


def health_in_gang(replica: Replica, clique: Clique) -> Health:
    """For the cliques of a gang, which may be shares."""
    return replica.summary(clique, _summarise)


def _summarise(pods: Collection[Pod]) -> Health:
    active = [pod for pod in pods if pod.active]
    real = [pod for pod in active if not pod.is_surge]
    troubled = [pod for pod in pods if pod.problem and not pod.terminating]
    first = min(troubled, key=lambda pod: pod.index, default=None)
    return Health(
        active=len(real),
        spares=len(active) - len(real),
        scheduled=sum([pod.scheduled for pod in active]),
        ready=sum([pod.ready for pod in active]),
        unhealthy=sum([pod.unhealthy and pod.scheduled for pod in active]),
        gated=sum([pod.gated for pod in active]),
        with_our_gate=sum([pod.has_our_gate for pod in active]),
        is_unschedulable=any(pod.is_unschedulable for pod in troubled),
        hashes=Counter([pod.template_hash for pod in real]),
        problem=f"pod {first.owner_name}-{first.index} {first.problem}" if first else "",
    )
