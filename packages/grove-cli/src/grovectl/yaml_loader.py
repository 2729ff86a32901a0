"""Parses YAML and JSON as kubectl does, and records the line of every field.

PyYAML parses the bytes, JSON included. Each value gets the meaning that kubectl gives it, or is refused. Where
kubectl would silently lose something, such as the first of two equal keys, the document is refused too.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

_SEPARATOR = re.compile(rb"^---[ \t]*(?:#[^\r\n]*)?\r?\n", re.MULTILINE)
_BLANKS_WITH_TAB = re.compile(r" *\t[ \t]*")
# A CRD that embeds a PodSpec is about 40 levels deep.
_MAX_DEPTH = 200
_TOO_DEEP = f"nested more than {_MAX_DEPTH} levels deep: look for brackets that never close"
# The most that an API server takes in one request.
_MAX_REQUEST_BYTES = 3 * 2**20

# These are kubectl's unquoted values. PyYAML's own rules have dates and `1:30`, and lack `y`, `0o17` and `1e3`.
_UNQUOTED_TAG = "unquoted"
_KEYWORDS = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
}
_INTEGERS = {
    16: r"0[xX][0-9a-fA-F]{1,64}",
    2: r"0[bB][01]{1,64}",
    8: r"0[oO]?[0-7]{1,64}",
    10: r"[0-9]{1,20}",
}
_FLOAT = r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
_NOT_FINITE = r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"

# The parser's own words would not name these mistakes. They show in the line at which it stops.
_CAUSES_IN_THE_LINE = {
    r"[ -]*\t(?![\t ]*[\"{}\[\]])": "a tab in the indentation: YAML allows only spaces there",
    r"""[^#]*?\{\{(-|/\*|\s*[.$A-Za-z"(])""": (
        "this is still a Helm template ({{ ... }}): render it with `helm template` and pass the result"
    ),
}
# After one of these, the parser may stop only some lines further down.
_CAUSES_ABOVE = {
    r"%(YAML|TAG)": "kubectl does not read %YAML and %TAG directives: remove this line",
    r"<{7} ": "an unresolved merge conflict: keep one side and remove the markers",
    r"```": "a Markdown code fence: remove this line and the one that closes it",
    r"//|/\*": "neither YAML nor JSON has // or /* comments: remove this one",
    r"[ -]*([\w./-]+:)?\xa0": "a no-break space (U+00A0): replace it with a plain space",
}
_REMEDIES = {
    "mapping values are not allowed": "check the indentation, and quote a value that holds ': '",
    "expected <block end>": "check the indentation and the quotes",
    "could not find expected ':'": "write `key: value`, with a space after the colon",
    "expected ','": "add the comma, close the bracket, or quote a value that holds punctuation",
    "cannot start any token": "put a value that starts with @, ` or % in quotes",
    "unknown escape character": "double the backslash, or use single quotes",
    "unexpected end of stream": "close the quote",
    "undefined alias": "add its anchor above it, or put the value in quotes if it is text",
    "expected '<document start>'": "put a line with --- between two objects",
}


