"""The next step of a rolling update: which units are replaced now, within `maxUnavailable` and `maxSurge`.

Every step is worked out from the live units, so nothing has to be remembered from one step to the next.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic

from grove_operator.plan.disruption.update_budget import UpdateBudget, is_anchor_held_up
from grove_operator.plan.layout.units import K, Unit
from grove_operator.plan.layout.update_mode import UpdateMode
from grove_operator.plan.policies.rolling_update import surge


@dataclass(slots=True)
class Step(Generic[K]):
    replace: list[K] = field(default_factory=list)
    remove_surge: list[K] = field(default_factory=list)
    add_surge: int = 0
    is_finished: bool = False
    waits_for: str = ""
    """How far the update is, for the status."""
    requeue_time: float | None = None
    """When the budget allows more by the passing of time alone."""


def next_step(
    units: Sequence[Unit[K]],
    budget: UpdateBudget,
    mode: UpdateMode,
    now: float,
    *,
    cannot_create: bool = False,
) -> Step[K]:
    """Returns the step for `units`, which are in the order in which they should be replaced.

    Units that do not exist yet may be left out. `cannot_create` says that the API server refuses to create them.
    """
    step: Step[K] = Step(requeue_time=budget.next_change(units, now))
    config, size = budget.config, budget.size
    ordinary, extra = [unit for unit in units if not unit.is_surge], [unit for unit in units if unit.is_surge]
    old = [unit for unit in ordinary if unit.is_old]
    available = sum(unit.available_at(config) <= now for unit in units)
    ordinary_available = sum(unit.available_at(config) <= now for unit in ordinary)
    may_delete = budget.ready_allowance(units, now)

    if mode is UpdateMode.NONE or not old:
        needs_room = any(unit.is_unschedulable for unit in ordinary) or (
            cannot_create and len(ordinary) < size
        )
        step.remove_surge = surge.to_remove(
            extra, are_needed=ordinary_available < size, must_make_room=needs_room and may_delete > 0
        )
    elif mode is UpdateMode.RUNNING:
        # An old surge unit that serves is left to serve on.
        allowed = budget.allows(
            units, old + [unit for unit in extra if unit.is_old and unit.ready_since is None], now
        )
        step.replace = [unit.key for unit in allowed]
        step.add_surge = surge.to_add(
            len(extra), len(old) - sum(not unit.is_surge for unit in allowed), config
        )

    step.is_finished = not old and not extra and ordinary_available >= size
    held = sum(unit.is_held for unit in ordinary)
    step.waits_for = (
        f"{len(ordinary) - len(old) - held} of {size} are updated and {min(available, size)} available"
    )
    if held:
        step.waits_for += f", with {held} held by the partition"
    if extra:
        step.waits_for += (
            f", with {available - ordinary_available} of {len(extra)} spares (maxSurge) available"
        )
    if any(now < unit.available_at(config) < math.inf for unit in units):
        step.waits_for += f"; each must stay ready for minReadySeconds ({config.min_ready_seconds})"
    elif not step.replace and is_anchor_held_up(units) and size - available > config.max_unavailable:
        is_held_too = any(unit.is_held and unit.holds_up_anchor for unit in ordinary)
        step.waits_for += (
            f"; the gang waits for old pods that cannot be created or scheduled. If the new template corrects that, "
            f"{'lower the partition and ' if is_held_too else ''}raise maxUnavailable from {config.max_unavailable} "
            f"to {size - available} until they are replaced, then lower it again: it applies to every set replica"
        )
    elif old and not available and budget.needed > 1 and not step.replace and size > config.max_unavailable:
        step.waits_for += (
            f"; none is ready, so if they can start only together, raise maxUnavailable "
            f"from {config.max_unavailable} to {size}"
        )
    elif old and not may_delete:
        step.waits_for += (
            f"; waiting for more to become available (maxUnavailable is {config.max_unavailable})"
        )
    return step
