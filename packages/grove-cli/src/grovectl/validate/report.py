"""The outcome of a validation, and its two printed forms."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from grovectl import output
from grovectl.manifests import Manifest

Severity = Literal["error", "warning", "unchecked"]


@dataclass(frozen=True)
class Finding:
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
class Checked:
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


def print_text(report: Report) -> None:
    for finding in report.findings:
        if finding.severity != "error":
            output.note(str(finding))
        elif finding.file:
            output.result(str(finding))
        else:
            output.error(str(finding))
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
    """Programs rely on this shape: fields may be added, but none renamed or removed."""
    document = {
        "valid": report.valid,
        "errors": [_finding(finding) for finding in report.of("error")],
        "warnings": [_finding(finding) for finding in report.of("warning")],
        "unchecked": [_finding(finding) for finding in report.of("unchecked")],
        "objects": [
            _located(checked.manifest) | {"operation": checked.operation, "valid": checked.valid}
            for checked in report.objects
        ],
        "skipped": [_located(manifest) for manifest in report.skipped],
    }
    # ASCII only, so that no text from a file can act on a terminal.
    print(json.dumps(document, indent=2))


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "file": finding.file,
        "line": finding.line,
        "object": finding.about and _identity(finding.about),
        "path": finding.path,
        "message": finding.message,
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
