"""`maxSurge`: extra pods or group replicas that serve while an update replaces the ordinary ones.

A surge unit has an index beyond its component's size, so the ordinary units keep their indices and host names. A
surge pod has a label that says so. A group's surge replicas are listed in its `status.spareReplicaIndices`.
"""

from collections.abc import Collection, Sequence

from grove_api import kinds
from grove_operator.model.actions import BATCH, Cause, Patch
from grove_operator.model.records import Pod, PodClique, ScalingGroup
from grove_operator.model.template import RollingUpdateConfig
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.indices import lowest_free
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.units import K, Unit
from grove_operator.plan.policies.pod_diff import PodDiff, diff_pods


def to_add(existing: int, blocked: int, config: RollingUpdateConfig) -> int:
    """Returns how many surge units to add, when `blocked` old units cannot be replaced yet."""
    return max(0, min(config.max_surge, blocked) - existing)


def to_remove(units: Sequence[Unit[K]], *, are_needed: bool, must_make_room: bool) -> list[K]:
    """Returns the surge units to remove once no ordinary unit is left to replace.

    A surge unit that has started stays while an ordinary unit is unavailable, even through a failed probe. If an
    ordinary unit cannot start, a surge unit may have the room or quota that it lacks, so one is removed anyway.
    """
    unneeded = [unit.key for unit in units if not are_needed or not unit.has_started]
    return unneeded or [unit.key for unit in units[:1] if must_make_room]


def add_surge_pods(
    diff: PodDiff, replica: Replica, clique: Clique, live: PodClique, pods: list[Pod], more: int, now: float
) -> float | None:
    """Adds a standalone clique's surge `pods`, and `more` new ones, to the diff of its ordinary pods.

    It returns the time at which a failed surge pod may be created again.
    """
    size = 0 if replica.pcs.is_suspended else len({pod.index for pod in pods if pod.active}) + more
    reserved = {*range(clique.size), *(pod.index for pod in diff.keep + diff.delete)}
    surge = diff_pods(
        pods, size, are_ranks=False, template_hash=live.template_hash, now=now, reserved=reserved
    )
    diff.keep += surge.keep
    diff.delete += surge.delete
    diff.create += surge.create
    return surge.requeue_time


def record_surge_replicas(
    group: Group, live: ScalingGroup, more: int, remove: Collection[int]
) -> Patch | None:
    """Returns the status patch that removes and adds surge replicas of a group, if anything changes."""
    indices = [index for index in group.surge_indices if index not in remove]
    if more:
        # An index below `minAvailable` would put the surge replica into the base gang.
        taken = {*range(group.template.min_available), *group.indices, *indices}
        indices += lowest_free(taken, min(BATCH, more))
    if tuple(indices) == live.status.spare_replica_indices:
        return None
    body = {"status": {"spareReplicaIndices": indices or None}}
    return Patch(
        resource=kinds.GROUP,
        cause=Cause(live, "ERR_RECORD_SPARES"),
        record=live,
        body=body,
        subresource="status",
    )
