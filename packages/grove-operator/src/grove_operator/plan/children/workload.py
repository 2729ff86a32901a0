"""The Workload in which Grove asks Kueue for the quota of some pods."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from grove_api import labels
from grove_operator.backends.quota import Packing, PodSet, Priority, QuotaBackend
from grove_operator.model import watched
from grove_operator.model.actions import Blocked, Cause, Create, Plan
from grove_operator.model.digests import digest
from grove_operator.model.records import PodClique
from grove_operator.model.template import Pack
from grove_operator.plan.children.converge import owner_references
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.children.pod_manifest import generated_name
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.pod_groups import part_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

_READ_BY_KUEUE = (
    "nodeSelector",
    "tolerations",
    "resources",
    "resourceClaims",
    "runtimeClassName",
    "priorityClassName",
)
_WHOLE_REPLICA = "set"
_LONGEST_STEM = 54


class PodSetRequest(NamedTuple):
    """Asks for quota for some alike pods of a clique."""

    clique: Clique
    size: int
    digest: str
    pod_spec: Json


def cause_of(replica: Replica) -> Cause:
    return Cause(replica.pcs, "ERR_SYNC_WORKLOAD", "WorkloadSync", reports_only_failure=True)


def admission_scope(replica: Replica, clique: Clique) -> str:
    """Names the cliques that are of use, or can be placed, only together with this one."""
    return _WHOLE_REPLICA if replica.template.pack and replica.template.pack.required else part_of(clique)


def quota_digest(replica: Replica, gang: Gang, clique: Clique, source: PodClique) -> str:
    """Returns a digest of what Kueue admits a pod by. A successor that has the same can take over the pod's quota."""
    spec, packing = source.spec["podSpec"], packing_of(replica, gang, clique)
    containers = {
        kind: [
            {key: each.get(key) for key in ("resources", "restartPolicy")}
            for each in spec.get(kind) or ()
            if any((each.get("resources") or {}).values())
        ]
        for kind in ("containers", "initContainers")
    }
    return digest(
        {key: spec.get(key) for key in _READ_BY_KUEUE}
        | containers
        | {
            "affinity": (spec.get("affinity") or {}).get("nodeAffinity"),
            "ofSet": replica.template.priority_class_name,
            "level": packing.key if packing and packing.is_required else "",
        }
    )


def packing_of(replica: Replica, gang: Gang, clique: Clique) -> Packing | None:
    """Returns the one level that Kueue is asked for: the innermost required one, or else the innermost preferred."""
    levels, group = topology.levels_of(replica, gang), clique.group
    scopes: list[tuple[Pack | None, str, int]] = [
        (clique.template.pack, "", 1),
        *([(group.template.pack, part_of(clique), len(group.template.cliques))] if group else []),
        (replica.template.pack, "" if replica.groups else _WHOLE_REPLICA, len(replica.standalones())),
    ]
    for is_required in True, False:
        domains = [pack and (pack.required if is_required else pack.preferred) for pack, _, _ in scopes]
        if domain := next((each for each in domains if each in levels), None):
            pairs = (
                name
                for (_, name, size), own in zip(scopes, domains, strict=True)
                if (own, size) == (domain, 2)
            )
            return Packing(levels[domain], is_required, next(pairs, ""))
    return None


def ownership(replica: Replica) -> Json:
    """Returns the labels and the owner reference that make a Workload the replica's."""
    own = {labels.COMPONENT: labels.Component.WORKLOAD.value, labels.SET_REPLICA_INDEX: str(replica.index)}
    [reference] = owner_references(replica.pcs)
    return {
        "labels": labels.common(replica.pcs.name) | own,
        "ownerReferences": [reference | {"controller": False}],
    }


