"""The flags of `grove suspend` and `grove resume`."""

from typing import Annotated

import typer

from grovectl.options import Context, DryRun, Kubeconfig, Namespace, seconds
from grovectl.set_argument import SetName, find_set

_Timeout = Annotated[float, typer.Option(parser=seconds, metavar="DURATION", help="When --wait gives up.")]


def suspend(
    name: SetName,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the pods are gone.")] = False,
    timeout: _Timeout = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    dry_run: DryRun = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Remove a set's pods, and keep all its other objects and counts."""
    from grovectl.suspend import switching

    found = find_set(name, namespace, context, kubeconfig)
    switching.suspend(*found, dry_run=dry_run, wait=timeout if wait else None)


def resume(
    name: SetName,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the set is available.")] = False,
    timeout: _Timeout = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    dry_run: DryRun = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Bring a suspended set's pods back."""
    from grovectl.suspend import switching

    found = find_set(name, namespace, context, kubeconfig)
    switching.resume(*found, dry_run=dry_run, wait=timeout if wait else None)
