"""One ControllerRevision for each version of a template, and which hash labels count as current.

Hashes that another operator, or another digest scheme, left on running objects cannot be recomputed. Where such
an object matches the template, its label becomes an alias of our digest, and so restarts nothing.
"""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from grove_api import labels
from grove_operator.plan import digests, environment, kinds
from grove_operator.plan.actions import Action, Cause, Delete
from grove_operator.plan.children import Wanted, converge, identity, nothing
from grove_operator.plan.health import health_of
from grove_operator.plan.layout import Clique, Replica, wanted_replicas
from grove_operator.plan.nvlink import pod_spec_of
from grove_operator.plan.records import Object, PodCliqueSet
from grove_operator.plan.snapshot import Snapshot
from grove_operator.plan.template import CliqueTemplate, Template

_DEFAULT_HISTORY = 10
_FORMAT = 1
_GENERATION_HASH = "grove.io/generation-hash"
"""The set's `status.currentGenerationHash` for this revision: its digest, or an inherited hash."""
_TEMPLATE_HASHES = "grove.io/pod-template-hashes"
"""JSON: for each clique its digest, then that digest's aliases."""


@dataclass(frozen=True, slots=True)
class Revision:
    generation_hash: str
    hashes: dict[str, list[str]]

    def current(self, clique: CliqueTemplate) -> list[str]:
        """The labels that a current clique or pod may have. New cliques take the last."""
        return self.hashes.get(clique.name) or [clique.digest]


def stored_revision(snapshot: Snapshot, owner: PodCliqueSet, template: Template) -> Revision | None:
    """The template's revision, once it is in the cluster."""
    stored = snapshot.child(kinds.REVISION, owner, _name(owner, template))
    revision = _read(stored) if stored else None
    return revision if revision and _describes(revision, template) else None


def announced_revision(snapshot: Snapshot, owner: PodCliqueSet, template: Template) -> Revision | None:
    """Likewise, once the set's status names it. Until then no clique is made, changed or judged."""
    revision = stored_revision(snapshot, owner, template)
    announced = owner.status.get("currentGenerationHash")
    return revision if revision and revision.generation_hash == announced else None


def plan_revisions(snapshot: Snapshot, owner: PodCliqueSet, template: Template) -> Iterator[Action]:
    cause, name = Cause(owner, "ERR_SYNC_REVISION"), _name(owner, template)
    history = sorted(snapshot.children(kinds.REVISION, owner), key=_number)
    others = [stored for stored in history if stored.name != name]
    own = max((_number(stored) for stored in history if stored.name == name), default=0)
    stored = stored_revision(snapshot, owner, template)
    revision = stored or _new(snapshot, owner, template, others)
    wanted = Wanted(
        resource=kinds.REVISION,
        name=name,
        labels=identity(owner.name, labels.Component.REVISION, owner.name),
        annotations={
            _GENERATION_HASH: revision.generation_hash,
            _TEMPLATE_HASHES: json.dumps(revision.hashes),
        },
        fields={"revision": max(own, 1 + (_number(others[-1]) if others else 0))},
        strips_label=nothing,
    )
    if stored is None:
        # One string, because `data` is immutable and a re-serialisation of nested JSON counts as a change.
        encoded = base64.b64encode(json.dumps(template.hashed, sort_keys=True).encode()).decode()
        wanted.initial = {"data": {"format": _FORMAT, "template": encoded}}
    if action := converge(snapshot, wanted, cause):
        yield action
    elif stored and (surplus := others[: max(0, len(others) - _history_limit(owner))]):
        used = _old_hashes_in_use(snapshot, owner, template, stored)
        for old in surplus:
            if not any(
                (clique, label) in used for clique, found in _read(old).hashes.items() for label in found
            ):
                yield Delete(resource=kinds.REVISION, cause=cause, record=old)


def _history_limit(owner: PodCliqueSet) -> int:
    return max(0, int(owner.spec.get("revisionHistoryLimit", _DEFAULT_HISTORY)))


def _name(owner: PodCliqueSet, template: Template) -> str:
    return f"{owner.name}-{template.digest}"


