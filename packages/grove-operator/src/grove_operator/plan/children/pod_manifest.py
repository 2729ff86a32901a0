"""Builds the manifests of a PodClique's new pods."""

from random import Random
from typing import NamedTuple

from msgspec import structs

from grove_api import labels, names
from grove_api.configuration import DEFAULT_SCHEDULER
from grove_operator.backends.protocol import Backend
from grove_operator.backends.quota import QuotaBackend
from grove_operator.model import pod_environment
from grove_operator.model.containers import with_claims
from grove_operator.model.records import Object, PodClique
from grove_operator.model.template import CliqueTemplate
from grove_operator.plan.children import start_order, volume_claims
from grove_operator.plan.children.claims import entries_of_pod
from grove_operator.plan.children.converge import owner_references
from grove_operator.plan.children.rbac import has_token, token_secret
from grove_operator.plan.children.waiter import with_waiter
from grove_operator.plan.layout.child_labels import position_labels
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.nvlink import pod_spec_of
from grove_operator.plan.layout.pod_groups import pod_group_name, subgroup_name
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.required_domain import annotation_of, required_domain, within
from grove_operator.plan.layout.routing import routing_revision
from grove_operator.plan.layout.scheduler import priority_class_of
from grove_operator.runtime.json_types import Json

# Names are generated as the API server does it: without vowels, so that no words form, and within 63 characters.
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
_SUFFIX = 5
LONGEST_STEM = 63 - _SUFFIX

_CLIQUE_ONLY = (
    labels.TEMPLATE_REPLICAS,
    labels.GROUP_POD_INDEX_OFFSET,
    labels.RECREATED_BY,
    labels.RECREATED_FROM,
    labels.JOINED_AT,
    labels.MEMBERS,
    labels.RAISED_FROM,
    labels.VOLUME_CLAIMS,
)
_RESERVED = frozenset((*_CLIQUE_ONLY, labels.REQUIRED_DOMAIN, labels.TOPOLOGY_NAME))

NO_WAITER_IMAGE = (
    "a start order needs the image of grove-initc: set GROVE_INIT_CONTAINER_IMAGE on the operator"
)


class FreeIndex(NamedTuple):
    """A pod index at which a pod is to be created."""

    pod_index: int
    attempt: int
    """Counts the pods in a row at this index that ended early, starting at 1. The back-off grows with it."""
    template_hash: str = ""
    """The revision that the pod keeps. Empty for the one that its PodClique has."""
    is_set_leader: bool = False
    workload: str = ""
    pod_set: str = ""
    """Under Kueue, the admitted Workload and the pod set whose quota the pod uses."""


def annotations_of(template: CliqueTemplate) -> dict[str, str]:
    """Returns the annotations that a PodClique gets from its template, which cannot set the operator's own."""
    own = {key: value for key, value in template.annotations.items() if key not in _RESERVED}
    return own | ({labels.VOLUME_CLAIMS: ",".join(template.volume_claims)} if template.volume_claims else {})


def with_template(
    replica: Replica, live: PodClique, template: CliqueTemplate, template_hash: str
) -> PodClique:
    """Returns the PodClique as it would be under another template, to build a pod of that template from."""
    spec = live.spec | {"podSpec": pod_spec_of(replica, template)}
    own_labels = template.labels | {labels.POD_TEMPLATE_HASH: template_hash}
    return structs.replace(
        live, labels=own_labels, annotations=annotations_of(template), fields={"spec": spec}
    )


def generated_name(stem: str, random: Random) -> str:
    return stem[:LONGEST_STEM] + "".join(random.choices(_ALPHABET, k=_SUFFIX))


def name_pods(replica: Replica, clique: Object, how_many: int, random: Random) -> list[str]:
    """Returns unused names for new pods. Grove chooses them so that a PodGang can list its pods before they exist."""
    chosen: dict[str, None] = {}
    while len(chosen) < how_many:
        name = generated_name(f"{clique.name}-", random)
        if replica.cache.pods.get(clique.namespace, name) is None:
            chosen[name] = None
    return list(chosen)


def why_waiter_is_missing(replica: Replica, clique: Object) -> str:
    """Says what the start-order waiter of the clique's pods still lacks, if they have one and it lacks anything."""
    if not clique.spec.get("startsAfter"):
        return ""
    if not replica.snapshot.waiter_image:
        return NO_WAITER_IMAGE
    if not has_token(replica.snapshot, replica.pcs):
        secret = token_secret(replica.snapshot, replica.pcs)
        return f"its pods wait for Kubernetes' token controller to fill the Secret {secret}"
    return ""


