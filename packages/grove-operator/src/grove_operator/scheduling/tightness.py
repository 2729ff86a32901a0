"""Whether a request depends on the very nodes that the fit has chosen, or kube-scheduler may as well choose its own."""

from grove_operator.scheduling.amounts import is_device
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit import Placement
from grove_operator.scheduling.groups import Problem
from grove_operator.scheduling.requests import Request, branches


def depends_on_nodes(
    cluster: ClusterSnapshot, request: Request, placement: Placement, share: float = 0.5
) -> bool:
    """Says whether other nodes would be worse, or might leave one of the pods without room.

    kube-scheduler knows nothing of preferred domains, and it spreads pods. That would leave no node with all of its
    GPUs free.
    """
    if any(branch.preferred or branch.required for branch in branches(request)):
        return True
    for each in placement.pods:
        has = cluster.nodes[each.node].allocatable
        if any(
            is_device(key) and wanted < has[key] for key, wanted in each.info.constraints.requests.items()
        ):
            return True
    return is_tight(cluster, request, share)


def is_tight(cluster: ClusterSnapshot, request: Request, share: float = 0.5) -> bool:
    """Says whether the pods need over this share of the room that is open to them, or could crowd each other out."""
    problem = Problem(cluster, request)
    demand, needed = problem.root.demand(False), 0.0
    for kind, count in demand.items():
        slots = problem.feasible(kind).slots.get((), 0)
        if slots < sum(demand.values()) or problem.rules(kind).has_filters:
            return True
        needed += count / slots
    return needed > share
