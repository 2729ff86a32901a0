"""Decodes JSON that the API server accepts and msgspec does not.

A field without a schema, such as a driver's opaque parameters, can hold thousands of nested lists or broken Unicode.
msgspec refuses those even while it skips them, so one such object would make a whole list or watch unreadable.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from msgspec import DecodeError, Raw

_T = TypeVar("_T")

MAX_DEPTH = 128
"""The deepest value that may be kept. Comparing, hashing and encoding a value all recurse."""
_CUT_DEPTH = MAX_DEPTH + 32
"""This is well beyond `MAX_DEPTH`, so a part of an object from which something was cut never passes `check_depth`."""

_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])')
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)
"""Matches every escape sequence. The group is half of a surrogate pair that lacks its other half."""
_ONE_KIND_OF_BRACKET = bytes.maketrans(b"{}", b"[]")
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def lenient(decode: Callable[[bytes | Raw], _T]) -> Callable[[bytes | Raw], _T]:
    """Returns a decoder that, after a failure, tries again on a repaired copy.

    The copy has null in place of what is nested too deeply, and U+FFFD for broken Unicode, which is how Go reads it.
    A decoder that keeps a value without a schema must call `check_depth` on it.
    """

    def decode_leniently(data: bytes | Raw) -> _T:
        try:
            return decode(data)
        except (RecursionError, DecodeError, UnicodeDecodeError):
            text = bytes(data).decode(errors="replace").encode()
            return decode(_cut(_ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], text)))

    return decode_leniently


def check_depth(data: bytes, field: str) -> None:
    """Raises ValueError if the JSON value of `field` is nested deeper than `MAX_DEPTH`."""
    if data.count(b"[") + data.count(b"{") <= MAX_DEPTH:
        return
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(_ONE_KIND_OF_BRACKET, _NO_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(structure.split(b'"')[::2])
    for _ in range(MAX_DEPTH):
        brackets = brackets.replace(b"[]", b"")  # This removes the innermost level.
        if not brackets:
            return
    raise ValueError(f"{field} is nested more than {MAX_DEPTH} levels deep")


def _cut(data: bytes) -> bytes:
    kept: list[bytes] = []
    start, position, depth = 0, 0, 0
    while found := _NEXT_BRACKET.match(data, position):
        position = found.end()
        if found[1] in b"[{":
            depth += 1
            if depth == _CUT_DEPTH:
                kept += data[start : position - 1], b"null"
        else:
            if depth == _CUT_DEPTH:
                start = position
            depth -= 1
    return b"".join([*kept, data[start:]])
