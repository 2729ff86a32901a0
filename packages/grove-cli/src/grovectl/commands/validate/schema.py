"""What an API server does with a CRD's schema: prune, fill in defaults, check.

A JSON Schema library would cover only the easiest third of that. It knows nothing of pruning, defaults
or list keys, and reports a bad int-or-string as a tree of alternatives.
"""

import difflib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

Schema = dict[str, Any]

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "object": ((dict,), "a mapping"),
    "array": ((list,), "a list"),
    "string": ((str,), "a string"),
    "integer": ((int,), "an integer"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "int-or-string": ((int, str), "an integer or a string"),
}
_DATE_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.IGNORECASE | re.ASCII
)
_LONGEST_VALUE = 80


@dataclass(frozen=True)
class Violation:
    path: str
    message: str
    meant: str | None = None
    """For a misspelt field, this is the path of the right one, so that its absence is not reported as well."""


def prune_and_default(value: Any, schema: Schema, path: str = "") -> list[Violation]:
    """Drop nulls and unknown fields from `value`, fill in the schema's defaults, and return the unknown fields."""
    unknown = []
    if isinstance(value, dict) and schema.get("type") == "object":
        for key in list(value):
            if (field := _field(schema, key)) is None:
                if not schema.get("x-kubernetes-preserve-unknown-fields"):
                    unknown.append(_unknown(key, value, schema, path))
                    del value[key]
            elif value[key] is None and not field.get("nullable"):
                del value[key]
        for key, field in schema.get("properties", {}).items():
            if "default" in field and key not in value:
                value[key] = json.loads(json.dumps(field["default"]))
    for child in _children(value, schema, path):
        unknown += prune_and_default(*child)
    return unknown


def check(value: Any, schema: Schema, path: str = "") -> Iterator[Violation]:
    """Check `value` against all of the schema but its CEL rules, with at most one violation for each value."""
    if problem := _type_problem(value, schema):
        yield Violation(path, problem)
        return
    if problem := _value_problem(value, schema):
        yield Violation(path, problem)
    if isinstance(value, dict):
        missing = (key for key in schema.get("required", ()) if key not in value)
        yield from (Violation(_join(path, key), "is required: add it") for key in missing)
    elif isinstance(value, list):
        yield from _duplicates(value, schema, path)
    for child in _children(value, schema, path):
        yield from check(*child)


def overflows(value: Any, schema: Schema, path: str = "") -> Iterator[Violation]:
    """Find numbers too large for an int32. An API server stores them, and they fail only when the pod is created."""
    if schema.get("format") == "int32" and type(value) is int and not -(2**31) <= value < 2**31:
        yield Violation(
            path, f"{value} does not fit in 32 bits, so Kubernetes will refuse it later: lower it"
        )
    for child in _children(value, schema, path):
        yield from overflows(*child)


