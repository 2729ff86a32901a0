"""A gang's pods and its set's topology constraints, as a request to the fit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from grove_api import labels
from grove_operator.model.records import Pod
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang, PodGroup, nodes_of
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.child_labels import position_labels
from grove_operator.plan.layout.components import Clique, Gang, Group
from grove_operator.plan.layout.gang_assignment import BASE_ENTRY
from grove_operator.plan.layout.gangs import anchors
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.repacking import target_node
from grove_operator.plan.layout.replica import Replica
from grove_operator.scheduling.pod_info import PodInfo, pod_info_of
from grove_operator.scheduling.requests import Level, Request


def request_for(
    pending: PendingGang, chosen: Mapping[str, Sequence[Pod]], domain_nodes: Sequence[str]
) -> Request:
    """Returns the fit's request for some of a gang's pods.

    `chosen` are the pods to place, by clique. `domain_nodes` are nodes of the set replica's other gangs.
    """
    replica, levels = pending.replica, _levels(pending.replica, pending.gang)

    def is_asked(pod_group: PodGroup) -> bool:
        # A clique that has no place yet must be able to follow into the domain that this choice settles.
        return pod_group.clique.name in chosen or bool(
            levels and pod_group.clique.size and not pod_group.placed
        )

    def of_pod_group(pod_group: PodGroup) -> Request:
        return _of_pod_group(pending, pod_group, chosen.get(pod_group.clique.name, ()), levels)

    parts: list[Request] = []
    by_group_replica: dict[tuple[str, int], tuple[Group, list[PodGroup]]] = {}
    for pod_group in pending.pod_groups:
        if group := pod_group.clique.group:
            key = group.name, pod_group.clique.group_replica
            by_group_replica.setdefault(key, (group, []))[1].append(pod_group)
        elif is_asked(pod_group):
            parts.append(of_pod_group(pod_group))
    for group, members in by_group_replica.values():
        if asked := tuple(map(of_pod_group, filter(is_asked, members))):
            nodes = (node for member in members for node in member.nodes)
            parts.append(topology.packed(Request(parts=asked), group.template.pack, levels, nodes))
    nodes = (
        node
        for each in (domain_nodes, *(pod_group.nodes for pod_group in pending.pod_groups))
        for node in each
    )
    target = target_node(replica, replica.base_name, None)
    whole = topology.packed(
        Request(parts=tuple(parts)), replica.template.pack, levels, [target] if target else nodes
    )
    if (whole.required or whole.preferred) and not whole.placed and not pending.gang.is_scaled:
        return replace(whole, parts=(*parts, *_unplaced_scaled_gangs(replica, levels, is_later=True)))
    return whole


def rest_of_replica(replica: Replica, domain_nodes: Sequence[str]) -> Request:
    """Returns the request of the scaled gangs that are yet to be placed. Their pods may not exist yet."""
    levels = _levels(replica)
    parts = tuple(_unplaced_scaled_gangs(replica, levels, is_later=False))
    return topology.packed(Request(parts=parts), replica.template.pack, levels, domain_nodes)


def is_packed(replica: Replica) -> bool:
    """Says whether a constraint spans the set replica's gangs."""
    return replica.template.pack is not None and any(
        domain in replica.template.pack for domain, _ in _levels(replica)
    )


def nodes_in_domain(replica: Replica) -> list[str]:
    """Nodes that show where a set replica has settled: its base gang's, or else those of one other clique."""
    cliques = (clique for gang in anchors(replica) for clique in gang.cliques)
    nodes = [node for c in cliques for node in nodes_of(_by_index(replica, c))]
    return nodes or next(filter(None, (nodes_of(_by_index(replica, c)) for c in replica.cliques())), [])


def _levels(replica: Replica, gang: Gang | None = None) -> tuple[Level, ...]:
    """Returns the levels of a gang. Those of the base gang stand for the set replica as a whole."""
    if not replica.template.domains:
        return ()
    gang = gang or Gang(replica.base_name, [], replica.live_gang(replica.base_name), BASE_ENTRY)
    return tuple(Level(domain, key) for domain, key in topology.levels_of(replica, gang).items())


def _of_pod_group(
    pending: PendingGang, pod_group: PodGroup, chosen: Sequence[Pod], levels: tuple[Level, ...]
) -> Request:
    now = {pod.uid: pending.info_of(pod) for pod in chosen}
    later = tuple(pending.info_of(pod) for pod in pod_group.waiting if pod.uid not in now) if levels else ()
    if levels and not pod_group.placed and (unmade := pod_group.clique.size - len(now) - len(later)) > 0:
        later += (_from_template(pending.replica, pod_group.clique),) * unmade
    request = Request(pods=tuple(now.values()), later=later)
    clique = pod_group.clique
    target = target_node(pending.replica, clique.name, clique.template.role)
    return topology.packed(request, clique.template.pack, levels, [target] if target else pod_group.nodes)


def _unplaced_scaled_gangs(
    replica: Replica, levels: tuple[Level, ...], *, is_later: bool
) -> Iterator[Request]:
    for group in replica.groups.values():
        by_template: dict[str, PodInfo] = {}
        for index in group.indices:
            members = replica.members(group, index)
            if not members[0].is_scaled or any(nodes_of(active_pods(replica, member)) for member in members):
                continue
            parts = []
            for member in members:
                if member.template.name not in by_template:
                    by_template[member.template.name] = _from_template(replica, member)
                pods = (by_template[member.template.name],) * member.size
                request = Request(later=pods) if is_later else Request(pods=pods)
                parts.append(topology.packed(request, member.template.pack, levels, ()))
            yield topology.packed(Request(parts=tuple(parts)), group.template.pack, levels, ())


def _from_template(replica: Replica, clique: Clique) -> PodInfo:
    own = clique.template.labels | position_labels(replica, clique) | {labels.CLIQUE: clique.name}
    return pod_info_of(replica.pcs.namespace, clique.name, own, clique.template.pod_spec)


def _by_index(replica: Replica, clique: Clique) -> list[Pod]:
    """Returns the clique's ungated pods. A nomination must not tie its own gang to a domain."""
    return sorted(
        (pod for pod in active_pods(replica, clique) if not pod.has_our_gate), key=lambda pod: pod.index
    )
