"""Which replicas, cliques and gangs a set should have, and what they are called."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, islice

from grove_api import labels, names
from grove_operator.plan import kinds
from grove_operator.plan.actions import BATCH
from grove_operator.plan.capacity import Wait
from grove_operator.plan.limits import Limiter, Size
from grove_operator.plan.records import Object, PodCliqueSet
from grove_operator.plan.snapshot import OWNER, Snapshot
from grove_operator.plan.template import CliqueTemplate, GroupTemplate, Json, Template
from grove_operator.runtime.resources import Resource


@dataclass(slots=True)
class Group:
    """The place of one PodCliqueScalingGroup."""

    name: str
    template: GroupTemplate
    live: Object | None
    """None while it is missing, terminating or not ours."""
    size: int
    refusal: str
    """Why `size` is less than its spec asks for."""

    @property
    def needed(self) -> int:
        """Its replicas in the base gang. Scaling below `minAvailable` must not leave that gang unsatisfiable."""
        return min(self.size, self.template.min_available)

    @property
    def spares(self) -> list[int]:
        """Scaling out over a spare's index makes a real replica of it."""
        return [index for index in self.live.spares if index >= self.size] if self.live else []

    def wants(self, index: int) -> bool:
        return index < self.size or (self.live is not None and index in self.live.spares)


@dataclass(slots=True)
class Clique:
    """The place of one PodClique."""

    name: str
    template: CliqueTemplate
    live: Object | None
    """None while it is missing, terminating, doomed or not ours."""
    size: int
    refusal: str
    """Why `size` is less than its spec asks for."""
    replica: int
    gang: str
    group: Group | None = None
    group_replica: int = 0
    offset: int = 0
    """How many pods of its group replica are in earlier cliques."""
    recreations: tuple[Json, ...] = ()
    """The open entries, of its set and of its group, that cover it."""
    doomed: Object | None = None
    """The PodClique that they condemn."""

    @property
    def needed(self) -> int:
        """The pods without which it is of no use: none if it is idle."""
        return min(self.size, self.template.min_available)

    @property
    def is_scaled(self) -> bool:
        return self.group is not None and self.group_replica >= self.group.template.min_available


@dataclass(slots=True)
class Gang:
    """The place of one PodGang."""

    name: str
    cliques: list[Clique]
    live: Object | None
    is_scaled: bool
    is_spare: bool = False


