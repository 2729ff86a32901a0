"""A PodCliqueScalingGroup's status, and what its set reads from it."""

from grove_api import labels
from grove_operator.plan import kinds
from grove_operator.plan.actions import Report
from grove_operator.plan.disruption_budgets import hindrance
from grove_operator.plan.layout import Clique, Group, Replica, replica_indices
from grove_operator.plan.records import Object
from grove_operator.plan.recovery import group_facts
from grove_operator.plan.recreation import TERMINATING
from grove_operator.plan.revisions import Revision
from grove_operator.plan.rollout.cliques import is_old
from grove_operator.plan.rollout.groups import step_of_group
from grove_operator.plan.sizes import applied_size
from grove_operator.plan.status import clique as cliques
from grove_operator.plan.status import progress
from grove_operator.plan.status.fields import Condition, errors_of, last_errors, refusal_error, report
from grove_operator.plan.template import Json


def report_group(replica: Replica, group: Group, revision: Revision | None, now: float) -> Report | None:
    snapshot, live = replica.snapshot, group.live
    if live is None:
        return None
    indices = replica_indices(snapshot, live, kinds.CLIQUE)
    real = [replica.members(group, index) for index in sorted(indices) if index < group.size]
    # Spares stand in for real replicas, and never add to them.
    begun = real + [replica.members(group, index) for index in group.spares]
    is_suspended = replica.owner.is_suspended
    scheduled = (
        [] if is_suspended else [members for members in begun if all(map(cliques.is_scheduled, members))]
    )
    available = min(group.size, sum(all(map(cliques.is_available, members)) for members in scheduled))
    hindrances = last_errors(snapshot, live, refusal_error(group.refusal, now)) or []
    fields: Json = {
        "replicas": group.size or None,
        "scheduledReplicas": min(group.size, len(scheduled)),
        "availableReplicas": available,
        "selector": labels.selector(replica.owner.name, {labels.GROUP: live.name}),
        "templateReplicas": applied_size(live),
        "acceptedReplicas": group.size,
        "lastErrors": last_errors(
            snapshot, live, hindrances + errors_of(m.live for ms in begun for m in ms if m.live)
        ),
    }
    late = next((member for members in begun for member in members if not cliques.is_available(member)), None)
    why = f"; {cliques.explain('PodClique', late.name, late.live)}" if late else ""
    conditions: dict[str, Condition | None] = {}
    is_updating = live.is_updating
    if revision:
        updated = sum(all(cliques.is_converged(member, revision) for member in members) for members in real)
        update = _update(replica, group, live, revision, real, updated, why, now)
        fields |= {"updatedReplicas": updated} | _revision_fields(replica, group, revision, real, update)
        conditions[progress.UPDATING], is_updating = update.condition, update.is_open
    is_whole = sum(all(member.live for member in members) for members in real) == group.size
    if not hindrances and is_whole and all(map(group.wants, indices)):
        fields["observedGeneration"] = live.generation
    fields |= group_facts(replica, group, live, is_updating=is_updating, now=now)

    breach = _breach(group, begun, available, why + cliques.countdown(fields), is_updating=is_updating)
    conditions[cliques.BREACHED] = breach._replace(message="Its set is suspended") if is_suspended else breach
    if replica.recreation:
        conditions[TERMINATING] = Condition(True, "GangTerminationActive", replica.recreation["reason"])
    elif breach.status is False:
        conditions[TERMINATING] = None
    is_settled = available == group.size or bool(replica.recreation) or is_suspended
    return report(live, fields, conditions, now, settled=is_settled, is_suspended=is_suspended)


def _update(
    replica: Replica,
    group: Group,
    live: Object,
    revision: Revision,
    real: list[list[Clique]],
    updated: int,
    why: str,
    now: float,
) -> progress.Progress:
    if progress.has_turn(replica):
        begins = not progress.hold_of(replica.snapshot, replica.owner) and any(
            is_old(replica, m, revision) for ms in real for m in ms
        )
        if begins or live.is_updating:
            step, pace = step_of_group(replica, group, live, revision, now), group.template.pace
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
    replica: Replica, group: Group, revision: Revision, real: list[list[Clique]], update: progress.Progress
) -> Json:
    members, total = (
        [member for members in real for member in members],
        group.size * len(group.template.cliques),
    )
    fields: Json = {}
    if group.live and (update.is_open or any(is_old(replica, member, revision) for member in members)):
        fields |= cliques.unreached(group.live, revision)
    elif sum(cliques.is_current(member, revision) for member in members) == total:
        fields["currentPodCliqueSetGenerationHash"] = revision.generation_hash
    if update.times:
        converged = sum(cliques.is_converged(member, revision) for member in members)
        fields["updateProgress"] = update.times | {
            "updatedPodCliquesCount": converged,
            "totalPodCliquesCount": total,
        }
    return fields


def _breach(
    group: Group, begun: list[list[Clique]], available: int, why: str, *, is_updating: bool
) -> Condition:
    minimum = group.template.min_available
    if 0 < group.size < minimum:
        why = "; it was scaled below minAvailable: scale it up, or to 0"
    message = f"{available} of {group.size} replicas are available, and {minimum} are needed{why}"
    if is_updating:
        return Condition(None, progress.UPDATING, message)
    if group.size and sum(all(map(cliques.is_unbreached, members)) for members in begun) < minimum:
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
