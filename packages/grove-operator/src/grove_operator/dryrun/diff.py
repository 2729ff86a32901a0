"""What an edit of a running set will do to its pods."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grove_api import kinds, labels, names
from grove_api.parts import parts_selector
from grove_operator.dryrun.fake_cluster import (
    FakeCluster,
    ListObjects,
    PlanError,
    apply_patch,
    at_accepted_size,
    unlimited_configuration,
)
from grove_operator.model import watched
from grove_operator.model.records import Pod, PodCliqueSet
from grove_operator.plan.children.podgangmap import current_entries
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.gang_assignment import ANCHOR
from grove_operator.plan.layout.health import active_pods, pods_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.misplaced import misplaced_pods
from grove_operator.plan.layout.repacking import choose_domains
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, stable_revision, stored_revision
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.successors import awaits_promotion
from grove_operator.plan.layout.units import Unit, units_of, with_partition
from grove_operator.plan.layout.update_state import is_held, is_of_this_update
from grove_operator.plan.policies.coherent_update.components import ComponentState, component_states
from grove_operator.plan.policies.coherent_update.steps import anchor_count
from grove_operator.runtime.json_types import Json

# These kinds decide which pods there are. The rest, such as Secrets, is faked, so the user need not read it.
_LOADED = (kinds.REVISION, kinds.SERVICE, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.GANG_MAP, kinds.POD)


class ComponentSteps(NamedTuple):
    """How many pods of a standalone clique, or replicas of a group, a Coherent update replaces at a time."""

    name: str
    is_group: bool
    in_anchor: int
    after_anchor: int
    at_end: int
    goes_down: bool
    """One anchor gang takes all of the component, so none of it serves until that gang is ready."""


class CoherentSteps(NamedTuple):
    """The Coherent update of one set replica. Each step has one anchor gang."""

    steps: int
    begun: int
    components: tuple[ComponentSteps, ...]


@dataclass(frozen=True)
class SetDiff:
    """The pods that an edit affects, by what happens to them."""

    created: list[Json]
    deleted: list[Json]
    restarted: list[Json]
    """The update replaces these pods, as soon as it is not paused."""
    left_old: list[Json]
    """These pods keep their old template until something else replaces them."""
    held: list[Json]
    """A partition keeps these pods on the old revision."""
    delays_deletes: bool
    """The edit removes a role, whose pods go only once the roles that it adds are available."""
    is_paused: bool
    is_suspended: bool
    is_on_delete: bool
    was_updating: bool
    is_foreign: bool
    """Another operator runs the set. The diff then assumes that this one takes over before the edit."""
    coherent_steps: dict[CoherentSteps, list[int]]
    """Each sequence of steps, with the set replicas that take it. Empty unless the update is Coherent."""


@dataclass
class _Outcome:
    """What the update does to the pods that there are once the edit's scaling is done. Pods go by their hostnames."""

    replaced: set[str] = field(default_factory=set)
    held: set[str] = field(default_factory=set)
    left_old: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    created: dict[str, Json] = field(default_factory=dict)
    delays_deletes: bool = False


