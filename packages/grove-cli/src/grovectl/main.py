"""The entry point of `grove`: the list of commands, and how an error ends the process."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer.core import TyperGroup

from grove_api import GroveError
from grovectl import output
from grovectl.arguments import KubectlGroup, LazyCommand
from grovectl.errors import CommandError
from grovectl.help import epilog

# Each command's module in `commands/`, and its line in `grove --help`, which imports none of them. A module has a
# function with the command's name or, for a command with subcommands, a Typer called `app`.
COMMANDS = {
    "get": ("get", "List Grove's objects and pods."),
    "describe": ("describe", "Show objects in detail, with their conditions and events."),
    "apply": ("apply", "Create or update objects of any kind, by server-side apply."),
    "scale": ("scale", "Set the replicas of a set, a scaling group or a clique."),
    "suspend": ("suspend", "Remove a set's pods, and keep all its other objects and counts."),
    "resume": ("suspend", "Bring a suspended set's pods back."),
    "delete": ("delete", "Delete Grove's objects or pods, with all that they own."),
    "validate": ("validate", "Check manifests as a cluster would, without one."),
    "convert": ("convert", "Turn LeaderWorkerSets and DisaggregatedSets into PodCliqueSets."),
    "render": ("render", "Show the objects, hostnames and GPUs that a set will produce, without a cluster."),
    "diff": ("diff", "Show what `grove apply` would change, and which pods would restart."),
    "wait": ("wait", "Wait until a set, or another of Grove's objects, is available."),
    "tree": ("tree", "Show sets with their gangs, groups, cliques and pods."),
    "why": ("why", "Say why something is not running: the root cause first, with its remedy."),
    "logs": ("logs", "Print the logs of many pods, each line prefixed by its rank."),
    "topology": ("topology", "Show used and free GPUs in each domain, and where gangs sit."),
    "install": ("install", "Install the CRDs and Grove's Helm chart."),
    "upgrade": ("install", "Upgrade Grove, or replace the Go operator."),
    "uninstall": ("install", "Remove Grove's Helm release."),
    "doctor": ("doctor", "Check an installation, changing nothing."),
    "completion": ("completion", "Print a shell's completion script: source <(grove completion bash)."),
    "rollout": ("rollout", "Follow, promote, undo, restart and pause the updates of a PodCliqueSet."),
    "sandbox": ("sandbox", "A local cluster with simulated GPU nodes."),
    "migrate": ("migrate", "Convert what older releases left."),
}

app = typer.Typer(
    cls=KubectlGroup,
    epilog=epilog("grove"),
    help="Run and inspect multi-node inference on Kubernetes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"grove {version('grovectl')}")
        raise typer.Exit


@app.callback()
def _root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def root_command() -> TyperGroup:
    """Build the `grove` command, with a placeholder for each of its commands."""
    root = typer.main.get_group(app)
    for name, (module, summary) in COMMANDS.items():
        root.add_command(LazyCommand(name, f"grovectl.commands.{module}", summary))
    return root


def main() -> None:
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
        # Without this, Python would flush stdout again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except (CommandError, GroveError, OSError) as error:
        output.failure(error)
        sys.exit(1)


def complete_for_kubectl() -> None:
    """Run `kubectl_complete-grove`, which kubectl calls to complete `kubectl grove`."""
    sys.argv.insert(1, "__complete")
    main()


def _run() -> None:
    if sys.argv[1:2] == ["__complete"]:
        from grovectl.commands.completion import complete

        complete(root_command(), sys.argv[2:])
        sys.exit(0)
    root_command()(prog_name="kubectl grove" if Path(sys.argv[0]).name == "kubectl-grove" else None)
