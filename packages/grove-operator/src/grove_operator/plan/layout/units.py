"""What an update replaces in one step: a pod of a standalone clique, or a whole replica of a group."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from grove_api import kinds
from grove_api.refusals import QUOTA
from grove_operator.model.capacity import NO_ROOM
from grove_operator.model.reconciler_state import Failure
from grove_operator.model.records import Pod, ScalingGroup
from grove_operator.model.template import RollingUpdateConfig
from grove_operator.plan.layout.breach import has_been_ready, was_ready
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.corrections import may_fit_elsewhere, member_may_fit_elsewhere
from grove_operator.plan.layout.health import (
    active_pods,
    health_of,
    is_serving,
    is_surge_pod,
    reported_ready_pods,
)
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.partition import partition_of, stable_labels, stable_revision_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, history, read_revision
from grove_operator.plan.layout.scheduler import scheduling_wait
from grove_operator.plan.layout.served import has_served, is_on_record
from grove_operator.plan.layout.unit_revisions import (
    has_revision,
    is_old,
    is_old_pod,
    missing_pod_hashes,
    revision_for,
)

K = TypeVar("K")
CREATE_POD_ERROR = "ERR_CREATE_POD"


class Unit(NamedTuple, Generic[K]):
    key: K
    """The pod, the template hash of a lost pod, or the index of the group replica."""
    is_old: bool
    ready_since: float | None
    """None if it is not ready. Infinite if it is ready but no status says so yet, so that it cannot be relied on."""
    is_surge: bool = False
    is_unschedulable: bool = False
    """No node has room for it, or the API server refuses to create its pods."""
    is_scheduled: bool = True
    has_started: bool = True
    created: float = 0.0
    unready_since: float = 0.0
    holds_up_anchor: bool = False
    """It is not scheduled, an anchor gang cannot be scheduled without it, and the newest template may change that."""
    waits_for_gang: bool = False
    """It is not scheduled, and will be only together with the rest of its gang."""
    waits_for_others: bool = True
    """It may need other units in order to start. A group replica does only while a start order says so."""
    revision_age: int = 0
    """For an unready unit, how many of the set's revisions are newer than its own."""
    was_ready: bool = False
    """It is not ready, but has been."""
    has_failed: bool = False
    """An unready pod has failed without having been Ready since its containers started."""
    revision_has_served: bool = False
    """Its revision counts as served, so it is expected to serve once it is scheduled and has loaded."""

    is_stable: bool = False
    """It is old, and has the revision from which the update began."""
    is_held: bool = False
    """A partition keeps it as it is. It then counts as not old."""

    def available_at(self, config: RollingUpdateConfig) -> float:
        """Returns the time from which the unit counts as available, which is after `minReadySeconds`."""
        if self.ready_since is None or self.ready_since == math.inf:
            return math.inf
        if not config.min_ready_seconds:
            return -math.inf
        return self.ready_since + config.min_ready_seconds + 1  # Stored times are rounded down to the second.


def units_of_clique(
    replica: Replica, clique: Clique, pods: Iterable[Pod], revision: Revision
) -> list[Unit[Pod]]:
    """Returns a unit for each of these pods of a standalone clique, the oldest first."""
    stable, is_short = stable_labels(replica, clique), health_of(replica, clique).scheduled < clique.needed
    return [
        Unit(
            pod,
            is_old=is_old_pod(replica, clique, pod, revision),
            is_stable=pod.template_hash in stable,
            ready_since=pod.ready_since if pod.ready else None,
            is_surge=is_surge_pod(clique, pod),
            is_unschedulable=pod.is_unschedulable or (pod.has_our_gate and _waits_for_room(replica, clique)),
            is_scheduled=pod.scheduled,
            has_started=pod.has_started,
            created=pod.created,
            unready_since=pod.unready_since,
            holds_up_anchor=is_short
            and not pod.scheduled
            and may_fit_elsewhere(replica, clique, pod.template_hash),
            waits_for_gang=_waits_for_gang(pod),
            revision_age=0 if pod.ready else _revision_age(replica, clique, pod.template_hash),
            was_ready=was_ready(clique, pod),
            has_failed=pod.unhealthy and not pod.was_ready,
            revision_has_served=has_served(replica, clique.template.name, pod.template_hash),
        )
        for pod in sorted(pods, key=lambda pod: (pod.created, pod.index))
    ]


