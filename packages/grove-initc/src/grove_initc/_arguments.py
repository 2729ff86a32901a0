"""The container's arguments: which PodCliques and scaling groups to wait for, and for how much of each."""

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

_MEMBER = r"[\w.-]+=[1-9][0-9]*"
_GROUP_NEED = re.compile(rf"[\w.-]+/{_MEMBER}(,{_MEMBER})*:[1-9][0-9]*")


class UsageError(ValueError):
    """The container's arguments, files or environment are not what the operator gives it."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would print plain text and exit, but the process may be the sandbox's rather than ours.
        raise UsageError(f"{message}; expected --podcliques=NAME:COUNT")


def parse_arguments(arguments: Sequence[str]) -> dict[str, int]:
    """Return how many Ready pods each named PodClique must have. For a repeated name, the last count wins.

    A key of the form `GROUP/MEMBER=PODS,...` asks for that many replicas of a scaling group instead.
    """
    parser = _Parser(
        prog="grove-initc",
        description="Wait until PodCliques and scaling groups have enough Ready pods, then exit 0.",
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
        help="a PodClique of this pod's gang, and how many of its pods must be Ready; may be repeated",
    )
    parser.add_argument(
        "--any-replicas",
        action="append",
        default=[],
        metavar="GROUP/MEMBER=PODS,...:COUNT",
        help="a PodCliqueScalingGroup, the Ready pods that a replica needs of these members, and how many of its "
        "replicas, in whatever gang, must have them; may be repeated",
    )
    given = parser.parse_args(arguments)
    cliques = (_need(value) for value in given.podcliques if value.strip())
    return dict([*cliques, *map(_group_need, given.any_replicas)])


def members_of(key: str) -> tuple[str, dict[str, int]]:
    """Split the key of a scaling group into the group's name, and the pods needed of each member."""
    group, _, members = key.partition("/")
    pairs = (member.split("=") for member in members.split(","))
    return group, {name: int(pods) for name, pods in pairs}


def is_group(key: str) -> bool:
    return "/" in key


def _group_need(value: str) -> tuple[str, int]:
    if not _GROUP_NEED.fullmatch(value):
        raise UsageError(
            f"--any-replicas={value}: expected GROUP/MEMBER=PODS,...:COUNT with numbers from 1 up, "
            "such as llm-0-model/leader=1,worker=3:2"
        )
    key, _, count = value.partition(":")
    return key, int(count)


def _need(value: str) -> tuple[str, int]:
    parts = [part.strip() for part in value.split(":")]
    if len(parts) != 2 or not parts[0] or is_group(parts[0]):
        raise UsageError(f"--podcliques={value}: expected NAME:COUNT, such as llm-0-leader:1")
    name, count = parts
    if not count.isdecimal() or int(count) < 1:
        raise UsageError(f"--podcliques={value}: the count must be a whole number, 1 or more")
    return name, int(count)
