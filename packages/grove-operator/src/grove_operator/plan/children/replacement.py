"""Works out for the gate whether a clique's pods could be replaced, before any of them is deleted."""

from msgspec import structs

from grove_operator.model.actions import Plan
from grove_operator.plan.children import claims, compute_domain
from grove_operator.plan.children.pod_manifest import (
    LONGEST_STEM,
    FreeIndex,
    pod_manifests,
    why_waiter_is_missing,
)
from grove_operator.plan.disruption.gate import Replacement
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.nvlink import pod_spec_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import scheduler_of


def replacement_of(plan: Plan, replica: Replica, clique: Clique, is_recreated: bool) -> Replacement:
    """Returns what is known about the clique's next pods. `is_recreated` says that the PodClique is deleted too."""
    live, template = clique.live, clique.template
    if live is None:
        return Replacement(None, {})
    gang = Gang(clique.gang, [clique], replica.live_gang(clique.gang), clique.entry)
    backend, is_enabled = scheduler_of(replica, gang)
    obstacle = (
        (
            ""
            if is_enabled
            else f"its scheduler {backend.name} is not enabled: add it to the operator's scheduler.profiles"
        )
        or (replica.limiter.why_unbuildable if is_recreated else "")
        or why_waiter_is_missing(replica, live)
        or compute_domain.why_domain_is_missing(replica, template)
        or claims.why_claim_is_missing(plan, replica, clique, is_recreated=is_recreated)
    )
    spec = live.spec | {"podSpec": pod_spec_of(replica, template)}
    future = structs.replace(
        live, labels=template.labels, annotations=template.annotations, fields={"spec": spec}
    )
    new = {f"{live.name}-"[:LONGEST_STEM] + "trial": FreeIndex(0, attempt=1)}
    [pod] = pod_manifests(replica, gang, backend, clique, future, new, gated=True)
    return Replacement(obstacle, pod)
