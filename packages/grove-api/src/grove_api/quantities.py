"""Resource quantities as Kubernetes writes them: `500m`, `16Gi`, `1e3`."""

import re
import reprlib
from decimal import ROUND_UP, Context, Decimal

__all__ = ["canonical_quantity", "parse_quantity"]

_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIX = {power: suffix for suffix, power in _DECIMAL.items()}
_QUANTITY = re.compile(
    r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))(?:([KMGTPE]i|[numkMGTPE]?)|[eE]([+-]?[0-9]+))"
)
_NANO = Decimal("1e-9")
_LARGEST_BINARY = Decimal(2**63 - 1)
# These limits are far beyond any real quantity. They keep a hostile one from costing time or memory.
_MAX_LENGTH = 400
_MAX_EXPONENT = 400
_EXACT = Context(prec=2 * (_MAX_LENGTH + _MAX_EXPONENT), rounding=ROUND_UP)


def parse_quantity(quantity: str | int | float) -> Decimal:
    """Return the value of `quantity`, rounded away from zero to nine decimals as the API server does.

    Raises ValueError if it is not a quantity.
    """
    return _parse(quantity)[0]


def canonical_quantity(quantity: str | int | float) -> str:
    """Return the shortest spelling in the same family of suffixes: `0.5` is `500m`, `1024Mi` is `1Gi`.

    `1Ki` and `1024` both stay as they are, so compare quantities with `parse_quantity`.
    """
    value, suffix = _parse(quantity)
    if not value:
        return "0"
    if suffix in _BINARY[1:] and value == int(value) and abs(int(value)) >= 1024:
        number, step = int(value), 0
        while number % 1024 == 0:
            number, step = number // 1024, step + 1
        return f"{number}{_BINARY[step]}"
    number, power = int(value.scaleb(9, _EXACT)), -9
    while number % 1000 == 0:
        number, power = number // 1000, power + 3
    if power and (suffix is None or power not in _DECIMAL_SUFFIX):
        return f"{number}e{power}"
    return f"{number}{_DECIMAL_SUFFIX[power]}"


def _parse(quantity: str | int | float) -> tuple[Decimal, str | None]:
    """Return the value and its suffix, which is None for the exponent form."""
    text = str(quantity).strip()
    match = _QUANTITY.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if match is None:
        raise ValueError(
            f"{reprlib.repr(quantity)} is not a quantity: write a number with an optional suffix, "
            "such as 2, 500m or 16Gi"
        )
    number, suffix = Decimal(match[1]), match[2]
    if suffix in _BINARY[1:]:
        value = _EXACT.multiply(number, 1024 ** _BINARY.index(suffix))
        value = min(value.copy_abs(), _LARGEST_BINARY).copy_sign(value)
    else:
        exponent = int(match[3]) if suffix is None else _DECIMAL[suffix]
        if abs(exponent) > _MAX_EXPONENT:
            raise ValueError(
                f"{reprlib.repr(quantity)} is out of range for a quantity: "
                f"keep the exponent between -{_MAX_EXPONENT} and {_MAX_EXPONENT}"
            )
        value = number.scaleb(exponent, _EXACT)
    value = value.quantize(_NANO, context=_EXACT)
    return (Decimal(int(value)) if value == int(value) else value.normalize(_EXACT)), suffix
