"""Carries out the step that the PodGangMap records, by deleting the units that it has moved to another gang.

A new anchor is placed only once all of its old units are gone. So if a budget has been spent since the step was
recorded, as by a scale-out or a drain, they all go on serving until they can all be deleted. If an old unit outside the
step has spent it, the step is withdrawn, since only a step that takes that unit may free the budget again.
"""

from functools import partial

from grove_operator.model.records import Pod
from grove_operator.plan.children.podgangmap import is_moving
from grove_operator.plan.disruption.gate import Disruption, Gate, Reason
from grove_operator.plan.layout.anchor_shares import displaced, pods_by_epoch
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.gang_assignment import GangId
from grove_operator.plan.layout.health import is_serving
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.update_state import is_of_this_update
from grove_operator.plan.policies.coherent_update.components import ComponentState
from grove_operator.plan.policies.rolling_update.scaling_group import TEMPLATE_CHANGED


def plan_moves(gate: Gate, replica: Replica, group: Group, revision: Revision) -> None:
    """Asks the gate to recreate the group replicas that a step has moved to another gang."""
    moving = _moving_replicas(replica, group, revision)
    if moving and not _anchor_waits_for_budget(gate, replica, revision):
        disruptions = [Disruption(index, TEMPLATE_CHANGED) for index in moving]
        gate.recreate_group_replicas(group, disruptions, Reason.UPDATE)


def pods_to_move(gate: Gate, replica: Replica, clique: Clique, revision: Revision) -> list[Pod]:
    """Returns the displaced pods of a standalone clique that the gate should be asked to delete now."""
    pods = displaced(replica, clique)
    return [] if pods and _anchor_waits_for_budget(gate, replica, revision) else pods


def anchor_to_withdraw(
    gate: Gate, replica: Replica, revision: Revision, states: list[ComponentState]
) -> int | None:
    """Returns the epoch of the newest anchor, if its step waits for an unready old unit and can still be withdrawn.

    It can until the anchor has a pod, or one of its group replicas is being recreated.
    """
    entry = replica.assignment.entries.get(replica.assignment.newest_anchor.epoch)
    failing = [each for each in states if not each.may_delete and not all(old.is_ready for old in each.old)]
    if not (failing and entry and is_of_this_update(replica, entry)):
        return None
    moving_ready = set[str]()
    for clique in replica.standalones():
        if entry.epoch in pods_by_epoch(replica, clique):
            return None
        moving_ready |= {clique.name for pod in displaced(replica, clique) if pod.ready}
    for key, group in replica.groups.items():
        indices = entry.indices.get(key, set())
        if not indices <= set(_moving_replicas(replica, group, revision)):
            return None
        moving_ready |= {
            group.name for index in indices if is_serving(replica, replica.members(group, index))
        }
    is_blocked = any(each.component.name in moving_ready for each in failing)
    return entry.epoch if is_blocked and _anchor_waits_for_budget(gate, replica, revision) else None


def _anchor_waits_for_budget(gate: Gate, replica: Replica, revision: Revision) -> bool:
    """Says whether the newest anchor has yet to be placed, and the gate would stop its deletes halfway."""
    live = replica.live_gang(replica.assignment.name_of(GangId(replica.assignment.newest_anchor)))
    return not (live and live.status.last_scheduled) and not replica.memoized(
        _may_all_move, partial(_may_all_move, gate, replica, revision)
    )


def _may_all_move(gate: Gate, replica: Replica, revision: Revision) -> bool:
    for clique in replica.standalones():
        pods = displaced(replica, clique)
        if len(gate.allowed_pods(clique, pods, Reason.UPDATE)) < len(pods):
            return False
    for group in replica.groups.values():
        indices = _moving_replicas(replica, group, revision)
        if group.live and len(gate.allowed_replicas(group, group.live, indices, Reason.UPDATE)) < len(
            indices
        ):
            return False
    return True


def _moving_replicas(replica: Replica, group: Group, revision: Revision) -> list[int]:
    entries = (entry for entry in replica.assignment.entries.values() if is_of_this_update(replica, entry))
    return [
        index
        for entry in entries
        for index in sorted(entry.indices.get(group.template.name, ()))
        if group.is_desired(index) and is_moving(replica, group, replica.members(group, index), revision)
    ]
