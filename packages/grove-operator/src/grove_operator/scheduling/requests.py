"""What is to be placed: a tree of pods, and the domains that each branch must or should share."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.filters import AffinityTerm
from grove_operator.scheduling.pod_info import Constraints, PodInfo


class Level(NamedTuple):
    domain: str
    key: str


Path = tuple[Level, ...]
"""From a binding's widest level down to the wanted one. All paths of one tree come from one binding."""


@dataclass(frozen=True)
class Request:
    pods: tuple[PodInfo, ...] = ()
    """To place now: all of the tree's, or none."""
    later: tuple[PodInfo, ...] = ()
    """Pods that will follow. They are not placed, but domains are chosen to leave room for them."""
    parts: tuple["Request", ...] = ()
    required: Path = ()
    preferred: Path = ()
    placed: tuple[str, ...] = ()
    """The node of each pod of this subtree that has one already. If empty, those of the parts count."""


class PodClass(NamedTuple):
    """Pods of one kind can stand in for each other on any node."""

    constraints: Constraints
    selected_by: frozenset[AffinityTerm]
    """The terms that select such a pod, among those of its request and the anti-affinity of the cluster's pods."""


class PodClasses:
    """Tells the kinds of a request's pods. Their labels matter only as far as a term selects them."""

    def __init__(self, request: Request, cluster: ClusterSnapshot) -> None:
        own = {pod.constraints for branch in branches(request) for pod in (*branch.pods, *branch.later)}
        self._terms = {term for constraints in own for term in constraints.terms()}.union(
            cluster.anti_affinity
        )
        self._keys = tuple({each.key for term in self._terms for each in term.selector})
        self._known: dict[Hashable, PodClass] = {}

    def of(self, pod: PodInfo) -> PodClass:
        key = (pod.constraints, pod.namespace, *map(pod.labels.get, self._keys))
        if (kind := self._known.get(key)) is None:
            selected_by = frozenset(each for each in self._terms if each.selects(pod.namespace, pod.labels))
            kind = self._known[key] = PodClass(pod.constraints, selected_by)
        return kind


def branches(request: Request) -> Iterator[Request]:
    """The request and all below it. A part that is repeated comes once."""
    yield request
    for part in {id(part): part for part in request.parts}.values():
        yield from branches(part)


def shape(request: Request, cluster: ClusterSnapshot) -> Hashable:
    """Returns a key that is equal for requests which fit alike. It holds until the cluster's pods change."""
    kinds = PodClasses(request, cluster)

    def count(pods: tuple[PodInfo, ...]) -> Hashable:
        return tuple(Counter(map(kinds.of, pods)).items())

    def outline(branch: Request) -> Hashable:
        repeats = (list(same) for _, same in groupby(branch.parts, id))
        outlines = groupby(((outline(same[0]), len(same)) for same in repeats), lambda pair: pair[0])
        parts = tuple((part, sum(times for _, times in pairs)) for part, pairs in outlines)
        placed = tuple(sorted(branch.placed))
        return count(branch.pods), count(branch.later), parts, branch.required, branch.preferred, placed

    return outline(request)
