"""The queues of KAI and Volcano: whether they exist, are open, and have quota left."""

from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_api.quantities import canonical_quantity, parse_quantity
from grove_operator.dryrun import BACKENDS
from grovectl import output
from grovectl.commands.why.causes import Cause, Findings, Reason
from grovectl.commands.why.context import CheckContext, awaits_node, spec_of, status_of
from grovectl.objects import Object, active, label, name_of

_KAI_QUOTA_REASONS = ("OverLimit", "NonPreemptibleOverQuota")


def _kai_quota(ctx: CheckContext, pod: Object, queue: Object) -> str:
    """Say how the gang exceeds its KAI queue's quota, if it does. KAI gives the numbers in the PodGroup's status."""
    conditions = status_of(_pod_group(ctx, pod)).get("schedulingConditions") or ()
    reasons = (reason for each in conditions for reason in each.get("reasons") or ())
    return next(
        (str(each.get("message")) for each in reasons if each.get("reason") in _KAI_QUOTA_REASONS), ""
    )


def _volcano_quota(ctx: CheckContext, pod: Object, queue: Object) -> str:
    """Say how the gang exceeds its Volcano queue's capability, if it does. Volcano does not report that itself."""
    capability, allocated = spec_of(queue).get("capability") or {}, status_of(queue).get("allocated") or {}
    needed = (_missing_minimum(ctx, label(pod, labels.POD_GANG)) or _requests([pod])) if capability else {}
    for name, amount in needed.items():
        used = allocated.get(name, 0)
        if amount and name in capability and parse_quantity(used) + amount > parse_quantity(capability[name]):
            return (
                f"its capability is {capability[name]} {name}, of which {used} are allocated, "
                f"and the gang needs {canonical_quantity(f'{amount:f}')} more"
            )
    return ""


class _Queues(NamedTuple):
    product: str
    resource: APIResource
    key: str
    """The label or annotation by which a user names the queue."""
    default: str
    why_over_quota: Callable[[CheckContext, Object, Object], str]


_QUEUES_BY_SCHEDULER = {
    "kai-scheduler": _Queues("KAI", kinds.KAI_QUEUE, "kai.scheduler/queue", "", _kai_quota),
    "volcano": _Queues(
        "Volcano", kinds.VOLCANO_QUEUE, "scheduling.grove.io/volcano-queue", "default", _volcano_quota
    ),
}


def check_queue(ctx: CheckContext, pod: Object) -> Findings:
    """Look for a queue that is missing, closed or full. More nodes would not help such a gang."""
    queues = _QUEUES_BY_SCHEDULER.get(pod["spec"].get("schedulerName", "")) if awaits_node(pod) else None
    if not queues or not (name := _queue_name(ctx, pod, queues)):
        return
    title = f"the {queues.product} queue {name}"
    with ctx.checking(title):
        queue = ctx.get(queues.resource, name)
        if queue is None:
            yield Cause(Reason.QUEUE, f"{title} does not exist", _missing_queue_remedy(ctx, queues))
        elif (state := status_of(queue).get("state", "Open")) != "Open":
            yield Cause(Reason.QUEUE, f"{title} is {state}", f"open it, or name another in {queues.key}")
        elif not pod["spec"].get("schedulingGates") and (why := queues.why_over_quota(ctx, pod, queue)):
            remedy = "have that quota raised, or end other workloads that use it"
            yield Cause(Reason.QUEUE_QUOTA, f"{title} has too little quota left: {why}", remedy, title)


def _queue_name(ctx: CheckContext, pod: Object, queues: _Queues) -> str:
    # The PodGroup's queue comes first, because under KAI it stays when the set names another.
    if queue := spec_of(_pod_group(ctx, pod)).get("queue"):
        return str(queue)
    for each in (pod, *ctx.owners(pod)):
        if name := label(each, queues.key) or each["metadata"].get("annotations", {}).get(queues.key):
            return str(name)
    return queues.default


def _pod_group(ctx: CheckContext, pod: Object) -> Object:
    """Return the PodGroup that a pod names, or an empty object."""
    backend = BACKENDS[pod["spec"]["schedulerName"]]
    name = pod["metadata"].get("annotations", {}).get(backend.group_annotation) or label(pod, labels.POD_GANG)
    return _pod_groups(ctx, backend.pod_groups).get(name, {})


@cache
def _pod_groups(ctx: CheckContext, resource: APIResource) -> dict[str, Object]:
    with ctx.checking("PodGroups"):
        return {name_of(group): group for group in ctx.fetch(resource, ctx.namespace) or ()}
    return {}


@cache
def _missing_minimum(ctx: CheckContext, gang: str) -> dict[str, Decimal]:
    """Return the requests of the pods that a gang needs on nodes before it has its minimum."""
    groups = spec_of(ctx.named(kinds.GANG, gang) or {}).get("podgroups") or ()
    minimums, missing = {group["name"]: group["minReplicas"] for group in groups}, list[Object]()
    for share in ctx.shares[gang]:
        pods = sorted(filter(active, share.pods), key=awaits_node)
        missing += filter(awaits_node, pods[: minimums.get(name_of(share.clique), 0)])
    return _requests(missing)


def _requests(pods: list[Object]) -> dict[str, Decimal]:
    total: defaultdict[str, Decimal] = defaultdict(Decimal)
    for container in (each for pod in pods for each in pod["spec"]["containers"]):
        for name, amount in container.get("resources", {}).get("requests", {}).items():
            total[name] += parse_quantity(amount)
    return total


def _missing_queue_remedy(ctx: CheckContext, queues: _Queues) -> str:
    others = ""
    with ctx.checking(f"which {queues.product} queues exist"):
        existing = ctx.fetch(queues.resource)
        if existing is None:
            return f"install {queues.product}: the cluster serves no queues of it"
        others = f" (there are: {output.some(sorted(map(name_of, existing)), 5)})" if existing else ""
    return f"create it, or recreate the set with another in {queues.key}{others}"
