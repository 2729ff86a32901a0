"""Which revision each unit has. A unit keeps its revision, through lost pods and recreations, until an update moves it.

A unit that exists shows its revision in its labels. To remember the others, a standalone clique counts its pods by
revision in `status.podTemplateHashes`, and a group lists its replicas in `status.replicaRevisions`. Those fields exist
only during an update. Before it, every unit has the revision that the status names as reached.

Under OnDelete nothing is remembered, because there a deleted unit is meant to come back new.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice

import msgspec

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Patch, merge_patch
from grove_operator.model.records import PodClique
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import (
    MemberRevision,
    ReplicaRevision,
    likely_revisions,
    newest_revision,
    remembers_revisions,
    updates_in_place,
)
from grove_operator.plan.layout.revisions import Revision, history, read_revision
from grove_operator.plan.layout.sizes import applied_size


def is_old(replica: Replica, clique: Clique, revision: Revision) -> bool:
    """Says whether a clique has a pod of another template, or would create one. A member of another size is old too."""
    if clique.live is None:
        return False
    current, health = revision.current(clique.template), health_of(replica, clique)
    if clique.live.template_hash not in current or health.having(current) < health.active:
        return True
    if clique.group:
        return applied_size(clique.live) not in (None, clique.template.replicas)
    return any(each not in current for each in missing_pod_hashes(replica, clique))


def has_old(replica: Replica, revision: Revision) -> bool:
    """Says whether any clique of the replica is old."""
    return any(is_old(replica, clique, revision) for clique in replica.cliques())


def missing_pod_hashes(replica: Replica, clique: Clique) -> list[str]:
    """Returns the template hash of each pod that a standalone clique has lost and not yet replaced."""
    live = clique.live
    if (
        live is None
        or not remembers_revisions(replica)
        or (room := clique.size - (health := health_of(replica, clique)).active) <= 0
    ):
        return []
    missing = Counter(_remembered_pods(live)) - health.hashes
    # If the record has more than there is room for, keeping an old revision is the safer guess.
    ordered = sorted(missing, key=lambda each: (each == live.template_hash, each))
    return list(islice((each for each in ordered for _ in range(missing[each])), room))


def pod_hashes(replica: Replica, clique: Clique) -> dict[str, int]:
    """Returns how many pods of each revision a standalone clique has, with the lost ones. Empty outside an update."""
    if not remembers_revisions(replica):
        return {}
    return dict(health_of(replica, clique).hashes + Counter(missing_pod_hashes(replica, clique)))


def record_pod_hashes(live: PodClique, hashes: Mapping[str, int]) -> Patch | None:
    """Returns the patch of a standalone clique's `status.podTemplateHashes`, unless that has these counts already."""
    change = merge_patch(
        {"podTemplateHashes": live.status.pod_template_hashes}, {"podTemplateHashes": dict(hashes)}
    )
    if not change:
        return None
    cause = Cause(live, "ERR_RECORD_REVISIONS")
    return Patch(
        resource=kinds.CLIQUE, cause=cause, record=live, body={"status": change}, subresource="status"
    )


def live_revision(members: Sequence[Clique]) -> ReplicaRevision | None:
    """Returns the revision of a group replica all of whose members exist."""
    found = tuple(filter(None, map(_of_member, members)))
    return found if len(found) == len(members) else None


def revision_for(
    replica: Replica, group: Group, members: Sequence[Clique], revision: Revision
) -> ReplicaRevision:
    """Returns the revision that a group replica has, and from which its missing members are built."""
    newest, index = newest_revision(group, revision), members[0].group_replica
    if updates_in_place(replica) and not any(active_pods(replica, member) for member in members):
        return newest
    if found := live_revision(members):
        return found
    existing = list(map(_of_member, members))
    is_on_delete = replica.pcs.updates_on_delete

    def agrees(candidate: ReplicaRevision) -> bool:
        pairs = ((ours, theirs) for ours, theirs in zip(existing, candidate, strict=True) if ours)
        return all(
            ours.replicas == theirs.replicas if is_on_delete else ours == theirs for ours, theirs in pairs
        )

    first, *_ = preferred = [*likely_revisions(replica, group, index, newest), newest]
    earlier = (
        (
            newest_revision(group, read_revision(each))
            for each in reversed(history(replica.snapshot, replica.pcs))
        )
        if any(existing)
        else ()
    )
    chosen = next(filter(agrees, chain(preferred, earlier)), first)
    if is_on_delete:
        chosen = tuple(new._replace(replicas=old.replicas) for old, new in zip(chosen, newest, strict=True))
    return tuple(ours or theirs for ours, theirs in zip(existing, chosen, strict=True))


def _remembered_pods(live: PodClique) -> dict[str, int]:
    status = live.status
    if status.pod_template_hashes:
        return status.pod_template_hashes
    if status.current_pod_template_hash:
        # Under its present template, a pod that it has never had is part of a scale-out.
        is_earlier = status.current_pod_template_hash != live.template_hash
        return {
            status.current_pod_template_hash: (is_earlier and status.accepted_replicas) or status.replicas
        }
    try:
        return msgspec.json.decode(live.annotations.get(labels.RECREATED_FROM, "{}"), type=dict[str, int])
    except msgspec.DecodeError:
        return {}


def _of_member(member: Clique) -> MemberRevision | None:
    if member.live is None:
        return None
    applied = applied_size(member.live)
    return MemberRevision(member.live.template_hash, member.template.replicas if applied is None else applied)
