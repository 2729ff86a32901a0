"""Describes an update in a status: the condition `UpdateInProgress`, and what a Coherent update covers."""

from grove_operator.model.records import PodCliqueSet
from grove_operator.model.statuses import SetProgress
from grove_operator.plan.children.podgangmap import current_entries
from grove_operator.plan.disruption.pdb import why_budget_waits
from grove_operator.plan.layout.components import Component
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.misplaced import scattered_scopes
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.unit_revisions import is_old
from grove_operator.plan.layout.update_state import (
    HALTED,
    PAUSED,
    STALLED,
    UPDATING,
    first_epoch,
    has_reconciled_edit,
    is_updating_to,
    pause_reason,
    selected_replica,
)
from grove_operator.plan.policies.coherent_update.steps import CoherentStep, next_coherent_step
from grove_operator.plan.policies.rolling_update.canary import (
    why_component_is_held,
    why_held,
    why_roles_change,
)
from grove_operator.plan.policies.rolling_update.progress import ComponentUpdate, progress_deadline
from grove_operator.plan.status.availability import why_unavailable
from grove_operator.plan.status.conditions import NewCondition

_NO_UPDATE = NewCondition(False, "NoActiveUpdate", "No update is running")
_PAUSE_MESSAGES = {
    PAUSED: "The update is paused; run `grove rollout resume` to continue",
    HALTED: "The update waits until brakes.halt is switched off in the operator's configuration",
}


def component_update_condition(
    replica: Replica, component: Component, revision: Revision, update: ComponentUpdate, why: str, now: float
) -> NewCondition:
    """Returns the condition of a clique or group. `why` is what keeps its pods from being ready."""
    if update.step is None or update.progress is None:
        held = why_component_is_held(replica, component, revision)
        return _held(replica.pcs, held) if held else _NO_UPDATE
    if reason := pause_reason(replica.snapshot, replica.pcs):
        return NewCondition(True, reason, _PAUSE_MESSAGES[reason])
    message = update.step.waits_for + why + why_budget_waits(replica, component)
    deadline = progress_deadline(update.progress, component.rolling_update)
    if deadline is not None and now >= deadline:
        message = f"No progress since {update.progress.last_progressed_at}: {message}"
        return NewCondition(None, STALLED, f"{message}; correct the template, or run `grove rollout undo`")
    return NewCondition(True, "Progressing", message)


def set_update_condition(
    replicas: DesiredReplicas,
    replica: Replica | None,
    revision: Revision,
    progress: SetProgress | None,
    now: float,
) -> NewCondition:
    """Returns the condition of a set. `replica` is the one that `progress` selects."""
    if progress is None or progress.update_ended_at:
        return _NO_UPDATE
    if reason := pause_reason(replicas.snapshot, replicas.pcs):
        return NewCondition(True, reason, _PAUSE_MESSAGES[reason])
    if replica is None:
        is_announced = replicas.pcs.status.current_generation_hash == revision.generation_hash
        if is_announced and (why := why_roles_change(replicas, revision, now)):
            errors = (why_unavailable(each) for each in replicas if each.roles.added)
            return NewCondition(
                True, "Progressing", "; ".join(filter(None, (why, next(filter(None, errors), ""))))
            )
        if has_reconciled_edit(replicas.snapshot, replicas.pcs, revision) and (
            why := why_held(replicas, revision, progress)
        ):
            return _held(replicas.pcs, why)
        return NewCondition(True, "Progressing", "The update is starting")
    targets, is_selected = (
        progress.target_domains,
        selected_replica(replicas.pcs) == replica.index,
    )
    if is_selected and (
        scope := next((each for each in scattered_scopes(replica) if each.name not in targets), None)
    ):
        message = (
            f"No {scope.domain} has room for all pods of {scope.name}: add room, or relax the constraint"
        )
        return NewCondition(
            True, "Progressing", message if scope.keys else "The update waits for the list of nodes"
        )
    children = (*(c.live for c in replica.standalones()), *(g.live for g in replica.groups.values()))
    # A child that has not seen the latest edit may still report the stall that this edit ends, so it is left out.
    updating = [live for live in children if live and is_updating_to(live, revision)]
    if not updating:
        return NewCondition(
            True, "Progressing", why_unavailable(replica) or f"Replica {replica.index} is being updated"
        )
    stalled = [live for live in updating if live.status.condition(UPDATING).reason == STALLED]
    live = (stalled or updating)[0]
    message = f"{live.resource.kind} {live.name}: {live.status.condition(UPDATING).message or 'it is being updated'}"
    return NewCondition(None, STALLED, message) if stalled else NewCondition(True, "Progressing", message)


def _held(pcs: PodCliqueSet, why: str) -> NewCondition:
    """Returns the condition of an update that a partition holds.

    The reason is that of a pause, which is what health checks know.
    """
    name = f"-n {pcs.namespace} {pcs.name}"
    remedy = f"run `grove rollout promote {name}` to continue, or `grove rollout undo {name}` to abort"
    return NewCondition(True, PAUSED, f"The update is held, because {why}; {remedy}")


def coherent_scope(
    replicas: DesiredReplicas, revision: Revision, progress: SetProgress
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the standalone cliques and the groups that have been old at some time during this Coherent update."""
    cliques, groups = (
        set(progress.in_scope_standalone_pod_cliques),
        set(progress.in_scope_pod_clique_scaling_groups),
    )
    for replica in replicas:
        for clique in replica.cliques():
            if is_old(replica, clique, revision):
                (groups if clique.group else cliques).add((clique.group or clique).template.name)
    return tuple(sorted(cliques)), tuple(sorted(groups))


def coherent_step(replica: Replica, revision: Revision, now: float) -> CoherentStep | None:
    """Returns the step that the replica's Coherent update is at, if it has begun there."""
    is_announced = replica.pcs.status.current_generation_hash == revision.generation_hash
    if not is_announced or first_epoch(replica) is None or replica.recreation:
        return None
    return next_coherent_step(replica, current_entries(replica, revision), revision, now)
