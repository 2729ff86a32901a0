"""Prints the logs as they are now, fetching several at a time."""

import sys
from collections import deque
from collections.abc import Mapping
from itertools import islice
from queue import Queue
from threading import Thread

from grove_api import CredentialsError, ForbiddenError, GroveError
from grovectl import output
from grovectl.cluster import Cluster
from grovectl.commands.logs.selection import Container

_LOGS_READ_AHEAD = 8
BUFFERED_LINES = 10_000

Params = Mapping[str, object]
_Lines = Queue[bytes | Exception | None]
"""The lines of one log, followed by None or by the error that ended it."""


def print_logs(cluster: Cluster, containers: list[Container], params: Params) -> bool:
    """Print each container's log in turn, and say whether all could be read."""
    unopened = ((container, _open_log(cluster, container, params)) for container in containers)
    opened, is_complete = deque(islice(unopened, _LOGS_READ_AHEAD)), True
    while opened:
        container, lines = opened.popleft()
        while isinstance(item := lines.get(), bytes):
            print(container.format_line(item))
        sys.stdout.flush()
        if item is not None:
            if affects_every_pod(item):
                raise item
            output.error(f"{container.title}: {item}")
            is_complete = False
        opened.extend(islice(unopened, 1))
    return is_complete


def _open_log(cluster: Cluster, container: Container, params: Params) -> _Lines:
    lines: _Lines = Queue(BUFFERED_LINES)

    def read() -> None:
        try:
            for line in cluster.client.stream(
                container.log_path, params={**params, "container": container.name}
            ):
                lines.put(line)
        except Exception as error:  # The thread that prints would otherwise wait for ever.
            lines.put(error)
        else:
            lines.put(None)

    if container.pod["spec"].get("nodeName"):
        # The thread is a daemon, so that Ctrl-C and a closed pipe need not wait for a node that does not answer.
        Thread(target=read, daemon=True).start()
    else:  # The API server would answer with an empty log.
        lines.put(GroveError("it has no node yet: `grove why` says what it waits for"))
    return lines


def affects_every_pod(error: Exception) -> bool:
    """Say whether reading any other pod's log would only repeat this error."""
    return isinstance(error, CredentialsError | ForbiddenError) or not isinstance(error, GroveError)
