"""Waiting for a condition instead of sleeping."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def eventually(fn: Callable[[], T], *, timeout: float = 30) -> T:
    """Poll `fn` until it neither fails an assertion nor returns a falsy value, and return its result.

    None counts as success, so that `fn` may consist of assertions alone.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        cause = None
        try:
            result = fn()
        except AssertionError as error:
            cause, failure = error, str(error)
        else:
            if result or result is None:
                return result
            failure = f"{getattr(fn, '__name__', fn)} returned {result!r}"
        if time.monotonic() >= deadline:
            raise AssertionError(f"still failing after {timeout:g} s: {failure}") from cause
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
