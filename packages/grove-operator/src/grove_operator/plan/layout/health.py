"""A clique's pods, their counts, and the one definition of "serving"."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, TypeVar

from grove_operator.model.cache import OWNER
from grove_operator.model.records import Pod, PodClique
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.replica import Replica

_T = TypeVar("_T")


class Health(NamedTuple):
    """Counts of a clique's pods. Terminating and finished pods are in none of them.

    Surge pods serve, so they count as scheduled and ready. They are not in `active` or `hashes`.
    """

    active: int
    surge: int
    scheduled: int
    ready: int
    ready_suffixes: list[str]
    """The `suffix_of` each ready pod."""
    unready: list[Pod]
    gated: int
    with_our_gate: int
    with_replica_gate: list[Pod]
    """The scheduled pods that list the readiness gate `grove.io/replica-ready`."""
    is_unschedulable: bool
    """The scheduler has found no node for at least one pod."""
    hashes: Counter[str]
    """How many pods have each template hash."""
    problem: str
    """What is wrong with the first pod that needs more than time to become ready."""

    @property
    def unhealthy(self) -> int:
        """How many pods show by their own status that they have crashed or have stopped being Ready."""
        return sum(pod.unhealthy or pod.was_ready for pod in self.unready)

    def having(self, hashes: Collection[str]) -> int:
        """Counts the pods that have one of these template hashes."""
        return sum(self.hashes[template_hash] for template_hash in hashes)


def health_of(replica: Replica, clique: Clique) -> Health:
    """Counts the pods of a clique, or of an anchor's share of one."""
    return summarise_pods(replica, clique, _count)


def ready_pods(replica: Replica, clique: Clique) -> int:
    """Counts the pods that the watch shows as ready."""
    return health_of(replica, clique).ready


def started_pods(replica: Replica, clique: Clique) -> int:
    """Counts the pods whose containers are ready, even if a readiness gate keeps them from being Ready."""
    health = health_of(replica, clique)
    return health.ready + sum(pod.awaits_readiness_gate for pod in health.unready)


def reported_ready_pods(replica: Replica, clique: Clique) -> int:
    """Counts the pods that are ready by the clique's status too.

    An update relies only on these, so that it never gets ahead of the availability that the parents report.
    """
    return min(ready_pods(replica, clique), clique.live.status.ready_replicas if clique.live else 0)


def is_serving(
    replica: Replica, cliques: Iterable[Clique], count: Callable[[Replica, Clique], int] = ready_pods
) -> bool:
    """Says whether each of these cliques exists and has the ready pods that it needs.

    This defines "serving" for a standalone clique, a group replica and a gang alike. `count` says which ready pods
    the caller can rely on.
    """
    return all(clique.live and count(replica, clique) >= clique.needed for clique in cliques)


def is_surge_pod(clique: Clique, pod: Pod) -> bool:
    """Says whether an update added this pod. Scaling out over its index makes an ordinary pod of it."""
    return pod.is_surge and pod.index >= (clique.whole or clique).size


def suffix_of(pod: Pod) -> str:
    """Returns the random end of a pod's name, which stands for the pod in its clique's status."""
    return pod.name[-5:]


def pods_of(replica: Replica, clique: Clique) -> Collection[Pod]:
    """Returns the clique's pods, including terminating and finished ones. A share has only those in its gang."""
    if clique.live is None:
        return ()
    return (
        pods_by_gang(replica, clique.live).get(clique.gang, ())
        if clique.whole
        else replica.cache.pods_of(clique.live)
    )


def active_pods(replica: Replica, clique: Clique) -> list[Pod]:
    """Returns the clique's pods that are neither terminating nor finished."""
    return [pod for pod in pods_of(replica, clique) if pod.active]


def pods_by_gang(replica: Replica, clique: PodClique) -> dict[str, list[Pod]]:
    """Returns a PodClique's pods by the gang that their label names."""
    return replica.cache.pods.derive(OWNER, clique.uid, _by_gang)


def summarise_pods(replica: Replica, clique: Clique, summarise: Callable[[Collection[Pod]], _T]) -> _T:
    """Returns `summarise(pods_of(replica, clique))`. For a whole clique it is cached until one of the pods changes."""
    if clique.whole:
        return summarise(pods_of(replica, clique))
    return replica.cache.pods.derive(OWNER, clique.live.uid if clique.live else None, summarise)


def _by_gang(pods: Collection[Pod]) -> dict[str, list[Pod]]:
    found: dict[str, list[Pod]] = {}
    for pod in pods:
        found.setdefault(pod.gang, []).append(pod)
    return found


def _count(pods: Collection[Pod]) -> Health:
    active = [pod for pod in pods if pod.active]
    ordinary = [pod for pod in active if not pod.is_surge]
    ready = [suffix_of(pod) for pod in active if pod.ready]
    with_problems = [pod for pod in pods if pod.problem and not pod.terminating and not pod.replaced_at]
    first = min(with_problems, key=lambda pod: pod.index, default=None)
    return Health(
        active=len(ordinary),
        surge=len(active) - len(ordinary),
        scheduled=sum([pod.scheduled for pod in active]),
        ready=len(ready),
        ready_suffixes=ready,
        unready=[pod for pod in active if not pod.ready],
        gated=sum([pod.gated for pod in active]),
        with_our_gate=sum([pod.has_our_gate for pod in active]),
        with_replica_gate=[pod for pod in active if pod.replica_gate is not None and pod.scheduled],
        is_unschedulable=any(pod.is_unschedulable for pod in with_problems),
        hashes=Counter([pod.template_hash for pod in ordinary]),
        problem=f"pod {first.owner_name}-{first.index} {first.problem}" if first else "",
    )
