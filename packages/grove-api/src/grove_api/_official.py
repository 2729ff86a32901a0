"""Reads the models of the `kubernetes` package, and imports it only when given one."""

from functools import cache
from typing import Any


def is_official(value: object) -> bool:
    return any(base.__module__.startswith("kubernetes.") for base in type(value).__mro__)


def plain(value: Any) -> Any:
    """Return the JSON form of an official model. Any other value is returned as it is."""
    return _serializer().sanitize_for_serialization(value) if is_official(value) else value


@cache
def _serializer() -> Any:
    from kubernetes.client import ApiClient, Configuration

    return ApiClient(Configuration())
