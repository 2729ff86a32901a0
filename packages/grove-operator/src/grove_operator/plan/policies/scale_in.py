"""Which pods go when a clique is scaled in, and which replicas when a scaling group is.

A set makes its choice in `DesiredReplicas`.
"""

from collections.abc import Collection, Container, Sequence
from heapq import nlargest

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Patch, Plan
from grove_operator.model.records import Pod, ScalingGroup
from grove_operator.plan.children.adoption import adopt_pods
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.gangs import labelled
from grove_operator.plan.layout.index_ranges import SortedIndices, format_ranges
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.owner_mapping import cliques_with_orphans
from grove_operator.plan.layout.partition import partition_of
from grove_operator.plan.layout.removal_order import most_useful, of_group_replica
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import announced_revision
from grove_operator.plan.layout.unit_revisions import is_old
from grove_operator.plan.layout.units import is_stable


def choose_group_replicas(plan: Plan, replica: Replica) -> bool:
    """Chooses which replicas each group keeps, and records that on the group where it leaves gaps.

    The other keys learn of a choice only from that record. Until it is written, the group therefore keeps all of its
    replicas in this plan. The result says whether that is so for any group, whose gangs must then be laid out again.
    """
    keeps_all = False
    for group in replica.groups.values():
        if group.live is None:
            continue
        existing = replica_indices(replica.snapshot, group.live, kinds.CLIQUE)
        others = existing.difference(group.indices, group.surge_indices) if group.size else ()
        if others and _adopt_pods(plan, replica, group.live):
            is_recorded = False
        else:
            chosen = _most_useful(replica, group, others) if others else group.indices
            plan.add(_record(replica, group, group.live, chosen))
            is_recorded = not others or list(chosen) == list(group.indices)
        if not is_recorded:
            group.indices = SortedIndices(sorted((*group.indices, *others)))
            group.size, keeps_all = len(group.indices), True
    return keeps_all


def _adopt_pods(plan: Plan, replica: Replica, live: ScalingGroup) -> bool:
    """Adopts the group's restored pods, and returns whether it has any. Until then all its replicas look alike."""
    before = len(plan.actions)
    for member in cliques_with_orphans(replica.snapshot, replica.pcs):
        if member.owner == live.uid:
            adopt_pods(plan, replica.snapshot, replica.pcs, member)
    return len(plan.actions) > before


def _most_useful(replica: Replica, group: Group, others: Collection[int]) -> list[int]:
    """Returns the group replicas that a scale-in keeps.

    Among equals the recorded replicas stay. Those are the lowest, unless the others were surge replicas.
    """
    ranks = {index: of_group_replica(replica, group, index) for index in (*group.indices, *sorted(others))}
    partition, old = partition_of(replica, group), {}
    if partition and (revision := announced_revision(replica.snapshot, replica.pcs, replica.template)):
        for index in ranks:
            members = replica.members(group, index)
            if any(is_old(replica, member, revision) for member in members):
                old[index] = int(not is_stable(replica, group, members))
    return sorted(most_useful(group.size, ranks, old, partition))


def _record(replica: Replica, group: Group, live: ScalingGroup, indices: Sequence[int]) -> Patch | None:
    """Returns the patch that lists a group's replicas in its annotation, or removes that once it is not needed.

    It is needed while there are gaps, and until the last replica that has stood in has left the base gang.
    """
    is_needed = bool(indices) and indices[-1] >= len(indices)
    if group.index_record is not None and not is_needed:
        in_base = labelled(replica, group, replica.base_name)
        is_needed = any(index >= group.template.min_available for index in in_base)
    record = format_ranges(indices) if is_needed else None
    if record == group.index_record:
        return None
    return Patch(
        resource=kinds.GROUP,
        cause=Cause(live, "ERR_RECORD_REPLICA_INDICES"),
        record=live,
        body={"metadata": {"annotations": {labels.REPLICA_INDICES: record}}},
        fails_if_dropped=True,
    )


def surplus_pods(
    pods: Collection[Pod],
    size: int,
    *,
    are_ranks: bool,
    template_hash: str,
    partition: int = 0,
    stable_hashes: Container[str] = (),
) -> tuple[list[Pod], list[Pod]]:
    """Splits a clique's active pods into those to delete and those to keep, so that at most `size` are kept.

    The pods of a group's member are the ranks of one model. Their indices must have no holes, so the highest go.
    A standalone clique loses its least useful pods, and among equally healthy ones keeps `partition` that are old.
    Pods with one of the `stable_hashes` are kept before the canary of an earlier edit.
    """
    if len(pods) <= size:
        return [], list(pods)
    old = [pod for pod in pods if pod.template_hash != template_hash]
    preferences = {pod.uid: 2 if pod.template_hash in stable_hashes else 1 for pod in old}
    kept = nlargest(partition, old, lambda pod: usefulness(template_hash, pod, preferences[pod.uid]))
    held = {pod.uid: preferences[pod.uid] for pod in kept}
    ordered = sorted(
        pods,
        key=lambda pod: (-pod.index,) if are_ranks else usefulness(template_hash, pod, held.get(pod.uid, 0)),
    )
    return ordered[: len(pods) - size], ordered[len(pods) - size :]


def usefulness(
    template_hash: str, pod: Pod, preference: int = 0
) -> tuple[bool, int, bool, int, int, bool, float, int, str]:
    """Returns a sort key that puts the pod to delete first, much as a ReplicaSet would.

    Unscheduled pods go first, then pending and unready ones, those with the lowest deletion cost, and outdated ones.
    Among equals the youngest goes, and then the one with the highest index. A partition's `preference` for a pod
    counts before its deletion cost.
    """
    phase = {"Running": 2, "Unknown": 1}.get(pod.phase, 0)
    return (
        pod.scheduled,
        phase,
        pod.ready,
        preference,
        pod.deletion_cost,
        pod.template_hash == template_hash,
        -pod.created,
        -pod.index,
        pod.name,
    )
