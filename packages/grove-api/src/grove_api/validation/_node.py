"""Reads a manifest that may have any shape, and keeps track of where each value is."""

from collections.abc import Hashable
from typing import Any

_LONGEST = 80


def shorten(text: str, longest: int = _LONGEST) -> str:
    """Fit `text` for a message: cut it short, and replace the lone surrogates that JSON can spell."""
    if len(text) > longest:
        text = f"{text[: longest - 3]}..."
    return text.encode(errors="replace").decode()


def quote(text: str) -> str:
    return f'"{shorten(text)}"'


class Node:
    """A value in a manifest, with its path. A value that is absent or of the wrong type reads as empty."""

    __slots__ = ("parent", "step", "value")

    def __init__(self, value: Any, parent: "Node | None" = None, step: str | int = "") -> None:
        self.value, self.parent, self.step = value, parent, step

    def __getitem__(self, step: str | int) -> "Node":
        value = self.value
        if isinstance(value, dict):
            return Node(value.get(step), self, step)
        listed = isinstance(value, list) and isinstance(step, int) and step < len(value)
        return Node(value[step] if listed else None, self, step)

    @property
    def present(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def count(self) -> int | None:
        return self.value if type(self.value) is int and -(2**31) <= self.value < 2**31 else None

    @property
    def entries(self) -> list["Node"]:
        if not isinstance(self.value, list):
            return []
        return [Node(entry, self, index) for index, entry in enumerate(self.value)]

    @property
    def fields(self) -> list["Node"]:
        if not isinstance(self.value, dict):
            return []
        return [Node(value, self, key) for key, value in self.value.items() if isinstance(key, str)]

    @property
    def location(self) -> tuple[str | int, ...]:
        return () if self.parent is None else (*self.parent.location, self.step)

    @property
    def path(self) -> str:
        if self.parent is None:
            return ""
        if isinstance(self.step, int) or self.parent.step in ("labels", "annotations"):
            return f"{self.parent.path}[{shorten(str(self.step))}]"
        return f"{self.parent.path}.{shorten(self.step)}".removeprefix(".")

    @property
    def identity(self) -> tuple[Hashable, ...]:
        """The location with names in place of indices, which stays the same when a list is reordered."""
        if self.parent is None:
            return ()
        return (*self.parent.identity, self["name"].text if isinstance(self.step, int) else self.step)
