"""Writes objects as YAML that people can edit, and that kubectl reads back with the same values."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

# kubectl reads `y`, `1e3` and `0o17` as a boolean and as numbers, where PyYAML sees no need for quotes.
_NEEDS_QUOTES = re.compile(r"[yYnN]|[-+]?[.0-9][-+.0-9a-fA-FxXoO_]*")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _string(dumper: _Dumper, text: str) -> yaml.Node:
    style = "|" if "\n" in text else '"' if _NEEDS_QUOTES.fullmatch(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _string)


def as_yaml(documents: Iterable[dict[str, Any]]) -> str:
    """Return the objects as printable ASCII, in which no long command is folded."""
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=2**31)
