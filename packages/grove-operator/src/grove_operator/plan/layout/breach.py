"""Whether a clique is below `minAvailable` through a failure, as opposed to a first load or an update.

A pod that is not Ready is one of three things. It is *loading* while it is scheduled and has neither been Ready nor
restarted. It is *untried* if an update has brought it and it has never been Ready. Otherwise it has *failed*.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from grove_operator.model.records import Pod
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import health_of, suffix_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import is_of_revision
from grove_operator.plan.layout.revisions import Revision, announced_revision, stable_revision
from grove_operator.plan.layout.unit_revisions import (
    has_old,
    is_old,
    live_revision,
    missing_pod_hashes,
    revision_for,
    size_before_scale_out,
)
from grove_operator.plan.layout.update_state import pause_reason, remembers_revisions


class Shortage(NamedTuple):
    """How many more ready pods a clique needs, and the pods that could provide them."""

    lacking: int = 0
    loading: Sequence[Pod] = ()
    once_ready: Sequence[Pod] = ()
    """The failed pods that have been Ready."""
    untried: Sequence[Pod] = ()
    """The pods of an update that are loading. `lacking` leaves them out, but their peers may be waiting for them."""

    @property
    def is_failure(self) -> bool:
        """It would remain even if every pod that is loading became Ready."""
        return self.lacking > len(self.loading)


def is_breached(replica: Replica, clique: Clique) -> bool:
    """Says whether a clique has fewer than `minAvailable` pods that are Ready or loading, for whatever reason."""
    health = health_of(replica, clique)
    lacking = clique.min_available - health.ready
    return clique.size > 0 and _shortage(clique, lacking, health.unready).is_failure


def shortage_of(replica: Replica, clique: Clique) -> Shortage:
    """Returns what a clique lacks, leaving out whatever an update has taken down or has not got Ready yet."""
    health, needed = health_of(replica, clique), clique.min_available
    if not clique.size or health.ready >= needed:
        return Shortage()
    needed = clique.established_minimum
    unready = [pod for pod in health.unready if not pod.is_surge]
    if clique.group:
        if _is_untried_replica(replica, clique.group, clique.group_replica):
            return Shortage()
        return _shortage(clique, needed - health.ready, unready)
    new = {
        pod.uid: pod
        for pod in unready
        if not was_ready(clique, pod) and _is_new_hash(replica, clique, pod.template_hash)
    }
    untried = len(new) + _taken_down(replica, clique, len(new))
    # Untried pods must not hide that every other pod has failed.
    needed = max(needed - untried, int(untried < size_before_scale_out(replica, clique)))
    shortage = _shortage(clique, needed - health.ready, (pod for pod in unready if pod.uid not in new))
    return shortage._replace(untried=[pod for pod in new.values() if _is_loading(clique, pod)])


def loading_pods(replica: Replica, clique: Clique) -> list[Pod]:
    """Returns the clique's pods that are loading, including those that an update has brought."""
    return [pod for pod in health_of(replica, clique).unready if _is_loading(clique, pod)]


def pods_once_ready(replica: Replica, clique: Clique) -> list[str]:
    """Returns the name suffixes of the clique's active pods that are Ready or have been."""
    health = health_of(replica, clique)
    return [*health.ready_suffixes, *(suffix_of(pod) for pod in health.unready if was_ready(clique, pod))]


def has_been_ready(replica: Replica, clique: Clique) -> bool:
    """Says whether `minAvailable` of the PodClique's pods have ever been Ready."""
    return clique.live is not None and (
        clique.live.status.has_been_ready or len(pods_once_ready(replica, clique)) >= clique.min_available
    )


def is_untried_under_on_delete(replica: Replica, group: Group, index: int) -> bool:
    """Says whether a group replica is down only for pods of a new template that have never been Ready.

    While old units are left, terminating the set replica for it would give all of those the new template too.
    """
    if not replica.pcs.updates_on_delete or (revision := _revision(replica)) is None:
        return False
    return _has_old(replica, revision) and all(
        pod.template_hash in revision.current(member.template) and not was_ready(member, pod)
        for member in replica.members(group, index)
        for pod in health_of(replica, member).unready
    )


