"""Tells when one named object may have changed. At rest it makes no request but its watch.

`GroveClient.watch` would lose changes here. An empty list yields nothing, so a deletion just before it would go
unseen. And it retries a broken watch in silence, where the certificates must be read again all the same.
"""

import threading
from collections.abc import Callable
from urllib.parse import urlencode

import structlog

from grove_api.errors import GroveError
from grove_webhook._cluster import Cluster

_SHORTEST_PAUSE = 0.5
_LONGEST_PAUSE = 10.0

_log = structlog.get_logger()


def follow(
    cluster: Cluster,
    collection: str,
    name: str,
    *,
    label: str | None = None,
    on_change: Callable[[], None],
    stopped: threading.Event,
) -> None:
    """Runs until `stopped`. Each failure counts as a change, so a watch that cannot work becomes a poll."""
    # RBAC grants a list or watch by name only to a request with this field selector.
    selectors = {"fieldSelector": f"metadata.name={name}"} | ({"labelSelector": label} if label else {})
    version, pause, reported = "", _SHORTEST_PAUSE, False
    while not stopped.is_set():
        try:
            if not version:
                listed = cluster.request("GET", f"{collection}?{urlencode(selectors)}")
                version = listed["metadata"]["resourceVersion"]
                on_change()
            parameters = selectors | {"resourceVersion": version, "allowWatchBookmarks": "true"}
            for event in cluster.watch(collection, parameters):
                if event["type"] == "ERROR":
                    version = ""
                    break
                version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    on_change()
            pause, reported = _SHORTEST_PAUSE, False
        except Exception as error:
            if not reported:
                problem = str(error) if isinstance(error, GroveError) else type(error).__name__
                _log.warning("cannot watch, polling instead", object=f"{collection}/{name}", problem=problem)
            version, pause, reported = "", min(2 * pause, _LONGEST_PAUSE), True
            on_change()
        stopped.wait(pause)
