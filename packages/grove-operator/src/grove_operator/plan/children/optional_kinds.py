"""Kinds that a cluster may lack. Each is watched from the moment that a plan first asks for it.

A kind that is missing is asked for again every 10 s, and only while the operator has had a use for it.
"""

from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.actions import Blocked, Cause, Plan
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot


def is_served(plan: Plan, snapshot: Snapshot, resource: APIResource, cause: Cause | None = None) -> bool:
    """Asks for a watch of the kind, and says whether it is running, so that the cache can be trusted.

    If the cluster lacks the kind, that is reported for `cause`.
    """
    problem = snapshot.cache.served.get(resource)
    if problem is None:
        plan.needs.add(resource)
    elif problem and cause:
        plan.add(Blocked(resource=resource, cause=cause, name=resource.plural, description=problem))
    return problem == ""


def watch_node_labels(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet) -> None:
    """Does the same for the labels of nodes, which tell their topology domains."""
    is_served(plan, snapshot, watched.NODE_LABELS, Cause(pcs, "ERR_LIST_NODES"))
