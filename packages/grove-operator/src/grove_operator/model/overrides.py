"""The values of a patch that the cluster's admission policies have replaced.

A policy may stamp every write with the time, so that the object changes although the patch had no effect. Repeating
such a patch would never end. What a reply has shown is kept in memory only: a restart costs one more patch.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grove_operator.model.records import Object
from grove_operator.runtime.json_types import Json

Path = tuple[str, ...]


class Override(NamedTuple):
    asked: Any
    """The value in the patch. None asks for a removal."""
    stored: Any


Overrides = dict[Path, Override]


def patchable(record: Object) -> Json:
    """Returns the parts of an object that a repair can change, in the form of a manifest."""
    metadata = {
        "labels": record.labels,
        "annotations": record.annotations,
        "finalizers": [*record.finalizers],
    }
    return record.fields | {"metadata": metadata}


def leaves(patch: Mapping[str, Any], parent: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields each value that a JSON merge patch sets or removes, with its path."""
    for key, value in patch.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*parent, key))
        else:
            yield (*parent, key), value


def overrides_in(reply: Json, patch: Json) -> Overrides:
    """Returns the values of a patch that its reply does not have."""
    found = ((path, Override(asked, _at(reply, path))) for path, asked in leaves(patch))
    return {path: each for path, each in found if each.asked != each.stored}


def is_futile(patch: Json, live: Object, known: Overrides) -> bool:
    """Says whether the cluster is known to override all of this patch.

    That holds while the same values are asked for and the same are stored, so a user's edit is still repaired. A label
    or annotation that a policy adds may have any value, since a stamp changes with everybody's writes.
    """
    stored = patchable(live)
    return all(
        (each := known.get(path)) is not None
        and each.asked == asked
        and (each.stored == _at(stored, path) or (asked is None and path[0] == "metadata"))
        for path, asked in leaves(patch)
    )


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
