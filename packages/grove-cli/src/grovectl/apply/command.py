"""The flags of `grove apply`."""

from typing import Annotated

import typer

from grovectl.options import Context, Filenames, Kubeconfig, Namespace, Recursive


def apply(
    filenames: Filenames,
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
    from grovectl.apply.objects import apply_all

    found = manifests.read(filenames, recursive=recursive)
    client = target.connect(kubeconfig, context)
    if not apply_all(client, found, namespace=namespace, force=force_conflicts):
        raise typer.Exit(1)
