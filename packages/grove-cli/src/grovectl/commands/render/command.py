"""The command and its flags. It imports what it needs when it runs, so that `--help` is instant."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grovectl.options import Filenames, Recursive, namespace_option


class _Format(StrEnum):
    TEXT = "text"
    YAML = "yaml"
    JSON = "json"
    NAME = "name"


def render(
    filenames: Filenames,
    recursive: Recursive = False,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The operator's configuration. Default: every feature is on."),
    ] = None,
    namespace: Annotated[str | None, namespace_option("For sets that name none.")] = None,
    form: Annotated[
        _Format, typer.Option("--output", "-o", help="A summary, or every object.")
    ] = _Format.TEXT,
) -> None:
    """Show the objects, hostnames and GPUs that a set will produce, without a cluster."""
    from grovectl.commands.render import printing, sets

    given = sets.read(filenames, recursive=recursive, config=config, namespace=namespace)
    if form is _Format.TEXT:
        printing.print_summaries(given)
    else:
        printing.print_objects(given, form)
