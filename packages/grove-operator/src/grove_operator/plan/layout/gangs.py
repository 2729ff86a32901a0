"""The gangs that a set replica should have, with the cliques in each.

An anchor is a gang that holds standalone pods and any number of group replicas. By default there is one, the base
gang. A scaled gang holds one group replica, and is scheduled only after an anchor.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter

from grove_api import labels, names
from grove_operator.model.cache import EPOCHS, GANG, REPLICA
from grove_operator.model.records import Object
from grove_operator.plan.layout.anchor_shares import displaced, shares_of
from grove_operator.plan.layout.components import Clique, Gang, Group
from grove_operator.plan.layout.gang_assignment import BASE, BASE_ENTRY, EntryId, GangId
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.update_state import is_of_this_update


def anchors(replica: Replica) -> list[Gang]:
    """Returns the replica's anchors, the oldest first. Under a PodGangMap those that hold nothing are left out."""
    assignment, standalones = replica.assignment, replica.standalones()
    if assignment.is_default:
        return [anchor(replica, BASE, standalones)]
    named = replica.cache.cliques.derive(EPOCHS, (replica.pcs.namespace, replica.base_name), _gang_labels)
    epochs = {
        found.entry.epoch for found in map(assignment.parse, named) if found and not found.entry.is_scaled
    }
    epochs.update((BASE, *(entry.epoch for entry in assignment.anchors)))
    epochs.update(epoch for clique in standalones for epoch in shares_of(replica, clique))
    moving = {clique.name for clique in standalones if displaced(replica, clique)}
    gangs = [anchor(replica, epoch, standalones) for epoch in sorted(epochs)]
    for gang in gangs:
        gang.awaits_members |= any(clique.name in moving for clique in gang.cliques)
    return [gang for gang in gangs if gang.cliques]


def anchor(replica: Replica, epoch: int, standalones: list[Clique]) -> Gang:
    """Returns the anchor of that epoch. This costs the size of the anchor, and not of the replica."""
    entry = EntryId(epoch, is_scaled=False)
    name = replica.assignment.name_of(GangId(entry))
    gang = Gang(name, [], replica.live_gang(name), entry)
    for clique in standalones:
        if not clique.is_divided:
            gang.cliques.append(clique)
        elif (size := shares_of(replica, clique).get(epoch)) is not None:
            gang.cliques.append(
                replace(clique, size=min(size, clique.size), gang=name, entry=entry, whole=clique)
            )
    stored = replica.assignment.entries.get(epoch)
    for key, group in replica.groups.items():
        listed = stored.indices.get(key, set()) if stored else set()
        present = () if replica.assignment.goes_by_index(group.template) else labelled(replica, group, name)
        unlisted = group.minimum_indices if epoch in (BASE, replica.assignment.newest_anchor.epoch) else ()
        for index in filter(group.is_desired, sorted({*listed, *present, *unlisted})):
            members = replica.members(group, index)
            if members[0].entry == entry:
                gang.cliques += members
            elif index in listed:
                gang.awaits_members = True
    return gang


def labelled(replica: Replica, group: Group, gang: str) -> set[int]:
    """Returns the group's replicas that have a PodClique whose label names this gang."""
    cliques = replica.cache.cliques.find(GANG, (replica.pcs.namespace, gang))
    return {member.index for member in cliques if member.owner_name == group.name and member.index >= 0}


def newest_anchor(replica: Replica, gangs: list[Gang]) -> Gang:
    """Returns the last of the replica's anchors. An empty base gang stands in if none of them holds anything."""
    return gangs[-1] if gangs else Gang(replica.base_name, [], None, BASE_ENTRY)


def scaled_gang(replica: Replica, group: Group, index: int) -> Gang:
    """Returns the gang of a group replica that is in no anchor."""
    members = replica.members(group, index)
    name = members[0].gang
    return Gang(name, members, replica.live_gang(name), members[0].entry, is_surge=index not in group.indices)


def holds_up_step(replica: Replica, gang: Gang) -> bool:
    """Says whether a Coherent step has yet to delete replicas of this scaled gang's group.

    The gang spends the group's budget until it is available, so each would wait for the other.
    """
    group = gang.cliques[0].group if gang.cliques else None
    return group is not None and any(
        member.live and member.entry != entry.id
        for entry in replica.assignment.entries.values()
        if is_of_this_update(replica, entry)
        for index in filter(group.is_desired, entry.indices.get(group.template.name, ()))
        for member in replica.members(group, index)
    )


def cliques_of(replica: Replica, gangs: list[Gang]) -> list[Clique]:
    """Returns the cliques of one scaled gang, or of all anchors, with each divided clique once and whole."""
    undivided = [clique for gang in gangs for clique in gang.cliques if clique.whole is None]
    if replica.assignment.is_default or any(gang.is_scaled for gang in gangs):
        return undivided
    return replica.standalones() + undivided  # A divided clique at 0 may have a share in no anchor.


def gang_names(replica: Replica) -> frozenset[str]:
    """Returns the names of the replica's existing PodGangs, including terminating ones."""
    return replica.cache.gangs.derive(REPLICA, (replica.pcs.uid, replica.index), _names, lasting=True)


def default_gang_names(replica: Replica, group: Group) -> frozenset[str]:
    """Returns the names of the group's desired scaled gangs, to check thousands at once. Empty under a PodGangMap."""
    if not replica.assignment.is_default:
        return frozenset()
    minimum = replica.assignment.offset_of(group.template.name)
    if replica.assignment.goes_by_index(group.template):
        return _scaled_names(group.name, minimum, group.indices[minimum:])
    maybe_in_base = labelled(replica, group, replica.base_name).union(group.minimum_indices)
    scaled = (
        index
        for index in group.indices
        if index not in maybe_in_base or replica.entry_of(group, index).is_scaled
    )
    return _scaled_names(group.name, minimum, tuple(scaled))


def _gang_labels(cliques: Collection[Object]) -> frozenset[str]:
    return frozenset(clique.labels[labels.POD_GANG] for clique in cliques)


def _names(gangs: Collection[Object]) -> frozenset[str]:
    return frozenset(map(attrgetter("name"), gangs))


@lru_cache(maxsize=64)
def _scaled_names(group: str, minimum: int, indices: Sequence[int]) -> frozenset[str]:
    return frozenset(names.scaled_gang(group, index, minimum) for index in indices)
