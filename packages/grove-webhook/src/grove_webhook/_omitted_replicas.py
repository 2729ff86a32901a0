"""Decides what an update means that leaves out `spec.replicas`.

A manifest leaves it out to hand the count to an autoscaler. A Go client leaves it out to say 0, because the Go type
has `omitempty`. The webhook sees neither the request's method nor its patch, only the resulting object and the
request's field manager, so it looks in those for the signs of a manifest.
"""

from typing import Any

from grove_webhook._review import Manifest, Request

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_HELM_RELEASE = "meta.helm.sh/release-name"
# The field managers of these tools send what a person wrote, so they send a 0 when they mean one.
_TOOLS = ("kubectl", "helm", "argocd", "flux", "kustomize", "terraform", "pulumi", "ansible", "grove")


def settle_omitted_replicas(request: Request, submitted: Manifest) -> tuple[Manifest, list[str]]:
    """Return the manifest to default, with `replicas: 0` if the client meant that, and a warning that says which."""
    spec, count = _field(submitted, "spec"), _field(request.stored, "spec", "replicas")
    if not isinstance(spec, dict) or spec.get("replicas") is not None or not count:
        return submitted, []
    if _is_from_manifest(request):
        return submitted, [f"spec.replicas: is left out, so it stays at {count}; to stop the set, write 0"]
    warning = (
        f"spec.replicas: is left out, which from an API client means 0; to keep it at {count}, "
        "send it or use server-side apply"
    )
    return submitted | {"spec": spec | {"replicas": 0}}, [warning]


def _is_from_manifest(request: Request) -> bool:
    submitted, stored = request.submitted, request.stored
    # Only a client-side apply writes this annotation.
    if _annotation(submitted, _LAST_APPLIED) not in (None, _annotation(stored, _LAST_APPLIED)):
        return True
    # The set is replaced by a file. A Go type always has a status, and a patch keeps the stored one.
    if _field(submitted, "status") is None and _field(submitted, "metadata", "uid") is None:
        return True
    manager = request.options.field_manager if request.options else ""
    if not manager:
        return False
    return (
        manager.lower().startswith(_TOOLS)
        or _applies_server_side(manager, submitted)
        or _applies_server_side(manager, stored)
        # A program that embeds Helm is the field manager under its own name.
        or _annotation(stored, _HELM_RELEASE) is not None
    )


def _applies_server_side(manager: str, manifest: Manifest | None) -> bool:
    entries = _field(manifest, "metadata", "managedFields")
    return isinstance(entries, list) and any(
        (_field(entry, "manager"), _field(entry, "operation")) == (manager, "Apply") for entry in entries
    )


def _annotation(manifest: Manifest | None, key: str) -> Any:
    return _field(manifest, "metadata", "annotations", key)


def _field(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