def _shortage(clique: Clique, lacking: int, unready: Iterable[Pod]) -> Shortage:
    if lacking <= 0:
        return Shortage()
    loading, once_ready = [], []
    for pod in unready:
        if was_ready(clique, pod):
            once_ready.append(pod)
        elif _is_loading(clique, pod):
            loading.append(pod)
    return Shortage(lacking, loading, once_ready)


def _is_loading(clique: Clique, pod: Pod) -> bool:
    return pod.scheduled and not pod.unhealthy and not was_ready(clique, pod)


def was_ready(clique: Clique, pod: Pod) -> bool:
    """Says whether a pod is Ready or has been.

    Its own status shows that until its containers restart, and the clique's status remembers it beyond that.
    """
    return pod.was_ready or is_listed_as_once_ready(clique, pod)


def is_listed_as_once_ready(clique: Clique, pod: Pod) -> bool:
    """Says whether the clique's status lists the pod as one that is Ready or has been."""
    return clique.live is not None and suffix_of(pod) in _suffixes(clique.live.status.pods_once_ready)


@lru_cache(maxsize=16)
def _suffixes(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _is_new_hash(replica: Replica, clique: Clique, template_hash: str) -> bool:
    """Says whether an unfinished update is why a standalone clique has pods of this template hash."""
    live, revision = clique.live, _revision(replica)
    if live is None or clique.is_removed:
        return False
    is_newest = template_hash == live.template_hash
    if replica.pcs.updates_on_delete:
        if clique.role in replica.roles.added and not live.status.has_been_ready:
            return True
        return is_newest and revision is not None and _has_old(replica, revision)
    if not replica.pcs.is_updating:
        return False
    has_finished = replica.memoized(
        (_is_new_hash, clique.name),
        lambda: not live.is_updating and revision is not None and not is_old(replica, clique, revision),
    )
    if has_finished and live.status.has_been_ready:
        return False
    if (origin := stable_revision(replica.snapshot, replica.pcs)) is None:
        return is_newest
    # An update that is undone brings back the template from which it started.
    is_added = clique.role in replica.roles.added
    return (
        is_added or template_hash not in origin.current(clique.template) or (is_newest and live.is_updating)
    )


def _taken_down(replica: Replica, clique: Clique, untried: int) -> int:
    """Counts the missing pods of a standalone clique that come back with an update's template."""
    missing = missing_pod_hashes(replica, clique)
    new = sum(_is_new_hash(replica, clique, each) for each in missing)
    if not (clique.live and clique.live.is_updating) or pause_reason(replica.snapshot, replica.pcs):
        return new
    # A pod that the update has deleted is missing like any other. The update's budget says how many those can be.
    config = clique.template.rolling_update.at(size_before_scale_out(replica, clique.whole or clique))
    budget = max(config.max_unavailable, clique.needed if replica.pcs.is_coherent else 0)
    return max(new, min(len(missing), budget - untried))


def _is_untried_replica(replica: Replica, group: Group, index: int) -> bool:
    """Says whether an unfinished update has brought this group replica, and it has never been Ready."""
    if group.is_removed or not (remembers_revisions(replica) or group.role in replica.roles.added):
        return False
    members, revision, origin = (
        replica.members(group, index),
        _revision(replica),
        stable_revision(replica.snapshot, replica.pcs),
    )
    if all(has_been_ready(replica, member) for member in members if member.needed):
        return False
    own = revision_for(replica, group, members, revision) if revision else live_revision(members)
    if own is None:
        return True

    is_newest = revision is None or is_of_revision(group, own, revision)
    if origin is None:
        return is_newest
    return not is_of_revision(group, own, origin) or (
        is_newest and group.live is not None and group.live.is_updating
    )


def _has_old(replica: Replica, revision: Revision) -> bool:
    return replica.memoized(has_old, lambda: has_old(replica, revision))


def _revision(replica: Replica) -> Revision | None:
    return replica.memoized(
        announced_revision, lambda: announced_revision(replica.snapshot, replica.pcs, replica.template)
    )
