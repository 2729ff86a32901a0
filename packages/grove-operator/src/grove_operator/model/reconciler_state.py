"""What the reconciler knows of its own recent work, which the caches cannot show.

Only the controller writes this, and plans read it. It is kept in memory: after a restart the operator finds it all
out again, at the cost of an early retry or a slower first status.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from grove_operator.model.actions import Scope
from grove_operator.model.keys import SetKey
from grove_operator.model.quota_queue import QuotaQueue
from grove_operator.model.records import LiveComponent
from grove_operator.model.tally import Tally


@dataclass(frozen=True, slots=True)
class Failure:
    """A write that did not have its effect, and is backing off."""

    description: str
    """What the status should say. Empty if a user has no need to know."""
    since: float
    name_is_taken: bool = False
    """A create failed because an object that we do not control has the name."""


@dataclass(slots=True)
class ReconcilerState:
    failures: dict[str, dict[Scope, Failure]] = field(default_factory=dict)
    """The failed writes, by the UID of the object on whose behalf they were made."""
    unreconciled: dict[SetKey, set[Hashable]] = field(default_factory=dict)
    """For each set, the keys that have not been reconciled since its latest edit."""
    terminations: dict[Hashable, int] = field(default_factory=dict)
    """For each key, how many gang terminations it has sent that the caches may not show yet."""
    established: set[str] = field(default_factory=set)
    """The UIDs of the cliques and groups whose `establishedAt` is in a status patch that has not been written yet."""
    tallies: dict[str, Tally[Any]] = field(default_factory=dict)
    """For each set and group, by UID, the tally from which its last status was summed up."""
    quota_queues: dict[str, QuotaQueue] = field(default_factory=dict)
    """For each namespace that has a ResourceQuota, who needs it."""

    def is_failing(self, scope: Scope) -> bool:
        """Says whether the last write in this scope failed."""
        return scope in self.failures.get(scope.subject, ())

    def is_name_taken(self, scope: Scope) -> bool:
        """Says whether the last create in this scope failed because an object that we do not control has the name."""
        return self.is_failing(scope) and self.failures[scope.subject][scope].name_is_taken

    def is_established(self, live: LiveComponent) -> bool:
        """Says whether a clique or group has had its minimum scheduled, even if its status does not show that yet."""
        return bool(live.status.established_at) or live.uid in self.established
