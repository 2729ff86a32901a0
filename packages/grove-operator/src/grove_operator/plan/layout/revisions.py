"""Reads the revision of a set's template, which says which hash labels count as current.

A revision is stored as a ControllerRevision. Besides our own digest of each clique it lists that digest's aliases,
which come from `go_takeover`.
"""

import base64
import json
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache

from grove_api import kinds
from grove_operator.model import digests
from grove_operator.model.cache import SET
from grove_operator.model.records import Object, PodClique, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate, Template, earlier_clique
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.sizes import applied_size

GENERATION_HASH = "grove.io/generation-hash"
"""The set's `status.currentGenerationHash` for this revision: the template's digest, or an inherited hash."""
TEMPLATE_HASHES = "grove.io/pod-template-hashes"
"""As JSON, for each clique its digest and then the aliases of that digest."""
UNVERIFIED_HASHES = "grove.io/unverified-hashes"
"""As JSON, for each clique the labels that an earlier operator took for current although the specs differ."""
MEMBER_REPLICAS = "grove.io/member-replicas"
"""As JSON, the size of each member clique. It is an annotation so that it can be added to an immutable revision."""
FORMAT = 1


@dataclass(frozen=True, slots=True)
class Revision:
    generation_hash: str
    hashes: dict[str, list[str]]
    unverified: dict[str, list[str]] = field(default_factory=dict)
    member_replicas: dict[str, int] | None = None
    """None for a revision that was stored without them."""

    def current(self, clique: CliqueTemplate) -> list[str]:
        """Returns the hash labels that a current clique or pod may have. A new clique gets the last one."""
        return [*self.unverified.get(clique.name, ()), *(self.hashes.get(clique.name) or [clique.digest])]

    def is_unverified(self, clique: Clique) -> bool:
        return clique.live is not None and clique.live.template_hash in self.unverified.get(
            clique.template.name, ()
        )


def stored_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """Returns the template's revision, once that is stored in the cluster."""
    stored = snapshot.cache[kinds.REVISION].child(
        pcs, f"{pcs.name}-{revision_digest(snapshot, pcs, template)}"
    )
    revision = read_revision(stored) if stored else None
    return revision if revision and _describes(revision, template) else None


def announced_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """Returns the template's revision once the set's status names it too.

    Until then no clique is created, changed or judged to be old.
    """
    revision = stored_revision(snapshot, pcs, template)
    announced = pcs.status.current_generation_hash
    return revision if revision and revision.generation_hash == announced else None


def revision_digest(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> str:
    """Returns the digest after which the template's revision is named.

    That is the digest of the pod templates, unless it already stands for other sizes of the members. Then the sizes
    are hashed too. So a set keeps its revision's name and its generation hash until a member is resized.
    """
    if not template.member_replicas:
        return template.digest
    revisions, resized = snapshot.cache[kinds.REVISION], _digest_with_sizes(template)
    if revisions.child(pcs, f"{pcs.name}-{resized}"):
        return resized
    plain = revisions.child(pcs, f"{pcs.name}-{template.digest}")
    if plain and (sizes := read_revision(plain).member_replicas) is not None:
        return template.digest if sizes == template.member_replicas else resized
    applied = snapshot.cache.cliques.derive(SET, (pcs.namespace, pcs.name), _applied_member_sizes)
    return (
        resized
        if any(template.member_replicas.get(name, size) != size for name, size in applied)
        else template.digest
    )


def history(snapshot: Snapshot, pcs: PodCliqueSet) -> list[Object]:
    """Returns the set's ControllerRevisions, the oldest first."""
    return sorted(snapshot.cache[kinds.REVISION].children(pcs), key=revision_number)


def revision_number(stored: Object) -> int:
    return int(stored.fields.get("revision") or 0)


def revision_named(snapshot: Snapshot, pcs: PodCliqueSet, generation_hash: str) -> Revision | None:
    """Returns the stored revision that has this generation hash, if there still is one."""
    revisions = map(read_revision, history(snapshot, pcs)) if generation_hash else ()
    return next((revision for revision in revisions if revision.generation_hash == generation_hash), None)


def template_with_hash(replica: Replica, clique: CliqueTemplate, template_hash: str) -> CliqueTemplate | None:
    """Returns the clique's template as it was under that hash label, if a stored revision still has it."""
    for stored in reversed(history(replica.snapshot, replica.pcs)):
        data = stored.fields.get("data") or {}
        if (
            template_hash in read_revision(stored).hashes.get(clique.name, ())
            and data.get("format") == FORMAT
            and (found := _decode(clique, data.get("template", "")))
        ):
            return found
    return None


def read_revision(stored: Object) -> Revision:
    keys = (GENERATION_HASH, MEMBER_REPLICAS, TEMPLATE_HASHES, UNVERIFIED_HASHES)
    return _parse(*(stored.annotations.get(key, "") for key in keys))


@lru_cache(maxsize=1024)
def _parse(generation_hash: str, member_replicas: str, *texts: str) -> Revision:
    try:
        hashes, unverified = (
            {name: [*map(str, found)] for name, found in json.loads(text or "{}").items()} for text in texts
        )
        sizes = (
            {name: int(size) for name, size in json.loads(member_replicas).items()}
            if member_replicas
            else None
        )
    except (ValueError, AttributeError, TypeError):
        return Revision("", {})
    return Revision(generation_hash, hashes, unverified, sizes)


@lru_cache(maxsize=256)
def _decode(clique: CliqueTemplate, encoded: str) -> CliqueTemplate | None:
    """Returns None for a damaged revision, which then counts as lost."""
    try:
        return earlier_clique(clique, json.loads(base64.b64decode(encoded))["cliques"][clique.name])
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


@lru_cache(maxsize=1024)
def _digest_with_sizes(template: Template) -> str:
    return digests.digest(
        {"template": template.digest, "memberReplicas": sorted(map(list, template.member_replicas.items()))}
    )


def _applied_member_sizes(cliques: Collection[PodClique]) -> set[tuple[str, int]]:
    members = (live for live in cliques if live.is_member and not live.terminating)
    return {(live.name_in_template, size) for live in members if (size := applied_size(live)) is not None}


def _describes(revision: Revision, template: Template) -> bool:
    """Says whether the revision fits the template. One whose annotations were edited is rebuilt like a lost one."""
    return bool(revision.generation_hash) and all(
        revision.hashes.get(name, [])[:1] == [clique.digest] for name, clique in template.cliques.items()
    )
