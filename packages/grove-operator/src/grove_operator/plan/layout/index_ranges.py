"""Writes replica indices as in `0-2,5`, so that a group of thousands of replicas keeps a small record of them."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from grove_operator.model.decoding.metadata import number


def format_ranges(indices: Iterable[int]) -> str:
    """Returns the text for ascending indices."""
    runs = (
        [index for _, index in run] for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0])
    )
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def parse_ranges(text: str, limit: int) -> Iterator[int]:
    """Yields the indices below `limit`. A part that cannot be read is skipped, since anybody may have edited it."""
    for first, _, last in (part.partition("-") for part in text.split(",")):
        yield from range(number(first, limit), min(limit, number(last or first) + 1))
