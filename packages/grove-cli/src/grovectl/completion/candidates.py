"""What may come next on a command line, in the protocol of kubectl's plugins: a word a line, then `:FLAGS`."""

import io
import os
import re
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from grovectl import arguments

_FILES, _WORDS, _PREFIXES = 0, 4, 6
_SECONDS = 3
_PATHS = ("FILE", "PATH", "PATH...", "OLD")
# Names come from the cluster, and go onto the user's command line.
_SAFE = re.compile(r"[-\w.:/@]+", re.ASCII)


def complete(root: Any, words: list[str]) -> None:
    *before, current = words or [""]
    found: list[str] | None = []
    # Whatever goes wrong, the middle of a command line is no place for a message.
    with suppress(Exception), redirect_stderr(io.StringIO()):
        found, current = _candidates(root, before, current)
    fitting = [word for word in found or () if word.startswith(current) and _SAFE.fullmatch(word)]
    unfinished = fitting and all(word.endswith("/") for word in fitting)
    print(*fitting, f":{_FILES if found is None else _PREFIXES if unfinished else _WORDS}", sep="\n")


def _candidates(root: Any, before: list[str], current: str) -> tuple[list[str] | None, str]:
    """None stands for files. With them comes the part of `current` that they complete."""
    if current.startswith("-") and "=" in current:
        flag, _, current = current.partition("=")
        before = [*before, flag]
    command, _, rest = arguments.locate(root, before)
    if arguments.is_group(command):
        if not before or before[-1] not in arguments.GLOBAL:
            flags = [*arguments.options(command), *arguments.GLOBAL, "--help"]
            return flags if current.startswith("-") else [*command.commands], current
        command, rest = root.get_command(None, "get"), before
    known, words = arguments.options(command), iter(rest)
    given: dict[str, str] = {}
    positional = []
    for word in words:
        flag, equals, value = word.partition("=")
        if (option := known.get(flag)) and not option.is_flag:
            if (text := value if equals else next(words, None)) is None:
                return _values(option, given), current
            given[option.opts[0]] = text
        elif not word.startswith("-"):
            positional.append(word)
    if current.startswith("-"):
        return [*known, "--help"], current
    argument = next((each for each in command.params if each.param_type_name == "argument"), None)
    if argument is None or (positional and argument.nargs == 1):
        return [], current
    if "KIND" in (argument.metavar or ""):
        return _objects(command.name, positional, current, given), current
    return _values(argument, given), current


def _values(parameter: Any, given: dict[str, str]) -> list[str] | None:
    if choices := parameter.shell_complete(typer.Context(TyperCommand("")), ""):
        return [choice.value for choice in choices if choice.value] or None
    if "--namespace" in parameter.opts:
        return _names("/api/v1/namespaces", given)
    if "--context" in parameter.opts:
        return _contexts(given)
    if parameter.metavar == "[BINDING]":
        return _names_of("ct", given)
    if parameter.param_type_name == "argument" and parameter.metavar == "NAME":
        return _names_of("pcs", given)
    return None if parameter.metavar in _PATHS else []


def _objects(command: str, positional: list[str], current: str, given: dict[str, str]) -> list[str]:
    from grovectl.names import SHORT_NAMES, SPELLINGS

    kind, slash, _ = current.partition("/")
    if slash:
        return [f"{kind}/{name}" for name in _names_of(kind, given)]
    if positional and positional[0].lower() in SPELLINGS:
        return [name for name in _names_of(positional[0], given) if name not in positional[1:]]
    if command in ("get", "describe", "delete") and not positional:
        return [*SHORT_NAMES.values()]
    found = [f"{short}/" for short in SHORT_NAMES.values()]
    if not positional:
        with suppress(Exception):
            found += _names_of("pcs", given)
    return found


def _names_of(kind: str, given: dict[str, str]) -> list[str]:
    from grovectl import names, selection

    client = _connect(given)
    (query,) = selection.queries(client, names.references([kind]), namespace=given.get("--namespace"))
    return [found.name for found in query.read(client, cached=True)]


def _names(path: str, given: dict[str, str]) -> list[str]:
    return [item["metadata"]["name"] for item in _connect(given).request("GET", path)["items"]]


def _connect(given: dict[str, str]) -> Any:
    from grovectl import target

    file = given.get("--kubeconfig")
    return target.connect(Path(file).expanduser() if file else None, given.get("--context"), timeout=_SECONDS)


def _contexts(given: dict[str, str]) -> list[str]:
    import yaml

    files = given.get("--kubeconfig") or os.environ.get("KUBECONFIG") or "~/.kube/config"
    found = []
    for file in files.split(os.pathsep):
        with suppress(OSError):
            found += [
                each["name"] for each in yaml.safe_load(Path(file).expanduser().read_bytes())["contexts"]
            ]
    return found
