"""`grove completion`, and the scripts that it prints. Each passes the line to `grove __complete`."""

from enum import StrEnum
from typing import Annotated

import typer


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
