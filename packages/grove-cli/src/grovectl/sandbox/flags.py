"""The flags of `grove sandbox`."""

from typing import Annotated

import typer

from grovectl.flags import namespace_option, seconds

app = typer.Typer(
    help="A local cluster with simulated GPU nodes. It needs no Docker and no root.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Victim = Annotated[
    list[str], typer.Argument(metavar="node/NAME|pod/NAME", help="Also written `node NAME` or `pod NAME`.")
]
PodNamespace = Annotated[str, namespace_option("The pod's namespace.")]


@app.command()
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


@app.command()
def status() -> None:
    """Show each process. Exits 1 unless all are ready."""
    from grovectl.sandbox import commands

    if not commands.status():
        raise typer.Exit(1)


@app.command()
def down(
    wipe: Annotated[bool, typer.Option("--wipe", help="Also delete its objects, settings and keys.")] = False,
) -> None:
    """Stop it. Its objects are there again after `up`."""
    from grovectl.sandbox import commands

    commands.down(wipe=wipe)


@app.command()
def env() -> None:
    """Point a shell at it: eval "$(grove sandbox env)"."""
    from grovectl.sandbox import commands

    commands.env()


@app.command()
def fail(victim: Victim, namespace: PodNamespace = "default") -> None:
    """Make a node unreachable, or a pod crash-loop."""
    _set_failed(victim, namespace, failed=True)


@app.command()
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
