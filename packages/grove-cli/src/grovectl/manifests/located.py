"""What reading gives: objects and faults that know where they were written."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """The line of a value, and the places of its fields or items. An index is a key like any other."""

    line: int
    children: dict[str, "Place"] = field(default_factory=dict)

    def nearest(self, path: str) -> tuple["Place", bool]:
        """The deepest place on the way to `path` that was written, and whether that is `path` itself.

        A step is `.key` or `[key]`. Keys may hold dots, so the longest one that fits is taken.
        """
        place, rest = self, path if path[:1] in ("", "[") else f".{path}"
        while rest:
            ends = (end for end in range(len(rest), 1, -1) if rest[end : end + 1] in ("", ".", "["))
            steps = ((rest[1 : end - 1 if rest[0] == "[" else end], end) for end in ends)
            step = next((step for step in steps if step[0] in place.children), None)
            if step is None:
                break
            place, rest = place.children[step[0]], rest[step[1] :]
        return place, not rest


@dataclass(frozen=True)
class Manifest:
    """An object that has an `apiVersion` and a `kind`. Its body is plain JSON and shares no part."""

    source: str
    body: dict[str, Any]
    place: Place

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def group(self) -> str:
        return str(self.body["apiVersion"]).rpartition("/")[0]

    @property
    def version(self) -> str:
        return str(self.body["apiVersion"]).rpartition("/")[2]

    @property
    def name(self) -> str:
        """Empty unless it is there and is a string, like `namespace`."""
        return self._metadata("name")

    @property
    def namespace(self) -> str:
        return self._metadata("namespace")

    @property
    def title(self) -> str:
        """As kubectl prints it: `podcliqueset.grove.io/llm`."""
        return f"{self.kind.lower()}.{self.group}".removesuffix(".") + (self.name and f"/{self.name}")

    def line(self, path: str = "") -> int:
        return self.place.nearest(path)[0].line

    def _metadata(self, key: str) -> str:
        metadata = self.body.get("metadata")
        value = metadata.get(key) if isinstance(metadata, dict) else None
        return value if isinstance(value, str) else ""


@dataclass(frozen=True)
class Fault:
    """Why a file, or one document in it, cannot be read."""

    source: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.source}{f':{self.line}' if self.line else ''}: {self.message}"


class Unreadable(Exception):
    """A fault, raised by code that does not know the file's name."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line
