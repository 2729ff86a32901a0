"""Rewords pydantic's errors in terms of a manifest's fields."""

import reprlib

from pydantic_core import ErrorDetails


def field_path(location: tuple[int | str, ...]) -> str:
    """Return a location as Kubernetes writes it: `spec.template.cliques[0].name`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def describe(detail: ErrorDetails) -> str:
    """Say what is wrong with one value."""
    match detail["type"]:
        case "missing":
            return "is required"
        case "value_error":
            return str(detail["ctx"]["error"])
        case "model_type" | "dict_type":
            expected = "must be a mapping"
        case _:
            expected = detail["msg"].replace("Input should", "must")
    return f"{expected}, not {reprlib.repr(detail['input'])}"
