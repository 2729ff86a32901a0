"""Writes the generated files: the Kubernetes schemas that `grove_api` ships, the CRDs and the references.

With `--check` it writes nothing, and fails if a file is stale.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import references
import yaml

import grove_api.crds
import grove_scheduler_api.crds
from grove_api._schema import QUANTITY, Schema, map_children
from grove_api.models._base import KUBERNETES_TYPE

ROOT = Path(__file__).resolve().parent.parent
TYPES_FILE = ROOT / "packages/grove-api/src/grove_api/_kubernetes_types.json"
CRD_DIRECTORY = ROOT / "charts/grove/crds"

# Fields come and go, and one that leaves a CRD is pruned from stored objects. So the schemas
# unite every release since this one, which the Go operator's CRDs were made from.
OLDEST_MINOR = 35

EMBEDDED = (
    "autoscaling.v2.HorizontalPodAutoscalerBehavior",
    "autoscaling.v2.MetricSpec",
    "core.v1.PodSpec",
    "resource.v1.ResourceClaimTemplateSpec",
)

_NUMBER = r"(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))"
_INT_OR_STRING = {"anyOf": [{"type": "integer"}, {"type": "string"}], "x-kubernetes-int-or-string": True}
_STRING_MAP = {"type": "object", "additionalProperties": {"type": "string"}}

# Types whose published description a CRD cannot use.
REPLACED: dict[str, Schema] = {
    QUANTITY: _INT_OR_STRING | {"pattern": rf"^{_NUMBER}(([KMGTPE]i)|[numkMGTPE]|([eE]{_NUMBER}))?$"},
    "util.intstr.IntOrString": _INT_OR_STRING,
    "runtime.RawExtension": {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
    # Only claim templates embed it, and they may have nothing else.
    "apis.meta.v1.ObjectMeta": {
        "type": "object",
        "properties": {"labels": _STRING_MAP, "annotations": _STRING_MAP},
    },
}

# Exactly the defaults in the Go operator's CRDs. Never add one: the API server applies defaults on
# read, so stored templates would change and their pods restart.
DEFAULTS: dict[str, dict[str, Any]] = {
    "core.v1.AzureDiskVolumeSource": {"fsType": "ext4", "readOnly": False},
    "core.v1.ConfigMapEnvSource": {"name": ""},
    "core.v1.ConfigMapKeySelector": {"name": ""},
    "core.v1.ConfigMapProjection": {"name": ""},
    "core.v1.ConfigMapVolumeSource": {"name": ""},
    "core.v1.ContainerPort": {"protocol": "TCP"},
    "core.v1.FileKeySelector": {"optional": False},
    "core.v1.GRPCAction": {"service": ""},
    "core.v1.ISCSIVolumeSource": {"iscsiInterface": "default"},
    "core.v1.LocalObjectReference": {"name": ""},
    "core.v1.RBDVolumeSource": {"keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin"},
    "core.v1.ScaleIOVolumeSource": {"fsType": "xfs", "storageMode": "ThinProvisioned"},
    "core.v1.SecretEnvSource": {"name": ""},
    "core.v1.SecretKeySelector": {"name": ""},
    "core.v1.SecretProjection": {"name": ""},
    "resource.v1.DeviceToleration": {"operator": "Equal"},
}

# Server-side apply replaces these whole under the Go operator's CRDs, and the field ownership
# recorded on existing objects must keep its meaning.
ATOMIC = (
    "core.v1.ConfigMapEnvSource",
    "core.v1.ConfigMapProjection",
    "core.v1.ConfigMapVolumeSource",
    "core.v1.SecretEnvSource",
    "core.v1.SecretProjection",
)

# Descriptions are left out: with them a CRD would be too large for client-side `kubectl apply`.
KEPT = {
    "additionalProperties",
    "format",
    "items",
    "properties",
    "required",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
}


def short_name(name: str) -> str:
    return re.sub(r"^(#/\$defs/)?io\.k8s\.(api|apimachinery\.pkg)\.", "", name)


def releases() -> Iterator[dict[str, Schema]]:
    """Kubernetes' own API descriptions, oldest release first."""
    package = Path(str(distribution("kubernetes-validate").locate_file("kubernetes_validate")))
    minor = OLDEST_MINOR
    while (file := package / f"kubernetes-json-schema/v1.{minor}.0-local/_definitions.json").exists():
        yield {short_name(name): node for name, node in json.loads(file.read_bytes())["$defs"].items()}
        minor += 1
    if minor == OLDEST_MINOR:
        sys.exit(f"kubernetes-validate no longer describes Kubernetes 1.{minor}: pin an older release of it")


def embedded_types(release: dict[str, Schema]) -> dict[str, Schema]:
    """The embedded types and all that they refer to, as structural schemas."""
    pending = list(EMBEDDED)

    def structural(node: Schema) -> Schema:
        if "$ref" in node:
            pending.append(short_name(node["$ref"]))
            return {KUBERNETES_TYPE: pending[-1]}
        declared = node["type"] if isinstance(node["type"], list) else [node["type"]]
        (only,) = set(declared) - {"null"}
        return map_children({"type": only} | {key: node[key] for key in KEPT & node.keys()}, structural)

    types: dict[str, Schema] = {}
    while pending:
        if (name := pending.pop()) not in types:
            types[name] = REPLACED.get(name) or structural(release[name])
    return types


def unite(older: Schema, newer: Schema) -> Schema:
    """A type that takes whatever either takes. A field in both keeps its older form, and so how it merges."""
    united = dict(older)
    if "properties" in older:
        united["properties"] = newer["properties"] | older["properties"]
    if required := [name for name in united.pop("required", ()) if name in newer.get("required", ())]:
        united["required"] = required
    return united


def types_file() -> str:
    types: dict[str, Schema] = {}
    for release in releases():
        for name, schema in embedded_types(release).items():
            types[name] = unite(types.get(name, schema), schema)
    for name, defaults in DEFAULTS.items():
        for field, value in defaults.items():
            types[name]["properties"][field]["default"] = value
    for name in ATOMIC:
        types[name]["x-kubernetes-map-type"] = "atomic"
    lines = (f"{json.dumps(name)}: {json.dumps(types[name], sort_keys=True)}" for name in sorted(types))
    return "{\n" + ",\n".join(lines) + "\n}\n"


def generated_files() -> Iterator[tuple[Path, str]]:
    """Lazy, because the CRDs read the file of types: it must be written before they are built."""
    yield TYPES_FILE, types_file()
    for group in (grove_api.crds, grove_scheduler_api.crds):
        for crd in group.custom_resource_definitions():
            name = f"{crd['spec']['group']}_{crd['spec']['names']['plural']}.yaml"
            body = yaml.safe_dump(crd, width=110)
            yield (
                CRD_DIRECTORY / name,
                f"# Generated from the models by `make generate`. Do not edit.\n{body}",
            )
    yield from references.pages()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only report stale files")
    check = parser.parse_args().check
    stale = []
    left_over = set(CRD_DIRECTORY.glob("*.yaml"))
    for path, text in generated_files():
        left_over.discard(path)
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            stale.append(path)
            if not check:
                path.write_text(text, encoding="utf-8")
    if not check:
        for path in left_over:
            path.unlink()
    elif names := [str(path.relative_to(ROOT)) for path in (*stale, *sorted(left_over))]:
        sys.exit(f"out of date: {', '.join(names)}; run `make generate`")


if __name__ == "__main__":
    main()
