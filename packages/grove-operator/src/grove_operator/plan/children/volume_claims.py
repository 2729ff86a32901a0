"""The PersistentVolumeClaims of `volumeClaimTemplates`: one for each template and pod index, as in a StatefulSet.

A claim outlives its pod and its PodClique, so labels tie it to them and no owner reference does. Each claim records
its retention policy, which so still holds once its clique has left the template. A claim of the right name that
somebody else has made is used as it is, and is never changed or deleted.
"""

from collections.abc import Collection, Container, Iterable, Iterator
from itertools import chain

from grove_api import kinds, labels, names
from grove_api.revisions import LAYOUT
from grove_operator.model.actions import Blocked, Cause, Create, Delete, Patch, Plan
from grove_operator.model.cache import SET, VOLUMES
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import Object, PodClique, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate, Template
from grove_operator.plan.children.claim_usage import has_cliques
from grove_operator.plan.children.converge import belongs_to_earlier_owner, owner_references
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import earlier_templates, history
from grove_operator.runtime.json_types import Json

_ERROR = "ERR_SYNC_VOLUME_CLAIM"
_Kind = tuple[str, str, str, str]
_WHEN_DELETED, _WHEN_SCALED = "whenDeleted", "whenScaled"


def mounted_by(live: PodClique) -> list[str]:
    """Returns the names of the claim templates whose volumes the pods of a PodClique have."""
    return [name for name in live.annotations.get(labels.VOLUME_CLAIMS, "").split(",") if name]


def with_volumes(pod_spec: Json, live: PodClique, pod_index: int) -> Json:
    """Returns the pod spec with a volume for each claim, in place of any volume of the same name."""
    if not (mounted := mounted_by(live)):
        return pod_spec
    claims = (
        {"name": name, "persistentVolumeClaim": {"claimName": names.volume_claim(name, live.name, pod_index)}}
        for name in mounted
    )
    own = (volume for volume in pod_spec.get("volumes") or () if volume.get("name") not in mounted)
    return pod_spec | {"volumes": [*own, *claims]}


def plan_missing(
    plan: Plan,
    replica: Replica,
    clique: Clique,
    subject: Object | None,
    mounted: Collection[str],
    indices: Iterable[int],
) -> set[int]:
    """Creates the claims of these templates for these pod indices, and returns the indices that still lack one.

    A failure shows in the status of `subject`.
    """
    if not mounted or subject is None:
        return set()
    cause, pcs, lacking = Cause(subject, _ERROR), replica.pcs, set()
    if not is_served(plan, replica.snapshot, kinds.VOLUME_CLAIM, cause):
        return set(indices)
    for index in indices:
        for template in mounted:
            name = names.volume_claim(template, clique.name, index)
            claim = replica.cache[kinds.VOLUME_CLAIM].get(pcs.namespace, name)
            if claim and not claim.terminating and not belongs_to_earlier_owner(claim, pcs):
                continue
            lacking.add(index)
            if claim is None and (entry := _claim_template(replica, clique, template)):
                body = _manifest(replica, clique, entry, name, index)
                plan.add(Create(resource=kinds.VOLUME_CLAIM, cause=cause, body=body))
                continue
            problem = (
                "is being deleted"
                if claim
                else "does not exist, and no stored revision has its template: create it"
            )
            description = f"its pods wait for the PersistentVolumeClaim {name}, which {problem}"
            plan.add(Blocked(resource=kinds.VOLUME_CLAIM, cause=cause, name=name, description=description))
    return lacking


def claimed_indices(replica: Replica, clique: Clique) -> set[int]:
    """Returns the pod indices of a standalone clique that have a claim. A new pod takes one of those first."""
    if clique.group or not clique.template.volume_claims:
        return set()
    buckets = _claims_of(replica.snapshot, replica.pcs, replica.index)
    claims = (claim for (name, *_), same in buckets.items() if name == clique.template.name for claim in same)
    return {_pod_index(claim) for claim in claims if claim.labels.get(labels.CLIQUE) == clique.name} - {-1}