@dataclass(frozen=True, slots=True)
class Place:
    """Where a value was written, with the places of its fields by key, or of its items by index.

    All the aliases of one anchor have equal places.
    """

    line: int
    column: int
    children: dict[str, "Place"] = field(compare=False)

    def nearest(self, path: str) -> tuple["Place", bool]:
        """Return the deepest place that exists on the way to `path`, and whether it is that of `path` itself.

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
class Fault:
    """Why a file, or one document in it, cannot be read."""

    source: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.source}{f':{self.line}' if self.line else ''}: {self.message}"


def documents(source: str, content: bytes) -> Iterator[tuple[Any, Place] | Fault]:
    """Yield each document of a file as a JSON value with its place, or else what is wrong with it."""
    first_line, alias_allowance = 1, _MAX_REQUEST_BYTES + 20 * len(content)
    # Like kubectl, parse the part between two separators by itself, so that a broken one hides no other.
    for part in _SEPARATOR.split(content):
        try:
            loader = _Loader(part, first_line, alias_allowance)
        except yaml.reader.ReaderError as error:
            yield _encoding_fault(source, first_line, part, error)
        else:
            yield from _parse(source, first_line, loader)
            alias_allowance = loader.alias_allowance
        first_line += part.count(b"\n") + 1


def _parse(source: str, first_line: int, loader: "_Loader") -> Iterator[tuple[Any, Place] | Fault]:
    try:
        while loader.check_node():
            yield loader.to_json(loader.get_node())
    except yaml.MarkedYAMLError as error:
        yield _syntax_fault(source, first_line, error)
    except (ValueError, OverflowError):
        # PyYAML lets Python's error through for an escape such as `\U99999999`.
        yield Fault(source, first_line + loader.line, "an escape names no character: double the backslash")
    except RecursionError:
        yield Fault(source, first_line + loader.line, _TOO_DEEP)


class _Refused(yaml.MarkedYAMLError):
    """The YAML is well formed, but is not safe to turn into an object. `where` is a node, event or token."""

    def __init__(self, where: Any, problem: str) -> None:
        super().__init__(problem=problem, problem_mark=where.start_mark)


class _Loader(yaml.BaseLoader):
    """PyYAML's parser, with kubectl's rules where the two differ.

    The faster C parser cannot be adapted, and refuses an emoji that JSON has written as two `\\u` escapes.
    """

    def __init__(self, content: bytes, first_line: int, alias_allowance: int) -> None:
        super().__init__(content)
        # kubectl ends the last line, which shows in a `|` value that stands there. PyYAML's text ends in NUL.
        self.buffer = self.buffer.removesuffix("\0").removesuffix("\n") + "\n\0"
        self.alias_allowance = alias_allowance
        """How many more bytes the file's aliases may expand to."""
        self._first_line = first_line
        self._expanded_size = 0
        self._anchor_sizes: dict[yaml.Node, int] = {}

    def scan_to_next_token(self) -> None:
        """Also skip tabs, except as YAML's indentation. JSON is often indented with them."""
        super().scan_to_next_token()
        while self.peek() == "\t" and (self.flow_level or not self.allow_simple_key):
            self.forward()
            super().scan_to_next_token()

    def scan_plain(self) -> Any:
        """Refuse `[host:]`, which is a list of one string to kubectl, and of one mapping to PyYAML."""
        token = super().scan_plain()
        if self.flow_level and self.peek() == ":" and self.peek(1) in ",[]{}":
            raise _Refused(token, "a value in brackets has a colon before punctuation: put it in quotes")
        return token

    def scan_plain_spaces(self, indent: int, start_mark: yaml.Mark) -> Any:
        """Also keep a tab between two words of an unquoted value."""
        if blanks := _BLANKS_WITH_TAB.match(self.buffer, self.pointer):
            self.forward(len(blanks[0]))
            if self.peek() not in "\r\n":
                return [blanks[0]]
        return super().scan_plain_spaces(indent, start_mark)

    def parse_document_start(self) -> Any:
        """Let JSON objects follow each other with no `---`, as `jq` prints them."""
        if self.check_token(yaml.FlowMappingStartToken):
            return self.parse_implicit_document_start()
        return super().parse_document_start()

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Read one node, and count how large it would be with its aliases expanded."""
        event, size_before = self.peek_event(), self._expanded_size
        if isinstance(event, yaml.AliasEvent):
            node = super().compose_node(parent, index)
            self._count_alias(event, node)
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise _Refused(event, "no tag but !!str is supported: remove the tag, and write the value itself")
        # kubectl lets an anchor be defined again.
        self.anchors.pop(event.anchor, None)
        node = super().compose_node(parent, index)
        self._expanded_size += len('"": ')
        if isinstance(node, yaml.ScalarNode):
            self._expanded_size += len(node.value)
            if not node.style and not event.tag:
                node.tag = _UNQUOTED_TAG
        if event.anchor:
            self._anchor_sizes[node] = self._expanded_size - size_before
        return node

    def _count_alias(self, alias: yaml.AliasEvent, anchored: yaml.Node) -> None:
        if (size := self._anchor_sizes.get(anchored)) is None:
            raise _Refused(alias, f"the alias *{alias.anchor} is inside its own anchor: move it out")
        if size > self.alias_allowance:
            raise _Refused(
                alias,
                f"the aliases up to *{alias.anchor} expand to more than a cluster accepts (an alias bomb): "
                "use fewer aliases of aliases",
            )
        self.alias_allowance -= size
        self._expanded_size += size

    def to_json(self, node: Any, depth: int = 0) -> tuple[Any, Place]:
        """Return the node's value and place. Each alias gets a copy of its own."""
        if depth > _MAX_DEPTH:
            raise _Refused(node, _TOO_DEEP)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        if isinstance(node, yaml.SequenceNode):
            items = [self.to_json(item, depth + 1) for item in node.value]
            places = {str(index): place for index, (_, place) in enumerate(items)}
            return [value for value, _ in items], self._place(node, places)
        value = _scalar(node)
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
            # kubectl sends 2.0 as 2, so an integer field takes it.
            value = int(value)
        return value, self._place(node, {})

    def _mapping(self, node: yaml.MappingNode, depth: int) -> tuple[dict[str, Any], Place]:
        fields: dict[str, Any] = {}
        places: dict[str, Place] = {}
        written_on: dict[str, int] = {}
        for key_node, value_node in node.value:
            if (key_node.tag, key_node.value) == (_UNQUOTED_TAG, "<<"):
                # Against the YAML specification but like kubectl, `<<` overwrites the keys above it.
                sources = value_node.value if isinstance(value_node, yaml.SequenceNode) else [value_node]
                for source in reversed(sources):
                    merged, place = self.to_json(source, depth + 1)
                    if not isinstance(merged, dict):
                        raise _Refused(
                            key_node, "<< merges only a mapping or a list of mappings, as in `<<: *common`"
                        )
                    fields |= merged
                    places |= place.children
                continue
            if (key := _key(key_node)) in written_on:
                shown = repr(key) if key_node.value == key else f"{key_node.value} (read as {key!r})"
                remedy = "put a line with --- between two objects" if key == "apiVersion" else "remove one"
                raise _Refused(key_node, f"duplicate key {shown}, first on line {written_on[key]}: {remedy}")
            fields[key], place = self.to_json(value_node, depth + 1)
            places[key] = self._place(key_node, place.children)
            written_on[key] = places[key].line
        return fields, self._place(node, places)

    def _place(self, node: yaml.Node, children: dict[str, Place]) -> Place:
        return Place(self._first_line + node.start_mark.line, node.start_mark.column, children)


