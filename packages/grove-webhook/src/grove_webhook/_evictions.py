"""Refuses to evict a pod of a group replica that serves, until the group's PodDisruptionBudget selects that pod.

That budget selects only the replicas that serve, so that the other pods of a replica that is down can be evicted. The
operator adds a replica after it has become ready. In between, Kubernetes would let a drain take it at no cost.

The webhook also sees evictions of pods that are not Grove's, so it has to fail open. It therefore labels each Eviction
that it allows, and a ValidatingAdmissionPolicy refuses an unlabelled one for a replica that the budget leaves out.
"""

import asyncio
from collections import Counter
from http import HTTPStatus

from grove_api import kinds, labels
from grove_api.errors import GroveError
from grove_api.validation import Unreadable
from grove_webhook._facts import Lookups
from grove_webhook._review import Manifest, Request, Verdict


async def check_eviction(request: Request, lookups: Lookups) -> Verdict:
    pod = await lookups.namespaced(kinds.POD, request.namespace, request.name)
    # A pod that cannot be read may be anyone's, so this neither refuses nor labels its eviction.
    if isinstance(pod, Unreadable):
        return Verdict()
    if pod and (why := await _why_refused(lookups, request.namespace, pod)):
        # This is the refusal that `kubectl drain` and node autoscalers retry.
        return Verdict(refusal=f"{why}; try again", code=HTTPStatus.TOO_MANY_REQUESTS)
    checked = {labels.EVICTION_CHECKED: "true"}
    match request.submitted:
        case {"metadata": {"labels": dict(own)}}:
            checked = own | checked
    return Verdict(patch=[{"op": "add", "path": "/metadata/labels", "value": checked}])


async def _why_refused(lookups: Lookups, namespace: str, pod: Manifest) -> str:
    own = pod["metadata"].get("labels", {})
    group, index = own.get(labels.GROUP), own.get(labels.GROUP_REPLICA_INDEX)
    if not group or not index or not _is_ready(pod):
        return ""
    budget = await lookups.namespaced(kinds.PDB, namespace, group)
    if isinstance(budget, Unreadable):
        return f"cannot read the PodDisruptionBudget {group}: {budget.reason}"
    if budget is None or not _leaves_out(budget, own):
        return ""
    try:
        if not await _is_serving(lookups, namespace, group, index):
            return ""
    except GroveError as error:
        return f"cannot tell whether replica {index} of {group} serves: {error}"
    return (
        f"replica {index} of {group} has become ready, and Grove's operator has yet to add it to the "
        f"PodDisruptionBudget {group} (if this lasts, see `grove why`)"
    )


def _leaves_out(budget: Manifest, pod_labels: dict[str, str]) -> bool:
    """Return whether this is the budget that Grove keeps for the pod's group, and it does not select the pod."""
    if budget["metadata"].get("labels", {}).get(labels.COMPONENT) != labels.Component.DISRUPTION_BUDGET:
        return False
    return any(
        labels.UNCOUNTED in pod_labels or pod_labels[labels.GROUP_REPLICA_INDEX] not in term.get("values", ())
        for term in budget["spec"].get("selector", {}).get("matchExpressions", ())
        if term["key"] == labels.GROUP_REPLICA_INDEX
    )


async def _is_serving(lookups: Lookups, namespace: str, group: str, index: str) -> bool:
    """Return whether each member of the replica exists and has the ready pods that it needs."""
    selector = {labels.GROUP: group, labels.GROUP_REPLICA_INDEX: index}
    live, cliques, pods = await asyncio.gather(
        lookups.namespaced(kinds.GROUP, namespace, group),
        lookups.labelled(kinds.CLIQUE, namespace, selector),
        lookups.labelled(kinds.POD, namespace, selector),
    )
    if isinstance(live, Unreadable):
        raise GroveError(live.reason)
    if live is None or any(map(_is_terminating, cliques)):
        return False
    # During an update a replica may have other members than its group lists. Inherited PodCliques have no record.
    records = (each["metadata"].get("annotations", {}).get(labels.MEMBERS) for each in cliques)
    members = next((each.split(",") for each in records if each), live["spec"]["cliqueNames"])
    if len(cliques) < len(members):
        return False
    ready = Counter(
        owner["uid"] for pod in pods if _is_ready(pod) for owner in pod["metadata"].get("ownerReferences", ())
    )
    return all(ready[each["metadata"]["uid"]] >= _needed(each["spec"]) for each in cliques)


def _needed(spec: Manifest) -> int:
    size: int = spec.get("replicas", 0)
    return min(size, spec.get("minAvailable") or size)


def _is_ready(pod: Manifest) -> bool:
    conditions = pod.get("status", {}).get("conditions", ())
    return not _is_terminating(pod) and any(
        (each["type"], each["status"]) == ("Ready", "True") for each in conditions
    )


def _is_terminating(found: Manifest) -> bool:
    return "deletionTimestamp" in found["metadata"]
