"""The headless Service of each set replica."""

from grove_api import kinds, labels, names
from grove_operator.model.actions import Cause, Create, Patch
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.children.converge import DesiredObject, converge
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.indices import SERVICE_ERROR
from grove_operator.plan.layout.replica import Replica


def repair_service(replica: Replica) -> Create | Patch | None:
    """Returns the patch that repairs the replica's Service. Only the set's key creates a missing one."""
    snapshot, pcs = replica.snapshot, replica.pcs
    exists = snapshot.cache[kinds.SERVICE].child(pcs, names.headless_service(pcs.name, replica.index))
    return converge_service(snapshot, pcs, replica.template, replica.index) if exists else None


def converge_service(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, index: int
) -> Create | Patch | None:
    name = names.headless_service(pcs.name, index)
    desired = DesiredObject(
        resource=kinds.SERVICE,
        name=name,
        labels=identity(pcs.name, labels.Component.SERVICE, name, index),
        spec={
            "type": "ClusterIP",
            "clusterIP": "None",
            "selector": labels.common(pcs.name) | {labels.SET_REPLICA_INDEX: str(index)},
            "publishNotReadyAddresses": template.publish_not_ready_addresses or None,
            "sessionAffinity": "None",
            **dict.fromkeys(("ports", "externalIPs", "externalName", "sessionAffinityConfig")),
        },
    )
    return converge(snapshot, desired, Cause(pcs, SERVICE_ERROR))
