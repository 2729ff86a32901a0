"""From a file's bytes to its documents.

Like kubectl, this cuts the text at each `---` before parsing it, so a broken document spoils no other.
"""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from grovectl.manifests.located import Place, Unreadable
from grovectl.manifests.values import TOO_DEEP, Builder, Events

Document = tuple[Any, Place]

# libyaml is the scanner that go-yaml was ported from, down to where it allows tabs.
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_SEPARATOR = re.compile(r"^---(.*)\n?", re.MULTILINE)
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_TEMPLATE_ACTION = re.compile(r"""^[^#]*?\{\{(-|/\*|\s*[.$A-Za-z"(])""")
_JSON_START = re.compile(r'\s*\{\s*"')
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
_JSON_BRACKETS = {
    "{": yaml.MappingStartEvent(None, None, True),
    "}": yaml.MappingEndEvent(),
    "[": yaml.SequenceStartEvent(None, None, True),
    "]": yaml.SequenceEndEvent(),
}
_NOT_BLANK = re.compile(r"\S")
_SURROGATE = re.compile("[\ud800-\udfff]")
# How a line starts that makes the parser fail, often only further down.
_STRAY_LINES = (
    (r"%(YAML|TAG)", "kubectl does not read %YAML and %TAG directives: remove this line"),
    (r"<{7} ", "an unresolved merge conflict: keep one side and remove the markers"),
    (r"```", "a Markdown code fence: remove this line and the one that closes it"),
    (r"//|/\*", "neither YAML nor JSON has // or /* comments: remove this one"),
    (r"[ -]*([\w./-]+:)?\xa0", "a no-break space (U+00A0): replace it with a plain space"),
)
_REMEDIES = {
    "mapping values are not allowed": "check the indentation, and quote a value that holds ': '",
    "did not find expected key": "check the indentation and the quotes",
    "did not find expected '-'": "check the indentation",
    "could not find expected ':'": "write `key: value`, with a space after the colon",
    "did not find expected ','": "close the bracket, or quote a value that holds punctuation",
    "cannot start any token": "put a value that starts with @, ` or % in quotes",
    "unknown escape character": "double the backslash, or use single quotes",
    "unexpected end of stream": "close the quote",
    "expected <document start>": "put a line with --- between two objects",
}


class _Template(Unreadable):
    """The rest of such a file would only give more of the same."""


def documents(content: bytes) -> Iterator[Document | Unreadable]:
    """Each document, or what is wrong with it."""
    try:
        text, utf8 = _decode(content)
    except Unreadable as fault:
        yield fault
        return
    builder = Builder(len(text), utf8=utf8)
    start, line = 0, 1
    for separator in (*_SEPARATOR.finditer(text), None):
        part = text[start : separator.start() if separator else None]
        try:
            yield from _parse(part.removeprefix("\ufeff"), line, builder)
        except Unreadable as fault:
            yield fault
            if isinstance(fault, _Template):
                return
        if separator:
            start, line = separator.end(), line + part.count("\n") + 1
            if separator[1].strip()[:1] not in ("", "#"):
                yield Unreadable(
                    line - 1, "kubectl allows only a comment after the separator ---: move or remove the rest"
                )


