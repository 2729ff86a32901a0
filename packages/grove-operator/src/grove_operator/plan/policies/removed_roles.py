"""Deletes the standalone cliques and the groups that the template has dropped, once their successors serve.

Their pods and claims go with them. Their gangs, autoscalers and budgets are then no longer desired, and go too.
"""

import math

from grove_api import labels
from grove_operator.model.actions import Cause, Plan
from grove_operator.model.records import LiveComponent, PodClique, ScalingGroup
from grove_operator.model.shape import Role
from grove_operator.plan.disruption import gate
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.roles import live_roles
from grove_operator.plan.layout.successors import awaited_successor, awaits_promotion
from grove_operator.plan.layout.update_state import is_held


def plan_removed_roles(plan: Plan, replica: Replica, revision: Revision, now: float) -> None:
    pcs = replica.pcs
    if pcs.is_paused or is_held(pcs, replica.index) or replica.recreation:
        return
    for role in removed_roles(replica):
        name = f"{replica.base_name}-{role.name}"
        live = (
            replica.cache.groups.child(pcs, name) if role.is_group else replica.cache.cliques.child(pcs, name)
        )
        if live is None:
            continue
        may_serve = _may_serve(replica, live)
        if may_serve and awaits_promotion(replica, role, revision):
            continue
        if may_serve and (awaited := awaited_successor(replica, role, revision, now)):
            plan.requeue_at(awaited.until if awaited.until < math.inf else None)
        else:
            event = "PodCliqueScalingGroupDelete" if role.is_group else "PodCliqueDelete"
            plan.add(gate.delete(live, gate.Reason.NOT_DESIRED, Cause(pcs, "ERR_DELETE_ROLE", event)))


def removed_roles(replica: Replica) -> list[Role]:
    """Returns the roles that the replica has and its template has not."""
    return sorted(live_roles(replica.snapshot, replica.pcs, replica.index) - replica.template.shape.roles)


def _may_serve(replica: Replica, live: LiveComponent) -> bool:
    """Says whether the role serves or has served. One that never has would only keep its successor from its room."""
    cliques = [live] if isinstance(live, PodClique) else replica.cache.cliques.children(live)
    return not replica.pcs.is_suspended and (
        (isinstance(live, ScalingGroup) and bool(live.status.recreations))
        or any(
            each.status.has_been_ready
            or labels.RECREATED_BY in each.annotations
            or any(pod.was_ready for pod in replica.cache.pods_of(each))
            for each in cliques
        )
    )
