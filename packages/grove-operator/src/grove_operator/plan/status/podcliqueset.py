"""A PodCliqueSet's status."""

from collections.abc import Iterator
from typing import NamedTuple

from grove_api import kinds, labels
from grove_operator.model.actions import Plan, Report
from grove_operator.model.keys import SetUnit
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import OWNER, Snapshot
from grove_operator.model.tally import Tally
from grove_operator.model.template import Json, Template
from grove_operator.plan.children.adoption import adopt_children
from grove_operator.plan.layout.indices import WantedReplicas, replica_indices
from grove_operator.plan.layout.replica import Clique, Group, Replica
from grove_operator.plan.layout.revisions import Revision, stored_revision, unverified_cliques
from grove_operator.plan.policies.rolling_update import replica_order
from grove_operator.plan.status import coherent, progress
from grove_operator.plan.status import podclique as cliques
from grove_operator.plan.status import scaling_group as groups
from grove_operator.plan.status.fields import (
    Condition,
    error,
    errors_of,
    last_errors,
    own_errors,
    refusal_error,
    report,
)
from grove_operator.plan.status.topology import UNAVAILABLE, topology_condition, topology_notice

_AVAILABLE = "Available"
_SUSPENDED = Condition(True, "Suspended", "It is suspended, and has no pods; `grove resume` starts them")


class _Facts(NamedTuple):
    """Of one set replica."""

    is_available: bool
    converged_cliques: int
    current_groups: int
    is_updated: bool
    is_fleeting: bool


def report_set(snapshot: Snapshot, owner: PodCliqueSet, now: float) -> Report | None:
    template = owner.template
    if template is None:
        message = f"The set is left as it is until its spec is corrected: {owner.problem}"
        invalid = {"lastErrors": last_errors(snapshot, owner, [error("ERR_INVALID_SPEC", message, now)])}
        unknown = Condition(None, "InvalidSpec", message, owner.generation)
        return report(owner, invalid, {_AVAILABLE: unknown}, now, settled=True)
    if "currentGenerationHash" not in owner.status and adopt_children(Plan(), snapshot, owner, template):
        return None  # Whether an update is due can be told only from all its cliques.
    revision = stored_revision(snapshot, owner, template)
    replicas = WantedReplicas(snapshot, owner, template)
    tally = _tally(snapshot, owner, template, replicas, revision)
    available = 0 if owner.is_suspended else tally.sum(lambda facts: facts.is_available)
    children = [*snapshot.troubled(kinds.CLIQUE, owner), *snapshot.troubled(kinds.GROUP, owner)]
    gangs = snapshot.objects[kinds.GANG].find(OWNER, owner.uid) if snapshot.failures else ()
    failing = (gang for gang in gangs if gang.uid in snapshot.failures and not gang.terminating)
    of_gangs = [found for gang in failing for found in own_errors(snapshot, gang)]
    size, refusal = replicas.size
    errors = last_errors(snapshot, owner, refusal_error(refusal, now) + errors_of(children) + of_gangs)
    fields: Json = {
        "replicas": size or None,
        "availableReplicas": available,
        "hpaPodSelector": labels.selector(owner.name),
        "lastErrors": errors,
    }
    is_observed = owner.status.get("observedGeneration") == owner.generation
    conditions = {UNAVAILABLE: topology_condition(snapshot, owner, template)}
    notice = topology_notice(owner, conditions[UNAVAILABLE])
    has_new_turn = False
    if revision:
        # Clients trust the children's statuses once the set is done, so every unit must have seen the edit.
        is_known = owner.status.get("currentGenerationHash") == revision.generation_hash
        is_known = is_known and SetUnit(owner.namespace, owner.name) not in snapshot.unvisited
        update = replica_order.advance(owner, replicas, revision, now, may_end=is_known)
        condition = _updating(snapshot, owner, replicas, revision, update)
        update, condition = coherent.with_step(owner, replicas, revision, update, condition, now)
        conditions[progress.UPDATING] = condition
        conditions["TemplateUnverified"] = _unverified(
            unverified_cliques(snapshot, owner, template, revision)
        )
        fields["currentGenerationHash"] = revision.generation_hash
        updated = tally.where(lambda facts: facts.is_available and facts.is_updated) if available else set()
        if not is_known:  # After a revert, statuses from before the edit name this very revision.
            updated = {index for index in updated if not replica_order.has_old(replicas.at(index), revision)}
        fields["updatedReplicas"] = len(updated)
        if update:
            fields["updateProgress"] = _with_counts(update, template, len(replicas), tally, condition.message)
            has_new_turn = _turn(update) != _turn(owner.progress)
        is_due = not is_observed and is_known and not errors and condition.status is False
        if is_due and _is_carried_out(snapshot, owner, replicas):
            fields["observedGeneration"], is_observed = owner.generation, True

    is_available = available == owner.replicas
    message = f"{available} of {owner.replicas} replicas are available"
    if not is_available:
        late = replicas.get(min(tally.where(lambda facts: not facts.is_available), default=None))
        message += "; " + (
            errors[0]["description"] if errors else _obstacle(late) if late else "more are starting"
        )
    reason = "AllReplicasAvailable" if is_available else "ReplicasUnavailable"
    conditions[_AVAILABLE] = Condition(is_available, reason, message, owner.generation)
    conditions["Suspended"] = _SUSPENDED._replace(generation=owner.generation) if owner.is_suspended else None
    if owner.is_suspended:
        conditions[_AVAILABLE] = _SUSPENDED._replace(status=False, generation=owner.generation)
    return report(
        owner,
        fields,
        conditions,
        now,
        settled=has_new_turn or ((is_available or owner.is_suspended) and is_observed),
        notice=notice,
    )


