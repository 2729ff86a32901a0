"""Multi-node NVLink: one ComputeDomain for each set replica and NVLink group.

NVIDIA's driver takes a domain down as soon as it is deleted, so none is deleted while a pod uses it.
"""

from collections.abc import Container

from grove_api import kinds, labels, names
from grove_operator.model.actions import Blocked, Cause, Delete, Patch, Plan
from grove_operator.model.cache import OWNER, SET
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate
from grove_operator.plan.children.claim_usage import has_cliques, is_used
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.disruption import gate
from grove_operator.plan.disruption.gate import Reason
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.nvlink import may_have_domains, mnnvl_group_of
from grove_operator.plan.layout.replica import Replica

_SYNC_ERROR = "ERR_SYNC_COMPUTEDOMAIN"


def plan_domains(plan: Plan, replica: Replica, now: float) -> bool:
    """Converges the replica's ComputeDomains, and returns whether all of them exist."""
    snapshot, pcs = replica.snapshot, replica.pcs
    if not may_have_domains(snapshot, pcs):
        return True
    members = (clique for group in replica.roles.groups.values() for clique in group.cliques)
    groups = filter(None, (mnnvl_group_of(pcs, clique) for clique in (*replica.roles.standalones, *members)))
    desired = {names.compute_domain(pcs.name, replica.index, group): group for group in groups}
    cause = Cause(pcs, _SYNC_ERROR, "ComputeDomainCreate")
    is_on = snapshot.config.network.auto_mnnvl_enabled
    if desired and not is_on:
        description = (
            "the set uses multi-node NVLink, which is off: set network.autoMNNVLEnabled in the operator"
        )
        plan.add(Blocked(resource=kinds.COMPUTE_DOMAIN, cause=cause, name="off", description=description))
    if not is_served(plan, snapshot, kinds.COMPUTE_DOMAIN, cause if desired and is_on else None):
        return not desired
    for name, group in desired.items() if is_on else ():
        live = snapshot.cache[kinds.COMPUTE_DOMAIN].get(pcs.namespace, name)
        if live and live.terminating and live.owner == pcs.uid and labels.DOMAIN_FINALIZER in live.finalizers:
            description = (
                f"ComputeDomain {name} was deleted while in use; it is recreated once its pods are all gone"
            )
            plan.add(
                Blocked(
                    resource=kinds.COMPUTE_DOMAIN,
                    cause=Cause(pcs, _SYNC_ERROR),
                    name=name,
                    description=description,
                )
            )
        else:
            plan.add(
                converge(
                    snapshot,
                    _domain(replica, name, group),
                    cause if live is None else Cause(pcs, _SYNC_ERROR),
                )
            )
    for live in snapshot.cache[kinds.COMPUTE_DOMAIN].children(pcs, replica.index):
        if live.name not in desired and not _is_named_by_a_clique(replica, live.name):
            _delete_if_unused(plan, snapshot, pcs, live, now)
    return all(snapshot.cache[kinds.COMPUTE_DOMAIN].child(pcs, name) for name in desired)


def why_domain_is_missing(replica: Replica, clique: CliqueTemplate) -> str:
    """Names the ComputeDomain that new pods of this template would need and that does not exist, if there is one."""
    group = mnnvl_group_of(replica.pcs, clique)
    name = names.compute_domain(replica.pcs.name, replica.index, group) if group else ""
    is_missing = name and not replica.cache[kinds.COMPUTE_DOMAIN].child(replica.pcs, name)
    return f"the ComputeDomain {name} does not exist" if is_missing else ""


def plan_departed_domains(
    plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, staying: Container[int], now: float
) -> None:
    """Deletes the unused domains of the replicas that are not among `staying`."""
    # With the feature off and no replica left, nothing else asks for domains to be watched.
    if may_have_domains(snapshot, pcs) and not is_served(plan, snapshot, kinds.COMPUTE_DOMAIN):
        return
    for live in snapshot.cache[kinds.COMPUTE_DOMAIN].children(pcs):
        if live.index not in staying and not has_cliques(snapshot, pcs, live.index):
            _delete_if_unused(plan, snapshot, pcs, live, now)


