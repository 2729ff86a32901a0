"""Comparing pod templates regardless of how a client spelt them. This is not a public API.

Go clients add and drop empty values and rewrite quantities, and none of that changes a pod. The operator hashes
the canonical form, so a change to the result for a stored template needs a new scheme in its `digests` module.
"""

from contextlib import suppress
from typing import Any

from grove_api.quantities import parse_quantity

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
    """Return `value`, a part of a pod template or of an autoscaler's metrics, in the one spelling that we compare."""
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
    """Say whether two values differ at most in their spelling."""
    return bool(one == other or canonical(one) == canonical(other))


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
