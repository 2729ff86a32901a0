"""The command and its flags. It imports what it needs when it runs, so that `--help` is instant."""

from typing import Annotated

import typer

from grovectl.errors import CommandError
from grovectl.options import Context, Filenames, Kubeconfig, Namespace, Recursive

_ERROR = 2


def diff(
    filenames: Filenames,
    force_conflicts: Annotated[
        bool, typer.Option("--force-conflicts", help="As `grove apply --force-conflicts` would write.")
    ] = False,
    expand: Annotated[bool, typer.Option("--all", help="Name every pod.")] = False,
    recursive: Recursive = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show what `grove apply` would change, and which pods would restart.

    Writes nothing. Exits 0 if nothing differs, 1 if something does, and 2 on a refusal or an error.
    """
    from grove_api import GroveError
    from grovectl import manifests, output, target
    from grovectl.commands.diff.comparison import compare_all

    try:
        found = manifests.read(filenames, recursive=recursive)
        client = target.connect(kubeconfig, context)
        differs, failed = compare_all(
            client, found, namespace=namespace, force=force_conflicts, expand=expand
        )
    except (CommandError, GroveError, OSError) as error:
        # Left to `main`, these would exit with 1, which here means a difference.
        for message in error.args if isinstance(error, CommandError) else [error]:
            output.error(str(message))
        raise typer.Exit(_ERROR) from error
    raise typer.Exit(_ERROR if failed else int(differs))
