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

_BOOKING_SECONDS = 10.0
"""By then the deletes that follow a dry run have shown in the caches, and their key has reserved the quota itself."""


class Urgency(IntEnum):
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

    urgency: Urgency
    amounts: Amounts
    verdict: Verdict
    may_preempt: bool
    """No pod of its own is about to free this quota, so it is taken from pods that have never run."""
    awaits_anchor: bool = False
    """It waits for its base gang too, and so may not use the quota even if that fits."""


@dataclass(slots=True)
class Demand:
    """What one key needs of the quotas, as of its last plan."""

    reserved: dict[Urgency, Amounts] = field(default_factory=dict)
    """What its replacements need. Less urgent pods leave that much free."""
    granted: Amounts = field(default_factory=Counter)
    """What it is creating now, and the quotas' statuses may not show yet."""
    waits: list[Wait] = field(default_factory=list)
    lacks_minimum: bool = False
    """It has fewer pods than its minimum. Scaled gangs wait while that is true of their anchors."""
    exceeds_since: float | None = None
    preemptible: Amounts = field(default_factory=Counter)
    """What its pods that have never run use."""
    preemptible_for: Urgency | None = None
    """The least urgent need for which it gives `preemptible` back."""
    preempted_until: float = 0.0
    """Once those pods are deleted, until when the quotas may still count them."""
    scheduled: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """By clique and gang, the most pods that it has had on nodes. That tells a replacement from a scale-out."""

    @property
    def effect(self) -> object:
        """What other keys can be waiting for."""
        offer = (self.preemptible, self.preemptible_for) if self.preemptible else None
        return self.reserved, self.granted, offer, self.lacks_minimum

    @property
    def matters_to_others(self) -> bool:
        return bool(self.reserved or self.granted or self.waits or self.preemptible or self.lacks_minimum)


class Measurement(NamedTuple):
    """What one kind of pod is charged, once the cluster's admission has added its defaults and sidecars."""

    amounts: Amounts
    at: float
    is_complete: bool
    """False if the dry run was refused. The refusal names only the limits that were exceeded."""


