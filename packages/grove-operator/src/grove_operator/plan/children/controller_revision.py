"""Stores one ControllerRevision for each version of a set's template, and prunes the old ones."""

import base64
import json
from collections.abc import Iterator
from dataclasses import replace

from grove_api import kinds, labels
from grove_operator.model import digests
from grove_operator.model.actions import Action, Cause, Delete
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.go_takeover import adopt_hashes
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.revisions import (
    GENERATION_HASH,
    TEMPLATE_HASHES,
    UNVERIFIED_HASHES,
    Revision,
    read_revision,
    revision_name,
    stored_revision,
)

_DEFAULT_HISTORY = 10


_FORMAT = 1


def plan_revisions(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Iterator[Action]:
    """Converges the template's revision and makes it the newest. Then it deletes unused ones beyond
    `revisionHistoryLimit`.
    """
    cause, name = Cause(pcs, "ERR_SYNC_REVISION"), revision_name(pcs, template)
    history = sorted(snapshot.cache[kinds.REVISION].children(pcs), key=_number)
    others = [stored for stored in history if stored.name != name]
    own = max((_number(stored) for stored in history if stored.name == name), default=0)
    stored = stored_revision(snapshot, pcs, template)
    revision = stored or _new(snapshot, pcs, template, others)
    desired = DesiredObject(
        resource=kinds.REVISION,
        name=name,
        labels=identity(pcs.name, labels.Component.REVISION, pcs.name),
        annotations={
            GENERATION_HASH: revision.generation_hash,
            TEMPLATE_HASHES: json.dumps(revision.hashes),
        },
        fields={"revision": max(own, 1 + (_number(others[-1]) if others else 0))},
        strips_label=nothing,
    )
    if revision.unverified:
        desired.annotations = {**desired.annotations, UNVERIFIED_HASHES: json.dumps(revision.unverified)}
    if stored is None:
        # The template is one string, because `data` is immutable and reformatting nested JSON counts as a change.
        encoded = base64.b64encode(json.dumps(template.hashed, sort_keys=True).encode()).decode()
        desired.initial = {"data": {"format": _FORMAT, "template": encoded}}
    if action := converge(snapshot, desired, cause):
        yield action
    elif stored and (surplus := others[: max(0, len(others) - _history_limit(pcs))]):
        used = _old_hashes_in_use(DesiredReplicas(snapshot, pcs, template), stored)
        for old in surplus:
            if not any(
                (clique, label) in used
                for clique, found in read_revision(old).hashes.items()
                for label in found
            ):
                yield Delete(resource=kinds.REVISION, cause=cause, record=old)


def _history_limit(pcs: PodCliqueSet) -> int:
    return max(0, int(pcs.spec.get("revisionHistoryLimit", _DEFAULT_HISTORY)))


def _number(stored: Object) -> int:
    return int(stored.fields.get("revision") or 0)


def _new(snapshot: Snapshot, pcs: PodCliqueSet, template: Template, others: list[Object]) -> Revision:
    """Builds the revision of a template that has none stored. It keeps the aliases that earlier revisions have for
    unchanged cliques.
    """
    earlier = [read_revision(stored) for stored in others]
    new = Revision(template.digest, {name: [clique.digest] for name, clique in template.cliques.items()})
    for revision in earlier:
        for name, found in revision.hashes.items():
            if name in new.hashes and found[:1] == new.hashes[name][:1]:
                new.hashes[name] = list(dict.fromkeys(new.hashes[name] + found))
                if name in revision.unverified:
                    new.unverified[name] = revision.unverified[name]
    announced = pcs.status.current_generation_hash
    if any(
        announced == r.generation_hash for r in earlier if all(map(_is_of_this_scheme, r.hashes.values()))
    ):
        return new
    # No revision of ours accounts for what is running: this is a takeover, or the revision was lost.
    is_unchanged = adopt_hashes(snapshot, pcs, template, new)
    inherits = is_unchanged and announced and not digests.is_ours(announced)
    return replace(new, generation_hash=announced) if inherits else new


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
        for label in (clique.live.template_hash, *health_of(replica, clique).hashes)
        if label not in current.current(clique.template)
    }
