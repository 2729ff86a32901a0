"""One ControllerRevision for each version of a template, and which hash labels count as current.

Hashes that another operator, or another digest scheme, left on running objects cannot be recomputed. Where such
an object matches the template, its label becomes an alias of our digest, and so restarts nothing.
"""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from grove_api import kinds, labels
from grove_api.canonical import equivalent
from grove_operator.model import digests, pod_environment
from grove_operator.model.actions import Action, Cause, Delete
from grove_operator.model.records import Object, PodClique, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate, Template
from grove_operator.plan.children.compute_domain import pod_spec_of
from grove_operator.plan.children.converge import DesiredObject, converge, identity, nothing
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.replica import Clique, Replica

_DEFAULT_HISTORY = 10
_FORMAT = 1
_GENERATION_HASH = "grove.io/generation-hash"
"""The set's `status.currentGenerationHash` for this revision: its digest, or an inherited hash."""
_TEMPLATE_HASHES = "grove.io/pod-template-hashes"
"""JSON: for each clique its digest, then that digest's aliases."""
_UNVERIFIED_HASHES = "grove.io/unverified-hashes"
"""JSON: for each clique, the labels that were current to an earlier operator although the specs differ."""


@dataclass(frozen=True, slots=True)
class Revision:
    generation_hash: str
    hashes: dict[str, list[str]]
    unverified: dict[str, list[str]] = field(default_factory=dict)

    def current(self, clique: CliqueTemplate) -> list[str]:
        """The labels that a current clique or pod may have. New cliques take the last."""
        return [*self.unverified.get(clique.name, ()), *(self.hashes.get(clique.name) or [clique.digest])]

    def is_unverified(self, clique: Clique) -> bool:
        return clique.live is not None and clique.live.template_hash in self.unverified.get(
            clique.template.name, ()
        )


def unverified_cliques(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, revision: Revision
) -> list[str]:
    cliques = _cliques(snapshot, pcs, template) if revision.unverified else ()
    return [clique.name for clique in cliques if revision.is_unverified(clique)]


def stored_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """The template's revision, once it is in the cluster."""
    stored = snapshot.cache[kinds.REVISION].child(pcs, _name(pcs, template))
    revision = _read(stored) if stored else None
    return revision if revision and _describes(revision, template) else None


