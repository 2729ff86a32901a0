"""Reads the revision of a set's template, which says which hash labels count as current.

A revision is stored as a ControllerRevision. Besides our own digest of each clique it lists that digest's aliases,
which come from `go_takeover`.
"""

import json
from dataclasses import dataclass, field
from functools import lru_cache

from grove_api import kinds
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate, Template
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.replica import Replica

GENERATION_HASH = "grove.io/generation-hash"
"""The set's `status.currentGenerationHash` for this revision: the template's digest, or an inherited hash."""
TEMPLATE_HASHES = "grove.io/pod-template-hashes"
"""As JSON, for each clique its digest and then the aliases of that digest."""
UNVERIFIED_HASHES = "grove.io/unverified-hashes"
"""As JSON, for each clique the labels that an earlier operator took for current although the specs differ."""


@dataclass(frozen=True, slots=True)
class Revision:
    generation_hash: str
    hashes: dict[str, list[str]]
    unverified: dict[str, list[str]] = field(default_factory=dict)

    def current(self, clique: CliqueTemplate) -> list[str]:
        """Returns the hash labels that a current clique or pod may have. A new clique gets the last one."""
        return [*self.unverified.get(clique.name, ()), *(self.hashes.get(clique.name) or [clique.digest])]

    def is_unverified(self, clique: Clique) -> bool:
        return clique.live is not None and clique.live.template_hash in self.unverified.get(
            clique.template.name, ()
        )


def stored_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """Returns the template's revision, once that is stored in the cluster."""
    stored = snapshot.cache[kinds.REVISION].child(pcs, revision_name(pcs, template))
    revision = read_revision(stored) if stored else None
    return revision if revision and _describes(revision, template) else None


def announced_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """Returns the template's revision once the set's status names it too.

    Until then no clique is created, changed or judged to be old.
    """
    revision = stored_revision(snapshot, pcs, template)
    announced = pcs.status.current_generation_hash
    return revision if revision and revision.generation_hash == announced else None


def revision_name(pcs: PodCliqueSet, template: Template) -> str:
    return f"{pcs.name}-{template.digest}"


def read_revision(stored: Object) -> Revision:
    keys = (GENERATION_HASH, TEMPLATE_HASHES, UNVERIFIED_HASHES)
    return _parse(*(stored.annotations.get(key, "") for key in keys))


@lru_cache(maxsize=1024)
def _parse(generation_hash: str, *texts: str) -> Revision:
    try:
        lists = (
            {name: [*map(str, found)] for name, found in json.loads(text or "{}").items()} for text in texts
        )
        return Revision(generation_hash, *lists)
    except (ValueError, AttributeError, TypeError):
        return Revision("", {})


def _describes(revision: Revision, template: Template) -> bool:
    """Says whether the revision fits the template. One whose annotations were edited is rebuilt like a lost one."""
    return bool(revision.generation_hash) and all(
        revision.hashes.get(name, [])[:1] == [clique.digest] for name, clique in template.cliques.items()
    )


def is_old(replica: Replica, clique: Clique, revision: Revision) -> bool:
    """Says whether a clique has a pod of another template, or would create one."""
    if clique.live is None:
        return False
    current, health = revision.current(clique.template), health_of(replica, clique)
    return clique.live.template_hash not in current or health.having(current) < health.active


def has_old(replica: Replica, revision: Revision) -> bool:
    """Says whether any clique of the replica is old."""
    return any(is_old(replica, clique, revision) for clique in replica.cliques())
