"""Reads a LeaderWorkerSet or a DisaggregatedSet as a list of roles, after checking every field of it."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from grove_scheduler_api.crds import all_crds
from grovectl.commands.convert import labels
from grovectl.commands.convert.fields import Field, Json
from grovectl.commands.validate import schema
from grovectl.commands.validate.admission import METADATA, finding
from grovectl.commands.validate.schema import Schema
from grovectl.manifests import Manifest

LEADER_WORKER_SET = "LeaderWorkerSet"
DISAGGREGATED_SET = "DisaggregatedSet"
ROLE_SCALER = "DisaggregatedSetRoleScaler"
GROUPS = {
    LEADER_WORKER_SET: "leaderworkerset.x-k8s.io",
    DISAGGREGATED_SET: "disaggregatedset.x-k8s.io",
    ROLE_SCALER: "disaggregatedset.x-k8s.io",
}

_NAME = re.compile(r"[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?")
_STRING = {"type": "string"}
_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


@dataclass(frozen=True)
class Role:
    """What becomes one scaling group: a whole LeaderWorkerSet, or one role of a DisaggregatedSet."""

    name: str
    """Empty for a LeaderWorkerSet."""
    field: Field
    """What has the `metadata` and the `spec` of a LeaderWorkerSet."""
    added_labels: dict[str, str]
    """What the controller adds to the labels of all its pods."""

    @property
    def spec(self) -> Field:
        return self.field["spec"]

    @property
    def group(self) -> Field:
        return self.spec["leaderWorkerTemplate"]

    @property
    def size(self) -> int:
        return int(self.group["size"].value or 1)

    @property
    def templates(self) -> dict[str, Field]:
        """The template of the `leader`, and that of the `worker` if there is any."""
        worker = self.group["workerTemplate"]
        leader = self.group["leaderTemplate"] or worker
        return {"leader": leader, "worker": worker} if self.size > 1 else {"leader": leader}

    def pod_labels(self, template: Field) -> dict[str, str]:
        return template["metadata"]["labels"].mapping | self.added_labels


@dataclass(frozen=True)
class Source:
    root: Field
    roles: list[Role]

    @property
    def kind(self) -> str:
        return self.root.manifest.kind

    @property
    def name(self) -> str:
        return self.root.manifest.name

    @property
    def is_disaggregated(self) -> bool:
        return self.kind == DISAGGREGATED_SET

    def may_share_namespace(self, other: Field) -> bool:
        """Say whether an object may be in the same namespace. One that names none can be applied to any."""
        ours, theirs = self.root.manifest.namespace, other.manifest.namespace
        return ours == theirs or not (ours and theirs)


def is_source(manifest: Manifest) -> bool:
    """Say whether an object is meant as one of the two kinds, even if its kind or its apiVersion is mistyped."""
    return manifest.kind != ROLE_SCALER and (manifest.kind in GROUPS or manifest.group in GROUPS.values())


def read(root: Field) -> Source | None:
    """Return the object's roles, or None after an error. Unknown fields are reported, and removed from `root`."""
    manifest, errors = root.manifest, len(root.report.of("error"))
    if manifest.kind not in _schemas():
        root["kind"].refuse(f"must be {' or '.join(_schemas())}, not {schema.shown(manifest.kind)}")
        return None
    if root["apiVersion"].value != (version := f"{GROUPS[manifest.kind]}/v1"):
        root["apiVersion"].refuse(f"must be {version} for a {manifest.kind}")
        return None
    _check_fields(root, _schemas()[manifest.kind])
    if not manifest.name:
        root["metadata"]["name"].refuse("is required: give the object a name")
    elif not _NAME.fullmatch(manifest.name):
        root["metadata"]["name"].refuse(
            f"must be at most 63 lower-case letters, digits, '-' and '.', not {schema.shown(manifest.name)}"
        )
    if len(root.report.of("error")) > errors:
        return None
    roles = _roles(root)
    if not roles:
        root["spec"]["roles"].refuse("is empty: add the roles")
    for template in (each for role in roles for each in role.templates.values()):
        if not template["spec"]:
            template["spec"].refuse("is required: add it")
    return Source(root, roles) if len(root.report.of("error")) == errors else None


