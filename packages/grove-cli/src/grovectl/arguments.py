"""kubectl's ways of writing flags, put into the form that Typer reads."""

from typing import Any

import typer
from typer.core import TyperGroup

GLOBAL = ("-n", "--namespace", "--context", "--kubeconfig")
_TRUE, _FALSE = ("true", "client", "server"), ("false", "none")


class KubectlGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        command, path, rest = locate(self, args)
        return super().parse_args(ctx, [*path, *(rest if is_group(command) else _respelt(command, rest))])

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.BadParameter as error:
            # Typer passes on pydantic's wording.
            error.message = error.message.removeprefix("Value error, ")
            raise


def is_group(command: Any) -> bool:
    return isinstance(command, TyperGroup)


def options(command: Any) -> dict[str, Any]:
    """By each of their spellings."""
    return {
        spelling: parameter
        for parameter in command.params
        if parameter.param_type_name == "option"
        for spelling in (*parameter.opts, *parameter.secondary_opts)
    }


def locate(root: Any, args: list[str]) -> tuple[Any, list[str], list[str]]:
    """The command that `args` name, its path, and its arguments with the flags that came before its name."""
    command, path, early, rest = root, [], [], list(args)
    while rest and is_group(command):
        if rest[0] in GLOBAL:
            early += rest[:2]
            del rest[:2]
        elif rest[0].partition("=")[0] in GLOBAL or rest[0].startswith("-n"):
            early.append(rest.pop(0))
        elif rest[0] in command.commands:
            path.append(rest.pop(0))
            command = command.commands[path[-1]]
        else:
            break
    # A group takes none of them: what it has to report is the missing or misspelt command.
    return command, path, rest if is_group(command) else early + rest


def _respelt(command: Any, args: list[str]) -> list[str]:
    """`-o=json` and `--wait=false`."""
    known, words = options(command), iter(args)
    respelt: list[str] = []
    for word in words:
        flag, equals, value = word.partition("=")
        option = known.get(flag)
        if word == "--":
            respelt += [word, *words]
        elif option is None:
            respelt.append(word)
        elif not option.is_flag:
            given = value if equals else next(words, None)
            respelt += [flag] if given is None else [flag, given]
        elif flag in option.opts and value in (_TRUE if flag == "--dry-run" else _TRUE[:1]):
            respelt.append(flag)
        elif flag in option.opts and value in (_FALSE if flag == "--dry-run" else _FALSE[:1]):
            respelt += option.secondary_opts[:1]
        else:
            respelt.append(word)
    return respelt
