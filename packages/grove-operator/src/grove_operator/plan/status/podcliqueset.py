"""A PodCliqueSet's status."""

from collections.abc import Iterator
from typing import NamedTuple

from grove_api import kinds, labels
from grove_operator.model.actions import Plan, StatusPatch, StatusPlan
from grove_operator.model.cache import OWNER
from grove_operator.model.keys import SetKey
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.tally import Tally
from grove_operator.model.template import Json, Template
from grove_operator.plan.children.adoption import adopt_children
from grove_operator.plan.layout.indices import DesiredReplicas, replica_indices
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
from grove_operator.plan.status.topology import UNAVAILABLE, topology_condition, topology_event

_AVAILABLE = "Available"
_SUSPENDED = Condition(True, "Suspended", "It is suspended, and has no pods; `grove resume` starts them")


class _Facts(NamedTuple):
    """Of one set replica."""

    is_available: bool
    converged_cliques: int
    current_groups: int
    is_updated: bool
    is_volatile: bool


def report_set(plan: StatusPlan, snapshot: Snapshot, pcs: PodCliqueSet, now: float) -> StatusPatch | None:
    template = pcs.template
    if template is None:
        message = f"The set is left as it is until its spec is corrected: {pcs.problem}"
        invalid = {"lastErrors": last_errors(snapshot, pcs, [error("ERR_INVALID_SPEC", message, now)])}
        unknown = Condition(None, "InvalidSpec", message, pcs.generation)
        return report(pcs, invalid, {_AVAILABLE: unknown}, now, settled=True)
    if "currentGenerationHash" not in pcs.status and adopt_children(Plan(), snapshot, pcs, template):
        return None  # Whether an update is due can be told only from all its cliques.
    revision = stored_revision(snapshot, pcs, template)
    replicas = DesiredReplicas(snapshot, pcs, template)
    tally = plan.tallies[pcs.uid] = _tally(snapshot, pcs, template, replicas, revision)
    available = 0 if pcs.is_suspended else tally.sum(lambda facts: facts.is_available)
    children = [*snapshot.cache.cliques.failing_children(pcs), *snapshot.cache.groups.failing_children(pcs)]
    gangs = snapshot.cache.gangs.find(OWNER, pcs.uid) if snapshot.state.failures else ()
    failing = (gang for gang in gangs if gang.uid in snapshot.state.failures and not gang.terminating)
    of_gangs = [found for gang in failing for found in own_errors(snapshot, gang)]
    size, refusal = replicas.size
    errors = last_errors(snapshot, pcs, refusal_error(refusal, now) + errors_of(children) + of_gangs)
    fields: Json = {
        "replicas": size or None,
        "availableReplicas": available,
        "hpaPodSelector": labels.selector(pcs.name),
        "lastErrors": errors,
    }
    is_observed = pcs.status.get("observedGeneration") == pcs.generation
    conditions = {UNAVAILABLE: topology_condition(snapshot, pcs, template)}
    event = topology_event(pcs, conditions[UNAVAILABLE])
    has_new_turn = False
    if revision:
        # Clients trust the children's statuses once the set is done, so every unit must have seen the edit.
        is_known = pcs.status.get("currentGenerationHash") == revision.generation_hash
        is_known = is_known and SetKey(pcs.namespace, pcs.name) not in snapshot.state.unreconciled
        update = replica_order.advance(pcs, replicas, revision, now, may_end=is_known)
        condition = _updating(snapshot, pcs, replicas, revision, update)
        update, condition = coherent.with_step(pcs, replicas, revision, update, condition, now)
        conditions[progress.UPDATING] = condition
        conditions["TemplateUnverified"] = _unverified(unverified_cliques(snapshot, pcs, template, revision))
        fields["currentGenerationHash"] = revision.generation_hash
        updated = tally.where(lambda facts: facts.is_available and facts.is_updated) if available else set()
        if not is_known:  # After a revert, statuses from before the edit name this very revision.
            updated = {index for index in updated if not replica_order.has_old(replicas.at(index), revision)}
        fields["updatedReplicas"] = len(updated)
        if update:
            fields["updateProgress"] = _with_counts(update, template, len(replicas), tally, condition.message)
            has_new_turn = _turn(update) != _turn(pcs.progress)
        is_due = not is_observed and is_known and not errors and condition.status is False
        if is_due and _is_carried_out(snapshot, pcs, replicas):
            fields["observedGeneration"], is_observed = pcs.generation, True

    is_available = available == pcs.replicas
    message = f"{available} of {pcs.replicas} replicas are available"
    if not is_available:
        late = replicas.get(min(tally.where(lambda facts: not facts.is_available), default=None))
        message += "; " + (
            errors[0]["description"] if errors else _obstacle(late) if late else "more are starting"
        )
    reason = "AllReplicasAvailable" if is_available else "ReplicasUnavailable"
    conditions[_AVAILABLE] = Condition(is_available, reason, message, pcs.generation)
    conditions["Suspended"] = _SUSPENDED._replace(generation=pcs.generation) if pcs.is_suspended else None
    if pcs.is_suspended:
        conditions[_AVAILABLE] = _SUSPENDED._replace(status=False, generation=pcs.generation)
    return report(
        pcs,
        fields,
        conditions,
        now,
        settled=has_new_turn or ((is_available or pcs.is_suspended) and is_observed),
        event=event,
    )