def announced_revision(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Revision | None:
    """Likewise, once the set's status names it. Until then no clique is made, changed or judged."""
    revision = stored_revision(snapshot, pcs, template)
    announced = pcs.status.current_generation_hash
    return revision if revision and revision.generation_hash == announced else None


def plan_revisions(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Iterator[Action]:
    cause, name = Cause(pcs, "ERR_SYNC_REVISION"), _name(pcs, template)
    history = sorted(snapshot.cache[kinds.REVISION].children(pcs), key=_number)
    others = [stored for stored in history if stored.name != name]
    own = max((_number(stored) for stored in history if stored.name == name), default=0)
    stored = stored_revision(snapshot, pcs, template)
    revision = stored or _new(snapshot, pcs, template, others)
    wanted = DesiredObject(
        resource=kinds.REVISION,
        name=name,
        labels=identity(pcs.name, labels.Component.REVISION, pcs.name),
        annotations={
            _GENERATION_HASH: revision.generation_hash,
            _TEMPLATE_HASHES: json.dumps(revision.hashes),
        },
        fields={"revision": max(own, 1 + (_number(others[-1]) if others else 0))},
        strips_label=nothing,
    )
    if revision.unverified:
        wanted.annotations = {**wanted.annotations, _UNVERIFIED_HASHES: json.dumps(revision.unverified)}
    if stored is None:
        # One string, because `data` is immutable and a re-serialisation of nested JSON counts as a change.
        encoded = base64.b64encode(json.dumps(template.hashed, sort_keys=True).encode()).decode()
        wanted.initial = {"data": {"format": _FORMAT, "template": encoded}}
    if action := converge(snapshot, wanted, cause):
        yield action
    elif stored and (surplus := others[: max(0, len(others) - _history_limit(pcs))]):
        used = _old_hashes_in_use(snapshot, pcs, template, stored)
        for old in surplus:
            if not any(
                (clique, label) in used for clique, found in _read(old).hashes.items() for label in found
            ):
                yield Delete(resource=kinds.REVISION, cause=cause, record=old)


def _history_limit(pcs: PodCliqueSet) -> int:
    return max(0, int(pcs.spec.get("revisionHistoryLimit", _DEFAULT_HISTORY)))


def _name(pcs: PodCliqueSet, template: Template) -> str:
    return f"{pcs.name}-{template.digest}"


def _number(stored: Object) -> int:
    return int(stored.fields.get("revision") or 0)


def _read(stored: Object) -> Revision:
    keys = (_GENERATION_HASH, _TEMPLATE_HASHES, _UNVERIFIED_HASHES)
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
    """False for one whose annotations were edited, which is then rebuilt like a lost one."""
    return bool(revision.generation_hash) and all(
        revision.hashes.get(name, [])[:1] == [clique.digest] for name, clique in template.cliques.items()
    )


def _cliques(snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> Iterator[Clique]:
    for replica in DesiredReplicas(snapshot, pcs, template):
        yield from replica.cliques()


def _new(snapshot: Snapshot, pcs: PodCliqueSet, template: Template, others: list[Object]) -> Revision:
    earlier = [_read(stored) for stored in others]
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
    is_unchanged = _adopt(snapshot, pcs, template, new)
    inherits = is_unchanged and announced and not digests.is_ours(announced)
    return replace(new, generation_hash=announced) if inherits else new


def _adopt(snapshot: Snapshot, pcs: PodCliqueSet, template: Template, revision: Revision) -> bool:
    """Adds the running cliques' labels to `revision`. Returns whether the template is the one that they came from."""
    differing = []
    for clique in _cliques(snapshot, pcs, template):
        known, live = revision.hashes[clique.template.name], clique.live
        if live is None or live.template_hash in known:
            continue
        if _is_foreign(live.template_hash) and _matches(
            Replica(snapshot, pcs, template, clique.replica), clique, live
        ):
            known.append(live.template_hash)
        else:
            differing.append((clique, live.template_hash))
    differing = [
        (clique, label) for clique, label in differing if label not in revision.current(clique.template)
    ]
    if pcs.status.observed_generation != pcs.generation:
        # Members are old until their turn comes, and in a Coherent update all cliques are. Any other difference
        # is an edit that nobody has acted on.
        return all((clique.group or pcs.is_coherent) and pcs.is_updating for clique, _ in differing)
    # The earlier operator saw this very template and was content, so we cannot tell who is right.
    for clique, label in differing:
        if _is_foreign(label) and not pcs.is_updating and label not in revision.current(clique.template):
            revision.unverified.setdefault(clique.template.name, []).append(label)
    return True


def _is_foreign(label: str) -> bool:
    return bool(label) and not digests.is_ours(label)


def _is_of_this_scheme(hashes: list[str]) -> bool:
    return bool(hashes) and digests.is_ours(hashes[0])


def _matches(replica: Replica, clique: Clique, live: PodClique) -> bool:
    """Whether a PodClique was made from what the template says now."""
    template = clique.template
    theirs, ours = live.spec.get("podSpec") or {}, pod_spec_of(replica, template)
    if clique.group:
        theirs, ours = pod_environment.blind_to_group_size(theirs), pod_environment.blind_to_group_size(ours)
    return (
        equivalent(theirs, ours)
        and _users_own(dict(live.labels)) == _users_own(template.labels)
        and _users_own(dict(live.annotations)) == _users_own(template.annotations)
    )


def _users_own(keys: dict[str, str]) -> dict[str, str]:
    overridden = (labels.MANAGED_BY, labels.PART_OF, labels.COMPONENT, labels.NAME)
    return {
        key: value for key, value in keys.items() if not key.startswith("grove.io/") and key not in overridden
    }


def _old_hashes_in_use(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, current: Revision
) -> set[tuple[str, str]]:
    """With the clique's name, because two cliques can have one hash."""
    return {
        (clique.template.name, label)
        for clique in _cliques(snapshot, pcs, template)
        if clique.live
        for label in (clique.live.template_hash, *health_of(snapshot, clique.live).hashes)
        if label not in current.current(clique.template)
    }
