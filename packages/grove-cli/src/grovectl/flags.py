"""The flags that several commands share."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    YAML = "yaml"


Answer = Annotated[Format, typer.Option("--output", "-o", help="The form of the answer.")]
Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", metavar="NAME", help="Default: the context's namespace.")
]
AllNamespaces = Annotated[bool, typer.Option("--all-namespaces", "-A", help="In every namespace.")]
Every = Annotated[bool, typer.Option("--all", help="Every object of the kind.")]
Selector = Annotated[
    str | None, typer.Option("--selector", "-l", metavar="LABELS", help="Such as team=a,tier!=test.")
]
Context = Annotated[str | None, typer.Option(metavar="NAME", help="The kubeconfig context to use.")]
Kubeconfig = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: as for kubectl.")]
Filenames = Annotated[
    list[str],
    typer.Option("--filename", "-f", metavar="PATH", help="A file, a folder, or - for stdin. Repeatable."),
]
Recursive = Annotated[bool, typer.Option("--recursive", "-R", help="Also read the subfolders of a folder.")]
OwnNamespace = Annotated[
    str | None,
    typer.Option(
        "--namespace", "-n", metavar="NAME", help="Grove's. Default: where it is, else grove-system."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]


def refuse_empty(**given: str | None) -> None:
    """An unset shell variable leaves an empty flag, which would widen or move the target of a change."""
    for flag, value in given.items():
        if value is not None and not value.strip():
            raise typer.BadParameter("it is empty", param_hint=f"--{flag}")


def seconds(text: str) -> float:
    from grove_api import durations

    try:
        parsed = float(text)
    except ValueError:
        try:
            parsed = durations.parse_duration(text)
        except ValueError:
            parsed = math.nan
    if not 0 <= parsed < math.inf:
        raise typer.BadParameter(f"{text!r} is not a duration such as 500ms, 30s or 5m")
    return parsed


WatchTimeout = Annotated[
    float | None,
    typer.Option(parser=seconds, metavar="DURATION", help="When to stop watching. Default: never."),
]
