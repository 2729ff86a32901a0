"""`disruptionBudget`, as a real PodDisruptionBudget for each standalone clique and each group that has one.

Kubernetes counts pods. So a group's selects only the replicas that are up, and allows as many of their pods to go as
there is budget left: one pod takes down one replica at most. The pods of a replica that is down are selected by none.
An unready pod that its replica can do without is kept out by a label, or its recovery would add to the allowance.

The API server books each eviction in the budget's status, under a version check. An update books what it takes in the
same way, so the two cannot spend the same allowance.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from grove_api import kinds, labels
from grove_operator.model.actions import Action, Cause, Delete, Patch, Plan
from grove_operator.model.records import DisruptionBudget, Object, Pod
from grove_operator.model.template import Json
from grove_operator.model.times import timestamp
from grove_operator.plan.children.converge import DesiredObject, converge, identity, nothing
from grove_operator.plan.layout.replica import Clique, Group, Replica

_ERROR = "ERR_SYNC_DISRUPTION_BUDGET"


class _Cover(NamedTuple):
    spec: Json
    selected: frozenset[int] = frozenset()
    mislabelled: tuple[tuple[Object, Pod], ...] = ()
    """With their cliques."""


def plan_budgets(plan: Plan, replica: Replica) -> None:
    places: list[Clique | Group] = [*replica.standalones(), *replica.groups.values()]
    wanted = {
        _name(replica, place): place for place in places if place.template.disruption_budget is not None
    }
    for place in wanted.values():
        plan.add(_converge(replica, place))
        for clique, pod in _cover(replica, place).mislabelled:
            # It comes back in only once `minAvailable` expects it.
            if not pod.is_uncounted or _is_current(replica, place):
                body = {"metadata": {"labels": {labels.UNCOUNTED: None if pod.is_uncounted else "true"}}}
                plan.add(
                    Patch(resource=kinds.POD, cause=Cause(clique, "ERR_LABEL_POD"), record=pod, body=body)
                )
    for live in replica.cache.pdbs.children(replica.pcs, replica.index):
        if live.name not in wanted:
            plan.add(Delete(resource=kinds.PDB, cause=Cause(replica.pcs, _ERROR), record=live))


def affordable(replica: Replica, group: Group, indices: Iterable[int]) -> list[int]:
    """Those of these replicas that the budget lets go now."""
    if not group.template.disruption_budget:
        return list(indices)
    live, chosen = _live(replica, group), []
    left = live.status.disruptions_allowed if live and _is_current(replica, group) else 0
    for index in indices:
        cost = len({pod.name for pod in witnesses(replica, group, [index])} - _disrupted(live))
        if cost <= left:
            chosen.append(index)
            left -= cost
    return chosen


def witnesses(replica: Replica, group: Group, indices: Collection[int]) -> list[Pod]:
    """For `booked`: one ready pod of each of these replicas that the budget protects."""
    selected = _cover(replica, group).selected if group.template.disruption_budget else frozenset()
    members = (replica.members(group, index) for index in indices if index in selected)
    found = ([pod for member in each for pod in _counted(replica, member)] for each in members)
    return [min(pods, key=lambda pod: pod.name) for pods in found if pods]


def booked(
    replica: Replica, place: Clique | Group, victims: Collection[Pod], actions: Sequence[Action], now: float
) -> list[Action]:
    """The `actions`, behind the write that books the `victims`. Empty if they have to wait."""
    if isinstance(place, Group) and _is_dropping_a_replica(replica, place):
        return []
    names = {pod.name for pod in victims if pod.ready}
    if not place.template.disruption_budget or not names or not actions:
        return list(actions)
    live = _live(replica, place)
    if live is None or not _is_current(replica, place):
        return []
    new = names - _disrupted(live)
    if not new:  # They are being evicted, or a plan that booked them got no further.
        return list(actions)
    if (left := live.status.disruptions_allowed - len(new)) < 0:
        return []
    body = {"status": {"disruptionsAllowed": left, "disruptedPods": dict.fromkeys(new, timestamp(now))}}
    cause, then = Cause(replica.pcs, _ERROR), tuple(actions)
    return [
        Patch(
            resource=kinds.PDB,
            cause=cause,
            record=live,
            body=body,
            subresource="status",
            require_version=True,
            then=then,
        )
    ]


def hindrance(replica: Replica, place: Clique | Group) -> str:
    """For the message of an update."""
    live = _live(replica, place)
    if not place.template.disruption_budget or (live and live.status.observed_generation):
        return ""
    return (
        f"; it waits for the disruption controller to take up the PodDisruptionBudget {_name(replica, place)}"
    )


def _converge(replica: Replica, place: Clique | Group) -> Action | None:
    live, name = _live(replica, place), _name(replica, place)
    if isinstance(place, Group) and live and not _is_observed(live):
        return None  # Until then it refuses every eviction.
    wanted = DesiredObject(
        resource=kinds.PDB,
        name=name,
        labels=identity(replica.pcs.name, labels.Component.DISRUPTION_BUDGET, place.name, replica.index),
        spec=_cover(replica, place).spec
        | {"maxUnavailable": None, "unhealthyPodEvictionPolicy": "AlwaysAllow"},
        strips_label=nothing,
    )
    return converge(replica.snapshot, wanted, Cause(replica.pcs, _ERROR))


def _is_current(replica: Replica, place: Clique | Group) -> bool:
    live = _live(replica, place)
    return live is not None and _is_observed(live) and _converge(replica, place) is None


def _is_dropping_a_replica(replica: Replica, group: Group) -> bool:
    """One that is down is taken unbooked. While it is selected, its recovery would add to the allowance.

    A budget that cannot be written now must not hold up a recovery.
    """
    live = _live(replica, group) if group.template.disruption_budget else None
    if live is None or _selected(live) <= _cover(replica, group).selected:
        return False
    write = _converge(replica, group)
    return write is not None and not replica.state.is_failing(write.scope)


def _cover(replica: Replica, place: Clique | Group) -> _Cover:
    budget = place.template.disruption_budget or 0
    if isinstance(place, Clique):
        selector = {"matchLabels": labels.common(replica.pcs.name) | {labels.CLIQUE: place.name}}
        return _Cover({"selector": selector, "minAvailable": max(0, place.size - budget)})
    if place.name not in replica.covers:
        replica.covers[place.name] = _cover_group(replica, place, budget)
    cover: _Cover = replica.covers[place.name]
    return cover


def _cover_group(replica: Replica, group: Group, budget: int) -> _Cover:
    up, expected, mislabelled = [], 0, []
    for index in (*range(group.size), *group.spares):
        members = replica.members(group, index)
        is_up = all(member.live and len(_counted(replica, member)) >= member.needed for member in members)
        up += [index] if is_up else []
        for member in members:
            pods = [pod for pod in replica.pods_of(member) if pod.active]
            if is_up:
                expected += max(member.size, len(pods)) - sum(
                    pod.is_uncounted and not pod.ready for pod in pods
                )
            wrong = (pod for pod in pods if (pod.ready if pod.is_uncounted else is_up and not pod.ready))
            mislabelled += [(member.live, pod) for pod in wrong if member.live]
    # A replica earns its allowance only once it is selected, so that a free eviction under way is seen first.
    allowance = max(0, budget - group.size + len(_selected(_live(replica, group)).intersection(up)))
    terms = [
        {"key": labels.GROUP_REPLICA_INDEX, "operator": "In", "values": list(map(str, up)) or ["none"]},
        {"key": labels.UNCOUNTED, "operator": "DoesNotExist"},
    ]
    own = labels.common(replica.pcs.name) | {labels.GROUP: group.name}
    spec = {
        "selector": {"matchLabels": own, "matchExpressions": terms},
        "minAvailable": max(0, expected - allowance),
    }
    return _Cover(spec, frozenset(up), tuple(mislabelled))


def _counted(replica: Replica, member: Clique) -> list[Pod]:
    return [pod for pod in replica.pods_of(member) if pod.active and pod.ready and not pod.is_uncounted]


def _name(replica: Replica, place: Clique | Group) -> str:
    """A standalone clique and a group may have one name."""
    return (
        f"{place.name}-pods"
        if isinstance(place, Clique) and place.template.name in replica.groups
        else place.name
    )


def _live(replica: Replica, place: Clique | Group) -> DisruptionBudget | None:
    return replica.cache.pdbs.child(replica.pcs, _name(replica, place))


def _selected(live: Object | None) -> set[int]:
    terms = (live.spec.get("selector") or {}).get("matchExpressions") or () if live else ()
    values = (value for term in terms for value in term.get("values") or ())
    return {int(value) for value in values if value.isascii() and value.isdigit()}


def _is_observed(live: DisruptionBudget) -> bool:
    return live.status.observed_generation >= live.generation


def _disrupted(live: DisruptionBudget | None) -> set[str]:
    return set(live.status.disrupted_pods) if live else set()
