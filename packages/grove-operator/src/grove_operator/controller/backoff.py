"""The failure backoff: when a write that failed may be tried again, and what the status says meanwhile.

A refused write backs off by itself, while the other writes of its key go on. The work queue's backoff is for a
reconcile that raises, and delays the whole key. This state is only in memory: losing it costs one early retry.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from grove_operator.model.actions import Action, Blocked, Patch, Scope, in_sending_order
from grove_operator.model.reconciler_state import Failure
from grove_operator.model.snapshot import Snapshot
from grove_operator.runtime.backoff import Backoff

_RETRY = Backoff(first=0.25, longest=15)


@dataclass(frozen=True, slots=True)
class _FailedWrite:
    action: Action
    failures: int
    retry_at: float
    """Infinite if waiting cannot help, and only a different action is worth sending."""


class FailureBackoff:
    """Tracks failed writes by requester and scope, and keeps the snapshot's `failures` up to date for the statuses.

    A requester is whatever asks for a list of writes again and again, such as the plan of one key. A failure is
    remembered until the write succeeds or the requester stops asking for it.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._failures = snapshot.state.failures
        self._failed: dict[Hashable, dict[Scope, _FailedWrite]] = {}
        self._requester_counts: Counter[Scope] = Counter()
        """Several requesters can fail in one scope. The status shows the failure until the last has recovered."""

    def due(
        self, requester: Hashable, actions: Iterable[Action], now: float
    ) -> tuple[list[Action], list[Action]]:
        """Returns the actions that may be sent now, and the failed writes that the requester has stopped asking for.

        `actions` must be everything that the requester asks for, since any other failure of its is forgotten.
        """
        failed = self._failed.get(requester)
        if not failed:
            return list(actions), []
        due, requested = [], set[Scope]()
        for action in actions:
            # A scope has one failure, so two descriptions in one plan would replace each other without end.
            if isinstance(action, Blocked) and action.scope in requested:
                continue
            # A write waits while one that follows it is backing off, or that one would be tried again at once.
            chain = list(in_sending_order([action]))
            requested.update(each.scope for each in chain)
            earlier = ((failed.get(each.scope), each) for each in chain)
            if all(
                write is None or now >= write.retry_at or _has_changed(write, each) for write, each in earlier
            ):
                due.append(action)
        abandoned = [write.action for scope, write in failed.items() if scope not in requested]
        for action in abandoned:
            self.succeeded(requester, action)
        return due, abandoned

    def next_retry(self, requester: Hashable, planned_at: float) -> float:
        """Returns the time of the requester's earliest retry after its last plan, or infinity if there is none.

        A retry that was due by then and has not been made waits for another failed write in its chain.
        """
        times = (write.retry_at for write in self._failed.get(requester, {}).values())
        return min((time for time in times if time > planned_at), default=math.inf)

    def succeeded(self, requester: Hashable, action: Action) -> bool:
        """Forgets the requester's failure in the action's scope. Returns whether a status has to change."""
        scope, failed = action.scope, self._failed.get(requester, {})
        if failed.pop(scope, None) is None:
            return False
        if not failed:
            del self._failed[requester]
        self._requester_counts[scope] -= 1
        if self._requester_counts[scope]:
            return False
        del self._requester_counts[scope]
        failures = self._failures.get(scope.subject, {})
        failures.pop(scope, None)
        if not failures:
            self._failures.pop(scope.subject, None)
        return True

    def failed(self, requester: Hashable, action: Action, failure: Failure) -> bool:
        """Records a failure and schedules its retry. Returns whether the failure differs from the one on record."""
        if isinstance(action, Blocked):  # Only a change in the cluster can help.
            return self._record(requester, _FailedWrite(action, 1, math.inf), failure)
        earlier = self._failed.get(requester, {}).get(action.scope)
        count = earlier.failures + 1 if earlier else 1
        retry_at = failure.since + _RETRY.delay(count)
        return self._record(requester, _FailedWrite(action, count, retry_at), failure)

    def changed_nothing(self, requester: Hashable, action: Action, failure: Failure) -> bool:
        """Records that the cluster's admission policies undid a patch, and returns whether that is new.

        The same patch is not sent again, because that would only make a loop.
        """
        return self._record(requester, _FailedWrite(action, 1, math.inf), failure)

    def _record(self, requester: Hashable, write: _FailedWrite, failure: Failure) -> bool:
        scope = write.action.scope
        failed = self._failed.setdefault(requester, {})
        self._requester_counts[scope] += scope not in failed
        failed[scope] = write
        failures = self._failures.setdefault(scope.subject, {})
        if scope in failures and failures[scope].description == failure.description:
            return False
        failures[scope] = failure
        return True


def _has_changed(earlier: _FailedWrite, action: Action) -> bool:
    """Returns whether the action differs enough from the one that failed to be sent without waiting."""
    before = earlier.action
    if isinstance(before, Blocked):
        return not isinstance(action, Blocked) or before.description != action.description
    if earlier.retry_at == math.inf and isinstance(before, Patch):
        return not isinstance(action, Patch) or (before.record, before.body) != (action.record, action.body)
    return before.cause.subject.generation != action.cause.subject.generation
