"""The flags of `grove doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from grovectl.options import Context, Kubeconfig, OwnNamespace


def doctor(
    takeover: Annotated[
        bool, typer.Option("--takeover", help="List what replacing the running operator would change.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the running operator's configuration.")
    ] = None,
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Check an installation, changing nothing. Exits 1 on a failure."""
    from grovectl.commands.doctor.command import examine

    if not examine(kubeconfig, context, namespace=namespace, config=config, for_takeover=takeover):
        raise typer.Exit(1)
