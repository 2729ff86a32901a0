"""Which pods break a required topology constraint that the running update has brought, and so have to move.

A group replica that is not within one domain is recreated whole. The pods of a standalone clique or of a set replica
move unit by unit, so the set's status first records the domain that they move into. Only pods from before the update
count, so that a scheduler which breaks the constraint again causes no endless recreation.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.model.records import Pod
from grove_operator.model.shape import Role
from grove_operator.model.statuses import ReplicaProgress
from grove_operator.model.times import parse_time
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gang_assignment import BASE_ENTRY
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import announced_revision, stable_revision
from grove_operator.plan.layout.scheduler import scheduler_of, uses_gang_scheduling
from grove_operator.plan.layout.update_state import remembers_revisions, selected_replica


class Scope(NamedTuple):
    """The pods that have to be within one domain: those of a set replica, or of a standalone clique."""

    name: str
    """The name of the set replica's base gang, or of the PodClique."""
    domain: str
    keys: tuple[str, ...]
    """The node labels of the levels down to that domain."""
    cliques: list[Clique]


def new_constraints(replica: Replica) -> Mapping[Role | None, tuple[str, ...]]:
    """Returns the node labels of each required constraint that is new, if the set's scheduler heeds constraints."""
    if not replica.template.shape.required or not remembers_revisions(replica):
        return {}
    return replica.memoized(new_constraints, lambda: _new_constraints(replica))


def knows_nodes(replica: Replica) -> bool:
    return replica.cache.served.get(kinds.NODE if replica.snapshot.capacity else watched.NODE_LABELS) == ""


def domain_of(replica: Replica, node: str, keys: tuple[str, ...]) -> str | None:
    """Returns a node's values of these labels, joined by slashes. It is empty if one lacks, and None for no node."""
    capacity = replica.snapshot.capacity
    found = capacity.cluster.nodes.get(node) if capacity else replica.cache[watched.NODE_LABELS].get("", node)
    if found is None:
        return None
    return "/".join(found.labels[key] for key in keys) if all(key in found.labels for key in keys) else ""


def target_domains(replica: Replica) -> Mapping[str, str]:
    """Returns, by the name of each scope, the domain that the running update moves its pods into."""
    progress = replica.pcs.status.update_progress
    return progress.target_domains if progress and replica.pcs.is_updating else {}


def scopes(replica: Replica) -> list[Scope]:
    """Returns the scopes that have a new constraint, the set replica's first."""
    constraints, found = new_constraints(replica), []
    if (keys := constraints.get(None)) and (pack := replica.template.pack):
        cliques = [clique for clique in replica.cliques() if not clique.is_removed]
        found.append(Scope(replica.base_name, pack.required, keys, cliques))
    for clique in replica.standalones() if constraints else ():
        if (keys := constraints.get(clique.template.role)) and clique.template.pack and not clique.is_removed:
            found.append(Scope(clique.name, clique.template.pack.required, keys, [clique]))
    return found


def scattered_scopes(replica: Replica) -> list[Scope]:
    """Returns the scopes whose pods are in several domains, or may be, and for which no domain is chosen yet."""
    if not new_constraints(replica):
        return []
    if not knows_nodes(replica):
        return [Scope(replica.base_name, "domain", (), [])]
    targets, started = target_domains(replica), _update_started_at(replica)
    return [
        scope
        for scope in scopes(replica)
        if scope.name not in targets
        and _is_scattered(
            replica, (pod for pod in _pods(replica, scope.cliques) if pod.created <= started), scope.keys
        )
    ]


def misplaced_pods(
    replica: Replica, clique: Clique, targets: Mapping[str, str] | None = None
) -> Collection[str]:
    """Returns the UIDs of the clique's pods that have to move. `targets` stand in for the recorded domains."""
    if not new_constraints(replica) or clique.is_removed:
        return ()
    if targets is not None:
        return _misplaced(replica, clique, targets)
    whole = clique.whole or clique
    return replica.memoized(
        (misplaced_pods, clique.name), lambda: _misplaced(replica, whole, target_domains(replica))
    )


def is_split(replica: Replica, member: Clique) -> bool:
    """Says whether a member breaks a new constraint of its own, or its group replica one of its group."""
    constraints, group = new_constraints(replica), member.group
    if group is None or not constraints:
        return False
    started = _update_started_at(replica)
    for role, cliques in (
        (group.role, replica.members(group, member.group_replica)),
        (member.template.role, [member]),
    ):
        pods = _pods(replica, cliques)
        keys = constraints.get(role)
        if keys and any(pod.created <= started for pod in pods) and _is_scattered(replica, pods, keys):
            return True
    return False


def _misplaced(replica: Replica, clique: Clique, targets: Mapping[str, str]) -> set[str]:
    pods, constraints, turn = _pods(replica, [clique]), new_constraints(replica), _selected_progress(replica)
    if is_split(replica, clique):
        return {pod.uid for pod in pods}
    chosen_at = (
        parse_time(turn.update_started_at) if turn and turn.update_started_at else _update_started_at(replica)
    )
    return {
        pod.uid
        for name, role in ((replica.base_name, None), (clique.name, clique.template.role))
        if name in targets and role in constraints
        for pod in pods
        if pod.created <= chosen_at
        and domain_of(replica, pod.node, constraints[role]) not in (None, targets[name])
    }


def _new_constraints(replica: Replica) -> dict[Role | None, tuple[str, ...]]:
    snapshot, pcs, template = replica.snapshot, replica.pcs, replica.template
    stable = stable_revision(snapshot, pcs)
    if stable is None or stable.shape is None or announced_revision(snapshot, pcs, template) is None:
        return {}
    base = Gang(replica.base_name, [], replica.live_gang(replica.base_name), BASE_ENTRY)
    if not (uses_gang_scheduling(replica, base) or scheduler_of(replica, base).backend.topologies):
        return {}
    levels = topology.levels(topology.binding_of(snapshot, template))
    return {
        role: tuple(levels.values())[: list(levels).index(domain) + 1]
        for role, domain in template.shape.required_since(stable.shape).items()
        if domain in levels
    }


def _pods(replica: Replica, cliques: Iterable[Clique]) -> list[Pod]:
    return [pod for clique in cliques for pod in active_pods(replica, clique) if pod.node]


def _is_scattered(replica: Replica, pods: Iterable[Pod], keys: tuple[str, ...]) -> bool:
    domains = {domain_of(replica, pod.node, keys) for pod in pods} - {None}
    return len(domains) > 1 or "" in domains


def _selected_progress(replica: Replica) -> ReplicaProgress | None:
    progress = replica.pcs.status.update_progress
    return (
        progress.currently_updating[0]
        if progress and selected_replica(replica.pcs) == replica.index
        else None
    )


def _update_started_at(replica: Replica) -> float:
    progress = replica.pcs.status.update_progress
    return parse_time(progress.update_started_at) if progress and progress.update_started_at else math.inf
