"""The PodGang, which tells a scheduler which pods belong together."""

from collections.abc import Mapping
from typing import NamedTuple

from grove_api import kinds, labels
from grove_api.mirroring import mirrored
from grove_operator.backends.protocol import Backend
from grove_operator.model.actions import Cause, Delete, Plan
from grove_operator.model.cache import GANG
from grove_operator.model.records import Object
from grove_operator.plan.children.converge import DesiredObject
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.gang_assignment import SCALED
from grove_operator.plan.layout.gangs import default_gang_names, gang_names
from grove_operator.plan.layout.health import pods_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.sizes import scale_in_awaits_status
from grove_operator.runtime.json_types import Json


class DesiredGang(NamedTuple):
    gang: Gang
    backend: Backend
    pod_gang: DesiredObject


def desired_gangs(replica: Replica, gangs: list[Gang], backends: list[Backend]) -> list[DesiredGang]:
    """Returns the PodGangs of those `gangs` that exist or may be created now. `backends` has one for each gang.

    A gang is created only once all of its cliques exist. Half a gang would only hold GPUs, and a PodGang that is
    created whole is written once.
    """
    return [
        DesiredGang(gang, backend, _pod_gang(replica, gang, backend))
        for gang, backend in zip(gangs, backends, strict=True)
        if gang.live
        or (not gang.awaits_members and all(clique.live for clique in gang.cliques))
        or any(pods_of(replica, clique) for clique in gang.cliques)
    ]


def _pod_gang(replica: Replica, gang: Gang, backend: Backend) -> DesiredObject:
    """Returns the desired PodGang. Its pod groups have no pods until `list_pods` adds them."""
    pcs = replica.pcs
    spec: Json = {
        "priorityClassName": replica.template.priority_class_name or None,
        # An idle clique must not hold up its siblings.
        "podgroups": [
            {"name": c.name, "minReplicas": c.needed if c.whole else c.min_available}
            for c in gang.cliques
            if c.size
        ],
    }
    mirrored_labels, mirrored_annotations = mirrored(pcs.labels), mirrored(pcs.annotations)
    own = {
        labels.MIRRORED_LABELS: ",".join(sorted(mirrored_labels)),
        labels.MIRRORED_ANNOTATIONS: ",".join(sorted(mirrored_annotations)),
        labels.UNDERLYING_SCHEDULER: backend.name if backend.quota else "",
        labels.TOPOLOGY_NAME: replica.template.topology_name
        if topology.constrain(replica, gang, spec)
        else "",
    }
    levels = topology.levels_of(replica, gang) if topology.required_domains(replica, gang) else {}
    own[labels.TOPOLOGY_LEVELS] = ",".join(map("=".join, levels.items()))
    stored = gang.live.annotations if gang.live else {}
    identity = {labels.COMPONENT: labels.Component.POD_GANG.value, labels.SCHEDULER_NAME: backend.profile}
    return DesiredObject(
        resource=kinds.GANG,
        name=gang.name,
        labels=mirrored_labels | labels.common(pcs.name) | identity | _epoch_labels(replica, gang),
        annotations=mirrored_annotations
        | {key: value for key, value in own.items() if value}
        | backend.gang_annotations(),
        spec=spec,
        strips_label=lambda key: key in stored.get(labels.MIRRORED_LABELS, "").split(","),
        strips_annotation=lambda key: (
            key in own or key in stored.get(labels.MIRRORED_ANNOTATIONS, "").split(",")
        ),
    )


def list_pods(desired: DesiredObject, namespace: str, pods: Mapping[str, list[str]]) -> None:
    """Fills in the pod references of a desired PodGang. `pods` has the pods' names by clique."""
    for group in desired.spec["podgroups"]:
        group["podReferences"] = [
            {"name": name, "namespace": namespace} for name in sorted(pods.get(group["name"], ()))
        ]


def listed_pods(gang: Object | None) -> dict[str, set[str]]:
    """Returns the names of the pods that a stored PodGang lists, by clique."""
    groups = gang.spec.get("podgroups") or () if gang else ()
    return {group["name"]: {reference["name"] for reference in group["podReferences"]} for group in groups}


def _epoch_labels(replica: Replica, gang: Gang) -> dict[str, str]:
    epoch = gang.entry.epoch
    if epoch <= SCALED:
        return {}
    own = {labels.EPOCH: str(epoch), labels.SET_REPLICA_INDEX: str(replica.index)}
    entry = replica.assignment.entries.get(epoch)
    return (
        own | {labels.GANG_ROLE: entry.role, labels.GENERATION_HASH: entry.generation_hash} if entry else own
    )


def remove_surplus_gangs(plan: Plan, replica: Replica, anchors: list[Gang]) -> None:
    """Deletes the replica's PodGangs that are no longer desired, as after a scale-in or a Coherent step."""
    cause = Cause(replica.pcs, "ERR_DELETE_PODGANG", "PodGangDelete")
    candidates = gang_names(replica) - {gang.name for gang in anchors}
    for each in replica.groups.values():
        candidates -= default_gang_names(replica, each)
    for name in sorted(candidates):
        gang, found = replica.live_gang(name), replica.assignment.parse(name)
        if gang is None or found is None:
            # It may be of a group that has been removed.
            if gang and not _has_members(replica, name):
                plan.add(Delete(resource=kinds.GANG, cause=cause, record=gang))
            continue
        group, index = replica.groups.get(found.group), found.group_replica
        # Only a live group's size proves that a gang is surplus.
        if group and (
            group.live is None or (group.is_desired(index) and replica.entry_of(group, index) == found.entry)
        ):
            continue
        if not (group and scale_in_awaits_status(replica, group)):
            plan.add(Delete(resource=kinds.GANG, cause=cause, record=gang))


def _has_members(replica: Replica, gang: str) -> bool:
    """Says whether the label of a PodClique that stays names this gang."""
    pcs, cache = replica.pcs, replica.cache
    cliques = cache.cliques.find(GANG, (pcs.namespace, gang))
    return any(
        not each.terminating and (not each.is_member or cache.groups.child(pcs, each.owner_name))
        for each in cliques
    )
