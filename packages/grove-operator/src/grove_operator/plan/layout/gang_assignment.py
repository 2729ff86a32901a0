"""Which gang each part of a set replica belongs to, and what that gang is called.

By default a replica has one base gang, `<set>-<replica>`, and one scaled gang for each group replica beyond
`minAvailable`. A Coherent update, or a newer Go operator, arranges gangs otherwise, and stores that in a PodGangMap.
`GangAssignment` gives the same kind of answer in both cases.

A map directs only what is yet to be created. A clique or pod that exists is in the gang that its label names, so
losing a map moves nothing. The entries of a running Coherent update are the exception: they are its steps.

The same holds once a scale-in has removed a group replica of the base gang. The lowest survivor stands in for it, but
stays in its scaled gang while it runs, and joins the base gang when it is next created. A new `minAvailable` moves
no running replica either, and the scaled gangs go on being numbered from the earlier one.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from grove_api import kinds, labels, names
from grove_operator.model.cache import EPOCHS, REPLICA, Cache
from grove_operator.model.records import Object, PodClique, PodCliqueSet
from grove_operator.model.template import CliqueTemplate, GroupTemplate
from grove_operator.runtime.json_types import Json

if TYPE_CHECKING:
    from grove_operator.plan.layout.components import Group

ANCHOR, TAIL, SCALE_OUT = "Anchor", "Tail", "ScaleOut"
"""The roles of a map's entries."""
BASE, SCALED = 0, 1
"""The epochs that stand for the gangs with the default names. Every other epoch is a Unix time in nanoseconds."""
LONGEST_GANG_NAME = 63
"""A gang's name is also the value of a label."""


class EntryId(NamedTuple):
    """Names an entry, which need not be stored."""

    epoch: int
    is_scaled: bool


BASE_ENTRY, SCALED_ENTRY = EntryId(BASE, is_scaled=False), EntryId(SCALED, is_scaled=True)


class GangId(NamedTuple):
    """What a gang's name says: its entry and, for a scaled gang, the group replica that it holds."""

    entry: EntryId
    group: str = ""
    """The group's name in the template."""
    group_replica: int = 0


@dataclass(slots=True)
class Entry:
    """One entry of a PodGangMap. An anchor is one gang. Any other entry is one gang for each of its group replicas."""

    epoch: int
    role: str
    generation_hash: str
    depends_on: list[int] = field(default_factory=list)
    pods: dict[str, int] = field(default_factory=dict)
    """How many pods of each standalone clique it holds."""
    indices: dict[str, set[int]] = field(default_factory=dict)
    """Which replicas of each group it holds."""

    @property
    def id(self) -> EntryId:
        return EntryId(self.epoch, self.role != ANCHOR)

    def as_json(self) -> Json:
        fields = {
            "podCliques": self.pods,
            "pcsgReplicaIndices": {name: sorted(indices) for name, indices in self.indices.items()},
            "dependsOn": list(map(str, self.depends_on)),
        }
        head = {
            "epoch": str(self.epoch),
            "role": self.role,
            "podCliqueSetGenerationHash": self.generation_hash,
        }
        return head | {key: value for key, value in fields.items() if value}