def plan_workload(
    plan: Plan,
    replica: Replica,
    quota: QuotaBackend,
    gang: Gang,
    requests: Sequence[PodSetRequest],
    name: str,
) -> None:
    """Creates a Workload that asks for the quota of all these requests at once."""
    named: dict[str, PodSetRequest] = {}
    for request in requests:
        own = request.clique.name
        # The pods of one clique differ in the middle of an update.
        further = f"{own[:_LONGEST_STEM]}-{digest({'clique': own, 'pods': request.digest})[-8:]}"
        named[further if own in named else own] = request
    named = dict(sorted(named.items()))
    packings = {key: packing_of(replica, gang, each.clique) for key, each in named.items()}
    pod_sets = []
    for key, packing in packings.items():
        sizes = [named[other].size for other in packings if packings[other] == packing]
        is_pair = len(sizes) == 2 and 1 in sizes
        asked = packing if is_pair or packing is None else packing._replace(together_with="")
        pod_sets.append(PodSet(key, named[key].size, named[key].pod_spec, asked))
    priority = priority_of(replica, quota, [each.pod_spec for each in requests])
    parts = quota.workload(replica.pcs.labels.get(quota.queue_label, ""), pod_sets, priority)
    digests = ",".join(f"{each.digest}/{each.clique.name}" for each in named.values())
    annotations = parts["annotations"] | {labels.POD_SET_DIGESTS: digests}
    metadata = {"name": name, "annotations": annotations} | ownership(replica)
    if name != gang.name:
        metadata["generateName"] = f"{gang.name}-"  # The writes of one such name back off together.
    head = {"apiVersion": quota.workloads.api_version, "kind": quota.workloads.kind, "metadata": metadata}
    plan.add(Create(resource=quota.workloads, cause=cause_of(replica), body=head | {"spec": parts["spec"]}))


def further_name(gang: Gang, random: Random) -> str:
    """Returns a name for a Workload beside the one that is named after the gang."""
    return generated_name(f"{gang.name}-", random)


def knows_priorities(plan: Plan, replica: Replica, quota: QuotaBackend) -> bool:
    """Says whether `priority_of` can be trusted. A class that the set's label names has to exist."""
    named = replica.pcs.labels.get(quota.priority_label)
    resource = quota.priority_classes if named else watched.PRIORITY_VALUES
    if not is_served(plan, replica.snapshot, resource, cause_of(replica)):
        return False
    if why := _why_class_is_missing(replica, quota):
        plan.add(Blocked(resource=resource, cause=cause_of(replica), name=resource.plural, description=why))
    return not why


def priority_of(replica: Replica, quota: QuotaBackend, pod_specs: Sequence[Json]) -> Priority | None:
    """Returns the class that the set's label names, or else the highest of the pods'."""
    named = replica.pcs.labels.get(quota.priority_label)
    resource = quota.priority_classes if named else watched.PRIORITY_VALUES
    of_pods = (spec.get("priorityClassName") or replica.template.priority_class_name for spec in pod_specs)
    found = filter(None, (replica.cache[resource].get("", name) for name in ([named] if named else of_pods)))
    highest = max(found, key=lambda each: each.fields["value"], default=None)
    return Priority(resource, highest.name, highest.fields["value"]) if highest else None


def why_queue_admits_nothing(plan: Plan, replica: Replica, quota: QuotaBackend) -> str | None:
    """Says why the set's queue would admit no Workload, if that is so. Returns None until the queues are known."""
    snapshot, name = replica.snapshot, replica.pcs.labels.get(quota.queue_label, "")
    if snapshot.is_dry_run:
        return ""
    for resource in quota.workloads, quota.queues, quota.priority_classes:
        if not is_served(plan, snapshot, resource):
            return snapshot.cache.served.get(resource)
    queue = replica.cache[quota.queues].get(replica.pcs.namespace, name)
    if queue is None:
        return f"its {quota.queues.kind} {name} does not exist: create it"
    if why := queue.fields["whyInactive"]:
        return f"its {quota.queues.kind} {name} is not active (ask the cluster's administrator): {why}"
    return _why_class_is_missing(replica, quota)


def _why_class_is_missing(replica: Replica, quota: QuotaBackend) -> str:
    named, resource = replica.pcs.labels.get(quota.priority_label), quota.priority_classes
    if not named or replica.snapshot.is_dry_run or replica.cache[resource].get("", named):
        return ""
    return f"there is no {resource.kind} {named}: create it, or change the set's label {quota.priority_label}"