def _tally(
    snapshot: Snapshot,
    pcs: PodCliqueSet,
    template: Template,
    replicas: DesiredReplicas,
    revision: Revision | None,
) -> Tally[_Facts]:
    def facts_of(index: int) -> _Facts:
        replica, converged, current = replicas.at(index), 0, 0
        if revision:
            converged = sum(cliques.is_converged(clique, revision) for clique in replica.standalones())
            current = sum(groups.is_current(group, revision) for group in replica.groups.values())
        is_updated = converged + current == len(template.standalones) + len(template.groups)
        return _Facts(not _obstacle(replica), converged, current, is_updated, bool(replica.recreation))

    before: Tally[_Facts] = snapshot.state.tallies.get(pcs.uid) or Tally()
    return before.updated(pcs, replicas.indices, (template, revision, pcs.is_suspended), facts_of)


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
    snapshot: Snapshot, pcs: PodCliqueSet, replicas: DesiredReplicas, revision: Revision, update: Json
) -> Condition:
    if not update or "updateEndedAt" in update:
        return progress.NO_UPDATE._replace(generation=pcs.generation)
    if hold := progress.hold_of(snapshot, pcs):
        return hold._replace(generation=pcs.generation)
    replica = replicas.get(_turn(update))
    if replica is None:
        return Condition(True, "Progressing", "The update is starting", pcs.generation)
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
            return Condition(None, progress.STALLED, message, pcs.generation)
        return Condition(True, "Progressing", message, pcs.generation)
    message = _obstacle(replica) or f"Replica {replica.index} has the turn"
    return Condition(True, "Progressing", message, pcs.generation)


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


def _is_carried_out(snapshot: Snapshot, pcs: PodCliqueSet, replicas: DesiredReplicas) -> bool:
    if not len(replica_indices(snapshot, pcs, *kinds.OF_A_REPLICA)) == len(replicas) == pcs.replicas:
        return False
    return all(place.live and place.live.count("replicas") == place.size for place in _last_first(replicas))


def _last_first(replicas: DesiredReplicas) -> Iterator[Clique | Group]:
    """What is made last is unfinished longest, so a search for the unfinished ends at once."""
    for replica in map(replicas.at, sorted(replicas.indices, reverse=True)):
        for group in replica.groups.values():
            yield group
            for index in reversed(range(group.size)):
                yield from replica.members(group, index)
        yield from replica.standalones()
