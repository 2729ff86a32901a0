"""`grove topology`: the tree of domains, what is used and free in each, and where the gangs sit."""

from __future__ import annotations

from typing import Annotated

import typer

from grove_api import ForbiddenError, kinds
from grovectl.cluster import connect
from grovectl.commands.topology.drawing import show
from grovectl.commands.topology.usage import as_data, measure
from grovectl.errors import CommandError
from grovectl.objects import Object, name_of
from grovectl.options import Context, Format, Kubeconfig, OutputFormat
from grovectl.output import print_data, some, warning

_GPU = "nvidia.com/gpu"
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


def topology(
    binding: Annotated[
        str | None,
        typer.Argument(metavar="[BINDING]", help="A ClusterTopologyBinding. Default: the only one."),
    ] = None,
    resource: Annotated[str, typer.Option(metavar="NAME", help="What to count, such as cpu.")] = _GPU,
    expand: Annotated[bool, typer.Option("--all", help="Show every domain, node and gang.")] = False,
    form: OutputFormat = Format.TEXT,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show used and free GPUs in each domain, and where gangs sit."""
    cluster = connect(kubeconfig, context)
    try:
        chosen = choose_binding(cluster.list_if_served(kinds.TOPOLOGY_BINDING) or [], binding)
        nodes, pods = cluster.list(kinds.NODE), cluster.list(kinds.POD, fields=_UNFINISHED)
        gangs = cluster.list_if_served(kinds.GANG) or []
    except ForbiddenError as error:
        # With part of the picture, GPUs that are taken would look free.
        raise CommandError(
            f"{error}: ask for a ClusterRole that may list nodes, pods, podgangs and clustertopologybindings"
        ) from error
    usage = measure(chosen, resource, nodes=nodes, pods=pods, gangs=gangs)
    if usage.resources and resource not in usage.resources:
        problem = f"no node has {resource}: pass --resource with one of {some(usage.resources, 12)}"
        # The domains and gangs of a cluster without GPUs are still worth seeing.
        if resource != _GPU:
            raise CommandError(problem)
        warning(problem)
    if form is Format.TEXT:
        show(usage, expand=expand)
    else:
        print_data(as_data(usage), form)


def choose_binding(bindings: list[Object], name: str | None) -> Object | None:
    by_name = {name_of(binding): binding for binding in bindings}
    choices = ", ".join(sorted(by_name))
    if name is None:
        if len(bindings) > 1:
            raise CommandError(f"there are {len(bindings)} ClusterTopologyBindings: name one of {choices}")
        return next(iter(bindings), None)
    if name not in by_name:
        remedy = f"name one of {choices}" if choices else "there is none, so leave the name out to list nodes"
        raise CommandError(f"no ClusterTopologyBinding {name}: {remedy}")
    return by_name[name]