def plan_retention(plan: Plan, replica: Replica) -> None:
    """Gives a set replica's claims their clique's retention policy, and deletes those that it says so of."""
    snapshot, pcs = replica.snapshot, replica.pcs
    for claims in _with_policy(plan, snapshot, pcs, replica.template, replica.index):
        retention = claims[0].annotations[labels.RETENTION]
        for claim in claims:
            subject, why = _why_unused(replica, claim)
            if why and why in retention:
                plan.add(Delete(resource=kinds.VOLUME_CLAIM, cause=Cause(subject, _ERROR), record=claim))


def plan_departed_claims(
    plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, template: Template, staying: Container[int]
) -> None:
    """Does the same for the claims of the set replicas that are not among `staying`."""
    for index in sorted(
        snapshot.cache[kinds.VOLUME_CLAIM].derive(SET, (pcs.namespace, pcs.name), _set_replicas)
    ):
        if index in staying or has_cliques(snapshot, pcs, index):
            continue
        for claims in _with_policy(plan, snapshot, pcs, template, index):
            why = _WHEN_SCALED if _clique_of(template, claims[0]) else _WHEN_DELETED
            if why in claims[0].annotations[labels.RETENTION]:
                plan.add(
                    *(Delete(resource=kinds.VOLUME_CLAIM, cause=Cause(pcs, _ERROR), record=c) for c in claims)
                )


def _with_policy(
    plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, template: Template, index: int
) -> Iterator[list[Object]]:
    """Patches the claims whose policy is out of date, and yields those with a policy that can delete them."""
    if any(clique.volume_claims for clique in template.cliques.values()) or _had_claims(snapshot, pcs):
        is_served(plan, snapshot, kinds.VOLUME_CLAIM)
    for (*_, stored, owner), claims in _claims_of(snapshot, pcs, index).items():
        retention = clique.retention if (clique := _clique_of(template, claims[0])) else stored
        is_owned = _WHEN_DELETED in retention
        if owner not in ("", pcs.uid):
            continue
        if (stored, bool(owner)) != (retention, is_owned):
            metadata: Json = {"annotations": {labels.RETENTION: retention or None}}
            if bool(owner) != is_owned:
                metadata["ownerReferences"] = owner_references(pcs) if is_owned else None
            body, cause = {"metadata": metadata}, Cause(pcs, _ERROR)
            plan.add(
                *(
                    Patch(
                        resource=kinds.VOLUME_CLAIM,
                        cause=cause,
                        record=each,
                        body=body,
                        rereads_subject=is_owned,
                    )
                    for each in claims
                )
            )
        elif retention:
            yield claims


