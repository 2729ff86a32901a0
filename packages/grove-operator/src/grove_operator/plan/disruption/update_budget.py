"""`maxUnavailable`: which units an update may delete now. The rules are those of a Deployment.

A ready unit goes only if enough others stay available. An old unit that is not ready may be in the middle of a short
probe failure, so it goes only within what the unavailable new units leave of the budget. A broken template therefore
stops after one budget's worth of units, whatever happens to the others meanwhile.

The budget protects every unit that has been Ready. An old unit that has not goes at once if its component has never
been scheduled, or if a Coherent step takes it. An undo brings no new template, so it replaces any unit that has not
become Ready in `_STUCK_AFTER`.

Otherwise the budget protects every unit whose revision counts as served. A unit of another revision goes after
`_STUCK_AFTER` if it has no node and the new units wait for its gang, or if nothing in its component has been Ready and
the new units may need it in order to start. After a gang termination, that last case applies only to a unit that has
crashed.
"""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from grove_api import labels
from grove_operator.model.template import RollingUpdateConfig
from grove_operator.model.times import parse_time
from grove_operator.plan.disruption.recreation import TERMINATING
from grove_operator.plan.layout.breach import has_been_ready
from grove_operator.plan.layout.components import Clique, Component
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.sizes import is_below_minimum
from grove_operator.plan.layout.units import K, Unit

_STUCK_AFTER = 60.0
"""How long an old unit that has never been Ready may keep the new units from starting."""


class UpdateBudget(NamedTuple):
    config: RollingUpdateConfig
    size: int
    needed: int = 1
    """How many units are scheduled together, and so may depend on each other."""
    has_run: bool = True
    is_coherent: bool = False
    has_been_ready: bool = True
    """A standalone clique has had its minimum Ready since it was created. A group's units say this for themselves."""
    is_recreated: bool = False
    """The old units may only be loading again, after gang termination."""
    is_undo: bool = False
    """The update leads back to the revision that it began from."""
    progressed_at: float = math.inf
    """When the update last advanced."""

    @property
    def _most(self) -> int:
        """How many units may be unavailable at once.

        A Coherent step replaces a component's minimum at once, so that many may go even if the budget is lower.
        """
        return max(self.config.max_unavailable, self.needed if self.is_coherent else 0)

    def ready_allowance(self, units: Sequence[Unit[K]], now: float) -> int:
        """Returns how many ready units may be deleted now."""
        return max(0, self._most + sum(unit.available_at(self.config) <= now for unit in units) - self.size)

    def unready_allowance(self, units: Sequence[Unit[K]], now: float) -> int:
        """Returns how many old units that are not ready may be deleted now.

        A unit that a partition holds says nothing about the new template, so it uses none of this allowance.
        """
        counted = sum(unit.is_old or unit.is_held or unit.available_at(self.config) <= now for unit in units)
        return max(0, self._most + counted - self.size)

    def allows(self, units: Sequence[Unit[K]], wanted: Sequence[Unit[K]], now: float) -> list[Unit[K]]:
        """Returns those of the `wanted` units that may be deleted now. `units` are all that the component has."""
        ready = [unit for unit in wanted if unit.ready_since is not None]
        unready = sorted((unit for unit in wanted if unit.ready_since is None), key=_likeliest_broken)
        allowance, stuck_at = self.unready_allowance(units, now), self._stuck_at(units)
        old_so_far = accumulate(int(unit.is_old) for unit in unready)
        unready = [
            unit
            for count, unit in zip(old_so_far, unready, strict=True)
            if count <= allowance or not unit.is_old or now >= stuck_at(unit)
        ]
        return unready + ready[: self.ready_allowance(units, now)]

    def next_change(self, units: Sequence[Unit[K]], now: float) -> float | None:
        """Returns the next time at which the budget changes without any event."""
        stuck_at = self._stuck_at(units)
        times = [unit.available_at(self.config) for unit in units]
        times += (stuck_at(unit) for unit in units if unit.is_old and unit.ready_since is None)
        return min((time for time in times if now < time < math.inf), default=None)

    def _stuck_at(self, units: Sequence[Unit[K]]) -> Callable[[Unit[K]], float]:
        """Returns a function that gives the time from which the budget stops counting an unready old unit.

        A unit of a broken template adds nothing to the availability, and unlike a Deployment's pod it can keep the
        new units from starting: they may wait for its gang to be scheduled, or for it as a rank of one model. A
        corrected template could then never become available one unit at a time.
        """
        is_down = all(unit.ready_since is None for unit in units if not unit.is_surge)
        new = [unit for unit in units if not unit.is_old and unit.ready_since is None]
        is_first_start = is_down and self.needed > 1 and not any(unit.was_ready for unit in units)
        await_others = (
            is_first_start and not self.has_been_ready and any(unit.waits_for_others for unit in new)
        )
        await_anchor = is_anchor_held_up(units)

        def stuck_at(unit: Unit[K]) -> float:
            if unit.was_ready:
                return math.inf
            is_protected = unit.revision_has_served and not self.is_undo
            # A Coherent step begins only once every earlier one is available, and its anchor needs all that it takes.
            if self.is_coherent:
                return -math.inf
            # A clique that is resumed has not run since, but may have served before.
            if is_down and not self.has_run and not (is_protected and self.has_been_ready):
                return -math.inf
            if is_protected:
                return math.inf
            if await_others and unit.has_failed:  # Gang termination must not start the wait again and again.
                return min(unit.unready_since, self.progressed_at) + _STUCK_AFTER
            # An undo spreads nothing new, and must not wait for a unit of its own revision that has no node.
            is_in_the_way = self.is_undo or (unit.holds_up_anchor and await_anchor)
            if is_in_the_way or (await_others and not self.is_recreated):
                return unit.unready_since + _STUCK_AFTER
            return math.inf

        return stuck_at


