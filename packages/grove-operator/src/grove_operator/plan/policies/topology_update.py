"""What an update waits for while it moves pods to meet a new required topology constraint."""

from grove_operator.model.actions import Plan
from grove_operator.plan.children.optional_kinds import watch_node_labels
from grove_operator.plan.layout.misplaced import is_split, new_constraints, scattered_scopes
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.update_state import selected_replica

_ROOM_CHECK_SECONDS = 15.0


def wait_for_room_to_move(plan: Plan, replica: Replica, now: float) -> None:
    """Asks for another look while pods have to move into a domain. No event of the set tells that there is room."""
    if selected_replica(replica.pcs) != replica.index or not new_constraints(replica):
        return
    if scattered_scopes(replica) or any(is_split(replica, clique) for clique in replica.cliques()):
        plan.requeue_at(now + _ROOM_CHECK_SECONDS)


def watch_domains(plan: Plan, replica: Replica) -> None:
    """Has the nodes' labels watched for a new constraint, unless gang scheduling caches the nodes anyway."""
    if new_constraints(replica) and replica.snapshot.capacity is None:
        watch_node_labels(plan, replica.snapshot, replica.pcs)
