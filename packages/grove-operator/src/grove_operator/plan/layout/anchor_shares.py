"""How the pods of a standalone clique are divided among several anchors.

Each anchor has a share of the clique. The shares follow the pods that exist, with one exception: a step of a Coherent
update moves a part of the older anchors' shares to its own anchor. The pods beyond an old anchor's reduced share are
then displaced, which means that they are deleted and replaced in the new anchor.
"""

from functools import partial

from grove_operator.model.records import Pod
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.gang_assignment import EntryId, GangId
from grove_operator.plan.layout.health import pods_by_gang
from grove_operator.plan.layout.partition import partition_of, stable_labels
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import scale_out_revision
from grove_operator.plan.layout.revisions import announced_revision
from grove_operator.plan.layout.unit_revisions import is_old_pod
from grove_operator.plan.layout.update_state import is_abandoned_anchor, is_of_this_update


def has_new_share(replica: Replica, clique: Clique) -> bool:
    """Says whether the running Coherent update has given this clique a share in one of its own anchors."""
    entry = replica.assignment.entries.get(clique.entry.epoch)
    return entry is not None and clique.template.name in entry.pods and is_of_this_update(replica, entry)


def pods_by_epoch(replica: Replica, clique: Clique) -> dict[int, list[Pod]]:
    """Returns a divided clique's active pods by the epoch of their anchor. Surge pods are left out."""
    found: dict[int, list[Pod]] = {}
    for gang, pods in pods_by_gang(replica, clique.live).items() if clique.live else ():
        if ordinary := [
            pod for pod in pods if pod.active and not (pod.is_surge and pod.index >= clique.unsuspended_size)
        ]:
            found.setdefault(anchor_of_pod(replica, clique, gang).epoch, []).extend(ordinary)
    return found


def anchor_of_pod(replica: Replica, clique: Clique, gang: str) -> EntryId:
    """Returns the anchor of a pod that names this gang. A pod that names no anchor counts where new pods go."""
    found = replica.assignment.parse(gang)
    return found.entry if found and not found.entry.is_scaled else clique.entry


def shares_of(replica: Replica, clique: Clique) -> dict[int, int]:
    """Returns, by epoch, how many of a divided clique's pods each anchor should have.

    An anchor that they are leaving has 0.
    """
    return replica.memoized((shares_of, clique.name), partial(_shares, replica, clique))


def displaced(replica: Replica, clique: Clique) -> list[Pod]:
    """Returns the pods that a step has moved out of their anchor, and that therefore have to be replaced."""
    if not has_new_share(replica, clique):
        return []
    shares = shares_of(replica, clique)
    return [
        pod
        for epoch, pods in pods_by_epoch(replica, clique).items()
        for pod in _displaceable(replica, clique, epoch, pods)[: max(0, len(pods) - shares[epoch])]
    ]


def _shares(replica: Replica, clique: Clique) -> dict[int, int]:
    assignment, name, newest = replica.assignment, clique.template.name, clique.entry.epoch
    pods = pods_by_epoch(replica, clique)
    shares = {entry.epoch: entry.pods[name] for entry in assignment.anchors if name in entry.pods}
    epochs = sorted({*shares, *pods, newest})
    existing = {epoch: len(pods.get(epoch, ())) for epoch in epochs}
    for epoch in epochs:
        staying = existing[epoch] - len(_displaceable(replica, clique, epoch, pods.get(epoch, [])))
        shares[epoch] = max(shares.get(epoch, 0), staying)

    missing = clique.unsuspended_size - sum(shares.values())
    if missing >= 0:
        # A scale-out first keeps pods that would be displaced. Then it adds to the newest anchor, or to the newest
        # old one while the update stands still.
        for epoch in epochs:
            kept = min(missing, max(0, existing[epoch] - shares[epoch]))
            shares[epoch], missing = shares[epoch] + kept, missing - kept
        old = [
            each
            for each in epochs
            if existing[each] and not is_of_this_update(replica, assignment.entries.get(each))
        ]
        stable = missing if missing and scale_out_revision(replica) else 0
        if missing and old and (partition := partition_of(replica, clique)):
            stable = max(
                stable, min(missing, partition - sum(shares[each] for each in old if each != newest))
            )
        shares[old[0 if partition_of(replica, clique) else -1] if old else newest] += stable
        shares[newest] += missing - stable
    else:
        # A scale-in cuts only what has no pod. `policies.scale_in` chooses the pods, and the shares then follow.
        for epoch in epochs:
            cut = min(-missing, max(0, shares[epoch] - existing[epoch]))
            shares[epoch], missing = shares[epoch] - cut, missing + cut
    return {epoch: shares[epoch] for epoch in epochs if shares[epoch] or existing[epoch]}


def _displaceable(replica: Replica, clique: Clique, epoch: int, pods: list[Pod]) -> list[Pod]:
    """Returns those pods of an older anchor that a step may have meant to move, in the order in which they go."""
    if epoch >= clique.entry.epoch or not has_new_share(replica, clique):
        return []
    revision = announced_revision(replica.snapshot, replica.pcs, replica.template)
    if revision is None:
        return []
    old = {pod.uid for pod in pods if is_old_pod(replica, clique, pod, revision)}
    is_abandoned = is_abandoned_anchor(replica, clique.entry._replace(epoch=epoch))
    found = (pod for pod in pods if is_abandoned or pod.uid in old or not pod.ready)
    kept = stable_labels(replica, clique) if partition_of(replica, clique) else []
    return sorted(
        found,
        key=lambda pod: (pod.ready, pod.uid not in old, pod.template_hash in kept, pod.created, pod.index),
    )


def gang_of_pod(replica: Replica, clique: Clique, pod: Pod) -> str:
    """Returns the name of the gang that the pod belongs in."""
    if not clique.is_divided:
        return clique.gang
    return replica.assignment.name_of(GangId(anchor_of_pod(replica, clique, pod.gang)))
