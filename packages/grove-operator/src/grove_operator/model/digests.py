"""Digests of pod templates that are blind to spelling.

Two templates that make the same pods must have one digest, however a client encoded them: Go clients add and
drop empty values and rewrite quantities. A digest that moves restarts pods, so whatever changes the result for a
stored template needs a new `_SCHEME`. Labels of another scheme are then adopted like the Go operator's.
"""

import base64
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from grove_api.quantities import parse_quantity

_SCHEME = "g1"
_LENGTH = 16

# Their keys are the user's, and an empty value is a value.
_STRING_MAPS = {"annotations", "labels", "matchLabels", "nodeSelector", "options", "volumeAttributes"}
_QUANTITY_MAPS = {"limits", "overhead", "requests"}
_QUANTITIES = {"averageValue", "divisor", "sizeLimit"}

# Elsewhere `{}`, `false` and `0` mean something: `emptyDir: {}`, `labelSelector: {}`, `runAsUser: 0`.
_EMPTY_IS_UNSET = _STRING_MAPS | _QUANTITY_MAPS | {"affinity", "metadata", "resources", "securityContext"}
_ZERO_IS_UNSET = {
    *(
        "chapAuthDiscovery",
        "chapAuthSession",
        "divisor",
        "failureThreshold",
        "hostIPC",
        "hostNetwork",
        "hostPID",
    ),
    *("hostPort", "initialDelaySeconds", "partition", "periodSeconds", "readOnly", "sslEnabled", "stdin"),
    *("stdinOnce", "successThreshold", "timeoutSeconds", "tty"),
}
# No class at all, as opposed to the default class.
_BLANK_IS_SET = {"storageClassName"}


def canonical(value: Any, key: str = "") -> Any:
    """`value`, a part of a pod template or of an autoscaler's metrics, in the one spelling that we compare."""
    if isinstance(value, list):
        return [canonical(item) for item in value]
    if not isinstance(value, dict):
        return _quantity(value) if key in _QUANTITIES else value
    if key in _STRING_MAPS:
        return value
    if key in _QUANTITY_MAPS:
        return {name: _quantity(amount) for name, amount in value.items()}
    fields = {name: canonical(item, name) for name, item in value.items()}
    if key == "target" and "value" in fields:
        fields["value"] = _quantity(fields["value"])
    return {name: item for name, item in fields.items() if not _is_unset(name, item)}


def equivalent(one: Any, other: Any) -> bool:
    return bool(one == other or canonical(one) == canonical(other))


def digest(value: Mapping[str, Any]) -> str:
    """A label-safe digest of the canonical form."""
    text = json.dumps(canonical(dict(value)), sort_keys=True, separators=(",", ":"))
    return _SCHEME + base64.b32encode(hashlib.sha256(text.encode()).digest()).decode().lower()[:_LENGTH]


def is_ours(label: str) -> bool:
    """Whether `digest` could have returned this."""
    return label.startswith(_SCHEME) and len(label) == len(_SCHEME) + _LENGTH


def _quantity(amount: Any) -> Any:
    with suppress(ValueError, TypeError):
        number = parse_quantity(amount)
        return f"{number.normalize():E}" if number else 0
    return amount


def _is_unset(key: str, value: Any) -> bool:
    if value is None or value == []:
        return True
    if value == "":
        return key not in _BLANK_IS_SET
    return not value and key in (_EMPTY_IS_UNSET if isinstance(value, dict) else _ZERO_IS_UNSET)
