"""The ResourceClaims that pods share. A set, a group or a clique owns one in all, or one for each of its replicas.

A claim is created before its pods and deleted after them. A missing claim holds back only the pods that name it.
One that is stuck on a dead node is replaced: see `fresh_claims`.
"""

import math
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from grove_api import kinds, labels, names
from grove_operator.model import digests
from grove_operator.model.actions import BATCH, Blocked, Cause, Delete, Plan
from grove_operator.model.records import Object, Pod, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import SharedClaim
from grove_operator.model.unreadable import describe
from grove_operator.plan.children import fresh_claims
from grove_operator.plan.children.claim_usage import has_cliques, is_used
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

_LONGEST_ENTRY = 63


class _Level(NamedTuple):
    code: str
    owner_label: str
    index_label: str


class _PodClaim(NamedTuple):
    """A shared claim that a new pod would name."""

    owner: Object
    usual_name: str
    name: str
    exists: bool


_LEVELS = {
    kinds.SET: _Level("ERR_SYNC_PCS_RESOURCE_CLAIM", labels.PART_OF, labels.SET_REPLICA_INDEX),
    kinds.GROUP: _Level("ERR_SYNC_PCSG_RESOURCE_CLAIM", labels.GROUP, labels.GROUP_REPLICA_INDEX),
    kinds.CLIQUE: _Level("ERR_SYNC_PCLQ_RESOURCE_CLAIM", labels.CLIQUE, labels.POD_INDEX),
}


def plan_claims(
    plan: Plan,
    snapshot: Snapshot,
    pcs: PodCliqueSet,
    owner: Object,
    shared_claims: Iterable[SharedClaim],
    indices: Iterable[int | None],
    now: float,
) -> None:
    """Converges the owner's claims for these replica indices.

    The index None stands for the claims that all replicas share.
    """
    shared_claims = tuple(shared_claims)
    cause, before = Cause(owner, _LEVELS[owner.resource].code), len(plan.actions)
    if not shared_claims or not is_served(plan, snapshot, kinds.CLAIM, cause):
        return
    for index in indices:
        for shared in shared_claims:
            if shared.per_replica == (index is not None):
                _plan_claim(plan, snapshot, pcs, shared, index, cause, now)
        if len(plan.actions) - before >= BATCH:
            return


def plan_surplus_claims(
    plan: Plan,
    snapshot: Snapshot,
    set_name: str,
    owner: Object,
    staying: Container[int],
    replica: int | None,
    now: float,
) -> None:
    """Deletes the owner's unused claims whose replica index is not among `staying`.

    `replica` is the set replica that the owner is in, or None if the owner is the set.
    """
    cause = Cause(owner, _LEVELS[owner.resource].code)
    for claim in snapshot.cache[kinds.CLAIM].children(owner):
        is_surplus = (
            claim.index >= 0 and claim.index not in staying and not has_cliques(snapshot, owner, claim.index)
        )
        if is_surplus and not is_used(
            plan, snapshot, claim, set_name, claim.index if replica is None else replica, now
        ):
            plan.add(Delete(resource=kinds.CLAIM, cause=cause, record=claim))


def entries_of_pod(replica: Replica, clique: Clique, pod_index: int) -> list[Json]:
    """Returns the entries for a new pod's `resourceClaims`."""
    return [
        {"name": _entry_name(claim.usual_name), "resourceClaimName": claim.name}
        for claim in _of_pod(replica, clique, pod_index)
    ]


def has_outdated_claim(replica: Replica, clique: Clique, pod: Pod) -> bool:
    """Says whether the pod names a shared claim whose place another one has taken."""
    named = {fresh_claims.usual_name(name): name for name in pod.claims}
    return any(
        claim.exists and named.get(claim.usual_name, claim.name) != claim.name
        for claim in _of_pod(replica, clique, pod.index)
    )


def missing_claim(replica: Replica, clique: Clique, pod_index: int) -> str:
    """Returns the first claim that a pod at this index would name and that does not exist. Empty if all exist."""
    return next((claim.name for claim in _of_pod(replica, clique, pod_index) if not claim.exists), "")


def why_claim_is_missing(plan: Plan, replica: Replica, clique: Clique, *, is_recreated: bool) -> str | None:
    """Names a claim or a claim template that the clique's next pods would lack. None while that is not known yet.

    A PodClique that is recreated takes its own claims with it, so their templates must still be there.
    """
    snapshot, pcs, template = replica.snapshot, replica.pcs, clique.template
    for owner, _, name, exists in _of_pod(replica, clique, 0):
        if owner is not clique.live and not exists:
            return (
                f"the ResourceClaim {name} does not exist" if is_served(plan, snapshot, kinds.CLAIM) else None
            )
    own = [shared for shared in template.shared_claims if shared.inline is None and is_recreated]
    needed = [(shared.namespace or pcs.namespace, shared.name) for shared in own]
    # Kubernetes reads the templates that a pod spec names, so it is enough that they exist.
    unreadable = snapshot.cache[kinds.CLAIM_TEMPLATE].unreadable
    needed += [key for name in template.claim_templates if (key := (pcs.namespace, name)) not in unreadable]
    if needed and not is_served(plan, snapshot, kinds.CLAIM_TEMPLATE):
        return "" if kinds.CLAIM_TEMPLATE in replica.cache.served else None
    return next(filter(None, (_why_unusable(snapshot, pcs, *each) for each in needed)), "")


