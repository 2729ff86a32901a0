"""Two versions of an object, as a unified diff of their YAML."""

import difflib
import os
import sys
from typing import Any

import yaml

_Object = dict[str, Any]

_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "finalizers")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_COLOURS = {"-": 31, "+": 32, "@": 36}


def print_difference(title: str, live: _Object | None, merged: _Object) -> bool:
    """Whether there is one."""
    before, after = _written(live) if live else {}, _written(merged)
    if before == after:
        return False
    if (merged["apiVersion"], merged["kind"]) == ("v1", "Secret"):
        _mask(before, after)
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    title = title.encode("unicode_escape").decode()
    for line in difflib.unified_diff(
        _lines(before), _lines(after), f"live/{title}", f"merged/{title}", lineterm=""
    ):
        colour = _COLOURS.get(line[0]) if coloured else None
        print(f"\x1b[{colour}m{line}\x1b[0m" if colour else line)
    sys.stdout.flush()
    return True


def _written(body: _Object) -> _Object:
    """What a manifest decides. Controllers change the rest, also between our two requests."""
    metadata = {key: value for key, value in body["metadata"].items() if key not in _BOOKKEEPING}
    # It repeats the whole object, with a Secret's values.
    annotations = {k: v for k, v in (metadata.pop("annotations", None) or {}).items() if k != _LAST_APPLIED}
    metadata |= {"annotations": annotations} if annotations else {}
    if own := [name for name in body["metadata"].get("finalizers") or () if not name.startswith("grove.io/")]:
        metadata["finalizers"] = own
    return {key: value for key, value in body.items() if key != "status"} | {"metadata": metadata}


def _mask(before: _Object, after: _Object) -> None:
    """Diffs end up in the logs of CI."""
    for field in ("data", "stringData"):
        old, new = before.get(field) or {}, after.get(field) or {}
        for body, own, other, when in ((before, old, new, "before"), (after, new, old, "after")):
            if own:
                body[field] = {k: "***" if other.get(k, v) == v else f"*** ({when})" for k, v in own.items()}


def _lines(body: _Object) -> list[str]:
    """In printable ASCII, so that they carry no terminal escape."""
    return yaml.safe_dump(body, width=1000).splitlines() if body else []