def pod_manifests(
    replica: Replica,
    gang: Gang,
    backend: Backend,
    clique: Clique,
    live: PodClique,
    new: dict[str, FreeIndex],
    *,
    gated: bool,
) -> list[Json]:
    """Returns the manifests of the `new` pods.

    They follow the PodClique and not the set, whose template may be newer.
    """
    if not new:
        return []
    pcs, place = replica.pcs, (replica, gang, backend, clique)
    scheduler = backend.pod_metadata(pod_group_name(*place), subgroup_name(*place))
    spec = _shared_spec(replica, backend, clique, live, gated=gated)
    awaited = start_order.awaited(replica, gang, clique, live.template_hash)
    shared_labels = {
        **live.labels,
        **position_labels(replica, clique),
        labels.CLIQUE: live.name,
        labels.ROUTING_REVISION: routing_revision(replica, clique, live.template_hash),
        **scheduler.labels,
    }
    annotations = {key: value for key, value in live.annotations.items() if key not in _CLIQUE_ONLY}
    if domain := required_domain(replica, gang, backend, clique):
        spec, annotations[labels.REQUIRED_DOMAIN] = within(spec, domain), annotation_of(domain)

    manifests = []
    for name, free in new.items():
        own_labels = shared_labels | {labels.POD_INDEX: str(free.pod_index)}
        if clique.group:
            own_labels[labels.GROUP_POD_INDEX] = str(clique.offset + free.pod_index)
        elif free.pod_index >= (clique.whole or clique).size:
            own_labels[labels.SPARE] = "true"
        if free.is_set_leader:
            own_labels[labels.SET_REPLICA_LEADER] = "true"
        metadata = {
            "name": name,
            "generateName": f"{live.name}-",
            "labels": own_labels,
            "annotations": {**annotations, **scheduler.annotations, labels.ATTEMPT: str(free.attempt)},
            "ownerReferences": owner_references(live),
        }
        own_spec = spec | {"hostname": names.hostname(live.name, free.pod_index)}
        own_spec = volume_claims.with_volumes(own_spec, live, free.pod_index)
        if claims := entries_of_pod(replica, clique, free.pod_index):
            own_spec = with_claims(own_spec, claims)
        if awaited:  # The waiter is added last, so that it gets neither variables nor devices.
            secret = token_secret(replica.snapshot, pcs)
            own_spec = with_waiter(own_spec, awaited, secret, replica.snapshot.waiter_image)
        manifest = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": own_spec}
        manifests.append(_queued(replica, backend.quota, manifest, free) if backend.quota else manifest)
    return manifests


def _queued(replica: Replica, quota: QuotaBackend, manifest: Json, free: FreeIndex) -> Json:
    """Adds a pod's queue to its manifest and, if it has a Workload, what that was admitted with."""
    manifest = quota.pod(manifest, replica.pcs.labels.get(quota.queue_label, ""))
    workload = replica.cache.workloads.get(replica.pcs.namespace, free.workload)
    if workload is None:
        return manifest
    found = (
        replica.cache[quota.flavors].get("", name) for name in quota.flavors_of(workload.fields, free.pod_set)
    )
    flavors = [each.spec for each in found if each]
    return quota.admitted_pod(manifest, workload.name, free.pod_set, workload.fields, flavors)


def names_own_priority(pod_spec: Json) -> bool:
    return bool(pod_spec.get("priorityClassName")) or pod_spec.get("priority") is not None


def _shared_spec(replica: Replica, backend: Backend, clique: Clique, live: PodClique, *, gated: bool) -> Json:
    pcs = replica.pcs
    variables = pod_environment.of_pod(
        pcs.namespace,
        pcs.name,
        clique.replica,
        live.name,
        member=bool(clique.group),
        domain=replica.snapshot.config.cluster_domain,
    )
    spec = pod_environment.prepend(live.spec["podSpec"], variables)
    gates = [
        gate for gate in spec.pop("schedulingGates", None) or () if gate["name"] != labels.SCHEDULING_GATE
    ]
    if gated:
        gates.append({"name": labels.SCHEDULING_GATE})
    if gates:
        spec["schedulingGates"] = gates
    if (
        backend.name == DEFAULT_SCHEDULER
        and not names_own_priority(spec)
        and (name := priority_class_of(replica, clique.template, live.template_hash))
    ):
        spec["priorityClassName"] = name
    return spec | {
        "subdomain": names.headless_service(pcs.name, clique.replica),
        "schedulerName": backend.name,
    }
