"""The commands and their flags. Each imports what it needs when it runs, so that `--help` is instant."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grovectl.errors import CommandError
from grovectl.flags import Context, Kubeconfig, Namespace, seconds
from grovectl.rollout import commands as rollout
from grovectl.topology import command as topology_command

app = typer.Typer(
    help="Run and inspect multi-node inference on Kubernetes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
sandbox = typer.Typer(
    help="A local cluster with simulated GPU nodes. It needs no Docker and no root.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(rollout.app, name="rollout")
app.add_typer(sandbox, name="sandbox")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"grove {version('grovectl')}")
        raise typer.Exit


Recursive = Annotated[bool, typer.Option("--recursive", "-R", help="Also read the subfolders of a folder.")]
Victim = Annotated[
    list[str], typer.Argument(metavar="node/NAME|pod/NAME", help="Also written `node NAME` or `pod NAME`.")
]
PodNamespace = Annotated[str, typer.Option("--namespace", "-n", metavar="NAME", help="The pod's namespace.")]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class AnswerFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    YAML = "yaml"


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def apply(
    filenames: Annotated[
        list[str],
        typer.Option(
            "--filename", "-f", metavar="PATH", help="A file, a folder, or - for stdin. Repeatable."
        ),
    ],
    force_conflicts: Annotated[
        bool, typer.Option("--force-conflicts", help="Take over fields that another tool has set.")
    ] = False,
    recursive: Recursive = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Create or update objects of any kind, by server-side apply."""
    from grovectl import manifests, target
    from grovectl.apply import apply_all

    found = manifests.read(filenames, recursive=recursive)
    client = target.connect(kubeconfig, context)
    if not apply_all(client, found, namespace=namespace, force=force_conflicts):
        raise typer.Exit(1)


@app.command()
def validate(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Files, folders, or - for stdin.")
    ] = None,
    filenames: Annotated[
        list[str] | None, typer.Option("--filename", "-f", metavar="PATH", help="The same, as for apply.")
    ] = None,
    recursive: Recursive = False,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD", help="Check as updates of the objects in this path. Repeatable."),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The operator's configuration, for the rules that depend on it."),
    ] = None,
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", metavar="NAME", help="For objects that name none.")
    ] = None,
    output: Annotated[Format, typer.Option("--output", "-o", help="The form of the report.")] = Format.TEXT,
) -> None:
    """Check manifests as a cluster would, without one. Exits 1 on errors."""
    arguments = [*(paths or ()), *(filenames or ())]
    if not arguments:
        raise typer.BadParameter("name a file, a folder, or - for stdin", param_hint="PATH")
    if "-" in arguments and "-" in (against or ()):
        raise typer.BadParameter("stdin cannot hold both the old and the new objects", param_hint="--against")

    from grovectl.validate import report
    from grovectl.validate.command import validate_files

    found = validate_files(
        arguments, against=against or (), config=config, namespace=namespace, recursive=recursive
    )
    (report.print_json if output is Format.JSON else report.print_text)(found)
    if not found.valid:
        raise typer.Exit(1)


