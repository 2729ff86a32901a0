"""A PodCliqueScalingGroup's status, and what its set reads from it."""

from grove_api import labels
from grove_operator.plan import kinds
from grove_operator.plan.actions import Report
from grove_operator.plan.layout import Clique, Group, Replica, replica_indices
from grove_operator.plan.revisions import Revision
from grove_operator.plan.sizes import applied_size
from grove_operator.plan.status import clique as cliques
from grove_operator.plan.status.fields import Condition, errors_of, last_errors, refusal_error, report
from grove_operator.plan.template import Json


def report_group(replica: Replica, group: Group, revision: Revision | None, now: float) -> Report | None:
    snapshot, live = replica.snapshot, group.live
    if live is None:
        return None
    indices = replica_indices(snapshot, live, kinds.CLIQUE)
    begun = [replica.members(group, index) for index in sorted(indices) if index < group.size]
    complete = [members for members in begun if all(member.live for member in members)]
    scheduled = [members for members in complete if all(map(cliques.is_scheduled, members))]
    available = [members for members in scheduled if all(map(cliques.is_available, members))]
    unbreached = sum(all(map(cliques.is_unbreached, members)) for members in complete)
    own_errors = last_errors(snapshot, live, refusal_error(group.refusal, now)) or []
    errors = last_errors(snapshot, live, own_errors + errors_of(m.live for ms in begun for m in ms if m.live))
    fields: Json = {
        "replicas": group.size or None,
        "scheduledReplicas": len(scheduled),
        "availableReplicas": len(available),
        "selector": labels.selector(replica.owner.name, {labels.GROUP: live.name}),
        "templateReplicas": applied_size(live),
        "acceptedReplicas": group.size,
        "lastErrors": errors,
    }
    if revision:
        fields["updatedReplicas"] = sum(
            all(cliques.is_converged(m, revision) for m in ms) for ms in available
        )
        if len(complete) == group.size and all(
            cliques.is_current(m, revision) for ms in complete for m in ms
        ):
            fields["currentPodCliqueSetGenerationHash"] = revision.generation_hash
    if not own_errors and len(complete) == len(indices) == group.size:
        fields["observedGeneration"] = live.generation
    conditions = {cliques.BREACHED: _breach(group, begun, len(available), unbreached)}
    return report(live, fields, conditions, now, settled=len(available) == group.size)


def _breach(group: Group, begun: list[list[Clique]], available: int, unbreached: int) -> Condition:
    minimum = group.template.min_available
    message = f"{available} of {group.size} replicas are available, and {minimum} are needed"
    if group.size == 0:
        message = "It is scaled to 0, and idle"
    elif group.size < minimum:
        message += "; it was scaled below minAvailable: scale it up, or to 0"
    elif late := next((m for members in begun for m in members if not cliques.is_available(m)), None):
        message += f"; {cliques.explain('PodClique', late.name, late.live)}"
    if group.size and unbreached < minimum:
        return Condition(True, "InsufficientAvailablePodCliqueScalingGroupReplicas", message)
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
