"""Reads the revision of a set's template, which says which hash labels count as current.

A revision is stored as a ControllerRevision. Besides our own digest of each clique it lists that digest's aliases,
which come from `go_takeover`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from grove_api import kinds, labels
from grove_api.revisions import (
    FORMAT,
    GENERATION_HASH,
    LAYOUT,
    RENEWED_DIGESTS,
    TEMPLATE_HASHES,
    UNVERIFIED_HASHES,
    decode_pod_templates,
    template_from,
)
from grove_operator.model import digests
from grove_operator.model.cache import ORPHANS, OWNER, SET
from grove_operator.model.records import Object, PodClique, PodCliqueSet, ScalingGroup
from grove_operator.model.shape import Role, Shape, shape_of
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate, Template, as_removed, earlier_clique
from grove_operator.model.template_reader import TemplateError, read_template
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.sizes import applied_size

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


_DAMAGE = (ValueError, LookupError, TypeError, AttributeError)
"""What reading an edited revision can raise."""


@dataclass(frozen=True, slots=True)
class Revision:
    generation_hash: str
    """Revisions that differ only in what restarts nothing, such as a `minAvailable`, have the same one."""
    hashes: dict[str, list[str]]
    unverified: dict[str, list[str]] = field(default_factory=dict)
    renewed: dict[str, str] = field(default_factory=dict)
    """The digests of the cliques that have another hash label in this revision, so that they are replaced."""
    shape: Shape | None = None
    """None for a revision that was stored without its layout."""

    def current(self, clique: CliqueTemplate) -> list[str]:
        """Returns the hash labels that a current clique or pod may have. A new clique gets the last one."""
        return (not clique.is_removed and self.labels_of(clique.name)) or [clique.digest]

    def labels_of(self, name: str) -> list[str]:
        return [*self.unverified.get(name, ()), *self.hashes.get(name, ())]

    def digest_of(self, name: str) -> str:
        return self.renewed.get(name) or next(iter(self.hashes.get(name, ())), "")

    def is_unverified(self, clique: Clique) -> bool:
        return clique.live is not None and clique.live.template_hash in self.unverified.get(
            clique.template.name, ()
        )

    def keeps_pods_of(self, earlier: Revision) -> bool:
        """Says whether every role that is in both revisions has the same pods in them."""
        if self.shape is None or earlier.shape is None:
            return False
        ours, theirs = self.shape.members, earlier.shape.members
        cliques, groups = self.hashes.keys() & earlier.hashes.keys(), ours.keys() & theirs.keys()
        return all(self.hashes[name][-1:] == earlier.hashes[name][-1:] for name in cliques) and all(
            ours[name] == theirs[name] for name in groups
        )

    def has_pod_templates_of(self, template: Template) -> bool:
        return self.hashes.keys() == template.cliques.keys() and all(
            self.digest_of(name) == clique.digest for name, clique in template.cliques.items()
        )


def stored_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """Returns the template's revision, once that is stored. One whose annotations were edited counts as lost."""
    stored = snapshot.cache[kinds.REVISION].child(
        pcs, f"{pcs.name}-{revision_digest(snapshot, pcs, template)}"
    )
    revision = read_revision(stored) if stored else None
    is_whole = revision and revision.generation_hash and revision.has_pod_templates_of(template)
    return revision if is_whole else None


def announced_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """Returns the template's revision once the set's status names it too.

    Until then no clique is created, changed or judged to be old.
    """
    revision = stored_revision(snapshot, pcs, template)
    announced = pcs.status.current_generation_hash
    return revision if revision and revision.generation_hash == announced else None


