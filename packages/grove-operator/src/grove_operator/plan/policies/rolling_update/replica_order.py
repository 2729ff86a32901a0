"""The update of a set: when it begins, which replica is updated next, and when it has ended."""

from copy import copy
from itertools import islice

from grove_operator.model import digests
from grove_operator.model.cache import ORPHANS
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.statuses import ReplicaProgress, SetProgress
from grove_operator.model.times import timestamp
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.health import health_of, is_serving, reported_ready_pods
from grove_operator.plan.layout.index_ranges import format_ranges
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.joining import awaits_room
from grove_operator.plan.layout.misplaced import scattered_scopes
from grove_operator.plan.layout.repacking import choose_domains
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, revision_named
from grove_operator.plan.layout.unit_revisions import has_old, is_old
from grove_operator.plan.layout.units import is_at_partition
from grove_operator.plan.layout.update_mode import awaits_hold, is_undisturbed
from grove_operator.plan.layout.update_state import has_reconciled_edit, pause_reason
from grove_operator.plan.policies.gang_termination import BREACHED
from grove_operator.plan.policies.rolling_update.canary import (
    has_partitions,
    replicas_to_hold,
    why_held,
    why_roles_change,
)

_ON_DELETE = "OnDelete"


def next_progress(replicas: DesiredReplicas, revision: Revision, now: float) -> SetProgress | None:
    """Decides whether the set's update begins or ends, and which replica is updated next.

    It returns the set's next `updateProgress` without its counts and messages, or None for a set that has never
    been updated. The decision takes effect when the set's status is written.
    """
    snapshot, pcs = replicas.snapshot, replicas.pcs
    before = pcs.status.update_progress
    # A replica that is disrupted already stays selected through a second edit.
    selected = (
        before.currently_updating[0] if before and pcs.is_updating and before.currently_updating else None
    )
    if _begins(pcs, replicas, revision, was_on_delete=before is not None and before.strategy == _ON_DELETE):
        started_from = (
            before.from_generation_hash
            if before and _goes_on(replicas, revision, before)
            else pcs.status.current_generation_hash
        )
        progress, may_end = (
            SetProgress(
                update_started_at=timestamp(now),
                from_generation_hash=started_from,
                held_replicas=pcs.held_replicas,
            ),
            False,
        )
    elif before:
        progress, may_end = copy(before), has_reconciled_edit(snapshot, pcs, revision)
        progress.currently_updating = () if pcs.is_updating else before.currently_updating
    else:
        return None

    progress.strategy = _ON_DELETE if pcs.updates_on_delete else ""
    if pcs.updates_on_delete:
        progress.update_ended_at = progress.update_ended_at or timestamp(now)
    if progress.update_ended_at:
        progress.held_replicas, progress.target_domains = "", {}
        return progress

    replica = replicas.get(selected.replica_index) if selected else None
    if (
        selected
        and replica
        and not (_is_done(replica, revision) or _is_held_after_all(replicas, replica, revision, progress))
    ):
        # The domains of an earlier edit may be of another level.
        if pcs.status.current_generation_hash == revision.generation_hash:
            progress.target_domains = choose_domains(replica)
        progress.currently_updating = (
            ReplicaProgress(replica_index=replica.index, update_started_at=selected.update_started_at),
        )
        progress.held_replicas = format_ranges(replicas_to_hold(replicas, revision, progress))
        return progress
    # A partition may leave pods outside their domain. Without its record they would look as if none was chosen yet.
    if not has_partitions(replicas.template):
        progress.target_domains = {}
    held = replicas_to_hold(replicas, revision, progress)
    progress.held_replicas = format_ranges(held)
    waiting = [each for each in replicas if each.index not in held and not _is_done(each, revision)]
    # Right after an edit every replica is behind, if only in its status. Those with old pods are known at once.
    candidates = waiting if may_end else [replica for replica in waiting if _has_work(replica, revision)]
    if candidates and not pause_reason(snapshot, pcs):
        index = min(candidates, key=_update_order).index
        progress.currently_updating = (
            ReplicaProgress(replica_index=index, update_started_at=timestamp(now)),
        )
    elif may_end and not waiting and not _is_paused_while_idle(replicas, progress, revision):
        # A replica that was held until now has yet to be given its new roles.
        is_open = (
            held
            or pcs.held_replicas
            or why_held(replicas, revision, progress)
            or why_roles_change(replicas, revision, now)
        )
        progress.update_ended_at = "" if is_open else timestamp(now)
    return progress


def _begins(pcs: PodCliqueSet, replicas: DesiredReplicas, revision: Revision, *, was_on_delete: bool) -> bool:
    """Says whether an update begins.

    That takes evidence of a template change: a label that merely looks old restarts nothing.
    """
    announced = pcs.status.current_generation_hash
    if not announced:  # New, or restored from a backup without its status.
        return any(
            _shows_earlier_template(replica, clique, revision)
            for replica in replicas
            for clique in replica.cliques()
        )
    if announced != revision.generation_hash:
        return True
    return was_on_delete and not pcs.updates_on_delete and any(has_old(r, revision) for r in replicas)


