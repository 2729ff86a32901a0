"""A set replica's anchors: the gangs that hold standalone pods and any number of group replicas.

Without a map there is one, the base gang. With several, each has a share of a standalone clique. The shares follow
the pods, except that a Coherent step moves some from older anchors to its own, whose pods are then displaced.
"""

from collections.abc import Collection
from dataclasses import replace

from grove_api import labels
from grove_operator.model.cache import EPOCHS, GANG
from grove_operator.model.records import Object, Pod
from grove_operator.model.times import parse_time
from grove_operator.plan.layout.gang_assignment import BASE, NO_ENTRIES, SCALE_OUT, Entry, Slot
from grove_operator.plan.layout.replica import Clique, Gang, GangPlace, Replica
from grove_operator.plan.layout.revisions import announced_revision
from grove_operator.plan.layout.update_state import selected_replica


def anchors(replica: Replica) -> list[Gang]:
    """The oldest first. With a map, only those that hold something."""
    if replica.gang_map is None:
        return [replica.base_gang()]
    key = replica.pcs.namespace, replica.base_name
    places = map(replica.place_of, replica.cache.cliques.derive(EPOCHS, key, _gang_labels))
    epochs = {place.slot.epoch for place in places if place and not place.slot.is_scaled}
    epochs.update((BASE, *(entry.epoch for entry in replica.gang_map.anchors)))
    standalones = replica.standalones()
    epochs.update(epoch for clique in standalones for epoch in shares_of(replica, clique))
    moving = {clique.name for clique in standalones if displaced(replica, clique)}
    gangs = [anchor(replica, epoch, standalones) for epoch in sorted(epochs)]
    for gang in gangs:
        gang.is_gathering |= any(clique.name in moving for clique in gang.cliques)
    return [gang for gang in gangs if gang.cliques]


def anchor(replica: Replica, epoch: int, standalones: list[Clique]) -> Gang:
    """For a replica with a map. It costs the size of the anchor, not of the replica."""
    gang_map, slot = replica.gang_map or NO_ENTRIES, Slot(epoch, is_scaled=False)
    name = replica.gang_name(GangPlace(slot))
    gang = Gang(name, [], replica.live_gang(name), slot)
    for clique in standalones:
        if (size := shares_of(replica, clique).get(epoch)) is not None:
            gang.cliques.append(
                replace(clique, size=min(size, clique.size), gang=name, slot=slot, whole=clique)
            )
    labelled = replica.cache.cliques.find(GANG, (replica.pcs.namespace, name))
    for key, group in replica.groups.items():
        listed = gang_map.entries[epoch].indices.get(key, set()) if epoch in gang_map.entries else set()
        present = (
            member.index for member in labelled if member.owner_name == group.name and member.index >= 0
        )
        unlisted = range(group.needed) if epoch in (BASE, gang_map.newest_anchor.epoch) else ()
        for index in filter(group.wants, sorted({*listed, *present, *unlisted})):
            members = replica.members(group, index)
            if members[0].slot == slot:
                gang.cliques += members
            elif index in listed:
                gang.is_gathering = True
    return gang


def first_epoch(replica: Replica) -> int | None:
    """The least that a step of the running update can have. None unless this replica has a Coherent turn."""
    pcs = replica.pcs
    if not pcs.is_coherent or selected_replica(pcs) != replica.index:
        return None
    started = pcs.status.update_progress and pcs.status.update_progress.update_started_at
    return int(parse_time(started) if started else pcs.created) * 10**9


def is_fresh(replica: Replica, entry: Entry | None) -> bool:
    """Whether a step of the running update made it."""
    if entry is None or entry.role == SCALE_OUT or (first := first_epoch(replica)) is None:
        return False
    return entry.epoch >= first and entry.generation_hash == replica.pcs.status.current_generation_hash


def is_stillborn(replica: Replica, slot: Slot) -> bool:
    """An anchor of an earlier edit that has never served. The next takes its parts, broken or not."""
    entry = replica.gang_map.entries.get(slot.epoch) if replica.gang_map else None
    if slot.is_scaled or slot.epoch == BASE or is_fresh(replica, entry):
        return False
    live = replica.live_gang(replica.gang_name(GangPlace(slot)))
    return live is not None and not live.status.last_ready


