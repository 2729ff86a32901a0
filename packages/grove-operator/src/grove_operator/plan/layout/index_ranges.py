"""Writes replica indices as in `0-2,5`, so that a group of thousands of replicas keeps a small record of them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count, filterfalse, groupby, islice
from typing import cast

from grove_operator.model.decoding.metadata import number

_HIGHEST_INDEX = 2**31
_MOST_SET_REPLICAS = 2**20


class SortedIndices(tuple[int, ...]):
    """Ascending indices, in which a lookup takes no longer for thousands than in a `range`."""

    __slots__ = ()

    def __contains__(self, index: object) -> bool:
        position = bisect_left(self, cast(int, index))
        return position < len(self) and self[position] == index


@lru_cache(maxsize=256)
def recorded_indices(text: str, size: int) -> SortedIndices:
    """Returns `size` indices: the lowest of those that `text` lists, and then the lowest free ones."""
    listed = set(islice(parse_ranges(text, _HIGHEST_INDEX), size))
    free = islice(filterfalse(listed.__contains__, count()), size - len(listed))
    return SortedIndices(sorted((*listed, *free)))


@lru_cache(maxsize=256)
def index_set(text: str) -> frozenset[int]:
    """Returns the replicas of a set that `text` lists."""
    return frozenset(parse_ranges(text, _MOST_SET_REPLICAS))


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
