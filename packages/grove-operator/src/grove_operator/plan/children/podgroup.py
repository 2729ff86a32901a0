"""The PodGroup through which another scheduler, such as KAI or Volcano, learns of a gang."""

from dataclasses import replace

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.backends.protocol import Backend, CliqueView, GangView, Metadata, PodGroup
from grove_operator.backends.topologies import Unmappable
from grove_operator.model import watched
from grove_operator.model.actions import Blocked, Cause, Delete, Patch, Plan
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.children.gates import awaited_anchor
from grove_operator.plan.children.optional_kinds import is_served, watch_node_labels
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.children.workload import why_queue_admits_nothing
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.pod_groups import has_been_placed, part_of, pod_group_name, subgroup_name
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


def plan_pod_groups(plan: Plan, replica: Replica, gangs: list[DesiredGang], now: float) -> bool:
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
        if backend.topologies and topology.required_domains(replica, gang) and not replica.snapshot.capacity:
            # A new pod's affinity names the domain in which its gang runs.
            watch_node_labels(plan, replica.snapshot, replica.pcs)
            must_wait.append(watched.NODE_LABELS in plan.needs)
        if _follows_base_gang(plan, replica, gang, backend.pod_groups, now):
            continue
        by_name: dict[str, list[Clique]] = {gang.name: []}
        for clique in gang.cliques:
            by_name.setdefault(pod_group_name(replica, gang, backend, clique), []).append(clique)
        cause = Cause(gang.live, "ERR_SYNC_PODGROUP", backend.failure_event, reports_only_failure=True)
        for name, cliques in by_name.items():
            must_wait.append(_plan_pod_group(plan, replica, each, backend.pod_groups, cause, name, cliques))
        surplus = (
            live for live in replica.cache[backend.pod_groups].children(gang.live) if live.name not in by_name
        )
        plan.add(*(Delete(resource=live.resource, cause=cause, record=live) for live in surplus))
    return any(must_wait)


def why_queue_refuses(
    plan: Plan, replica: Replica, gang: Gang, backend: Backend, *, is_new_gang: bool
) -> str | None:
    """Says why the gang's queue would let no new pod run, if that is so. Returns None until the queues are known.

    `is_new_gang` says that the new pods will be in another gang, which gets the queue that the set names now.
    """
    if backend.quota and (why := why_queue_admits_nothing(plan, replica, backend.quota)) != "":
        return why
    name = (is_new_gang and backend.named_queue(*users_metadata(replica))) or _queue_of(
        replica, gang, backend
    )
    if not name or backend.queues is None or replica.snapshot.is_dry_run:
        return ""
    if not is_served(plan, replica.snapshot, backend.queues):
        return None if backend.queues in plan.needs else ""
    queue = replica.cache[backend.queues].get("", name)
    if queue is None:
        return f"its {backend.name} queue {name} does not exist: create it"
    state = queue.fields["state"]
    return (
        "" if backend.is_open(state) else f"its {backend.name} queue {name} is {state or 'not open'}: open it"
    )


def _queue_of(replica: Replica, gang: Gang, backend: Backend) -> str:
    live = replica.cache[backend.pod_groups].child(gang.live, gang.name) if backend.pod_groups else None
    return str(live.spec.get("queue") or "") if live else ""


def _follows_base_gang(plan: Plan, replica: Replica, gang: Gang, resource: APIResource, now: float) -> bool:
    """Says whether it is too early to create the PodGroup of a scaled gang.

    Of two PodGroups a scheduler evicts the younger, by whole seconds, and that must not be the base gang's.
    """
    store, namespace = replica.cache[resource], replica.pcs.namespace
    if not gang.is_scaled or replica.snapshot.is_dry_run or store.child(gang.live, gang.name):
        return False
    awaited = awaited_anchor(replica, gang)
    base = store.get(namespace, awaited or replica.base_name)
    if base is None:
        return bool(awaited)
    # The upper limit keeps a clock that is behind the API server's from holding the gang up.
    if is_early := 0 < base.created + 1 - now <= 2:
        plan.requeue_at(base.created + 1)
    return is_early


