"""`grove apply` creates or updates objects by server-side apply."""

from typing import Annotated

import typer

from grove_api import ApiError
from grovectl import manifests, output
from grovectl.cluster import connect
from grovectl.errors import CommandError
from grovectl.objects import warn_of_revert
from grovectl.options import Context, Filenames, Kubeconfig, Namespace, Recursive
from grovectl.server_side_apply import (
    Kinds,
    conflict_remedy,
    path_of_manifest,
    problems_of,
    send,
    with_indices,
)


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
    to_apply = manifests.read(filenames, recursive=recursive)
    client = connect(kubeconfig, context).client
    output.note(f"Applying to {client.server}")
    kinds, failed = Kinds(client), False
    # The objects are applied in order, and a refusal does not stop the rest.
    for manifest in to_apply:
        try:
            url = path_of_manifest(manifest.body, kinds, namespace, client.namespace)
            stored = send(client, url, manifest.body, force=force_conflicts)
        except (ApiError, CommandError) as error:
            for field, words in problems_of(error):
                where = (
                    f"{manifest.source}:{manifest.line(with_indices(field, manifest.body))}: {manifest.title}"
                )
                output.error(f"{where}: {words}{conflict_remedy(error)}")
            failed = True
        else:
            output.result(f"{manifest.title} applied")
            warn_of_revert(stored)
            if manifest.kind == "CustomResourceDefinition":
                kinds.expect_new()
    if failed:
        raise typer.Exit(1)