def _roles(root: Field) -> list[Role]:
    name = root.manifest.name
    if root.manifest.kind == LEADER_WORKER_SET:
        return [Role("", root, {labels.NAME: name})]
    return [
        Role(role["name"].value, role, {labels.DISAGGREGATED_NAME: name, labels.ROLE: role["name"].value})
        for role in root["spec"]["roles"].entries
    ]


def _check_fields(root: Field, structure: Schema) -> None:
    """An unknown field may be that of a newer release, and gets a warning. One that looks mistyped is an error."""
    findings, meant = root.report.findings, set()
    for unknown in schema.prune_and_default(root.value, structure):
        if unknown.meant or "belongs under" in unknown.message:
            meant.add(unknown.meant)
            findings.append(finding("error", root.manifest, unknown.path, unknown.message))
        else:
            findings.append(finding("warning", root.manifest, unknown.path, "unknown field: it is left out"))
    for wrong in schema.check(root.value, structure):
        if wrong.path not in meant:
            findings.append(finding("error", root.manifest, wrong.path, wrong.message))


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def _one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def _integer(minimum: int) -> Schema:
    return {"type": "integer", "format": "int32", "minimum": minimum}


def _without_defaults(structure: Any) -> Any:
    """Return a schema that fills nothing in, so that the output has only what the user wrote."""
    if not isinstance(structure, dict):
        return structure
    return {key: _without_defaults(value) for key, value in structure.items() if key != "default"}


@cache
def _clique_fields() -> Json:
    """Return the schemas of a clique's fields, among which are Kubernetes' own types."""
    crd = next(each["spec"] for each in all_crds() if each["spec"]["names"]["kind"] == "PodCliqueSet")
    found = crd["versions"][0]["schema"]["openAPIV3Schema"]
    for key in ("spec", "template", "cliques"):
        found = found["properties"][key]
    fields: Json = _without_defaults(found["items"]["properties"])
    return fields


@cache
def _schemas() -> dict[str, Schema]:
    clique = _clique_fields()
    pod = _object(metadata=METADATA, spec=clique["spec"]["properties"]["podSpec"])
    claim = clique["volumeClaimTemplates"]["items"]
    claim = claim | {"properties": claim["properties"] | {"metadata": METADATA, "status": _ANYTHING}}
    count = {"x-kubernetes-int-or-string": True}
    spec = _object(
        "leaderWorkerTemplate",
        replicas=_integer(0),
        leaderWorkerTemplate=_object(
            "workerTemplate",
            leaderTemplate=pod,
            workerTemplate=pod,
            size=_integer(1),
            restartPolicy=_one_of("RecreateGroupOnPodRestart", "RecreateGroupAfterStart", "None", "Default"),
            subGroupPolicy=_ANYTHING,
            volumeClaimTemplates={"type": "array", "items": claim},
            persistentVolumeClaimRetentionPolicy=clique["persistentVolumeClaimRetentionPolicy"],
        ),
        rolloutStrategy=_object(
            type=_one_of("RollingUpdate", ""),
            rollingUpdateConfiguration=_object(partition=_integer(0), maxUnavailable=count, maxSurge=count),
        ),
        startupPolicy=_one_of("LeaderCreated", "LeaderReady", ""),
        networkConfig=_object(subdomainPolicy=_one_of("Shared", "UniquePerReplica")),
    )
    scaling = _object(mode=_one_of("Static", "External"))
    role = _object("name", "spec", name=_STRING, scaling=scaling, metadata=METADATA, spec=spec)
    disaggregated = _object(
        "roles",
        roles={
            "type": "array",
            "items": role,
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
        },
        slices=_integer(1),
        placementPolicy=_object(
            type=_one_of("None", "ExclusiveSlice", "ExclusiveTopology"), topology=_STRING
        ),
    )
    return {
        kind: _object("spec", apiVersion=_STRING, kind=_STRING, metadata=METADATA, spec=own, status=_ANYTHING)
        for kind, own in ((LEADER_WORKER_SET, spec), (DISAGGREGATED_SET, disaggregated))
    }
