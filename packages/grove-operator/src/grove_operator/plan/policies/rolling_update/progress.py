"""When the update of a standalone clique or a group begins, makes progress, stalls and ends.

The result is the component's next `updateProgress`. A component takes no step until that is stored, because that
record tells gang termination that the units which the update takes down have not failed.
"""

from typing import Any, NamedTuple

from grove_operator.model.actions import Plan
from grove_operator.model.records import LiveComponent
from grove_operator.model.statuses import ComponentProgress
from grove_operator.model.template import RollingUpdateConfig
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.layout.components import Component, Group
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.update_state import (
    HALTED,
    PAUSED,
    UPDATING,
    is_updating_to,
    pause_reason,
    selected_replica,
)
from grove_operator.plan.policies.rolling_update.scaling_group import step_of_group
from grove_operator.plan.policies.rolling_update.standalone_clique import step_of_clique
from grove_operator.plan.policies.rolling_update.step import Step


class ComponentUpdate(NamedTuple):
    progress: ComponentProgress | None
    """The target and the times. None for a component that has never been updated."""
    step: Step[Any] | None = None
    """The step that the update is at, while it is running."""


def update_of(
    replica: Replica,
    component: Component,
    live: LiveComponent,
    revision: Revision,
    *,
    has_old: bool,
    updated: int,
    now: float,
) -> ComponentUpdate:
    """Returns the state of a component's update. `updated` is its next `updatedReplicas`."""
    is_selected = selected_replica(replica.pcs) == replica.index and not component.is_removed
    if is_selected and (live.is_updating or (has_old and not pause_reason(replica.snapshot, replica.pcs))):
        step = _step(replica, component, revision, now)
        if step and not step.is_finished:
            return ComponentUpdate(_running(replica, live, revision, updated, now), step)
    return ComponentUpdate(_ended(replica, live, revision, now))


def progress_deadline(progress: ComponentProgress | None, config: RollingUpdateConfig) -> float | None:
    """Returns the time at which a running update counts as stalled, if it has a `progressDeadline`."""
    if config.progress_deadline is None or progress is None or not progress.last_progressed_at:
        return None
    return (
        parse_time(progress.last_progressed_at) + config.progress_deadline + 1
    )  # Stored times are rounded down.


def requeue_at_progress_deadlines(plan: Plan, replica: Replica, now: float) -> None:
    """Asks for a reconcile when an update will have stalled, because no event comes to report that."""
    components: list[Component] = replica.components()
    for component in components:
        if component.live and component.live.is_updating:
            deadline = progress_deadline(component.live.status.update_progress, component.rolling_update)
            plan.requeue_at(deadline if deadline is not None and deadline > now else None)


def _step(replica: Replica, component: Component, revision: Revision, now: float) -> Step[Any] | None:
    if isinstance(component, Group):
        return step_of_group(replica, component, component.live, revision, now) if component.live else None
    if component.group or component.live is None:  # A member is updated by its group.
        return None
    pods = [pod for pod in replica.cache.pods_of(component.live) if pod.active]
    return step_of_clique(replica, component, component.live, pods, revision, now)


def _running(
    replica: Replica, live: LiveComponent, revision: Revision, updated: int, now: float
) -> ComponentProgress:
    before = live.status.update_progress if is_updating_to(live, revision) else None
    was_paused = live.status.condition(UPDATING).reason in (PAUSED, HALTED)
    has_resumed = was_paused and not pause_reason(replica.snapshot, replica.pcs)
    has_advanced = has_resumed or updated > live.status.updated_replicas
    return ComponentProgress(
        pod_clique_set_generation_hash=revision.generation_hash,
        update_started_at=(before and before.update_started_at) or timestamp(now),
        last_progressed_at=(before and not has_advanced and before.last_progressed_at) or timestamp(now),
    )


def _ended(replica: Replica, live: LiveComponent, revision: Revision, now: float) -> ComponentProgress | None:
    before: ComponentProgress | None = live.status.update_progress
    target = revision.generation_hash
    reached = (
        before and before.pod_clique_set_generation_hash
    ) or live.status.current_pod_clique_set_generation_hash
    if replica.pcs.updates_on_delete and reached not in ("", target):
        # Under OnDelete an update ends as soon as it begins.
        before = ComponentProgress(pod_clique_set_generation_hash=target, update_started_at=timestamp(now))
    return before and ComponentProgress(
        pod_clique_set_generation_hash=before.pod_clique_set_generation_hash,
        update_started_at=before.update_started_at,
        update_ended_at=before.update_ended_at or timestamp(now),
    )
