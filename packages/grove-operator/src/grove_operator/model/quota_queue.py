"""Who needs a namespace's ResourceQuotas, and who gets them first.

The API server gives quota to whichever pod comes first. Gangs would then each get a part and none could start, and a
new gang could take what a lost pod has just freed. So every plan says what its key still needs, and creates only the
pods that fit beside the more urgent needs of the other keys. This is only in memory: after a restart no gang goes
first until every key has said it again.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from grove_operator.model.keys import Key
from grove_operator.model.quotas import Amounts, exceeded


class Rank(IntEnum):
    """What pods are needed for, the most urgent first. The first three are replacements."""

    REPAIR = auto()
    """A clique or group replica that still has pods lacks some of its minimum."""
    RESTART = auto()
    """A clique or group replica that has run is created again as a whole."""
    REPLACEMENT = auto()
    """A pod above the minimum was lost."""
    NEW = auto()
    """The minimum of something that has never run."""
    EXTRA = auto()
    """A scale-out or a surge above the minimum."""


class Verdict(Enum):
    FITS = auto()
    UNKNOWN = auto()
    """It may fit, once what other keys are doing right now is known."""
    EXCEEDS = auto()


class Wait(NamedTuple):
    """Pods that a plan has not been able to create."""

    rank: Rank
    amounts: Amounts
    verdict: Verdict
    is_lasting: bool
    """No pod of its own is about to free this quota, so it is taken from pods that have never run."""


@dataclass(slots=True)
class Demand:
    """What one key needs of the quotas, as of its last plan."""

    reserved: dict[Rank, Amounts] = field(default_factory=dict)
    """What its replacements need. Less urgent pods leave that much free."""
    granted: Amounts = field(default_factory=Counter)
    """What it is creating now, and the quotas' statuses may not show yet."""
    waits: list[Wait] = field(default_factory=list)
    exceeds_since: float | None = None
    held: Amounts = field(default_factory=Counter)
    """What its pods that have never run use."""
    yields_to: Rank | None = None
    """The least urgent need for which it gives `held` back."""
    gives_back_until: float = 0.0
    """Once those pods are deleted, until when the quotas may still count them."""
    scheduled: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """By clique and gang, the most pods that it has had on nodes. That tells a replacement from a scale-out."""

    @property
    def shares(self) -> object:
        """What changes the room of other keys."""
        return self.reserved, self.granted, self.held, self.held and self.yields_to

    @property
    def matters_to_others(self) -> bool:
        return bool(self.reserved or self.granted or self.waits or self.held)


class Measurement(NamedTuple):
    """What one kind of pod is charged, once the cluster's admission has added its defaults and sidecars."""

    amounts: Amounts
    at: float
    is_complete: bool
    """False if the dry run was refused. The refusal names only the limits that were exceeded."""


@dataclass(slots=True)
class QuotaQueue:
    """The demands on the quotas of one namespace. Only the controller changes this, and plans read it."""

    left: Amounts = field(default_factory=Counter)
    demands: dict[Key, Demand] = field(default_factory=dict)
    unplanned: set[Key] = field(default_factory=set)
    """The keys that may have lost pods since their last plan."""
    must_give_back: set[Key] = field(default_factory=set)
    measurements: dict[str, dict[tuple[str, str], Measurement]] = field(default_factory=dict)
    """By the name of a set, and then by a clique's name in the template and a template hash."""
    _active: dict[Key, Demand] = field(default_factory=dict)
    _reserved: dict[Rank, Amounts] = field(default_factory=lambda: {rank: Counter() for rank in Rank})
    _granted: Amounts = field(default_factory=Counter)

    def room(self, key: Key, rank: Rank) -> Amounts:
        """Returns what is left for a key's pods of that rank, after the more urgent needs of the other keys."""
        room, own = self.left.copy(), self.demands.get(key)
        for higher in filter(rank.__gt__, Rank):
            room.subtract(self._reserved[higher])
            room.update(own.reserved.get(higher) if own else None)
        return room

    def verdict(self, key: Key, rank: Rank, amounts: Amounts) -> Verdict:
        room, own = self.room(key, rank), self.demands.get(key)
        if exceeded(amounts, room):
            return Verdict.EXCEEDS
        room.subtract(self._granted)
        room.update(own.granted if own else None)
        is_unsure = rank >= Rank.NEW and len(self.unplanned) > (key in self.unplanned)
        return Verdict.UNKNOWN if amounts and (is_unsure or exceeded(amounts, room)) else Verdict.FITS

    def store(self, key: Key, demand: Demand | None) -> bool:
        """Replaces a key's demand, and returns whether that can matter to other keys."""
        before = self._active.pop(key, None)
        self.demands.pop(key, None)
        if before:
            self._granted -= before.granted
            for rank, amounts in before.reserved.items():
                self._reserved[rank] -= amounts
        if demand:
            self.demands[key] = demand
        if demand is None or not demand.matters_to_others:
            return before is not None
        self._active[key] = demand
        self._granted += demand.granted
        for rank, amounts in demand.reserved.items():
            self._reserved[rank] += amounts
        before = before or Demand()
        if before.shares != demand.shares:
            return True
        return before.waits != demand.waits and any(each.held for each in self._active.values())

    def review(self) -> list[Key]:
        """Decides who must give quota back, and returns the keys whose next plan would differ from their last."""
        waits = [(key, wait) for key, demand in self._active.items() for wait in demand.waits]
        verdicts = [self.verdict(key, wait.rank, wait.amounts) for key, wait in waits]
        due = [key for (key, wait), now in zip(waits, verdicts, strict=True) if wait.verdict is not now]
        lasting = (
            each
            for each, now in zip(waits, verdicts, strict=True)
            if each[1].is_lasting and now is Verdict.EXCEEDS
        )
        givers = next(filter(None, self._givers(lasting)), [])
        due += (key for key in givers if key not in self.must_give_back)
        self.must_give_back = set(givers)
        return due

    def _givers(self, waits: Iterable[tuple[Key, Wait]]) -> Iterator[list[Key]]:
        """Yields for each wait, the most urgent first, the keys whose pods must go to end it. Nothing goes in vain."""
        holders = [(key, demand) for key, demand in self._active.items() if demand.held]
        holders.sort(
            key=lambda each: (each[1].gives_back_until, each[1].yields_to, repr(each[0])), reverse=True
        )
        for waiter, wait in sorted(waits, key=lambda each: (each[1].rank, repr(each[0]))) if holders else ():
            room, givers = self.room(waiter, wait.rank), []
            for key, demand in holders:
                if not demand.yields_to or wait.rank > demand.yields_to:
                    continue
                is_other = key != waiter or demand.yields_to < Rank.REPLACEMENT
                if is_other and exceeded(wait.amounts, room).keys() & demand.held.keys():
                    room.update(demand.held)
                    givers.append(key)
            yield [] if exceeded(wait.amounts, room) else givers