class Replica:
    """One replica of a set. Making this costs the size of the template, not of the replica."""

    def __init__(self, snapshot: Snapshot, owner: PodCliqueSet, template: Template, index: int) -> None:
        self.snapshot, self.owner, self.template, self.index = snapshot, owner, template, index
        self.base_name = names.base_gang(owner.name, index)
        self.recreation = owner.recreations.get(str(index))
        self._limiter = Limiter(snapshot, owner, template)
        self.groups: dict[str, Group] = {}
        for key, group in template.groups.items():
            name = names.group(owner.name, index, key)
            live = snapshot.child(kinds.GROUP, owner, name)
            self.groups[key] = Group(name, group, live, *self._limiter.of_group(group, live))

    def standalones(self) -> list[Clique]:
        return [
            self._clique(names.standalone_clique(self.owner.name, self.index, template.name), template)
            for template in self.template.standalones
        ]

    def members(self, group: Group, group_replica: int) -> list[Clique]:
        cliques, offset = [], 0
        for template in group.template.cliques:
            name = names.member_clique(group.name, group_replica, template.name)
            cliques.append(clique := self._clique(name, template, group, group_replica))
            clique.offset, offset = offset, offset + clique.size
        return cliques

    def _clique(
        self, name: str, template: CliqueTemplate, group: Group | None = None, index: int = 0
    ) -> Clique:
        gang, gang_pods, parent = (
            self.base_name,
            self.template.base_gang_pods,
            group.live if group else self.owner,
        )
        if group and index >= group.template.min_available:
            gang, gang_pods = self.gang_name(group, index), group.template.replica_footprint.pods
        live = self.snapshot.child(kinds.CLIQUE, parent, name)
        size = self._limiter.of_clique(template, live, gang, gang_pods)
        clique = Clique(name, template, live, *size, self.index, gang, group, index)
        of_group = parent.recreations.get(str(index)) if group and parent else None
        if of_group or self.recreation:
            _cover(clique, tuple(filter(None, (of_group, self.recreation))))
        return clique

    def cliques(self) -> Iterator[Clique]:
        yield from self.standalones()
        for group in self.groups.values():
            for group_replica in range(group.size):
                yield from self.members(group, group_replica)

    def gang_name(self, group: Group, group_replica: int) -> str:
        minimum = group.template.min_available
        return (
            self.base_name
            if group_replica < minimum
            else names.scaled_gang(group.name, group_replica, minimum)
        )

    def place_of_scaled_gang(self, name: str) -> tuple[Group, int] | None:
        """The inverse of `gang_name`."""
        stem, _, number = name.rpartition("-")
        group = self.groups.get(stem[len(self.base_name) + 1 :])
        return (group, group.template.min_available + int(number)) if group and number.isdigit() else None

    def base_gang(self) -> Gang:
        cliques = self.standalones()
        for group in self.groups.values():
            for group_replica in range(group.needed):
                cliques += self.members(group, group_replica)
        return Gang(self.base_name, cliques, self._gang(self.base_name), is_scaled=False)

    def scaled_gang(self, group: Group, group_replica: int) -> Gang:
        name = self.gang_name(group, group_replica)
        return Gang(
            name,
            self.members(group, group_replica),
            self._gang(name),
            is_scaled=True,
            is_spare=group_replica >= group.size,
        )

    def wait_of(self, gang: str) -> Wait | None:
        """What gang admission has said of it."""
        capacity = self.snapshot.capacity
        return capacity.waits.get((self.owner.namespace, gang)) if capacity else None

    def _gang(self, name: str) -> Object | None:
        return self.snapshot.child(kinds.GANG, self.owner, name)


def _cover(clique: Clique, recreations: tuple[Json, ...]) -> None:
    clique.recreations, template = recreations, clique.template
    if clique.live:
        tokens = clique.live.annotations.get(labels.RECREATED_BY, "").split(",")
        if any(entry["token"] not in tokens for entry in recreations):
            clique.live, clique.doomed = None, clique.live
        return
    # The latest word is the set's: its entry is never older than the group's.
    for entry in recreations:
        retained = (entry.get("sizes") or {}).get(clique.name)
        if retained and (template.autoscaling or retained["templateReplicas"] == template.replicas):
            clique.size = retained["replicas"]


def replica_indices(snapshot: Snapshot, owner: Object, *resources: Resource) -> set[int]:
    """The replicas of `owner` that have a child of one of these kinds."""
    return set().union(
        *(snapshot.objects[resource].derive(OWNER, owner.uid, _indices) for resource in resources)
    )


def set_size(snapshot: Snapshot, owner: PodCliqueSet, template: Template) -> Size:
    return Limiter(snapshot, owner, template).of_set(len(_live_replicas(snapshot, owner)))


def wanted_replicas(snapshot: Snapshot, owner: PodCliqueSet, template: Template) -> list[int]:
    """The lowest live indices, then a batch of the lowest free ones. Inherited indices may have gaps."""
    live, size = _live_replicas(snapshot, owner), set_size(snapshot, owner, template).replicas
    kept = sorted(live)[:size]
    return kept + lowest_free(live, min(BATCH, size - len(kept)))


def _live_replicas(snapshot: Snapshot, owner: PodCliqueSet) -> set[int]:
    return replica_indices(snapshot, owner, kinds.SERVICE, kinds.CLIQUE, kinds.GROUP)


def lowest_free(taken: Collection[int], how_many: int) -> list[int]:
    return list(islice((index for index in count() if index not in taken), max(0, how_many)))


def _indices(children: Collection[Object]) -> frozenset[int]:
    return frozenset(child.index for child in children if not child.terminating and child.index >= 0)
