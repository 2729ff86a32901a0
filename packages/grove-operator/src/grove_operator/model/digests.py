"""Digests of pod templates that do not depend on how a template is spelled.

Two templates that make the same pods must have one digest, however a client encoded them: Go clients add and drop
empty values and rewrite quantities. A digest that changes restarts pods, so anything that changes the result for a
stored template needs a new `_SCHEME`. Labels of an older scheme are then adopted like the Go operator's, in
`plan.layout.go_takeover`.
"""

import base64
import hashlib
import json
from collections.abc import Mapping
from typing import Any

from grove_api.canonical import canonical

_SCHEME = "g1"
_LENGTH = 16


def digest(value: Mapping[str, Any]) -> str:
    """Returns a digest of the value's canonical form that can be the value of a label."""
    text = json.dumps(canonical(dict(value)), sort_keys=True, separators=(",", ":"))
    return _SCHEME + base64.b32encode(hashlib.sha256(text.encode()).digest()).decode().lower()[:_LENGTH]


def is_ours(label: str) -> bool:
    """Says whether `digest` could have returned this label."""
    return label.startswith(_SCHEME) and len(label) == len(_SCHEME) + _LENGTH
