"""`disruptionBudget`: what the PodDisruptionBudget of a standalone clique or a group says, and how Grove spends it.

Kubernetes counts pods, but a group's budget is in replicas. So a group's PDB selects only the replicas that serve,
and allows one pod to go for each replica that the budget has left: losing one pod takes down one replica at most.
No PDB selects the pods of a replica that is down. An unready pod that its replica can do without gets a label that
keeps it out of the PDB, because otherwise its recovery would add to the disruptions allowed. Grove's webhook protects a
replica from when it serves until the PDB selects it.

Grove spends a budget as a drain does, through the Eviction API, so the two cannot spend the same allowance. This module
only tells from the cache which evictions are worth sending.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from grove_api import labels
from grove_operator.model.actions import Cause, merge_patch
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import DisruptionBudget, Pod, PodClique
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.health import active_pods, is_serving, ready_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

PDB_ERROR = "ERR_SYNC_DISRUPTION_BUDGET"


class DesiredBudget(NamedTuple):
    spec: Json
    selected: frozenset[int] = frozenset()
    """The group replicas that the PDB selects."""
    mislabelled: tuple[tuple[PodClique, Pod], ...] = ()
    """The pods, with their cliques, that should gain or lose the label that keeps them out of the PDB."""


def desired_budget(replica: Replica, component: Component) -> DesiredBudget:
    """Returns the PDB that a standalone clique or a group should have now."""
    budget = component.template.disruption_budget or 0
    if isinstance(component, Group):
        return replica.memoized(
            (desired_budget, component.name), partial(_group_budget, replica, component, budget)
        )
    selector = {"matchLabels": labels.common(replica.pcs.name) | {labels.CLIQUE: component.name}}
    return DesiredBudget(_spec(selector, component.size - budget))


def budget_name(replica: Replica, component: Component) -> str:
    """Returns the PDB's name. A standalone clique that has the same name as a group gets a suffix."""
    is_ambiguous = isinstance(component, Clique) and component.template.name in replica.groups
    return f"{component.name}-pods" if is_ambiguous else component.name


def budget_labels(replica: Replica, component: Component) -> dict[str, str]:
    return identity(replica.pcs.name, labels.Component.DISRUPTION_BUDGET, component.name, replica.index)


def live_budget(replica: Replica, component: Component) -> DisruptionBudget | None:
    return replica.cache.pdbs.child(replica.pcs, budget_name(replica, component))


def is_observed(live: DisruptionBudget) -> bool:
    """Says whether Kubernetes' disruption controller has seen this spec. Until then every eviction is refused."""
    return live.status.observed_generation >= live.generation


def is_in_force(replica: Replica, component: Component) -> bool:
    """Says whether the PDB is as desired and its status follows from that, so that the status can be trusted."""
    live = live_budget(replica, component)
    return live is not None and is_observed(live) and not _differs(replica, component, live)


def allowed_pods(replica: Replica, clique: Clique, pods: Iterable[Pod]) -> list[Pod]:
    """Returns those of a standalone clique's pods that its budget covers now. Unready pods cost nothing."""
    left, allowed = _disruptions_allowed(replica, clique), []
    for pod in pods:
        if not pod.ready or (left := left - 1) >= 0:
            allowed.append(pod)
    return allowed


def allowed_replicas(replica: Replica, group: Group, indices: Iterable[int]) -> list[int]:
    """Returns those of a group's replicas that its budget covers now. Replicas that are down or idle cost nothing."""
    if not group.template.disruption_budget:
        return list(indices)
    if _is_about_to_deselect(replica, group):
        return []
    left, selected, allowed = (
        _disruptions_allowed(replica, group),
        desired_budget(replica, group).selected,
        [],
    )
    for index in indices:
        members = replica.members(group, index)
        is_free = not is_serving(replica, members) or not any(ready_pods(replica, each) for each in members)
        # One that has just recovered waits until the PDB selects it again.
        if is_free or (index in selected and (left := left - 1) >= 0):
            allowed.append(index)
    return allowed


