"""Which cliques and gangs a set replica should have, and what they are called."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from grove_api import labels, names
from grove_operator.model.cache import OWNER
from grove_operator.model.capacity import Wait
from grove_operator.model.records import Object, Pod, PodClique, PodCliqueSet, PodGang, ScalingGroup
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import Recreation
from grove_operator.model.template import CliqueTemplate, GroupTemplate, Template
from grove_operator.plan.layout.gang_assignment import IN_BASE, IN_SCALED, SCALED, Slot, is_number, map_of
from grove_operator.plan.layout.limits import Limiter

_T = TypeVar("_T")

LONGEST_GANG_NAME = 63
"""It is the value of a label."""


@dataclass(slots=True)
class Group:
    """The place of one PodCliqueScalingGroup."""

    name: str
    template: GroupTemplate
    live: ScalingGroup | None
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
        return (
            [index for index in self.live.status.spare_replica_indices if index >= self.size]
            if self.live
            else []
        )

    def wants(self, index: int) -> bool:
        return index < self.size or (
            self.live is not None and index in self.live.status.spare_replica_indices
        )


@dataclass(slots=True)
class Clique:
    """The place of one PodClique."""

    name: str
    template: CliqueTemplate
    live: PodClique | None
    """None while it is missing, terminating, doomed or not ours."""
    size: int
    """How many pods it should have now."""
    kept_size: int
    """The same, but for a suspension."""
    refusal: str
    """Why that is less than its spec asks for."""
    replica: int
    gang: str
    slot: Slot
    group: Group | None = None
    group_replica: int = 0
    offset: int = 0
    """How many pods of its group replica are in earlier cliques."""
    recreations: tuple[Recreation, ...] = ()
    """The open entries, of its set and of its group, that cover it."""
    doomed: PodClique | None = None
    """The PodClique that they condemn."""
    whole: "Clique | None" = None
    """If it is set, this is only one anchor's share of that standalone clique."""

    @property
    def needed(self) -> int:
        """The pods without which it is of no use: none if it is idle."""
        return min(self.size, self.template.min_available)

    @property
    def is_scaled(self) -> bool:
        return self.slot.is_scaled


@dataclass(slots=True)
class Gang:
    """The place of one PodGang."""

    name: str
    cliques: list[Clique]
    live: PodGang | None
    slot: Slot
    is_spare: bool = False
    is_gathering: bool = False
    """Some of what it is to hold has yet to leave another gang."""

    @property
    def is_scaled(self) -> bool:
        return self.slot.is_scaled


class GangPlace(NamedTuple):
    """What a gang's name says."""

    slot: Slot
    group: Group | None = None
    group_replica: int = 0


