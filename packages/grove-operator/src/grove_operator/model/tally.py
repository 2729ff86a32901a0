"""Sums over the replicas of a set or a group, in which a change of one replica costs one replica's work."""

from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from grove_operator.model.records import PodCliqueSet, ScalingGroup


class _Summary(Hashable, Protocol):
    @property
    def is_volatile(self) -> bool:
        """The summary can change while the replica's cliques and groups do not, so it is never reused."""


_S = TypeVar("_S", bound=_Summary)


@dataclass(frozen=True, slots=True)
class Tally(Generic[_S]):
    """The replicas of one set or group, sorted by their summaries.

    A status plan returns a new tally, and the controller keeps it for the next plan. That only saves work: an empty
    tally gives the same answers.
    """

    basis: object = None
    """What all the summaries depend on, besides the cliques and groups of their replica and its recreation."""
    summaries: Mapping[int, _S] = field(default_factory=dict)
    indices: Mapping[_S, frozenset[int]] = field(default_factory=dict)
    changed: set[int] = field(default_factory=set)
    """The replicas in which a clique or group has changed since. The controller's event handler adds them."""

    def updated(
        self,
        parent: PodCliqueSet | ScalingGroup,
        indices: Set[int],
        basis: object,
        summarise: Callable[[int], _S],
    ) -> "Tally[_S]":
        """Returns the tally of the parent's replicas at `indices`, and summarises only those that may have changed."""
        stale = self.changed.union(map(int, parent.status.recreations))
        if self.summaries.keys() != indices:
            stale.update(self.summaries.keys() ^ indices)
        stale.update(
            self.where(lambda summary: summary.is_volatile) if basis == self.basis else self.summaries
        )

        summaries = dict(self.summaries)
        moved: dict[_S, set[int]] = {}
        for index in stale:
            old, new = summaries.pop(index, None), summarise(index) if index in indices else None
            if new is not None:
                summaries[index] = new
            for summary in (old, new) if old != new else ():
                if summary is not None:
                    moved.setdefault(summary, set()).add(index)
        # Each moved index is either in that summary's set and leaves it, or is not and joins it.
        merged = {
            **self.indices,
            **{s: self.indices.get(s, frozenset()) ^ found for s, found in moved.items()},
        }
        return Tally(basis, summaries, {summary: found for summary, found in merged.items() if found})

    def sum(self, amount: Callable[[_S], int]) -> int:
        """Adds up `amount` over all replicas."""
        return sum(amount(summary) * len(indices) for summary, indices in self.indices.items())

    def where(self, holds: Callable[[_S], bool]) -> set[int]:
        """Returns the indices of the replicas for which `holds` is true."""
        return set().union(*(indices for summary, indices in self.indices.items() if holds(summary)))
