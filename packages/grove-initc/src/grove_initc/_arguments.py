"""The container's arguments: which PodCliques to wait for, and for how many pods of each."""

import argparse
from collections.abc import Sequence
from typing import NoReturn


class UsageError(ValueError):
    """The container's arguments, files or environment are not what the operator gives it."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would print plain text and exit, but the process may be the sandbox's rather than ours.
        raise UsageError(f"{message}; expected --podcliques=NAME:COUNT")


def parse_arguments(arguments: Sequence[str]) -> dict[str, int]:
    """Return how many Ready pods each named PodClique must have. For a repeated name, the last count wins."""
    parser = _Parser(
        prog="grove-initc",
        description="Wait until PodCliques of this pod's gang have enough Ready pods, then exit 0.",
        allow_abbrev=False,
        # To find the terminal's width, argparse would load shutil and two compression libraries.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=100),
    )
    parser.add_argument(
        "-p",
        "--podcliques",
        action="append",
        default=[],
        metavar="NAME:COUNT",
        help="a PodClique and how many of its pods must be Ready; may be repeated",
    )
    return dict(_need(value) for value in parser.parse_args(arguments).podcliques if value.strip())


def _need(value: str) -> tuple[str, int]:
    parts = [part.strip() for part in value.split(":")]
    if len(parts) != 2 or not parts[0]:
        raise UsageError(f"--podcliques={value}: expected NAME:COUNT, such as llm-0-leader:1")
    name, count = parts
    if not count.isdecimal() or int(count) < 1:
        raise UsageError(f"--podcliques={value}: the count must be a whole number, 1 or more")
    return name, int(count)
