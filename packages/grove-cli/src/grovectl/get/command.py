"""The flags of `grove get`."""

from enum import StrEnum
from typing import Annotated

import typer

from grovectl.options import AllNamespaces, Context, Kubeconfig, Namespace, Selector, WatchTimeout


class _Form(StrEnum):
    WIDE = "wide"
    JSON = "json"
    YAML = "yaml"
    NAME = "name"


def get(
    objects: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KIND [NAME]... | KIND/NAME...]",
            help="Kinds: pcs (the default), pcsg, pclq, pg, pod, ct, or all.",
        ),
    ] = None,
    form: Annotated[_Form | None, typer.Option("--output", "-o", help="Default: a table.")] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Then print each change.")] = False,
    timeout: WatchTimeout = None,
    no_headers: Annotated[bool, typer.Option("--no-headers", help="Leave out the table's head.")] = False,
    show_labels: Annotated[bool, typer.Option("--show-labels", help="Add a column of labels.")] = False,
    selector: Selector = None,
    everywhere: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """List Grove's objects and pods."""
    from grove_api import kinds
    from grovectl import names, selection, target
    from grovectl.get import listing

    wanted = names.references(objects or ["pcs"], bare=kinds.SET)
    if watch and len(wanted) > 1:
        raise typer.BadParameter("it takes one kind, or one object", param_hint="--watch")
    client = target.connect(kubeconfig, context)
    asked = selection.queries(client, wanted, namespace=namespace, everywhere=everywhere, selector=selector)
    style = listing.Style(form or "", headers=not no_headers, labels=show_labels, namespaces=everywhere)
    if watch:
        listing.watch(client, asked[0], style, timeout)
    else:
        listing.show(client, asked, style)
