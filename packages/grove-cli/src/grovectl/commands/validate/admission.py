"""Admitting one object as a cluster would: the API server's schema, then the webhooks' defaults and rules."""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from grove_api.defaults import default_pod_clique_set, default_warnings
from grove_api.validation import (
    Facts,
    Problem,
    Verdict,
    validate_cluster_topology_binding,
    validate_pod_clique_set,
)
from grove_scheduler_api.crds import all_crds
from grovectl.commands.validate import schema
from grovectl.commands.validate.schema import Schema, Violation, closest, shown
from grovectl.manifests import Manifest

_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_CONTAINER_NAME = re.compile(r"podSpec\.(containers|initContainers)\[\d+\]\.name$")
_HELM_ACTION = re.compile(r"\{\{-?\s*(\$?\.(Values|Release|Chart)\b|include )")
_STILL_A_TEMPLATE = "this looks like a Helm template: render it with `helm template` first"

_STRING = {"type": "string"}
_STRINGS = {"type": "object", "additionalProperties": _STRING}
_TIME = {"type": "string", "format": "date-time"}
_OWNER = {
    "type": "object",
    "required": ["apiVersion", "kind", "name", "uid"],
    "properties": dict.fromkeys(("apiVersion", "kind", "name", "uid"), _STRING)
    | {key: {"type": "boolean"} for key in ("controller", "blockOwnerDeletion")},
}
# A CRD says only that `metadata` is an object: the API server has the rest built in.
METADATA = {
    "type": "object",
    "properties": {
        **dict.fromkeys(("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion"), _STRING),
        **{key: {"type": "integer"} for key in ("generation", "deletionGracePeriodSeconds")},
        **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _TIME),
        **dict.fromkeys(("labels", "annotations"), _STRINGS),
        "finalizers": {"type": "array", "items": _STRING},
        "ownerReferences": {"type": "array", "items": _OWNER},
        "managedFields": {"type": "array"},
    },
}

Severity = Literal["error", "warning", "unchecked"]


@dataclass(frozen=True)
class Finding:
    """One line of the report: an error, a warning, or something that could not be checked."""

    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    path: str | None = None
    about: Manifest | None = None

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        label = {"error": None, "warning": "warning", "unchecked": "not checked"}[self.severity]
        return ": ".join(filter(None, (where, label, self.path, self.message)))


@dataclass(frozen=True)
class Kind:
    """One of Grove's kinds, as its CRD defines it."""

    name: str
    group: str
    namespaced: bool
    schemas: dict[str, Schema]
    """The schema of each version."""


@cache
def _kinds() -> dict[str, Kind]:
    kinds = {}
    for spec in (crd["spec"] for crd in all_crds()):
        schemas = {version["name"]: version["schema"]["openAPIV3Schema"] for version in spec["versions"]}
        for root in schemas.values():
            root["properties"]["metadata"] = METADATA
        name = spec["names"]["kind"]
        kinds[name] = Kind(name, spec["group"], spec["scope"] == "Namespaced", schemas)
    return kinds


def kind_of(manifest: Manifest) -> Kind | None:
    """Return the manifest's kind, or None unless a cluster would serve the object as one of Grove's."""
    kind = _kinds().get(manifest.kind)
    return kind if kind and kind.group == manifest.group and manifest.version in kind.schemas else None


def misspellings(manifest: Manifest) -> Iterator[Violation]:
    """Report a wrong kind or apiVersion in an object that looks meant for Grove, which would otherwise be skipped."""
    kinds = _kinds()
    groups = {kind.group for kind in kinds.values()}
    near = closest(manifest.kind, kinds)
    near_group = closest(manifest.group or manifest.version, groups, cutoff=0.8)
    if (
        manifest.group not in groups
        and not (near and near_group)
        and not closest(manifest.kind, kinds, cutoff=0.9)
    ):
        return
    if near != manifest.kind:
        remedy = f"did you mean {near}?" if near else f"use one of {', '.join(kinds)}"
        yield Violation("kind", f"Grove has no kind {shown(manifest.kind)}: {remedy}")
    if near:
        served = [f"{kinds[near].group}/{version}" for version in kinds[near].schemas]
        if (written := manifest.body["apiVersion"]) not in served:
            yield Violation("apiVersion", f"must be {' or '.join(served)} for a {near}, not {shown(written)}")


def admit(
    manifest: Manifest,
    kind: Kind,
    *,
    stored: Manifest | None,
    facts: Facts,
    namespace: str | None,
    strict_pods: bool = True,
) -> list[Finding]:
    """Return all that is wrong with one object, as an update of `stored` if that is given.

    Unlike a cluster, this goes on after a stage that fails, so that one run shows everything.
    """
    before = _defaulted(stored, kind, None, namespace)[0] if stored else None
    body, violations = _defaulted(manifest, kind, before, namespace)
    violations += schema.check(body, kind.schemas[manifest.version])
    violations += _check_identity(manifest, kind, namespace)
    verdict = Verdict()
    if kind.name == "PodCliqueSet":
        verdict = validate_pod_clique_set(body, stored=before, facts=facts, strict_pods=strict_pods)
    elif kind.name == "ClusterTopologyBinding":
        verdict = validate_cluster_topology_binding(body, stored=before, facts=facts)

    findings = [finding("error", manifest, *error) for error in _errors(manifest, violations, verdict.errors)]
    warnings = [_path_and_message(problem) for problem in verdict.warnings]
    too_large = schema.overflows(body, kind.schemas[manifest.version])
    suspicions = [*((found.path, found.message) for found in too_large), *_suspicious(manifest.body)]
    refused = {problem.path for problem in verdict.errors} | {found.path for found in findings}
    warnings += [each for each in suspicions if each[0] not in refused or each[1] == _STILL_A_TEMPLATE]
    if kind.name == "PodCliqueSet":
        warnings += [text.partition(": ")[::2] for text in default_warnings(manifest.body)]
    findings += [finding("warning", manifest, *warning) for warning in warnings]
    return findings + [finding("unchecked", manifest, None, what) for what in verdict.unchecked]


