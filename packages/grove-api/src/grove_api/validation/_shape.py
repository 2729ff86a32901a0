"""What the models check: types, mandatory fields, ranges and spellings."""

from collections.abc import Iterable
from functools import reduce
from operator import getitem

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from grove_api.models import Resource
from grove_api.validation._findings import INVALID, REQUIRED, UNSUPPORTED, Finding, Findings
from grove_api.validation._node import Node

_EXPECTED = {
    "bool_type": "must be true or false",
    "dict_type": "must be a mapping",
    "int_type": "must be a whole number, without quotes",
    "list_type": "must be a list",
    "model_type": "must be a mapping",
    "string_type": "must be a string",
    "string_unicode": "must be valid Unicode",
}


def with_shape(root: Node, model: type[Resource], findings: Iterable[Finding]) -> Findings:
    """Yield what `model` refuses, and then those `findings` that are not about a value which it refused."""
    malformed = set()
    for finding in _check_shape(root, model):
        malformed.add(finding.at.location)
        yield finding
    for finding in findings:
        location = finding.at.location if malformed else ()
        if not any(location[:length] in malformed for length in range(len(location) + 1)):
            yield finding


def _check_shape(root: Node, model: type[Resource]) -> Findings:
    if not isinstance(root.value, dict):
        yield Finding(root, INVALID, f"a {model.resource_type.kind} must be a mapping")
        return
    try:
        # The API server ignores the status that a create or an update carries.
        model.from_manifest(root.value | {"status": None})
    except ValidationError as error:
        for detail in error.errors(include_url=False):
            at = reduce(getitem, detail["loc"], root)
            # The API server also drops a label or annotation that is null.
            if at.present or detail["loc"][-2:-1] not in (("labels",), ("annotations",)):
                yield Finding(at, *_describe(detail))


def _describe(detail: ErrorDetails) -> tuple[str, str]:
    match detail["type"]:
        case "missing":
            return REQUIRED, "add this field"
        case "literal_error":
            return UNSUPPORTED, f"must be {detail['ctx']['expected']}"
        case "value_error":
            return INVALID, str(detail["ctx"]["error"])
        case "string_type" if isinstance(detail["input"], int | float):
            return INVALID, "must be a string: put it in quotes"
        case "too_short":
            return INVALID, "must not be empty: add an entry"
    _, should, expected = detail["msg"].partition(" should ")
    return INVALID, _EXPECTED.get(detail["type"], f"must {expected}" if should else detail["msg"])
