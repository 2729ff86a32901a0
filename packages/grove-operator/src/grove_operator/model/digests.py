"""Digests of pod templates that are blind to spelling.

Two templates that make the same pods must have one digest, however a client encoded them: Go clients add and
drop empty values and rewrite quantities. A digest that moves restarts pods, so whatever changes the result for a
stored template needs a new `_SCHEME`. Labels of another scheme are then adopted like the Go operator's.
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
    """A label-safe digest of the canonical form."""
    text = json.dumps(canonical(dict(value)), sort_keys=True, separators=(",", ":"))
    return _SCHEME + base64.b32encode(hashlib.sha256(text.encode()).digest()).decode().lower()[:_LENGTH]


def is_ours(label: str) -> bool:
    """Whether `digest` could have returned this."""
    return label.startswith(_SCHEME) and len(label) == len(_SCHEME) + _LENGTH
