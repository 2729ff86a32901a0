"""The next step in updating one clique's pods, or one group's replicas. Both are *parts* here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from grove_operator.model.template import RollingUpdateConfig
from grove_operator.plan.layout.update_state import Turn

K = TypeVar("K")


class Part(NamedTuple, Generic[K]):
    key: K
    is_old: bool
    ready_since: float | None
    """None if it is not ready. Infinite if it is, but cannot be counted on yet."""
    is_spare: bool = False
    is_unschedulable: bool = False
    """The scheduler has found no place for it, or its pods are refused."""


@dataclass(slots=True)
class Step(Generic[K]):
    replace: list[K] = field(default_factory=list)
    dismiss: list[K] = field(default_factory=list)
    """Spares that are not needed any more."""
    more_spares: int = 0
    is_finished: bool = False
    waits_for: str = ""
    deadline: float | None = None
    """When a part will have been ready for long enough."""


def next_step(
    parts: Sequence[Part[K]],
    size: int,
    pace: RollingUpdateConfig,
    turn: Turn,
    now: float,
    *,
    is_refused: bool = False,
) -> Step[K]:
    """`parts` are in the order in which they should go. Those that do not exist yet may be left out.

    `is_refused` says that those cannot be created, as under a full quota.
    """
    step: Step[K] = Step()
    real, spares = [p for p in parts if not p.is_spare], [p for p in parts if p.is_spare]
    old = [part for part in real if part.is_old]
    moments = [proven_at(part, pace) for part in (*real, *spares)]
    step.deadline = min((moment for moment in moments if now < moment < math.inf), default=None)
    real_available = sum(moment <= now for moment in moments[: len(real)])
    available = sum(moment <= now for moment in moments)
    allowance = max(0, pace.max_unavailable + available - size)

    if turn is Turn.NONE or not old:
        step.dismiss = [spare.key for spare in spares if real_available >= size or spare.ready_since is None]
        is_unschedulable = any(part.is_unschedulable for part in real) or (is_refused and len(real) < size)
        if not step.dismiss and allowance and is_unschedulable:
            step.dismiss = [
                spare.key for spare in spares[:1]
            ]  # It may be holding the very room that is lacking.
    elif turn is Turn.GO:
        serving = [part.key for part in old if part.ready_since is not None]
        # What is not ready costs nothing to take, which is how a corrected template gets past a broken one.
        step.replace = [p.key for p in parts if p.is_old and p.ready_since is None] + serving[:allowance]
        step.more_spares = max(0, min(pace.max_surge, len(serving[allowance:])) - len(spares))

    step.is_finished = not old and not spares and real_available >= size
    step.waits_for = f"{len(real) - len(old)} of {size} are updated and {min(available, size)} available"
    if spares:
        step.waits_for += f", with {available - real_available} of {len(spares)} spares"
    if step.deadline:
        step.waits_for += f"; each must stay ready for minReadySeconds ({pace.min_ready_seconds})"
    elif old and not allowance:
        step.waits_for += f"; maxUnavailable ({pace.max_unavailable}) lets no more go"
    return step


def proven_at(part: Part[K], pace: RollingUpdateConfig) -> float:
    """From when it counts as available."""
    if part.ready_since is None or part.ready_since == math.inf:
        return math.inf
    if not pace.min_ready_seconds:
        return -math.inf
    return part.ready_since + pace.min_ready_seconds + 1  # Stored times are rounded down to the second.
