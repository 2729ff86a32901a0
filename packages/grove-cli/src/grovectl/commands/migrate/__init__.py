"""`grove migrate topology` converts ClusterTopology objects to bindings, and `packDomain` to `pack.required`.

It creates a ClusterTopologyBinding for each ClusterTopology, gives KAI's Topology objects their new owner, updates
the sets, and with `--prune` deletes the old objects and their CRD. A plan takes the same path as a real run,
without the writes. Every write fails if its object has changed since it was read.
"""

from typing import Annotated

import typer

from grove_api import kinds
from grovectl import output
from grovectl.cluster import connect
from grovectl.commands.migrate.bindings import (
    migrate_topologies,
    old_resource,
    prune_old_topologies,
    read_bindings,
)
from grovectl.commands.migrate.run import OLD_CRD, Run, summarise
from grovectl.commands.migrate.sets import Choices, migrate_set, needs_migration, set_title
from grovectl.errors import CommandError
from grovectl.objects import (
    name_of,
)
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
    cluster = connect(kubeconfig, context)
    output.note(f"{'Migrating' if apply else 'Reading'} {cluster.server}")
    run = Run(cluster, apply)
    crd = cluster.get(kinds.CRD, OLD_CRD)
    olds = cluster.list(old_resource(crd)) if crd else []
    bindings = read_bindings(cluster, crd)
    old_names = [name_of(old) for old in olds]
    if topology is not None and topology not in (known := {*old_names, *bindings}):
        raise CommandError(
            f"--topology: no ClusterTopology or ClusterTopologyBinding is called {topology}: "
            + (f"choose among {', '.join(sorted(known))}" if known else "create the binding first")
        )

    choices = Choices(migrate_topologies(run, olds, bindings), [topology] if topology else old_names)
    for pcs in filter(needs_migration, cluster.list(kinds.SET)):
        with run.attempt(set_title(pcs)):
            migrate_set(run, pcs, choices)
    if crd and prune and not run.failures:
        prune_old_topologies(run, crd)
    summarise(run, old_crd_stays=crd is not None and (not prune or run.failures > 0))
    if run.failures:
        raise typer.Exit(1)
