"""Which replica indices are taken, and which a set should have. Inherited ones may have gaps."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import count, filterfalse, islice
from operator import attrgetter

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model.actions import BATCH
from grove_operator.model.cache import OWNER
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.layout.limits import Limiter, Size
from grove_operator.plan.layout.replica import Replica


class DesiredReplicas:
    """The lowest live indices, then a batch of the lowest free ones. Each is laid out only when it is asked for."""

    def __init__(self, snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> None:
        self.snapshot, self.pcs, self.template = snapshot, pcs, template
        live = replica_indices(snapshot, pcs, kinds.SERVICE, kinds.CLIQUE, kinds.GROUP)
        self.size: Size = Limiter(snapshot, pcs, template).of_set(len(live))
        lack = self.size.replicas - len(live)
        self.indices = live
        if lack > 0:
            self.indices = live.union(lowest_free(live, min(BATCH, lack)))
        elif lack < 0:
            self.indices = frozenset(sorted(live)[:lack])

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Replica]:
        return map(self.at, sorted(self.indices))

    def at(self, index: int) -> Replica:
        return Replica(self.snapshot, self.pcs, self.template, index)

    def get(self, index: int | None) -> Replica | None:
        return self.at(index) if index is not None and index in self.indices else None


def replica_indices(snapshot: Snapshot, owner: Object, *resources: APIResource) -> frozenset[int]:
    """The replicas of `owner` that have a child of one of these kinds."""
    stores = (snapshot.cache[resource] for resource in resources)
    return _union(*(store.derive(OWNER, owner.uid, _indices, lasting=True) for store in stores))


def lowest_free(taken: Collection[int], how_many: int) -> list[int]:
    return list(islice(filterfalse(taken.__contains__, count()), max(0, how_many)))


def _indices(children: Collection[Object]) -> frozenset[int]:
    """It runs whenever one of thousands comes or goes, so it has no Python loop."""
    return frozenset(map(attrgetter("index"), filterfalse(attrgetter("terminating"), children))) - {-1}


@lru_cache(maxsize=16)
def _union(*parts: frozenset[int]) -> frozenset[int]:
    return frozenset().union(*parts)
