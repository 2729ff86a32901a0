"""Deletes the orphans that a set can never adopt, because it has no use for the clique or group that controlled them.

A backup that is taken during a scale-in can hold a pod without its PodClique, or a PodClique without its group. Once
restored, that pod would keep its GPUs for good. An orphan that is younger than the set is left alone.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache, partial

from grove_api import kinds, labels
from grove_operator.model.actions import Blocked, Cause, Plan
from grove_operator.model.cache import ORPHAN_PODS, ORPHANS
from grove_operator.model.records import Pod, PodClique, PodCliqueSet
from grove_operator.model.shape import Role, Shape
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.model.times import parse_time
from grove_operator.plan.children.adoption import is_left_behind, split_name
from grove_operator.plan.disruption import gate
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.revisions import history, read_revision

LEFTOVER_PODS = "ERR_LEFTOVER_PODS"
_RESTORE_SECONDS = 120.0
"""How long after the set a restore may still create the objects that would control an orphan."""


def plan_leftovers(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, template: Template, now: float) -> None:
    """Deletes the set's leftovers once they are due, and reports those that may be serving.

    Those stay for the set's `terminationDelay` after the report, so that a user can scale out and have them adopted.
    """
    orphans: list[Pod | PodClique] = [*_without_clique(snapshot, pcs), *_without_group(snapshot, pcs)]
    if not orphans:
        return
    replicas = DesiredReplicas(snapshot, pcs, template)
    shapes = [template.shape, *filter(None, (read_revision(each).shape for each in history(snapshot, pcs)))]
    is_surplus = cache(partial(_is_surplus, replicas, shapes))
    leftovers = [each for each in orphans if is_surplus(_clique_name(each))]
    serving = {_clique_name(each) for each in leftovers if _may_serve(snapshot, each)}
    restored_at, waited_until = pcs.created + _RESTORE_SECONDS, math.inf
    if serving:
        plan.add(report := _report(pcs, sorted(serving)))
        waited_until = _reported_at(pcs, report) + template.termination_delay
    cause = Cause(pcs, "ERR_DELETE_DEPENDENT")
    for each in leftovers:
        due_at = max(restored_at, waited_until) if _clique_name(each) in serving else restored_at
        if now >= due_at:
            plan.add(gate.delete_orphan(snapshot, each, cause))
        elif due_at < math.inf:
            plan.requeue_at(due_at)


def _without_clique(snapshot: Snapshot, pcs: PodCliqueSet) -> Iterator[Pod]:
    for pod in snapshot.cache.pods.find(ORPHAN_PODS, (pcs.namespace, pcs.name)):
        clique = snapshot.cache.cliques.get(pod.namespace, pod.clique)
        if is_left_behind(pod, pcs.created) and (clique is None or clique.terminating):
            yield pod


def _without_group(snapshot: Snapshot, pcs: PodCliqueSet) -> Iterator[PodClique]:
    for clique in snapshot.cache.cliques.find(ORPHANS, (pcs.namespace, pcs.name)):
        if name := clique.labels.get(labels.GROUP):
            group = snapshot.cache.groups.get(pcs.namespace, name)
            if clique.created <= pcs.created and (group is None or group.terminating):
                yield clique


def _is_surplus(replicas: DesiredReplicas, shapes: Iterable[Shape], name: str) -> bool:
    """Says whether a PodClique's name is of one of the set's roles, and the set is not going to create it.

    That cannot be told while a limit applies, or while the set has yet to create a replica or a group.
    """
    pcs = replicas.pcs
    index, rest = split_name(pcs.name, name)
    if not any(_has_clique(shape, rest) for shape in shapes) or len(replicas) < pcs.replicas:
        return False
    if (replica := replicas.get(index)) is None:
        return True
    for key, group in replica.groups.items():
        group_replica, _ = split_name(key, rest)
        if group_replica >= 0 and (group.live is None or group.limit_error):
            return False
        if group.is_desired(group_replica) and any(
            member.name == name for member in replica.members(group, group_replica)
        ):
            return False
    return all(clique.name != name for clique in replica.standalones())


def _has_clique(shape: Shape, name: str) -> bool:
    """Says whether the shape has a clique of this name, which is given without the set's name and replica index."""
    return Role(name, is_group=False) in shape.roles or any(
        split_name(group, name)[1] in members for group, members in shape.members.items()
    )


def _clique_name(leftover: Pod | PodClique) -> str:
    return leftover.clique if isinstance(leftover, Pod) else leftover.name


def _may_serve(snapshot: Snapshot, leftover: Pod | PodClique) -> bool:
    """Says whether a pod has been Ready. No status remembers that of an orphan, so one that has crashed counts too."""
    if isinstance(leftover, Pod):
        return leftover.active and (leftover.was_ready or leftover.unhealthy)
    orphans = snapshot.cache.pods.find(ORPHANS, (leftover.namespace, leftover.name))
    return any(_may_serve(snapshot, pod) for pod in (*snapshot.cache.pods_of(leftover), *orphans))


def _report(pcs: PodCliqueSet, cliques: list[str]) -> Blocked:
    others = f" and {len(cliques) - 1} more" if cliques[1:] else ""
    description = (
        f"the orphaned pods of PodClique {cliques[0]}{others} are beyond the set's size or template, and are deleted "
        "after terminationDelay; if they are needed, scale out far enough to include them"
    )
    return Blocked(
        resource=kinds.POD, cause=Cause(pcs, LEFTOVER_PODS), name="orphans", description=description
    )


def _reported_at(pcs: PodCliqueSet, report: Blocked) -> float:
    """Returns since when the set's status has shown this report. That is infinite while it does not."""
    shown = (each for each in pcs.status.last_errors if each.description == report.description)
    return next((parse_time(each.observed_at) for each in shown), math.inf)
