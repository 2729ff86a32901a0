"""Checking all the manifests of one `grove validate`, and printing the report as text or JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from grove_api.configuration import ConfigurationError, OperatorConfiguration, load_configuration
from grove_api.validation import Facts
from grovectl import manifests, output
from grovectl.commands.validate.admission import (
    Finding,
    Kind,
    Severity,
    admit,
    finding,
    fits_schema,
    kind_of,
    misspellings,
)
from grovectl.manifests import Manifest, ScanResult

_VOLCANO = "scheduling.volcano.sh"


@dataclass(frozen=True)
class Checked:
    """The outcome for one of Grove's objects."""

    manifest: Manifest
    operation: Literal["create", "update"]
    valid: bool


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    objects: list[Checked] = field(default_factory=list)
    skipped: list[Manifest] = field(default_factory=list)

    def of(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == severity]

    @property
    def valid(self) -> bool:
        return not self.of("error")


def validate_files(
    arguments: Sequence[str],
    *,
    against: Sequence[str],
    config: Path | None,
    namespace: str | None,
    recursive: bool,
    strict_pods: bool = True,
) -> Report:
    """Check every object in the files. Nothing that a file holds raises an error: it all goes into the report."""
    report = Report()
    configuration = _configuration(config, report)
    old = manifests.scan(against, recursive=recursive)
    new = manifests.scan(arguments, recursive=recursive)
    faults = dict.fromkeys(old.faults + new.faults)
    report.findings += [Finding("error", fault.message, fault.source, fault.line) for fault in faults]
    facts = _facts(configuration, old.manifests + new.manifests)
    stored = _Stored(old.manifests, namespace)

    for manifest in new.manifests:
        before = None
        if kind := kind_of(manifest):
            before = stored.find(manifest, kind)
            findings = admit(
                manifest, kind, stored=before, facts=facts, namespace=namespace, strict_pods=strict_pods
            )
            if against and not before:
                findings.append(finding("unchecked", manifest, None, stored.why_not_found(manifest)))
        else:
            findings = [finding("error", manifest, v.path, v.message) for v in misspellings(manifest)]
        if kind or findings:
            valid = all(found.severity != "error" for found in findings)
            report.objects.append(Checked(manifest, "update" if before else "create", valid))
            report.findings += findings
        else:
            report.skipped.append(manifest)
    report.findings += _duplicates((checked.manifest for checked in report.objects), namespace)
    if not report.objects and not new.faults:
        report.findings.append(_nothing_found(arguments, new))
    order = {source: index for index, source in enumerate(old.sources + new.sources)}
    report.findings.sort(key=lambda found: (order.get(found.file or "", -1), found.line or 0))
    return report


def _duplicates(objects: Iterable[Manifest], namespace: str | None) -> Iterator[Finding]:
    """Warn of each object that an earlier manifest also defines."""
    seen: dict[tuple[str, str | None], Manifest] = {}
    for manifest in objects:
        first = seen.setdefault((manifest.title, manifest.namespace or namespace), manifest)
        if first is not manifest and manifest.name:
            message = f"also defined at {first.source}:{first.line()}; the last one applied wins"
            yield finding("warning", manifest, "metadata.name", message)


def _nothing_found(arguments: Sequence[str], scanned: ScanResult) -> Finding:
    """Report that no object is Grove's. That is an error, or the empty output of a failed renderer would pass."""
    names = ", ".join("stdin" if argument == "-" else argument for argument in arguments)
    others = ", ".join(list(dict.fromkeys(manifest.kind for manifest in scanned.manifests))[:5])
    is_convertible = any(each.kind in ("LeaderWorkerSet", "DisaggregatedSet") for each in scanned.manifests)
    remedy = ": run `grove convert -f` on it first" if is_convertible else scanned.hint()
    return Finding("error", f"no Grove object in {names}{others and f', only {others}'}{remedy}")


def _configuration(path: Path | None, report: Report) -> OperatorConfiguration | None:
    try:
        return load_configuration(path) if path else None
    except ConfigurationError as error:
        heading, *problems = str(error).split("\n  ")
        report.findings += [Finding("error", problem, str(path)) for problem in problems or [heading]]
        return None


