"""From `packDomain` to `topologyName` and `pack.required`, in the two updates that admission allows."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grove_api import ConflictError, NotFoundError
from grove_api.defaults import default_pod_clique_set
from grove_api.validation import Facts, validate_pod_clique_set
from grovectl import output
from grovectl.errors import CommandError
from grovectl.managers import manager_of
from grovectl.migrate.cluster import GROVE, Json
from grovectl.migrate.run import Run
from grovectl.workloads import name_of

# The operator's status writes also change a set's resourceVersion.
_MOST_WRITES = 10


@dataclass(frozen=True)
class Choices:
    """What a set's constraints can be pointed at."""

    bindings: Mapping[str, Json]
    """Without those that could not be made equal to their ClusterTopology."""
    candidates: Sequence[str]
    """For a set that names none."""


class _Constraint(NamedTuple):
    pointer: str
    fields: Json
    binding: str
    """Its own name, or the inherited one."""


class _Update(NamedTuple):
    description: str
    result: Json


def title(found: Json) -> str:
    return f"podcliqueset/{name_of(found)} in {found['metadata']['namespace']}"


def needs_migration(found: Json) -> bool:
    return "deletionTimestamp" not in found["metadata"] and any(
        "packDomain" in each.fields or not each.binding for each in _constraints(found)
    )


def migrate_set(run: Run, found: Json, choices: Choices) -> None:
    if manager := manager_of(found):
        output.warning(
            f"{title(found)} is managed by {manager}, which will revert this or fail to sync unless its "
            "source gets topologyName and pack.required too"
        )
    if not run.apply:
        for update in _updates(found, choices):
            run.report(title(found), update.description)
        return
    try:
        _write_updates(run, found, choices)
    except NotFoundError:
        output.note(f"{title(found)} has been deleted meanwhile.")


def _write_updates(run: Run, found: Json, choices: Choices) -> None:
    path = f"{GROVE}/namespaces/{found['metadata']['namespace']}/podcliquesets/{name_of(found)}"
    for _ in range(_MOST_WRITES):
        if not (updates := _updates(found, choices)):
            return
        try:
            found = run.client.request(
                "PATCH", path, body=_patch(updates[0].result), content_type="application/json-patch+json"
            )
        except ConflictError:
            found = run.client.request("GET", path)
        else:
            run.report(title(found), updates[0].description)
    if needs_migration(found):
        raise CommandError("something else keeps changing it: run this again")


def _patch(result: Json) -> list[Json]:
    """Only the constraints, and only if the set is as it was read: cliques are addressed by position."""
    values = {"/metadata/resourceVersion": result["metadata"]["resourceVersion"]}
    values |= {each.pointer: each.fields for each in _constraints(result)}
    return [{"op": "replace", "path": pointer, "value": value} for pointer, value in values.items()]


def _updates(found: Json, choices: Choices) -> list[_Update]:
    """All are checked before the first is made, since a name cannot be taken back."""
    updates: list[_Update] = []
    for step in (_add_name, _move_domains):
        result = copy.deepcopy(found)
        if description := step(result, choices):
            verdict = validate_pod_clique_set(
                default_pod_clique_set(result, stored=found),
                stored=found,
                facts=Facts(bindings=choices.bindings),
            )
            if verdict.errors:
                raise CommandError(f"cannot {description}: {'; '.join(map(str, verdict.errors))}")
            updates.append(_Update(description, result))
            found = result
    return updates


def _add_name(found: Json, choices: Choices) -> str | None:
    constraints = list(_constraints(found))
    if all(each.binding for each in constraints):
        return None
    name = _choose(sorted({each.binding for each in constraints} - {""}), choices)
    for each in constraints:
        if not each.binding and "packDomain" in each.fields:
            each.fields["topologyName"] = name
    for each in _constraints(found):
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
        raise CommandError(f"needs the ClusterTopologyBinding {candidates[0]}: create or mend that first")
    return candidates[0]


def _move_domains(found: Json, choices: Choices) -> str | None:
    legacy = [each.fields for each in _constraints(found) if "packDomain" in each.fields]
    for fields in legacy:
        fields.setdefault("pack", {})["required"] = fields.pop("packDomain")
    domains = ", ".join(fields["pack"]["required"] for fields in legacy)
    return f"move packDomain to pack.required ({domains})" if legacy else None


def _constraints(found: Json) -> Iterator[_Constraint]:
    template = found.get("spec", {}).get("template", {})

    def name_in(owner: Json) -> str:
        return str(owner.get("topologyConstraint", {}).get("topologyName", ""))

    groups = template.get("podCliqueScalingGroups", ())
    of_group = {member: name_in(group) for group in groups for member in group.get("cliqueNames", ())}
    owners = [("", template, "")]
    owners += [(f"/podCliqueScalingGroups/{index}", group, "") for index, group in enumerate(groups)]
    for index, clique in enumerate(template.get("cliques", ())):
        owners.append((f"/cliques/{index}", clique, of_group.get(clique["name"], "")))
    for path, owner, inherited in owners:
        if "topologyConstraint" in owner:
            binding = name_in(owner) or inherited or name_in(template)
            yield _Constraint(
                f"/spec/template{path}/topologyConstraint", owner["topologyConstraint"], binding
            )
