"""The names that the operator derives from a set must be valid, short enough and distinct."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, islice
from typing import NamedTuple

from grove_api import names
from grove_api.validation._findings import INVALID, REQUIRED, Finding, Findings, warning
from grove_api.validation._metadata import LABEL_SYNTAX, LONGEST_LABEL, is_label
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Clique, Context, Part, Workload

NAME_BUDGET = 45
ANY_INDEX = "<n>"
_INDEX = re.compile(r"0|[1-9][0-9]*|<n>")
# Names are cut to this length before they are copied into others. A longer name is refused anyway.
_LONGEST_NAME = 253
# Name patterns are grouped by the positions of their indices, and the groups are compared in pairs. Real sets
# have two or three such groups. A contrived set can have thousands, and would hold up everyone's admission
# for minutes.
_MOST_INDEX_LAYOUTS = 8
# An epoch is Unix nanoseconds.
_ANY_EPOCH = "N" * 19


class NamePattern(NamedTuple):
    """The names of the objects that come from one field: a pattern in which `<n>` stands for any index."""

    pattern: str
    at: Node
    owner: str


def highest_index(count: int | None) -> int:
    return max(count or 0, 1) - 1


def longest_name(workload: Workload, part: Part | None) -> str:
    """Return the name of the set, or that of a group or PodClique at the greatest size that the set declares."""
    if part is None:
        return workload.name[:_LONGEST_NAME]
    replica, name = highest_index(workload.replicas.count), part.name[:_LONGEST_NAME]
    if not isinstance(part, Clique):
        return names.group(longest_name(workload, None), replica, name)
    if part.group is None:
        return names.standalone_clique(longest_name(workload, None), replica, name)
    return names.member_clique(longest_name(workload, part.group), highest_index(part.group.most), name)


def name_pattern(workload: Workload, part: Part | None) -> str:
    """Return the name with `<n>` for each index, since `/scale` can reach any index."""
    if part is None:
        return workload.name[:_LONGEST_NAME]
    group = part.group if isinstance(part, Clique) else None
    return f"{name_pattern(workload, group)}-{ANY_INDEX}-{part.name[:_LONGEST_NAME]}"


def check_names(workload: Workload, context: Context) -> Findings:
    if not workload.name:
        yield Finding(workload.name_field, REQUIRED, "give the set a name")
    elif not is_label(workload.name):
        yield misspelt(workload.name_field)
    elif workload.name[0].isdigit():
        yield Finding(workload.name_field, INVALID, "must start with a letter, as its Services' names must")
    if workload.namespace and not (is_label(workload.namespace) and len(workload.namespace) <= LONGEST_LABEL):
        yield Finding(workload.metadata["namespace"], INVALID, f"{LABEL_SYNTAX}, with at most 63 in all")
    for part in workload.parts:
        if not part.name.strip():
            yield Finding(part.node["name"], REQUIRED, f"give the {part.noun} a name")
        elif not is_label(part.name):
            yield misspelt(part.node["name"])
    for clique in workload.cliques:
        if clique.name.strip() and (over := _over_budget(workload, clique)) > 0:
            group = f", the name of {clique.group}" if clique.group else ""
            yield Finding(
                clique.node["name"],
                INVALID,
                f"with metadata.name {quote(workload.name)}{group} and this name, there are "
                f"{NAME_BUDGET + over} characters where {NAME_BUDGET} fit: shorten them by {over}",
            )
    patterns = [
        NamePattern(name_pattern(workload, clique), clique.node["name"], str(clique))
        for clique in workload.clique_named.values()
    ]
    yield from collisions(patterns, "PodClique")
    # A removed clique runs until the added ones are available, and so keeps its PodCliques' names until then.
    if stored := context.stored:
        before, now = (
            {name_pattern(stored, each): each for each in stored.cliques},
            {each.pattern for each in patterns},
        )
        added = [each for each in patterns if each.pattern not in before]
        removed = [
            NamePattern(pattern, workload.template["cliques"], f"the removed {clique}")
            for pattern, clique in before.items()
            if pattern not in now
        ]
        found = collisions([*removed, *added], "PodClique") if added and removed else ()
        yield from (finding for finding in found if finding.detail.count("the removed ") == 1)


def check_names_at_scale(workload: Workload, context: Context) -> Findings:
    for clique in workload.cliques:
        # One error is enough for a new set.
        if context.stored is not None or _over_budget(workload, clique) <= 0:
            hostname = names.hostname(longest_name(workload, clique), highest_index(clique.most))
            yield from check_length(clique.node["name"], "hostname", hostname)
    autoscaled = {group.name for group in workload.groups if group.scaling.present}
    for clique in workload.standalones:
        if clique.scaling.present and clique.name in autoscaled:
            yield Finding(
                clique.node["name"],
                INVALID,
                "a group has this name too, and the two would share one HorizontalPodAutoscaler: "
                "rename one, or autoscale only one",
            )


def check_coherent_gang_names(workload: Workload, context: Context) -> Findings:
    """Check the length of a Coherent update's gang names, which pods carry in a label."""
    if not workload.is_coherent:
        return
    if context.stored is None or not context.stored.is_coherent:
        yield from _long_gang_names(workload)
        return
    # The Go operator admitted such sets unchecked, and they must stay free to scale.
    before = {finding.key: finding.degree for finding in _long_gang_names(context.stored)}
    stored_names = {
        context.stored.name_field.identity,
        *(group.node["name"].identity for group in context.stored.groups),
    }
    for finding in _long_gang_names(workload):
        if finding.at.identity not in stored_names:
            yield finding
        elif finding.degree > before.get(finding.key, ()):
            yield warning(finding.at, f"{finding.detail}, or scale less far")


