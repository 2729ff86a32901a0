"""A ClusterTopologyBinding: each topology-aware scheduler's own object is either kept by us or compared with it."""

from dataclasses import replace

from grove_operator.backends import BACKENDS
from grove_operator.backends.protocol import Topologies, Unmappable
from grove_operator.model.actions import Action, Blocked, Cause, Delete, Event, Plan, StatusPatch
from grove_operator.model.records import Object
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Json
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.layout import topology
from grove_operator.plan.status.fields import Condition, report

_DRIFT = "SchedulerTopologyDrift"


def plan_binding(plan: Plan, snapshot: Snapshot, binding: Object) -> None:
    for name, topologies in _aware(snapshot).items():
        cause = Cause(binding, name)
        if is_served(plan, snapshot, topologies.resource, cause) and name not in topology.references(binding):
            plan.add(_converge(snapshot, binding, topologies, cause))


def report_binding(snapshot: Snapshot, binding: Object, now: float) -> StatusPatch | None:
    aware, references = _aware(snapshot), topology.references(binding)
    if any(topologies.resource not in snapshot.cache.served for topologies in aware.values()):
        return None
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
            {
                "schedulerName": name,
                "topologyReference": references[name],
                "inSync": False,
                "message": message,
            }
        )

    fields: Json = {"schedulerTopologyStatuses": entries or None}
    if not any(name in failures for name in aware):
        fields["observedGeneration"] = binding.generation
    problems = "; ".join(entry["message"] for entry in entries if not entry["inSync"])
    event = None
    if unusable:
        condition = Condition(None, "TopologyNotFound", problems, binding.generation)
    elif problems:
        condition = Condition(True, "Drift", problems, binding.generation)
        event = Event("TopologyDriftDetected", problems)
    else:
        condition = Condition(
            False, "InSync", "Every scheduler's topology has these levels", binding.generation
        )
        event = Event("TopologyInSync", condition.message, is_warning=False)
    change = report(binding, fields, {_DRIFT: condition if entries else None}, now, settled=True)
    if change and entries and binding.condition(_DRIFT).get("status") != str(condition.status):
        return change._replace(patch=replace(change.patch, event=event))
    return change


def _aware(snapshot: Snapshot) -> dict[str, Topologies]:
    enabled = (BACKENDS[profile.name] for profile in snapshot.config.scheduler.profiles)
    return {backend.name: backend.topologies for backend in enabled if backend.topologies}


def _converge(snapshot: Snapshot, binding: Object, topologies: Topologies, cause: Cause) -> Action | None:
    resource, keys = topologies.resource, list(topology.levels(binding).values())
    try:
        spec = topologies.spec(keys)
    except Unmappable as error:  # Found out first, so that a topology which works is not deleted for nothing.
        return Blocked(resource=resource, cause=cause, name=binding.name, description=str(error))
    live = snapshot.cache[resource].child(binding, binding.name)
    if live and topologies.keys(live.spec) != keys:
        return Delete(resource=resource, cause=cause, record=live)  # Its levels are immutable.
    remedy = "delete it, or name it in spec.schedulerTopologyBindings"
    wanted = DesiredObject(
        resource=resource, name=binding.name, labels={}, initial={"spec": spec}, strips_label=nothing
    )
    stranger = snapshot.cache[resource].get("", binding.name)
    if stranger and (stranger.owner_kind, stranger.owner_name) != (binding.resource.kind, binding.name):
        description = f"{resource.kind} {binding.name} exists already and is not this binding's: {remedy}"
        return Blocked(resource=resource, cause=cause, name=binding.name, description=description)
    return converge(snapshot, wanted, cause)


def _entry(snapshot: Snapshot, binding: Object, scheduler: str, topologies: Topologies, failure: str) -> Json:
    external = topology.references(binding).get(scheduler)
    name, kind = external or binding.name, topologies.resource.kind
    live, keys = snapshot.cache[topologies.resource].get("", name), list(topology.levels(binding).values())
    entry: Json = {"schedulerName": scheduler, "topologyReference": name}
    if external and live:
        entry["schedulerBackendTopologyObservedGeneration"] = live.generation
    message = failure
    if not message and (live is None or not (external or live.owner == binding.uid)):
        message = f"{kind} {name} does not exist" + (
            ": create it, or correct topologyReference" if external else " yet"
        )
    elif not message and live and (theirs := topologies.keys(live.spec)) != keys:
        message = f"{kind} {name} has the levels {', '.join(theirs)}, not {', '.join(keys)}: make them agree"
    return entry | ({"inSync": False, "message": message} if message else {"inSync": True})