def _facts(config: OperatorConfiguration | None, given: Sequence[Manifest]) -> Facts:
    """Collect the bindings and queues in the files. Any other may exist in the cluster, so it counts as unknown."""
    bindings, queues = {}, {}
    for manifest in given:
        if (manifest.group, manifest.kind) == (_VOLCANO, "Queue"):
            # Volcano opens a queue as soon as it is created.
            queues[manifest.name] = manifest.body | {
                "status": manifest.body.get("status") or {"state": "Open"}
            }
        elif (kind := kind_of(manifest)) and kind.name == "ClusterTopologyBinding":
            if fits_schema(manifest, kind):
                bindings[manifest.name] = manifest.body
            else:
                # The binding's own errors are reported. Judging sets by it would only repeat them.
                bindings.pop(manifest.name, None)
    return Facts(config=config, bindings=bindings, queues=queues)


class _Stored:
    """The objects of `--against`, which stand in for those stored in a cluster."""

    def __init__(self, old: Iterable[Manifest], namespace: str | None) -> None:
        self._namespace = namespace or ""
        self._objects: dict[str, dict[str, Manifest]] = {}
        for manifest in old:
            if manifest.name and kind_of(manifest):
                self._objects.setdefault(manifest.title, {})[manifest.namespace or self._namespace] = manifest

    def find(self, manifest: Manifest, kind: Kind) -> Manifest | None:
        """Return the stored version of an object, if there is one.

        A missing namespace matches any, because `kubectl get` prints one and files often have none.
        """
        namesakes = self._objects.get(manifest.title, {})
        namespace = (manifest.namespace or self._namespace) if kind.namespaced else ""
        if not namespace and len(namesakes) == 1:
            return next(iter(namesakes.values()))
        return namesakes.get(namespace) or namesakes.get("")

    def why_not_found(self, manifest: Manifest) -> str:
        why = f"as an update: --against has no {manifest.title}"
        if namespaces := ", ".join(self._objects.get(manifest.title, ())):
            why += f" in its namespace, only in {namespaces}: set metadata.namespace or pass -n"
        return why


def print_text(report: Report) -> None:
    for each in report.findings:
        if each.severity != "error":
            output.note(str(each))
        elif each.file:
            output.result(str(each))
        else:
            output.error(str(each))
    for checked in report.objects:
        if checked.valid:
            how = " as an update" if checked.operation == "update" else ""
            output.result(f"{checked.manifest.title} is valid{how}")
    counts = [f"{output.count(len(report.objects), 'Grove object')} checked"]
    if report.skipped:
        counts.append(f"{len(report.skipped)} of other kinds skipped")
    counts.append(output.count(len(report.of("error")), "error"))
    if warnings := report.of("warning"):
        counts.append(output.count(len(warnings), "warning"))
    output.note(", ".join(counts))


def print_json(report: Report) -> None:
    """Print the report as JSON. Programs rely on its shape: fields may be added, but none renamed or removed."""
    document = {
        "valid": report.valid,
        "errors": [_as_data(each) for each in report.of("error")],
        "warnings": [_as_data(each) for each in report.of("warning")],
        "unchecked": [_as_data(each) for each in report.of("unchecked")],
        "objects": [
            _located(checked.manifest) | {"operation": checked.operation, "valid": checked.valid}
            for checked in report.objects
        ],
        "skipped": [_located(manifest) for manifest in report.skipped],
    }
    # The output is ASCII only, so that no text from a file can act on a terminal.
    print(json.dumps(document, indent=2))


def _as_data(found: Finding) -> dict[str, Any]:
    return {
        "file": found.file,
        "line": found.line,
        "object": found.about and _identity(found.about),
        "path": found.path,
        "message": found.message,
    }


def _located(manifest: Manifest) -> dict[str, Any]:
    return {"file": manifest.source, "line": manifest.line(), "object": _identity(manifest)}


def _identity(manifest: Manifest) -> dict[str, Any]:
    return {
        "apiVersion": manifest.body["apiVersion"],
        "kind": manifest.kind,
        "namespace": manifest.namespace or None,
        "name": manifest.name or None,
    }
