"""Which revision each unit has. A unit keeps its revision, through lost pods and recreations, until an update moves it.

A unit that exists shows its revision in its labels. To remember the others, a standalone clique counts its pods by
revision in `status.podTemplateHashes`, and a group lists its replicas in `status.replicaRevisions`. Those fields exist
only during an update. Before it, every unit has the revision that the status names as reached.

Under OnDelete nothing is remembered, because there a deleted unit is meant to come back new.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, islice

import msgspec

from grove_api import labels
from grove_operator.model.records import Pod, PodClique
from grove_operator.model.shape import Role
from grove_operator.model.template import CliqueTemplate
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.misplaced import misplaced_pods, scattered_scopes
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import (
    MemberRevision,
    ReplicaRevision,
    is_of_revision,
    likely_revisions,
    newest_revision,
    updates_in_place,
)
from grove_operator.plan.layout.revisions import Revision, history, read_revision
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.update_state import remembers_revisions


def is_old(replica: Replica, clique: Clique, revision: Revision) -> bool:
    """Says whether a clique has a pod that an update has to replace, or would create one.

    A member of another size is old too, and so is one whose group has other members now.
    """
    if clique.live is None or clique.is_removed:
        return False
    current, health = revision.current(clique.template), health_of(replica, clique)
    if clique.live.template_hash not in current or health.having(current) < health.active:
        return True
    if misplaced_pods(replica, clique):
        return True
    if clique.group:
        return clique.has_old_members or applied_size(clique.live) not in (None, clique.template.replicas)
    return any(each not in current for each in missing_pod_hashes(replica, clique))


def is_old_pod(replica: Replica, clique: Clique, pod: Pod, revision: Revision) -> bool:
    """Says whether an update has to replace this pod of a standalone clique."""
    return not clique.is_removed and (
        pod.template_hash not in revision.current(clique.template)
        or pod.uid in misplaced_pods(replica, clique)
    )


def has_old(replica: Replica, revision: Revision) -> bool:
    """Says whether an update has anything to replace in the replica, whatever the partitions say."""
    return bool(scattered_scopes(replica)) or any(
        is_old(replica, each, revision) for each in replica.cliques()
    )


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


def size_before_scale_out(replica: Replica, clique: Clique) -> int:
    """Returns a standalone clique's size without the pods that a scale-out has yet to create.

    Only during an update can those be told from lost pods, so otherwise this is its size.
    """
    if not remembers_revisions(replica):
        return clique.size
    return min(clique.size, health_of(replica, clique).active + len(missing_pod_hashes(replica, clique)))


def pod_hashes(replica: Replica, clique: Clique) -> dict[str, int]:
    """Returns how many pods of each revision a standalone clique has, with the lost ones. Empty outside an update."""
    if not remembers_revisions(replica):
        return {}
    return dict(health_of(replica, clique).hashes + Counter(missing_pod_hashes(replica, clique)))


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
        return [each.name for each in candidate] == [each.template.name for each in members] and all(
            ours.replicas == theirs.replicas if is_on_delete else ours == theirs
            for ours, theirs in zip(existing, candidate, strict=True)
            if ours
        )

    first, *_ = likely = [each or newest for each in (*likely_revisions(replica, group, index), None)]
    stored = reversed(history(replica.snapshot, replica.pcs)) if any(existing) else ()
    earlier = (newest_revision(group, read_revision(each)) for each in stored)
    chosen = {each.name: each for each in next(filter(agrees, chain(likely, earlier)), first)}

    def of_missing(template: CliqueTemplate) -> MemberRevision:
        new = MemberRevision(template.name, revision.current(template)[-1], template.replicas)
        found = chosen.get(template.name, new)
        return new._replace(replicas=found.replicas) if is_on_delete else found

    return tuple(ours or of_missing(member.template) for ours, member in zip(existing, members, strict=True))


def has_revision(replica: Replica, group: Group, members: Sequence[Clique], revision: Revision) -> bool:
    """Says whether a group replica is of this revision.

    Its pods decide, because OnDelete has given the newest template to PodCliques whose pods it has left as they were.
    """
    running = {member.template.name: health_of(replica, member).hashes for member in members}
    own = tuple(
        each._replace(template_hash=next(iter(hashes)))
        if len(hashes := running.get(each.name, ())) == 1
        else each
        for each in revision_for(replica, group, members, revision)
    )
    return is_of_revision(group, own, revision)


def roles_updated_since(replica: Replica, stable: Revision | None, ignored: Collection[Role] = ()) -> int:
    """Returns how many of a set replica's roles have a unit, even a lost one, that is not of the `stable` revision."""
    if stable is None:
        return 0
    return sum(
        not {*health_of(replica, clique).hashes, *missing_pod_hashes(replica, clique)}
        <= set(stable.labels_of(clique.template.name))
        for clique in replica.standalones()
        if clique.role not in ignored
    ) + sum(
        not all(has_revision(replica, group, replica.members(group, each), stable) for each in group.indices)
        for group in replica.groups.values()
        if group.role not in ignored
    )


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
    template, applied = member.template, applied_size(member.live)
    return MemberRevision(
        template.name, member.live.template_hash, template.replicas if applied is None else applied
    )
