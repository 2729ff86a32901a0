"""When a pod that its gang lists may be scheduled. Readiness plays no part: ranks may need each other to start."""

from grove_api import labels
from grove_operator.plan import kinds
from grove_operator.plan.actions import Cause, Patch, Plan
from grove_operator.plan.groups import gang_unit
from grove_operator.plan.health import health_of
from grove_operator.plan.layout import Clique, Gang, Replica
from grove_operator.plan.records import Object, Pod
from grove_operator.plan.snapshot import CLIQUE

_WITHOUT_OUR_GATE = {"spec": {"schedulingGates": [{"$patch": "delete", "name": labels.SCHEDULING_GATE}]}}


def waits_for_base(replica: Replica, gang: Gang) -> bool:
    """A spare stands in for whatever is down, which may be part of the base gang."""
    return gang.is_scaled and not gang.is_spare and not _is_placed(replica, replica.base_gang())


def predecessors(replica: Replica, clique: Clique, now: float) -> list[Pod]:
    """The pods of an earlier clique of its name that may still be running: new ranks must not connect to them.

    A member that has not been scheduled yet also waits for those of the other members.
    """
    is_new = clique.live is not None and "lastScheduled" not in clique.live.status
    peers = replica.members(clique.group, clique.group_replica) if clique.group and is_new else [clique]
    return [
        pod
        for peer in peers
        for pod in replica.snapshot.pods.find(CLIQUE, (replica.owner.namespace, peer.name))
        if pod.owner != (peer.live.uid if peer.live else None) and not pod.finished and now < pod.gone_at
    ]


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
