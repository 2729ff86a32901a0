"""What a pod's PersistentVolumeClaims mean for where, and when, it can be scheduled."""

from msgspec.structs import replace

from grove_operator.model import watched
from grove_operator.model.actions import Plan
from grove_operator.model.capacity import Capacity
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.scheduling.pod_info import PodInfo


def with_volumes(plan: Plan, snapshot: Snapshot, capacity: Capacity, pod: PodInfo) -> PodInfo | str:
    """Returns the pod with the node affinity of its volumes, or else says what it waits for.

    kube-scheduler refuses a pod until its claims are bound, unless they are to be bound for its node. The pod keeps its
    gate meanwhile, so that no placement is rolled back for a volume that is slow to come.
    """
    unknown = [kind for kind in watched.FOR_VOLUMES if not is_served(plan, snapshot, kind)]
    if unknown:
        may_never_be_known = any(map(snapshot.cache.served.get, unknown))
        return pod if may_never_be_known else "waits for the operator to list the cluster's volumes"
    all_terms = []
    for name in pod.volume_claims:
        claim = capacity.volume_claims.get(pod.namespace, name)
        if claim is None:
            return f"waits for the PersistentVolumeClaim {name}, which does not exist"
        volume = capacity.volumes.get("", claim.volume)
        storage_class = capacity.storage_classes.get("", claim.storage_class)
        if volume:
            all_terms.append(volume.node_terms)
        elif not claim.volume and storage_class and storage_class.waits_for_first_consumer:
            all_terms.append(storage_class.node_terms)
        else:
            return f"waits for the PersistentVolumeClaim {name} to be bound; if that lasts, read its events"
    return replace(pod, constraints=replace(pod.constraints, volume_terms=tuple(filter(None, all_terms))))


def is_provisioning(capacity: Capacity, pod: PodInfo) -> bool:
    """Says whether kube-scheduler has chosen the pod's node, and waits for a volume to be provisioned there."""
    claims = (capacity.volume_claims.get(pod.namespace, name) for name in pod.volume_claims)
    return any(claim and claim.selected_node and not claim.volume for claim in claims)
