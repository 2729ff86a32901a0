"""Chooses the revision from which each new pod of a standalone clique is built."""

import math
from collections import Counter

from grove_operator.model.actions import Patch
from grove_operator.plan.children.pods import DesiredPods
from grove_operator.plan.disruption.revision_record import record_pod_hashes
from grove_operator.plan.layout.anchor_shares import has_new_share
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.partition import partition_of, stable_revision_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import scale_out_revision
from grove_operator.plan.layout.revisions import revision_named
from grove_operator.plan.layout.unit_revisions import missing_pod_hashes, pod_hashes


def assign_revisions(replica: Replica, pods: DesiredPods, kept: list[str]) -> None:
    """Gives each new standalone pod its revision: that of a lost pod from `kept`, or else the one for a scale-out."""
    share = pods.clique
    if has_new_share(replica, share):
        return  # A Coherent step has created this anchor for the newest template.
    stable, short = None if share.role in replica.roles.added else scale_out_revision(replica), math.inf
    if stable is None and (partition := partition_of(replica, share)):
        # A scale-out first makes up the old pods that the partition asks for.
        target = revision_named(replica.snapshot, replica.pcs, replica.pcs.status.current_generation_hash)
        current, hashes = (
            target.current(share.template) if target else (),
            pod_hashes(replica, share.whole or share),
        )
        short = partition - sum(count for each, count in hashes.items() if each not in current)
        stable = stable_revision_of(replica, share)
    for name, free in pods.new.items():
        if free.pod_index < (share.whole or share).size:
            # The pods of one anchor have one revision, so a hash that the others there have is the right one.
            kept.sort(
                key=lambda each: all(pod.template_hash != each for pod in pods.kept) if share.whole else False
            )
            chosen = kept.pop(0) if kept else ""
            if not chosen and stable and short > 0:
                chosen, short = stable.current(share.template)[-1], short - 1
            pods.new[name] = free._replace(template_hash="" if chosen == pods.live.template_hash else chosen)


def record_step(
    replica: Replica, pods: DesiredPods, parts: list[DesiredPods], kept: list[str]
) -> Patch | None:
    """Returns the status patch that counts the pods of a Coherent step as new, which has to come before they do.

    `kept` has the hashes of the lost pods that none of `parts` creates again now.
    """
    clique, live = pods.clique, pods.live
    new = Counter(
        free.template_hash or live.template_hash
        for part in parts
        for free in part.new.values()
        if free.pod_index < clique.size
    )
    if not kept or not new - Counter(missing_pod_hashes(replica, clique)):
        return None
    health = health_of(replica, clique)
    still_lost = kept[: max(0, clique.size - health.active - new.total())]
    return record_pod_hashes(live, health.hashes + new + Counter(still_lost))