def diff_set(live: Json, edited: Json, list_objects: ListObjects, now: float) -> SetDiff:
    """Applies an edit to a copy of the set and its parts. `edited` is the set as the API server would store it."""
    namespace, name = live["metadata"]["namespace"], live["metadata"]["name"]
    config = unlimited_configuration()
    # A halted operator scales, but does not update. Following an update would cost a plan for each of its steps.
    config.brakes = config.brakes.model_copy(update={"halt": True})
    cluster = FakeCluster(config, now)
    for resource in _LOADED:
        parts = list_objects(resource, namespace, parts_selector(resource, name)) or ()
        cluster.load(resource, map(at_accepted_size, parts))
    before = _active_pods(cluster)
    status = live.get("status") or {}
    is_foreign = bool(status.get("currentGenerationHash")) and not any(cluster.all(kinds.REVISION))
    if is_foreign:
        cluster.put(kinds.SET, live)
        cluster.settle(namespace, name)
        status = (cluster.get(kinds.SET, namespace, name) or live)["status"]
    cluster.put(
        kinds.SET, apply_patch(edited, {"spec": {"updateStrategy": {"paused": None}}}) | {"status": status}
    )
    owner = cluster.settle(namespace, name)
    if owner.is_updating:
        owner = cluster.settle(namespace, name)  # Its status may no longer hold the replicas that it held.
    # A suspension also ends the pods of a clique that is gone already, which the fake cluster never collects.
    after = {} if owner.is_suspended else _active_pods(cluster)
    hosts = {pod["metadata"]["uid"]: host for host, pod in after.items()}
    _load_nodes(cluster, owner, list_objects)
    outcome = _outcome(cluster, owner, hosts) if after else _Outcome()
    after = {host: pod for host, pod in (outcome.created | after).items() if host not in outcome.deleted}
    staying = {host: pod for host, pod in before.items() if host in after}
    # With no pods to replace there are no steps to tell of.
    coherent_steps, never_ready = _coherent_update(cluster, owner) if staying else ({}, set())
    restarted = {
        host
        for host, pod in staying.items()
        if host in outcome.replaced
        or pod["metadata"].get("uid") != after[host]["metadata"].get("uid")
        or pod["metadata"]["name"] in never_ready
    }
    progress = (live.get("status") or {}).get("updateProgress") or {}
    return SetDiff(
        created=[pod for host, pod in after.items() if host not in before],
        deleted=[pod for host, pod in before.items() if host not in after],
        restarted=[staying[host] for host in restarted],
        left_old=[staying[host] for host in (outcome.left_old - restarted) & staying.keys()],
        held=[staying[host] for host in (outcome.held - restarted) & staying.keys()],
        delays_deletes=outcome.delays_deletes,
        is_paused=bool((edited["spec"].get("updateStrategy") or {}).get("paused")),
        is_suspended=owner.is_suspended,
        is_on_delete=owner.updates_on_delete,
        was_updating=bool(progress) and "updateEndedAt" not in progress,
        is_foreign=is_foreign,
        coherent_steps=coherent_steps,
    )


def _load_nodes(cluster: FakeCluster, owner: PodCliqueSet, list_objects: ListObjects) -> None:
    """Loads where pods are and could go, but only for a new required constraint. Few users may read all that."""
    stable = stable_revision(cluster.snapshot, owner) if owner.is_updating else None
    if not (owner.template and stable and stable.shape):
        return
    if not owner.template.shape.required_since(stable.shape):
        return
    for resource in kinds.TOPOLOGY_BINDING, kinds.NODE:
        if (found := list_objects(resource, "", "")) is None:
            raise PlanError(f"that depends on the cluster's {resource.plural}, which you may not list")
        cluster.load(resource, found)
    for resource in kinds.POD, watched.OTHER_POD:
        pods = list_objects(resource, "", watched.selector(resource)) or ()
        cluster.load(resource, (pod for pod in pods if not _is_of(owner, pod["metadata"])))


def _is_of(owner: PodCliqueSet, metadata: Json) -> bool:
    own = metadata.get("labels") or {}
    return labels.CLIQUE in own and (metadata["namespace"], own.get(labels.PART_OF)) == (
        owner.namespace,
        owner.name,
    )


def _outcome(cluster: FakeCluster, owner: PodCliqueSet, hosts: dict[str, str]) -> _Outcome:
    """Asks the plan which units its update would replace. `hosts` has the hostname of each active pod by its UID."""
    outcome, template = _Outcome(), owner.template
    revision = stored_revision(cluster.snapshot, owner, template) if template else None
    if template is None or revision is None:
        return outcome
    for replica in DesiredReplicas(cluster.snapshot, owner, template):
        is_replica_held, targets = is_held(owner, replica.index), choose_domains(replica)
        for component in replica.components():
            stays = component.is_removed and (
                is_replica_held or awaits_promotion(replica, component.role, revision)
            )
            for unit in _units(replica, component, revision, targets):
                pods = _pods_of_unit(replica, component, unit)
                own = {hosts[pod.uid] for pod in pods if pod.uid in hosts}
                if stays or unit.is_held or (is_replica_held and unit.is_old):
                    outcome.held |= own
                elif component.is_removed:
                    outcome.deleted |= own
                    outcome.delays_deletes = True
                elif unit.is_old and not owner.is_updating:
                    current = {each.name: revision.current(each.template) for each in replica.cliques()}
                    old = (pod for pod in pods if pod.template_hash not in current[pod.owner_name])
                    outcome.left_old |= {hosts[pod.uid] for pod in old if pod.uid in hosts} or own
                elif unit.is_old:
                    outcome.replaced |= own
                    if isinstance(component, Group):
                        successors = _successors(replica, component, unit.key)
                        outcome.deleted |= own - successors.keys()
                        outcome.created |= successors
    return outcome


