"""Updates a standalone clique pod by pod."""

from collections.abc import Iterable
from typing import cast

from grove_operator.model.actions import Plan
from grove_operator.model.records import Pod, PodClique
from grove_operator.plan.disruption.gate import Gate
from grove_operator.plan.disruption.update_budget import update_budget
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.unit_revisions import missing_pod_hashes, size_before_scale_out
from grove_operator.plan.layout.units import (
    Unit,
    cannot_create_pods,
    missing_units,
    units_of_clique,
    with_partition,
)
from grove_operator.plan.layout.update_mode import UpdateMode, rolling_update_mode
from grove_operator.plan.policies.pod_diff import PodDiff
from grove_operator.plan.policies.rolling_update.step import Step, next_step
from grove_operator.plan.policies.rolling_update.surge import add_surge_pods


def plan_clique_update(
    plan: Plan,
    replica: Replica,
    clique: Clique,
    live: PodClique,
    revision: Revision | None,
    diff: PodDiff,
    surge_pods: list[Pod],
    now: float,
) -> Step[Pod | str]:
    """Returns the next step, and adds the surge pods to the `diff` of the ordinary ones."""
    active = diff.keep + [pod for pod in surge_pods if pod.active]
    step = step_of_clique(replica, clique, live, active, revision, now) if revision else Step()
    plan.requeue_at(add_surge_pods(diff, replica, clique, live, surge_pods, step.add_surge, now))
    plan.requeue_at(step.requeue_time)
    return step


def move_lost_pods(
    gate: Gate, replica: Replica, clique: Clique, live: PodClique, revision: Revision | None, now: float
) -> bool:
    """Moves as many lost pods to the newest template as the update may, and returns whether new pods must wait for it.

    A pod that the update has deleted is lost like any other. It comes back new because the budget that let it go
    still has room for it. A scale-out that has come in between does not count against that.
    """
    missing = missing_pod_hashes(replica, clique)
    if revision is None or all(each in revision.current(clique.template) for each in missing):
        return False
    size = size_before_scale_out(replica, clique)
    step = step_of_clique(replica, clique, live, active_pods(replica, clique), revision, now, size=size)
    return gate.move_lost_pods(clique, live, [each for each in step.replace if isinstance(each, str)])


def step_of_clique(
    replica: Replica,
    clique: Clique,
    live: PodClique,
    pods: Iterable[Pod],
    revision: Revision,
    now: float,
    *,
    size: int | None = None,
) -> Step[Pod | str]:
    """Returns the next step for `pods`, which are the clique's active pods that no scale-in deletes.

    A lost pod that comes back with the newest template is listed by its old template hash. The budget counts from
    `size` if given.
    """
    found = *missing_units(replica, clique, revision), *units_of_clique(replica, clique, pods, revision)
    units = with_partition(replica, clique, cast(tuple[Unit[Pod | str], ...], found))
    # Until the PodClique has the new template, a replacement pod would be old again.
    is_patched = live.template_hash in revision.current(clique.template)
    mode = rolling_update_mode(replica, live, revision) if is_patched else UpdateMode.WAITING
    budget = update_budget(replica, clique)
    if size is not None:
        budget = budget._replace(size=size, config=clique.template.rolling_update.at(size))
    step = next_step(units, budget, mode, now, cannot_create=cannot_create_pods(replica, clique))
    step.is_finished &= is_patched or any(unit.is_held for unit in units)
    return step
