"""Resources as the integers that kube-scheduler counts: millicores for cpu, and whole units for the rest."""

import math
from decimal import Decimal
from functools import lru_cache

from grove_api.quantities import parse_quantity

Quantity = str | int | float

_LARGEST = 2**63 - 1
_BYTE_UNITS = ((2**40, "Ti"), (2**30, "Gi"), (2**20, "Mi"), (2**10, "Ki"))


class Amounts(dict[str, int]):
    """Amounts by resource. It can be part of a key, so never change one."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@lru_cache(maxsize=4096)
def exact(quantity: Quantity) -> Decimal:
    """Returns the exact value of a quantity, or 0 if it is invalid. The API server refuses such a pod, and says why."""
    try:
        return min(max(parse_quantity(quantity), Decimal(0)), Decimal(_LARGEST))
    except ValueError:
        return Decimal(0)


def amount(resource: str, value: Decimal) -> int:
    return math.ceil(value * 1000 if resource == "cpu" else value)


@lru_cache(maxsize=1024)
def is_device(resource: str) -> bool:
    """Whether it is an extended resource, such as `nvidia.com/gpu`."""
    return "/" in resource and "kubernetes.io/" not in resource


def precedence(resource: str) -> tuple[bool, bool, bool, bool, str]:
    """A sort key that puts first what is usually scarcest: GPUs, other devices, cpu, memory."""
    return not is_device(resource), "gpu" not in resource, resource != "cpu", resource != "memory", resource


def spell(resource: str, value: int, *, round_up: bool = False) -> str:
    """Formats an amount in its usual units. Round a request up and free room down, so that they never look equal."""
    if resource == "cpu":
        return f"{value}m" if value % 1000 else str(value // 1000)
    if resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-"):
        for size, suffix in _BYTE_UNITS:
            if value >= size:
                whole, tenth = divmod(-(-value * 10 // size) if round_up else value * 10 // size, 10)
                return f"{whole}.{tenth}{suffix}" if tenth else f"{whole}{suffix}"
    return str(value)
