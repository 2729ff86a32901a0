"""The flags of `grove describe`."""

from typing import Annotated

import typer

from grovectl.errors import CommandError
from grovectl.options import AllNamespaces, Context, Kubeconfig, Namespace, Selector


def describe(
    objects: Annotated[
        list[str],
        typer.Argument(metavar="KIND [NAME]... | KIND/NAME...", help="A name with no kind is a set's."),
    ],
    selector: Selector = None,
    everywhere: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show objects in detail, with their conditions and events."""
    from grove_api import kinds
    from grovectl import names, output, selection, target
    from grovectl.describe import details

    wanted = names.references(objects, bare=kinds.SET)
    client = target.connect(kubeconfig, context)
    asked = selection.queries(client, wanted, namespace=namespace, everywhere=everywhere, selector=selector)
    found, missing = selection.read(client, asked)
    details.show(client, found)
    if missing:
        raise CommandError(*missing)
    if not found:
        output.note(selection.nothing(asked))
