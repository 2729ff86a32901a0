"""Which replicas a set has and should have. Indices may have gaps, because a scale-in keeps the healthiest."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import count, filterfalse, islice
from operator import attrgetter

from grove_api import kinds, names
from grove_api.kube.resource import APIResource
from grove_operator.model.actions import BATCH, Cause
from grove_operator.model.cache import OWNER
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.limits import Limiter, Size
from grove_operator.plan.layout.removal_order import most_useful, of_set_replica
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, revision_named, stable_revision
from grove_operator.plan.layout.unit_revisions import has_old, roles_updated_since
from grove_operator.plan.layout.update_state import is_held, selected_replica

SERVICE_ERROR = "ERR_SYNC_PODCLIQUESET_SERVICE"


class DesiredReplicas:
    """The replicas that a set should have: the most useful that exist, and then a batch of the lowest free ones.

    A replica is laid out only when it is asked for.
    """

    def __init__(self, snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> None:
        self.snapshot, self.pcs, self.template = snapshot, pcs, template
        live = live_indices(snapshot, pcs)
        self.size: Size = Limiter(snapshot, pcs, template).of_set(len(live))
        missing = self.size.replicas - len(live)
        self.indices = live
        if missing > 0:
            self.indices = live.union(lowest_free(live, min(BATCH, missing)))
        elif missing < 0:
            self.indices = self._most_useful(live)

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Replica]:
        return map(self.at, sorted(self.indices))

    def cliques(self) -> Iterator[Clique]:
        for replica in self:
            yield from replica.cliques()

    def at(self, index: int) -> Replica:
        return Replica(self.snapshot, self.pcs, self.template, index)

    def get(self, index: int | None) -> Replica | None:
        """Returns the replica at that index, if it is a desired one."""
        return self.at(index) if index is not None and index in self.indices else None

    def _most_useful(self, live: Collection[int]) -> frozenset[int]:
        """Returns the replicas that a scale-in keeps.

        The choice needs no record, because a replica that has lost its first clique is the least useful from then on.
        """
        ranks = {index: of_set_replica(self.at(index)) for index in sorted(live)}
        stable, partition = stable_revision(self.snapshot, self.pcs), self.pcs.partition
        candidates = self._partition_may_keep(ranks, stable) if partition else []
        old = {index: roles_updated_since(self.at(index), stable) for index in candidates}
        return frozenset(most_useful(self.size.replicas, ranks, old, partition))

    def _partition_may_keep(self, indices: Collection[int], stable: Revision | None) -> list[int]:
        """Returns the held replicas, and then those that the update has yet to reach.

        A partition that is set together with the scale-in has not held any replica yet. An undo is never held.
        """
        pcs = self.pcs
        held = [index for index in indices if is_held(pcs, index)]
        target = revision_named(self.snapshot, pcs, pcs.status.current_generation_hash)
        if not (pcs.is_updating and stable and target) or stable.generation_hash == target.generation_hash:
            return held
        others = sorted(set(indices) - {*held, selected_replica(pcs)})
        return held + [index for index in others if has_old(self.at(index), target)]


def replica_indices(snapshot: Snapshot, owner: Object, *resources: APIResource) -> frozenset[int]:
    """Returns the indices of the owner's replicas that have a child of one of these kinds."""
    stores = (snapshot.cache[resource] for resource in resources)
    return _union(*(store.derive(OWNER, owner.uid, _indices, lasting=True) for store in stores))


def live_indices(snapshot: Snapshot, pcs: PodCliqueSet) -> frozenset[int]:
    return replica_indices(snapshot, pcs, kinds.SERVICE, kinds.CLIQUE, kinds.GROUP)


def lowest_free(taken: Collection[int], how_many: int) -> list[int]:
    """Returns that many of the lowest indices that are not taken."""
    return list(islice(filterfalse(taken.__contains__, count()), max(0, how_many)))


def _indices(children: Collection[Object]) -> frozenset[int]:
    """This runs whenever one of thousands of children comes or goes, so it has no Python loop."""
    return frozenset(map(attrgetter("index"), filterfalse(attrgetter("terminating"), children))) - {-1}


@lru_cache(maxsize=16)
def _union(*parts: frozenset[int]) -> frozenset[int]:
    return frozenset().union(*parts)


def is_wanted(replica: Replica) -> bool:
    """Says whether a replica that has begun is still desired, without a look at the other replicas.

    A replica begins and ends with its headless Service.
    """
    snapshot, pcs, index = replica.snapshot, replica.pcs, replica.index
    name = names.headless_service(pcs.name, index)
    if snapshot.cache[kinds.SERVICE].child(pcs, name):
        return True
    # A running replica is still reconciled while its Service cannot be created again, unless a scale-in may have
    # chosen it.
    live = live_indices(snapshot, pcs)
    is_failing = snapshot.state.is_failing(Cause(pcs, SERVICE_ERROR).scope(name))
    return index in live and (len(live) <= pcs.replicas or is_failing)


def has_begun(replica: Replica) -> bool:
    """Says whether the replica has a gang, a clique or a group."""
    snapshot, pcs = replica.snapshot, replica.pcs
    return bool(
        snapshot.cache.gangs.child(pcs, replica.base_name)
        or any(
            snapshot.cache[resource].children(pcs, replica.index) for resource in (kinds.CLIQUE, kinds.GROUP)
        )
    )
