"""Reports whether a set's topology constraints are in force."""

from grove_operator.model.actions import Event
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.layout import topology
from grove_operator.plan.status.conditions import NewCondition

UNAVAILABLE = "TopologyLevelsUnavailable"
_MEANWHILE = "Existing gangs keep the required topology that they had, and new gangs wait"


def topology_condition(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> NewCondition | None:
    condition = _judge(snapshot, template)
    return condition._replace(generation=pcs.generation) if condition else None


def topology_event(pcs: PodCliqueSet, condition: NewCondition | None) -> Event | None:
    """Returns a warning when constraints cannot be translated, because new gangs then wait or go anywhere."""
    if (
        condition is None
        or condition.status is False
        or pcs.status.condition(UNAVAILABLE).message == condition.message
    ):
        return None
    return Event(condition.reason, condition.message)


def _judge(snapshot: Snapshot, template: Template) -> NewCondition | None:
    name = template.topology_name
    if not snapshot.config.topology_aware_scheduling.enabled:
        message = "Its topology constraints are ignored; set topologyAwareScheduling.enabled in the operator"
        return NewCondition(None, "TopologyAwareSchedulingDisabled", message) if template.domains else None
    binding = topology.binding_of(snapshot, template)
    if template.domains and not name:
        message = (
            "Its topology constraints are ignored; give them a topologyName with `grove migrate topology`"
        )
        return NewCondition(None, "TopologyNameMissing", message)
    if template.domains and binding is None:
        message = f"The ClusterTopologyBinding {name} does not exist. {_MEANWHILE}"
        return NewCondition(None, "ClusterTopologyNotFound", message)
    if missing := sorted(template.domains - topology.levels(binding).keys()):
        message = f"The ClusterTopologyBinding {name} lacks {', '.join(missing)}. {_MEANWHILE}"
        return NewCondition(True, "ClusterTopologyLevelsUnavailable", message)
    return NewCondition(
        False, "AllClusterTopologyLevelsAvailable", "Every topology level that it uses is available"
    )
