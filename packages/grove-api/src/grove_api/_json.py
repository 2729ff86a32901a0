"""Reads JSON values that may have any shape. A value of the wrong type reads as empty."""

from typing import Any


def mapping(value: Any, *path: str) -> dict[str, Any]:
    """Return the mapping at `path`. If there is none, return a new one, so that writing to it changes nothing."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def entries(owner: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Return the mappings in the list `owner[key]`."""
    found = owner.get(key)
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []


def name_of(entry: dict[str, Any]) -> str:
    name = entry.get("name")
    return name if isinstance(name, str) else ""
