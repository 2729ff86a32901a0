"""The readiness gate `grove.io/replica-ready`, which keeps a leader out of its Services while its workers are down.

The condition goes by the other members' containers and not by their being Ready, so members that all list the gate
do not wait for each other.
"""

from collections.abc import Iterable

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Patch, Plan
from grove_operator.model.times import timestamp
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import health_of, is_serving, started_pods
from grove_operator.plan.layout.replica import Replica


def plan_readiness_gates(plan: Plan, replica: Replica, cliques: Iterable[Clique], now: float) -> None:
    """Sets the condition on each bound pod of these cliques that lists the gate. A standalone pod waits for nobody."""
    for clique in cliques:
        if clique.live is None or not (pods := health_of(replica, clique).with_replica_gate):
            continue
        members = replica.members(clique.group, clique.group_replica) if clique.group else ()
        others = (each for each in members if each.name != clique.name)
        down = next((each for each in others if not is_serving(replica, [each], started_pods)), None)
        condition = {
            "type": labels.REPLICA_READY,
            "status": str(down is None),
            "reason": "MembersNotReady" if down else "MembersReady",
            "message": f"Too few pods of PodClique {down.name} have ready containers" if down else None,
            "lastTransitionTime": timestamp(now),
        }
        cause, body = Cause(clique.live, "ERR_SET_READINESS_GATE"), {"status": {"conditions": [condition]}}
        plan.add(
            *(
                Patch(
                    resource=kinds.POD,
                    cause=cause,
                    record=pod,
                    body=body,
                    subresource="status",
                    strategic=True,
                )
                for pod in pods
                if pod.replica_gate != condition["status"]
            )
        )
