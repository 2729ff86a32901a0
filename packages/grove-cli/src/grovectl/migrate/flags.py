"""The flags of `grove migrate`."""

from typing import Annotated

import typer

from grovectl.options import Context, Kubeconfig

app = typer.Typer(help="Convert what older releases left.", no_args_is_help=True, rich_markup_mode=None)


@app.command("topology")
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
