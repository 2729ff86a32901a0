"""Topology constraints that are ignored, and a binding that a scheduler disagrees with."""

from grove_api import kinds
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing

_CONDITIONS = {
    kinds.SET: ("TopologyLevelsUnavailable", "compare its topologyConstraint with `grove topology`"),
    kinds.TOPOLOGY_BINDING: (
        "SchedulerTopologyDrift",
        "see its status.schedulerTopologyStatuses, and make them agree",
    ),
}


def find(case: Case, thing: Thing) -> Findings:
    if thing.resource not in _CONDITIONS:
        return
    kind, remedy = _CONDITIONS[thing.resource]
    if (condition := thing.condition(kind)).get("status") in ("True", "Unknown"):
        yield Cause(Reason.TOPOLOGY, condition.get("message") or condition.get("reason", kind), remedy)