def _decode(content: bytes) -> tuple[str, bool]:
    """The text, and whether all of it could be decoded."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise Unreadable(1, "the encoding is UTF-32, which kubectl cannot read: save the file as UTF-8")
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text, whole = content.decode(encoding), True
    except UnicodeDecodeError:
        text, whole = content.decode(encoding, errors="replace"), False
    if re.match(r"\0?([\t-~]\0){4}", text):
        raise Unreadable(1, "the encoding is UTF-16 without a byte-order mark: save the file as UTF-8")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Unreadable(line, "this is a binary file (it has NUL bytes), not YAML or JSON")
    # kubectl ends the last line, which shows in a block scalar that stands there.
    return text.replace("\r\n", "\n").removesuffix("\n") + "\n", whole


def _parse(text: str, first_line: int, builder: Builder) -> Iterator[Document]:
    # Only the start of a file can be JSON. What merely looks like it gets a second chance as YAML.
    not_json = None
    if first_line == 1 and _JSON_START.match(text):
        try:
            count = _count_json_values(text)
        except json.JSONDecodeError as error:
            not_json = _json_fault(error)
        except RecursionError:
            pass
        else:
            events = _json_events(text)
            yield from (builder.document(events) for _ in range(count))
            return
    try:
        yield from _parse_yaml(text, first_line, builder)
    except yaml.MarkedYAMLError as error:
        fault = _yaml_fault(error, text, first_line)
        raise _template(text, first_line, fault) or not_json or fault from error
    except UnicodeDecodeError as error:
        # libyaml lets such a tag through, and its binding then fails on it.
        raise Unreadable(first_line, "a tag in this document has % escapes that are not UTF-8") from error
    except Unreadable as fault:
        # `name: {{ .Values.name }}` is sound YAML: a mapping whose key is a mapping.
        raise _template(text, first_line, fault) or fault from None


def _parse_yaml(text: str, first_line: int, builder: Builder) -> Iterator[Document]:
    if found := _CONTROL_CHARACTER.search(text):
        line = first_line + text.count("\n", 0, found.start())
        raise Unreadable(line, f"YAML does not allow the control character U+{ord(found[0]):04X}: remove it")
    parsed: Iterator[Any] = yaml.parse(text, _PARSER)
    events = ((event, first_line + event.start_mark.line) for event in parsed)
    document = None
    for event, line in events:
        if isinstance(event, yaml.DocumentStartEvent):
            if document:
                raise Unreadable(
                    line, "kubectl would silently drop everything from here: end lines with LF or CRLF"
                )
            document = builder.document(events)
    if document:
        yield document


def _yaml_fault(error: yaml.MarkedYAMLError, text: str, first_line: int) -> Unreadable:
    lines = text.removesuffix("\n").split("\n")
    problem = error.problem or "it cannot be parsed"
    index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    opened = min(error.context_mark.line, index) if error.context_mark else index
    # For these the parser stops wherever the text runs out, which may be far below the cause.
    if "expected ':'" in problem or "end of stream" in problem:
        index = opened
    # libyaml looks ahead, and so can meet its own, higher bound first.
    if "nesting depth" in problem:
        return Unreadable(first_line + index, TOO_DEEP)
    if re.match(r"[ -]*\t", lines[index]):
        return Unreadable(first_line + index, "a tab in the indentation: YAML allows only spaces there")
    for number, line in enumerate(lines[: index + 1], start=first_line):
        if cause := next((cause for start, cause in _STRAY_LINES if re.match(start, line)), None):
            return Unreadable(number, cause)
    where = f" in what starts on line {first_line + opened}" if opened < index else ""
    remedy = next((f": {remedy}" for words, remedy in _REMEDIES.items() if words in problem), "")
    return Unreadable(first_line + index, f"not valid YAML: {problem}{where}{remedy}")


def _template(text: str, first_line: int, fault: Unreadable) -> _Template | None:
    """Braces elsewhere prove nothing: alerting rules and chat templates have them in sound strings."""
    lines = text.split("\n")
    index = (fault.line or first_line) - first_line
    if not any(_TEMPLATE_ACTION.match(line) for line in lines[index : index + 1]):
        return None
    return _Template(
        fault.line,
        "this is still a Helm template ({{ ... }}): render it with `helm template` and pass the result",
    )


def _count_json_values(text: str) -> int:
    decoder = json.JSONDecoder(parse_int=str)
    count = end = 0
    while found := _NOT_BLANK.search(text, end):
        count, end = count + 1, decoder.raw_decode(text, found.start())[1]
    return count


def _json_fault(error: json.JSONDecodeError) -> Unreadable:
    comment = error.doc.startswith(("//", "/*"), error.pos)
    cause = "it has no comments: remove this one" if comment else error.msg[0].lower() + error.msg[1:]
    return Unreadable(error.lineno, f"not valid JSON at column {error.colno}: {cause.removesuffix(' at')}")


def _json_events(text: str) -> Events:
    """Sound JSON as YAML's events. `json` gives no lines, and a YAML parser lacks some of its escapes."""
    line = 1
    for found in _JSON_TOKEN.finditer(text):
        token = found[0]
        if token == "\n":
            line += 1
        elif token in _JSON_BRACKETS:
            yield _JSON_BRACKETS[token], line
        elif token[0] == '"':
            value = _SURROGATE.sub("\ufffd", json.loads(token))
            yield yaml.ScalarEvent(None, None, (False, True), value, style='"'), line
        else:
            yield yaml.ScalarEvent(None, None, (True, False), token), line
