"""Chooses the names of a set, its groups and its cliques, so that the names that Grove derives from them fit.

The user's own names are shortened last. No name depends on a count, so a manifest that is converted again after
scaling gives the same objects.
"""

import hashlib
from dataclasses import dataclass

from grovectl.commands.convert.source import Source

_BUDGET = 45
"""For the names of a set, a group and a clique together."""
_COHERENT_BUDGET = 35
"""For those of a set and a group. The rest of a gang's name is its epoch, four hyphens and five digits."""
_LONGEST_GROUP = 16


@dataclass(frozen=True)
class GroupNames:
    group: str
    cliques: dict[str, str]
    """Those of the `leader` and the `worker`."""


@dataclass(frozen=True)
class Names:
    set: str
    roles: dict[str, GroupNames]


def choose(source: Source) -> Names:
    name, choices = source.name.replace(".", "-"), _choices(source)
    fitting = (roles for roles in choices if len(name) <= _room(source, roles))
    roles = next(fitting, choices[-1])
    return Names(_shortened(name, _room(source, roles)), roles)


def _choices(source: Source) -> list[dict[str, GroupNames]]:
    """Return the ways to name the groups and cliques, the most readable first."""
    if not source.is_disaggregated:
        return [
            {"": _group("model", "leader", "worker")},
            {"": _group("g", "leader", "worker")},
            {"": _group("g", "l", "w")},
        ]
    names = [role.name for role in source.roles]
    return [
        {name: _group(name, f"{name}-leader", f"{name}-worker") for name in names},
        {name: _group(name, f"leader{i}", f"worker{i}") for i, name in enumerate(names)},
        {
            name: _group(_shortened(name, _LONGEST_GROUP), f"leader{i}", f"worker{i}")
            for i, name in enumerate(names)
        },
    ]


def _group(group: str, leader: str, worker: str) -> GroupNames:
    return GroupNames(group, {"leader": leader, "worker": worker})


def _room(source: Source, roles: dict[str, GroupNames]) -> int:
    """Return how many characters are left for the set's name."""
    room = _BUDGET - max(len(each.group + each.cliques["leader"]) for each in roles.values())
    if source.is_disaggregated:
        return min(room, _COHERENT_BUDGET - max(len(each.group) for each in roles.values()))
    return room


def _shortened(name: str, length: int) -> str:
    """Cut a name that is too long. A digest keeps apart the names that differ only at their ends."""
    if len(name) <= length:
        return name
    return f"{name[: length - 6].rstrip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:5]}"
