"""The shape of a template: which roles it has, and how they are put together. It is read from the template's layout."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from grove_api.revisions import pack_of
from grove_operator.model import digests
from grove_operator.runtime.json_types import Json


class Role(NamedTuple):
    """Names a clique or a group of a template. One of each may have the same name."""

    name: str
    is_group: bool


@dataclass(frozen=True, slots=True)
class Shape:
    roles: frozenset[Role]
    """The standalone cliques and the groups."""
    members: dict[str, dict[str, int]]
    """For each group its members, in order, with their sizes."""
    required: dict[Role | None, tuple[str, str]]
    """The binding and the domain of each required topology constraint. None stands for the set's."""
    digest: str
    """A digest of the above, and of what else an undo brings back although it restarts nothing."""

    def has_structure_of(self, earlier: "Shape") -> bool:
        """Says whether the members and the required constraints are the same. Changing either is an update."""
        ours, theirs = (
            {name: [*each.items()] for name, each in shape.members.items()} for shape in (self, earlier)
        )
        return (
            ours == theirs
            and self.required.keys() == earlier.required.keys()
            and not self.required_since(earlier)
        )

    def required_since(self, earlier: "Shape") -> dict[Role | None, str]:
        """Returns the domains of the constraints that are new. Naming the binding of a stored one makes none new."""
        return {
            role: domain
            for role, (binding, domain) in self.required.items()
            if earlier.required.get(role) not in ((binding, domain), ("", domain))
        }


def topology_name_of(layout: Json) -> str:
    levels = (layout, *(layout.get("podCliqueScalingGroups") or ()), *layout["cliques"])
    return next(
        filter(None, ((each.get("topologyConstraint") or {}).get("topologyName") for each in levels)), ""
    )


def shape_of(layout: Json) -> Shape:
    cliques = {entry["name"]: entry for entry in layout["cliques"]}
    groups = {entry["name"]: entry for entry in layout.get("podCliqueScalingGroups") or ()}
    members = {
        name: {member: int(cliques[member]["spec"]["replicas"]) for member in group["cliqueNames"]}
        for name, group in groups.items()
    }
    levels: dict[Role | None, Json] = {None: layout}
    levels |= {Role(name, is_group=True): groups[name] for name in sorted(groups)}
    levels |= {Role(name, is_group=False): cliques[name] for name in sorted(cliques)}
    binding, in_groups = topology_name_of(layout), set[str]().union(*members.values())
    required = {role: (binding, domain) for role, level in levels.items() if (domain := pack_of(level)[0])}
    structure = digests.digest(
        {
            "members": [[name, *members[name].items()] for name in sorted(members)],
            "required": [*required.items()],
        }
    )
    startup = layout["cliqueStartupType"]
    settings = [
        structure,
        startup,
        list(cliques) if startup == "CliqueStartupTypeInOrder" else [],
        [[role, pack_of(level)[1], *_settings(level)] for role, level in levels.items()],
    ]
    return Shape(
        roles=frozenset(role for role in levels if role and (role.is_group or role.name not in in_groups)),
        members=members,
        required=required,
        digest=digests.digest({"settings": settings}),
    )


def _settings(level: Json) -> list[Any]:
    spec = level.get("spec", level)
    return [spec.get("minAvailable"), spec.get("roleName"), spec.get("startsAfter") or []]