class Replica:
    """One replica of a set. Making this costs the size of the template, not of the replica."""

    def __init__(self, snapshot: Snapshot, pcs: PodCliqueSet, template: Template, index: int) -> None:
        self.snapshot, self.pcs, self.template, self.index = snapshot, pcs, template, index
        self.cache, self.state = snapshot.cache, snapshot.state
        self.base_name = names.base_gang(pcs.name, index)
        self.recreation = pcs.status.recreations.get(str(index))
        # Gang termination goes back to the predictable names.
        self.gang_map = None if self.recreation else map_of(snapshot, pcs, index, self.base_name)
        self.shares: dict[str, dict[int, int]] = {}
        """What `anchors.shares_of` has worked out."""
        self.covers: dict[str, Any] = {}
        """Likewise for `disruption_budgets`."""
        self._is_suspended = pcs.is_suspended
        self.limiter = Limiter(snapshot, pcs, template)
        self.groups: dict[str, Group] = {}
        for key, group in template.groups.items():
            name = names.group(pcs.name, index, key)
            live = snapshot.cache.groups.child(pcs, name)
            self.groups[key] = Group(name, group, live, *self.limiter.of_group(group, live))

    def standalones(self) -> list[Clique]:
        cliques = []
        for template in self.template.standalones:
            name = names.standalone_clique(self.pcs.name, self.index, template.name)
            cliques.append(clique := self._clique(name, template))
            if self.gang_map:
                clique.slot = self.gang_map.home_of(template.name)
                clique.gang = self.gang_name(GangPlace(clique.slot))
        return cliques

    def members(self, group: Group, group_replica: int) -> list[Clique]:
        cliques, offset = [], 0
        for template in group.template.cliques:
            name = names.member_clique(group.name, group_replica, template.name)
            cliques.append(clique := self._clique(name, template, group, group_replica))
            clique.offset, offset = offset, offset + clique.kept_size
        if self.gang_map:
            slot = self._labelled(group, group_replica, cliques) or self.intended(group, group_replica)
            gang = self.gang_name(GangPlace(slot, group, group_replica))
            for clique in cliques:
                clique.slot, clique.gang = slot, gang
        return cliques

    def _clique(
        self, name: str, template: CliqueTemplate, group: Group | None = None, index: int = 0
    ) -> Clique:
        gang, slot, gang_pods = self.base_name, IN_BASE, self.template.base_gang_pods
        parent = group.live if group else self.pcs
        if group and index >= group.template.min_available:
            gang = names.scaled_gang(group.name, index, group.template.min_available)
            slot, gang_pods = IN_SCALED, group.template.replica_footprint.pods
        live = self.cache.cliques.child(parent, name)
        actual = live.labels.get(labels.POD_GANG, gang) if live and self.gang_map else gang
        size, refusal = self.limiter.of_clique(template, live, actual, gang_pods)
        clique = Clique(name, template, live, size, size, refusal, self.index, gang, slot, group, index)
        of_group = parent.status.recreations.get(str(index)) if group and parent else None
        if of_group or self.recreation:
            _cover(clique, tuple(filter(None, (of_group, self.recreation))))
        if self._is_suspended:
            clique.size = 0
        return clique

    def _labelled(self, group: Group, index: int, members: list[Clique]) -> Slot | None:
        for member in members:
            place = self.place_of(member.live.labels.get(labels.POD_GANG, "")) if member.live else None
            if (
                place
                and (place.group is None or place[1:] == (group, index))
                and _admits(place.slot, group, index)
            ):
                return place.slot
        return None

    def intended(self, group: Group, index: int) -> Slot:
        """The gang that a group replica is made in."""
        is_needed = index < group.template.min_available
        if self.gang_map:
            entry = self.gang_map.listed.get((group.template.name, index))
            for slot in (
                entry and entry.slot,
                self.gang_map.newest_anchor if is_needed else self.gang_map.scale_out,
            ):
                is_nameable = slot and len(self.gang_name(GangPlace(slot, group, index))) <= LONGEST_GANG_NAME
                if slot and is_nameable and _admits(slot, group, index):
                    return slot
        return IN_BASE if is_needed else IN_SCALED

    def slot_of(self, group: Group, index: int) -> Slot:
        return self.members(group, index)[0].slot if self.gang_map else self.intended(group, index)

    def is_scaled(self, group: Group, index: int) -> bool:
        """Whether a group replica is a gang of its own."""
        return self.slot_of(group, index).is_scaled

    def cliques(self) -> Iterator[Clique]:
        yield from self.standalones()
        for group in self.groups.values():
            for group_replica in range(group.size):
                yield from self.members(group, group_replica)

    def gang_name(self, place: GangPlace) -> str:
        slot, group, index = place
        if group is None or not slot.is_scaled:
            return f"{self.base_name}-{slot.epoch}" if slot.epoch else self.base_name
        if slot == IN_SCALED:
            return names.scaled_gang(group.name, index, group.template.min_available)
        return f"{self.base_name}-{slot.epoch}-{group.template.name}-{index}"

    def place_of(self, gang: str) -> GangPlace | None:
        """The inverse of `gang_name`."""
        if not gang.startswith(f"{self.base_name}-"):
            return GangPlace(IN_BASE) if gang == self.base_name else None
        stem, _, number = gang[len(self.base_name) + 1 :].rpartition("-")
        if not is_number(number):
            return None
        if not stem:
            return GangPlace(Slot(int(number), is_scaled=False)) if int(number) > SCALED else None
        if group := self.groups.get(stem):
            return GangPlace(IN_SCALED, group, group.template.min_available + int(number))
        epoch, _, key = stem.partition("-")
        if key in self.groups and is_number(epoch) and int(epoch) > SCALED:
            return GangPlace(Slot(int(epoch), is_scaled=True), self.groups[key], int(number))
        return None

    def base_gang(self) -> Gang:
        """For a replica without a map."""
        cliques = self.standalones()
        for group in self.groups.values():
            for group_replica in range(group.needed):
                cliques += self.members(group, group_replica)
        return Gang(self.base_name, cliques, self.live_gang(self.base_name), IN_BASE)

    def scaled_gang(self, group: Group, group_replica: int) -> Gang:
        members = self.members(group, group_replica)
        name, slot = members[0].gang, members[0].slot
        return Gang(name, members, self.live_gang(name), slot, is_spare=group_replica >= group.size)

    def pods_of(self, clique: Clique) -> Collection[Pod]:
        """Terminating and finished ones too. Of a share, only those in its gang."""
        if clique.live is None:
            return ()
        return (
            self.by_gang(clique.live).get(clique.gang, ())
            if clique.whole
            else self.cache.pods_of(clique.live)
        )

    def by_gang(self, clique: Object) -> dict[str, list[Pod]]:
        return self.cache.pods.derive(OWNER, clique.uid, _by_gang)

    def summary(self, clique: Clique, summarise: Callable[[Collection[Pod]], _T]) -> _T:
        """Of `pods_of(clique)`."""
        if clique.whole:
            return summarise(self.pods_of(clique))
        return self.cache.pods.derive(OWNER, clique.live.uid if clique.live else None, summarise)

    def wait_of(self, gang: str) -> Wait | None:
        """What gang admission has said of it."""
        capacity = self.snapshot.capacity
        return capacity.waits.get((self.pcs.namespace, gang)) if capacity else None

    def live_gang(self, name: str) -> PodGang | None:
        return self.cache.gangs.child(self.pcs, name)


def _admits(slot: Slot, group: Group, index: int) -> bool:
    """The predictable names exist only for their own side of `minAvailable`."""
    return slot.epoch > SCALED or slot.is_scaled == (index >= group.template.min_available)


def _by_gang(pods: Collection[Pod]) -> dict[str, list[Pod]]:
    found: dict[str, list[Pod]] = {}
    for pod in pods:
        found.setdefault(pod.gang, []).append(pod)
    return found


def _cover(clique: Clique, recreations: tuple[Recreation, ...]) -> None:
    clique.recreations, template = recreations, clique.template
    if clique.live:
        tokens = clique.live.annotations.get(labels.RECREATED_BY, "").split(",")
        if any(entry.token not in tokens for entry in recreations):
            clique.live, clique.doomed = None, clique.live
        return
    # The latest word is the set's: its entry is never older than the group's.
    for entry in recreations:
        retained = entry.sizes.get(clique.name)
        if retained and (template.autoscaling or retained.template_replicas == template.replicas):
            clique.size = clique.kept_size = retained.replicas
            clique.refusal = ""
