"""Tells whether a ResourceQuota that refuses a new pod would accept it once the pods that it replaces are gone."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from grove_api.quantities import parse_quantity
from grove_operator.model.template import Json

_EXCEEDED = re.compile(r"exceeded quota: [^,]*, requested: (\S+), used: (\S+), limited: (\S+)")


def fits_once_freed(
    message: str, count: int, freed: Iterable[tuple[Json, int]], others: Iterable[tuple[Json, int]] = ()
) -> bool:
    """Says whether `count` pods like the one that `message` refuses fit once the `freed` pods are deleted.

    Each freed pod is a manifest, with how many pods it stands for, and so is each of the `others` that are created
    along with them. A message without figures proves nothing, so the answer is then yes.
    """
    match = _EXCEEDED.search(message)
    if match is None:
        return True
    requested, used, limited = map(_amounts, match.groups())
    specs = [(pod["spec"], how_many) for pod, how_many in freed]
    specs += [(pod["spec"], -how_many) for pod, how_many in others]
    return all(
        used[key] - sum(_usage(spec, key) * how_many for spec, how_many in specs) + amount * count
        <= limited[key]
        for key, amount in requested.items()
    )


def _amounts(text: str) -> defaultdict[str, Decimal]:
    pairs = (pair.partition("=") for pair in text.split(","))
    return defaultdict(Decimal, {key: parse_quantity(amount) for key, _, amount in pairs})


def _usage(spec: Json, key: str) -> Decimal:
    """Returns how much of one quota key a pod uses, as Kubernetes counts it."""
    if key in ("pods", "count/pods"):
        return Decimal(1)
    side, resource = (
        ("limits", key.removeprefix("limits."))
        if key.startswith("limits.")
        else ("requests", key.removeprefix("requests."))
    )

    def amount(holder: Json) -> Decimal:
        resources = holder.get("resources") or {}
        # A request that is left out defaults to the limit.
        return parse_quantity(
            ((resources.get("limits") or {}) | (resources.get(side) or {})).get(resource, 0)
        )

    sidecars = peak = Decimal(0)
    for container in spec.get("initContainers") or ():
        peak = max(peak, sidecars + amount(container))
        sidecars += amount(container) if container.get("restartPolicy") == "Always" else 0
    containers = max(peak, sidecars + sum(map(amount, spec["containers"])))
    return (amount(spec) or containers) + parse_quantity((spec.get("overhead") or {}).get(resource, 0))
