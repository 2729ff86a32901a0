"""Scalars as kubectl reads them: go-yaml's dialect of YAML 1.1, then converted to JSON.

PyYAML's dialect differs: it has `1:30` and dates, and lacks `y`, `n`, `0o17` and `1e3`.
"""

import base64
import json
import math
import re
import struct
from decimal import Decimal

Scalar = str | int | float | bool | None

_STANDARD_TAG = "tag:yaml.org,2002:"

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_TAGGED_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_INTEGERS = (
    (re.compile(r"[-+]?0[xX][0-9a-fA-F]{1,64}"), 16),
    (re.compile(r"[-+]?0[bB][01]{1,64}"), 2),
    (re.compile(r"[-+]?0[oO]?[0-7]{1,64}"), 8),
    (re.compile(r"[-+]?(0|[1-9][0-9]{0,19})"), 10),
)
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def value_of(text: str, *, quoted: bool, tag: str | None) -> Scalar:
    """Raises ValueError for what JSON cannot hold."""
    value = _resolve(text, quoted, tag)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"{text} is not a finite number: put it in quotes if it is text")
        # Go writes 2.0 as 2, so an integer field takes it.
        if value.is_integer() and abs(value) < 2**63:
            return int(Decimal(repr(value)))
    return value


def key_of(text: str, *, quoted: bool, tag: str | None) -> str:
    """JSON's keys are strings, so `on` becomes "true" and `010` becomes "8". Raises ValueError."""
    key = _resolve(text, quoted, tag)
    if key is None:
        raise ValueError("a key is empty or null: name it, or put it in quotes")
    if isinstance(key, float):
        return _float_key(key)
    return key if isinstance(key, str) else json.dumps(key)


def _resolve(text: str, quoted: bool, tag: str | None) -> Scalar:
    if tag is None:
        return text if quoted else _plain(text)
    name = tag.removeprefix(_STANDARD_TAG)
    if name == "binary":
        try:
            return base64.b64decode(text.replace("\n", ""), validate=True).decode(errors="replace")
        except ValueError:
            raise ValueError("the value tagged !!binary is not base64") from None
    if name not in _TAGGED_TYPES:
        return text
    value = _plain(text)
    if type(value) not in _TAGGED_TYPES[name]:
        raise ValueError(f"{text[:60]!r} does not fit its tag !!{name}: remove the tag")
    return value


def _plain(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or text.startswith("._"):
        return text
    digits = text.replace("_", "")
    for pattern, base in _INTEGERS:
        if pattern.fullmatch(digits) and -(2**63) <= (number := int(digits, base)) < 2**64:
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return float(digits)
    return text


def _float_key(key: float) -> str:
    """The shortest spelling that keeps it as a 32-bit float, in Go's %g form."""
    if math.isnan(key):
        return ".nan"
    if math.isinf(narrow := _float32(key)):
        return ".inf" if key > 0 else "-.inf"
    digits = next(count for count in range(1, 10) if _float32(float(f"{narrow:.{count}g}")) == narrow)
    shortest = float(f"{narrow:.{digits}g}")
    return f"{shortest:.{digits - 1}e}" if abs(shortest) >= 1e6 else f"{shortest:.{max(digits, 6)}g}"


def _float32(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
