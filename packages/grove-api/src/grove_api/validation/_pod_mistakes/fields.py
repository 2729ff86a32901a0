"""The checks that many fields of a pod spec have in common."""

from collections.abc import Sequence

from grove_api.validation._findings import FORBIDDEN, REQUIRED, UNSUPPORTED, Finding, Findings, listing
from grove_api.validation._node import Node


def check_choice(field: Node, choices: Sequence[str]) -> Findings:
    """Check a string that has a default, and so may be empty."""
    if field.text and field.text not in choices:
        yield Finding(field, UNSUPPORTED, f"must be one of {listing(choices)}", choices)


def check_given(field: Node, remedy: str) -> Findings:
    """Check a string that its parent needs, if there is a parent."""
    if field.parent and field.parent.present and not field.text:
        yield Finding(field, REQUIRED, remedy)


def check_one_of(owner: Node, keys: Sequence[str]) -> Findings:
    """Check that an object, if it is there, has exactly one of these fields."""
    given = [key for key in keys if owner[key].value not in (None, "")]
    if owner.present and not given:
        yield Finding(owner, REQUIRED, f"set one of {', '.join(keys)}")
    elif len(given) > 1:
        yield Finding(owner[given[1]], FORBIDDEN, f"cannot be set together with {given[0]}: keep one of them")
