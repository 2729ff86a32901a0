"""The `caBundle` of the webhook configurations, from which the API server learns whom to trust."""

import base64
from collections.abc import Iterable, Sequence
from typing import Any

from grove_webhook.certificates import Certificate, join, read_certificates

_MUTATING = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
_VALIDATING = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


def configurations(*, authorizer: bool) -> list[tuple[str, str]]:
    """Return the collection's path and the name of each of Grove's webhook configurations."""
    return [
        (_MUTATING, "podcliqueset-defaulting-webhook"),
        (_VALIDATING, "podcliqueset-validating-webhook"),
        (_VALIDATING, "clustertopology-validating-webhook"),
        *([(_VALIDATING, "authorizer-webhook")] if authorizer else []),
    ]


def read(found: Iterable[dict[str, Any]]) -> list[list[Certificate]]:
    """Return the CAs in the `caBundle` of each webhook of the configurations."""
    return [
        read_certificates(base64.b64decode(webhook["clientConfig"].get("caBundle") or ""))
        for configuration in found
        for webhook in configuration.get("webhooks") or []
    ]


def injected(configuration: dict[str, Any], authorities: Sequence[Certificate]) -> dict[str, Any]:
    bundle = {"caBundle": base64.b64encode(join(authorities)).decode()}
    webhooks = [
        webhook | {"clientConfig": webhook["clientConfig"] | bundle}
        for webhook in configuration.get("webhooks") or []
    ]
    return configuration | {"webhooks": webhooks} if webhooks else configuration