def closest(word: str, choices: Iterable[str], *, cutoff: float = 0.7) -> str | None:
    """Return the choice of which `word` is likely a misspelling, if any."""
    folded = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:_LONGEST_VALUE].lower(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def shown(value: Any) -> str:
    """Write a value for a message. Only scalars are spelt out: more would bury the message, and could hold secrets."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, str) and len(value) > _LONGEST_VALUE:
        value = f"{value[:_LONGEST_VALUE]}..."
    return json.dumps(value, ensure_ascii=False)


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _field(schema: Schema, key: str) -> Schema | None:
    field: Schema | None = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return field


def _children(value: Any, schema: Schema, path: str) -> Iterator[tuple[Any, Schema, str]]:
    """Yield each item or field of `value` that the schema describes, with its schema and its path."""
    if isinstance(value, list) and "items" in schema:
        yield from ((item, schema["items"], f"{path}[{index}]") for index, item in enumerate(value))
    elif isinstance(value, dict):
        for key, item in value.items():
            if field := _field(schema, key):
                yield item, field, _join(path, key) if "properties" in schema else f"{path}[{key}]"


def _unknown(key: str, owner: dict[str, Any], schema: Schema, path: str) -> Violation:
    """Report an unknown field, with a guess at what was meant."""
    fields = schema.get("properties", {})
    # A field one level too high is as common as a typo: the indentation slipped.
    parents = [
        name for name, field in fields.items() if key in field.get("items", field).get("properties", ())
    ]
    near = closest(key, fields.keys() - owner.keys(), cutoff=0.8 if parents else 0.7)
    if near:
        return Violation(_join(path, key), f"unknown field: did you mean {near}?", _join(path, near))
    if parents := [parent for parent in parents if parent != "status"]:
        remedy = f"it belongs under {' or '.join(parents[:3])}"
    elif near := closest(key, fields):
        remedy = f"did you mean {near}?"
    else:
        remedy = "remove it, or check its indentation"
    return Violation(_join(path, key), f"unknown field: {remedy}")


def _type_problem(value: Any, schema: Schema) -> str | None:
    name = "int-or-string" if schema.get("x-kubernetes-int-or-string") else schema.get("type")
    if name is None or (value is None and schema.get("nullable")):
        return None
    types, wanted = _TYPES[name]
    if type(value) in types:
        return None
    remedy = ""
    if value is None:
        remedy = ": fill in this entry or remove it"
    elif str in types and isinstance(value, bool):
        remedy = ": put it in quotes (YAML reads y, n, yes, no, on and off as booleans too)"
    elif str in types and isinstance(value, int | float):
        remedy = ": put it in quotes"
    elif isinstance(value, str) and re.fullmatch(
        {"integer": r"-?\d+", "boolean": "true|false"}.get(name, "(?!)"), value
    ):
        remedy = ": remove the quotes"
    elif name == "array":
        remedy = ": start each entry with a dash"
    return f"must be {wanted}, not {shown(value)}{remedy}"


def _value_problem(value: Any, schema: Schema) -> str | None:
    if "enum" in schema and value not in schema["enum"]:
        return f"must be one of {', '.join(map(str, schema['enum']))}, not {shown(value)}"
    if isinstance(value, str):
        return _size_problem(len(value), schema, "Length", "character") or _text_problem(value, schema)
    if isinstance(value, list):
        return _size_problem(len(value), schema, "Items", "item")
    if type(value) in (int, float):
        if value < (least := schema.get("minimum", -(2**63))):
            return f"must be at least {least}, not {value}"
        if value > (most := schema.get("maximum", 2**63 - 1)):
            return f"must be at most {most}, not {value}"
    return None


def _size_problem(size: int, schema: Schema, keyword: str, unit: str) -> str | None:
    if size < (least := schema.get(f"min{keyword}", 0)):
        return "must not be empty" if least == 1 else f"must have at least {least} {unit}s, not {size}"
    if size > (most := schema.get(f"max{keyword}", size)):
        return f"must have at most {most} {unit}s, not {size}"
    return None


def _text_problem(text: str, schema: Schema) -> str | None:
    # Python's `$` would also match before a final newline; Go's does not.
    if (pattern := schema.get("pattern")) and not re.search(re.sub(r"\$$", r"\\Z", pattern), text, re.ASCII):
        if schema.get("x-kubernetes-int-or-string"):
            return f"must be a quantity such as 8, 500m or 16Gi, not {shown(text)}"
        return f"must match {pattern}, not {shown(text)}"
    if schema.get("format") == "date-time" and not _is_date_time(text):
        return f"must be a time such as 2026-01-31T09:30:00Z, not {shown(text)}"
    return None


def _is_date_time(text: str) -> bool:
    try:
        return bool((found := _DATE_TIME.fullmatch(text)) and date.fromisoformat(found[1]))
    except ValueError:
        return False


def _duplicates(items: list[Any], schema: Schema, path: str) -> Iterator[Violation]:
    if schema.get("x-kubernetes-list-type") not in ("map", "set"):
        return
    keys = schema.get("x-kubernetes-list-map-keys")
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        if keys and not (isinstance(item, dict) and all(key in item for key in keys)):
            continue
        identity = [item[key] for key in keys] if keys else [item]
        if (earlier := first.setdefault(json.dumps(identity, sort_keys=True), index)) != index:
            yield Violation(
                f"{path}[{index}].{keys[0]}" if keys else f"{path}[{index}]",
                f"duplicate value {' with '.join(map(shown, identity))}, "
                f"also in {path.rpartition('.')[2]}[{earlier}]: change or remove one",
            )