def fits_schema(manifest: Manifest, kind: Kind) -> bool:
    body, unknown = _defaulted(manifest, kind, None)
    return not unknown and not any(schema.check(body, kind.schemas[manifest.version]))


def finding(severity: Severity, manifest: Manifest, path: str | None, message: str) -> Finding:
    """Make a finding that points at the line of `path` in the manifest."""
    return Finding(severity, message, manifest.source, manifest.line(path or ""), path or None, manifest)


def _defaulted(
    manifest: Manifest, kind: Kind, stored: dict[str, Any] | None, namespace: str | None = None
) -> tuple[dict[str, Any], list[Violation]]:
    """Return the object as validation sees it, and the unknown fields that were pruned from it."""
    body, structure = copy.deepcopy(manifest.body), kind.schemas[manifest.version]
    unknown = schema.prune_and_default(body, structure)
    if kind.name == "PodCliqueSet":
        if namespace and not manifest.namespace and isinstance(body.get("metadata"), dict):
            body["metadata"]["namespace"] = namespace
        body = default_pod_clique_set(body, version=manifest.version, stored=stored)
        # What the webhook adds can have schema defaults of its own.
        schema.prune_and_default(body, structure)
    # A create or an update ignores the status, once its field names have been checked.
    body.pop("status", None)
    return body, unknown


def _check_identity(manifest: Manifest, kind: Kind, asked: str | None) -> Iterator[Violation]:
    metadata = manifest.body.get("metadata") or {}
    if isinstance(metadata, dict) and not (metadata.get("name") or metadata.get("generateName")):
        yield Violation("metadata.name", "is required: give the object a name")
    if not (kind.namespaced and manifest.namespace):
        return
    if not _DNS_LABEL.fullmatch(manifest.namespace):
        yield Violation("metadata.namespace", _not_a_label(manifest.namespace))
    elif asked and asked != manifest.namespace:
        conflict = f"is {manifest.namespace}, but --namespace is {asked}: drop one of them"
        yield Violation("metadata.namespace", conflict)


def _errors(
    manifest: Manifest, violations: list[Violation], problems: list[Problem]
) -> Iterator[tuple[str, str]]:
    """Yield each mistake once: not again for what follows from it, nor for each YAML alias of the same text."""
    explained = {_dotted(violation.meant) for violation in violations if violation.meant}
    written = set()

    def is_new(path: str, message: str) -> bool:
        place, exact = manifest.place.nearest(path)
        repeated = exact and (place, message) in written
        written.add((place, message))
        return not repeated

    for violation in violations:
        if _is_within(violation.path, explained):
            continue
        explained.add(_dotted(violation.path))
        if is_new(violation.path, violation.message):
            yield violation.path, violation.message
    for path, message in dict.fromkeys(map(_path_and_message, problems)):
        if not _is_within(path, explained) and is_new(path, message):
            yield path, message


def _dotted(path: str) -> str:
    return path.replace("[", ".").replace("]", "")


def _is_within(path: str, others: set[str]) -> bool:
    """Say whether `path` is one of the dotted paths `others`, or lies beneath one."""
    dotted = f"{_dotted(path)}."
    return any(dotted[: dot.start()] in others for dot in re.finditer(r"\.", dotted))


def _path_and_message(problem: Problem) -> tuple[str, str]:
    """Split a problem's text. A few problems carry the Go operator's path, which is replaced by the real one."""
    path, real = problem.path, ".".join(map(str, problem.location))
    message = str(problem).removeprefix(f"{path}: ")
    if real and _dotted(path) != real:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem.location)
        path = "".join(steps).removeprefix(".")
    return path, message.replace(f" (the field is {path})", "")


def _suspicious(body: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield values of which no pod can come, but which a cluster may admit in a PodClique or an existing set."""
    strings = list(_strings(body, ""))
    # Between quotes, a Helm action is valid YAML.
    if templated := next((path for path, text in strings if _HELM_ACTION.search(text)), None):
        yield templated, _STILL_A_TEMPLATE
        return
    for path, text in strings:
        if _CONTAINER_NAME.search(path) and not _DNS_LABEL.fullmatch(text):
            yield path, f"Kubernetes will refuse the pods: {_not_a_label(text)}"


def _not_a_label(text: str) -> str:
    wanted = "at most 63 lower-case letters, digits and '-', with no '-' at either end"
    return f"must be {wanted}, not {shown(text)}"


def _strings(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yield every string in `value`, with its path."""
    if isinstance(value, str):
        yield path.removeprefix("."), value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, f"{path}[{index}]")
