"""The PodGroup through which another scheduler, such as KAI or Volcano, learns of a gang."""

from dataclasses import replace

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.backends.protocol import Backend, GangView, Metadata, PodGroup, Unmappable
from grove_operator.model.actions import Blocked, Cause, Delete, Patch, Plan
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.joining import pod_group_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import scheduler_of, users_metadata

_BOOKKEEPING = (labels.MIRRORED_LABELS, labels.MIRRORED_ANNOTATIONS)


def enabled_backends(plan: Plan, replica: Replica, gangs: list[Gang]) -> list[Backend] | None:
    """Returns the scheduler back end of each gang. If one is not enabled, it reports that and returns None."""
    backends = []
    for gang in gangs:
        backend, is_enabled = scheduler_of(replica, gang)
        if not is_enabled:
            description = (
                f"its scheduler {backend.name} is not enabled: add it to the operator's scheduler.profiles"
            )
            cause = Cause(replica.pcs, "ERR_SCHEDULER_UNAVAILABLE")
            plan.add(Blocked(resource=kinds.GANG, cause=cause, name=backend.name, description=description))
            return None
        backends.append(backend)
    return backends


def plan_pod_groups(plan: Plan, replica: Replica, gangs: list[DesiredGang]) -> bool:
    """Converges each gang's PodGroup, and returns whether the pods must wait for one of those writes.

    A scheduler that still knows the old minimum would evict the pods, or place only some of them.
    """
    must_wait = []
    for each in gangs:
        gang, backend, _ = each
        cause = Cause(replica.pcs, "ERR_SCHEDULER_UNAVAILABLE")
        if not (
            backend.pod_groups and is_served(plan, replica.snapshot, backend.pod_groups, cause) and gang.live
        ):
            continue
        by_name: dict[str, list[Clique]] = {gang.name: []}
        for clique in gang.cliques:
            by_name.setdefault(pod_group_of(replica, clique), []).append(clique)
        cause = Cause(gang.live, "ERR_SYNC_PODGROUP", backend.failure_event, reports_only_failure=True)
        for name, cliques in by_name.items():
            must_wait.append(_plan_pod_group(plan, replica, each, backend.pod_groups, cause, name, cliques))
        surplus = (
            live for live in replica.cache[backend.pod_groups].children(gang.live) if live.name not in by_name
        )
        plan.add(*(Delete(resource=live.resource, cause=cause, record=live) for live in surplus))
    return any(must_wait)


def _plan_pod_group(
    plan: Plan,
    replica: Replica,
    gang: DesiredGang,
    resource: APIResource,
    cause: Cause,
    name: str,
    cliques: list[Clique],
) -> bool:
    """Converges the PodGroup of these cliques, which are all of the gang's unless an edit has added some."""
    snapshot, (_, backend, pod_gang) = replica.snapshot, gang
    # A scheduler may evict a running PodGroup that is short of a raised minimum.
    needed = {clique.name: min(clique.size, clique.established_minimum) for clique in cliques}
    spec = pod_gang.spec
    own = {
        "podgroups": [
            each | {"minReplicas": needed[each["name"]]}
            for each in spec["podgroups"]
            if each["name"] in needed
        ],
        "topologyConstraintGroupConfigs": [
            config | {"podGroupNames": held}
            for config in spec["topologyConstraintGroupConfigs"] or ()
            if (held := [each for each in config["podGroupNames"] if each in needed])
        ],
    }
    view = GangView(
        Metadata(pod_gang.labels, {k: v for k, v in pod_gang.annotations.items() if k not in _BOOKKEEPING}),
        spec | own,
        *users_metadata(replica),
        topology=topology.name_for(replica, backend.name),
    )
    live = snapshot.cache[resource].child(cause.subject, name)
    try:
        ours = backend.pod_group(view, PodGroup(live.spec, dict(live.labels)) if live else None)
    except Unmappable as error:
        description = f"PodGang {pod_gang.name} has no PodGroup for {backend.name}: {error}"
        plan.add(Blocked(resource=resource, cause=cause, name=name, description=description))
        return False
    desired = DesiredObject(
        resource=resource,
        name=name,
        labels=ours.labels,
        annotations=ours.annotations,
        spec=ours.spec,
        strips_label=nothing,
        adopts=True,
        fails_if_dropped=True,
    )
    write = converge(snapshot, desired, cause)
    if isinstance(write, Patch) and any(isinstance(new, list) for new in write.body.get("spec", {}).values()):
        # A list is replaced whole, which would undo what others have written into it since we read it.
        write = replace(write, require_version=True)
    plan.add(write)
    return isinstance(write, Patch) and "spec" in write.body and not snapshot.state.is_failing(write.scope)
