"""Works out for the gate whether a clique's pods could be replaced, before any of them is deleted."""

from dataclasses import replace

from grove_operator.model.actions import Plan
from grove_operator.plan.children import claims, compute_domain, volume_claims
from grove_operator.plan.children.pod_manifest import (
    LONGEST_STEM,
    FreeIndex,
    pod_manifests,
    why_waiter_is_missing,
    with_template,
)
from grove_operator.plan.children.podgroup import why_queue_refuses
from grove_operator.plan.disruption.replacement_check import Replacement
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.repacking import why_cannot_move
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import template_with_hash
from grove_operator.plan.layout.scheduler import awaited_level, scheduler_of
from grove_operator.plan.layout.unit_revisions import pod_hashes


def replacement_of(
    plan: Plan, replica: Replica, clique: Clique, *, is_recreated: bool, keeps_revision: bool
) -> Replacement:
    """Returns what is known about the clique's next pods. `is_recreated` says that the PodClique is deleted too."""
    live, template = clique.live, clique.template
    if live is None:
        return Replacement(None, {})
    if keeps_revision:
        own = (
            live.template_hash
            if clique.group
            else min(pod_hashes(replica, clique), key=live.template_hash.__eq__, default="")
        )
        template = template_with_hash(replica, template, own) or template
    gang = Gang(clique.gang, [clique], replica.live_gang(clique.gang), clique.entry)
    backend, is_enabled = scheduler_of(replica, gang)
    is_new_gang = replica.pcs.is_coherent and not keeps_revision
    obstacle = (
        (
            ""
            if is_enabled
            else f"its scheduler {backend.name} is not enabled: add it to the operator's scheduler.profiles"
        )
        or (replica.limiter.why_unbuildable if is_recreated else "")
        or _why_gang_would_wait(replica, gang, is_new=is_new_gang)
        or why_waiter_is_missing(replica, live)
        or compute_domain.why_domain_is_missing(replica, template)
        or claims.why_claim_is_missing(
            plan, replica, replace(clique, template=template), is_recreated=is_recreated
        )
    )
    if obstacle == "":
        obstacle = why_queue_refuses(plan, replica, gang, backend, is_new_gang=is_new_gang)
    if obstacle == "" and not keeps_revision:
        obstacle = why_cannot_move(replica, clique)
        indices, subject = _next_indices(replica, clique), (clique.group or clique).live
        if volume_claims.plan_missing(plan, replica, clique, subject, template.volume_claims, indices):
            obstacle = None
    future = with_template(replica, live, template, live.template_hash)
    new = {f"{live.name}-"[:LONGEST_STEM] + "trial": FreeIndex(0, attempt=1)}
    [pod] = pod_manifests(replica, gang, backend, clique, future, new, gated=True)
    return Replacement(obstacle, pod)


def _next_indices(replica: Replica, clique: Clique) -> list[int]:
    """Returns the pod indices that are sure to be in use after the update. A member may not exist before it."""
    if clique.group is None:
        return sorted(pod.index for pod in active_pods(replica, clique))
    present = (
        each.size for each in replica.members(clique.group, clique.group_replica) if each.name == clique.name
    )
    return [*range(min([clique.template.replicas, *present]))]


def _why_gang_would_wait(replica: Replica, gang: Gang, *, is_new: bool) -> str:
    """Says which topology level the new pods' gang would wait for.

    A Coherent step makes new gangs, which have never had the topology level that their binding lacks.
    """
    why = awaited_level(replica, replace(gang, live=None) if is_new else gang)
    return f"its gang {why}" if why else ""
