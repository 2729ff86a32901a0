"""A model's complaints in the form in which Kubernetes reports them: `path: type: value: detail`."""

import json
import re

from pydantic import ValidationError
from pydantic_core import ErrorDetails

_LONGEST_VALUE = 100


def describe(error: ValidationError) -> str:
    """All the errors at once; several are joined inside square brackets."""
    errors = list(dict.fromkeys(_field_error(details) for details in error.errors(include_url=False)))
    return errors[0] if len(errors) == 1 else f"[{', '.join(errors)}]"


def _field_error(details: ErrorDetails) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in details["loc"])
    return ": ".join(part for part in (path.removeprefix("."), *_problem(details)) if part)


def _problem(details: ErrorDetails) -> tuple[str, ...]:
    value = _shown(details["input"])
    match details["type"]:
        case "missing":
            return ("Required value",)
        case "enum" | "literal_error":
            supported = details["ctx"]["expected"].replace("'", '"').replace('" or "', '", "')
            return "Unsupported value", value, f"supported values: {supported}"
        case "model_type" | "dict_type":
            return "Invalid value", value, "must be an object"
        case _:
            detail = re.sub(r"^(Value error, |\w+ (?=should ))", "", details["msg"])
            detail = re.sub(r"^should ", "must ", detail)
            return "Invalid value", value, detail


def _shown(value: object) -> str:
    """Scalars only: a larger part of a spec would bury the message, and could hold secrets in its env."""
    if isinstance(value, str) and len(value) > _LONGEST_VALUE:
        value = f"{value[:_LONGEST_VALUE]}..."
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | int | float | None) else ""
