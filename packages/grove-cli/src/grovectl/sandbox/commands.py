"""What the `grove sandbox` commands print."""

import shlex
import time

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from grovectl import output
from grovectl.errors import CommandError
from grovectl.sandbox import binaries
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.state import Settings


def up(*, nodes: int | None, gpus_per_node: int | None, start_delay: float | None) -> None:
    console = Console(stderr=True)
    if not binaries.folder().exists():
        _fetch(console)
    began = time.monotonic()
    with console.status("Starting the sandbox") as spinner:
        settings = Sandbox().up(
            node_count=nodes, gpus_per_node=gpus_per_node, start_delay=start_delay, on_step=spinner.update
        )
    output.result(f"The sandbox is up ({time.monotonic() - began:.1f}s): {_summary(settings)}.")
    output.result('To point this shell at it: eval "$(grove sandbox env)"')


def status() -> bool:
    sandbox = Sandbox()
    running = sandbox.processes.running()
    if not running:
        output.result("The sandbox is not running. Start it with `grove sandbox up`.")
        return False
    if not sandbox.state.exists():
        raise CommandError(f"{sandbox.state.folder} was deleted under the sandbox: run `grove sandbox down`")
    states = {
        component: "stopped"
        if component not in running
        else "ready"
        if sandbox.ready(component)
        else "unready"
        for component in sandbox.components
    }
    output.result(f"{'COMPONENT':20}{'STATE':9}PID")
    for component, state in states.items():
        output.result(f"{component:20}{state:9}{running[component].pid if component in running else '-'}")
    output.result("")
    output.result(f"Cluster: {_summary(sandbox.state.load())}")
    output.result(f"Logs:    {sandbox.state.logs}")
    if "stopped" in states.values():
        output.result("`grove sandbox up` starts what has stopped.")
    return set(states.values()) == {"ready"}


def down(*, wipe: bool) -> None:
    sandbox = Sandbox()
    existed = sandbox.state.exists()
    output.result("The sandbox is down." if sandbox.down(wipe=wipe) else "The sandbox was not running.")
    if existed:
        output.result("Its state is deleted." if wipe else f"Its state is kept in {sandbox.state.folder}.")


def env() -> None:
    state = Sandbox().state
    if not state.kubeconfig.exists():
        raise CommandError("there is no sandbox yet: run `grove sandbox up`")
    print(f"export KUBECONFIG={shlex.quote(str(state.kubeconfig))}")
    # Last, so that the user's own kubectl wins.
    print(f'export PATH="$PATH":{shlex.quote(str(binaries.folder()))}')


def _fetch(console: Console) -> None:
    output.note(f"Fetching Kubernetes {binaries.KUBERNETES} and etcd, this once.")
    columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        binaries.fetch(lambda done, total: bar.update(task, completed=done, total=total))


def _summary(settings: Settings) -> str:
    nodes, gpus = output.count(settings.nodes, "node"), output.count(settings.gpus_per_node, "GPU")
    return f"{nodes} with {gpus} each, at {settings.url('apiserver')}"
