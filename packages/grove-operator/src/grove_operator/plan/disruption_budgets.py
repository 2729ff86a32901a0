"""`disruptionBudget`, as a real PodDisruptionBudget for each standalone clique and each group that has one.

Kubernetes counts pods. So a group's selects only the replicas that are up, and allows as many of their pods to go as
there is budget left: one pod takes down one replica at most. The pods of a replica that is down are selected by none.

The API server books each eviction in the budget's status, under a version check. An update books what it takes in the
same way, so the two cannot spend the same allowance.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from grove_api import labels
from grove_operator.plan import kinds
from grove_operator.plan.actions import Action, Cause, Delete, Patch, Plan
from grove_operator.plan.children import Wanted, converge, identity, nothing
from grove_operator.plan.health import health_of
from grove_operator.plan.layout import Clique, Group, Replica
from grove_operator.plan.records import Object, Pod
from grove_operator.plan.template import Json
from grove_operator.plan.times import timestamp

_ERROR = "ERR_SYNC_DISRUPTION_BUDGET"


class _Cover(NamedTuple):
    spec: Json
    ready: int
    """How many of the pods that it selects are ready."""
    selected: frozenset[int] = frozenset()
    given_up: frozenset[int] = frozenset()
    """Replicas that are available but lack a pod. They count as down, or they would block every eviction."""


def plan_budgets(plan: Plan, replica: Replica) -> None:
    places: list[Clique | Group] = [*replica.standalones(), *replica.groups.values()]
    wanted = {place.name: place for place in places if place.template.disruption_budget is not None}
    plan.add(*(_converge(replica, place) for place in wanted.values()))
    for live in replica.snapshot.children(kinds.BUDGET, replica.owner, replica.index):
        if live.name not in wanted:
            plan.add(Delete(resource=kinds.BUDGET, cause=Cause(replica.owner, _ERROR), record=live))


def given_up(replica: Replica, group: Group) -> frozenset[int]:
    return _cover(replica, group).given_up if group.template.disruption_budget else frozenset()


def witnesses(replica: Replica, group: Group, indices: Collection[int]) -> list[Pod]:
    """For `booked`: one ready pod of each of these replicas that the budget protects."""
    selected = _cover(replica, group).selected if group.template.disruption_budget else frozenset()
    found = (
        [
            pod
            for member in replica.members(group, index)
            for pod in replica.pods_of(member)
            if pod.active and pod.ready
        ]
        for index in indices
        if index in selected
    )
    return [min(pods, key=lambda pod: pod.name) for pods in found if pods]


def booked(
    replica: Replica, place: Clique | Group, victims: Collection[Pod], actions: Sequence[Action], now: float
) -> list[Action]:
    """The `actions`, behind the write that books the `victims`. Empty if they have to wait."""
    names = {pod.name for pod in victims if pod.ready}
    if not place.template.disruption_budget or not names or not actions:
        return list(actions)
    live, cover = _live(replica, place), _cover(replica, place)
    if live is None or _converge(replica, place) or not _agrees(live, cover.ready, names):
        return []
    new = names - _disrupted(live)
    if not new:  # Booked by a plan that did not get further.
        return list(actions)
    if (left := live.count("disruptionsAllowed") - len(new)) < 0:
        return []
    body = {"status": {"disruptionsAllowed": left, "disruptedPods": dict.fromkeys(new, timestamp(now))}}
    cause, then = Cause(replica.owner, _ERROR), tuple(actions)
    return [
        Patch(
            resource=kinds.BUDGET,
            cause=cause,
            record=live,
            body=body,
            subresource="status",
            exact=True,
            then=then,
        )
    ]


def hindrance(replica: Replica, place: Clique | Group) -> str:
    """For the message of an update."""
    live = _live(replica, place)
    if not place.template.disruption_budget or (live and live.count("observedGeneration")):
        return ""
    return f"; it waits for Kubernetes' disruption controller to take up the PodDisruptionBudget {place.name}"


def _converge(replica: Replica, place: Clique | Group) -> Action | None:
    live, cover = _live(replica, place), _cover(replica, place)
    if isinstance(place, Group) and live and not _is_observed(live):
        return None  # Until then it refuses every eviction.
    wanted = Wanted(
        resource=kinds.BUDGET,
        name=place.name,
        labels=identity(replica.owner.name, labels.Component.DISRUPTION_BUDGET, place.name, replica.index),
        spec=cover.spec | {"maxUnavailable": None, "unhealthyPodEvictionPolicy": "AlwaysAllow"},
        strips_label=nothing,
    )
    write = converge(replica.snapshot, wanted, Cause(replica.owner, _ERROR))
    # Giving a replica up spends budget, as an eviction may just have done.
    return replace(write, exact=True) if isinstance(write, Patch) and cover.given_up else write


def _cover(replica: Replica, place: Clique | Group) -> _Cover:
    budget = place.template.disruption_budget or 0
    if isinstance(place, Clique):
        selector = {"matchLabels": labels.common(replica.owner.name) | {labels.CLIQUE: place.name}}
        spec = {"selector": selector, "minAvailable": max(0, place.size - budget)}
        return _Cover(spec, health_of(replica.snapshot, place.live).ready)
    if place.name not in replica.covers:
        replica.covers[place.name] = _cover_group(replica, place, budget)
    cover: _Cover = replica.covers[place.name]
    return cover


def _cover_group(replica: Replica, group: Group, budget: int) -> _Cover:
    live = _live(replica, group)
    before, pods, ready, up = _selected(live), {}, {}, []
    for index in (*range(group.size), *group.spares):
        members = [
            (member, health_of(replica.snapshot, member.live)) for member in replica.members(group, index)
        ]
        pods[index] = sum(max(member.size, health.active) for member, health in members)
        ready[index] = sum(health.ready for _, health in members)
        if all(member.live and health.ready >= member.needed for member, health in members):
            up.append(index)

    # A replica earns its allowance only once it is selected, so that a free eviction under way is seen first.
    earned, unspent = budget - group.size + len(before.intersection(up)), budget - group.size + len(up)
    may_spend = live is not None and _agrees(live, sum(ready.get(index, 0) for index in before), set())
    lost = set()
    for index in sorted((index for index in up if ready[index] < pods[index]), key=before.__contains__):
        if unspent > 0 and (index not in before or (may_spend and earned > 0)):
            lost.add(index)
            unspent, earned = unspent - 1, earned - (index in before)
    selected = [index for index in up if index not in lost]
    among = {
        "key": labels.GROUP_REPLICA_INDEX,
        "operator": "In",
        "values": list(map(str, selected)) or ["none"],
    }
    own = labels.common(replica.owner.name) | {labels.GROUP: group.name}
    spec = {
        "selector": {"matchLabels": own, "matchExpressions": [among]},
        "minAvailable": max(0, sum(pods[index] for index in selected) - max(0, earned)),
    }
    return _Cover(spec, sum(ready[index] for index in selected), frozenset(selected), frozenset(lost))


def _live(replica: Replica, place: Clique | Group) -> Object | None:
    return replica.snapshot.child(kinds.BUDGET, replica.owner, place.name)


def _selected(live: Object | None) -> set[int]:
    terms = (live.spec.get("selector") or {}).get("matchExpressions") or () if live else ()
    values = (value for term in terms for value in term.get("values") or ())
    return {int(value) for value in values if value.isascii() and value.isdigit()}


def _is_observed(live: Object) -> bool:
    return live.count("observedGeneration") >= live.generation


def _disrupted(live: Object) -> set[str]:
    return set(live.status.get("disruptedPods") or ())


def _agrees(live: Object, ready: int, own: set[str]) -> bool:
    """Whether the pod cache has seen every eviction that this version of the budget has booked."""
    disrupted = _disrupted(live)
    return _is_observed(live) and disrupted <= own and live.count("currentHealthy") + len(disrupted) >= ready
