"""A set's update: when it begins, which replica has the turn, and when it has ended."""

from itertools import islice

from grove_operator.model import digests
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.template import Json
from grove_operator.model.times import timestamp
from grove_operator.plan.disruption.rate_limit import holds_updates
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.replica import Group, Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.policies.rolling_update.scaling_group import is_serving
from grove_operator.plan.policies.rolling_update.standalone_clique import is_old

_ON_DELETE = "OnDelete"


def advance(
    pcs: PodCliqueSet, replicas: DesiredReplicas, revision: Revision, now: float, *, may_end: bool
) -> Json:
    """The set's next `updateProgress`, without its counts and messages. Empty if it has never been updated."""
    progress, started = dict(pcs.progress), {"updateStartedAt": timestamp(now)}
    # The replica that is disrupted already keeps its turn through a second edit.
    turn: list[Json] = (progress.pop("currentlyUpdating", None) or [])[:1] if pcs.is_updating else []
    was_on_delete = progress.pop("strategy", None) == _ON_DELETE
    if _begins(pcs, replicas, revision, was_on_delete=was_on_delete):
        progress, may_end = started, False
    if not progress:
        return progress
    if pcs.updates_on_delete:
        return {"updateEndedAt": timestamp(now), **progress, "strategy": _ON_DELETE}
    if "updateEndedAt" in progress:
        return progress

    holder = replicas.get(turn[0]["replicaIndex"]) if turn else None
    if holder and not _is_done(holder, revision):
        return progress | {"currentlyUpdating": [{k: v for k, v in turn[0].items() if k != "updateEndedAt"}]}
    waiting = [replica for replica in replicas if not _is_done(replica, revision)]
    # Right after an edit every replica is behind, if only in its status. Those with old pods are known at once.
    candidates = waiting if may_end else [replica for replica in waiting if has_old(replica, revision)]
    if candidates and not holds_updates(candidates[0].snapshot, pcs):
        return progress | {
            "currentlyUpdating": [{"replicaIndex": min(candidates, key=_stakes).index, **started}]
        }
    return progress | {"updateEndedAt": timestamp(now)} if may_end and not waiting else progress


def _begins(pcs: PodCliqueSet, replicas: DesiredReplicas, revision: Revision, *, was_on_delete: bool) -> bool:
    """Only evidence of a template change starts an update: a label that merely looks old restarts nothing."""
    announced = pcs.status.get("currentGenerationHash")
    if announced is None:  # New, or restored from a backup without its status.
        cliques = (
            clique
            for replica in replicas
            for clique in replica.cliques()
            if is_old(replica, clique, revision)
        )
        return any(clique.live and digests.is_ours(clique.live.template_hash) for clique in cliques)
    if announced != revision.generation_hash:
        return True
    return was_on_delete and not pcs.updates_on_delete and any(has_old(r, revision) for r in replicas)


def has_old(replica: Replica, revision: Revision) -> bool:
    return any(is_old(replica, clique, revision) for clique in replica.cliques())


def _is_done(replica: Replica, revision: Revision) -> bool:
    """It takes availability too, or a broken template would move on to the next replica."""

    def has_finished(live: Object | None) -> bool:
        reached = live.status.get("currentPodCliqueSetGenerationHash") if live else None
        return live is not None and not live.is_updating and reached == revision.generation_hash

    return (
        all(has_finished(clique.live) and is_serving(replica, clique) for clique in replica.standalones())
        and all(has_finished(group.live) and _is_serving(replica, group) for group in replica.groups.values())
        and not has_old(replica, revision)
    )


def _is_serving(replica: Replica, group: Group) -> bool:
    serving = (i for i in range(group.size) if all(is_serving(replica, m) for m in replica.members(group, i)))
    return len(list(islice(serving, group.needed))) == group.needed


def _stakes(replica: Replica) -> tuple[bool, bool, int]:
    """Those with the least to lose go first."""
    is_scheduled = any(health_of(replica.snapshot, clique.live).scheduled for clique in replica.cliques())
    children = (
        *(clique.live for clique in replica.standalones()),
        *(group.live for group in replica.groups.values()),
    )
    is_sound = not any(
        live and live.condition("MinAvailableBreached").get("status") == "True" for live in children
    )
    return is_scheduled, is_sound, replica.index