def representative_pods(
    replica: Replica, group: Group, indices: Iterable[int]
) -> dict[int, tuple[PodClique, Pod]]:
    """Returns one ready pod, with its clique, of each of these replicas that the PDB protects.

    Evicting that pod spends the budget for its whole replica.
    """
    selected = desired_budget(replica, group).selected if group.template.disruption_budget else frozenset()
    found = {}
    for index in filter(selected.__contains__, indices):
        pods = [
            (m.live, pod)
            for m in replica.members(group, index)
            if m.live
            for pod in _counted_pods(replica, m)
        ]
        if pods:
            found[index] = min(pods, key=lambda each: each[1].name)
    return found


def why_budget_waits(replica: Replica, component: Component) -> str:
    """Returns the end of an update's message while the disruption controller has never seen the PDB."""
    live = live_budget(replica, component)
    if not component.template.disruption_budget or (live and live.status.observed_generation):
        return ""
    name = budget_name(replica, component)
    return f"; it waits for kube-controller-manager to process the PodDisruptionBudget {name}"


def _disruptions_allowed(replica: Replica, component: Component) -> int:
    live = live_budget(replica, component)
    return live.status.disruptions_allowed if live and is_in_force(replica, component) else 0


def _differs(replica: Replica, component: Component, live: DisruptionBudget) -> bool:
    spec = desired_budget(replica, component).spec
    return bool(merge_patch(live.spec, spec) or merge_patch(live.labels, budget_labels(replica, component)))


def _is_about_to_deselect(replica: Replica, group: Group) -> bool:
    """Says whether the PDB still selects a replica that is down, and is being rewritten.

    Such a replica is deleted without an eviction. If it were still selected then, its recovery would add to
    the disruptions allowed. A PDB that cannot be written now must not hold up a recovery, though.
    """
    live = live_budget(replica, group) if group.template.disruption_budget else None
    if live is None or _selected(live) <= desired_budget(replica, group).selected:
        return False
    return is_observed(live) and not replica.state.is_failing(Cause(replica.pcs, PDB_ERROR).scope(live.name))


def _group_budget(replica: Replica, group: Group, budget: int) -> DesiredBudget:
    serving, expected, mislabelled = [], 0, []
    for index in (*group.indices, *group.surge_indices):
        members = replica.members(group, index)
        if serves := is_serving(
            replica, members, lambda replica, member: len(_counted_pods(replica, member))
        ):
            serving.append(index)
        for member in members:
            pods = active_pods(replica, member)
            if serves:
                expected += max(member.size, len(pods)) - sum(
                    pod.is_uncounted and not pod.ready for pod in pods
                )
            wrong = (pod for pod in pods if (pod.ready if pod.is_uncounted else serves and not pod.ready))
            mislabelled += [(member.live, pod) for pod in wrong if member.live]
    # Count a recovered replica only after the PDB selects it again. Until then one of its pods may already be under
    # eviction.
    allowed = max(0, budget - group.size + len(_selected(live_budget(replica, group)).intersection(serving)))
    terms = [
        {"key": labels.GROUP_REPLICA_INDEX, "operator": "In", "values": list(map(str, serving)) or ["none"]},
        {"key": labels.UNCOUNTED, "operator": "DoesNotExist"},
    ]
    selector = {
        "matchLabels": labels.common(replica.pcs.name) | {labels.GROUP: group.name},
        "matchExpressions": terms,
    }
    return DesiredBudget(_spec(selector, expected - allowed), frozenset(serving), tuple(mislabelled))


def _spec(selector: Json, min_available: int) -> Json:
    return {
        "selector": selector,
        "minAvailable": max(0, min_available),
        "maxUnavailable": None,
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }


def _counted_pods(replica: Replica, member: Clique) -> list[Pod]:
    """Returns the pods that the PDB counts as healthy."""
    return [pod for pod in active_pods(replica, member) if pod.ready and not pod.is_uncounted]


def _selected(live: DisruptionBudget | None) -> set[int]:
    """Returns the group replicas that the stored PDB selects."""
    terms = (live.spec.get("selector") or {}).get("matchExpressions") or () if live else ()
    values = (value for term in terms for value in term.get("values") or ())
    return set(map(number, values)) - {-1}
