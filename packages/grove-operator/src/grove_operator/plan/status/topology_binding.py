"""A ClusterTopologyBinding's status: whether each scheduler's own topology object agrees with the binding."""

from copy import copy

from grove_operator.backends.topologies import Topologies
from grove_operator.model.actions import Event, StatusPatch
from grove_operator.model.records import TopologyBinding
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import UNREPORTED, SchedulerTopologyStatus
from grove_operator.plan.layout import topology
from grove_operator.plan.status.conditions import NewCondition
from grove_operator.plan.status.patch import status_patch

_DRIFT = "SchedulerTopologyDrift"


def binding_status(snapshot: Snapshot, binding: TopologyBinding, now: float) -> StatusPatch | None:
    """Returns the change to a binding's status, once it is known which of the schedulers' kinds the cluster has."""
    aware, references = topology.topology_aware_schedulers(snapshot), topology.references(binding)
    if any(topologies.resource not in snapshot.cache.served for topologies in aware.values()):
        return None
    # A failed write to a scheduler's topology has the scheduler's name as its code.
    failures = {
        scope.code: failure.description
        for scope, failure in snapshot.state.failures.get(binding.uid, {}).items()
    }
    entries = [_entry(snapshot, binding, name, aware[name], failures.get(name, "")) for name in sorted(aware)]
    unusable = [name for name in references if name not in aware]
    for name in unusable:
        message = (
            f"{name} is not enabled or not topology-aware: enable it in the operator, or remove this entry"
        )
        entries.append(
            SchedulerTopologyStatus(
                scheduler_name=name, topology_reference=references[name], in_sync=False, message=message
            )
        )

    status = copy(binding.status)
    status.scheduler_topology_statuses = tuple(entries)
    if not any(name in failures for name in aware):
        status.observed_generation = binding.generation
    problems, event = "; ".join(entry.message for entry in entries if not entry.in_sync), None
    if unusable:
        condition = NewCondition(None, "TopologyNotFound", problems, binding.generation)
    elif problems:
        condition = NewCondition(True, "Drift", problems, binding.generation)
        event = Event("TopologyDriftDetected", problems)
    else:
        condition = NewCondition(
            False, "InSync", "Every scheduler's topology has these levels", binding.generation
        )
        event = Event("TopologyInSync", condition.message, is_warning=False)
    if not entries or status.condition(_DRIFT).status == str(condition.status):
        event = None
    return status_patch(
        binding, status, {_DRIFT: condition if entries else None}, now, is_settled=True, event=event
    )


def _entry(
    snapshot: Snapshot, binding: TopologyBinding, scheduler: str, topologies: Topologies, failure: str
) -> SchedulerTopologyStatus:
    external = topology.references(binding).get(scheduler)
    name, kind = external or binding.name, topologies.resource.kind
    live, keys = snapshot.cache[topologies.resource].get("", name), list(topology.levels(binding).values())
    message = failure
    if not message and (live is None or not (external or live.owner == binding.uid)):
        message = f"{kind} {name} does not exist" + (
            ": create it, or correct topologyReference" if external else " yet"
        )
    elif not message and live and (theirs := topologies.keys(live.spec)) != keys:
        message = f"{kind} {name} has the levels {', '.join(theirs)}, not {', '.join(keys)}: make them agree"
    return SchedulerTopologyStatus(
        scheduler_name=scheduler,
        topology_reference=name,
        in_sync=not message,
        message=message,
        scheduler_backend_topology_observed_generation=live.generation if external and live else UNREPORTED,
    )
