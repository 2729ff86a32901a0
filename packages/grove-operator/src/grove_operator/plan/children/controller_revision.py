"""Stores one ControllerRevision for each version of a set's template, and prunes the old ones."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace

from grove_api import kinds, labels
from grove_api.revisions import (
    GENERATION_HASH,
    LAYOUT,
    RENEWED_DIGESTS,
    TEMPLATE_HASHES,
    UNVERIFIED_HASHES,
    encode_pod_templates,
)
from grove_operator.model import digests
from grove_operator.model.actions import WORKLOAD_KINDS, Action, Cause, Delete
from grove_operator.model.cache import ORPHAN_PODS, SET
from grove_operator.model.records import Object, PodClique, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.children.adoption import has_yet_to_adopt
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.go_takeover import adopt_hashes
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.live_template import template_of
from grove_operator.plan.layout.revisions import (
    Revision,
    history,
    read_revision,
    revision_digest,
    revision_named,
    revision_number,
    stored_revision,
)
from grove_operator.plan.layout.unit_revisions import missing_pod_hashes
from grove_operator.runtime.json_types import Json

_DEFAULT_HISTORY = 10


def plan_revisions(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Iterator[Action]:
    """Converges the template's revision and makes it the newest.

    Then it deletes the unused ones beyond `revisionHistoryLimit`.
    """
    cause, digest = Cause(pcs, "ERR_SYNC_REVISION"), revision_digest(snapshot, pcs, template)
    name, existing = f"{pcs.name}-{digest}", history(snapshot, pcs)
    others = [stored for stored in existing if stored.name != name]
    own = max((revision_number(stored) for stored in existing if stored.name == name), default=0)
    stored = stored_revision(snapshot, pcs, template)
    revision = _revisited(snapshot, pcs, stored) if stored else _new(snapshot, pcs, template, digest, others)
    number = max(own, 1 + (revision_number(others[-1]) if others else 0))
    desired = _desired(pcs, name, revision, number, None if stored else template.hashed, template.layout)
    if stored and pcs.is_updating and (inherited := _from_live_members(snapshot, pcs, template, existing)):
        yield from filter(None, [converge(snapshot, inherited, cause)])
    if stored:
        yield from filter(
            None, (converge(snapshot, each, cause) for each in _completed(pcs, template, existing))
        )
    if action := converge(snapshot, desired, cause):
        yield action
    elif stored and (surplus := others[: max(0, len(others) - _history_limit(pcs))]):
        if has_yet_to_adopt(snapshot, pcs, template, *WORKLOAD_KINDS, kinds.REVISION):
            return  # Which revisions are in use cannot be told yet.
        used = _old_hashes_in_use(DesiredReplicas(snapshot, pcs, template), stored)
        # Only its revision tells that a restored pod is of a role which the set has had.
        orphans = {
            pod.template_hash for pod in snapshot.cache.pods.find(ORPHAN_PODS, (pcs.namespace, pcs.name))
        }
        progress = pcs.status.update_progress
        started_from = progress.from_generation_hash if progress and pcs.is_updating else None
        # Of the revisions with that generation hash, the latest stands for all.
        stable = [each for each in others if read_revision(each).generation_hash == started_from][-1:]
        for old in surplus:
            found = read_revision(old)
            is_used = any(
                (clique, label) in used or label in orphans
                for clique, hashes in found.hashes.items()
                for label in hashes
            )
            if not is_used and old not in stable:
                yield Delete(resource=kinds.REVISION, cause=cause, record=old)


def _completed(pcs: PodCliqueSet, template: Template, existing: list[Object]) -> Iterator[DesiredObject]:
    """Gives the revisions of version 0.1.0, which let no shape change, the template's layout while it is unedited."""
    revisions = [(stored, read_revision(stored)) for stored in existing]
    lacking = [
        (stored, each)
        for stored, each in revisions
        if stored.owner and LAYOUT not in stored.annotations and revision_number(stored)
    ]
    shapes = {each.shape.digest for _, each in revisions if each.shape}
    is_unedited = shapes == {template.shape.digest} and any(
        each.name == f"{pcs.name}-{template.digest}" and LAYOUT in each.annotations for each in existing
    )
    for stored, revision in lacking if is_unedited else ():
        if revision.hashes.keys() == template.cliques.keys():
            yield _desired(pcs, stored.name, revision, revision_number(stored), None, template.layout)


def _desired(
    pcs: PodCliqueSet, name: str, revision: Revision, number: int, hashed: Json | None, layout: str = ""
) -> DesiredObject:
    """Returns the desired ControllerRevision.

    `hashed` are the pod templates, which are needed only if the ControllerRevision has to be created.
    """
    annotations = {GENERATION_HASH: revision.generation_hash, TEMPLATE_HASHES: json.dumps(revision.hashes)}
    for key, value in (UNVERIFIED_HASHES, revision.unverified), (RENEWED_DIGESTS, revision.renewed):
        if value:
            annotations[key] = json.dumps(value)
    if layout:
        annotations[LAYOUT] = layout
    desired = DesiredObject(
        resource=kinds.REVISION,
        name=name,
        labels=identity(pcs.name, labels.Component.REVISION, pcs.name),
        annotations=annotations,
        fields={"revision": number},
        strips_label=nothing,
    )
    if hashed:
        desired.initial = {"data": encode_pod_templates(hashed)}
    return desired