@dataclass(slots=True)
class QuotaQueue:
    """The demands on the quotas of one namespace. Only the controller changes this, and plans read it."""

    hard: Amounts = field(default_factory=Counter)
    left: Amounts = field(default_factory=Counter)
    demands: dict[Key, Demand] = field(default_factory=dict)
    unplanned: set[Key] = field(default_factory=set)
    """The keys that may have lost pods since their last plan."""
    victims: set[Key] = field(default_factory=set)
    measurements: dict[str, dict[tuple[str, str], Measurement]] = field(default_factory=dict)
    """By the name of a set, and then by a clique's name in the template and a template hash."""
    _chosen: set[Key] = field(default_factory=set)
    """The waiting keys that were last enqueued because they fit. The others wait for what these decide."""
    _active: dict[Key, Demand] = field(default_factory=dict)
    _reserved: dict[Urgency, Amounts] = field(
        default_factory=lambda: {urgency: Counter() for urgency in Urgency}
    )
    _granted: Amounts = field(default_factory=Counter)
    _bookings: dict[str, tuple[Amounts, float]] = field(default_factory=dict)
    """By the UID of an owner whose pods are about to be deleted, what their replacements need, and since when."""

    def book(self, owner: str, amounts: Amounts, now: float) -> None:
        """Notes that pods of this owner will be deleted, on the strength of that much quota for their replacements."""
        recent = {uid: each for uid, each in self._bookings.items() if now < each[1] + _BOOKING_SECONDS}
        self._bookings = recent | {owner: (amounts, now)}

    def owed(self, owner: str, now: float) -> Amounts:
        """Returns what any key has reserved or been granted, plus what owners other than this one have booked."""
        booked = (
            amounts
            for uid, (amounts, since) in self._bookings.items()
            if uid != owner and now < since + _BOOKING_SECONDS
        )
        return sum((*self._reserved.values(), *booked), self._granted.copy())

    def room(self, key: Key, urgency: Urgency) -> Amounts:
        """Returns what is left for a key's pods of that urgency, after the more urgent needs of the other keys."""
        room, own = self.left.copy(), self.demands.get(key)
        for higher in filter(urgency.__gt__, Urgency):
            room.subtract(self._reserved[higher])
            room.update(own.reserved.get(higher) if own else None)
        return room

    def verdict(self, key: Key, urgency: Urgency, amounts: Amounts) -> Verdict:
        room, own = self.room(key, urgency), self.demands.get(key)
        if exceeded(amounts, room):
            return Verdict.EXCEEDS
        room.subtract(self._granted)
        room.update(own.granted if own else None)
        is_unsure = urgency >= Urgency.NEW and len(self.unplanned) > (key in self.unplanned)
        return Verdict.UNKNOWN if amounts and (is_unsure or exceeded(amounts, room)) else Verdict.FITS

    def store(self, key: Key, demand: Demand | None) -> bool:
        """Replaces a key's demand, and returns whether that can matter to other keys."""
        before, after = self._active.pop(key, None) or Demand(), demand or Demand()
        self.demands.pop(key, None)
        if demand:
            self.demands[key] = demand
        if after.matters_to_others:
            self._active[key] = after
        self._granted -= before.granted
        self._granted += after.granted
        for urgency, total in self._reserved.items():
            total.subtract(before.reserved.get(urgency))
            total.update(after.reserved.get(urgency))
        was_chosen = key in self._chosen
        self._chosen.discard(key)
        if was_chosen or before.effect != after.effect:
            return True
        return before.waits != after.waits and any(each.preemptible for each in self._active.values())

    def review(self) -> list[Key]:
        """Chooses the victims, and returns the keys that have something new to do or to report.

        Of the keys that fit, it returns only as many as fit together, so that one free GPU does not wake thousands.
        """
        waits = [(key, wait) for key, demand in self._active.items() for wait in demand.waits]
        due, preemptors, taken = [], [], Amounts()
        self._chosen.clear()
        for key, wait in sorted(waits, key=lambda each: each[1].urgency):
            verdict = self.verdict(key, wait.urgency, wait.amounts)
            if verdict is Verdict.EXCEEDS:
                due += [] if wait.verdict is verdict else [key]
                preemptors += [(key, wait)] if wait.may_preempt else []
            elif verdict is Verdict.FITS and wait.awaits_anchor:
                due.append(key)
            elif verdict is Verdict.FITS:
                together = Counter({each: amount + taken[each] for each, amount in wait.amounts.items()})
                if self.verdict(key, wait.urgency, together) is Verdict.FITS:
                    due.append(key)
                    self._chosen.add(key)
                    taken += wait.amounts
        victims = next(filter(None, self._victims_by_wait(preemptors)), [])
        due += (key for key in victims if key not in self.victims)
        self.victims = set(victims)
        return due

    def _victims_by_wait(self, waits: Iterable[tuple[Key, Wait]]) -> Iterator[list[Key]]:
        """Yields for each wait, the most urgent first, the keys whose pods must go to end it.

        It yields none for a wait that would go on even then.
        """
        candidates = [(key, demand) for key, demand in self._active.items() if demand.preemptible]
        candidates.sort(
            key=lambda each: (each[1].preempted_until, each[1].preemptible_for, repr(each[0])), reverse=True
        )
        for waiter, wait in (
            sorted(waits, key=lambda each: (each[1].urgency, repr(each[0]))) if candidates else ()
        ):
            room, victims = self.room(waiter, wait.urgency), []
            for key, demand in candidates:
                if not demand.preemptible_for or wait.urgency > demand.preemptible_for:
                    continue
                is_other = key != waiter or demand.preemptible_for < Urgency.REPLACEMENT
                if is_other and exceeded(wait.amounts, room).keys() & demand.preemptible.keys():
                    room.update(demand.preemptible)
                    victims.append(key)
            yield [] if exceeded(wait.amounts, room) else victims
