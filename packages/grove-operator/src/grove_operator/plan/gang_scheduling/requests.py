"""A gang's pods and its set's topology constraints, as a request to the fit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from grove_api import labels
from grove_operator.model.records import Pod
from grove_operator.model.template import Pack
from grove_operator.plan.gang_scheduling.pending_gangs import Applicant, Party, nodes_of, seat_of
from grove_operator.plan.layout import gangs as anchor_gangs
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.child_labels import position_labels
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.scheduling.pod_info import Tenant, tenant_of
from grove_operator.scheduling.requests import Level, Request


def request_for(applicant: Applicant, chosen: Mapping[str, Sequence[Pod]], anchors: Sequence[str]) -> Request:
    """`chosen` are the pods to place, by clique. `anchors` are nodes of the set replica's other gangs."""
    replica, levels = applicant.replica, _levels(applicant.replica)

    def is_asked(party: Party) -> bool:
        # A clique that has no place yet must be able to follow into the domain that this choice settles.
        return party.clique.name in chosen or bool(levels and party.clique.size and not party.placed)

    def of_party(party: Party) -> Request:
        return _of_party(replica, party, chosen.get(party.clique.name, ()), levels)

    parts: list[Request] = []
    by_group_replica: dict[tuple[str, int], tuple[Group, list[Party]]] = {}
    for party in applicant.parties:
        if group := party.clique.group:
            key = group.name, party.clique.group_replica
            by_group_replica.setdefault(key, (group, []))[1].append(party)
        elif is_asked(party):
            parts.append(of_party(party))
    for group, members in by_group_replica.values():
        if asked := tuple(map(of_party, filter(is_asked, members))):
            nodes = (node for member in members for node in member.nodes)
            parts.append(_packed(Request(parts=asked), group.template.pack, levels, nodes))
    nodes = (node for each in (anchors, *(party.nodes for party in applicant.parties)) for node in each)
    whole = _packed(Request(parts=tuple(parts)), replica.template.pack, levels, nodes)
    if (whole.required or whole.preferred) and not whole.placed and not applicant.gang.is_scaled:
        return replace(whole, parts=(*parts, *_unplaced_scaled_gangs(replica, levels, is_later=True)))
    return whole


def rest_of_replica(replica: Replica, anchors: Sequence[str]) -> Request:
    """Its scaled gangs that are yet to be placed. Their pods may not exist, so the template stands in."""
    levels = _levels(replica)
    parts = tuple(_unplaced_scaled_gangs(replica, levels, is_later=False))
    return _packed(Request(parts=parts), replica.template.pack, levels, anchors)


def is_packed(replica: Replica) -> bool:
    """Whether a constraint spans its gangs."""
    return replica.template.pack is not None and any(
        domain in replica.template.pack for domain, _ in _levels(replica)
    )


def anchors_of(replica: Replica) -> list[str]:
    """Nodes that show where a set replica has settled: its base gang's, or else those of one other clique."""
    cliques = (clique for gang in anchor_gangs.anchors(replica) for clique in gang.cliques)
    nodes = [node for c in cliques for node in nodes_of(_by_index(replica, c))]
    return nodes or next(filter(None, (nodes_of(_by_index(replica, c)) for c in replica.cliques())), [])


def _levels(replica: Replica) -> tuple[Level, ...]:
    binding = topology.binding_of(replica.snapshot, replica.template)
    return tuple(Level(domain, key) for domain, key in topology.levels(binding).items())


def _packed(request: Request, pack: Pack | None, levels: tuple[Level, ...], nodes: Iterable[str]) -> Request:
    """A domain that the binding lacks is dropped, as it is from the PodGang."""
    depths = {level.domain: depth for depth, level in enumerate(levels, 1)}
    required, preferred = (levels[: depths.get(domain, 0)] for domain in pack or Pack("", ""))
    if not required and not preferred:
        return request
    return replace(request, required=required, preferred=preferred, placed=tuple(nodes))


def _of_party(replica: Replica, party: Party, chosen: Sequence[Pod], levels: tuple[Level, ...]) -> Request:
    now = {pod.uid: seat_of(pod).tenant for pod in chosen}
    later = tuple(seat_of(pod).tenant for pod in party.waiting if pod.uid not in now) if levels else ()
    if levels and not party.placed and (unmade := party.clique.size - len(now) - len(later)) > 0:
        later += (_stand_in(replica, party.clique),) * unmade
    request = Request(pods=tuple(now.values()), later=later)
    return _packed(request, party.clique.template.pack, levels, party.nodes)


def _unplaced_scaled_gangs(
    replica: Replica, levels: tuple[Level, ...], *, is_later: bool
) -> Iterator[Request]:
    for group in replica.groups.values():
        stand_ins: dict[str, Tenant] = {}
        for index in group.indices:
            members = replica.members(group, index)
            if not members[0].is_scaled or any(nodes_of(active_pods(replica, member)) for member in members):
                continue
            parts = []
            for member in members:
                if member.template.name not in stand_ins:
                    stand_ins[member.template.name] = _stand_in(replica, member)
                pods = (stand_ins[member.template.name],) * member.size
                request = Request(later=pods) if is_later else Request(pods=pods)
                parts.append(_packed(request, member.template.pack, levels, ()))
            yield _packed(Request(parts=tuple(parts)), group.template.pack, levels, ())


def _stand_in(replica: Replica, clique: Clique) -> Tenant:
    own = clique.template.labels | position_labels(replica, clique) | {labels.CLIQUE: clique.name}
    return tenant_of(replica.pcs.namespace, clique.name, own, clique.template.pod_spec)


def _by_index(replica: Replica, clique: Clique) -> list[Pod]:
    return sorted(active_pods(replica, clique), key=lambda pod: pod.index)