def remove_domain_finalizers(
    plan: Plan, snapshot: Snapshot, namespace: str, set_name: str, now: float
) -> None:
    """Removes our finalizer from the terminating domains that no pod uses, whether or not their set still exists.

    A pod without a node does not count. It may be a replacement, which cannot start until the domain is created
    again.
    """
    for live in snapshot.cache[kinds.COMPUTE_DOMAIN].find(SET, (namespace, set_name)):
        is_blocked = live.finalizing and labels.DOMAIN_FINALIZER in live.finalizers
        if is_blocked and not is_used(plan, snapshot, live, set_name, _replica_of(live), now, on_a_node=True):
            body = {"metadata": {"finalizers": [f for f in live.finalizers if f != labels.DOMAIN_FINALIZER]}}
            cause = Cause(live, "ERR_DELETE_COMPUTEDOMAIN")
            plan.add(
                Patch(
                    resource=kinds.COMPUTE_DOMAIN, cause=cause, record=live, body=body, require_version=True
                )
            )


def finalize_set(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, now: float) -> bool:
    """Deletes the pods of a terminating set and then its domains. Returns whether the set may go too."""
    if not may_have_domains(snapshot, pcs) or "orphan" in pcs.finalizers:
        return True
    if not is_served(plan, snapshot, kinds.COMPUTE_DOMAIN):
        return kinds.COMPUTE_DOMAIN in snapshot.cache.served
    # Terminating domains count too. With the feature off, the next operator would not watch them without their set.
    domains = snapshot.cache[kinds.COMPUTE_DOMAIN].find(OWNER, pcs.uid)
    if all(live.terminating and labels.DOMAIN_FINALIZER not in live.finalizers for live in domains):
        return True
    cause = Cause(pcs, "ERR_DELETE_PCS_REPLICA")
    for resource in (kinds.CLIQUE, kinds.GROUP):
        # The version is required, because `--cascade=orphan` removes the owner references one by one.
        plan.add(
            *(
                gate.delete(c, Reason.NOT_DESIRED, cause, require_version=True)
                for c in snapshot.cache[resource].children(pcs)
            )
        )
    plan_departed_domains(plan, snapshot, pcs, (), now)
    return False


def _domain(replica: Replica, name: str, group: str) -> DesiredObject:
    return DesiredObject(
        resource=kinds.COMPUTE_DOMAIN,
        name=name,
        labels=identity(replica.pcs.name, labels.Component.DOMAIN, name, replica.index)
        | {labels.MNNVL_GROUP: group},
        finalizer=labels.DOMAIN_FINALIZER,
        # With no fixed number of nodes, the domain grows and shrinks with its pods.
        initial={"spec": {"numNodes": 0, "channel": {"resourceClaimTemplate": {"name": name}}}},
        strips_label=nothing,
        adopts=True,
    )


def _is_named_by_a_clique(replica: Replica, domain: str) -> bool:
    specs = (clique.live.spec["podSpec"] for clique in replica.cliques() if clique.live)
    return any(
        c.get("resourceClaimTemplateName") == domain
        for spec in specs
        for c in spec.get("resourceClaims") or ()
    )


def _replica_of(domain: Object) -> int:
    """Returns the domain's set replica. An orphan's index cannot be read from its name, so its label is used."""
    return number(domain.labels.get(labels.SET_REPLICA_INDEX, "")) if domain.index < 0 else domain.index


def _delete_if_unused(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, live: Object, now: float) -> None:
    if not is_used(plan, snapshot, live, pcs.name, live.index, now):
        cause = Cause(pcs, "ERR_DELETE_COMPUTEDOMAIN", "ComputeDomainDelete")
        plan.add(
            Delete(resource=kinds.COMPUTE_DOMAIN, cause=cause, record=live, require_version=pcs.terminating)
        )
