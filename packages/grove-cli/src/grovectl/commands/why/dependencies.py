"""Objects that a set depends on and others manage: schedulers' queues, resource claims and disruption budgets."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.dryrun import BACKENDS
from grovectl import output
from grovectl.commands.why.causes import Cause, Findings, Reason
from grovectl.commands.why.context import CheckContext, awaits_node, spec_of, status_of
from grovectl.names import resource_of, short_title
from grovectl.objects import Object, label, name_of, owned_by


class _Queues(NamedTuple):
    product: str
    resource: APIResource
    key: str
    """The label or annotation by which a user names the queue."""
    default: str


_QUEUES_BY_SCHEDULER = {
    "kai-scheduler": _Queues(
        "KAI",
        APIResource("scheduling.run.ai/v2", "Queue", "queues", namespaced=False),
        "kai.scheduler/queue",
        "",
    ),
    "volcano": _Queues(
        "Volcano",
        APIResource("scheduling.volcano.sh/v1beta1", "Queue", "queues", namespaced=False),
        "scheduling.grove.io/volcano-queue",
        "default",
    ),
}


def check_queue(ctx: CheckContext, pod: Object) -> Findings:
    """Look for a missing or closed queue. KAI and Volcano pass over such a gang, and say nothing on its pods."""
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


def _queue_name(ctx: CheckContext, pod: Object, queues: _Queues) -> str:
    # The PodGroup's queue comes first, because under KAI it stays when the set names another.
    with ctx.checking("PodGroups"):
        if queue := _queues_of_pod_groups(ctx).get(
            (pod["spec"]["schedulerName"], label(pod, labels.POD_GANG))
        ):
            return queue
    for each in (pod, *ctx.owners(pod)):
        if name := label(each, queues.key) or each["metadata"].get("annotations", {}).get(queues.key):
            return str(name)
    return queues.default


@cache
def _queues_of_pod_groups(ctx: CheckContext) -> dict[tuple[str, str], str]:
    return {
        (scheduler, name_of(group)): spec_of(group).get("queue", "")
        for scheduler in _QUEUES_BY_SCHEDULER
        if (resource := BACKENDS[scheduler].pod_groups)
        for group in ctx.fetch(resource, ctx.namespace) or ()
    }


def _missing_queue_remedy(ctx: CheckContext, queues: _Queues) -> str:
    others = ""
    with ctx.checking(f"which {queues.product} queues exist"):
        existing = ctx.fetch(queues.resource)
        if existing is None:
            return f"install {queues.product}: the cluster serves no queues of it"
        others = f" (there are: {output.some(sorted(map(name_of, existing)), 5)})" if existing else ""
    return f"create it, or recreate the set with another in {queues.key}{others}"


def check_claims(ctx: CheckContext, pod: Object) -> Findings:
    """Look for a ResourceClaim or a ResourceClaimTemplate that a pod names, and that does not exist."""
    for entry in pod["spec"].get("resourceClaims") or () if awaits_node(pod) else ():
        if template := entry.get("resourceClaimTemplateName"):
            yield from _missing_template(ctx, ctx.namespace, template)
        elif name := entry.get("resourceClaimName"):
            yield from _missing_claim(ctx, name)


@cache
def missing_shared_templates(ctx: CheckContext) -> list[Cause]:
    """Return a cause for each ResourceClaimTemplate that the set's `resourceSharing` names in vain."""
    return [cause for each in ctx.explainer.claim_templates() for cause in _missing_template(ctx, *each)]


def _missing_template(ctx: CheckContext, namespace: str, name: str) -> Iterator[Cause]:
    with ctx.checking("claim templates"):
        if not ctx.get(kinds.CLAIM_TEMPLATE, name, namespace):
            message = f"the ResourceClaimTemplate {namespace}/{name} does not exist"
            yield Cause(Reason.CLAIM_TEMPLATE, message, "create it, or name another in the template")


def _missing_claim(ctx: CheckContext, name: str) -> Findings:
    with ctx.checking("claims"):
        if name not in _claim_names(ctx):
            # The Go operator creates pods even if it could not make their shared claims.
            yield from missing_shared_templates(ctx)
            yield Cause(
                Reason.CLAIM, f"the ResourceClaim {name} does not exist", "create it, or name another"
            )


@cache
def _claim_names(ctx: CheckContext) -> set[str]:
    return {name_of(claim) for claim in ctx.fetch(kinds.CLAIM, ctx.namespace) or ()}


def warn_of_second_budgets(ctx: CheckContext, component: Object) -> None:
    """Warn of other PodDisruptionBudgets that select pods of a clique or group which has a budget of Grove's."""
    cliques = ctx.parts(component) if resource_of(component) is kinds.GROUP else [component]
    for other in _foreign_budgets(ctx):
        selector = other["spec"].get("selector")
        pods = (pod for clique in cliques for pod in ctx.parts(clique))
        if selector is not None and any(_selects(selector, pod) for pod in pods):
            warning = (
                f"the PodDisruptionBudget {name_of(other)} also selects pods of {short_title(component)}, and "
                "Kubernetes answers the eviction of a pod under two budgets with a 500: "
                "delete it, or narrow its selector"
            )
            ctx.warnings[warning] = None


@cache
def _foreign_budgets(ctx: CheckContext) -> list[Object]:
    with ctx.checking("the namespace's PodDisruptionBudgets"):
        found = ctx.fetch(kinds.PDB, ctx.namespace) or []
        return [each for each in found if not (ctx.pcs and owned_by(ctx.pcs, [each]))]
    return []


def _selects(selector: Object, pod: Object) -> bool:
    own = pod["metadata"].get("labels", {})
    return (selector.get("matchLabels") or {}).items() <= own.items() and all(
        (own.get(term["key"]) in term["values"] if term.get("values") else term["key"] in own)
        == (term["operator"] in ("In", "Exists"))
        for term in selector.get("matchExpressions") or ()
    )
