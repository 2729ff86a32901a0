"""Which replicas, cliques and gangs a set should have, and what they are called."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, islice

from grove_api import names
from grove_operator.plan import kinds
from grove_operator.plan.actions import BATCH
from grove_operator.plan.records import Object, PodCliqueSet
from grove_operator.plan.snapshot import OWNER, Snapshot
from grove_operator.plan.template import CliqueTemplate, GroupTemplate, Template
from grove_operator.runtime.resources import Resource


@dataclass(slots=True)
class Group:
    """The place of one PodCliqueScalingGroup."""

    name: str
    template: GroupTemplate
    live: Object | None
    """None while it is missing, terminating or not ours."""

    @property
    def size(self) -> int:
        return self.live.replicas if self.live else self.template.replicas

    @property
    def needed(self) -> int:
        """Its replicas in the base gang. Scaling below `minAvailable` must not leave that gang unsatisfiable."""
        return min(self.size, self.template.min_available)


@dataclass(slots=True)
class Clique:
    """The place of one PodClique."""

    name: str
    template: CliqueTemplate
    live: Object | None
    """None while it is missing, terminating or not ours."""
    replica: int
    gang: str
    group: Group | None = None
    group_replica: int = 0
    offset: int = 0
    """How many pods of its group replica are in earlier cliques."""

    @property
    def size(self) -> int:
        return self.live.replicas if self.live else self.template.replicas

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


class Replica:
    """One replica of a set. Making this costs the size of the template, not of the replica."""

    def __init__(self, snapshot: Snapshot, owner: PodCliqueSet, template: Template, index: int) -> None:
        self.snapshot, self.owner, self.template, self.index = snapshot, owner, template, index
        self.base_name = names.base_gang(owner.name, index)
        self.groups: dict[str, Group] = {}
        for key, group in template.groups.items():
            name = names.group(owner.name, index, key)
            self.groups[key] = Group(name, group, snapshot.child(kinds.GROUP, owner, name))

    def standalones(self) -> list[Clique]:
        cliques = []
        for template in self.template.standalones:
            name = names.standalone_clique(self.owner.name, self.index, template.name)
            live = self.snapshot.child(kinds.CLIQUE, self.owner, name)
            cliques.append(Clique(name, template, live, self.index, self.base_name))
        return cliques

    def members(self, group: Group, group_replica: int) -> list[Clique]:
        cliques, offset, gang = [], 0, self.gang_name(group, group_replica)
        for template in group.template.cliques:
            name = names.member_clique(group.name, group_replica, template.name)
            live = self.snapshot.child(kinds.CLIQUE, group.live, name)
            cliques.append(Clique(name, template, live, self.index, gang, group, group_replica, offset))
            offset += cliques[-1].size
        return cliques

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
        return Gang(name, self.members(group, group_replica), self._gang(name), is_scaled=True)

    def _gang(self, name: str) -> Object | None:
        return self.snapshot.child(kinds.GANG, self.owner, name)


def replica_indices(snapshot: Snapshot, owner: Object, *resources: Resource) -> set[int]:
    """The replicas of `owner` that have a child of one of these kinds."""
    return set().union(
        *(snapshot.objects[resource].derive(OWNER, owner.uid, _indices) for resource in resources)
    )


def wanted_replicas(snapshot: Snapshot, owner: PodCliqueSet) -> list[int]:
    """The lowest live indices, then a batch of the lowest free ones. Inherited indices may have gaps."""
    live = replica_indices(snapshot, owner, kinds.SERVICE, kinds.CLIQUE, kinds.GROUP)
    kept = sorted(live)[: owner.replicas]
    return kept + lowest_free(live, min(BATCH, owner.replicas - len(kept)))


def lowest_free(taken: Collection[int], how_many: int) -> list[int]:
    return list(islice((index for index in count() if index not in taken), max(0, how_many)))


def _indices(children: Collection[Object]) -> frozenset[int]:
    return frozenset(child.index for child in children if not child.terminating and child.index >= 0)
