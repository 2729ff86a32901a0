"""The PodGang that tells a scheduler which pods belong together."""

from collections.abc import Mapping

from grove_api import kinds, labels
from grove_operator.backends.protocol import Backend
from grove_operator.model.records import Object
from grove_operator.model.template import Json
from grove_operator.plan.children.converge import DesiredObject
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.gang_assignment import SCALED
from grove_operator.plan.layout.replica import Gang, Replica

_NEVER_MIRRORED = ("grove.io/", "kubectl.kubernetes.io/last-applied-configuration")


def pod_gang(replica: Replica, gang: Gang, backend: Backend) -> DesiredObject:
    """Its pod groups list no pods yet: see `list_pods`."""
    pcs = replica.pcs
    spec: Json = {
        "priorityClassName": replica.template.priority_class_name or None,
        # An idle clique must not hold up its siblings.
        "podgroups": [
            {"name": c.name, "minReplicas": c.needed if c.whole else c.template.min_available}
            for c in gang.cliques
            if c.size
        ],
    }
    mirrored_labels, mirrored_annotations = _mirrored(pcs.labels), _mirrored(pcs.annotations)
    own = {
        labels.MIRRORED_LABELS: ",".join(sorted(mirrored_labels)),
        labels.MIRRORED_ANNOTATIONS: ",".join(sorted(mirrored_annotations)),
        labels.TOPOLOGY_NAME: replica.template.topology_name
        if topology.constrain(replica, gang, spec)
        else "",
    }
    held = gang.live.annotations if gang.live else {}
    identity = {labels.COMPONENT: labels.Component.POD_GANG.value, labels.SCHEDULER_NAME: backend.name}
    return DesiredObject(
        resource=kinds.GANG,
        name=gang.name,
        labels=mirrored_labels | labels.common(pcs.name) | identity | _epoch_labels(replica, gang),
        annotations=mirrored_annotations
        | {key: value for key, value in own.items() if value}
        | backend.gang_annotations(),
        spec=spec,
        strips_label=lambda key: key in held.get(labels.MIRRORED_LABELS, "").split(","),
        strips_annotation=lambda key: (
            key in own or key in held.get(labels.MIRRORED_ANNOTATIONS, "").split(",")
        ),
    )


def list_pods(wanted: DesiredObject, namespace: str, pods: Mapping[str, list[str]]) -> None:
    for group in wanted.spec["podgroups"]:
        group["podReferences"] = [
            {"name": name, "namespace": namespace} for name in sorted(pods.get(group["name"], ()))
        ]


def listed_pods(gang: Object | None) -> dict[str, set[str]]:
    """The names of the pods that a PodGang lists, by clique."""
    groups = gang.spec.get("podgroups") or () if gang else ()
    return {group["name"]: {reference["name"] for reference in group["podReferences"]} for group in groups}


def _epoch_labels(replica: Replica, gang: Gang) -> dict[str, str]:
    epoch = gang.slot.epoch
    if epoch <= SCALED:
        return {}
    own = {labels.EPOCH: str(epoch), labels.SET_REPLICA_INDEX: str(replica.index)}
    entry = replica.gang_map.entries.get(epoch) if replica.gang_map else None
    return (
        own | {labels.GANG_ROLE: entry.role, labels.GENERATION_HASH: entry.generation_hash} if entry else own
    )


def _mirrored(keys: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in keys.items() if not key.startswith(_NEVER_MIRRORED)}
