"""The argument of the commands that take one PodCliqueSet and nothing else."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovectl.errors import CommandError

if TYPE_CHECKING:
    from grove_api import GroveClient

SetName = Annotated[
    list[str], typer.Argument(metavar="NAME", help="A PodCliqueSet, as NAME, pcs/NAME or pcs NAME.")
]


def find_set(
    words: list[str], namespace: str | None, context: str | None, kubeconfig: Path | None
) -> tuple["GroveClient", str, str]:
    from grove_api import kinds
    from grovectl import names, target

    try:
        resource, bare = names.one(words)
    except CommandError:
        resource = None
    if resource is not kinds.SET:
        problem = f"{' '.join(words)!r} is not a PodCliqueSet: write NAME or pcs/NAME"
        raise typer.BadParameter(problem, param_hint="NAME")
    client = target.connect(kubeconfig, context)
    return client, namespace or client.namespace, bare