def _plan_pod_group(
    plan: Plan,
    replica: Replica,
    gang: DesiredGang,
    resource: APIResource,
    cause: Cause,
    name: str,
    cliques: list[Clique],
) -> bool:
    """Converges the PodGroup of these cliques, which usually are all of the gang's."""
    snapshot, (_, backend, pod_gang) = replica.snapshot, gang
    subgroups: dict[str, list[Clique]] = {}
    for clique in (each for each in cliques if each.size):
        subgroups.setdefault(subgroup_name(replica, gang.gang, backend, clique), []).append(clique)
    views = [
        _view_of(replica, each, subgroups[each.name])
        for each in cliques
        if each.size and each.name in subgroups
    ]
    needed = {view.name: view.needed for view in views}
    spec = pod_gang.spec
    own = {
        "podgroups": [
            each | {"minReplicas": needed[each["name"]]}
            for each in spec["podgroups"]
            if each["name"] in needed
        ],
        "topologyConstraintGroupConfigs": [
            config | {"podGroupNames": included}
            for config in spec["topologyConstraintGroupConfigs"] or ()
            if (included := [each for each in config["podGroupNames"] if each in needed])
        ],
    }
    view = GangView(
        Metadata(pod_gang.labels, {k: v for k, v in pod_gang.annotations.items() if k not in _BOOKKEEPING}),
        spec | own,
        *users_metadata(replica),
        topology=topology.name_for(replica, backend.name),
        cliques=views,
        is_running=has_been_placed(gang.gang) and any(health_of(replica, each).scheduled for each in cliques),
        queue=_queue_of(replica, gang.gang, backend),
        pod_priority_class=_highest_priority_class(plan, replica, cliques),
    )
    if watched.PRIORITY_VALUES in plan.needs:
        return True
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
        optional_fields=backend.optional_fields,
    )
    write = converge(snapshot, desired, cause)
    if isinstance(write, Patch) and any(isinstance(new, list) for new in write.body.get("spec", {}).values()):
        # A list is replaced whole, which would undo what others have written into it since we read it.
        write = replace(write, require_version=True)
    plan.add(write)
    return isinstance(write, Patch) and "spec" in write.body and not snapshot.state.is_failing(write.scope)


def _view_of(replica: Replica, clique: Clique, together: list[Clique]) -> CliqueView:
    """Describes the subgroup of a clique, in which the pods of all the cliques `together` count."""
    healths, group = [health_of(replica, each) for each in together], clique.group
    # A scheduler may evict a running PodGroup that is short of a raised minimum.
    needed = sum(min(each.size, each.established_minimum) for each in together)
    scheduled = sum(health.scheduled for health in healths)
    unready = (pod for health in healths for pod in health.unready)
    pending = sum(not (pod.scheduled or pod.gated or pod.is_unschedulable) for pod in unready)
    selector = (
        {labels.GROUP: group.name, labels.GROUP_REPLICA_INDEX: str(clique.group_replica)}
        if group
        else {labels.CLIQUE: clique.name}
    )
    return CliqueView(clique.name, needed, scheduled, scheduled + pending, part_of(clique), selector)


def _highest_priority_class(plan: Plan, replica: Replica, cliques: list[Clique]) -> str | None:
    """Returns the highest class that the cliques' pods name, or the first if the classes cannot be read."""
    named = (clique.template.pod_spec.get("priorityClassName") for clique in cliques if clique.size)
    names: list[str] = list(dict.fromkeys(filter(None, named)))
    if len(names) > 1 and is_served(plan, replica.snapshot, watched.PRIORITY_VALUES):
        classes = (replica.cache[watched.PRIORITY_VALUES].get("", name) for name in names)
        if highest := max(filter(None, classes), key=lambda each: each.fields["value"], default=None):
            return highest.name
    return next(iter(names), None)
