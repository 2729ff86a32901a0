"""Which revision each unit has. A unit keeps its revision, through lost pods and recreations, until an update moves it.

A unit that exists shows its revision in its labels. To remember the others, a standalone clique counts its pods by
revision in `status.podTemplateHashes`, and a group lists its replicas in `status.replicaRevisions`. Those fields exist
only during an update. Before it, every unit has the revision that the status names as reached.

Under OnDelete nothing is remembered, because there a deleted unit is meant to come back new.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

import msgspec

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Patch, merge_patch
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import PodClique
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.index_ranges import format_ranges, parse_ranges
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, history, read_revision, revision_named
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.update_state import STALLED, UPDATING, is_of_this_update


class MemberRevision(NamedTuple):
    template_hash: str
    replicas: int


ReplicaRevision = tuple[MemberRevision, ...]
"""What a group replica is built from: one entry for each member, in the template's order."""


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


def scale_out_revision(replica: Replica) -> Revision | None:
    """Returns the revision that new units get while the update is paused or past its deadline. Otherwise None."""
    pcs, progress = replica.pcs, replica.pcs.status.update_progress
    is_stopped = pcs.is_paused or pcs.status.condition(UPDATING).reason == STALLED
    if progress is None or not is_stopped or not _remembers(replica):
        return None
    return revision_named(replica.snapshot, pcs, progress.from_generation_hash)


def updates_in_place(replica: Replica) -> bool:
    """Says whether members without pods simply take the newest template, as those of a suspended set do."""
    return replica.pcs.is_suspended and scale_out_revision(replica) is None


def missing_pod_hashes(replica: Replica, clique: Clique) -> list[str]:
    """Returns the template hash of each pod that a standalone clique has lost and not yet replaced."""
    live = clique.live
    if (
        live is None
        or not _remembers(replica)
        or (room := clique.size - (health := health_of(replica, clique)).active) <= 0
    ):
        return []
    missing = Counter(_remembered_pods(live)) - health.hashes
    # If the record has more than there is room for, keeping an old revision is the safer guess.
    ordered = sorted(missing, key=lambda each: (each == live.template_hash, each))
    return list(islice((each for each in ordered for _ in range(missing[each])), room))


def pod_hashes(replica: Replica, clique: Clique) -> dict[str, int]:
    """Returns how many pods of each revision a standalone clique has, with the lost ones. Empty outside an update."""
    if not _remembers(replica):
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


def newest_revision(group: Group, revision: Revision) -> ReplicaRevision:
    """Returns what a replica of the group is built from under that revision."""
    sizes = revision.member_replicas or {}
    return tuple(
        MemberRevision(revision.current(each)[-1], sizes.get(each.name, each.replicas))
        for each in group.template.cliques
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

    first, *_ = preferred = [*_preferred(replica, group, index, newest), newest]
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


def replica_revisions(replica: Replica, group: Group, known: Mapping[int, ReplicaRevision]) -> dict[str, str]:
    """Returns a group's `status.replicaRevisions` with the `known` replicas brought up to date."""
    if not _remembers(replica):
        return {}
    by_revision: dict[ReplicaRevision, list[int]] = {}
    for index, found in sorted({**_remembered_replicas(replica, group), **known}.items()):
        if group.is_desired(index):
            by_revision.setdefault(found, []).append(index)
    return {
        ",".join(f"{each.template_hash}/{each.replicas}" for each in found): format_ranges(indices)
        for found, indices in by_revision.items()
    }


def _remembers(replica: Replica) -> bool:
    return replica.pcs.is_updating and not replica.pcs.updates_on_delete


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


def _preferred(
    replica: Replica, group: Group, index: int, newest: ReplicaRevision
) -> Iterator[ReplicaRevision]:
    """Yields the revisions that a group replica with missing members may have, the likeliest first."""
    if not _remembers(replica):
        return
    if is_of_this_update(replica, replica.assignment.listing(group.template, index)):
        yield newest  # A Coherent step has moved it.
    if remembered := _remembered_replicas(replica, group).get(index):
        yield remembered
    if index in group.indices and (stable := scale_out_revision(replica)):
        yield newest_revision(group, stable)


def _remembered_replicas(replica: Replica, group: Group) -> dict[int, ReplicaRevision]:
    if group.live is None:
        return {}
    status = group.live.status
    if not status.replica_revisions:
        name, progress = status.current_pod_clique_set_generation_hash, status.update_progress
        announced = replica.pcs.status.current_generation_hash
        if progress and progress.update_ended_at and progress.pod_clique_set_generation_hash == announced:
            name = announced  # Under OnDelete its PodCliques took this revision, although old pods are left.
        reached = revision_named(replica.snapshot, replica.pcs, name)
        # Where there are gaps, the index does not tell a lost replica from a new one. Then old is the safer guess.
        count = (status.accepted_replicas or status.replicas) if group.index_record is None else group.size
        return dict.fromkeys(group.indices[:count], newest_revision(group, reached)) if reached else {}
    found: dict[int, ReplicaRevision] = {}
    limit = max([*group.indices[-1:], *group.surge_indices], default=-1) + 1
    for key, ranges in status.replica_revisions.items():
        parts = (part.rpartition("/") for part in key.split(","))
        members = tuple(
            MemberRevision(template_hash, number(replicas, 1)) for template_hash, _, replicas in parts
        )
        if len(members) == len(group.template.cliques):
            found |= dict.fromkeys(parse_ranges(ranges, limit), members)
    return found
