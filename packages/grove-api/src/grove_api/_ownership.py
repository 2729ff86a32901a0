"""Tells a field that a client wrote from one that the webhook defaulted.

The API server records a request's fields in `managedFields` before it calls the webhook, so a default has no manager.
"""

import json
from typing import Any

from grove_api._json import entries, mapping, name_of

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def has_managers(manifest: Any) -> bool:
    """Say whether the manifest records who wrote its fields, as a stored object does and a file does not."""
    return bool(entries(mapping(manifest, "metadata"), "managedFields"))


def cliques_that_set(field: str, manifest: Any) -> set[str]:
    """Return the names of the cliques in whose `spec` a client has written `field`."""
    metadata = mapping(manifest, "metadata")
    managed = {
        name_of(_parse(key.removeprefix("k:")))
        for entry in entries(metadata, "managedFields")
        for key, fields in mapping(entry, "fieldsV1", "f:spec", "f:template", "f:cliques").items()
        if f"f:{field}" in mapping(fields, "f:spec")
    }
    # A client-side apply manages only the values that it changed, but its annotation has all that it wrote.
    applied = mapping(_parse(mapping(metadata, "annotations").get(_LAST_APPLIED)), "spec", "template")
    return managed | {
        name_of(clique)
        for clique in entries(applied, "cliques")
        if mapping(clique, "spec").get(field) is not None
    }


def _parse(text: Any) -> dict[str, Any]:
    try:
        return mapping(json.loads(text))
    except (RecursionError, TypeError, ValueError):
        return {}
