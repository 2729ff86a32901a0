"""The command and its flags. It imports what it needs when it runs, so that `--help` is instant."""

from typing import Annotated

import typer

from grovectl.errors import CommandError
from grovectl.options import Answer, Context, Format, Kubeconfig

_GPU = "nvidia.com/gpu"


def topology(
    binding: Annotated[
        str | None,
        typer.Argument(metavar="[BINDING]", help="A ClusterTopologyBinding. Default: the only one."),
    ] = None,
    resource: Annotated[str, typer.Option(metavar="NAME", help="What to count, such as cpu.")] = _GPU,
    expand: Annotated[bool, typer.Option("--all", help="Show every domain, node and gang.")] = False,
    form: Answer = Format.TEXT,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show used and free GPUs in each domain, and where gangs sit."""
    from grovectl import output, target
    from grovectl.commands.topology import cluster, data, drawing

    usage = cluster.read(target.connect(kubeconfig, context), binding, resource)
    if usage.resources and resource not in usage.resources:
        problem = f"no node has {resource}: pass --resource with one of {output.some(usage.resources, 12)}"
        # The domains and gangs of a cluster without GPUs are still worth seeing.
        if resource != _GPU:
            raise CommandError(problem)
        output.warning(problem)
    if form is Format.TEXT:
        drawing.show(usage, expand=expand)
    else:
        output.print_data(data.as_data(usage), form)
