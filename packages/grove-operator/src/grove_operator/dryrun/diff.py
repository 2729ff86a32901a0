"""What an edit of a running set will do to its pods."""

from dataclasses import dataclass
from typing import NamedTuple

from grove_api import kinds, labels, names
from grove_api.parts import parts_selector
from grove_operator.dryrun.fake_cluster import (
    FakeCluster,
    Json,
    ListObjects,
    apply_patch,
    at_accepted_size,
    unlimited_configuration,
)
from grove_operator.dryrun.render import template_name
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import Pod, PodCliqueSet
from grove_operator.plan.children.podgangmap import current_entries
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.gang_assignment import ANCHOR
from grove_operator.plan.layout.health import pods_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import stored_revision
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.update_state import is_of_this_update
from grove_operator.plan.policies.coherent_update.components import ComponentState, component_states
from grove_operator.plan.policies.coherent_update.steps import anchor_count

# These kinds decide which pods there are. The rest, such as Secrets, is faked, so the user need not read it.
_LOADED = (kinds.REVISION, kinds.SERVICE, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.GANG_MAP, kinds.POD)

# A paused set is scaled but not updated. Following an update would cost a plan for each of its steps.
_PAUSED = {"spec": {"updateStrategy": {"paused": True}}}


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
    is_paused: bool
    is_suspended: bool
    is_on_delete: bool
    was_updating: bool
    is_foreign: bool
    """Another operator runs the set. The diff then assumes that this one takes over before the edit."""
    coherent_steps: dict[CoherentSteps, list[int]]
    """Each sequence of steps, with the set replicas that take it. Empty unless the update is Coherent."""


def diff_set(live: Json, edited: Json, list_objects: ListObjects, now: float) -> SetDiff:
    """Applies an edit to a copy of the set and its parts. `edited` is the set as the API server would store it."""
    namespace, name = live["metadata"]["namespace"], live["metadata"]["name"]
    cluster = FakeCluster(unlimited_configuration(), now)
    for resource in _LOADED:
        parts = list_objects(resource, namespace, parts_selector(resource, name)) or ()
        cluster.load(resource, map(at_accepted_size, parts))
    before = _active_pods(cluster)
    status = live.get("status") or {}
    is_foreign = bool(status.get("currentGenerationHash")) and not any(cluster.all(kinds.REVISION))
    if is_foreign:
        cluster.put(kinds.SET, apply_patch(live, _PAUSED))
        cluster.settle(namespace, name)
        status = (cluster.get(kinds.SET, namespace, name) or live)["status"]
    cluster.put(kinds.SET, apply_patch(edited, _PAUSED) | {"status": status})
    owner = cluster.settle(namespace, name)

    # A suspension also ends the pods of a clique that is gone already, which the fake cluster never collects.
    after = {} if owner.is_suspended else _active_pods(cluster)
    if owner.is_updating:
        after = _with_resized_members(cluster, owner, after)
    staying = {host: pod for host, pod in before.items() if host in after}
    replaced = {
        host for host, pod in staying.items() if pod["metadata"]["uid"] != after[host]["metadata"]["uid"]
    }
    old = _outdated_pods(cluster, owner, staying)
    # With no pods to replace there are no steps to tell of.
    coherent_steps, never_ready = _coherent_update(cluster, owner) if staying else ({}, set())
    old |= {host for host, pod in staying.items() if pod["metadata"]["name"] in never_ready}
    restarted = replaced | old if owner.is_updating else replaced
    progress = (live.get("status") or {}).get("updateProgress") or {}
    return SetDiff(
        created=[pod for host, pod in after.items() if host not in before],
        deleted=[pod for host, pod in before.items() if host not in after],
        restarted=[staying[host] for host in restarted],
        left_old=[staying[host] for host in old - restarted],
        is_paused=bool((edited["spec"].get("updateStrategy") or {}).get("paused")),
        is_suspended=owner.is_suspended,
        is_on_delete=owner.updates_on_delete,
        was_updating=bool(progress) and "updateEndedAt" not in progress,
        is_foreign=is_foreign,
        coherent_steps=coherent_steps,
    )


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


def _with_resized_members(
    cluster: FakeCluster, owner: PodCliqueSet, pods: dict[str, Json]
) -> dict[str, Json]:
    """Returns `pods` as they will be once the update has given every member the size that the template has."""
    result = dict(pods)
    for host, pod in pods.items():
        own = pod["metadata"]["labels"]
        member = cluster.snapshot.cache.cliques.get(owner.namespace, own[labels.CLIQUE])
        clique = owner.template.cliques.get(template_name(own)) if owner.template else None
        if not (member and member.is_member and clique) or applied_size(member) in (None, clique.replicas):
            continue
        index = number(own.get(labels.POD_INDEX, ""))
        if index >= clique.replicas:
            del result[host]
        for added in range(member.replicas, clique.replicas) if index == 0 else ():
            hostname = names.hostname(member.name, added)
            metadata = pod["metadata"] | {"name": hostname, "labels": own | {labels.POD_INDEX: str(added)}}
            result[hostname] = {"metadata": metadata, "spec": clique.pod_spec | {"hostname": hostname}}
    return result


def _outdated_pods(cluster: FakeCluster, owner: PodCliqueSet, pods: dict[str, Json]) -> set[str]:
    """Returns the hostnames of the pods of another template. An update takes the rest of their group replicas too."""
    template = owner.template
    revision = stored_revision(cluster.snapshot, owner, template) if template else None
    if template is None or revision is None:
        return set()
    old: set[str] = set()
    for host, pod in pods.items():
        own = pod["metadata"]["labels"]
        clique = template.cliques.get(template_name(own))
        if clique and own.get(labels.POD_TEMPLATE_HASH) not in revision.current(clique):
            old.add(host)
        elif clique and labels.GROUP in own:
            member = cluster.snapshot.cache.cliques.get(owner.namespace, own[labels.CLIQUE])
            if member and applied_size(member) not in (None, clique.replicas):
                old.add(host)
    if owner.is_updating:
        touched = {_group_replica(pods[host]) for host in old} - {None}
        old |= {host for host, pod in pods.items() if _group_replica(pod) in touched}
    return old


def _group_replica(pod: Json) -> tuple[str, str] | None:
    own = pod["metadata"]["labels"]
    return (own[labels.GROUP], own.get(labels.GROUP_REPLICA_INDEX)) if labels.GROUP in own else None