def has_fresh_share(replica: Replica, clique: Clique) -> bool:
    entry = replica.gang_map.entries.get(clique.slot.epoch) if replica.gang_map else None
    return entry is not None and clique.template.name in entry.pods and is_fresh(replica, entry)


def holders(replica: Replica, clique: Clique) -> dict[int, list[Pod]]:
    """A standalone clique's active pods, spares aside, by epoch. One that names no anchor counts in its home."""
    found: dict[int, list[Pod]] = {}
    for gang, pods in replica.by_gang(clique.live).items() if clique.live else ():
        if real := [
            pod for pod in pods if pod.active and not (pod.is_surge and pod.index >= clique.kept_size)
        ]:
            found.setdefault(slot_of(replica, clique, gang).epoch, []).extend(real)
    return found


def slot_of(replica: Replica, clique: Clique, gang: str) -> Slot:
    """Of a standalone clique's pod that names this gang."""
    place = replica.place_of(gang)
    return place.slot if place and not place.slot.is_scaled else clique.slot


def shares_of(replica: Replica, clique: Clique) -> dict[int, int]:
    """By epoch, how many of a standalone clique's pods each anchor should have. 0 for one that is being left."""
    if clique.name not in replica.shares:
        replica.shares[clique.name] = _shares(replica, clique)
    return replica.shares[clique.name]


def displaced(replica: Replica, clique: Clique) -> list[Pod]:
    """The pods that a step has taken."""
    if not has_fresh_share(replica, clique):
        return []
    shares = shares_of(replica, clique)
    return [
        pod
        for epoch, pods in holders(replica, clique).items()
        for pod in _expendable(replica, clique, epoch, pods)[: max(0, len(pods) - shares[epoch])]
    ]


def _shares(replica: Replica, clique: Clique) -> dict[int, int]:
    gang_map, name, home = replica.gang_map or NO_ENTRIES, clique.template.name, clique.slot.epoch
    pods = holders(replica, clique)
    shares = {entry.epoch: entry.pods[name] for entry in gang_map.anchors if name in entry.pods}
    epochs = sorted({*shares, *pods, home})
    held = {epoch: len(pods.get(epoch, ())) for epoch in epochs}
    staying = {e: held[e] - len(_expendable(replica, clique, e, pods.get(e, []))) for e in epochs}
    for epoch in epochs:
        shares[epoch] = max(shares.get(epoch, 0), staying[epoch])
        if gang_map.hash_of(epoch) != gang_map.hash_of(home):  # A pod that is lost there comes back newer.
            shares[epoch] = min(shares[epoch], held[epoch])

    lack = clique.kept_size - sum(shares.values())
    if lack >= 0:
        for epoch in epochs:  # Growth spares displaced pods first.
            spared = min(lack, max(0, held[epoch] - shares[epoch]))
            shares[epoch], lack = shares[epoch] + spared, lack - spared
        shares[home] += lack
    else:
        for epoch in epochs:  # Only vacancies. Which pods go is decided as ever, and the shares then follow.
            cut = min(-lack, max(0, shares[epoch] - held[epoch]))
            shares[epoch], lack = shares[epoch] - cut, lack + cut
    return {epoch: shares[epoch] for epoch in epochs if shares[epoch] or held[epoch]}


def _expendable(replica: Replica, clique: Clique, epoch: int, pods: list[Pod]) -> list[Pod]:
    """Those of an anchor's pods that a step may have meant, in the order in which they go."""
    if epoch >= clique.slot.epoch or not has_fresh_share(replica, clique):
        return []
    revision = announced_revision(replica.snapshot, replica.pcs, replica.template)
    if revision is None:
        return []
    current = revision.current(clique.template)
    is_given_up = is_stillborn(replica, clique.slot._replace(epoch=epoch))
    found = (pod for pod in pods if is_given_up or pod.template_hash not in current or not pod.ready)
    return sorted(found, key=lambda pod: (pod.ready, pod.template_hash in current, pod.created, pod.index))


def _gang_labels(cliques: Collection[Object]) -> frozenset[str]:
    return frozenset(clique.labels[labels.POD_GANG] for clique in cliques)
