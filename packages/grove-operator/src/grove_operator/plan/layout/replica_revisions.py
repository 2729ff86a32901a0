"""Which revision a group replica has while it has no PodCliques to show that, and which one a scale-out gets."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grove_operator.model.decoding.metadata import number
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.index_ranges import format_ranges, parse_ranges
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, revision_named
from grove_operator.plan.layout.update_state import STALLED, UPDATING, is_of_this_update


class MemberRevision(NamedTuple):
    template_hash: str
    replicas: int


ReplicaRevision = tuple[MemberRevision, ...]
"""What a group replica is built from: one entry for each member, in the template's order."""


def scale_out_revision(replica: Replica) -> Revision | None:
    """Returns the revision that new units get while the update is paused or past its deadline. Otherwise None."""
    pcs, progress = replica.pcs, replica.pcs.status.update_progress
    is_stopped = pcs.is_paused or pcs.status.condition(UPDATING).reason == STALLED
    if progress is None or not is_stopped or not remembers_revisions(replica):
        return None
    return revision_named(replica.snapshot, pcs, progress.from_generation_hash)


def updates_in_place(replica: Replica) -> bool:
    """Says whether members without pods simply take the newest template, as those of a suspended set do."""
    return replica.pcs.is_suspended and scale_out_revision(replica) is None


def newest_revision(group: Group, revision: Revision) -> ReplicaRevision:
    """Returns what a replica of the group is built from under that revision."""
    sizes = revision.member_replicas or {}
    return tuple(
        MemberRevision(revision.current(each)[-1], sizes.get(each.name, each.replicas))
        for each in group.template.cliques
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
        ",".join(f"{each.template_hash}/{each.replicas}" for each in found): format_ranges(indices)
        for found, indices in by_revision.items()
    }


def remembers_revisions(replica: Replica) -> bool:
    return replica.pcs.is_updating and not replica.pcs.updates_on_delete


def likely_revisions(
    replica: Replica, group: Group, index: int, newest: ReplicaRevision
) -> Iterator[ReplicaRevision]:
    """Yields the revisions that a group replica with missing members may have, the likeliest first."""
    if not remembers_revisions(replica):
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
