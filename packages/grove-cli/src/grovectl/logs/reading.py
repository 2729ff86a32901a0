"""Logs as they are now: fetched several at a time, and printed one after the other."""

import sys
from collections import deque
from collections.abc import Mapping
from itertools import islice
from queue import Queue
from threading import Thread

from grove_api import CredentialsError, ForbiddenError, GroveClient, GroveError
from grovectl import output
from grovectl.logs.sources import Source

_AHEAD = 8
_BUFFERED_LINES = 10_000

_Lines = Queue[bytes | Exception | None]


def print_all(client: GroveClient, sources: list[Source], params: Mapping[str, object]) -> bool:
    """Whether all could be read."""
    unopened = ((source, _open(client, source, params)) for source in sources)
    opened, is_complete = deque(islice(unopened, _AHEAD)), True
    while opened:
        source, lines = opened.popleft()
        while isinstance(item := lines.get(), bytes):
            print(source.line(item))
        sys.stdout.flush()
        if item is not None:
            if concerns_all(item):
                raise item
            output.error(f"{source.title}: {item}")
            is_complete = False
        opened.extend(islice(unopened, 1))
    return is_complete


def concerns_all(error: Exception) -> bool:
    """Whether every other pod would only repeat it."""
    return isinstance(error, CredentialsError | ForbiddenError) or not isinstance(error, GroveError)


def _open(client: GroveClient, source: Source, params: Mapping[str, object]) -> _Lines:
    lines: _Lines = Queue(_BUFFERED_LINES)

    def read() -> None:
        try:
            for line in client.stream(source.path, params={**params, "container": source.container}):
                lines.put(line)
        except Exception as error:  # For the thread that prints, which would otherwise wait for ever.
            lines.put(error)
        else:
            lines.put(None)

    if source.pod["spec"].get("nodeName"):
        # A daemon, so that Ctrl-C and a closed pipe need not wait for a node that does not answer.
        Thread(target=read, daemon=True).start()
    else:  # The API server would answer with an empty log.
        lines.put(GroveError("it has no node yet: `grove why` says what it waits for"))
    return lines
