"""A PodCliqueScalingGroup's status, and what its set reads from it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from grove_api import kinds, labels
from grove_operator.model.actions import StatusPatch, StatusPlan
from grove_operator.model.records import Object
from grove_operator.model.tally import Tally
from grove_operator.model.template import Json
from grove_operator.plan.disruption.pdb import hindrance
from grove_operator.plan.disruption.recreation import TERMINATING
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.replica import Clique, Group, Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.policies.gang_termination import group_facts
from grove_operator.plan.policies.rolling_update.scaling_group import step_of_group
from grove_operator.plan.policies.rolling_update.standalone_clique import is_old
from grove_operator.plan.status import podclique as cliques
from grove_operator.plan.status import progress
from grove_operator.plan.status.fields import Condition, errors_of, last_errors, refusal_error, report


class _Facts(NamedTuple):
    """Of one group replica: what holds for all its members, or for how many."""

    is_whole: bool
    is_scheduled: bool
    is_ready: bool
    is_unbreached: bool
    converged: int
    current: int
    is_old: bool
    is_volatile: bool

    @property
    def is_available(self) -> bool:
        return self.is_scheduled and self.is_ready


def report_group(
    plan: StatusPlan, replica: Replica, group: Group, revision: Revision | None, now: float
) -> StatusPatch | None:
    snapshot, live = replica.snapshot, group.live
    if live is None:
        return None
    indices, facts_of = (
        replica_indices(snapshot, live, kinds.CLIQUE),
        partial(_facts, replica, group, revision),
    )
    is_suspended = replica.pcs.is_suspended
    before: Tally[_Facts] = snapshot.state.tallies.get(live.uid) or Tally()
    basis = replica.template, revision, is_suspended, replica.recreation
    real = plan.tallies[live.uid] = before.updated(
        live, indices.intersection(range(group.size)), basis, facts_of
    )
    spares = {index: facts_of(index) for index in group.spares}

    def count(holds: Callable[[_Facts], bool]) -> int:
        return real.sum(holds) + sum(map(holds, spares.values()))

    # Spares stand in for real replicas, and never add to them.
    most = 0 if is_suspended else group.size
    available = min(most, count(lambda facts: facts.is_available))
    hindrances = last_errors(snapshot, live, refusal_error(group.refusal, now)) or []
    troubled = (
        member for member in snapshot.cache.cliques.failing_children(live) if group.wants(member.index)
    )
    fields: Json = {
        "replicas": group.size or None,
        "scheduledReplicas": min(most, count(lambda facts: facts.is_scheduled)),
        "availableReplicas": available,
        "selector": labels.selector(replica.pcs.name, {labels.GROUP: live.name}),
        "templateReplicas": applied_size(live),
        "acceptedReplicas": group.size,
        "lastErrors": last_errors(snapshot, live, hindrances + errors_of(troubled)),
    }
    late = real.where(lambda facts: not facts.is_ready) | {
        i for i, facts in spares.items() if not facts.is_ready
    }
    why = _why_late(replica.members(group, min(late))) if late else ""
    conditions: dict[str, Condition | None] = {}
    is_updating = live.is_updating
    if revision:
        updated = real.sum(lambda facts: facts.converged == len(group.template.cliques))
        update = _update(replica, group, live, revision, real, updated, why, now)
        fields |= {"updatedReplicas": updated} | _revision_fields(group, revision, real, update)
        conditions[progress.UPDATING], is_updating = update.condition, update.is_open
    is_whole = real.sum(lambda facts: facts.is_whole) == group.size
    if not hindrances and is_whole and not indices.difference(range(group.size), group.spares):
        fields["observedGeneration"] = live.generation
    fields |= group_facts(replica, group, live, is_updating=is_updating, now=now)

    unbreached = count(lambda facts: facts.is_unbreached)
    breach = _breach(group, unbreached, available, why + cliques.countdown(fields), is_updating=is_updating)
    conditions[cliques.BREACHED] = breach._replace(message="Its set is suspended") if is_suspended else breach
    if replica.recreation:
        conditions[TERMINATING] = Condition(True, "GangTerminationActive", replica.recreation["reason"])
    elif breach.status is False:
        conditions[TERMINATING] = None
    is_settled = available == group.size or bool(replica.recreation) or is_suspended
    return report(live, fields, conditions, now, settled=is_settled, is_suspended=is_suspended)


def _facts(replica: Replica, group: Group, revision: Revision | None, index: int) -> _Facts:
    members = replica.members(group, index)
    has_old = revision is not None and any(is_old(replica, member, revision) for member in members)
    return _Facts(
        is_whole=all(member.live for member in members),
        is_scheduled=all(map(cliques.is_scheduled, members)),
        is_ready=all(map(cliques.is_available, members)),
        is_unbreached=all(map(cliques.is_unbreached, members)),
        converged=sum(cliques.is_converged(member, revision) for member in members) if revision else 0,
        current=sum(cliques.is_current(member, revision) for member in members) if revision else 0,
        is_old=has_old,
        # An old pod can go without a trace in its clique's status.
        is_volatile=has_old or bool(members[0].recreations),
    )


def _why_late(members: list[Clique]) -> str:
    late = (member for member in members if not cliques.is_available(member))
    return next((f"; {cliques.explain('PodClique', member.name, member.live)}" for member in late), "")


def _update(
    replica: Replica,
    group: Group,
    live: Object,
    revision: Revision,
    real: Tally[_Facts],
    updated: int,
    why: str,
    now: float,
) -> progress.Progress:
    if progress.has_turn(replica):
        begins = not progress.hold_of(replica.snapshot, replica.pcs) and real.sum(lambda facts: facts.is_old)
        if begins or live.is_updating:
            step, pace = step_of_group(replica, group, live, revision, now), group.template.rolling_update
            if not step.is_finished:
                return progress.under_way(
                    replica,
                    live,
                    revision,
                    pace,
                    step,
                    updated=updated,
                    why=why + hindrance(replica, group),
                    now=now,
                )
    return progress.at_rest(replica, live, revision, now)


def _revision_fields(
    group: Group, revision: Revision, real: Tally[_Facts], update: progress.Progress
) -> Json:
    total = group.size * len(group.template.cliques)
    fields: Json = {}
    if group.live and (update.is_open or real.sum(lambda facts: facts.is_old)):
        fields |= cliques.unreached(group.live, revision)
    elif real.sum(lambda facts: facts.current) == total:
        fields["currentPodCliqueSetGenerationHash"] = revision.generation_hash
    if update.times:
        fields["updateProgress"] = update.times | {
            "updatedPodCliquesCount": real.sum(lambda facts: facts.converged),
            "totalPodCliquesCount": total,
        }
    return fields


def _breach(group: Group, unbreached: int, available: int, why: str, *, is_updating: bool) -> Condition:
    minimum = group.template.min_available
    if 0 < group.size < minimum:
        why = "; it was scaled below minAvailable: scale it up, or to 0"
    message = f"{available} of {group.size} replicas are available, and {minimum} are needed{why}"
    if is_updating:
        return Condition(None, progress.UPDATING, message)
    if group.size and unbreached < minimum:
        return Condition(True, "InsufficientAvailablePodCliqueScalingGroupReplicas", message)
    message = message if group.size else "It is scaled to 0, and idle"
    return Condition(False, "SufficientAvailablePodCliqueScalingGroupReplicas", message)


def is_available(group: Group) -> bool:
    live = group.live
    return live is not None and (
        group.size == 0 or live.count("availableReplicas") >= group.template.min_available
    )


def is_current(group: Group, revision: Revision) -> bool:
    live = group.live
    return (
        live is not None and live.status.get("currentPodCliqueSetGenerationHash") == revision.generation_hash
    )
