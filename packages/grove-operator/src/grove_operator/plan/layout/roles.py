"""Which roles a set replica has, and which members each of its group replicas.

Those are the template's, except during an edit. A role that the template has dropped is laid out from its last revision
for as long as it exists. A replica that a partition or a pause holds keeps the roles of the old revision.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from grove_api import labels, names
from grove_operator.model.cache import REPLICA
from grove_operator.model.records import LiveComponent, PodClique, PodCliqueSet, ScalingGroup
from grove_operator.model.shape import Role
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import Recreation
from grove_operator.model.template import CliqueTemplate, GroupTemplate, Template, as_removed
from grove_operator.model.template_reader import TemplateError, read_template
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.live_template import template_of
from grove_operator.plan.layout.replica_revisions import likely_revisions, updates_in_place
from grove_operator.plan.layout.revisions import (
    earlier_templates,
    history,
    read_revision,
    revision_named,
    stable_revision,
)
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.update_state import is_held
from grove_operator.runtime.json_types import Json

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


class Roles(NamedTuple):
    standalones: Sequence[CliqueTemplate]
    groups: Mapping[str, GroupTemplate]
    added: frozenset[Role] = frozenset()
    """The roles that the running update has added to the template."""


def live_roles(snapshot: Snapshot, pcs: PodCliqueSet, index: int) -> frozenset[Role]:
    """Returns the roles of which a set replica has a PodClique or a group."""
    cache, key = snapshot.cache, (pcs.uid, index)
    return cache.cliques.derive(REPLICA, key, _roles, lasting=True) | cache.groups.derive(
        REPLICA, key, _roles, lasting=True
    )


def roles_of(snapshot: Snapshot, pcs: PodCliqueSet, template: Template, index: int) -> Roles:
    own, present = template.shape.roles, live_roles(snapshot, pcs, index)
    stable = stable_revision(snapshot, pcs)
    before = stable.shape.roles if stable and stable.shape else own
    if present == own == before:
        return Roles(template.standalones, template.groups)
    # A role is not added before the status names the edit, and so says which replicas are held.
    announced = revision_named(snapshot, pcs, pcs.status.current_generation_hash)
    wanted = own & announced.shape.roles if announced and announced.shape else own
    if is_held(pcs, index):
        # One that was held only after it had begun to change its roles gets none back that it has lost.
        gangs = snapshot.cache.gangs.find(REPLICA, (pcs.uid, index))
        has_begun = present - before if own - before else any(gang.status.last_scheduled for gang in gangs)
        wanted = before & own if has_begun else before
    wanted |= present
    if recreation := snapshot.cache.recreation(pcs, index):
        prefix = names.standalone_clique(pcs.name, index, "")
        wanted |= {Role(name.removeprefix(prefix), is_group=False) for name in recreation.pod_template_hashes}
    standalones = [clique for clique in template.standalones if clique.role in wanted]
    groups = {name: group for name, group in template.groups.items() if group.role in wanted}
    for role in sorted(wanted - own):
        if (earlier := _last_template(snapshot, pcs, index, role)) and role.is_group:
            groups[role.name] = earlier.groups[role.name]
        elif earlier:
            standalones.append(earlier.cliques[role.name])
    return Roles(standalones, groups, own - before)


def members_of(replica: Replica, group: Group, index: int) -> Sequence[CliqueTemplate]:
    """Returns the members of a group replica: those that it was built with, or else is about to be."""
    wanted = _member_names(replica, group, index)
    if wanted == group.template.member_names:
        return group.template.cliques
    own = {clique.name: clique for clique in group.template.cliques}
    found = (own.get(name) or _former_member(replica, group, index, name) for name in wanted)
    return list(filter(None, found)) or group.template.cliques


def lists_old_members(group: Group) -> bool:
    """Says whether the PodCliqueScalingGroup has yet to be given the members that the template has."""
    return (
        group.live is not None
        and tuple(group.live.spec.get("cliqueNames") or ()) != group.template.member_names
    )


def former_member_names(replica: Replica, group: Group) -> set[str]:
    """Returns the members that the group had in any stored revision, and has no more."""
    shapes = (read_revision(stored).shape for stored in history(replica.snapshot, replica.pcs))
    ever = (name for shape in shapes if shape for name in shape.members.get(group.template.name, ()))
    return set(ever).difference(group.template.member_names)


def dropped_members(replica: Replica, group: Group, members: Sequence[Clique]) -> list[PodClique]:
    """Returns the PodCliques of a group replica that are not among the `members` with which it is built again."""
    existing = replica.cache.cliques.children(group.live, members[0].group_replica) if group.live else ()
    return [live for live in existing if all(member.name != live.name for member in members)]


def is_of_recreations(live: PodClique, recreations: Collection[Recreation]) -> bool:
    """Says whether a PodClique was created by all of these recreations, and so is not marked for deletion."""
    tokens = live.annotations.get(labels.RECREATED_BY, "").split(",")
    return all(entry.token in tokens for entry in recreations)


def _roles(children: Collection[LiveComponent]) -> frozenset[Role]:
    return frozenset(
        Role(live.name_in_template, isinstance(live, ScalingGroup))
        for live in children
        if not live.terminating
    )


def _member_names(replica: Replica, group: Group, index: int) -> tuple[str, ...]:
    live, cliques = group.live, replica.cache.cliques
    if live is None:
        return group.template.member_names
    if recreations := list(filter(None, (replica.cache.recreation(live, index), replica.recreation))):
        kept = [each for each in cliques.children(live, index) if is_of_recreations(each, recreations)]
        recorded, existing = _recorded_members(kept)
    else:
        recorded, existing = cliques.derive(REPLICA, (live.uid, index), _recorded_members)
    if not existing:
        likeliest = next(likely_revisions(replica, group, index), None)
        return tuple(each.name for each in likeliest) if likeliest else group.template.member_names
    if replica.pcs.is_suspended and updates_in_place(replica):
        pods = (pod for each in cliques.children(live, index) for pod in replica.cache.pods_of(each))
        if not any(pod.active for pod in pods):
            return group.template.member_names
    # The group lists new members only once every PodClique has its own record. What exists is a member in any case.
    recorded = recorded or tuple(live.spec.get("cliqueNames") or ())
    return recorded if existing.issubset(recorded) else (*recorded, *sorted(existing.difference(recorded)))


def _recorded_members(cliques: Collection[PodClique]) -> tuple[tuple[str, ...], frozenset[str]]:
    """Returns the members that the youngest of these PodCliques lists, and the names of all that exist."""
    kept = sorted(
        (each for each in cliques if not each.terminating), key=lambda each: (-each.created, each.name)
    )
    text = next(filter(None, (each.annotations.get(labels.MEMBERS) for each in kept)), "")
    return tuple(dict.fromkeys(filter(None, text.split(",")))), frozenset(
        each.name_in_template for each in kept
    )


def _former_member(replica: Replica, group: Group, index: int, name: str) -> CliqueTemplate | None:
    key = group.template.name
    templates = earlier_templates(
        replica.snapshot, replica.pcs, lambda shape: name in shape.members.get(key, ())
    )
    live = replica.cache.cliques.child(group.live, names.member_clique(group.name, index, name))
    found = next(templates, None) or (_from_live([live], group.live) if live else None)
    return found.cliques[name] if found else None


def _last_template(snapshot: Snapshot, pcs: PodCliqueSet, index: int, role: Role) -> Template | None:
    """Returns the last template that had the role. If no revision has one, it is made up from the live objects."""
    if found := next(earlier_templates(snapshot, pcs, lambda shape: role in shape.roles), None):
        return found
    cache = snapshot.cache
    if not role.is_group:
        clique = cache.cliques.child(pcs, names.standalone_clique(pcs.name, index, role.name))
        return _from_live([clique], None) if clique else None
    group = cache.groups.child(pcs, names.group(pcs.name, index, role.name))
    members = {each.name_in_template: each for each in cache.cliques.children(group)} if group else {}
    return _from_live([members[name] for name in sorted(members)], group) if members else None


def _from_live(cliques: Sequence[PodClique], group: ScalingGroup | None) -> Template | None:
    def counts(live: LiveComponent) -> Json:
        return {
            "replicas": applied_size(live) or live.replicas,
            "minAvailable": live.spec.get("minAvailable"),
        }

    entries = []
    for live in cliques:
        own = template_of(live)
        spec = counts(live) | {"roleName": live.spec.get("roleName"), "podSpec": own.pop("podSpec")}
        entries.append(own | {"name": live.name_in_template, "spec": spec})
    template: Json = {"cliques": entries}
    if group:
        members = [entry["name"] for entry in entries]
        template["podCliqueScalingGroups"] = [
            counts(group) | {"name": group.name_in_template, "cliqueNames": members}
        ]
    return _read(json.dumps(template))


@lru_cache(maxsize=64)
def _read(text: str) -> Template | None:
    with suppress(TemplateError):
        return as_removed(read_template(json.loads(text)))
    return None
