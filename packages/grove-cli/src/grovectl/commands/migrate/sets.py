"""Rewrites a set's `packDomain` as `topologyName` and `pack.required`."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grove_api import ConflictError, NotFoundError
from grovectl import output
from grovectl.cluster import path_of
from grovectl.commands.migrate.run import Run
from grovectl.errors import CommandError
from grovectl.objects import (
    Object,
    manager_of,
    name_of,
    namespace_of,
    terminating,
)

# A set needs two writes, and the rest are retries: the operator's status writes also change its resourceVersion.
_MOST_WRITES = 10


@dataclass(frozen=True)
class Choices:
    """The topologies that a set's constraints can name."""

    bindings: Mapping[str, Object]
    """The bindings by name, without those that differ from their ClusterTopology."""
    candidates: Sequence[str]
    """The topology names that a set which names none could get."""


class _Constraint(NamedTuple):
    pointer: str
    fields: Object
    binding: str
    """The constraint's own `topologyName`, or else the one that it inherits."""


class _Update(NamedTuple):
    description: str
    result: Object


def set_title(pcs: Object) -> str:
    return f"podcliqueset/{name_of(pcs)} in {namespace_of(pcs)}"


def needs_migration(pcs: Object) -> bool:
    return not terminating(pcs) and any(
        "packDomain" in each.fields or not each.binding for each in _constraints(pcs)
    )


def migrate_set(run: Run, pcs: Object, choices: Choices) -> None:
    if manager := manager_of(pcs):
        output.warning(
            f"{set_title(pcs)} is managed by {manager}, which will revert this or fail to sync unless its "
            "source gets topologyName and pack.required too"
        )
    if not run.apply:
        for update in _updates(pcs, choices):
            run.report(set_title(pcs), update.description)
        return
    try:
        _write_updates(run, pcs, choices)
    except NotFoundError:
        output.note(f"{set_title(pcs)} has been deleted meanwhile.")


def _write_updates(run: Run, pcs: Object, choices: Choices) -> None:
    client, url = run.cluster.client, path_of(pcs)
    for _ in range(_MOST_WRITES):
        if not (updates := _updates(pcs, choices)):
            return
        try:
            pcs = client.request(
                "PATCH",
                url,
                body=_constraints_patch(updates[0].result),
                content_type="application/json-patch+json",
            )
        except ConflictError:
            pcs = client.request("GET", url)
        else:
            run.report(set_title(pcs), updates[0].description)
    if needs_migration(pcs):
        raise CommandError("something else keeps changing it: run this again")


def _constraints_patch(result: Object) -> list[Object]:
    """Build a JSON patch of the constraints. It requires the resourceVersion, as it addresses cliques by index."""
    values = {"/metadata/resourceVersion": result["metadata"]["resourceVersion"]}
    values |= {each.pointer: each.fields for each in _constraints(result)}
    return [{"op": "replace", "path": pointer, "value": value} for pointer, value in values.items()]


def _updates(pcs: Object, choices: Choices) -> list[_Update]:
    """Return the updates that a set needs. Admission allows the name and the domains only in separate updates.

    Both are validated before the first is made, since a `topologyName` cannot be taken back.
    """
    from grove_api.defaults import default_pod_clique_set
    from grove_api.validation import Facts, validate_pod_clique_set

    updates: list[_Update] = []
    for step in (_add_name, _move_domains):
        result = copy.deepcopy(pcs)
        if description := step(result, choices):
            verdict = validate_pod_clique_set(
                default_pod_clique_set(result, stored=pcs),
                stored=pcs,
                facts=Facts(bindings=choices.bindings),
            )
            if verdict.errors:
                raise CommandError(f"cannot {description}: {'; '.join(map(str, verdict.errors))}")
            updates.append(_Update(description, result))
            pcs = result
    return updates


def _add_name(pcs: Object, choices: Choices) -> str | None:
    """Add `topologyName` to the constraints that lack one. Describe the change, or return None if there is none."""
    constraints = list(_constraints(pcs))
    if all(each.binding for each in constraints):
        return None
    name = _choose(sorted({each.binding for each in constraints} - {""}), choices)
    for each in constraints:
        if not each.binding and "packDomain" in each.fields:
            each.fields["topologyName"] = name
    for each in _constraints(pcs):
        if not each.binding:
            raise CommandError(
                f"{each.pointer} names no topology, and only a constraint with packDomain may gain a name: "
                "recreate the set with topologyName"
            )
    return f"set topologyName to {name}"


def _choose(named: Sequence[str], choices: Choices) -> str:
    if len(named) > 1:
        raise CommandError(f"names the topologies {', '.join(named)}: recreate it with one")
    candidates = named or choices.candidates
    if len(candidates) != 1:
        there = f"there are several ({', '.join(candidates)})" if candidates else "there is no old one"
        raise CommandError(f"names no topology, and {there}: pass --topology NAME")
    if candidates[0] not in choices.bindings:
        raise CommandError(f"needs the ClusterTopologyBinding {candidates[0]}: create or fix that first")
    return candidates[0]


def _move_domains(pcs: Object, choices: Choices) -> str | None:
    """Move each `packDomain` to `pack.required`. Describe the change, or return None if there is none."""
    legacy = [each.fields for each in _constraints(pcs) if "packDomain" in each.fields]
    for fields in legacy:
        fields.setdefault("pack", {})["required"] = fields.pop("packDomain")
    domains = ", ".join(fields["pack"]["required"] for fields in legacy)
    return f"move packDomain to pack.required ({domains})" if legacy else None


def _constraints(pcs: Object) -> Iterator[_Constraint]:
    """Yield the topology constraints of the set, its groups and its cliques, each with its JSON pointer."""
    template = pcs.get("spec", {}).get("template", {})

    def name_in(owner: Object) -> str:
        return str(owner.get("topologyConstraint", {}).get("topologyName", ""))

    groups = template.get("podCliqueScalingGroups", ())
    of_group = {member: name_in(group) for group in groups for member in group.get("cliqueNames", ())}
    owners = [("", template, "")]
    owners += [(f"/podCliqueScalingGroups/{index}", group, "") for index, group in enumerate(groups)]
    for index, clique in enumerate(template.get("cliques", ())):
        owners.append((f"/cliques/{index}", clique, of_group.get(clique["name"], "")))
    for prefix, owner, inherited in owners:
        if "topologyConstraint" in owner:
            binding = name_in(owner) or inherited or name_in(template)
            yield _Constraint(
                f"/spec/template{prefix}/topologyConstraint", owner["topologyConstraint"], binding
            )
