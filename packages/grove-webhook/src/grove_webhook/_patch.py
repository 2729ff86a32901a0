"""Computes the JSON Patch (RFC 6902) from a manifest to its defaulted form.

General diff libraries search for moved values and serialise every leaf to compare it. Defaults move nothing,
so this skips each equal subtree with one comparison.
"""

from collections.abc import Iterator
from typing import Any


def json_patch(before: Any, after: Any) -> list[dict[str, Any]]:
    return list(_operations(before, after, ""))


def _operations(before: Any, after: Any, path: str) -> Iterator[dict[str, Any]]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before:
            if key not in after:
                yield {"op": "remove", "path": _child(path, key)}
        for key, value in after.items():
            if key in before:
                yield from _operations(before[key], value, _child(path, key))
            else:
                yield {"op": "add", "path": _child(path, key), "value": value}
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from _operations(old, new, f"{path}/{index}")
    else:
        yield {"op": "replace", "path": path, "value": after}


def _child(path: str, key: str) -> str:
    return f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