def _goes_on(replicas: DesiredReplicas, revision: Revision, before: SetProgress) -> bool:
    """Says whether an update that begins continues the one before, and so keeps its old revision.

    Under OnDelete an update is reported as ended at once, although its old pods are still there.
    """
    snapshot, pcs = replicas.snapshot, replicas.pcs
    if pcs.is_updating or any(map(_has_untried_role, replicas if pcs.updates_on_delete else ())):
        return True
    if before.strategy != _ON_DELETE:
        return False
    if pcs.status.current_generation_hash == revision.generation_hash:
        return True  # Only the strategy has changed.
    stable = revision_named(snapshot, pcs, before.from_generation_hash)
    announced = revision_named(snapshot, pcs, pcs.status.current_generation_hash)
    if stable is None or announced is None:
        return False
    # A pod that is left of one role must not make a revision the old one which another role has long since left.
    has_old_pods: dict[str, bool] = {}
    for replica in replicas:
        for clique in replica.cliques():
            name, health = clique.template.name, health_of(replica, clique)
            if health.active and (old := set(stable.labels_of(name)).difference(announced.labels_of(name))):
                has_old_pods[name] = has_old_pods.get(name, False) or health.having(old) > 0
    is_undo = stable.generation_hash == revision.generation_hash
    return any(has_old_pods.values()) and (is_undo or all(has_old_pods.values()))


def _shows_earlier_template(replica: Replica, clique: Clique, revision: Revision) -> bool:
    """Says whether Grove has built a clique, or a restored pod that it has yet to adopt, from another template."""
    if clique.live and digests.is_ours(clique.live.template_hash) and is_old(replica, clique, revision):
        return True
    orphans = replica.cache.pods.find(ORPHANS, (replica.pcs.namespace, clique.name))
    return any(
        pod.active
        and digests.is_ours(pod.template_hash)
        and pod.template_hash not in revision.current(clique.template)
        for pod in orphans
    )


def _has_untried_role(replica: Replica) -> bool:
    """Says whether an added role has yet to be ready. While it counts as added, its failure terminates nothing."""
    return bool(replica.roles.added) and any(
        clique.live and clique.needed and not clique.live.status.has_been_ready
        for clique in replica.cliques()
        if clique.role in replica.roles.added
    )


def _is_paused_while_idle(replicas: DesiredReplicas, progress: SetProgress, revision: Revision) -> bool:
    """Says whether a paused update only looks finished because something has no pods now.

    The update must not end then, or what wakes up would get the template that the pause holds back.
    """
    if not replicas.pcs.is_paused or progress.from_generation_hash in ("", revision.generation_hash):
        return False
    return not replicas or any(
        any(not clique.size for clique in replica.cliques())
        or any(not group.size for group in replica.groups.values())
        for replica in replicas
    )


def _is_done(replica: Replica, revision: Revision) -> bool:
    """Says whether a replica is updated as far as its partitions let it be, and serves.

    If it did not have to serve, a broken template would spread to the next.
    """

    def has_finished(component: Component) -> bool:
        live = component.live
        if component.is_removed or awaits_room(replica, component):
            return True
        if live is None or live.is_updating:
            return False
        if (
            live.status.current_pod_clique_set_generation_hash != revision.generation_hash
            and not is_at_partition(replica, component, revision)
        ):
            return False
        if isinstance(component, Group):
            return _has_serving_minimum(replica, component)
        return is_serving(replica, [component], reported_ready_pods)

    return all(map(has_finished, replica.components())) and not _has_work(replica, revision)


def _is_held_after_all(
    replicas: DesiredReplicas, selected: Replica, revision: Revision, progress: SetProgress
) -> bool:
    """Says whether the selected replica gives up its turn, because it is undisturbed and a partition is to keep it.

    That is decided only while it takes no step: until an edit is announced, or once all keys have seen the partition.
    """
    snapshot, pcs = replicas.snapshot, replicas.pcs
    if pcs.status.current_generation_hash != revision.generation_hash:
        may_be_held = (pcs.partition or pcs.is_paused) and is_undisturbed(selected)
    else:
        may_be_held = has_reconciled_edit(snapshot, pcs, revision) and awaits_hold(selected, revision)
    return bool(may_be_held) and selected.index in replicas_to_hold(replicas, revision, progress)


def _has_work(replica: Replica, revision: Revision) -> bool:
    """Says whether the replica has old units that no partition of its own keeps."""
    held = {each.role for each in replica.components() if is_at_partition(replica, each, revision)}
    return bool(scattered_scopes(replica)) or any(
        is_old(replica, clique, revision) for clique in replica.cliques() if clique.role not in held
    )


def _has_serving_minimum(replica: Replica, group: Group) -> bool:
    serving = (
        i for i in group.indices if is_serving(replica, replica.members(group, i), reported_ready_pods)
    )
    return len(list(islice(serving, group.needed))) == group.needed


def _update_order(replica: Replica) -> tuple[bool, bool, int]:
    """Returns a sort key that puts the replicas with the least to lose first: unscheduled ones, then breached ones."""
    is_scheduled = any(health_of(replica, clique).scheduled for clique in replica.cliques())
    children = (
        *(clique.live for clique in replica.standalones()),
        *(group.live for group in replica.groups.values()),
    )
    is_sound = not any(live and live.status.is_true(BREACHED) for live in children)
    return is_scheduled, is_sound, replica.index
