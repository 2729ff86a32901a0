"""Reads Kubernetes objects from files, folders and standard input, with the line of every field."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grovectl.errors import CommandError
from grovectl.yaml_loader import Fault, Place, documents

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Manifest:
    """An object from a file. The body is plain JSON that has an `apiVersion` and a `kind`."""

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
        """The name, or an empty string if it is missing or is not a string. `namespace` does the same."""
        return self._metadata("name")

    @property
    def namespace(self) -> str:
        return self._metadata("namespace")

    @property
    def title(self) -> str:
        """The object as kubectl names it: `podcliqueset.grove.io/llm`."""
        return f"{self.kind.lower()}.{self.group}".removesuffix(".") + (self.name and f"/{self.name}")

    def line(self, path: str = "") -> int:
        return self.place.nearest(path)[0].line

    def _metadata(self, key: str) -> str:
        metadata = self.body.get("metadata")
        value = metadata.get(key) if isinstance(metadata, dict) else None
        return value if isinstance(value, str) else ""


@dataclass
class ScanResult:
    """The objects and the faults that `scan` found."""

    manifests: list[Manifest] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """Each file that was tried, in order."""
    unread_folders: list[str] = field(default_factory=list)
    """The subfolders that were skipped for lack of `recursive`."""

    def hint(self) -> str:
        """Return the advice to append to a message that nothing was found."""
        return "; pass -R to read subfolders too" if self.unread_folders else ""


def scan(arguments: Sequence[str], *, recursive: bool = False) -> ScanResult:
    """Return every readable object and every fault, in order. A file that is named twice is read once."""
    if "" in arguments:
        # An unset shell variable leaves an empty name, which Path would take for the current folder.
        raise CommandError("a file name is empty: name a file, a folder, or - for stdin")
    scanned = ScanResult()
    seen = set()
    for argument in arguments:
        for path in [None] if argument == "-" else _files(Path(argument), scanned, recursive):
            if (identity := path and path.absolute()) not in seen:
                seen.add(identity)
                _read_file(path, scanned)
    return scanned


def read(arguments: Sequence[str], *, recursive: bool = False) -> list[Manifest]:
    """Return every object, and require each to have a name. Raises one CommandError with all the faults."""
    scanned = scan(arguments, recursive=recursive)
    faults = scanned.faults + [
        Fault(found.source, found.line("metadata.name"), f"this {found.kind} needs a string in metadata.name")
        for found in scanned.manifests
        if not found.name
    ]
    if faults:
        raise CommandError(*map(str, faults))
    if not scanned.manifests:
        raise CommandError(f"no objects in {', '.join(arguments)}{scanned.hint()}")
    return scanned.manifests


def _files(path: Path, scanned: ScanResult, recursive: bool) -> Iterator[Path]:
    try:
        if not path.is_dir():
            yield path
            return
        for entry in sorted(path.iterdir()):
            if not entry.is_dir():
                if entry.suffix in _SUFFIXES:
                    yield entry
            elif entry.is_symlink():
                # A link to a folder could form a loop, and kubectl does not follow one either.
                continue
            elif recursive:
                yield from _files(entry, scanned, recursive)
            else:
                scanned.unread_folders.append(str(entry))
    except OSError as error:
        scanned.sources.append(str(path))
        scanned.faults.append(Fault(str(path), None, f"cannot be read: {error.strerror}"))


def _read_file(path: Path | None, scanned: ScanResult) -> None:
    source = str(path or "stdin")
    scanned.sources.append(source)
    try:
        content = path.read_bytes() if path else sys.stdin.buffer.read()
    except OSError as error:
        scanned.faults.append(Fault(source, None, f"cannot be read: {error.strerror}"))
        return
    for document in documents(source, content):
        if isinstance(document, Fault):
            scanned.faults.append(document)
        elif document[0] is not None:
            for found in _objects(source, *document):
                if isinstance(found, Fault):
                    scanned.faults.append(found)
                else:
                    scanned.manifests.append(found)


def _objects(source: str, body: Any, place: Place) -> Iterator[Manifest | Fault]:
    """Yield the items of a `List` or a typed list, or else the document itself."""
    kind = body.get("kind") if isinstance(body, dict) else None
    if not (isinstance(kind, str) and kind.endswith("List") and "items" in body):
        yield _object(source, body, place)
        return
    items, places = body["items"], place.children["items"]
    if not isinstance(items, list | None):
        yield Fault(source, places.line, f"the items of a {kind} must be a list of objects")
        return
    for item, at in zip(items or (), places.children.values(), strict=True):
        # The API server leaves the apiVersion and the kind out of the items of a typed list.
        if isinstance(item, dict) and kind != "List" and not (item.get("kind") or item.get("apiVersion")):
            item = item | {"apiVersion": body.get("apiVersion"), "kind": kind.removesuffix("List")}
        yield _object(source, item, at)


def _object(source: str, body: Any, place: Place) -> Manifest | Fault:
    if isinstance(body, list):
        return Fault(
            source,
            place.line,
            "a list is not an object: separate objects with ---, or make them a List's items",
        )
    if not isinstance(body, dict):
        return Fault(
            source, place.line, "not a Kubernetes object: expected a mapping with apiVersion and kind"
        )
    missing = [key for key in ("apiVersion", "kind") if not (isinstance(body.get(key), str) and body[key])]
    if not missing:
        return Manifest(source, body, place)
    for key in body:
        if key not in missing and (meant := [name for name in missing if name.lower() == key.lower()]):
            return Fault(source, place.children[key].line, f"{key} must be spelt {meant[0]}")
    return Fault(source, place.line, f"not a Kubernetes object: it needs {' and '.join(missing)}")
