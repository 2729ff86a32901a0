"""`grove validate` checks manifests as a cluster would, without one.

`report` checks all the files and prints the outcome. It sends each object through `admission`, which does what the
API server and the webhooks do, and that uses `schema` for the API server's part.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grovectl.options import LenientPods, Recursive, namespace_option


class _Form(StrEnum):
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
    lenient_pods: LenientPods = False,
    namespace: Annotated[str | None, namespace_option("For objects that name none.")] = None,
    output: Annotated[_Form, typer.Option("--output", "-o", help="The form of the report.")] = _Form.TEXT,
) -> None:
    """Check manifests as a cluster would, without one. Exits 1 on errors."""
    arguments = [*(paths or ()), *(filenames or ())]
    if not arguments:
        raise typer.BadParameter("name a file, a folder, or - for stdin", param_hint="PATH")
    if "-" in arguments and "-" in (against or ()):
        raise typer.BadParameter("stdin cannot hold both the old and the new objects", param_hint="--against")

    # The models are slow to import, and help and shell completion do not need them.
    from grovectl.commands.validate.report import print_json, print_text, validate_files

    report = validate_files(
        arguments,
        against=against or (),
        config=config,
        namespace=namespace,
        recursive=recursive,
        strict_pods=not lenient_pods,
    )
    (print_json if output is _Form.JSON else print_text)(report)
    if not report.valid:
        raise typer.Exit(1)
