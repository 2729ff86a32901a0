"""One object's way through the API server and the webhooks, in their order."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from grove_api.defaults import default_pod_clique_set, default_warnings
from grove_api.validation import (
    Facts,
    Problem,
    Verdict,
    validate_cluster_topology_binding,
    validate_pod_clique_set,
)
from grovectl.manifests import Manifest
from grovectl.validate import schema
from grovectl.validate.kinds import Kind
from grovectl.validate.report import Finding, Severity
from grovectl.validate.schema import Violation

_RULES = {
    "PodCliqueSet": validate_pod_clique_set,
    "ClusterTopologyBinding": validate_cluster_topology_binding,
}
_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_CONTAINER_NAME = re.compile(r"podSpec\.(containers|initContainers)\[\d+\]\.name$")
_HELM_ACTION = re.compile(r"\{\{-?\s*(\$?\.(Values|Release|Chart)\b|include )")
_STILL_A_TEMPLATE = "this looks like a Helm template: render it with `helm template` first"


def admit(
    manifest: Manifest, kind: Kind, *, stored: Manifest | None, facts: Facts, namespace: str | None
) -> list[Finding]:
    """Unlike a cluster, this goes on after a stage that fails, so that one run shows everything."""
    before = _defaulted(stored, kind, None, namespace)[0] if stored else None
    body, violations = _defaulted(manifest, kind, before, namespace)
    violations += schema.check(body, kind.schemas[manifest.version])
    violations += _check_identity(manifest, kind, namespace)
    rules = _RULES.get(kind.name)
    verdict = rules(body, stored=before, facts=facts) if rules else Verdict()

    findings = [finding("error", manifest, *error) for error in _errors(manifest, violations, verdict.errors)]
    warnings = [_worded(problem) for problem in verdict.warnings]
    too_large = schema.overflows(body, kind.schemas[manifest.version])
    doubts = [*((found.path, found.message) for found in too_large), *_suspicious(manifest.body)]
    refused = {problem.path for problem in verdict.errors} | {found.path for found in findings}
    warnings += [doubt for doubt in doubts if doubt[0] not in refused or doubt[1] == _STILL_A_TEMPLATE]
    if kind.name == "PodCliqueSet":
        warnings += [text.partition(": ")[::2] for text in default_warnings(manifest.body)]
    findings += [finding("warning", manifest, *warning) for warning in warnings]
    return findings + [finding("unchecked", manifest, None, what) for what in verdict.unchecked]


def fits_schema(manifest: Manifest, kind: Kind) -> bool:
    body, unknown = _defaulted(manifest, kind, None)
    return not unknown and not any(schema.check(body, kind.schemas[manifest.version]))


def finding(severity: Severity, manifest: Manifest, path: str | None, message: str) -> Finding:
    return Finding(severity, message, manifest.source, manifest.line(path or ""), path or None, manifest)


def _defaulted(
    manifest: Manifest, kind: Kind, stored: dict[str, Any] | None, namespace: str | None = None
) -> tuple[dict[str, Any], list[Violation]]:
    """The object as validation sees it, and the unknown fields that it had."""
    body, structure = copy.deepcopy(manifest.body), kind.schemas[manifest.version]
    unknown = schema.prune_and_default(body, structure)
    if kind.name == "PodCliqueSet":
        if namespace and not manifest.namespace and isinstance(body.get("metadata"), dict):
            body["metadata"]["namespace"] = namespace
        body = default_pod_clique_set(body, version=manifest.version, stored=stored)
        # What the webhook adds can have schema defaults of its own.
        schema.prune_and_default(body, structure)
    # A create or an update ignores it, once its fields are known.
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
    """Each mistake once: not again for what follows from it, nor for each alias of the same text."""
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
    for path, message in dict.fromkeys(map(_worded, problems)):
        if not _is_within(path, explained) and is_new(path, message):
            yield path, message


def _dotted(path: str) -> str:
    return path.replace("[", ".").replace("]", "")


def _is_within(path: str, others: set[str]) -> bool:
    dotted = f"{_dotted(path)}."
    return any(dotted[: dot.start()] in others for dot in re.finditer(r"\.", dotted))


def _worded(problem: Problem) -> tuple[str, str]:
    """The path and the message. A few problems keep the Go operator's path, which is in no file."""
    path, real = problem.path, ".".join(map(str, problem.location))
    message = str(problem).removeprefix(f"{path}: ")
    if real and _dotted(path) != real:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem.location)
        path = "".join(steps).removeprefix(".")
    return path, message.replace(f" (the field is {path})", "")


def _suspicious(body: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """No pod can come of these, but a cluster may admit them: in a PodClique, or in a set that had them."""
    strings = list(_strings(body, ""))
    # Between quotes, an action is sound YAML.
    if templated := next((path for path, text in strings if _HELM_ACTION.search(text)), None):
        yield templated, _STILL_A_TEMPLATE
        return
    for path, text in strings:
        if _CONTAINER_NAME.search(path) and not _DNS_LABEL.fullmatch(text):
            yield path, f"Kubernetes will refuse the pods: {_not_a_label(text)}"


def _not_a_label(text: str) -> str:
    wanted = "at most 63 lower-case letters, digits and '-', with no '-' at either end"
    return f"must be {wanted}, not {schema.shown(text)}"


def _strings(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path.removeprefix("."), value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, f"{path}[{index}]")