def update_budget(replica: Replica, component: Component) -> UpdateBudget:
    live = component.live
    # Scaling below the minimum and gang termination both clear `establishedAt`, however long it has served.
    is_recreated = live is None or labels.RECREATED_BY in live.annotations or live.status.is_true(TERMINATING)
    has_run = (
        live is None or is_recreated or replica.state.is_established(live) or is_below_minimum(component)
    )
    config, minimum = component.rolling_update, component.template.min_available
    budget = UpdateBudget(
        config,
        component.size,
        minimum,
        has_run=has_run,
        is_coherent=replica.pcs.is_coherent,
        has_been_ready=isinstance(component, Clique) and has_been_ready(replica, component),
        is_recreated=is_recreated,
    )
    progress = live.status.update_progress if live and live.is_updating else None
    if (
        progress is None
        or progress.pod_clique_set_generation_hash != replica.pcs.status.current_generation_hash
    ):
        return budget
    progressed_at = parse_time(progress.last_progressed_at) if progress.last_progressed_at else math.inf
    of_set = replica.pcs.status.update_progress
    return budget._replace(
        is_undo=of_set is not None and of_set.from_generation_hash == progress.pod_clique_set_generation_hash,
        progressed_at=progressed_at,
    )


def is_anchor_held_up(units: Sequence[Unit[K]]) -> bool:
    """Says whether the new units wait for a gang that cannot be scheduled because of old ones."""
    return any(
        unit.is_old and unit.holds_up_anchor and unit.unready_since < math.inf for unit in units
    ) and all(unit.waits_for_gang for unit in units if not unit.is_old and unit.ready_since is None)


def _likeliest_broken(unit: Unit[K]) -> tuple[int, bool, bool, bool, float]:
    """Sorts the unready units so that one of a broken template goes before one that has only failed a probe.

    The latest revision comes first, since that is the one which an edit corrects. Then come a unit that holds up its
    gang, surge units, unscheduled ones and the youngest.
    """
    return unit.revision_age, not unit.holds_up_anchor, not unit.is_surge, unit.is_scheduled, -unit.created