class _StoredMap:
    """A PodGangMap, read once and indexed. Plans share it, so they must not change it."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = {entry.epoch: entry for entry in sorted(entries, key=lambda entry: entry.epoch)}
        self.anchors = [entry for entry in self.entries.values() if entry.role == ANCHOR]
        self.scale_out = max(
            (e.id for e in self.entries.values() if e.role == SCALE_OUT), default=SCALED_ENTRY
        )
        self.by_group_replica = {
            (group, index): entry
            for entry in self.entries.values()
            for group, indices in entry.indices.items()
            for index in indices
        }


_EMPTY_MAP = _StoredMap()


class GangAssignment:
    """The gangs of one set replica."""

    def __init__(self, cache: Cache, pcs: PodCliqueSet, groups: Mapping[str, "Group"], index: int) -> None:
        self._set_name, self._index, self._groups = pcs.name, index, groups
        self.offsets = {
            key: offset
            for key, group in groups.items()
            if (offset := _earlier_minimum(cache, group)) is not None
        }
        """For each group whose `minAvailable` has changed, the one from which its scaled gangs are numbered."""
        self._minimums = {
            key: group.minimum_indices
            for key, group in groups.items()
            if group.index_record is not None or key in self.offsets
        }
        """The replicas that make up `minAvailable`, for the groups in which the index alone does not tell the gang."""
        self.base_name = names.base_gang(pcs.name, index)
        progress = pcs.status.update_progress
        is_selected = pcs.is_coherent and pcs.is_updating and progress and progress.replica_index == index
        self.is_reset = cache.recreation(pcs, index) is not None and not is_selected
        """Gang termination takes the replica back to the default names.

        It does not during the replica's Coherent update, which would forget its steps and take the old units too.
        """
        stored = None if self.is_reset else _stored_map(cache, pcs, index, self.base_name)
        self.is_default = stored is None
        """No map is stored and nothing is named after an epoch, so every gang has its default name."""
        self._map = stored or _EMPTY_MAP
        self.entries = self._map.entries
        """The stored entries by their epoch, oldest first."""
        self.anchors = self._map.anchors
        self.newest_anchor = self.anchors[-1].id if self.anchors else BASE_ENTRY
        self.scale_out = self._map.scale_out
        """The entry that new scaled gangs join."""

    def goes_by_index(self, group: GroupTemplate) -> bool:
        """Says whether the index of each of the group's replicas gives its gang, so that no label has to be read."""
        return self.is_default and group.name not in self._minimums

    def offset_of(self, group: str) -> int:
        """Returns the index of the group replica whose scaled gang has the number 0."""
        return self.offsets.get(group, self._groups[group].min_available)

    def listing(self, group: GroupTemplate, index: int) -> Entry | None:
        """Returns the stored entry that lists a group replica."""
        return self._map.by_group_replica.get((group.name, index))

    def of_standalone(self, clique: CliqueTemplate) -> GangId:
        """Returns the anchor that new pods of a standalone clique join."""
        holding = (entry.id for entry in reversed(self.anchors) if clique.name in entry.pods)
        return GangId(next(holding, self.newest_anchor))

    def of_group_replica(self, group: GroupTemplate, index: int, members: Iterable[PodClique]) -> GangId:
        """Returns the gang that a group replica is in: the one that its `members` name, or else the intended one."""
        for member in () if self.goes_by_index(group) else members:
            found = self.parse(member.labels.get(labels.POD_GANG, ""))
            is_its_own = found and (
                not found.group or (found.group, found.group_replica) == (group.name, index)
            )
            if found and is_its_own and self._can_hold(found.entry, group, index):
                return GangId(found.entry, group.name, index)
        return self.intended(group, index)

    def intended(self, group: GroupTemplate, index: int) -> GangId:
        """Returns the gang that a group replica would be created in now."""
        is_of_minimum = index < group.min_available or index in self._minimums.get(group.name, ())
        default = GangId(BASE_ENTRY if is_of_minimum else SCALED_ENTRY, group.name, index)
        if not self.entries:
            return default
        listing = self.listing(group, index)
        unlisted = self.newest_anchor if is_of_minimum else self.scale_out
        for entry in (listing.id, unlisted) if listing else (unlisted,):
            gang = GangId(entry, group.name, index)
            if len(self.name_of(gang)) <= LONGEST_GANG_NAME and self._can_hold(entry, group, index):
                return gang
        return default

    def name_of(self, gang: GangId) -> str:
        entry, group, index = gang
        if not group or not entry.is_scaled:
            return f"{self.base_name}-{entry.epoch}" if entry.epoch else self.base_name
        if entry == SCALED_ENTRY:
            group_name = names.group(self._set_name, self._index, group)
            return names.scaled_gang(group_name, index, self.offset_of(group))
        return f"{self.base_name}-{entry.epoch}-{group}-{index}"

    def parse(self, name: str) -> GangId | None:
        """Undoes `name_of`. Returns None for a name that no gang of this replica can have."""
        if not name.startswith(f"{self.base_name}-"):
            return GangId(BASE_ENTRY) if name == self.base_name else None
        stem, _, number = name[len(self.base_name) + 1 :].rpartition("-")
        if stem in self.offsets and number.startswith("r") and _is_number(number[1:]):
            return (
                GangId(SCALED_ENTRY, stem, int(number[1:])) if int(number[1:]) < self.offsets[stem] else None
            )
        if not _is_number(number):
            return None
        if not stem:
            return GangId(EntryId(int(number), is_scaled=False)) if int(number) > SCALED else None
        if stem in self._groups:
            return GangId(SCALED_ENTRY, stem, self.offset_of(stem) + int(number))
        epoch, _, group = stem.partition("-")
        if group in self._groups and _is_number(epoch) and int(epoch) > SCALED:
            return GangId(EntryId(int(epoch), is_scaled=True), group, int(number))
        return None

    def _can_hold(self, entry: EntryId, group: GroupTemplate, index: int) -> bool:
        """Says whether a gang of this entry may contain the group replica.

        The default scaled gangs hold no replica below `minAvailable`, and the base gang others only as stand-ins.
        """
        if entry.is_scaled:
            return entry.epoch > SCALED or index >= group.min_available or group.name in self.offsets
        return entry.epoch > SCALED or index < group.min_available or group.name in self._minimums


