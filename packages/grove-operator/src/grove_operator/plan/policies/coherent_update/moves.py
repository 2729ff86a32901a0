"""Carries out the step that the PodGangMap records, by deleting the units that it has moved to another gang."""

from grove_operator.plan.children.podgangmap import is_moving
from grove_operator.plan.disruption.gate import Disruption, Gate, Reason
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.update_state import is_of_this_update
from grove_operator.plan.policies.rolling_update.scaling_group import TEMPLATE_CHANGED


def plan_moves(gate: Gate, replica: Replica, group: Group, revision: Revision) -> None:
    """Asks the gate to recreate the group replicas that a step has moved to another gang."""
    entries = (entry for entry in replica.assignment.entries.values() if is_of_this_update(replica, entry))
    listed = (index for entry in entries for index in sorted(entry.indices.get(group.template.name, ())))
    moving = (
        index
        for index in listed
        if group.is_desired(index) and is_moving(replica, group, replica.members(group, index), revision)
    )
    gate.recreate_group_replicas(
        group, [Disruption(index, TEMPLATE_CHANGED) for index in moving], Reason.UPDATE
    )