def _units(
    replica: Replica, component: Component, revision: Revision, targets: Mapping[str, str]
) -> list[Unit[Any]]:
    """Returns the component's units as they will be judged once its pods' target domains are on record."""
    units = units_of(replica, component, revision)
    if not targets:
        return units
    if isinstance(component, Clique):
        misplaced = misplaced_pods(replica, component, targets)
        moving = [isinstance(unit.key, Pod) and unit.key.uid in misplaced for unit in units]
    else:
        members = (replica.members(component, unit.key) for unit in units)
        moving = [any(misplaced_pods(replica, member, targets) for member in each) for each in members]
    judged = [
        unit._replace(is_old=unit.is_old or unit.is_held or moves, is_held=False)
        for unit, moves in zip(units, moving, strict=True)
    ]
    return with_partition(replica, component, judged)


def _pods_of_unit(replica: Replica, component: Component, unit: Unit[Any]) -> list[Pod]:
    if isinstance(component, Group):
        return [
            pod for member in replica.members(component, unit.key) for pod in active_pods(replica, member)
        ]
    return [unit.key] if isinstance(unit.key, Pod) else []


def _successors(replica: Replica, group: Group, index: int) -> dict[str, Json]:
    """Returns the pods of a group replica once it is recreated. A member that was scaled keeps its size."""
    present, found = {each.template.name: each for each in replica.members(group, index)}, {}
    for template in group.template.cliques:
        member, name = present.get(template.name), names.member_clique(group.name, index, template.name)
        keeps_size = member and member.live and applied_size(member.live) in (None, template.replicas)
        for pod_index in range(member.size if member and keeps_size else template.replicas):
            hostname = names.hostname(name, pod_index)
            found[hostname] = {
                "metadata": {"name": hostname},
                "spec": template.pod_spec | {"hostname": hostname},
            }
    return found


def _coherent_update(
    cluster: FakeCluster, owner: PodCliqueSet
) -> tuple[dict[CoherentSteps, list[int]], set[str]]:
    """Returns the steps, and the names of the pods that go, old or not, because their anchor gang was never ready."""
    by_steps: dict[CoherentSteps, list[int]] = {}
    never_ready: set[str] = set()
    snapshot, template = cluster.snapshot, owner.template
    revision = stored_revision(snapshot, owner, template) if template else None
    if not (template and revision and owner.is_coherent and owner.is_updating):
        return by_steps, never_ready
    for replica in DesiredReplicas(snapshot, owner, template):
        if is_held(owner, replica.index):
            continue
        entries = current_entries(replica, revision)
        scope = component_states(replica, entries, revision, cluster.now)
        if any(component.old for component in scope):
            begun = sum(
                entry.role == ANCHOR and is_of_this_update(replica, entry) for entry in entries.values()
            )
            by_steps.setdefault(_steps_of(scope, begun), []).append(replica.index)
            never_ready.update(pod.name for each in scope for pod in _never_ready_pods(replica, each))
    return by_steps, never_ready


def _steps_of(scope: list[ComponentState], begun: int) -> CoherentSteps:
    steps = anchor_count(scope)
    each = (
        ComponentSteps(
            c.component.template.name,
            isinstance(c.component, Group),
            in_anchor=min(c.minimum, c.total),
            after_anchor=max(0, c.total // steps - c.minimum),
            at_end=c.total % steps,
            goes_down=c.component.size <= c.minimum,
        )
        for c in scope
    )
    return CoherentSteps(max(steps, begun), begun, tuple(each))


def _never_ready_pods(replica: Replica, component: ComponentState) -> list[Pod]:
    owner, units = component.component, [placed for placed in component.old if placed.in_abandoned_anchor]
    if isinstance(owner, Group):
        members = (member for placed in units for member in replica.members(owner, placed.group_replica))
        return [pod for member in members for pod in pods_of(replica, member)]
    return [placed.unit.key for placed in units if placed.unit.key]


def _active_pods(cluster: FakeCluster) -> dict[str, Json]:
    """Returns the active pods by hostname, which a replacement keeps."""
    return {
        pod["spec"].get("hostname") or record.name: pod
        for record in cluster.snapshot.cache.pods
        if record.active and record.owner and (pod := cluster.get(kinds.POD, record.namespace, record.name))
    }
