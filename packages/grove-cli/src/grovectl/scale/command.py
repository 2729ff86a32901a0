"""The flags of `grove scale`."""

from typing import Annotated

import typer

from grovectl.options import Context, DryRun, Kubeconfig, Namespace


def scale(
    objects: Annotated[
        list[str],
        typer.Argument(metavar="[KIND/]NAME", help="A set, or pcsg/NAME or pclq/NAME. Also `KIND NAME`."),
    ],
    replicas: Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="The new size.")],
    current_replicas: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Scale only if this is the size now.")
    ] = None,
    dry_run: DryRun = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Set the replicas of a set, a scaling group or a clique."""
    from grovectl import names, selection, target
    from grovectl.scale.resizing import resize

    wanted = names.one(objects)
    client = target.connect(kubeconfig, context)
    (query,) = selection.queries(client, [wanted], namespace=namespace)
    resize(client, query, replicas, expected=current_replicas, dry_run=dry_run)