def default_gang(group: GroupTemplate, index: int) -> GangId:
    """Returns the gang of a group replica where there is neither a map nor a gap."""
    return GangId(BASE_ENTRY if index < group.min_available else SCALED_ENTRY, group.name, index)


def _earlier_minimum(cache: Cache, group: "Group") -> int | None:
    """Returns the group's offset. Until its PodCliqueScalingGroup has recorded that, a member's label shows it."""
    if (live := group.live) is None:
        return None
    if (recorded := live.annotations.get(labels.SCALED_GANG_OFFSET, "")) and _is_number(recorded):
        return int(recorded)
    if live.spec.get("minAvailable", 1) == group.min_available:
        return None
    for member in cache.cliques.children(live):
        stem, _, number = member.labels.get(labels.POD_GANG, "").rpartition("-")
        if stem == live.name and _is_number(number) and member.index >= int(number):
            return member.index - int(number)
    return group.min_available


def _stored_map(cache: Cache, pcs: PodCliqueSet, index: int, base_name: str) -> _StoredMap | None:
    """Returns the replica's map. A map that was lost reads as empty while anything is still named after an epoch."""
    maps = cache[kinds.GANG_MAP]
    if maps.find(REPLICA, (pcs.uid, index)):
        return maps.derive(REPLICA, (pcs.uid, index), _read)
    key = pcs.namespace, base_name
    return (
        _EMPTY_MAP
        if cache.gangs.find(EPOCHS, key) or cache.cliques.find(EPOCHS, key) or cache.pods.find(EPOCHS, key)
        else None
    )


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 21 and text == str(int(text))


def _read(maps: Collection[Object]) -> _StoredMap:
    stored = (entry for live in maps if not live.terminating for entry in live.spec.get("entries") or ())
    return _StoredMap(_entry(entry) for entry in stored if _is_number(entry.get("epoch", "")))


def _entry(stored: Json) -> Entry:
    epoch = int(stored["epoch"])
    return Entry(
        epoch,
        {BASE: ANCHOR, SCALED: TAIL}.get(epoch) or stored.get("role", TAIL),
        stored.get("podCliqueSetGenerationHash", ""),
        [int(other) for other in stored.get("dependsOn") or () if _is_number(other)],
        {name: count for name, count in (stored.get("podCliques") or {}).items() if count > 0},
        {name: set(indices) for name, indices in (stored.get("pcsgReplicaIndices") or {}).items() if indices},
    )
