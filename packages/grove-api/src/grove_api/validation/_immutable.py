"""What an update may not change."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from grove_api.quantities import parse_quantity
from grove_api.validation._findings import FORBIDDEN, INVALID, Finding, Findings, listing
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Clique, Part, Workload, paired

_ORDERED = ("CliqueStartupTypeInOrder", "CliqueStartupTypeExplicit")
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
    template = workload.template
    yield from _frozen(
        template, stored.template, "cliqueStartupType", "resourceClaimTemplates", "resourceSharing"
    )
    renamed = list(_check_members(template["cliques"], workload.cliques, stored.cliques))
    yield from renamed
    ordered = not renamed and stored.template["cliqueStartupType"].text in _ORDERED
    for now, before in paired(workload.cliques, stored.cliques):
        if ordered and now.node.step != before.node.step:
            detail = f"{now} must stay at index {before.node.step}: the order is fixed unless it is AnyOrder"
            yield Finding(now.node, INVALID, detail)
        yield from _frozen(now.spec, before.spec, "roleName")
        if not _minimum_follows_size(now, before):
            yield from _frozen(now.spec, before.spec, "minAvailable")
        yield from _frozen(now.spec, before.spec, "startsAfter")
        yield from _frozen(now.pod_spec, before.pod_spec, "schedulerName")
        yield from _frozen(now.node, before.node, "resourceSharing")
    yield from _check_members(template["podCliqueScalingGroups"], workload.groups, stored.groups)
    for group, old in paired(workload.groups, stored.groups):
        yield from _frozen(group.node, old.node, "cliqueNames", "minAvailable", "resourceSharing")


def _minimum_follows_size(now: Clique, before: Clique) -> bool:
    """Return whether `minAvailable` may change, because it goes with the clique's size.

    A member's may become `replicas` at any time. It may take any value along with a new size, so that a resize can
    be reverted. A standalone clique's may only be lowered to `replicas`.
    """
    if now.group is not None and now.replicas.count != before.replicas.count:
        return True
    minimum = now.min_available.count
    if minimum is None or minimum != now.replicas.count:
        return False
    return now.group is not None or minimum < (before.min_available.count or 0)


def _check_members(at: Node, now: Sequence[Part], before: Sequence[Part]) -> Findings:
    left = Counter(part.name for part in before)
    for part in now:
        left[part.name] -= 1
        if left[part.name] < 0:
            detail = f"{part} is new, and none can be added or renamed later: create a new set"
            yield Finding(part.node["name"], FORBIDDEN, detail)
    if removed := +left:
        detail = f"no {before[0].noun} can be removed or renamed later: keep {listing(removed)}"
        yield Finding(at, FORBIDDEN, f"{detail}, or create a new set")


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
