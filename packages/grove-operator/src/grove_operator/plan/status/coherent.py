"""What a set's status says of a Coherent update: its scope, and the step under way."""

from grove_operator.model.records import PodCliqueSet
from grove_operator.model.template import Json
from grove_operator.plan.children.podgangmap import true_entries
from grove_operator.plan.layout.gangs import first_epoch
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.policies.coherent_update.steps import next_step
from grove_operator.plan.policies.rolling_update.standalone_clique import is_old
from grove_operator.plan.status.fields import Condition
from grove_operator.plan.status.progress import hold_of

_CLIQUES, _GROUPS, _IN_FLIGHT = (
    "inScopeStandalonePodCliques",
    "inScopePodCliqueScalingGroups",
    "inFlightEpochs",
)


def with_step(
    pcs: PodCliqueSet,
    replicas: DesiredReplicas,
    revision: Revision,
    update: Json,
    condition: Condition,
    now: float,
) -> tuple[Json, Condition]:
    """`update` is the next `updateProgress`, and `condition` the next `UpdateInProgress`."""
    turns = [
        {k: v for k, v in turn.items() if k != _IN_FLIGHT} for turn in update.get("currentlyUpdating", ())
    ]
    result = {key: value for key, value in update.items() if key not in (_CLIQUES, _GROUPS)}
    result |= {"currentlyUpdating": turns} if turns else {}
    if not pcs.is_coherent or not update or "updateEndedAt" in update:
        return result, condition

    scope = {key: set(update.get(key) or ()) for key in (_CLIQUES, _GROUPS)}
    for replica in replicas:
        for clique in (clique for clique in replica.cliques() if is_old(replica, clique, revision)):
            scope[_GROUPS if clique.group else _CLIQUES].add((clique.group or clique).template.name)
    result |= {key: sorted(names) for key, names in scope.items() if names}
    is_announced = pcs.status.get("currentGenerationHash") == revision.generation_hash
    holder = replicas.get(turns[0]["replicaIndex"]) if turns and is_announced else None
    if holder and first_epoch(holder) is not None and not holder.recreation:
        step = next_step(holder, true_entries(holder, revision), revision, now)
        turns[0] |= {_IN_FLIGHT: list(map(str, step.in_flight))} if step.in_flight else {}
        if step.waits_for and not hold_of(holder.snapshot, pcs):
            condition = condition._replace(message=f"{step.waits_for}; {condition.message}")
    return result, condition
