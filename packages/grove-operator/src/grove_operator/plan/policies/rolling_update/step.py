"""The next step of a rolling update: which units are replaced now, within `maxUnavailable` and `maxSurge`.

Every step is worked out from the live units, so nothing has to be remembered from one step to the next.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic

from grove_operator.model.template import RollingUpdateConfig
from grove_operator.plan.layout.units import K, Unit
from grove_operator.plan.layout.update_state import UpdateMode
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
    """When the next unit will have been ready for `minReadySeconds`."""


def next_step(
    units: Sequence[Unit[K]],
    size: int,
    config: RollingUpdateConfig,
    mode: UpdateMode,
    now: float,
    *,
    cannot_create: bool = False,
) -> Step[K]:
    """Returns the step for `units`, which are in the order in which they should be replaced.

    Units that do not exist yet may be left out. `cannot_create` says that the API server refuses to create them.
    """
    step: Step[K] = Step()
    ordinary, extra = [unit for unit in units if not unit.is_surge], [unit for unit in units if unit.is_surge]
    old = [unit for unit in ordinary if unit.is_old]
    times = [unit.available_at(config) for unit in (*ordinary, *extra)]
    step.requeue_time = min((time for time in times if now < time < math.inf), default=None)
    ordinary_available = sum(time <= now for time in times[: len(ordinary)])
    available = sum(time <= now for time in times)
    may_delete = max(0, config.max_unavailable + available - size)

    if mode is UpdateMode.NONE or not old:
        needs_room = any(unit.is_unschedulable for unit in ordinary) or (
            cannot_create and len(ordinary) < size
        )
        step.remove_surge = surge.to_remove(
            extra, are_needed=ordinary_available < size, must_make_room=needs_room and may_delete > 0
        )
    elif mode is UpdateMode.RUNNING:
        serving = [unit.key for unit in old if unit.ready_since is not None]
        # Replacing an unready unit costs no availability. That is how a corrected template gets past a broken one.
        step.replace = [unit.key for unit in units if unit.is_old and unit.ready_since is None] + serving[
            :may_delete
        ]
        step.add_surge = surge.to_add(len(extra), len(serving[may_delete:]), config)

    step.is_finished = not old and not extra and ordinary_available >= size
    step.waits_for = f"{len(ordinary) - len(old)} of {size} are updated and {min(available, size)} available"
    if extra:
        step.waits_for += f", with {available - ordinary_available} of {len(extra)} spares"
    if step.requeue_time:
        step.waits_for += f"; each must stay ready for minReadySeconds ({config.min_ready_seconds})"
    elif old and not may_delete:
        step.waits_for += f"; maxUnavailable ({config.max_unavailable}) lets no more go"
    return step