def _from_live_members(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, existing: list[Object]
) -> DesiredObject | None:
    """Returns a revision with the templates of old members that no revision has, as after a takeover in mid-update.

    Without it such a replica could not be recreated as it is. It has the number 0, and only those cliques.
    """
    known = {
        (name, label)
        for revision in map(read_revision, existing)
        for name, found in (*revision.hashes.items(), *revision.unverified.items())
        for label in found
    }
    samples = snapshot.cache.cliques.derive(SET, (pcs.namespace, pcs.name), _one_member_for_each_hash)
    members = {
        name: live
        for (name, label), live in samples.items()
        if (name, label) not in known
        and any(name in group.member_names for group in template.groups.values())
        and (group := snapshot.cache.groups.child(pcs, live.owner_name))
        and group.uid == live.owner
    }
    if not members:
        return None
    hashes = {name: [live.template_hash] for name, live in members.items()}
    digest = digests.digest({"inherited": hashes})
    hashed = template.hashed | {"cliques": {name: template_of(live) for name, live in members.items()}}
    return _desired(pcs, f"{pcs.name}-{digest}", Revision(digest, hashes), 0, hashed)


def _one_member_for_each_hash(cliques: Collection[PodClique]) -> dict[tuple[str, str], PodClique]:
    return {
        (live.name_in_template, live.template_hash): live
        for live in cliques
        if live.is_member and live.template_hash and not live.terminating
    }


def _history_limit(pcs: PodCliqueSet) -> int:
    return max(0, int(pcs.spec.get("revisionHistoryLimit", _DEFAULT_HISTORY)))


def _new(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, digest: str, others: list[Object]
) -> Revision:
    """Builds the revision of a template that has none stored.

    It keeps the aliases that earlier revisions have for unchanged cliques.
    """
    earlier = [read_revision(stored) for stored in others]
    for revision in reversed(earlier):
        if (
            revision.shape
            and template.shape.has_structure_of(revision.shape)
            and revision.has_pod_templates_of(template)
        ):
            return _revisited(snapshot, pcs, revision)
    while any(revision.generation_hash == digest for revision in earlier):
        digest = digests.digest({"after": digest})  # It has outlived the revision that was named after it.
    own = {name: clique.digest for name, clique in template.cliques.items()}
    if _renews_all(snapshot, pcs, template):
        hashes = {
            name: [digests.digest({"clique": each, "generation": digest})] for name, each in own.items()
        }
        return Revision(digest, hashes, renewed=own)
    new = Revision(digest, {name: [each] for name, each in own.items()})
    for revision in earlier:
        new = _with_labels_of(new, revision)
    announced = pcs.status.current_generation_hash
    if any(
        announced == r.generation_hash for r in earlier if all(map(_is_of_this_scheme, r.hashes.values()))
    ):
        return new
    # No revision of ours accounts for what is running: this is a takeover, or the revision was lost.
    is_unchanged = adopt_hashes(snapshot, pcs, template, new)
    inherits = is_unchanged and announced and not digests.is_ours(announced)
    return replace(new, generation_hash=announced) if inherits else new


def _renews_all(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> bool:
    """Says whether the edit replaces some pods, and `updateScope` therefore has it replace all."""
    announced = revision_named(snapshot, pcs, pcs.status.current_generation_hash)
    if announced is None or not pcs.updates_all_components:
        return False
    members = announced.shape.members if announced.shape else template.shape.members
    return not announced.has_pod_templates_of(template) or members != template.shape.members


def _revisited(snapshot: Snapshot, pcs: PodCliqueSet, stored: Revision) -> Revision:
    """Returns a stored revision that the template leads back to. Cliques that were merely renewed since may stay."""
    announced = revision_named(snapshot, pcs, pcs.status.current_generation_hash)
    if announced is None or announced.generation_hash == stored.generation_hash or pcs.updates_all_components:
        return stored
    return _with_labels_of(stored, announced)


def _with_labels_of(revision: Revision, other: Revision) -> Revision:
    """Returns `revision` with the hash labels added that `other` has for the same pod templates."""
    same = [name for name in revision.hashes if other.digest_of(name) == revision.digest_of(name)]
    return replace(
        revision,
        hashes=revision.hashes
        | {name: [*dict.fromkeys(revision.hashes[name] + other.hashes[name])] for name in same},
        unverified=revision.unverified
        | {name: other.unverified[name] for name in same if name in other.unverified},
    )


def _is_of_this_scheme(hashes: list[str]) -> bool:
    return bool(hashes) and digests.is_ours(hashes[0])


def _old_hashes_in_use(replicas: DesiredReplicas, current: Revision) -> set[tuple[str, str]]:
    """Returns the old hashes that a clique or pod still has, each with the name of its clique.

    Two cliques can have the same hash.
    """
    return {
        (clique.template.name, label)
        for replica in replicas
        for clique in replica.cliques()
        if clique.live
        for label in (
            clique.live.template_hash,
            *health_of(replica, clique).hashes,
            *missing_pod_hashes(replica, clique),
        )
        if clique.is_removed or clique.has_old_members or label not in current.current(clique.template)
    }