def missing_units(replica: Replica, clique: Clique, revision: Revision) -> list[Unit[str]]:
    """Returns a unit for each old pod that a standalone clique has lost and not yet replaced."""
    current, stable = revision.current(clique.template), stable_labels(replica, clique)
    unit = Unit(
        "",
        is_old=True,
        ready_since=None,
        is_scheduled=False,
        has_started=False,
        created=math.inf,
        holds_up_anchor=health_of(replica, clique).scheduled < clique.needed,
    )
    return [
        unit._replace(
            key=each,
            revision_age=_revision_age(replica, clique, each),
            is_stable=each in stable,
            revision_has_served=has_served(replica, clique.template.name, each),
            unready_since=replica.memoized(
                (_refused_since, clique.name, each), partial(_refused_since, replica, clique, each)
            ),
        )
        for each in missing_pod_hashes(replica, clique)
        if each not in current and not clique.is_removed
    ]


def _refused_since(replica: Replica, clique: Clique, template_hash: str) -> float:
    """Returns since when a lost pod of an old template is refused for something that the newest may correct."""
    failures = _create_failures(replica, clique)
    if failures and not may_fit_elsewhere(replica, clique, template_hash):
        failures = [each for each in failures if QUOTA not in each.description]
    return min((each.since for each in failures), default=math.inf)


def with_partition(replica: Replica, component: Component, units: Sequence[Unit[K]]) -> list[Unit[K]]:
    """Returns the units with as many old ones held as the partition says.

    Those of the stable revision are held first, so that a second edit replaces the canary. Among equals a group
    keeps its lowest replicas, which are in the base gang, and a clique its youngest pods.
    """
    held: Collection[int] = ()
    if partition := partition_of(replica, component):
        old = [place for place, unit in enumerate(units) if unit.is_old and not unit.is_surge]
        old = old if isinstance(component, Group) else old[::-1]
        old.sort(key=lambda place: (not units[place].is_stable, units[place].ready_since is None))
        held = set(old[:partition])
    return [
        unit._replace(is_old=False, is_held=True) if place in held else unit
        for place, unit in enumerate(units)
    ]


def units_of(replica: Replica, component: Component, revision: Revision) -> list[Unit[Any]]:
    """Returns all units of a standalone clique or a group, with those held that its partition keeps."""
    units: list[Unit[Any]] = []
    if isinstance(component, Clique):
        units += missing_units(replica, component, revision)
        units += units_of_clique(replica, component, active_pods(replica, component), revision)
    elif component.live:
        units += units_of_group(replica, component, component.live, revision)
    return with_partition(replica, component, units)


def is_at_partition(replica: Replica, component: Component, revision: Revision) -> bool:
    """Says whether the component has old units, and its partition keeps them all."""
    units = units_of(replica, component, revision) if partition_of(replica, component) else ()
    return any(unit.is_held for unit in units) and not any(unit.is_old for unit in units)


def units_of_group(replica: Replica, group: Group, live: ScalingGroup, revision: Revision) -> list[Unit[int]]:
    """Returns a unit for each group replica that has a clique, by index, and then one for each surge replica."""

    def compute() -> list[Unit[int]]:
        existing = sorted(
            index for index in replica_indices(replica.snapshot, live, kinds.CLIQUE) if index in group.indices
        )
        return [
            _unit_of_replica(replica, group, index, revision) for index in (*existing, *group.surge_indices)
        ]

    return replica.memoized((units_of_group, group.name), compute)


