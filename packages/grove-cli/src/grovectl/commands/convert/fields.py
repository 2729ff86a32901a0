"""A value in a manifest with the path that leads to it, so that a message can name its file, line and field."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from grovectl.commands.validate.admission import Finding, Severity, finding
from grovectl.manifests import Manifest

Json = dict[str, Any]


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)

    def of(self, severity: Severity) -> list[Finding]:
        """Return the findings by file and line. One template can become two cliques, but is reported once."""
        found = {str(each): each for each in self.findings if each.severity == severity}
        return sorted(found.values(), key=lambda each: (each.file or "", each.line or 0))


@dataclass(frozen=True)
class Field:
    """A field that is absent, or whose parent is no mapping, has the value None."""

    value: Any
    path: str
    manifest: Manifest
    report: Report

    def __getitem__(self, key: str) -> "Field":
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return Field(value, f"{self.path}.{key}".removeprefix("."), self.manifest, self.report)

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def mapping(self) -> Json:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def entries(self) -> list["Field"]:
        values = self.value if isinstance(self.value, list) else ()
        return [Field(each, f"{self.path}[{i}]", self.manifest, self.report) for i, each in enumerate(values)]

    def walk(self) -> Iterator["Field"]:
        """Yield this field, and then all beneath it."""
        yield self
        for child in [*map(self.__getitem__, self.mapping), *self.entries]:
            yield from child.walk()

    def warn(self, message: str) -> None:
        self.report.findings.append(finding("warning", self.manifest, self.path, message))

    def refuse(self, message: str) -> None:
        self.report.findings.append(finding("error", self.manifest, self.path, message))