def _key(node: yaml.Node) -> str:
    """Return a mapping's key as JSON needs it, as a string: `on` becomes "true", and `010` becomes "8"."""
    key = _scalar(node) if isinstance(node, yaml.ScalarNode) else None
    if key is None or isinstance(key, float):
        raise _Refused(
            node, "a key must be text, not null, a fraction, a mapping or a list: put it in quotes"
        )
    return key if isinstance(key, str) else json.dumps(key)


def _scalar(node: yaml.ScalarNode) -> str | int | float | bool | None:
    text: str = node.value
    if node.tag != _UNQUOTED_TAG:
        # PyYAML leaves the two `\u` escapes of an emoji as two characters. This joins them.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if text[0] not in "+-.0123456789" or text.startswith("._"):
        return text
    if re.fullmatch(_NOT_FINITE, text):
        raise _Refused(node, f"{text} is not a finite number: put it in quotes if it is text")
    digits = text.replace("_", "")
    for base, pattern in _INTEGERS.items():
        if re.fullmatch(f"[-+]?{pattern}", digits) and -(2**63) <= int(digits, base) < 2**64:
            return int(digits, base)
    return float(digits) if re.fullmatch(_FLOAT, digits) and math.isfinite(float(digits)) else text


def _encoding_fault(source: str, first_line: int, part: bytes, error: yaml.reader.ReaderError) -> Fault:
    # PyYAML counts characters if it could decode the bytes, and bytes if it could not.
    decoded = error.encoding == "unicode"
    line = first_line + part.decode("utf-8" if decoded else "latin-1", "replace").count(
        "\n", 0, error.position
    )
    if decoded and error.character:
        return Fault(
            source, line, f"YAML does not allow the control character U+{error.character:04X}: remove it"
        )
    return Fault(source, line, "this is not UTF-8 text: save the file as UTF-8")


def _syntax_fault(source: str, first_line: int, error: yaml.MarkedYAMLError) -> Fault:
    problem, mark = str(error.problem), error.problem_mark
    # For these two the parser stops wherever the text runs out, which may be far below the cause.
    if "expected ':'" in problem or "end of stream" in problem:
        mark = error.context_mark
    assert mark
    lines = re.split("\r\n?|\n", str(mark.buffer).removesuffix("\n\0"))[: mark.line + 1]
    line = first_line + len(lines) - 1
    for pattern, cause in _CAUSES_IN_THE_LINE.items():
        if re.match(pattern, lines[-1]):
            return Fault(source, line, cause)
    if isinstance(error, _Refused):
        return Fault(source, line, problem)
    for number, text in enumerate(lines, first_line):
        for pattern, cause in _CAUSES_ABOVE.items():
            if re.match(pattern, text):
                return Fault(source, number, cause)
    remedy = next((f": {remedy}" for words, remedy in _REMEDIES.items() if words in problem), "")
    return Fault(source, line, f"not valid YAML: {problem}{remedy}")
