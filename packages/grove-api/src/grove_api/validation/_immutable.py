"""What an update may not change."""

from contextlib import suppress
from typing import Any

from grove_api.quantities import parse_quantity
from grove_api.validation._findings import INVALID, Finding, Findings, listing
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Clique, Workload, paired

# Go clients and the API server add or drop these values, like null, "" and [], without changing the meaning.
_UNSET: dict[str, tuple[Any, ...]] = {
    "annotations": ({},),
    "count": (0,),
    "labels": ({},),
    "metadata": ({}, {"creationTimestamp": None}),
    "operator": ("Equal",),
    "requests": ({},),
}


def check_immutable(workload: Workload, stored: Workload) -> Findings:
    """Refuse another scheduler, and any change of the shared claims of a role that stays."""
    cliques = list(paired(workload.cliques, stored.cliques))
    for now, before in cliques or zip(workload.cliques[:1], stored.cliques[:1], strict=False):
        yield from _frozen(now.pod_spec, before.pod_spec, "schedulerName")
    for now, before in cliques:
        yield from _frozen(now.node, before.node, "resourceSharing")
    groups = list(paired(workload.groups, stored.groups))
    # A clique that changes its group gets new pods, and so may get other claims.
    staying = [now for now, before in cliques if _group_name(now) == _group_name(before)]
    yield from _check_sharing(workload.template, stored.template, staying)
    for group, old in groups:
        yield from _check_sharing(group.node, old.node, [each for each in staying if each.group is group])
    yield from _check_claim_templates(workload, stored)


def _group_name(clique: Clique) -> str:
    return clique.group.name if clique.group else ""


def _check_sharing(now: Node, before: Node, staying: list[Clique]) -> Findings:
    """Refuse a change of `resourceSharing` that alters the claims of one of the `staying` cliques.

    A filter may follow the roles that come and go.
    """

    def meaning(owner: Node) -> list[Any]:
        return [
            [*(entry[key].value for key in ("name", "namespace", "scope")), _users(entry["filter"], staying)]
            for entry in owner["resourceSharing"].entries
        ]

    if not _equivalent(meaning(now), meaning(before)):
        yield from _frozen(now, before, "resourceSharing")


def _users(only: Node, cliques: list[Clique]) -> list[str]:
    named, groups = (
        {entry.text for entry in only[key].entries} for key in ("childCliqueNames", "childScalingGroupNames")
    )
    is_for_all = not named and not groups
    return [each.name for each in cliques if is_for_all or each.name in named or _group_name(each) in groups]


def _check_claim_templates(workload: Workload, stored: Workload) -> Findings:
    """Templates may come and go with the roles that use them. One that is in use before and after is immutable."""
    used, was_used = (
        {
            entry["name"].text
            for owner in (each.template, *(part.node for part in each.parts))
            for entry in owner["resourceSharing"].entries
        }
        for each in (workload, stored)
    )
    now, before = (
        {entry["name"].text: entry.value for entry in each.template["resourceClaimTemplates"].entries}
        for each in (workload, stored)
    )
    if not all(_equivalent(now.get(name), before.get(name)) for name in used & was_used):
        yield from _frozen(workload.template, stored.template, "resourceClaimTemplates")


def _frozen(now: Node, before: Node, *keys: str) -> Findings:
    for key in keys:
        if not _equivalent(now[key].value, before[key].value):
            remedy = f"{_keeping(before[key])}, or recreate the set"
            yield Finding(now[key], INVALID, f"field is immutable: {remedy}")


def _keeping(old: Node) -> str:
    if _is_unset("", old.value):
        return "leave it unset"
    if old.text or old.count is not None:
        return f"keep {quote(old.text) if old.text else old.count}"
    names = [entry.text for entry in old.entries]
    return f"keep [{listing(names)}]" if names and all(names) else "keep it as it is stored"


def _equivalent(one: Any, other: Any) -> bool:
    """Return whether two values differ only in spelling. This uses no recursion, as `parameters` has any
    depth.
    """
    pending = [(one, other, "", "", False)]
    while pending:
        a, b, key, parent, opaque = pending.pop()
        if not opaque and _is_unset(key, a) and _is_unset(key, b):
            continue
        opaque = opaque or key == "parameters"
        if isinstance(a, dict) and isinstance(b, dict):
            pending += [(a.get(name), b.get(name), name, key, opaque) for name in a.keys() | b.keys()]
        elif isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
            pending += [(x, y, "", "", opaque) for x, y in zip(a, b, strict=True)]
        elif not _same_scalar(a, b, quantity=parent == "requests" and not opaque):
            return False
    return True


def _is_unset(key: str, value: Any) -> bool:
    return value in (None, "", [], *_UNSET.get(key, ()))


def _same_scalar(a: Any, b: Any, *, quantity: bool) -> bool:
    if isinstance(a, dict | list) or isinstance(b, dict | list):
        return False
    if quantity:
        with suppress(ValueError):
            return parse_quantity(a) == parse_quantity(b)
    # NaN is unequal to itself.
    return bool(a == b or (a != a and b != b))
