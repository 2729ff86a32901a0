"""What validation answers."""

import json
from dataclasses import dataclass, field

WARNING = "Warning"


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with one field. As a string, it has the form of Kubernetes' field errors."""

    path: str
    """Such as `spec.template.cliques[2].spec.minAvailable`."""
    kind: str
    """Kubernetes' name for the error, such as `Invalid value`, or else `Warning`."""
    value: str | int | float | bool | None = None
    """The offending value, shortened if it is long. None if it is absent, a list or a mapping."""
    detail: str = ""
    """What is wrong, and the remedy."""
    location: tuple[str | int, ...] = field(default=(), compare=False)
    """The keys and indices that lead to the field, which may be absent from the manifest."""

    def __str__(self) -> str:
        kind = "" if self.kind == WARNING else self.kind
        value = "" if self.value is None else json.dumps(self.value, ensure_ascii=False)
        return ": ".join(filter(None, (self.path, kind, value, self.detail)))


@dataclass(frozen=True)
class Verdict:
    """The outcome of validating one manifest."""

    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """What could not be checked for lack of facts, in words."""

    @property
    def allowed(self) -> bool:
        return not self.errors

    @property
    def message(self) -> str:
        """The text of the refusal; empty if the manifest is allowed."""
        text = ", ".join(map(str, self.errors))
        return f"[{text}]" if len(self.errors) > 1 else text
