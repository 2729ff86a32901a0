"""Finds the domains into which pods can move to meet a new required constraint, before any of them is deleted."""

from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from grove_api import labels, names
from grove_operator.model.capacity import key_of
from grove_operator.model.shape import Role
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.child_labels import position_labels
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gang_assignment import BASE_ENTRY
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.misplaced import (
    domain_of,
    is_split,
    new_constraints,
    scattered_scopes,
    scopes,
    target_domains,
)
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import uses_gang_scheduling
from grove_operator.scheduling.fit import find
from grove_operator.scheduling.pod_info import PodInfo, pod_info_of
from grove_operator.scheduling.requests import Level, Request


def choose_domains(replica: Replica) -> dict[str, str]:
    """Returns the recorded target domains, and one for each scattered scope that some domain has room for.

    That is the domain with most of its pods. Without gang scheduling nothing is known of the room.
    """
    targets = dict(target_domains(replica))
    scattered = {scope.name for scope in scattered_scopes(replica)}
    moves_all = replica.base_name in scattered
    placed: list[tuple[str, str]] | None = None
    for scope in scopes(replica) if scattered else ():
        if not (moves_all or scope.name in scattered):
            continue
        if not moves_all or scope.name == replica.base_name:
            placed = _nodes_after(replica, scope.cliques)
        own = {clique.name for clique in scope.cliques}
        domains = Counter(domain_of(replica, node, scope.keys) for name, node in placed or () if name in own)
        if known := [domain for domain in domains if domain]:
            targets[scope.name] = min(known, key=lambda domain: (-domains[domain], domain))
    return targets


def why_cannot_move(replica: Replica, member: Clique) -> str:
    """Says that a group replica which has to move would fit no domain, if that is so."""
    group = member.group
    members = replica.members(group, member.group_replica) if group and new_constraints(replica) else []
    if not any(is_split(replica, each) for each in members) or _nodes_after(replica, members) is not None:
        return ""
    return "no domain that its topology constraints allow has room for it: add room, or relax the constraint"


def target_node(replica: Replica, name: str, role: Role | None) -> str | None:
    """Returns any node in the domain that a scope's pods move into, to tie new pods to that domain."""
    capacity, keys = replica.snapshot.capacity, new_constraints(replica).get(role)
    target = target_domains(replica).get(name) if keys else None
    if not (capacity and keys and target):
        return None
    return min(capacity.cluster.topology(keys).members.get(tuple(target.split("/")), ()), default=None)


def _nodes_after(replica: Replica, cliques: Sequence[Clique]) -> list[tuple[str, str]] | None:
    """Returns a clique's name and a node for each pod, if these cliques were placed again. None if they do not fit."""
    capacity = replica.snapshot.capacity
    pods = [pod for clique in cliques for pod in active_pods(replica, clique) if pod.node]
    base = Gang(replica.base_name, [], replica.live_gang(replica.base_name), BASE_ENTRY)
    if capacity is None or not uses_gang_scheduling(replica, base):
        return [(pod.owner_name, pod.node) for pod in pods]
    with capacity.cluster.trial():
        for pod in pods:
            capacity.cluster.remove_pod(key_of(pod))
        prefer = {names.hostname(pod.owner_name, pod.index): pod.node for pod in pods}
        found = find(capacity.cluster, _request(replica, cliques), prefer=prefer)
    return [(each.info.labels[labels.CLIQUE], each.node) for each in found.pods] if found else None


def _request(replica: Replica, cliques: Sequence[Clique]) -> Request:
    binding = topology.binding_of(replica.snapshot, replica.template)
    levels = tuple(Level(*level) for level in topology.levels(binding).items())
    by_unit: dict[tuple[str, int], list[Clique]] = {}
    for clique in cliques:
        by_unit.setdefault(((clique.group or clique).name, clique.group_replica), []).append(clique)
    parts = []
    for same in by_unit.values():
        own = tuple(topology.packed(Request(_infos(replica, c)), c.template.pack, levels, ()) for c in same)
        pack = same[0].group.template.pack if same[0].group else None
        parts.append(topology.packed(Request(parts=own), pack, levels, ()))
    moving = {clique.name for clique in cliques}
    others = (each for each in replica.cliques() if each.name not in moving and not each.is_removed)
    nodes = (pod.node for clique in others for pod in active_pods(replica, clique) if pod.node)
    target = target_node(replica, replica.base_name, None)
    return topology.packed(
        Request(parts=tuple(parts)), replica.template.pack, levels, [target] if target else nodes
    )


def _infos(replica: Replica, clique: Clique) -> tuple[PodInfo, ...]:
    """Returns the pods as their template describes them. A running pod's affinity may name its present domain."""
    own = clique.template.labels | position_labels(replica, clique) | {labels.CLIQUE: clique.name}
    info = pod_info_of(replica.pcs.namespace, clique.name, own, clique.template.pod_spec)
    indices = sorted(pod.index for pod in active_pods(replica, clique) if pod.node)
    return tuple(structs.replace(info, name=names.hostname(clique.name, index)) for index in indices)