def _unit_of_replica(replica: Replica, group: Group, index: int, revision: Revision) -> Unit[int]:
    members = replica.members(group, index)
    unit = Unit(
        index,
        is_old=any(is_old(replica, member, revision) for member in members),
        ready_since=_ready_since(replica, group, members),
        is_surge=index not in group.indices,
        is_stable=group.template.rolling_update.has_partition and is_stable(replica, group, members),
        is_unschedulable=any(
            health_of(replica, member).is_unschedulable
            or cannot_create_pods(replica, member)
            or _waits_for_room(replica, member)
            for member in members
        ),
    )
    if unit.ready_since is not None:
        return unit
    pods = [pod for member in members for pod in active_pods(replica, member)]
    created = max((member.live.created for member in members if member.live), default=0.0)
    is_scheduled = all(health_of(replica, member).scheduled >= member.needed for member in members)
    # Nothing says when a missing pod was lost, so the time counts from when it was first refused.
    refused = (failure.since for member in members for failure in _create_failures(replica, member))
    at_zero = {member.template.name for member in members if not member.needed}
    revision_has_served = all(
        each.name in at_zero or has_served(replica, *each)
        for each in revision_for(replica, group, members, revision)
    )
    # A suspension and OnDelete give a new template to members that remain, and that have been Ready with another.
    has_unserved_template = is_on_record(replica, group) and not (
        revision_has_served
        or any(was_ready(each, pod) for each in members for pod in active_pods(replica, each))
    )
    return unit._replace(
        is_scheduled=is_scheduled,
        has_started=any(pod.has_started for pod in pods),
        created=created,
        unready_since=min([math.inf, *refused, *(pod.unready_since for pod in pods if not pod.ready)]),
        holds_up_anchor=not (is_scheduled or members[0].is_scaled)
        and any(
            member_may_fit_elsewhere(replica, each)
            or (each.live and _refused_since(replica, each, each.live.template_hash) < math.inf)
            for each in members
        ),
        waits_for_gang=not pods or any(map(_waits_for_gang, pods)),
        waits_for_others=any(_is_in_group(group, key, members) for pod in pods for key, _ in pod.awaits),
        revision_age=max(
            (_revision_age(replica, each, each.live.template_hash) for each in members if each.live),
            default=0,
        ),
        was_ready=not has_unserved_template
        and all(has_been_ready(replica, member) for member in members if member.needed),
        has_failed=any(pod.unhealthy and not pod.was_ready for pod in pods),
        revision_has_served=revision_has_served,
    )


def is_stable(replica: Replica, group: Group, members: list[Clique]) -> bool:
    """Says whether a group replica has the revision from which the update began."""
    stable = stable_revision_of(replica, group)
    return stable is not None and has_revision(replica, group, members, stable)


def _is_in_group(group: Group, clique_name: str, members: list[Clique]) -> bool:
    """Says whether the PodClique is a member of the group, and not of this replica."""
    index = clique_name.removeprefix(f"{group.name}-").partition("-")[0]
    is_member = clique_name.startswith(f"{group.name}-") and index.isdigit()
    return is_member and all(member.name != clique_name for member in members)


def _revision_age(replica: Replica, clique: Clique, template_hash: str) -> int:
    def newest_first() -> list[Revision]:
        return [read_revision(stored) for stored in reversed(history(replica.snapshot, replica.pcs))]

    revisions = replica.memoized(_revision_age, newest_first)
    ages = (
        age
        for age, each in enumerate(revisions)
        if template_hash in each.hashes.get(clique.template.name, ())
    )
    return next(ages, len(revisions))


def _waits_for_gang(pod: Pod) -> bool:
    return not pod.scheduled and (pod.has_our_gate or bool(pod.scheduler_group))


def cannot_create_pods(replica: Replica, clique: Clique) -> bool:
    """Says whether the API server is refusing the clique's new pods, as it does under a full quota."""
    return bool(_create_failures(replica, clique))


def _create_failures(replica: Replica, clique: Clique) -> list[Failure]:
    failures = replica.state.failures.get(clique.live.uid, {}) if clique.live else {}
    return [failure for scope, failure in failures.items() if scope.code == CREATE_POD_ERROR]


def _waits_for_room(replica: Replica, clique: Clique) -> bool:
    """Says whether gang scheduling keeps some of the clique's pods gated because they do not fit."""
    wait = scheduling_wait(replica, clique.gang)
    return wait is not None and wait.reason == NO_ROOM and health_of(replica, clique).with_our_gate > 0


def _ready_since(replica: Replica, group: Group, members: list[Clique]) -> float | None:
    if not is_serving(replica, members):
        return None
    if not is_serving(replica, members, reported_ready_pods):
        return math.inf
    since = 0.0
    for member in members if group.template.rolling_update.min_ready_seconds else ():
        times = sorted(pod.ready_since for pod in active_pods(replica, member) if pod.ready)
        since = max([since, *times[: member.needed]])
    return since
