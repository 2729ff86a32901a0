"""The list of commands. Each imports what it needs when it runs, so that `--help` is instant."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from grovectl.apply.command import apply
from grovectl.arguments import KubectlGroup
from grovectl.commands import sandbox
from grovectl.commands.diff.command import diff
from grovectl.commands.doctor.flags import doctor
from grovectl.commands.render.command import render
from grovectl.commands.topology.command import topology
from grovectl.commands.why.flags import why
from grovectl.completion.command import completion
from grovectl.delete.command import delete
from grovectl.describe.command import describe
from grovectl.errors import CommandError
from grovectl.get.command import get
from grovectl.logs.command import logs
from grovectl.migrate import flags as migrate
from grovectl.release.flags import deploy, uninstall
from grovectl.rollout import commands as rollout
from grovectl.scale.command import scale
from grovectl.suspend.commands import resume, suspend
from grovectl.tree.command import tree
from grovectl.validate.flags import validate
from grovectl.wait.command import wait

app = typer.Typer(
    cls=KubectlGroup,
    epilog="-n, --context and --kubeconfig may also come before the command.",
    help="Run and inspect multi-node inference on Kubernetes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(get)
app.command()(describe)
app.command()(apply)
app.command()(scale)
app.command()(suspend)
app.command()(resume)
app.command()(delete)
app.command()(validate)
app.command()(render)
app.command()(diff)
app.command()(wait)
app.command()(tree)
app.command()(why)
app.command()(logs)
app.command()(topology)
app.command("install", help="Install the CRDs and Grove's Helm chart.")(deploy)
app.command("upgrade", help="Upgrade Grove, or replace the Go operator. The release keeps its values.")(
    deploy
)
app.command()(uninstall)
app.command()(doctor)
app.command()(completion)
app.add_typer(rollout.app, name="rollout")
app.add_typer(sandbox.app, name="sandbox")
app.add_typer(migrate.app, name="migrate")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"grove {version('grovectl')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    from grove_api import GroveError

    # Imports and lists make many objects and no garbage, and the default would search them over and over.
    gc.set_threshold(200_000)
    # A message may quote a file or an object, whose letters the terminal's encoding need not have.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            _run()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Or Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except (CommandError, GroveError, OSError) as error:
        from grovectl import output

        for message in error.args if isinstance(error, CommandError) else [error]:
            output.error(str(message))
        sys.exit(1)


def complete_for_kubectl() -> None:
    """`kubectl_complete-grove`, which kubectl runs to complete `kubectl grove`."""
    sys.argv.insert(1, "__complete")
    main()


def _run() -> None:
    if sys.argv[1:2] == ["__complete"]:
        from grovectl.completion.candidates import complete

        complete(typer.main.get_command(app), sys.argv[2:])
        sys.exit(0)
    app(prog_name="kubectl grove" if Path(sys.argv[0]).name == "kubectl-grove" else None)
