"""Gives back the quota that no pod needs any more, and keeps the rest of a replica's Workloads up to date."""

from collections.abc import Mapping
from functools import partial

from grove_api import kinds
from grove_api.configuration import KUEUE
from grove_operator.backends import BACKENDS
from grove_operator.backends.quota import QuotaBackend
from grove_operator.model.actions import Delete, Patch, Plan
from grove_operator.model.records import PodClique, Workload
from grove_operator.model.times import timestamp
from grove_operator.plan.children.optional_kinds import watch_node_labels
from grove_operator.plan.children.workload import cause_of, knows_priorities, priority_of
from grove_operator.plan.layout.gangs import scaled_gang
from grove_operator.plan.layout.misplaced import domain_of, knows_nodes
from grove_operator.plan.layout.owner_mapping import enqueue_group_replicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import quota_of
from grove_operator.plan.layout.workloads import (
    admitted_pods,
    awaited_workload,
    awaits_quota,
    cliques_ahead,
    pods_under,
)
from grove_operator.runtime.json_types import Json

_INACTIVE_SECONDS = 30.0
"""A deactivated Workload is made anew no sooner after its creation, since a check may reject its successor too."""


def plan_workloads(plan: Plan, replica: Replica, now: float, *, is_wanted: bool) -> None:
    """Does for each Workload of a set replica what no single gang is in charge of."""
    found = replica.cache.workloads.children(replica.pcs, replica.index)
    quota = BACKENDS[KUEUE].quota
    if not found or quota is None or replica.snapshot.is_dry_run:
        return
    is_named = quota.priority_label in replica.pcs.labels and knows_priorities(plan, replica, quota)
    priority = priority_of(replica, quota, ()) if is_named else None
    for workload in found:
        unwanted = {
            name: pod_set.size
            for name, pod_set in workload.pod_sets.items()
            if pod_set.size > 0
            and (workload.is_evicted or not is_wanted or not _is_desired(replica, pod_set.clique))
        }
        due = 0.0 if workload.is_active else workload.created + _INACTIVE_SECONDS
        if unwanted and now < due:
            plan.requeue_at(due)
        elif unwanted:
            give_back(plan, replica, quota, workload, unwanted, now)
        elif workload.is_admitted and not workload.has_been_ready and _is_ready(replica, workload):
            plan.add(_patch(replica, workload, quota.ready_patch(workload.fields, timestamp(now))))
        elif priority and (body := quota.priority_patch(workload.fields, priority)):
            plan.add(_patch(replica, workload, body))


def enqueue_waiting_gangs(plan: Plan, replica: Replica) -> None:
    """Enqueues the scaled gangs that may ask for quota now, or may not any more. No object of theirs says so."""
    for group in replica.groups.values() if quota_of(replica) else ():
        members = replica.cache.cliques.children(group.live) if group.live else ()
        lacking: dict[int, bool] = {}
        for each in members:
            if admitted_pods(replica, each.name) < each.replicas and each.index in group.indices:
                lacking[each.index] = (
                    lacking.get(each.index) or awaited_workload(replica, each.name) is not None
                )
        index = next((each for each in lacking if replica.entry_of(group, each).is_scaled), None)
        if index is not None:
            ahead = cliques_ahead(replica, scaled_gang(replica, group, index))
            must_wait = any(awaits_quota(replica, each) for each in ahead)
            enqueue_group_replicas(
                plan, replica, group, sorted(i for i, asks in lacking.items() if asks == must_wait)
            )


def give_back(
    plan: Plan,
    replica: Replica,
    quota: QuotaBackend,
    workload: Workload,
    counts: Mapping[str, int],
    now: float,
) -> None:
    """Gives back the quota of so many pods of each pod set, but for what pods are still using.

    A Workload that is not admitted cannot shrink, so it is deleted.
    """
    remaining = {}
    for name, pod_set in workload.pod_sets.items():
        pods = [pod for pod in pods_under(replica, workload, name) if now < pod.grace_ends_at]
        plan.requeue_at(min((pod.grace_ends_at for pod in pods if pod.terminating), default=None))
        wanted = pod_set.size - counts.get(name, 0) if workload.is_admitted else 0
        remaining[name] = min(pod_set.size, max(wanted, len(pods)))
    changed = {name: size for name, size in remaining.items() if size < workload.pod_sets[name].size}
    # Pods from before a waiting Workload of the same name hold none of its quota.
    if not any(remaining.values()) or not (workload.is_admitted or workload.is_evicted):
        plan.add(
            Delete(resource=workload.resource, cause=cause_of(replica), record=workload, require_version=True)
        )
    elif changed and workload.is_admitted:
        body = quota.release_patch(
            workload.fields, changed, partial(_domains_in_use, plan, replica, workload)
        )
        plan.add(_patch(replica, workload, body) if body else None)


def _domains_in_use(
    plan: Plan, replica: Replica, workload: Workload, pod_set: str, keys: tuple[str, ...]
) -> list[str] | None:
    if replica.snapshot.capacity is None:
        watch_node_labels(plan, replica.snapshot, replica.pcs)
    pods = pods_under(replica, workload, pod_set)
    if not knows_nodes(replica) or any(pod.active and not pod.scheduled for pod in pods):
        return None
    return [domain_of(replica, pod.node, keys) or "" for pod in sorted(pods, key=lambda pod: pod.terminating)]


def _is_desired(replica: Replica, clique: str) -> bool:
    """Says whether a PodClique of that name exists or is going to. Its own key then looks after its quota."""

    def names() -> set[str]:
        surge = (replica.members(group, i) for group in replica.groups.values() for i in group.surge_indices)
        return {each.name for cliques in (replica.cliques(), *surge) for each in cliques}

    live = replica.cache.cliques.get(replica.pcs.namespace, clique)
    return (live is not None and not live.terminating) or clique in replica.memoized(_is_desired, names)


def _is_ready(replica: Replica, workload: Workload) -> bool:
    """Says whether the Workload serves: it has a ready pod, and no role lacks its minimum for want of the others.

    Kueue evicts a Workload that does not report this in time. It is never taken back, so that only Grove decides when
    a gang that has run is terminated.
    """
    ready = {
        name: sum(pod.ready for pod in pods_under(replica, workload, name)) for name in workload.pod_sets
    }
    for name, pod_set in workload.pod_sets.items():
        live = replica.cache.cliques.get(workload.namespace, pod_set.clique)
        needed = min(pod_set.size, (live and live.spec.get("minAvailable")) or pod_set.size)
        if ready[name] < needed and not (live and _has_minimum_elsewhere(replica, live)):
            return False
    return any(ready.values())


def _has_minimum_elsewhere(replica: Replica, clique: PodClique) -> bool:
    group = replica.cache.groups.get(clique.namespace, clique.owner_name) if clique.is_member else None
    available = group.status.available_replicas if group else clique.status.ready_replicas
    return bool(available >= ((group or clique).spec.get("minAvailable") or 1))


def _patch(replica: Replica, workload: Workload, body: Json) -> Patch:
    return Patch(
        resource=kinds.KUEUE_WORKLOAD,
        cause=cause_of(replica),
        record=workload,
        body=body,
        subresource="status" if "status" in body else "",
        require_version=True,
    )
