"""`grove completion` prints a script that makes a shell pass its command line to `grove __complete`.

`complete` answers in the protocol of kubectl's plugins: one candidate on each line, and then `:DIRECTIVE`.
"""

import io
import re
from contextlib import redirect_stderr, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from grove_api.kube.resource import APIResource
from grovectl import arguments, names
from grovectl.cluster import Cluster, connect
from grovectl.objects import name_of

# The directives tell the shell to complete file names, whole words, or words after which no space may follow.
_FILES, _WORDS, _PREFIXES = 0, 4, 6
_TIMEOUT_SECONDS = 3
_PATH_METAVARS = ("FILE", "PATH", "PATH...", "OLD")
# Names come from the cluster and go onto the user's command line, so none may hold a shell's special characters.
_SAFE = re.compile(r"[-\w.:/@]+", re.ASCII)
_NAMESPACE = APIResource("v1", "Namespace", "namespaces", namespaced=False)


class _Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


_SCRIPTS = {
    # Bash splits its own words at `=`, so the line is split again here.
    _Shell.BASH: r"""_grove() {
    local line=${COMP_LINE:0:COMP_POINT} words answer
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    COMPREPLY=()
    while IFS= read -r answer; do
        case $answer in
            :0) compopt -o default 2>/dev/null ;;
            :6) compopt -o nospace 2>/dev/null ;;
            :*) ;;
            *) COMPREPLY+=("$answer") ;;
        esac
    done < <(grove __complete "${words[@]:1}" 2>/dev/null)
}
complete -F _grove grove""",
    _Shell.ZSH: r"""#compdef grove
_grove() {
    local -a answers
    answers=("${(@f)$(grove __complete "${(@)words[2,CURRENT]}" 2>/dev/null)}")
    compset -P '-*='
    case $answers[-1] in
        :0) _files ;;
        :6) compadd -S '' -- "${(@)answers[1,-2]}" ;;
        *) compadd -- "${(@)answers[1,-2]}" ;;
    esac
}
if [[ $funcstack[1] == _grove ]]; then _grove "$@"; else compdef _grove grove; fi""",
    _Shell.FISH: r"""function __grove_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^-[^=]*=' "$current")
    for answer in (grove __complete $words "$current" 2>/dev/null)
        switch $answer
            case :0
                __fish_complete_path "$current"
            case ':*'
            case '*'
                printf '%s%s\n' "$flag" $answer
        end
    end
end
complete -c grove -f -a '(__grove_complete)'""",
}


def completion(shell: Annotated[_Shell, typer.Argument(metavar="bash|zsh|fish")]) -> None:
    """Print a shell's completion script: source <(grove completion bash)."""
    print(_SCRIPTS[shell])


def complete(root: Any, words: list[str]) -> None:
    """Print what may stand in place of the last of `words`."""
    *before, current = words or [""]
    found: list[str] | None = []
    # Whatever goes wrong, the middle of a command line is no place for a message.
    with suppress(Exception), redirect_stderr(io.StringIO()):
        found, current = _candidates(root, before, current)
    fitting = [word for word in found or () if word.startswith(current) and _SAFE.fullmatch(word)]
    unfinished = fitting and all(word.endswith("/") for word in fitting)
    print(*fitting, f":{_FILES if found is None else _PREFIXES if unfinished else _WORDS}", sep="\n")


def _candidates(root: Any, before: list[str], current: str) -> tuple[list[str] | None, str]:
    """Return the candidates, or None for file names, and the part of `current` that they complete."""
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
    """Return the values of a flag or an argument, or None for file names. `given` has the flags typed so far."""
    if choices := parameter.shell_complete(typer.Context(TyperCommand("")), ""):
        return [choice.value for choice in choices if choice.value] or None
    if "--namespace" in parameter.opts:
        return [*map(name_of, _connect(given).list(_NAMESPACE))]
    if "--context" in parameter.opts:
        return _contexts(given)
    if parameter.metavar == "[BINDING]":
        return _names_of("ct", given)
    if parameter.param_type_name == "argument" and parameter.metavar == "NAME":
        return _names_of("pcs", given)
    return None if parameter.metavar in _PATH_METAVARS else []


def _objects(command: str, positional: list[str], current: str, given: dict[str, str]) -> list[str]:
    """Return the kinds and names that may come next in a `KIND NAME` or `KIND/NAME` argument."""
    kind, slash, _ = current.partition("/")
    if slash:
        return [f"{kind}/{name}" for name in _names_of(kind, given)]
    if positional and positional[0].lower() in names.SPELLINGS:
        return [name for name in _names_of(positional[0], given) if name not in positional[1:]]
    if command in ("get", "describe", "delete") and not positional:
        return [*names.SHORT_NAMES.values()]
    found = [f"{short}/" for short in names.SHORT_NAMES.values()]
    if not positional:
        with suppress(Exception):
            found += _names_of("pcs", given)
    return found


def _names_of(kind: str, given: dict[str, str]) -> list[str]:
    cluster = _connect(given)
    (query,) = cluster.queries(names.references([kind]), namespace=given.get("--namespace"))
    return [*map(name_of, cluster.list(query.resource, query.namespace, query.selector, cached=True))]


def _connect(given: dict[str, str]) -> Cluster:
    file = given.get("--kubeconfig")
    return connect(
        Path(file).expanduser() if file else None, given.get("--context"), timeout=_TIMEOUT_SECONDS
    )


def _contexts(given: dict[str, str]) -> list[str]:
    import yaml

    from grove_api.kube.kubeconfig import find_files

    found = []
    for file in find_files(given.get("--kubeconfig")):
        with suppress(OSError):
            found += [each["name"] for each in yaml.safe_load(file.read_bytes())["contexts"]]
    return found
