"""Reading Kubernetes objects from files, folders and standard input."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from grovectl.errors import CommandError

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Manifest:
    """An object that has an `apiVersion`, a `kind` and a `metadata.name`."""

    source: str
    body: dict[str, Any]


class _Loader(yaml.SafeLoader):
    """JSON has no dates, so what looks like one stays the text that it was."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda loader, node: node.value)


def read(arguments: Sequence[str]) -> list[Manifest]:
    """Every object, in order. A folder gives its own manifests by name, not those of its subfolders."""
    manifests = [
        manifest
        for argument in arguments
        for source, content in _contents(argument)
        for manifest in _parse(source, content)
    ]
    if not manifests:
        raise CommandError(f"no objects in {', '.join(arguments)}")
    return manifests


def _contents(argument: str) -> Iterator[tuple[str, bytes]]:
    if argument == "-":
        yield "stdin", sys.stdin.buffer.read()
        return
    path = Path(argument)
    try:
        files = sorted(f for f in path.iterdir() if f.suffix in _SUFFIXES) if path.is_dir() else [path]
        for file in files:
            yield str(file), file.read_bytes()
    except OSError as error:
        raise CommandError(f"cannot read {error.filename}: {error.strerror}") from error


def _parse(source: str, content: bytes) -> Iterator[Manifest]:
    try:
        documents = list(yaml.load_all(content, _Loader))
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CommandError(f"{source}{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise CommandError(f"{source}: not valid YAML: {error}") from error
    for number, document in enumerate(documents, start=1):
        if document is None:
            continue
        items = (
            document.get("items") if isinstance(document, dict) and document.get("kind") == "List" else None
        )
        for body in items if isinstance(items, list) else [document]:
            if missing := _missing_fields(body):
                raise CommandError(f"{source}: document {number} needs {', '.join(missing)}")
            yield Manifest(source, body)


def _missing_fields(body: object) -> list[str]:
    fields = body if isinstance(body, dict) else {}
    metadata = fields.get("metadata")
    values = {
        "apiVersion": fields.get("apiVersion"),
        "kind": fields.get("kind"),
        "metadata.name": metadata.get("name") if isinstance(metadata, dict) else None,
    }
    return [path for path, value in values.items() if not (isinstance(value, str) and value)]
