"""Adopts the objects that `--cascade=orphan` or a restore has left without an owner, so that no pod restarts.

Only an object that we would have created ourselves is adopted: it has no controller, has our labels, and has a name
of this set.
"""

from collections.abc import Iterator
from itertools import chain

from grove_api import kinds, labels, names
from grove_api.kube.resource import APIResource
from grove_api.labels import Component
from grove_operator.model.actions import WORKLOAD_KINDS, Cause, Patch, Plan
from grove_operator.model.cache import ORPHANS
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import Object, Owned, Pod, PodCliqueSet
from grove_operator.model.shape import Role
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.children import restored_revisions
from grove_operator.plan.children.converge import owner_references
from grove_operator.plan.layout.indices import live_indices
from grove_operator.plan.layout.owner_mapping import cliques_with_orphans
from grove_operator.plan.layout.revisions import history, read_revision

_ERROR = "ERR_ADOPT"
_COMPONENTS = {
    kinds.REVISION: Component.REVISION,
    kinds.SERVICE_ACCOUNT: Component.SERVICE_ACCOUNT,
    kinds.ROLE: Component.ROLE,
    kinds.ROLE_BINDING: Component.ROLE_BINDING,
    kinds.SECRET: Component.TOKEN_SECRET,
    kinds.SERVICE: Component.SERVICE,
    kinds.HPA: Component.AUTOSCALER,
    kinds.PDB: Component.DISRUPTION_BUDGET,
    kinds.GANG: Component.POD_GANG,
    kinds.GANG_MAP: Component.POD_GANG_MAP,
    kinds.GROUP: Component.GROUP,
    kinds.CLIQUE: Component.STANDALONE_CLIQUE,
}


def adopt_children(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> bool:
    """Adopts the set's orphans, and returns whether any is about to be adopted.

    The caller must wait until then, or the set would take itself for smaller than it is.
    """
    candidates = ((orphan, _new_owner(snapshot, pcs, template, orphan)) for orphan in _orphans(snapshot, pcs))
    orphans: list[tuple[APIResource, Owned, Object]] = []
    cause, refusing = Cause(pcs, _ERROR), []
    for orphan, new_owner in candidates:
        if new_owner and restored_revisions.is_to_be_replaced(snapshot, orphan, cause):
            refusing.append(orphan)
        elif new_owner:
            orphans.append((orphan.resource, orphan, new_owner))
    # The set judges by its pods what to update and to keep, before any clique's key would adopt them.
    for clique in cliques_with_orphans(snapshot, pcs):
        orphans += _orphaned_pods(snapshot, pcs, clique)
    replacements = list(restored_revisions.plan_replacements(snapshot, pcs, refusing, cause))
    plan.add(*replacements)
    return _adopt(plan, snapshot, orphans) or any(
        not snapshot.state.is_failing(each.scope) for each in replacements
    )


def delays_scale_in(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> bool:
    """Says whether the set has to choose replicas to remove, and has yet to adopt a pod, a clique or a group.

    The set goes on with its other work while an adoption fails. But a replica whose pods are not adopted looks as if
    it were down, and would be the first to go.
    """
    if not 0 < pcs.replicas < len(live_indices(snapshot, pcs)):
        return False
    return has_yet_to_adopt(snapshot, pcs, template, *WORKLOAD_KINDS)


def delays_first_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> bool:
    """Says whether a set that has announced no revision has yet to adopt a pod, a clique or a group.

    The set decides once, by those objects, which hash labels are current, whether an update begins, and which replicas
    the update holds. So it waits even while their adoption fails.
    """
    return not pcs.status.current_generation_hash and has_yet_to_adopt(
        snapshot, pcs, template, *WORKLOAD_KINDS
    )


def has_yet_to_adopt(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, *resources: APIResource
) -> bool:
    """Says whether an object of one of these kinds is still to be adopted, even if that keeps failing."""
    adopt_children(pending := Plan(), snapshot, pcs, template)
    return any(each.resource in resources for each in pending.actions)


def adopt_pods(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, clique: Object) -> bool:
    """Adopts a clique's orphaned pods, and returns whether any is about to be adopted."""
    return _adopt(plan, snapshot, _orphaned_pods(snapshot, pcs, clique))


def is_left_behind(pod: Pod, created: float) -> bool:
    """Says whether an orphan is a pod of Grove's from before that time. A younger one is somebody's copy."""
    return pod.created <= created and pod.index >= 0 and bool(pod.template_hash)


def _orphaned_pods(
    snapshot: Snapshot, pcs: PodCliqueSet, clique: Object
) -> list[tuple[APIResource, Owned, Object]]:
    pods = snapshot.cache.pods.find(ORPHANS, (clique.namespace, clique.name))
    ours = (pod for pod in pods if is_left_behind(pod, max(clique.created, pcs.created)))
    return [(kinds.POD, pod, clique) for pod in ours]


def _orphans(snapshot: Snapshot, pcs: PodCliqueSet) -> Iterator[Object]:
    for resource in _COMPONENTS:
        yield from snapshot.cache[resource].find(ORPHANS, (pcs.namespace, pcs.name))


def _new_owner(snapshot: Snapshot, pcs: PodCliqueSet, template: Template, orphan: Object) -> Object | None:
    """Returns the set or group that should control the orphan, if it is one of ours."""
    component = orphan.labels.get(labels.COMPONENT)
    if orphan.resource is kinds.CLIQUE and component == Component.MEMBER_CLIQUE:
        group = snapshot.cache.groups.child(pcs, orphan.labels.get(labels.GROUP, ""))
        name = split_name(group.name, orphan.name)[1] if group else None
        listed = (
            [*group.spec.get("cliqueNames", ()), *orphan.annotations.get(labels.MEMBERS, "").split(",")]
            if group
            else []
        )
        return group if name and name in listed else None
    if component != _COMPONENTS[orphan.resource]:
        return None
    index, key = split_name(pcs.name, orphan.name)
    if orphan.resource in (kinds.CLIQUE, kinds.GROUP):
        # A role that an edit has removed may still be serving until its successor does.
        shapes = (read_revision(stored).shape for stored in history(snapshot, pcs))
        role = Role(key, is_group=orphan.resource is kinds.GROUP)
        return (
            pcs if any(shape and role in shape.roles for shape in chain([template.shape], shapes)) else None
        )
    if orphan.resource in kinds.OF_A_REPLICA:
        return pcs if index >= 0 else None
    is_named = f"{orphan.name}-".startswith((f"{pcs.name}-", f"{names.role(pcs.name)}-"))
    return pcs if is_named else None


def split_name(parent: str, name: str) -> tuple[int, str]:
    """Returns the index and the rest of a name `<parent>-<index>-<rest>`, or -1 and nothing for any other name."""
    index, _, rest = name.removeprefix(f"{parent}-").partition("-")
    return (number(index), rest) if name.startswith(f"{parent}-") and number(index) >= 0 else (-1, "")


def _adopt(plan: Plan, snapshot: Snapshot, orphans: list[tuple[APIResource, Owned, Object]]) -> bool:
    patches = [
        Patch(
            resource=resource,
            cause=Cause(new_owner, _ERROR),
            record=orphan,
            body={"metadata": {"ownerReferences": owner_references(new_owner)}},
            require_version=True,
            rereads_subject=True,
        )
        for resource, orphan, new_owner in orphans
    ]
    plan.add(*patches)
    return any(not snapshot.state.is_failing(patch.scope) for patch in patches)
