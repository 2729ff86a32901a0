"""A PodGangMap: which gang each part of a set replica is to be in, once the predictable names no longer say so.

The map only directs what is yet to be made. A clique or pod that exists is in the gang that its label names, so
a lost map moves nothing. The entries of a running Coherent update are the exception: they are its steps.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from grove_api import kinds
from grove_operator.model.cache import EPOCHS, PLACE
from grove_operator.model.records import Object
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Json

ANCHOR, TAIL, SCALE_OUT = "Anchor", "Tail", "ScaleOut"

BASE, SCALED = 0, 1
"""The epochs that stand for the gangs with predictable names. All others are Unix times in nanoseconds."""


class Slot(NamedTuple):
    """With the group replica, if it is scaled, this names a gang."""

    epoch: int
    is_scaled: bool


IN_BASE, IN_SCALED = Slot(BASE, is_scaled=False), Slot(SCALED, is_scaled=True)


@dataclass(slots=True)
class Entry:
    """An anchor is one gang. Any other entry is one gang for each of its group replicas."""

    epoch: int
    role: str
    generation_hash: str
    depends_on: list[int] = field(default_factory=list)
    pods: dict[str, int] = field(default_factory=dict)
    indices: dict[str, set[int]] = field(default_factory=dict)

    @property
    def slot(self) -> Slot:
        return Slot(self.epoch, self.role != ANCHOR)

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


class GangMap:
    """It is shared between plans: never change it."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = {entry.epoch: entry for entry in sorted(entries, key=lambda entry: entry.epoch)}
        self.anchors = [entry for entry in self.entries.values() if entry.role == ANCHOR]
        self.newest_anchor = self.anchors[-1].slot if self.anchors else IN_BASE
        self.scale_out = max(
            (e.slot for e in self.entries.values() if e.role == SCALE_OUT), default=IN_SCALED
        )
        self.listed = {
            (group, index): entry
            for entry in self.entries.values()
            for group, indices in entry.indices.items()
            for index in indices
        }

    def hash_of(self, epoch: int) -> str:
        return self.entries[epoch].generation_hash if epoch in self.entries else ""

    def home_of(self, clique: str) -> Slot:
        """The anchor that a standalone clique's further pods join."""
        return next(
            (entry.slot for entry in reversed(self.anchors) if clique in entry.pods), self.newest_anchor
        )


NO_ENTRIES = GangMap()


def map_of(snapshot: Snapshot, owner: Object, index: int, name: str) -> GangMap | None:
    """None if there is no map, and no trace of one that was lost."""
    maps = snapshot.cache[kinds.GANG_MAP]
    if maps.find(PLACE, (owner.uid, index)):
        return maps.derive(PLACE, (owner.uid, index), _read)
    stores = (snapshot.cache.gangs, snapshot.cache.cliques, snapshot.cache.pods)
    return NO_ENTRIES if any(store.find(EPOCHS, (owner.namespace, name)) for store in stores) else None


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 21 and text == str(int(text))


def _read(maps: Collection[Object]) -> GangMap:
    stored = (entry for live in maps if not live.terminating for entry in live.spec.get("entries") or ())
    return GangMap(_entry(entry) for entry in stored if is_number(entry.get("epoch", "")))


def _entry(stored: Json) -> Entry:
    epoch = int(stored["epoch"])
    return Entry(
        epoch,
        {BASE: ANCHOR, SCALED: TAIL}.get(epoch) or stored.get("role", TAIL),
        stored.get("podCliqueSetGenerationHash", ""),
        [int(other) for other in stored.get("dependsOn") or () if is_number(other)],
        {name: count for name, count in (stored.get("podCliques") or {}).items() if count > 0},
        {name: set(indices) for name, indices in (stored.get("pcsgReplicaIndices") or {}).items() if indices},
    )