def _number(stored: Object) -> int:
    return int(stored.fields.get("revision") or 0)


def _read(stored: Object) -> Revision:
    return _parse(stored.annotations.get(_GENERATION_HASH, ""), stored.annotations.get(_TEMPLATE_HASHES, ""))


@lru_cache(maxsize=1024)
def _parse(generation_hash: str, text: str) -> Revision:
    try:
        return Revision(
            generation_hash, {name: [*map(str, found)] for name, found in json.loads(text).items()}
        )
    except (ValueError, AttributeError, TypeError):
        return Revision("", {})


def _describes(revision: Revision, template: Template) -> bool:
    """False for one whose annotations were edited, which is then rebuilt like a lost one."""
    return bool(revision.generation_hash) and all(
        revision.hashes.get(name, [])[:1] == [clique.digest] for name, clique in template.cliques.items()
    )


def _cliques(snapshot: Snapshot, owner: PodCliqueSet, template: Template) -> Iterator[Clique]:
    for index in wanted_replicas(snapshot, owner, template):
        yield from Replica(snapshot, owner, template, index).cliques()


def _new(snapshot: Snapshot, owner: PodCliqueSet, template: Template, others: list[Object]) -> Revision:
    earlier = [_read(stored) for stored in others]
    hashes = {name: [clique.digest] for name, clique in template.cliques.items()}
    for revision in earlier:
        for name, found in revision.hashes.items():
            if name in hashes and found[:1] == hashes[name][:1]:
                hashes[name] = list(dict.fromkeys(hashes[name] + found))
    announced = owner.status.get("currentGenerationHash") or ""
    if any(
        announced == r.generation_hash for r in earlier if all(map(_is_of_this_scheme, r.hashes.values()))
    ):
        return Revision(template.digest, hashes)

    # No revision of ours accounts for what is running: this is a takeover, or the revision was lost.
    unchanged = owner.status.get("observedGeneration") == owner.generation
    progress = owner.status.get("updateProgress") or {"updateEndedAt": "never started"}
    matches = True
    for clique in _cliques(snapshot, owner, template):
        known = hashes[clique.template.name]
        if clique.live is None or clique.live.template_hash in known:
            continue
        label = clique.live.template_hash
        if (
            label
            and not digests.is_ours(label)
            and _matches(Replica(snapshot, owner, template, clique.replica), clique, clique.live)
        ):
            known.append(label)
        elif clique.group is None or "updateEndedAt" in progress:  # Members are old until their turn comes.
            matches = False
    inherits = announced and not digests.is_ours(announced) and (unchanged or matches)
    return Revision(announced if inherits else template.digest, hashes)


def _is_of_this_scheme(hashes: list[str]) -> bool:
    return bool(hashes) and digests.is_ours(hashes[0])


def _matches(replica: Replica, clique: Clique, live: Object) -> bool:
    """Whether a PodClique was made from what the template says now."""
    template = clique.template
    theirs, ours = live.spec.get("podSpec") or {}, pod_spec_of(replica, template)
    if clique.group:
        theirs, ours = environment.blind_to_group_size(theirs), environment.blind_to_group_size(ours)
    return (
        digests.equivalent(theirs, ours)
        and _users_own(dict(live.labels)) == _users_own(template.labels)
        and _users_own(dict(live.annotations)) == _users_own(template.annotations)
    )


def _users_own(keys: dict[str, str]) -> dict[str, str]:
    overridden = (labels.MANAGED_BY, labels.PART_OF, labels.COMPONENT, labels.NAME)
    return {
        key: value for key, value in keys.items() if not key.startswith("grove.io/") and key not in overridden
    }


def _old_hashes_in_use(
    snapshot: Snapshot, owner: PodCliqueSet, template: Template, current: Revision
) -> set[tuple[str, str]]:
    """With the clique's name, because two cliques can have one hash."""
    return {
        (clique.template.name, label)
        for clique in _cliques(snapshot, owner, template)
        if clique.live
        for label in (clique.live.template_hash, *health_of(snapshot, clique.live).hashes)
        if label not in current.current(clique.template)
    }
