"""Which scheduler places a gang."""

import math
from operator import itemgetter
from typing import NamedTuple

from grove_api import labels
from grove_api.configuration import DEFAULT_SCHEDULER, KUEUE
from grove_operator.backends import BACKENDS
from grove_operator.backends.protocol import Backend, Metadata
from grove_operator.backends.quota import QuotaBackend
from grove_operator.model import watched
from grove_operator.model.cache import REPLICA
from grove_operator.model.capacity import Wait
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate, Template
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.gang_assignment import BASE_ENTRY
from grove_operator.plan.layout.health import pods_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import template_with_hash
from grove_operator.plan.layout.topology import why_level_is_missing


class Scheduler(NamedTuple):
    backend: Backend
    is_enabled: bool
    """It is among the operator's `scheduler.profiles`."""


def scheduler_of(replica: Replica, gang: Gang) -> Scheduler:
    """Returns the scheduler that places a gang.

    A gang keeps its scheduler when the default changes, because its pods must not be split between two schedulers.
    """
    snapshot, config = replica.snapshot, replica.snapshot.config.scheduler
    existing = gang.live or replica.live_gang(replica.base_name)
    if existing is None and not replica.assignment.is_default:
        existing = next(iter(snapshot.cache.gangs.find(REPLICA, (replica.pcs.uid, replica.index))), None)
    name = replica.template.scheduler_name or (existing and existing.labels.get(labels.SCHEDULER_NAME))
    name = name or _default_profile(replica)
    backend = BACKENDS.get(name)
    if backend is None or all(profile.name != name for profile in config.profiles):
        return Scheduler(Backend(name), is_enabled=False)
    quota = backend.quota
    if quota:
        name = (
            existing and existing.annotations.get(labels.UNDERLYING_SCHEDULER)
        ) or config.underlying_scheduler
        backend = BACKENDS[name] if any(each.name == name for each in config.profiles) else Backend(name)
    if backend.pod_groups:
        pods = (pod for clique in gang.cliques for pod in pods_of(replica, clique))
        has_ungrouped_pods = any(
            pod.active and not pod.scheduler_group.startswith(replica.base_name) for pod in pods
        )
        if backend.skips_pod_group(*users_metadata(replica), has_ungrouped_pods=has_ungrouped_pods):
            backend = Backend(name)
    return Scheduler(backend.under(quota) if quota else backend, is_enabled=True)


def _default_profile(replica: Replica) -> str:
    """Returns the scheduler profile for a set that names none.

    A set that names no queue is from before Kueue became the default, and could never be admitted by it.
    """
    config = replica.snapshot.config.scheduler
    is_older = config.default_profile_name == KUEUE and labels.QUEUE_NAME not in replica.pcs.labels
    return DEFAULT_SCHEDULER if is_older else config.default_profile_name


def quota_of(replica: Replica) -> QuotaBackend | None:
    """Returns what has to admit the replica's pods before they are created, if anything has."""
    base = Gang(replica.base_name, [], None, BASE_ENTRY)
    return replica.memoized(quota_of, lambda: scheduler_of(replica, base).backend.quota)


def users_metadata(replica: Replica) -> tuple[Metadata, list[Metadata]]:
    """Returns the labels and annotations that the user put on the set and on each clique's template."""
    cliques = [Metadata(clique.labels, clique.annotations) for clique in replica.template.cliques.values()]
    return Metadata(replica.pcs.labels, replica.pcs.annotations), cliques


def uses_gang_scheduling(replica: Replica, gang: Gang) -> bool:
    """Says whether Grove's own gang scheduling lifts the gates of this gang's pods."""
    return replica.snapshot.capacity is not None and (
        scheduler_of(replica, gang).backend.name == DEFAULT_SCHEDULER
    )


def awaited_level(replica: Replica, gang: Gang) -> str:
    """Says which topology level the gang's pods wait for, if they do. Plain kube-scheduler heeds no constraint."""
    why = why_level_is_missing(replica, gang)
    return (
        why
        if why and (uses_gang_scheduling(replica, gang) or scheduler_of(replica, gang).backend.topologies)
        else ""
    )


def priority_class_of(replica: Replica, clique: CliqueTemplate, template_hash: str) -> str:
    """Returns the PriorityClass that gang scheduling gives a pod of this hash if its spec names none.

    That is the higher of its own revision's and the newest template's, so that an update never makes a lost pod less
    important than it was, and a raised priority helps at once. A class that does not exist is left out.
    """
    capacity, newest = replica.snapshot.capacity, replica.template.priority_class_name
    if capacity is None or replica.snapshot.is_dry_run:
        return newest if capacity else ""
    earlier = template_with_hash(replica, clique, template_hash) if template_hash != clique.digest else None
    names = newest, (earlier or clique).priority_class_name
    value, name = max(
        ((capacity.priority_of(each) if each else 0, each) for each in names), key=itemgetter(0)
    )
    return name if value > -math.inf else ""


def missing_priority_class(snapshot: Snapshot, template: Template) -> str:
    """Says that the template names a PriorityClass which gang scheduling cannot give to pods, if it does."""
    capacity, name = snapshot.capacity, template.priority_class_name
    scheduler = template.scheduler_name or snapshot.config.scheduler.default_profile_name
    if scheduler == KUEUE:
        scheduler = snapshot.config.scheduler.underlying_scheduler
    if not (capacity and name) or scheduler != DEFAULT_SCHEDULER or snapshot.is_dry_run:
        return ""
    problem = snapshot.cache.served.get(watched.PRIORITY_CLASS)
    if problem is None or capacity.priority_classes.get("", name):
        return ""
    remedy = problem or "there is no such PriorityClass: create it, or name another"
    return f"spec.template.priorityClassName {name} is not set on new pods, because {remedy}"


def scheduling_wait(replica: Replica, gang: str) -> Wait | None:
    """Returns why gang scheduling has last said that this gang is waiting, if it has."""
    capacity = replica.snapshot.capacity
    return capacity.waits.get((replica.pcs.namespace, gang)) if capacity else None
