"""The flags of `grove wait`."""

import re
from typing import Annotated

import typer

from grovectl.options import AllNamespaces, Context, Every, Kubeconfig, Namespace, Selector, seconds


def wait(
    objects: Annotated[
        list[str],
        typer.Argument(
            metavar="[KIND/]NAME...", help="A name with no kind is a set's. Or KIND, with -l or --all."
        ),
    ],
    goal: Annotated[
        str, typer.Option("--for", metavar="GOAL", help="available, delete, or condition=TYPE[=STATUS].")
    ] = "available",
    timeout: Annotated[
        float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up. 0 checks once.")
    ] = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    selector: Selector = None,
    every: Every = False,
    everywhere: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Wait until a set, or another of Grove's objects, is available."""
    if not re.fullmatch(r"available|delete|condition=[^=]+(=[^=]+)?", goal, re.IGNORECASE):
        raise typer.BadParameter("write available, delete or condition=TYPE[=STATUS]", param_hint="--for")

    from grove_api import kinds
    from grovectl import names, selection, target
    from grovectl.wait.waiting import wait_for

    by_name = len(objects) == 1 and selector is None and not every
    wanted = [names.one(objects)] if by_name else names.references(objects, bare=kinds.SET)
    client = target.connect(kubeconfig, context)
    asked = selection.queries(client, wanted, namespace=namespace, everywhere=everywhere, selector=selector)
    wait_for(client, asked, goal, timeout)
