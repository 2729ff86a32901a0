"""Sums over the replicas of a set or group, in which one replica's change costs one replica's work."""

from collections.abc import Callable, Hashable, Sequence, Set
from operator import is_
from typing import Any, Generic, Protocol, TypeVar

from grove_operator.model.records import Object


class _Facts(Hashable, Protocol):
    @property
    def is_fleeting(self) -> bool:
        """It rests on more than the basis and the replica's children, so it is worked out every time."""


_F = TypeVar("_F", bound=_Facts)
_Journal = dict[tuple[str, str], Object]


class Tally(Generic[_F]):
    """The replicas of one parent, sorted by their facts. It only saves work: a new one gives the same answers."""

    def __init__(self) -> None:
        self._basis: object = None
        self._journals: Sequence[_Journal | None] = ()
        self._facts: dict[int, _F] = {}
        self._indices: dict[_F, set[int]] = {}

    def update(
        self,
        parent: Object,
        indices: Set[int],
        journals: Sequence[_Journal | None],
        basis: object,
        facts_of: Callable[[int], _F],
    ) -> None:
        """`journals` are those of the parent's children.

        `basis` is what all the facts depend on, besides the children of their replica and its recreation.
        """
        stale = {child.index for journal in filter(None, journals) for child in journal.values()}
        stale.update(map(int, parent.recreations))
        if self._facts.keys() != indices:
            stale.update(self._facts.keys() ^ indices)
        is_continuous = basis == self._basis and all(map(is_, journals, self._journals))
        stale.update(self.where(lambda facts: facts.is_fleeting) if is_continuous else self._facts)
        fresh = {index: facts_of(index) for index in stale if index in indices}
        self._basis, self._journals = basis, journals
        for journal in filter(None, journals):
            journal.clear()
        for index in stale & self._facts.keys():
            self._indices[self._facts.pop(index)].remove(index)
        self._facts |= fresh
        for index, facts in fresh.items():
            self._indices.setdefault(facts, set()).add(index)
        self._indices = {facts: found for facts, found in self._indices.items() if found}

    def sum(self, amount: Callable[[_F], int]) -> int:
        return sum(amount(facts) * len(indices) for facts, indices in self._indices.items())

    def where(self, holds: Callable[[_F], bool]) -> set[int]:
        return set().union(*(indices for facts, indices in self._indices.items() if holds(facts)))


Tallies = dict[str, Tally[Any]]
"""By the UID of their parent."""