def _had_claims(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    return any(
        '"volumeClaimTemplates"' in each.annotations.get(LAYOUT, "") for each in history(snapshot, pcs)
    )


def _why_unused(replica: Replica, claim: Object) -> tuple[Object, str]:
    """Returns the object whose size has ended the claim's use, and the part of the policy that applies, if any.

    The pods of a deleted PodClique are not waited for. Kubernetes keeps a deleted claim until they have ended.
    """
    pcs, clique_name = replica.pcs, claim.labels.get(labels.CLIQUE, "")
    if replica.recreation:
        return pcs, ""
    group_name = claim.labels.get(labels.GROUP)
    group = next((each for each in replica.groups.values() if each.name == group_name), None)
    index = number(claim.labels.get(labels.GROUP_REPLICA_INDEX, ""))
    if group and group.live and not group.is_desired(index):
        return group.live, "" if has_cliques(replica.snapshot, group.live, index) else _WHEN_SCALED
    cliques = replica.members(group, index) if group else replica.standalones()
    clique = next((each for each in cliques if each.name == clique_name), None)
    if clique is None:
        live = replica.cache.cliques.child(group.live if group else pcs, clique_name)
        return pcs, "" if live or _clique_of(replica.template, claim) else _WHEN_DELETED
    if clique.live is None or any(pod.index == _pod_index(claim) for pod in active_pods(replica, clique)):
        return pcs, ""
    size = clique.unsuspended_size
    is_surplus = _pod_index(claim) >= size if group else health_of(replica, clique).active >= size
    return clique.live, _WHEN_SCALED if is_surplus else ""


def _claim_template(replica: Replica, clique: Clique, name: str) -> Json | None:
    """Returns the claim template of that name. An old pod may mount one that only an earlier revision has."""
    earlier = (
        template.cliques.get(clique.template.name)
        for template in earlier_templates(replica.snapshot, replica.pcs, lambda _: True)
    )
    found = (each.volume_claim_templates.get(name) for each in chain([clique.template], earlier) if each)
    return next(filter(None, found), None)


def _manifest(replica: Replica, clique: Clique, template: Json, name: str, index: int) -> Json:
    own = labels.common(replica.pcs.name) | {
        labels.COMPONENT: labels.Component.VOLUME_CLAIM.value,
        labels.SET_REPLICA_INDEX: str(replica.index),
        labels.CLIQUE: clique.name,
        labels.POD_INDEX: str(index),
    }
    if clique.group:
        own |= {labels.GROUP: clique.group.name, labels.GROUP_REPLICA_INDEX: str(clique.group_replica)}
    given, retention = template["metadata"], clique.template.retention
    metadata = {
        "name": name,
        "labels": {key: value for key, value in (given.get("labels") or {}).items() if key != labels.GROUP}
        | own,
        "annotations": (given.get("annotations") or {})
        | ({labels.RETENTION: retention} if retention else {}),
        "ownerReferences": owner_references(replica.pcs) if _WHEN_DELETED in retention else [],
    }
    return {
        "apiVersion": "v1",
        "kind": kinds.VOLUME_CLAIM.kind,
        "metadata": metadata,
        "spec": template["spec"],
    }


def _claims_of(snapshot: Snapshot, pcs: PodCliqueSet, index: int) -> dict[_Kind, list[Object]]:
    """Returns a set replica's claims by their clique's and group's names, their policy and their owner."""
    return snapshot.cache[kinds.VOLUME_CLAIM].derive(VOLUMES, (pcs.namespace, pcs.name, str(index)), _alike)


def _alike(claims: Collection[Object]) -> dict[_Kind, list[Object]]:
    found: dict[_Kind, list[Object]] = {}
    for claim in claims:
        # A copy that somebody has made of a claim has its labels, but not its name.
        if claim.name.endswith(f"-{names.hostname(claim.labels.get(labels.CLIQUE, ''), _pod_index(claim))}"):
            key = (
                _name_in_template(claim),
                _group_in_template(claim),
                claim.annotations.get(labels.RETENTION, ""),
                claim.owner,
            )
            found.setdefault(key, []).append(claim)
    return found


def _set_replicas(claims: Collection[Object]) -> set[int]:
    return {number(claim.labels.get(labels.SET_REPLICA_INDEX, "")) for claim in claims} - {-1}


def _clique_of(template: Template, claim: Object) -> CliqueTemplate | None:
    """Returns the claim's clique, if the template still has that in the same group, or as a standalone clique."""
    key = _group_in_template(claim)
    cliques = template.groups[key].cliques if key in template.groups else () if key else template.standalones
    return next((each for each in cliques if each.name == _name_in_template(claim)), None)


def _group_in_template(claim: Object) -> str:
    return claim.labels.get(labels.GROUP, "")[len(claim.labels.get(labels.PART_OF, "")) + 1 :].partition("-")[
        2
    ]


def _name_in_template(claim: Object) -> str:
    parent = claim.labels.get(labels.GROUP) or claim.labels.get(labels.PART_OF, "")
    return claim.labels.get(labels.CLIQUE, "")[len(parent) + 1 :].partition("-")[2]


def _pod_index(claim: Object) -> int:
    return number(claim.labels.get(labels.POD_INDEX, ""))
