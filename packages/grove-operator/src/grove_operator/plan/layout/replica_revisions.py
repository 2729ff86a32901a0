"""Which revision a group replica has while it has no PodCliques to show that, and which one a scale-out gets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from grove_operator.model.decoding.metadata import number
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.index_ranges import format_ranges, parse_ranges
from grove_operator.plan.layout.partition import partition_of, stable_revision_of
from grove_operator.plan.layout.revisions import Revision, revision_named, stable_revision
from grove_operator.plan.layout.update_state import (
    STALLED,
    UPDATING,
    is_held,
    is_of_this_update,
    remembers_revisions,
)

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


class MemberRevision(NamedTuple):
    name: str
    template_hash: str
    replicas: int


ReplicaRevision = tuple[MemberRevision, ...]
"""What a group replica is built from: one entry for each member, in their order."""


def scale_out_revision(replica: Replica) -> Revision | None:
    """Returns the revision that new units get while the update is paused, past its deadline, or holds this replica."""
    pcs = replica.pcs
    is_stopped = (
        pcs.is_paused or pcs.status.condition(UPDATING).reason == STALLED or is_held(pcs, replica.index)
    )
    return stable_revision(replica.snapshot, pcs) if is_stopped and remembers_revisions(replica) else None


def updates_in_place(replica: Replica) -> bool:
    """Says whether members without pods simply take the newest template, as those of a suspended set do."""
    return (
        replica.pcs.is_suspended
        and scale_out_revision(replica) is None
        and not any(partition_of(replica, group) for group in replica.groups.values())
    )


def newest_revision(group: Group, revision: Revision) -> ReplicaRevision:
    """Returns what a replica of the group is built from under that revision."""
    if revision.shape and (sizes := revision.shape.members.get(group.template.name)):
        return tuple(MemberRevision(name, revision.hashes[name][-1], size) for name, size in sizes.items())
    return tuple(
        MemberRevision(each.name, revision.current(each)[-1], each.replicas)
        for each in group.template.cliques
    )


def is_of_revision(group: Group, own: ReplicaRevision, revision: Revision) -> bool:
    """Says whether a group replica that is built from `own` has the pods which that revision gives it."""
    if revision.shape and group.template.name not in revision.shape.members:
        return False
    theirs = newest_revision(group, revision)
    return len(own) == len(theirs) and all(
        ours.name == other.name
        and ours.template_hash in revision.labels_of(ours.name)
        and (ours.replicas == other.replicas or not revision.shape)
        for ours, other in zip(own, theirs, strict=True)
    )


def replica_revisions(replica: Replica, group: Group, known: Mapping[int, ReplicaRevision]) -> dict[str, str]:
    """Returns a group's `status.replicaRevisions` with the `known` replicas brought up to date."""
    if not remembers_revisions(replica):
        return {}
    by_revision: dict[ReplicaRevision, list[int]] = {}
    for index, found in sorted({**_remembered_replicas(replica, group), **known}.items()):
        if group.is_desired(index):
            by_revision.setdefault(found, []).append(index)
    return {
        ",".join("/".join(map(str, each)) for each in found): format_ranges(indices)
        for found, indices in by_revision.items()
    }


def likely_revisions(replica: Replica, group: Group, index: int) -> Iterator[ReplicaRevision | None]:
    """Yields the revisions that a group replica with missing members may have, the likeliest first.

    None stands for the newest.
    """
    if not remembers_revisions(replica):
        return
    if is_of_this_update(replica, replica.assignment.listing(group.template, index)):
        yield None  # A Coherent step has moved it.
    if remembered := _remembered_replicas(replica, group).get(index):
        yield remembered
    stable = scale_out_revision(replica)
    if stable is None and index in _making_up_partition(replica, group):
        stable = stable_revision_of(replica, group)
    if stable and index in group.indices and (not stable.shape or group.role in stable.shape.roles):
        yield newest_revision(group, stable)


def _making_up_partition(replica: Replica, group: Group) -> Collection[int]:
    """Returns the replicas of a scale-out that get the old revision, because fewer than the partition have it."""

    def compute() -> set[int]:
        announced = revision_named(replica.snapshot, replica.pcs, replica.pcs.status.current_generation_hash)
        if announced is None:
            return set()
        remembered = _remembered_replicas(replica, group)
        counts = Counter(remembered[index] for index in group.indices if index in remembered)
        old = sum(count for each, count in counts.items() if not is_of_revision(group, each, announced))
        new = (index for index in group.indices if index not in remembered)
        return set(islice(new, max(0, partition - old)))

    partition = partition_of(replica, group)
    return replica.memoized((_making_up_partition, group.name, group.size), compute) if partition else ()


def _remembered_replicas(replica: Replica, group: Group) -> dict[int, ReplicaRevision]:
    key = _remembered_replicas, group.name, group.size
    return replica.memoized(key, lambda: _read_replicas(replica, group))


def _read_replicas(replica: Replica, group: Group) -> dict[int, ReplicaRevision]:
    if group.live is None:
        return {}
    status = group.live.status
    if not status.replica_revisions:
        name, progress = status.current_pod_clique_set_generation_hash, status.update_progress
        announced = replica.pcs.status.current_generation_hash
        has_ended = (
            progress and progress.update_ended_at and progress.pod_clique_set_generation_hash == announced
        )
        if has_ended and not partition_of(replica, group):
            name = announced  # Under OnDelete its PodCliques took this revision, although old pods are left.
        reached = revision_named(replica.snapshot, replica.pcs, name)
        # Where there are gaps, the index does not tell a lost replica from a new one. Then old is the safer guess.
        count = (status.accepted_replicas or status.replicas) if group.index_record is None else group.size
        return dict.fromkeys(group.indices[:count], newest_revision(group, reached)) if reached else {}
    found: dict[int, ReplicaRevision] = {}
    limit = max([*group.indices[-1:], *group.surge_indices], default=-1) + 1
    for key, ranges in status.replica_revisions.items():
        parts = [part.split("/") for part in key.split(",")]
        if all(len(part) == len(MemberRevision._fields) for part in parts):
            members = tuple(MemberRevision(name, label, number(size, 1)) for name, label, size in parts)
            found |= dict.fromkeys(parse_ranges(ranges, limit), members)
    return found
