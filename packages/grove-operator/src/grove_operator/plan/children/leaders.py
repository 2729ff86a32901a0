"""The one pod of each replica that an autoscaler measures.

An HPA multiplies its ratio by the number of selected pods, and takes the result for a number of replicas. So the
`/scale` selector of a group or a set must match one pod of each replica. For a group that is rank 0. In a set
replica no other label singles out one pod, because indices have gaps, so its leader gets a label of its own.
"""

from collections.abc import Collection, Iterator
from functools import partial

from grove_api import kinds, labels, names
from grove_operator.model.actions import Cause, Patch, Plan
from grove_operator.model.cache import LEADER
from grove_operator.model.records import Pod
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.health import active_pods, is_surge_pod
from grove_operator.plan.layout.replica import Replica


def set_selector(set_name: str) -> str:
    """Returns the `/scale` selector of a set."""
    return labels.selector(set_name, {labels.SET_REPLICA_LEADER: "true"})


def group_selector(set_name: str, group_name: str) -> str:
    """Returns the `/scale` selector of a group. Ranks pass over a member without pods, so there always is a rank 0."""
    return labels.selector(set_name, {labels.GROUP: group_name, labels.GROUP_POD_INDEX: "0"})


def plan_set_leader(plan: Plan, replica: Replica) -> None:
    """Moves the leader's label to the right running pod, in whichever gang. A new pod gets it when it is created."""
    clique = replica.memoized(_leading_clique, partial(_leading_clique, replica))
    pods = active_pods(replica, clique) if clique else []
    index = set_leader_index(replica, clique, pods) if clique else None
    leader = next((pod for pod in pods if pod.index == index), None)
    subdomain = names.headless_service(replica.pcs.name, replica.index)
    labelled = replica.cache.pods.find(LEADER, (replica.pcs.namespace, subdomain))
    plan.add(*(_label(replica, pod, None) for pod in labelled if pod is not leader and _stays(replica, pod)))
    if leader and not leader.leader_of:
        plan.add(_label(replica, leader, "true"))


def _stays(replica: Replica, pod: Pod) -> bool:
    """Says whether the pod's PodClique stays. If not, the pod is about to be deleted, and is not worth a write."""
    clique = replica.cache.cliques.get(pod.namespace, pod.owner_name)
    return clique is not None and clique.uid == pod.owner and not clique.terminating


def _label(replica: Replica, pod: Pod, value: str | None) -> Patch:
    body = {"metadata": {"labels": {labels.SET_REPLICA_LEADER: value}}}
    return Patch(resource=kinds.POD, cause=Cause(replica.pcs, "ERR_LABEL_POD"), record=pod, body=body)


def set_leader_index(replica: Replica, clique: Clique, kept: Collection[Pod]) -> int | None:
    """Returns the index of the set replica's leader if that is in this clique, whose pods `kept` stay.

    A pod that has the label keeps it. Otherwise it goes to the lowest index, which is 0 if a pod is to be created.
    """
    leading = replica.memoized(_leading_clique, partial(_leading_clique, replica))
    if leading is None or leading.name != clique.name:
        return None
    ordinary = [pod for pod in kept if not is_surge_pod(clique, pod)]
    lowest = min(pod.index for pod in ordinary) if ordinary and len(ordinary) >= clique.size else 0
    return min((pod.index for pod in ordinary if pod.leader_of), default=lowest)


def _leading_clique(replica: Replica) -> Clique | None:
    """Returns the clique with the set replica's leader: the first with pods, of the first component.

    Components with an autoscaler of their own come last, because two HPAs that select the same pod both stop.
    """
    order = {name: position for position, name in enumerate(replica.template.cliques)}

    def rank(component: Component) -> tuple[bool, int]:
        members = component.template.cliques if isinstance(component, Group) else (component.template,)
        return bool(component.template.autoscaling), min(
            order.get(member.name, len(order)) for member in members
        )

    cliques = (
        clique for each in sorted(replica.components(), key=rank) for clique in _cliques(replica, each)
    )
    return next((clique for clique in cliques if clique.unsuspended_size), None)


def _cliques(replica: Replica, component: Component) -> Iterator[Clique]:
    if isinstance(component, Clique):
        yield component
    else:
        for index in component.indices:
            yield from replica.members(component, index)
