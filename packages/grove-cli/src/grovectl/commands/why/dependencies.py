"""What a pod depends on: resource claims, its node, the other ranks of its model, and others' disruption budgets."""

from collections.abc import Iterator
from functools import cache

from grove_api import kinds, labels
from grovectl.commands.why.causes import Cause, Findings, Link, Reason
from grovectl.commands.why.context import CheckContext, awaits_node, is_ready, spec_of, status_of
from grovectl.commands.why.pods import lost_nodes, node_lost
from grovectl.names import resource_of, short_title
from grovectl.objects import Object, label, name_of, owned_by, terminating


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


def check_lost_node(ctx: CheckContext, pod: Object) -> Findings:
    """Report the lost node of an evicted pod while its clique is short, since that is why it needs a replacement."""
    if resource_of(pod) is not kinds.POD or not terminating(pod) or not (node := pod["spec"].get("nodeName")):
        return
    if (pod is ctx.subject or _is_short(ctx, label(pod, labels.CLIQUE))) and node in lost_nodes(ctx):
        yield node_lost(node)


def check_other_ranks(ctx: CheckContext, obj: Object) -> Findings:
    """Link a member that runs but is not Ready to the rest of its model, which it may be waiting for."""
    group = ctx.named(kinds.GROUP, label(obj, labels.GROUP))
    if obj is not ctx.subject or not group or resource_of(obj) not in (kinds.POD, kinds.CLIQUE):
        return
    pods = [obj] if resource_of(obj) is kinds.POD else ctx.parts(obj)
    if any(status_of(pod).get("phase") == "Running" and not is_ready(pod) for pod in pods):
        index = label(obj, labels.GROUP_REPLICA_INDEX)
        for member in ctx.parts(group):
            if label(member, labels.GROUP_REPLICA_INDEX) == index and _is_short(ctx, name_of(member)):
                yield Link(member, "shares its replica with")


@cache
def _is_short(ctx: CheckContext, name: str) -> bool:
    clique = ctx.named(kinds.CLIQUE, name)
    return clique is not None and sum(map(is_ready, ctx.parts(clique))) < spec_of(clique).get("replicas", 0)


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
