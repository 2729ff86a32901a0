"""The CustomResourceDefinitions of `grove.io`, derived from the models, and a check of those in a cluster."""

import json
from collections.abc import Iterator
from importlib.metadata import version as release
from typing import Any

from grove_api._schema import inlined, model_schema
from grove_api.models import (
    ClusterTopologyBinding,
    Column,
    PodClique,
    PodCliqueScalingGroup,
    PodCliqueSet,
    PodGangMap,
    Resource,
)

__all__ = [
    "VERSION_ANNOTATION",
    "custom_resource_definition",
    "custom_resource_definitions",
    "is_established",
    "why_outdated",
]

VERSION_ANNOTATION = "grove.io/version"
"""On a CRD: the release that it comes from."""

# Deleting a CRD deletes every workload, so no GitOps tool may ever prune one.
_NEVER_PRUNED = {
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "helm.sh/resource-policy": "keep",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
}
_AGE = Column(name="Age", path=".metadata.creationTimestamp", type="date")


def custom_resource_definitions() -> list[dict[str, Any]]:
    """Return the manifests of the group's CRDs. Each call returns new objects."""
    models = (PodCliqueSet, PodClique, PodCliqueScalingGroup, ClusterTopologyBinding, PodGangMap)
    return [custom_resource_definition(model) for model in models]


def custom_resource_definition(model: type[Resource]) -> dict[str, Any]:
    """Return the manifest of one kind's CRD.

    All versions have the same schema, so reading an object never depends on a conversion webhook.
    """
    served = model.resource_type
    subresources: dict[str, Any] = {"status": {}} if "status" in model.model_fields else {}
    if served.scale_selector:
        subresources["scale"] = {
            "specReplicasPath": ".spec.replicas",
            "statusReplicasPath": ".status.replicas",
            "labelSelectorPath": served.scale_selector,
        }
    schema = inlined(model_schema(model))
    if model is PodClique:
        # Only the operator writes the podSpec. As an atomic field it has one entry in managedFields instead
        # of one for each of its fields. That makes a PodClique a third smaller, and cheaper for the API
        # server to write.
        schema["properties"]["spec"]["properties"]["podSpec"]["x-kubernetes-map-type"] = "atomic"
    version = {
        "served": True,
        "subresources": subresources,
        "additionalPrinterColumns": [_column(column) for column in (*served.columns, _AGE)],
        "schema": {"openAPIV3Schema": schema},
    }
    manifest = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{served.plural}.{served.group}",
            "annotations": _NEVER_PRUNED | {VERSION_ANNOTATION: release("grove-api")},
        },
        "spec": {
            "group": served.group,
            "names": {
                "kind": served.kind,
                "listKind": f"{served.kind}List",
                "plural": served.plural,
                "singular": served.kind.lower(),
                "shortNames": served.short_names,
            },
            "scope": "Namespaced" if served.namespaced else "Cluster",
            "conversion": {"strategy": "None"},
            "versions": [
                {"name": name, "storage": name == served.versions[0]} | version for name in served.versions
            ],
        },
    }
    # Copy through JSON, so that no part is shared with another part or with the cached schemas.
    unshared: dict[str, Any] = json.loads(json.dumps(manifest))
    return unshared


def is_established(live: dict[str, Any]) -> bool:
    """Say whether the API server serves the CRD `live`."""
    conditions = live.get("status", {}).get("conditions") or ()
    return any(
        condition["type"] == "Established" and condition["status"] == "True" for condition in conditions
    )


def why_outdated(wanted: dict[str, Any], live: dict[str, Any]) -> str:
    """Say why the cluster's CRD `live` cannot store what `wanted` describes, or return "" if it can.

    A newer CRD passes. The schemas are compared, because the version annotation can outlive a schema.
    """
    name = wanted["metadata"]["name"]
    if not is_established(live):
        return f"the CRD {name} is not installed"
    if (live["spec"].get("conversion") or {}).get("strategy") == "Webhook":
        return f"the CRD {name} needs a conversion webhook, which this operator does not serve"
    served = {version["name"]: version for version in live["spec"]["versions"] if version["served"]}
    for version in wanted["spec"]["versions"]:
        if version["name"] not in served:
            return f"the CRD {name} does not serve {version['name']}"
        ours, theirs = (found["schema"]["openAPIV3Schema"] for found in (version, served[version["name"]]))
        for path in _pruned(ours, theirs, ""):
            return f"the CRD {name} lacks the field {path.lstrip('.')}"
    return ""


def _pruned(ours: dict[str, Any], theirs: dict[str, Any], path: str) -> Iterator[str]:
    """Yield the path of each field of the schema `ours` that the schema `theirs` would drop."""
    if theirs.get("x-kubernetes-preserve-unknown-fields"):
        return
    for name, schema in ours.get("properties", {}).items():
        if name in theirs.get("properties", {}):
            yield from _pruned(schema, theirs["properties"][name], f"{path}.{name}")
        else:
            yield f"{path}.{name}"
    for key in ("items", "additionalProperties"):
        if isinstance(ours.get(key), dict) and isinstance(theirs.get(key), dict):
            yield from _pruned(ours[key], theirs[key], f"{path}[]")


def _column(column: Column) -> dict[str, Any]:
    wide = {"priority": 1} if column.wide else {}
    return {"name": column.name, "type": column.type, "jsonPath": column.path, **wide}
