"""Finding the command that a command line names, and accepting kubectl's ways of writing flags."""

from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from grovectl.help import add_details

GLOBAL = ("-n", "--namespace", "--context", "--kubeconfig")
"""The flags that may also come before the command's name."""
# kubectl's --dry-run takes all of these values. Other boolean flags take only the first of each.
_TRUE, _FALSE = ("true", "client", "server"), ("false", "none")


class LazyCommand(TyperCommand):
    """A placeholder with a command's name and summary, so that listing the commands imports none of them."""

    def __init__(self, name: str, module: str, summary: str) -> None:
        super().__init__(name, help=summary)
        self._module = module

    def load(self) -> Any:
        """Import the command's module, and build the real command from its `app` or its function."""
        module, name = import_module(self._module), str(self.name)
        parent = typer.Typer(rich_markup_mode=None)
        if hasattr(module, "app"):
            parent.add_typer(module.app, name=name)
        else:
            parent.command(name)(getattr(module, name))
        command = typer.main.get_group(parent).commands[name]
        add_details(command, name)
        return command


class KubectlGroup(TyperGroup):
    """The root command. It loads a command on first use, and rewrites kubectl's flags into Typer's."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if isinstance(command := self.commands.get(cmd_name), LazyCommand):
            self.commands[cmd_name] = command.load()
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        # A plain group lists the placeholders as they are.
        TyperGroup(commands=dict(self.commands)).format_commands(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        command, path, rest = locate(self, args)
        return super().parse_args(ctx, [*path, *(rest if is_group(command) else _for_typer(command, rest))])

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
    """Return a command's options, each under all of its spellings."""
    return {
        spelling: parameter
        for parameter in command.params
        if parameter.param_type_name == "option"
        for spelling in (*parameter.opts, *parameter.secondary_opts)
    }


def locate(root: Any, args: list[str]) -> tuple[Any, list[str], list[str]]:
    """Return the command that `args` name, the words that name it, and its own arguments.

    Global flags that came before the command's name are moved to its arguments.
    """
    command, path, early, rest = root, [], [], list(args)
    while rest and is_group(command):
        if rest[0] in GLOBAL:
            early += rest[:2]
            del rest[:2]
        elif rest[0].partition("=")[0] in GLOBAL or rest[0].startswith("-n"):
            early.append(rest.pop(0))
        elif rest[0] in command.commands:
            path.append(rest.pop(0))
            command = command.get_command(None, path[-1])
        else:
            break
    # A group takes no global flag, and the error to report is the missing or misspelt command.
    return command, path, rest if is_group(command) else early + rest


def _for_typer(command: Any, args: list[str]) -> list[str]:
    """Rewrite the forms that kubectl accepts and Typer does not, such as `-o=json` and `--wait=false`."""
    known, words = options(command), iter(args)
    rewritten: list[str] = []
    for word in words:
        flag, equals, value = word.partition("=")
        option = known.get(flag)
        if word == "--":
            rewritten += [word, *words]
        elif option is None:
            rewritten.append(word)
        elif not option.is_flag:
            given = value if equals else next(words, None)
            rewritten += [flag] if given is None else [flag, given]
        elif flag in option.opts and value in (_TRUE if flag == "--dry-run" else _TRUE[:1]):
            rewritten.append(flag)
        elif flag in option.opts and value in (_FALSE if flag == "--dry-run" else _FALSE[:1]):
            rewritten += option.secondary_opts[:1]
        else:
            rewritten.append(word)
    return rewritten
