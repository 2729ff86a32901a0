"""Writes that failed: when each may be tried again, and what the status should say meanwhile.

This is kept only in memory, and losing it costs one early retry.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from grove_operator.model.actions import Action, Blocked, Patch, Scope
from grove_operator.model.reconciler_state import Failure
from grove_operator.model.snapshot import Snapshot
from grove_operator.runtime.backoff import Backoff

_RETRY = Backoff(first=0.25, longest=15)


@dataclass(frozen=True, slots=True)
class _Setback:
    action: Action
    count: int
    retry_at: float


class Setbacks:
    """Each has a holder, such as a unit's plan, and lasts while that holder keeps asking for the write."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._failures = snapshot.state.failures
        self._held: dict[Hashable, dict[Scope, _Setback]] = {}
        self._holders: Counter[Scope] = Counter()
        """Many units can be stopped by one thing, which lasts until the last of them is past it."""

    def due(
        self, holder: Hashable, actions: Iterable[Action], now: float
    ) -> tuple[list[Action], list[Action]]:
        """Of all that `holder` asks for now, what may be sent; and the failed writes that it has given up."""
        held = self._held.get(holder)
        if not held:
            return list(actions), []
        due, asked = [], set()
        for action in actions:
            asked.add(action.scope)
            setback = held.get(action.scope)
            if setback is None or now >= setback.retry_at or _has_new_prospects(setback, action):
                due.append(action)
        dropped = [held[scope].action for scope in held.keys() - asked]
        for action in dropped:
            self.succeeded(holder, action)
        return due, dropped

    def next_retry(self, holder: Hashable) -> float:
        return min((setback.retry_at for setback in self._held.get(holder, {}).values()), default=math.inf)

    def succeeded(self, holder: Hashable, action: Action) -> bool:
        """Whether that ends a setback."""
        scope, held = action.scope, self._held.get(holder, {})
        if held.pop(scope, None) is None:
            return False
        if not held:
            del self._held[holder]
        self._holders[scope] -= 1
        if self._holders[scope]:
            return False
        del self._holders[scope]
        failures = self._failures.get(scope.subject, {})
        failures.pop(scope, None)
        if not failures:
            self._failures.pop(scope.subject, None)
        return True

    def failed(self, holder: Hashable, action: Action, failure: Failure) -> bool:
        """Whether that is news."""
        if isinstance(action, Blocked):  # Only a change in the cluster can help.
            return self._keep(holder, _Setback(action, 1, math.inf), failure)
        before = self._held.get(holder, {}).get(action.scope)
        count = before.count + 1 if before else 1
        retry_at = failure.since + _RETRY.delay(count)
        return self._keep(holder, _Setback(action, count, retry_at), failure)

    def changed_nothing(self, holder: Hashable, action: Action, now: float) -> bool:
        """The cluster's own policies undid a patch. Sending it again would only make a loop."""
        return self._keep(holder, _Setback(action, 1, math.inf), Failure("", now))

    def _keep(self, holder: Hashable, setback: _Setback, failure: Failure) -> bool:
        scope = setback.action.scope
        held = self._held.setdefault(holder, {})
        self._holders[scope] += scope not in held
        held[scope] = setback
        failures = self._failures.setdefault(scope.subject, {})
        if scope in failures and failures[scope].description == failure.description:
            return False
        failures[scope] = failure
        return True


def _has_new_prospects(setback: _Setback, action: Action) -> bool:
    before = setback.action
    if isinstance(before, Blocked):
        return not isinstance(action, Blocked) or before.description != action.description
    if setback.retry_at == math.inf and isinstance(before, Patch):
        return not isinstance(action, Patch) or (before.record, before.body) != (action.record, action.body)
    return before.cause.subject.generation != action.cause.subject.generation
