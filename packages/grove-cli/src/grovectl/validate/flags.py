"""The flags of `grove validate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grovectl.options import (
    Recursive,
    namespace_option,
)


class _Report(StrEnum):
    TEXT = "text"
    JSON = "json"


def validate(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Files, folders, or - for stdin.")
    ] = None,
    filenames: Annotated[
        list[str] | None, typer.Option("--filename", "-f", metavar="PATH", help="The same, as for apply.")
    ] = None,
    recursive: Recursive = False,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD", help="Check as updates of the objects in this path. Repeatable."),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The operator's configuration, for the rules that depend on it."),
    ] = None,
    namespace: Annotated[str | None, namespace_option("For objects that name none.")] = None,
    output: Annotated[_Report, typer.Option("--output", "-o", help="The form of the report.")] = _Report.TEXT,
) -> None:
    """Check manifests as a cluster would, without one. Exits 1 on errors."""
    arguments = [*(paths or ()), *(filenames or ())]
    if not arguments:
        raise typer.BadParameter("name a file, a folder, or - for stdin", param_hint="PATH")
    if "-" in arguments and "-" in (against or ()):
        raise typer.BadParameter("stdin cannot hold both the old and the new objects", param_hint="--against")

    from grovectl.validate import report
    from grovectl.validate.command import validate_files

    found = validate_files(
        arguments, against=against or (), config=config, namespace=namespace, recursive=recursive
    )
    (report.print_json if output is _Report.JSON else report.print_text)(found)
    if not found.valid:
        raise typer.Exit(1)
