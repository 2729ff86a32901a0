"""`grove sandbox` runs a local cluster with simulated GPU nodes.

Each subcommand imports `grovectl.sandbox` itself, so that help and shell completion do not load it.
"""

import shlex
import time
from typing import Annotated

import typer

from grovectl import binaries, output
from grovectl.errors import CommandError
from grovectl.options import namespace_option, seconds
from grovectl.sandbox_state import Settings, State

app = typer.Typer(
    help="A local cluster with simulated GPU nodes. It needs no Docker and no root.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

NodeOrPod = Annotated[
    list[str], typer.Argument(metavar="node/NAME|pod/NAME", help="Also written `node NAME` or `pod NAME`.")
]
PodNamespace = Annotated[str, namespace_option("The pod's namespace.")]


@app.command()
def up(
    nodes: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=5000,
            metavar="N",
            help="Simulated nodes. Default: the last value used, or 16.",
        ),
    ] = None,
    gpus_per_node: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=1024,
            metavar="N",
            help="Default: the last value used, or 8.",
        ),
    ] = None,
    start_delay: Annotated[
        float | None,
        typer.Option(
            parser=seconds,
            metavar="DURATION",
            help="How long a pod takes to start. Default: the last value used, or 2s.",
        ),
    ] = None,
    exit_delay: Annotated[
        float | None,
        typer.Option(
            parser=seconds,
            metavar="DURATION",
            help="How long a pod takes to end. Default: the last value used, or 1s.",
        ),
    ] = None,
) -> None:
    """Start whatever is not running. Settings are remembered."""
    from rich.console import Console

    from grovectl.sandbox.cluster import Sandbox

    if not binaries.folder().exists():
        _fetch_binaries()
    began = time.monotonic()
    with Console(stderr=True).status("Starting the sandbox") as spinner:
        settings = Sandbox().up(
            node_count=nodes,
            gpus_per_node=gpus_per_node,
            start_delay=start_delay,
            exit_delay=exit_delay,
            on_step=spinner.update,
        )
    output.result(f"The sandbox is up ({time.monotonic() - began:.1f}s): {_summary(settings)}.")
    output.result('To point this shell at it: eval "$(grove sandbox env)"')


@app.command()
def status() -> None:
    """Show each process. Exits 1 unless all are ready."""
    from grovectl.sandbox.cluster import Sandbox

    sandbox = Sandbox()
    running = sandbox.processes.running()
    if not running:
        output.result("The sandbox is not running. Start it with `grove sandbox up`.")
        raise typer.Exit(1)
    if not sandbox.state.exists():
        raise CommandError(
            f"{sandbox.state.folder} was deleted while the sandbox was running: run `grove sandbox down`"
        )
    states = dict.fromkeys(sandbox.components, "stopped")
    for component in states.keys() & running.keys():
        states[component] = "ready" if sandbox.ready(component) else "unready"
    output.result(f"{'COMPONENT':20}{'STATE':9}PID")
    for component, state in states.items():
        output.result(f"{component:20}{state:9}{running[component].pid if component in running else '-'}")
    output.result("")
    output.result(f"Cluster: {_summary(sandbox.state.load())}")
    output.result(f"Logs:    {sandbox.state.logs}")
    if "stopped" in states.values():
        output.result("`grove sandbox up` starts what has stopped.")
    if set(states.values()) != {"ready"}:
        raise typer.Exit(1)


@app.command()
def down(
    wipe: Annotated[bool, typer.Option("--wipe", help="Also delete its objects, settings and keys.")] = False,
) -> None:
    """Stop it. Its objects are there again after `up`."""
    from grovectl.sandbox.cluster import Sandbox

    sandbox = Sandbox()
    existed = sandbox.state.exists()
    output.result("The sandbox is down." if sandbox.down(wipe=wipe) else "The sandbox was not running.")
    if existed:
        output.result("Its state is deleted." if wipe else f"Its state is kept in {sandbox.state.folder}.")


@app.command()
def env() -> None:
    """Point a shell at it: eval "$(grove sandbox env)"."""
    state = State()
    if not state.kubeconfig.exists():
        raise CommandError("there is no sandbox yet: run `grove sandbox up`")
    print(f"export KUBECONFIG={shlex.quote(str(state.kubeconfig))}")
    # Our folder goes last, so that the user's own kubectl wins.
    print(f'export PATH="$PATH":{shlex.quote(str(binaries.folder()))}')


@app.command()
def fail(node_or_pod: NodeOrPod, namespace: PodNamespace = "default") -> None:
    """Make a node unreachable, or a pod crash-loop."""
    _set_failed(node_or_pod, namespace, failed=True)


@app.command()
def recover(node_or_pod: NodeOrPod, namespace: PodNamespace = "default") -> None:
    """Undo `fail`."""
    _set_failed(node_or_pod, namespace, failed=False)


def _set_failed(words: list[str], namespace: str, *, failed: bool) -> None:
    from grovectl.sandbox import failures

    match "/".join(words).split("/"):
        case ["node" | "nodes" | "no", name] if name:
            failures.set_node(name, failed=failed)
        case ["pod" | "pods" | "po", name] if name:
            failures.set_pod(name, namespace, failed=failed)
        case _:
            raise typer.BadParameter("name one node or pod, such as node/node-3 or pod/NAME")


def _fetch_binaries() -> None:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    output.note(f"Fetching Kubernetes {binaries.KUBERNETES} and etcd, this once.")
    console, columns = Console(stderr=True), (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        binaries.fetch(lambda done, total: bar.update(task, completed=done, total=total))


def _summary(settings: Settings) -> str:
    nodes, gpus = output.count(settings.nodes, "node"), output.count(settings.gpus_per_node, "GPU")
    return f"{nodes} with {gpus} each, at {settings.url('apiserver')}"
