"""What an edit of a running set will do to its pods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from grove_api import OperatorConfiguration, kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.dryrun.fake_cluster import Json, Rehearsal, patched
from grove_operator.dryrun.render import template_name
from grove_operator.model.records import Pod, PodCliqueSet
from grove_operator.plan.children.podgangmap import true_entries
from grove_operator.plan.layout.gang_assignment import ANCHOR
from grove_operator.plan.layout.gangs import is_fresh
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.replica import Group, Replica
from grove_operator.plan.layout.revisions import stored_revision
from grove_operator.plan.policies.coherent_update.components import Component, components
from grove_operator.plan.policies.coherent_update.steps import anchor_count

# What decides which pods there are. The rest, such as Secrets, is pretended, and so takes no right to read.
_READ = (kinds.REVISION, kinds.SERVICE, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.GANG_MAP, kinds.POD)
# Then the plan scales and takes no pod for the update, whose every step would cost a plan.
_PAUSED = {"spec": {"updateStrategy": {"paused": True}}}


class Portion(NamedTuple):
    """How many pods of a standalone clique, or replicas of a group, a Coherent update replaces when."""

    name: str
    is_group: bool
    in_anchor: int
    after_anchor: int
    at_end: int
    goes_whole: bool


class Course(NamedTuple):
    """The Coherent update of one set replica. Each step has one anchor."""

    steps: int
    begun: int
    parts: tuple[Portion, ...]


@dataclass(frozen=True)
class Forecast:
    """Each list holds pods."""

    created: list[Json]
    deleted: list[Json]
    restarted: list[Json]
    """By a rolling update, as soon as it is not paused."""
    left_old: list[Json]
    """They keep their template until something else replaces them."""
    is_paused: bool
    is_suspended: bool
    is_on_delete: bool
    was_updating: bool
    is_foreign: bool
    """Another operator runs the set. The forecast is then of this one, had it taken over before the edit."""
    courses: dict[Course, list[int]]
    """With the set replicas that take each. Empty unless the update is Coherent."""


def forecast(
    config: OperatorConfiguration,
    live: Json,
    edited: Json,
    fetch: Callable[[APIResource], list[Json]],
    now: float,
) -> Forecast:
    """`edited` is the set as the API server would store it. `fetch` gives the set's objects of a kind."""
    namespace, name = live["metadata"]["namespace"], live["metadata"]["name"]
    rehearsal = Rehearsal(config, now)
    for resource in _READ:
        for body in fetch(resource):
            rehearsal.put(resource, body)
    before = _pods(rehearsal)
    status = live.get("status") or {}
    is_foreign = bool(status.get("currentGenerationHash")) and not any(rehearsal.all(kinds.REVISION))
    if is_foreign:
        rehearsal.put(kinds.SET, patched(live, _PAUSED))
        status = rehearsal.settle(namespace, name).status
    rehearsal.put(kinds.SET, patched(edited, _PAUSED) | {"status": status})
    owner = rehearsal.settle(namespace, name)

    # A suspension also ends the pods of a clique that is gone already, which nothing collects in a rehearsal.
    after = {} if owner.is_suspended else _pods(rehearsal)
    staying = {host: pod for host, pod in before.items() if host in after}
    replaced = {
        host for host, pod in staying.items() if pod["metadata"]["uid"] != after[host]["metadata"]["uid"]
    }
    old = _old(rehearsal, owner, staying)
    # With no pods to replace there are no steps to tell of.
    courses, swept = _coherent(rehearsal, owner, now) if staying else ({}, set())
    old |= {host for host, pod in staying.items() if pod["metadata"]["name"] in swept}
    rolled = replaced | old if owner.is_updating else replaced
    progress = (live.get("status") or {}).get("updateProgress") or {}
    return Forecast(
        created=[pod for host, pod in after.items() if host not in before],
        deleted=[pod for host, pod in before.items() if host not in after],
        restarted=[staying[host] for host in rolled],
        left_old=[staying[host] for host in old - rolled],
        is_paused=bool((edited["spec"].get("updateStrategy") or {}).get("paused")),
        is_suspended=owner.is_suspended,
        is_on_delete=owner.updates_on_delete,
        was_updating=bool(progress) and "updateEndedAt" not in progress,
        is_foreign=is_foreign,
        courses=courses,
    )


def _coherent(
    rehearsal: Rehearsal, owner: PodCliqueSet, now: float
) -> tuple[dict[Course, list[int]], set[str]]:
    """The courses, and the names of the pods that go, old or not, because their anchor never served."""
    courses: dict[Course, list[int]] = {}
    swept: set[str] = set()
    snapshot, template = rehearsal.snapshot, owner.template
    revision = stored_revision(snapshot, owner, template) if template else None
    if not (template and revision and owner.is_coherent and owner.is_updating):
        return courses, swept
    for replica in DesiredReplicas(snapshot, owner, template):
        entries = true_entries(replica, revision)
        scope = components(replica, entries, revision, now)
        if any(component.old for component in scope):
            begun = sum(entry.role == ANCHOR and is_fresh(replica, entry) for entry in entries.values())
            courses.setdefault(_course(scope, begun), []).append(replica.index)
            swept.update(pod.name for component in scope for pod in _stillborn(replica, component))
    return courses, swept


def _course(scope: list[Component], begun: int) -> Course:
    steps = anchor_count(scope)
    parts = (
        Portion(
            c.place.template.name,
            isinstance(c.place, Group),
            in_anchor=min(c.minimum, c.total),
            after_anchor=max(0, c.total // steps - c.minimum),
            at_end=c.total % steps,
            goes_whole=c.place.size <= c.minimum,
        )
        for c in scope
    )
    return Course(max(steps, begun), begun, tuple(parts))


def _stillborn(replica: Replica, component: Component) -> list[Pod]:
    place, pieces = component.place, [piece for piece in component.old if piece.is_stillborn]
    if isinstance(place, Group):
        members = (member for piece in pieces for member in replica.members(place, piece.group_replica))
        return [pod for member in members for pod in replica.pods_of(member)]
    return [piece.part.key for piece in pieces if piece.part.key]


def _pods(rehearsal: Rehearsal) -> dict[str, Json]:
    """The active ones, by hostname."""
    return {
        pod["spec"].get("hostname") or record.name: pod
        for record in rehearsal.snapshot.pods
        if record.active and record.owner and (pod := rehearsal.get(kinds.POD, record.namespace, record.name))
    }


def _old(rehearsal: Rehearsal, owner: PodCliqueSet, pods: dict[str, Json]) -> set[str]:
    """The hostnames of the pods of another template and, in a rolling update, the rest of their group replicas."""
    template = owner.template
    revision = stored_revision(rehearsal.snapshot, owner, template) if template else None
    if template is None or revision is None:
        return set()
    old: set[str] = set()
    for host, pod in pods.items():
        own = pod["metadata"]["labels"]
        clique = template.cliques.get(template_name(own.get(labels.CLIQUE, ""), own))
        if clique and own.get(labels.POD_TEMPLATE_HASH) not in revision.current(clique):
            old.add(host)
    if owner.is_updating:
        touched = {_group_replica(pods[host]) for host in old} - {None}
        old |= {host for host, pod in pods.items() if _group_replica(pod) in touched}
    return old


def _group_replica(pod: Json) -> tuple[str, str] | None:
    own = pod["metadata"]["labels"]
    return (own[labels.GROUP], own.get(labels.GROUP_REPLICA_INDEX)) if labels.GROUP in own else None