def revision_digest(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> str:
    """Returns the digest after which the template's revision is named.

    That is the digest of the pod templates, unless it already stands for another shape. Then the shape is hashed
    too. So a set that version 0.1.0 has stored keeps its revision's name and its generation hash.
    """
    revisions, shaped = snapshot.cache[kinds.REVISION], _digest_with_shape(template)
    if revisions.child(pcs, f"{pcs.name}-{shaped}"):
        return shaped
    plain = revisions.child(pcs, f"{pcs.name}-{template.digest}")
    if plain and (shape := read_revision(plain).shape):
        return template.digest if shape.digest == template.shape.digest else shaped
    return template.digest if _has_live_shape(snapshot, pcs, template.shape) else shaped


def history(snapshot: Snapshot, pcs: PodCliqueSet) -> list[Object]:
    """Returns the set's ControllerRevisions, the oldest first.

    Those that it has yet to adopt count too. An adoption can fail, and a lost pod must keep its revision meanwhile.
    """
    stored = snapshot.cache[kinds.REVISION].derive(OWNER, pcs.uid, _in_order)
    if orphans := _orphans(snapshot, pcs):
        stored = _in_order([*stored, *orphans])
    return [each for each in stored if each.namespace == pcs.namespace]


def revision_number(stored: Object) -> int:
    return int(stored.fields.get("revision") or 0)


def revision_named(snapshot: Snapshot, pcs: PodCliqueSet, generation_hash: str) -> Revision | None:
    """Returns the latest stored revision that has this generation hash, if there still is one."""
    by_hash = snapshot.cache[kinds.REVISION].derive(OWNER, pcs.uid, _by_generation_hash)
    if _orphans(snapshot, pcs):
        by_hash = _by_generation_hash(history(snapshot, pcs))
    return by_hash.get((pcs.namespace, generation_hash)) if generation_hash else None


def stable_revision(snapshot: Snapshot, pcs: PodCliqueSet) -> Revision | None:
    """Returns the revision from which the running update began. Under OnDelete it runs while it has old pods."""
    progress = pcs.status.update_progress
    is_running = pcs.is_updating or (progress and progress.strategy)
    return revision_named(snapshot, pcs, progress.from_generation_hash) if progress and is_running else None


def template_with_hash(replica: Replica, clique: CliqueTemplate, template_hash: str) -> CliqueTemplate | None:
    """Returns the clique's template as it was under that hash label, if a stored revision still has it."""
    for stored in reversed(history(replica.snapshot, replica.pcs)):
        if template_hash in read_revision(stored).hashes.get(clique.name, ()) and (
            found := _earlier_clique(clique, _pod_templates(stored))
        ):
            return found
    return None


def earlier_templates(
    snapshot: Snapshot, pcs: PodCliqueSet, has: Callable[[Shape], bool]
) -> Iterator[Template]:
    """Yields the whole templates of the revisions whose shape `has` something, the latest first, marked as removed."""
    for stored in reversed(history(snapshot, pcs)):
        shape = read_revision(stored).shape
        if shape and has(shape) and (found := _template(_pod_templates(stored), stored.annotations[LAYOUT])):
            yield found


def read_revision(stored: Object) -> Revision:
    keys = (GENERATION_HASH, LAYOUT, RENEWED_DIGESTS, TEMPLATE_HASHES, UNVERIFIED_HASHES)
    return _parse(*(stored.annotations.get(key, "") for key in keys))


def _orphans(snapshot: Snapshot, pcs: PodCliqueSet) -> list[Object]:
    """Returns the revisions without a controller that have the set's labels and a name that begins with the set's."""
    return [
        each
        for each in snapshot.cache[kinds.REVISION].find(ORPHANS, (pcs.namespace, pcs.name))
        if each.labels.get(labels.COMPONENT) == labels.Component.REVISION
        and each.name.startswith(f"{pcs.name}-")
    ]


def _in_order(revisions: Collection[Object]) -> list[Object]:
    return sorted((each for each in revisions if not each.terminating), key=revision_number)


def _by_generation_hash(revisions: Collection[Object]) -> dict[tuple[str, str], Revision]:
    found = ((each.namespace, read_revision(each)) for each in _in_order(revisions))
    return {(namespace, revision.generation_hash): revision for namespace, revision in found}


def _pod_templates(stored: Object) -> str:
    data = stored.fields.get("data") or {}
    return str(data.get("template", "")) if data.get("format") == FORMAT else ""


@lru_cache(maxsize=4096)
def _parse(generation_hash: str, layout: str, renewed: str, *texts: str) -> Revision:
    try:
        hashes, unverified = (
            {name: [*map(str, found)] for name, found in json.loads(text or "{}").items()} for text in texts
        )
        digests_by_name = {name: str(digest) for name, digest in json.loads(renewed or "{}").items()}
    except _DAMAGE:
        return Revision("", {})
    shape = None
    with suppress(*_DAMAGE):
        found = json.loads(layout)
        shape = shape_of(found) if all(hashes[entry["name"]] for entry in found["cliques"]) else None
    return Revision(generation_hash, hashes, unverified, digests_by_name, shape)


@lru_cache(maxsize=256)
def _earlier_clique(clique: CliqueTemplate, pod_templates: str) -> CliqueTemplate | None:
    """Returns None for a damaged revision, which then counts as lost."""
    with suppress(*_DAMAGE):
        return earlier_clique(clique, decode_pod_templates(pod_templates))
    return None


@lru_cache(maxsize=256)
def _template(pod_templates: str, layout: str) -> Template | None:
    with suppress(TemplateError, *_DAMAGE):
        return as_removed(
            read_template(template_from(decode_pod_templates(pod_templates), json.loads(layout)))
        )
    return None


@lru_cache(maxsize=1024)
def _digest_with_shape(template: Template) -> str:
    return digests.digest({"template": template.digest, "shape": template.shape.digest})


def _has_live_shape(snapshot: Snapshot, pcs: PodCliqueSet, shape: Shape) -> bool:
    """Says whether the set's cliques and groups were built in this shape, as far as they show that."""
    key = pcs.namespace, pcs.name
    sizes = {name: size for members in shape.members.values() for name, size in members.items()}
    groups = snapshot.cache.groups.derive(SET, key, _live_groups)
    return all(
        tuple(shape.members.get(name, ())) == members for owner, name, members in groups if owner == pcs.uid
    ) and all(
        sizes.get(name, size) == size
        if size
        else owner != pcs.uid or Role(name, is_group=False) in shape.roles
        for owner, name, size in snapshot.cache.cliques.derive(SET, key, _live_cliques)
    )


def _live_groups(groups: Collection[ScalingGroup]) -> set[tuple[str, str, tuple[str, ...]]]:
    return {
        (live.owner, live.name_in_template, tuple(live.spec.get("cliqueNames") or ()))
        for live in groups
        if not live.terminating
    }


def _live_cliques(cliques: Collection[PodClique]) -> set[tuple[str, str, int | None]]:
    """Returns the name and the applied size of each member, and the owner and the name of each standalone clique."""
    return {
        ("", live.name_in_template, applied_size(live))
        if live.is_member
        else (live.owner, live.name_in_template, None)
        for live in cliques
        if not live.terminating
    }
