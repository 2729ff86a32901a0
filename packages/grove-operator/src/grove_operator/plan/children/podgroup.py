"""A gang's scheduler back end, and the PodGroup that it wants."""

from dataclasses import replace
from typing import NamedTuple

from grove_api import labels
from grove_operator.backends import BACKENDS
from grove_operator.backends.protocol import Backend, GangView, Metadata, PodGroup, Unmappable
from grove_operator.model.actions import Blocked, Cause, Patch, Plan
from grove_operator.model.cache import PLACE
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.replica import Gang, Replica

_BOOKKEEPING = (labels.MIRRORED_LABELS, labels.MIRRORED_ANNOTATIONS)


class Scheduling(NamedTuple):
    backend: Backend
    is_enabled: bool


def scheduling_of(replica: Replica, gang: Gang) -> Scheduling:
    """A gang keeps its back end when the default changes: its pods must not be split between two schedulers."""
    snapshot, config = replica.snapshot, replica.snapshot.config.scheduler
    existing = gang.live or replica.live_gang(replica.base_name)
    if existing is None and replica.gang_map:
        existing = next(iter(snapshot.cache.gangs.find(PLACE, (replica.pcs.uid, replica.index))), None)
    name = replica.template.scheduler_name or (existing and existing.labels.get(labels.SCHEDULER_NAME))
    name = name or config.default_profile_name
    backend = BACKENDS.get(name)
    if backend is None or all(profile.name != name for profile in config.profiles):
        return Scheduling(Backend(name), is_enabled=False)
    if backend.pod_groups:
        pods = (pod for clique in gang.cliques for pod in replica.pods_of(clique))
        has_strays = any(pod.active and pod.scheduler_group != gang.name for pod in pods)
        if backend.leaves_alone(*_users_metadata(replica), has_strays=has_strays):
            backend = Backend(name)
    return Scheduling(backend, is_enabled=True)


def plan_pod_group(
    plan: Plan, replica: Replica, gang: Gang, backend: Backend, pod_gang: DesiredObject
) -> bool:
    """Whether pods must wait for it: a scheduler that knows the old minimum would evict them, or half place them."""
    snapshot, resource = replica.snapshot, backend.pod_groups
    if resource is None:
        return False
    if (
        not is_served(plan, snapshot, resource, Cause(replica.pcs, "ERR_SCHEDULER_UNAVAILABLE"))
        or not gang.live
    ):
        return False
    cause = Cause(gang.live, "ERR_SYNC_PODGROUP", backend.failure_event, reports_only_failure=True)
    needed = {clique.name: clique.needed for clique in gang.cliques}
    pod_groups = [group | {"minReplicas": needed[group["name"]]} for group in pod_gang.spec["podgroups"]]
    view = GangView(
        Metadata(pod_gang.labels, {k: v for k, v in pod_gang.annotations.items() if k not in _BOOKKEEPING}),
        pod_gang.spec | {"podgroups": pod_groups},
        *_users_metadata(replica),
        topology=topology.name_for(replica, backend.name),
    )
    live = snapshot.cache[resource].child(gang.live, gang.name)
    try:
        ours = backend.pod_group(view, PodGroup(live.spec, dict(live.labels)) if live else None)
    except Unmappable as error:
        description = f"PodGang {gang.name} has no PodGroup for {backend.name}: {error}"
        plan.add(Blocked(resource=resource, cause=cause, name=gang.name, description=description))
        return False
    wanted = DesiredObject(
        resource=resource,
        name=gang.name,
        labels=ours.labels,
        annotations=ours.annotations,
        spec=ours.spec,
        strips_label=nothing,
        adopts=True,
        fails_if_dropped=True,
    )
    write = converge(snapshot, wanted, cause)
    if isinstance(write, Patch) and any(isinstance(new, list) for new in write.body.get("spec", {}).values()):
        # A list is replaced whole, which would undo what others have written into it since we read it.
        write = replace(write, require_version=True)
    plan.add(write)
    return isinstance(write, Patch) and "spec" in write.body and not snapshot.state.is_failing(write.scope)


def _users_metadata(replica: Replica) -> tuple[Metadata, list[Metadata]]:
    cliques = [Metadata(clique.labels, clique.annotations) for clique in replica.template.cliques.values()]
    return Metadata(replica.pcs.labels, replica.pcs.annotations), cliques
