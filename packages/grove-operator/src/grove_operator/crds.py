"""Whether the cluster's CRDs can store what this release writes."""

from collections.abc import Iterator
from typing import Any

import grove_api.crds
import grove_scheduler_api.crds

REMEDY = (
    "run grove-install-crds: set crdInstaller.enabled=true in the chart, without upgradeCRDs=false, "
    "or use `grove upgrade`"
)

_Json = dict[str, Any]


def all_crds() -> list[_Json]:
    return (
        grove_api.crds.custom_resource_definitions() + grove_scheduler_api.crds.custom_resource_definitions()
    )


def is_established(live: _Json) -> bool:
    conditions = live.get("status", {}).get("conditions") or ()
    return any(
        condition["type"] == "Established" and condition["status"] == "True" for condition in conditions
    )


def why_outdated(wanted: _Json, live: _Json) -> str:
    """Empty if `live` will do, as a newer one does. The schemas are compared, since an annotation can outlive one."""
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


def _pruned(ours: _Json, theirs: _Json, path: str) -> Iterator[str]:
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