def _tally(
    snapshot: Snapshot,
    owner: PodCliqueSet,
    template: Template,
    replicas: WantedReplicas,
    revision: Revision | None,
) -> Tally[_Facts]:
    def facts_of(index: int) -> _Facts:
        replica, converged, current = replicas.at(index), 0, 0
        if revision:
            converged = sum(cliques.is_converged(clique, revision) for clique in replica.standalones())
            current = sum(groups.is_current(group, revision) for group in replica.groups.values())
        is_updated = converged + current == len(template.standalones) + len(template.groups)
        return _Facts(not _obstacle(replica), converged, current, is_updated, bool(replica.recreation))

    tally = snapshot.tallies.setdefault(owner.uid, Tally())
    journals = [snapshot.objects[kind].journal(OWNER, owner.uid) for kind in (kinds.CLIQUE, kinds.GROUP)]
    basis = template, revision, owner.is_suspended
    tally.update(owner, replicas.indices, journals, basis, facts_of)
    return tally


def _unverified(names: list[str]) -> Condition | None:
    if not names:
        return None
    listing = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
    message = f"Inherited PodCliques differ from the template, and are left as they are: {listing}"
    return Condition(True, "InheritedSpecDiffers", f"{message}; `grove rollout restart` replaces them")


def _turn(update: Json) -> int | None:
    index: int | None = next((entry["replicaIndex"] for entry in update.get("currentlyUpdating") or ()), None)
    return index


def _updating(
    snapshot: Snapshot, owner: PodCliqueSet, replicas: WantedReplicas, revision: Revision, update: Json
) -> Condition:
    if not update or "updateEndedAt" in update:
        return progress.NO_UPDATE._replace(generation=owner.generation)
    if hold := progress.hold_of(snapshot, owner):
        return hold._replace(generation=owner.generation)
    replica = replicas.get(_turn(update))
    if replica is None:
        return Condition(True, "Progressing", "The update is starting", owner.generation)
    children = (*(c.live for c in replica.standalones()), *(g.live for g in replica.groups.values()))
    # A child that has yet to see the latest edit may still report the stall that this edit ends.
    rolling = [
        (live, live.condition(progress.UPDATING))
        for live in children
        if live
        and live.is_updating
        and live.progress.get("podCliqueSetGenerationHash") == revision.generation_hash
    ]
    for live, found in sorted(rolling, key=lambda pair: pair[1].get("reason") != progress.STALLED)[:1]:
        message = f"{live.resource.kind} {live.name}: {found.get('message', 'it is being updated')}"
        if found.get("reason") == progress.STALLED:
            return Condition(None, progress.STALLED, message, owner.generation)
        return Condition(True, "Progressing", message, owner.generation)
    message = _obstacle(replica) or f"Replica {replica.index} has the turn"
    return Condition(True, "Progressing", message, owner.generation)


def _with_counts(update: Json, template: Template, replicas: int, tally: Tally[_Facts], message: str) -> Json:
    return update | {
        "currentlyUpdating": [entry | {"message": message} for entry in update.get("currentlyUpdating", ())]
        or None,
        "updatedPodCliquesCount": tally.sum(lambda facts: facts.converged_cliques),
        "totalPodCliquesCount": replicas * len(template.standalones),
        "updatedPodCliqueScalingGroupsCount": tally.sum(lambda facts: facts.current_groups),
        "totalPodCliqueScalingGroupsCount": replicas * len(template.groups),
    }


def _obstacle(replica: Replica) -> str:
    """Why the replica is not available; empty if it is."""
    for clique in replica.standalones():
        if not cliques.is_available(clique):
            return cliques.explain("PodClique", clique.name, clique.live)
    for group in replica.groups.values():
        if not groups.is_available(group):
            return cliques.explain("PodCliqueScalingGroup", group.name, group.live)
    return ""


def _is_carried_out(snapshot: Snapshot, owner: PodCliqueSet, replicas: WantedReplicas) -> bool:
    if not len(replica_indices(snapshot, owner, *kinds.OF_A_REPLICA)) == len(replicas) == owner.replicas:
        return False
    return all(place.live and place.live.count("replicas") == place.size for place in _last_first(replicas))


def _last_first(replicas: WantedReplicas) -> Iterator[Clique | Group]:
    """What is made last is unfinished longest, so a search for the unfinished ends at once."""
    for replica in map(replicas.at, sorted(replicas.indices, reverse=True)):
        for group in replica.groups.values():
            yield group
            for index in reversed(range(group.size)):
                yield from replica.members(group, index)
        yield from replica.standalones()
