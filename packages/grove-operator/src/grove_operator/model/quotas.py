"""How much of a namespace's ResourceQuotas a pod uses, as Kubernetes counts it, and how much of them is left."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal

from grove_api.quantities import canonical_quantity, parse_quantity
from grove_operator.model.records import ResourceQuota
from grove_operator.runtime.json_types import Json

Amounts = Counter[tuple[str, str]]
"""Thousandths of a unit, by the name of a quota and one of its keys, such as `requests.nvidia.com/gpu`."""

_COMPUTE = ("cpu", "memory", "ephemeral-storage")


def amounts_of(quota: str, quantities: Mapping[str, str]) -> Amounts:
    return Counter({(quota, key): int(parse_quantity(text) * 1000) for key, text in quantities.items()})


def times(amounts: Amounts, count: int) -> Amounts:
    return Counter({key: amount * count for key, amount in amounts.items()} if count > 0 else {})


def hard_of(quotas: Iterable[ResourceQuota]) -> Amounts:
    return sum((amounts_of(quota.name, quota.status.hard) for quota in quotas), Counter())


def left_of(quotas: Iterable[ResourceQuota]) -> Amounts:
    """Returns what is left of each limit. That is negative for a quota which was lowered below its use."""
    left: Amounts = Counter()
    for quota in quotas:
        left.update(amounts_of(quota.name, quota.status.hard))
        left.subtract(amounts_of(quota.name, quota.status.used))
    return left


def exceeded(wanted: Amounts, left: Amounts) -> Amounts:
    """Returns the part of `wanted` that does not fit."""
    return Counter({key: amount for key, amount in wanted.items() if amount > max(0, left[key])})


def describe(excess: Amounts) -> str:
    """Names one exceeded quota in the API server's words. What is used changes too often to be shown in a status."""
    name = min(excess)[0]
    keys = sorted((key, amount) for (quota, key), amount in excess.items() if quota == name)
    requested = ",".join(f"{key}={canonical_quantity(f'{amount}m')}" for key, amount in keys)
    return f"exceeded quota: {name}, requested: {requested}"


def usage_of(spec: Json, quotas: Collection[ResourceQuota]) -> Amounts:
    """Returns what a pod with this spec is charged."""
    charged = (
        ((quota.name, key), int(_usage(spec, key) * 1000))
        for quota in quotas
        if _is_in_scope(spec, quota)
        for key in quota.status.hard
    )
    return +Counter(dict(charged))


def _usage(spec: Json, key: str) -> Decimal:
    if key in ("pods", "count/pods"):
        return Decimal(1)
    side, _, resource = key.partition(".")
    if side == "requests" or (side == "limits" and resource in _COMPUTE):
        return _total(spec, side, resource)
    return _total(spec, "requests", key) if key in _COMPUTE or key.startswith("hugepages-") else Decimal(0)


def _total(spec: Json, side: str, resource: str) -> Decimal:
    def amount(holder: Json) -> Decimal:
        resources = holder.get("resources") or {}
        # A request that is left out defaults to the limit.
        return _quantity(((resources.get("limits") or {}) | (resources.get(side) or {})).get(resource, 0))

    sidecars = peak = Decimal(0)
    for container in spec.get("initContainers") or ():
        peak = max(peak, sidecars + amount(container))
        sidecars += amount(container) if container.get("restartPolicy") == "Always" else 0
    containers = max(peak, sidecars + sum(map(amount, spec.get("containers") or ())))
    return (amount(spec) or containers) + _quantity((spec.get("overhead") or {}).get(resource, 0))


def _quantity(text: str | float) -> Decimal:
    """A template may have an invalid quantity. The API server refuses its pods then, so they use nothing."""
    try:
        return parse_quantity(text)
    except ValueError:
        return Decimal(0)


def _is_in_scope(spec: Json, quota: ResourceQuota) -> bool:
    terms = [{"scopeName": scope, "operator": "Exists"} for scope in quota.spec.get("scopes") or ()]
    terms += (quota.spec.get("scopeSelector") or {}).get("matchExpressions") or ()
    return all(_matches(spec, term) for term in terms)


def _matches(spec: Json, term: Json) -> bool:
    scope: str = term["scopeName"]
    if scope in ("Terminating", "NotTerminating"):
        return (spec.get("activeDeadlineSeconds") is not None) == (scope == "Terminating")
    if scope in ("BestEffort", "NotBestEffort"):
        asks = any(_total(spec, side, each) for side in ("requests", "limits") for each in ("cpu", "memory"))
        return asks == (scope == "NotBestEffort")
    if scope == "PriorityClass":
        name, operator = spec.get("priorityClassName"), term["operator"]
        is_listed = name in term["values"] if term.get("values") else bool(name)
        return is_listed == (operator in ("In", "Exists"))
    return scope == "CrossNamespacePodAffinity" and _looks_at_other_namespaces(spec)


def _looks_at_other_namespaces(spec: Json) -> bool:
    affinity = spec.get("affinity") or {}
    terms = (
        term.get("podAffinityTerm", term)
        for kind in ("podAffinity", "podAntiAffinity")
        for listed in (affinity.get(kind) or {}).values()
        for term in listed or ()
    )
    return any(term.get("namespaces") or term.get("namespaceSelector") is not None for term in terms)
