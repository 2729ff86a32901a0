"""From a parser's events to a JSON value and the places of its parts.

PyYAML's own composer is of no use here: it refuses an anchor that is defined again, lets a repeated key
pass, gives `<<` another precedence than kubectl does, and has no bound on depth or on aliases.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import yaml

from grovectl.manifests import scalars
from grovectl.manifests.located import Place, Unreadable

# A CRD that embeds a PodSpec is about 40 deep.
_DEEPEST = 200
TOO_DEEP = f"nested more than {_DEEPEST} levels deep: look for brackets that never close"
# The most that an API server takes in one request.
_REQUEST_BYTES = 3 * 2**20
_BYTES_AROUND_A_VALUE = 4
_MERGE_TAG = "tag:yaml.org,2002:merge"

# Each event comes with its line in the file.
Events = Iterator[tuple[Any, int]]


@dataclass(frozen=True, slots=True)
class _Node:
    value: Any
    place: Place
    # Both count what aliases stand for, although that is shared until the document is complete.
    size: int
    height: int = 0


class Builder:
    """Builds the documents of one file, which share an allowance for aliases."""

    def __init__(self, file_size: int, *, utf8: bool) -> None:
        self._allowance = _REQUEST_BYTES + 20 * file_size
        self._utf8 = utf8
        self._events: Events = iter(())
        # None while the anchored value is still open.
        self._anchors: dict[str, _Node | None] = {}

    def document(self, events: Events) -> tuple[Any, Place]:
        """Consume the events of one value. Raises Unreadable."""
        self._events, self._anchors = events, {}
        root = self._node(*next(events), depth=0)
        return json.loads(json.dumps(root.value)) if self._anchors else root.value, root.place

    def _node(self, event: Any, line: int, *, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            node = self._alias(str(event.anchor), line)
            _check_depth(depth + node.height, line)
            return node
        _check_depth(depth, line)
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, yaml.MappingStartEvent):
            node = self._mapping(line, depth + 1)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self._sequence(line, depth + 1)
        else:
            node = self._scalar(event, line, is_key=False)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, name: str, line: int) -> _Node:
        if name not in self._anchors:
            raise Unreadable(
                line,
                f"the alias *{name} has no anchor &{name} above it in this document: "
                "add one, or put the value in quotes if it is text",
            )
        if (node := self._anchors[name]) is None:
            raise Unreadable(line, f"the alias *{name} is inside its own anchor: move it out")
        if node.size > self._allowance:
            raise Unreadable(
                line,
                f"the aliases up to *{name} expand to more than a cluster accepts (an alias bomb): "
                "use fewer aliases of aliases",
            )
        self._allowance -= node.size
        return node

    def _scalar(self, event: Any, line: int, *, is_key: bool) -> _Node:
        # kubectl would store the replacement character without a word. In a comment it does no harm.
        if not self._utf8 and "\ufffd" in event.value:
            raise Unreadable(line, "this value has bytes that are not UTF-8: save the file as UTF-8")
        read = scalars.key_of if is_key else scalars.value_of
        try:
            value = read(event.value, quoted=bool(event.style), tag=event.tag)
        except ValueError as error:
            raise Unreadable(line, str(error)) from None
        return _Node(value, Place(line), len(event.value) + _BYTES_AROUND_A_VALUE)

    def _until(self, end: type[yaml.Event]) -> Events:
        while not isinstance((found := next(self._events))[0], end):
            yield found

    def _sequence(self, line: int, depth: int) -> _Node:
        items = [self._node(event, at, depth=depth) for event, at in self._until(yaml.SequenceEndEvent)]
        place = Place(line, {str(index): item.place for index, item in enumerate(items)})
        return _collection([item.value for item in items], place, items)

    def _mapping(self, line: int, depth: int) -> _Node:
        fields: dict[str, Any] = {}
        place = Place(line)
        parts = []
        written: dict[str, int] = {}
        for event, at in self._until(yaml.MappingEndEvent):
            key = None if _is_merge(event) else self._key(event, at)
            if key in written:
                spelling = getattr(event, "value", key)
                shown = repr(key) if spelling == key else f"{spelling} (read as {key!r})"
                remedy = "put a line with --- between two objects" if key == "apiVersion" else "remove one"
                raise Unreadable(at, f"duplicate key {shown}, first on line {written[key]}: {remedy}")
            node = self._node(*next(self._events), depth=depth)
            if key is None:
                _merge(node, fields, place, at)
                parts.append(node)
            else:
                written[key] = at
                fields[key], place.children[key] = node.value, Place(at, node.place.children)
                parts.append(replace(node, size=node.size + len(key)))
        return _collection(fields, place, parts)

    def _key(self, event: Any, line: int) -> str:
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, line, is_key=True)
            if event.anchor:
                self._anchors[event.anchor] = self._scalar(event, line, is_key=False)
            return str(node.value)
        if isinstance(event, yaml.AliasEvent):
            key = self._alias(str(event.anchor), line).value
            if isinstance(key, str | int | float):
                return key if isinstance(key, str) else json.dumps(key)
        raise Unreadable(line, "a key must be text, not a mapping or a list: put it in quotes")


def _is_merge(event: Any) -> bool:
    if not isinstance(event, yaml.ScalarEvent) or event.value != "<<":
        return False
    return event.tag == _MERGE_TAG or not (event.tag or event.style)


def _merge(merged: _Node, fields: dict[str, Any], place: Place, line: int) -> None:
    """Against the YAML specification but like kubectl, `<<` overwrites the keys that stand above it."""
    sources = [(merged.value, merged.place)]
    if isinstance(merged.value, list):
        sources = list(zip(merged.value, merged.place.children.values(), strict=True))
    for value, source in reversed(sources):
        if not isinstance(value, dict):
            raise Unreadable(line, "<< merges only a mapping or a list of mappings, as in `<<: *common`")
        fields.update(value)
        place.children.update(source.children)


def _collection(value: Any, place: Place, parts: list[_Node]) -> _Node:
    size = _BYTES_AROUND_A_VALUE + sum(part.size for part in parts)
    return _Node(value, place, size, 1 + max((part.height for part in parts), default=0))


def _check_depth(depth: int, line: int) -> None:
    if depth > _DEEPEST:
        raise Unreadable(line, TOO_DEEP)
