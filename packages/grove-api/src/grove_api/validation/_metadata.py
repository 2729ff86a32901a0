"""Kubernetes' syntax for names, labels and annotations."""

import re

from grove_api.validation._findings import INVALID, REQUIRED, TOO_LONG, Finding, Findings
from grove_api.validation._node import Node

LONGEST_LABEL = 63
LABEL_SYNTAX = "must be lower-case letters, digits and '-', and start and end with a letter or digit"
SUBDOMAIN_SYNTAX = (
    "must be at most 253 lower-case letters, digits, '-' and '.', and start and end with a letter or digit"
)

_LABEL = re.compile(r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?")
_WORD = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_WORD_SYNTAX = "at most 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit"
_KEY_SYNTAX = f"a key must be an optional DNS name and '/', then {_WORD_SYNTAX}"
_ANNOTATION_BYTES = 256 * 1024


def is_label(text: str) -> bool:
    """Return whether `text` is spelt like a DNS label, whatever its length."""
    return _LABEL.fullmatch(text) is not None


def is_subdomain(text: str) -> bool:
    return len(text) <= 253 and all(map(is_label, text.split(".")))


def object_name(metadata: Node) -> tuple[Node, str]:
    """Return the field that names an object, and the name. For `generateName`, that is an example of a name."""
    name, prefix = metadata["name"], metadata["generateName"]
    return (prefix, f"{prefix.text[:58]}xxxxx") if prefix.text and not name.text else (name, name.text)


def check_object_name(metadata: Node) -> Findings:
    at, name = object_name(metadata)
    if not name:
        yield Finding(at, REQUIRED, "give the object a name")
    elif not is_subdomain(name):
        yield Finding(at, INVALID, SUBDOMAIN_SYNTAX)


def check_labels(labels: Node) -> Findings:
    for label in labels.fields:
        if not _is_key(str(label.step)):
            yield _bad_key(label)
        if label.text and not _WORD.fullmatch(label.text):
            yield Finding(label, INVALID, f"a label's value must be {_WORD_SYNTAX}: or use an annotation")


def check_annotations(annotations: Node) -> Findings:
    size = 0
    for annotation in annotations.fields:
        key = str(annotation.step)
        size += len(key) + len(annotation.text.encode(errors="replace"))
        if not _is_key(key.lower()):
            yield _bad_key(annotation)
    if size > _ANNOTATION_BYTES:
        detail = (
            f"{size} bytes, {size - _ANNOTATION_BYTES} more than Kubernetes allows: move some to a ConfigMap"
        )
        yield Finding(annotations, TOO_LONG, detail, degree=(size,), about=annotations.identity)


def _is_key(key: str) -> bool:
    prefix, slash, word = key.rpartition("/")
    return _WORD.fullmatch(word) is not None and (not slash or is_subdomain(prefix))


def _bad_key(entry: Node) -> Finding:
    return Finding(Node(entry.step, entry.parent, entry.step), INVALID, _KEY_SYNTAX)
