"""How the pods of a standalone clique are divided among several anchors.

Each anchor has a share of the clique. The shares follow the pods that exist, with one exception: a step of a Coherent
update moves a part of the older anchors' shares to its own anchor. The pods beyond an old anchor's reduced share are
then displaced, which means that they are deleted and replaced in the new anchor.
"""

from functools import partial

from grove_operator.model.records import Pod
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.gang_assignment import EntryId
from grove_operator.plan.layout.health import pods_by_gang
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import announced_revision
from grove_operator.plan.layout.update_state import is_abandoned_anchor, is_of_this_update


def has_new_share(replica: Replica, clique: Clique) -> bool:
    entry = replica.assignment.entries.get(clique.entry.epoch)
    return entry is not None and clique.template.name in entry.pods and is_of_this_update(replica, entry)


def pods_by_epoch(replica: Replica, clique: Clique) -> dict[int, list[Pod]]:
    """A standalone clique's active pods, spares aside, by epoch. One that names no anchor counts in its home."""
    found: dict[int, list[Pod]] = {}
    for gang, pods in pods_by_gang(replica, clique.live).items() if clique.live else ():
        if real := [
            pod for pod in pods if pod.active and not (pod.is_surge and pod.index >= clique.unsuspended_size)
        ]:
            found.setdefault(anchor_of_pod(replica, clique, gang).epoch, []).extend(real)
    return found


def anchor_of_pod(replica: Replica, clique: Clique, gang: str) -> EntryId:
    """Of a standalone clique's pod that names this gang."""
    place = replica.assignment.parse(gang)
    return place.entry if place and not place.entry.is_scaled else clique.entry


def shares_of(replica: Replica, clique: Clique) -> dict[int, int]:
    """x"""
    return replica.memoized((shares_of, clique.name), partial(_shares, replica, clique))


def displaced(replica: Replica, clique: Clique) -> list[Pod]:
    """The pods that a step has taken."""
    if not has_new_share(replica, clique):
        return []
    shares = shares_of(replica, clique)
    return [
        pod
        for epoch, pods in pods_by_epoch(replica, clique).items()
        for pod in _displaceable(replica, clique, epoch, pods)[: max(0, len(pods) - shares[epoch])]
    ]


def _shares(replica: Replica, clique: Clique) -> dict[int, int]:
    assignment, name, home = replica.assignment, clique.template.name, clique.entry.epoch
    pods = pods_by_epoch(replica, clique)
    shares = {entry.epoch: entry.pods[name] for entry in assignment.anchors if name in entry.pods}
    epochs = sorted({*shares, *pods, home})
    held = {epoch: len(pods.get(epoch, ())) for epoch in epochs}
    staying = {e: held[e] - len(_displaceable(replica, clique, e, pods.get(e, []))) for e in epochs}
    for epoch in epochs:
        shares[epoch] = max(shares.get(epoch, 0), staying[epoch])
        if assignment.hash_of(epoch) != assignment.hash_of(
            home
        ):  # A pod that is lost there comes back newer.
            shares[epoch] = min(shares[epoch], held[epoch])

    lack = clique.unsuspended_size - sum(shares.values())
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


def _displaceable(replica: Replica, clique: Clique, epoch: int, pods: list[Pod]) -> list[Pod]:
    """Those of an anchor's pods that a step may have meant, in the order in which they go."""
    if epoch >= clique.entry.epoch or not has_new_share(replica, clique):
        return []
    revision = announced_revision(replica.snapshot, replica.pcs, replica.template)
    if revision is None:
        return []
    current = revision.current(clique.template)
    is_given_up = is_abandoned_anchor(replica, clique.entry._replace(epoch=epoch))
    found = (pod for pod in pods if is_given_up or pod.template_hash not in current or not pod.ready)
    return sorted(found, key=lambda pod: (pod.ready, pod.template_hash in current, pod.created, pod.index))
