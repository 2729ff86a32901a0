"""When a pod may be scheduled: once its gang lists it and, in a scaled gang, the base gang has been placed."""

from grove_api import labels
from grove_operator.plan import kinds
from grove_operator.plan.actions import Cause, Patch, Plan
from grove_operator.plan.groups import gang_unit
from grove_operator.plan.health import health_of
from grove_operator.plan.layout import Gang, Replica
from grove_operator.plan.records import Object, Pod

_WITHOUT_OUR_GATE = {"spec": {"schedulingGates": [{"$patch": "delete", "name": labels.SCHEDULING_GATE}]}}


def is_open(replica: Replica, gang: Gang) -> bool:
    """Whether the pods that `gang` lists may go. Readiness plays no part: ranks may need each other to start."""
    return not gang.is_scaled or _is_placed(replica, replica.base_gang())


def lift_gate(clique: Object, pod: Pod) -> Patch:
    cause = Cause(clique, "ERR_REMOVE_POD_SCHEDULING_GATE")
    return Patch(resource=kinds.POD, cause=cause, record=pod, body=_WITHOUT_OUR_GATE, strategic=True)


def wake_scaled_gangs(plan: Plan, replica: Replica, base: Gang) -> None:
    """Nothing in a scaled gang changes when the base gang is placed, so it has to be told."""
    if not _is_placed(replica, base):
        return
    for group in replica.groups.values():
        members = replica.snapshot.children(kinds.CLIQUE, group.live) if group.live else ()
        waiting = {
            m.index for m in members if m.index >= group.needed and health_of(replica.snapshot, m).held
        }
        plan.wake += [gang_unit(replica, group, index) for index in sorted(waiting)]


def _is_placed(replica: Replica, base: Gang) -> bool:
    return base.live is not None and all(
        health_of(replica.snapshot, clique.live).scheduled >= clique.needed for clique in base.cliques
    )