def _why_unusable(snapshot: Snapshot, pcs: PodCliqueSet, namespace: str, name: str) -> str:
    if _is_off_limits(snapshot, pcs, namespace):
        problem = (
            f"is not allowed: add {namespace} to the operator's resourceSharing.allowedTemplateNamespaces"
        )
    elif unreadable := snapshot.cache[kinds.CLAIM_TEMPLATE].unreadable.get((namespace, name)):
        return describe(kinds.CLAIM_TEMPLATE, unreadable)
    elif snapshot.cache[kinds.CLAIM_TEMPLATE].get(namespace, name) is None:
        problem = "does not exist: create it"
    else:
        return ""
    return f"ResourceClaimTemplate {namespace}/{name} {problem}"


def _is_off_limits(snapshot: Snapshot, pcs: PodCliqueSet, namespace: str) -> bool:
    allowed = snapshot.config.resource_sharing.allowed_template_namespaces
    return namespace != pcs.namespace and allowed is not None and namespace not in allowed


def _of_pod(replica: Replica, clique: Clique, pod_index: int) -> Iterator[_PodClaim]:
    levels: list[tuple[Object | None, tuple[SharedClaim, ...], int]] = [
        (replica.pcs, clique.template.claims_of_set, replica.index)
    ]
    if clique.group:
        levels.append((clique.group.live, clique.template.claims_of_group, clique.group_replica))
    levels.append((clique.live, clique.template.shared_claims, pod_index))
    for owner, shared_claims, index in levels:
        for shared in sorted(shared_claims, key=lambda shared: shared.per_replica):
            if owner:
                usual = names.claim(owner.name, index if shared.per_replica else None, shared.name)
                claims = fresh_claims.claims_for(replica.snapshot, replica.pcs.name, owner, usual)
                name = claims[-1].name if claims else usual
                yield _PodClaim(owner, usual, name, bool(replica.cache[kinds.CLAIM].child(owner, name)))


def _entry_name(claim: str) -> str:
    """Returns the name of a claim's entry in a pod. That must be a DNS label, which a claim's name need not be."""
    return (
        claim
        if len(claim) <= _LONGEST_ENTRY and "." not in claim
        else f"shared-{digests.digest({'claim': claim})}"
    )


def _plan_claim(
    plan: Plan,
    snapshot: Snapshot,
    pcs: PodCliqueSet,
    shared: SharedClaim,
    index: int | None,
    cause: Cause,
    now: float,
) -> None:
    """Converges the claim that new pods name, or creates a fresh one if that is stuck, and deletes those before it."""
    owner = cause.subject
    name = names.claim(owner.name, index, shared.name)
    if claims := fresh_claims.claims_for(snapshot, pcs.name, owner, name):
        *earlier, current = claims
        stuck_at = fresh_claims.stuck_at(snapshot, current)
        name = fresh_claims.next_name(snapshot, name, claims) if now >= stuck_at else current.name
        plan.requeue_at(stuck_at if now < stuck_at < math.inf else None)
        # Kubernetes holds a deleted claim until its pods are gone, and schedules no other pod with it meanwhile.
        plan.add(
            *(
                Delete(resource=kinds.CLAIM, cause=cause, record=claim, require_version=True)
                for claim in earlier
                if claim.owner == owner.uid
                and not claim.terminating
                and not fresh_claims.has_active_pod(snapshot, claim)
            )
        )
    _converge(plan, snapshot, pcs, shared, name, index, cause)


def _converge(
    plan: Plan,
    snapshot: Snapshot,
    pcs: PodCliqueSet,
    shared: SharedClaim,
    name: str,
    index: int | None,
    cause: Cause,
) -> None:
    owner, level = cause.subject, _LEVELS[cause.subject.resource]
    own = labels.common(pcs.name) | {
        labels.COMPONENT: labels.Component.CLAIM.value,
        level.owner_label: owner.name,
    }
    if index is not None:
        own[level.index_label] = str(index)
    desired = DesiredObject(resource=kinds.CLAIM, name=name, labels=own, strips_label=nothing, adopts=True)
    live = snapshot.cache[kinds.CLAIM].get(owner.namespace, name)
    if live and live.owner == owner.uid and live.finalizing and live.finalizers:
        description = (
            f"ResourceClaim {name} is being deleted, and new pods wait until it is recreated: "
            "delete the pods that still use it"
        )
        plan.add(Blocked(resource=kinds.CLAIM, cause=cause, name=name, description=description))
        return
    # The template is read only to create the claim, so deleting the template stops nothing that runs.
    if live is None or live.owner != owner.uid:
        template = _resolve(plan, snapshot, pcs, shared, cause)
        if template:
            metadata = template.get("metadata") or {}
            desired.labels = (metadata.get("labels") or {}) | own
            desired.annotations, desired.initial = (
                metadata.get("annotations") or {},
                {"spec": template.get("spec") or {}},
            )
        elif live is None or live.owner:
            return
    plan.add(converge(snapshot, desired, cause))


def _resolve(
    plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, shared: SharedClaim, cause: Cause
) -> Json | None:
    """Returns the template of a shared claim. If there is none that the set may use, it reports why."""
    if shared.inline is not None:
        return shared.inline
    namespace = shared.namespace or pcs.namespace
    if not _is_off_limits(snapshot, pcs, namespace) and not is_served(
        plan, snapshot, kinds.CLAIM_TEMPLATE, cause
    ):
        return None
    if problem := _why_unusable(snapshot, pcs, namespace, shared.name):
        plan.add(
            Blocked(resource=kinds.CLAIM, cause=cause, name=f"{namespace}/{shared.name}", description=problem)
        )
        return None
    found = snapshot.cache[kinds.CLAIM_TEMPLATE].get(namespace, shared.name)
    return found.spec if found else None