def _long_gang_names(workload: Workload) -> Findings:
    what = "Coherent update's gang"
    anchor = f"{longest_name(workload, None)}-{highest_index(workload.replicas.count)}-{_ANY_EPOCH}"
    yield from check_length(workload.name_field, what, anchor)
    for group in workload.groups:
        name = f"{anchor}-{group.name[:_LONGEST_NAME]}-{highest_index(group.largest.count)}"
        yield from check_length(group.node["name"], what, name)


def misspelt(name: Node) -> Finding:
    if "." in name.text:
        return Finding(name, INVALID, "must not contain dots, as it becomes part of a DNS label: use '-'")
    return Finding(name, INVALID, LABEL_SYNTAX)


def check_length(at: Node, what: str, name: str) -> Findings:
    if (over := len(name) - LONGEST_LABEL) > 0:
        detail = (
            f"the {what} {quote(name)} would have {len(name)} characters where {LONGEST_LABEL} fit: "
            f"shorten the names in it by {over}"
        )
        yield Finding(at, INVALID, detail, degree=(over,), about=(at.identity, what))


def collisions(patterns: Iterable[NamePattern], kind: str) -> Findings:
    """Yield a finding wherever two patterns can give the same name."""
    # Only names that differ in nothing but numbers can collide. Group those by the positions of their
    # indices.
    alike: dict[tuple[str, ...], dict[frozenset[int], list[NamePattern]]] = {}
    for named in patterns:
        # A longer name is refused anyway.
        if len(named.pattern) <= 2 * LONGEST_LABEL:
            words = named.pattern.split("-")
            shape = tuple(ANY_INDEX if _INDEX.fullmatch(word) else word for word in words)
            indices = frozenset(place for place, word in enumerate(words) if word == ANY_INDEX)
            alike.setdefault(shape, {}).setdefault(indices, []).append(named)
    for by_indices in alike.values():
        for one, other in combinations_with_replacement(islice(by_indices, _MOST_INDEX_LAYOUTS), 2):
            for first, second in _matches(by_indices[one], by_indices[other], one | other):
                both = zip(first.pattern.split("-"), second.pattern.split("-"), strict=True)
                name = "-".join(b if a == ANY_INDEX else a for a, b in both).replace(ANY_INDEX, "0")
                detail = (
                    f"{first.owner} and {second.owner} would both have a {kind} named {quote(name)}: "
                    "rename one"
                )
                yield Finding(second.at, INVALID, detail)


def _matches(
    some: list[NamePattern], others: list[NamePattern], free: frozenset[int]
) -> Iterator[tuple[NamePattern, NamePattern]]:
    def fixed(named: NamePattern) -> tuple[str, ...]:
        return tuple(word for place, word in enumerate(named.pattern.split("-")) if place not in free)

    if some is not others or len(some) > 1:
        known = {fixed(named): named for named in reversed(some)}
        for named in others:
            if (match := known.get(fixed(named), named)) is not named:
                yield match, named


def _over_budget(workload: Workload, clique: Clique) -> int:
    return (
        len(workload.name) + len(clique.group.name if clique.group else "") + len(clique.name) - NAME_BUDGET
    )