@app.command()
def wait(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A PodCliqueSet.")],
    timeout: Annotated[
        float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up. 0 checks once.")
    ] = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Wait until a PodCliqueSet is available."""
    from grovectl import target
    from grovectl.wait import wait_available

    client = target.connect(kubeconfig, context)
    wait_available(client, namespace or client.namespace, name, timeout=timeout)


@app.command()
def tree(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A PodCliqueSet. Default: all in the namespace.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep the tree up to date.")] = False,
    until_ready: Annotated[
        bool, typer.Option("--until-ready", help="Watch, and stop once every pod is ready.")
    ] = False,
    timeout: Annotated[
        float | None,
        typer.Option(parser=seconds, metavar="DURATION", help="When to stop watching. Default: never."),
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show sets with their gangs, groups, cliques and pods."""
    from grovectl import target
    from grovectl.tree import show, watch_tree

    client = target.connect(kubeconfig, context)
    namespace = namespace or client.namespace
    if watch or until_ready:
        watch_tree(client, namespace, name, until_ready=until_ready, timeout=timeout)
    else:
        show(client, namespace, name)


@app.command()
def why(
    name: Annotated[
        str, typer.Argument(metavar="[KIND/]NAME", help="A Grove object or a pod, such as llm or pg/llm-0.")
    ],
    output: Annotated[
        AnswerFormat, typer.Option("--output", "-o", help="The form of the answer.")
    ] = AnswerFormat.TEXT,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Say why something is not running: the root cause first, with its remedy."""
    from grovectl.why import command

    command.why(name, form=output, namespace=namespace, context=context, kubeconfig=kubeconfig)


app.command()(topology_command.topology)

ValueFiles = Annotated[
    list[str] | None,
    typer.Option("--values", "-f", metavar="FILE", help="The chart's values, or - for stdin. Repeatable."),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As for Helm. Repeatable.")
]
OwnNamespace = Annotated[
    str | None,
    typer.Option(
        "--namespace", "-n", metavar="NAME", help="Grove's. Default: where it is, else grove-system."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]
HelmWait = Annotated[bool, typer.Option("--wait/--no-wait", help="Return only once it has taken effect.")]
HelmTimeout = Annotated[float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up.")]


@app.command("upgrade", help="Upgrade Grove, or replace the Go operator. The release keeps its values.")
@app.command("install", help="Install the CRDs and Grove's Helm chart.")
def deploy(
    invocation: typer.Context,
    files: ValueFiles = None,
    settings: Settings = None,
    dry_run: DryRun = False,
    wait: HelmWait = True,
    timeout: HelmTimeout = "5m",  # type: ignore[assignment]
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    from grovectl.release import commands

    run = commands.install if invocation.info_name == "install" else commands.upgrade
    run(commands.Options(kubeconfig, context, namespace, dry_run, wait, timeout, files or (), settings or ()))


@app.command()
def uninstall(
    dry_run: DryRun = False,
    wait: HelmWait = True,
    timeout: HelmTimeout = "5m",  # type: ignore[assignment]
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Remove Grove's Helm release. CRDs and workloads stay."""
    from grovectl.release import commands

    commands.uninstall(commands.Options(kubeconfig, context, namespace, dry_run, wait, timeout))


@app.command()
def doctor(
    takeover: Annotated[
        bool, typer.Option("--takeover", help="List what replacing the running operator would change.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the running operator's configuration.")
    ] = None,
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Check an installation, changing nothing. Exits 1 on a failure."""
    from grovectl.doctor.command import examine

    if not examine(kubeconfig, context, namespace=namespace, config=config, for_takeover=takeover):
        raise typer.Exit(1)


@sandbox.command()
def up(
    nodes: Annotated[
        int | None, typer.Option(min=0, max=5000, metavar="N", help="Simulated nodes. At first: 16.")
    ] = None,
    gpus_per_node: Annotated[
        int | None, typer.Option(min=0, max=1024, metavar="N", help="At first: 8.")
    ] = None,
    start_delay: Annotated[
        float | None,
        typer.Option(parser=seconds, metavar="DURATION", help="How long a pod takes to start. At first: 2s."),
    ] = None,
) -> None:
    """Start whatever is not running. Settings are remembered."""
    from grovectl.sandbox import commands

    commands.up(nodes=nodes, gpus_per_node=gpus_per_node, start_delay=start_delay)


@sandbox.command()
def status() -> None:
    """Show each process. Exits 1 unless all are ready."""
    from grovectl.sandbox import commands

    if not commands.status():
        raise typer.Exit(1)


@sandbox.command()
def down(
    wipe: Annotated[bool, typer.Option("--wipe", help="Also delete its objects, settings and keys.")] = False,
) -> None:
    """Stop it. Its objects are there again after `up`."""
    from grovectl.sandbox import commands

    commands.down(wipe=wipe)


@sandbox.command()
def env() -> None:
    """Point a shell at it: eval "$(grove sandbox env)"."""
    from grovectl.sandbox import commands

    commands.env()


@sandbox.command()
def fail(victim: Victim, namespace: PodNamespace = "default") -> None:
    """Make a node unreachable, or a pod crash-loop."""
    _set_failed(victim, namespace, failed=True)


@sandbox.command()
def recover(victim: Victim, namespace: PodNamespace = "default") -> None:
    """Undo `fail`."""
    _set_failed(victim, namespace, failed=False)


def _set_failed(words: list[str], namespace: str, *, failed: bool) -> None:
    from grovectl.sandbox import failures

    match "/".join(words).split("/"):
        case ["node" | "nodes" | "no", name] if name:
            failures.set_node(name, failed=failed)
        case ["pod" | "pods" | "po", name] if name:
            failures.set_pod(name, namespace, failed=failed)
        case _:
            raise typer.BadParameter("name one node or pod, such as node/node-3 or pod/NAME")


migrate = typer.Typer(help="Convert what older releases left.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(migrate, name="migrate")


@migrate.command("topology")
def migrate_topology(
    apply: Annotated[
        bool, typer.Option("--apply", help="Make the changes. Default: only show them.")
    ] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Then remove the old objects and CRD.")] = False,
    topology: Annotated[str | None, typer.Option(metavar="NAME", help="For sets that name none.")] = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Turn ClusterTopology objects into bindings, and packDomain into pack.required."""
    if prune and not apply:
        raise typer.BadParameter("it needs --apply", param_hint="--prune")

    from grovectl import target
    from grovectl.migrate import command

    client = target.connect(kubeconfig, context)
    if not command.migrate_topology(client, apply=apply, remove_old=prune, topology=topology):
        raise typer.Exit(1)


def main() -> None:
    from grove_api import GroveError

    # A message may quote a file or an object, whose letters the terminal's encoding need not have.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (CommandError, GroveError, OSError) as error:
        from grovectl import output

        for message in error.args if isinstance(error, CommandError) else [error]:
            output.error(str(message))
        sys.exit(1)
