"""Lists and watches pods. This is all of the waiter's I/O with the API server."""

import json
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from os import PathLike
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

# A page is the largest thing that the process ever holds.
_PAGE_SIZE = 20
_CONNECT_SECONDS = 10
_LIST_SECONDS = 60


class Cluster(NamedTuple):
    """How to reach an API server. The CA and the token are read for each request, so both may rotate."""

    server: str
    """The API server's URL, such as `https://10.96.0.1:443`."""
    ca_file: str | PathLike[str]
    token: Callable[[], str]


class ReadError(Exception):
    """Pods could not be read this time."""


class Unreachable(ReadError):
    """No connection to the API server could be made."""


class Expired(ReadError):
    """The API server no longer has the history that was asked for."""


class Pods:
    """The pods of a namespace that match a selector. One thread reads; any thread may `close`."""

    def __init__(self, cluster: Cluster, *, namespace: str, selector: str) -> None:
        self._cluster = cluster
        self._server = urlsplit(cluster.server)
        self._path = f"{self._server.path.rstrip('/')}/api/v1/namespaces/{quote(namespace, safe='')}/pods"
        self._selector = selector
        self._socket: socket.socket | None = None
        self._closed = False

    def list(self, observe: Callable[[dict[str, Any]], None]) -> str:
        """Call `observe` with each pod of one consistent list, and return the resourceVersion to watch from."""
        query = {"limit": str(_PAGE_SIZE)}
        while True:
            with self._get(query, silence=_LIST_SECONDS) as response:
                page = _decode(response.read())
            for pod in page["items"] or ():
                observe(pod)
            if not page["metadata"].get("continue"):
                return str(page["metadata"]["resourceVersion"])
            query["continue"] = page["metadata"]["continue"]

    def watch(self, version: str, *, seconds: int) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield the type and pod of each event after `version`, until the server ends the watch in `seconds`."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": version,
            "timeoutSeconds": str(seconds),
        }
        # A live server at least ends the watch by the deadline. A longer silence means a dead connection.
        with self._get(query, silence=seconds * 1.5) as response:
            for line in response:
                event = _decode(line)
                if event["type"] == "ERROR":
                    raise _refusal(event["object"].get("code"), event["object"].get("message", ""))
                yield event["type"], event["object"]

    def close(self) -> None:
        """End the request under way, and fail any later one."""
        self._closed = True
        if (current := self._socket) is not None:
            # Shut down only the descriptor. SSLSocket.shutdown would drop TLS state that the reading thread
            # uses.
            with suppress(OSError):
                socket.socket.shutdown(current, socket.SHUT_RDWR)

    @contextmanager
    def _get(self, query: dict[str, str], *, silence: float) -> Iterator[HTTPResponse]:
        try:
            with closing(self._connect()) as connection:
                # Store the socket, then check the flag. `close` does the reverse, so one thread always sees
                # the other.
                self._socket = connection.sock
                if self._closed:
                    raise ReadError("the wait was cancelled")
                connection.sock.settimeout(silence)
                headers = {
                    "Accept": "application/json",
                    "Authorization": f"Bearer {self._token()}",
                    "User-Agent": "grove-initc",
                }
                target = f"{self._path}?{urlencode({'labelSelector': self._selector, **query})}"
                connection.request("GET", target, headers=headers)
                with connection.getresponse() as response:
                    if response.status != HTTPStatus.OK:
                        raise _refusal(response.status, _message(response))
                    yield response
        except TimeoutError as error:
            raise ReadError(f"{self._cluster.server} did not answer in time") from error
        except (OSError, HTTPException, ValueError) as error:
            raise ReadError(f"{self._cluster.server}: {error}") from error

    def _connect(self) -> HTTPSConnection:
        # From Python 3.13, create_default_context refuses the CAs that many clusters have.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self._cluster.ca_file)
        connection = HTTPSConnection(self._server.netloc, timeout=_CONNECT_SECONDS, context=context)
        try:
            connection.connect()
        except ssl.SSLCertVerificationError:
            raise
        except OSError as error:
            raise Unreachable(f"{self._cluster.server}: {error}") from error
        return connection

    def _token(self) -> str:
        token = self._cluster.token().strip()
        # http.client would quote a malformed header in its error, and so in our log.
        if not token or not token.isprintable():
            raise ReadError("the service account token is empty or malformed; check the pod's token Secret")
        return token


def _decode(document: bytes) -> Any:
    return json.loads(document, object_hook=_without_bulk)


def _without_bulk(value: dict[str, Any]) -> dict[str, Any]:
    """Free the large parts of each pod as it is parsed, so that a page of them never adds up."""
    if isinstance(spec := value.get("spec"), dict):
        value["spec"] = {"readinessGates": spec.get("readinessGates", ())}
    for key in ("managedFields", "annotations", "containerStatuses", "initContainerStatuses"):
        value.pop(key, None)
    return value


def _message(response: HTTPResponse) -> str:
    """Return the message of a Status body, or the HTTP reason if a proxy answered with something else."""
    try:
        return str(json.loads(response.read(65536))["message"])
    except (ValueError, KeyError, TypeError):
        return response.reason


def _refusal(code: int | None, message: str) -> ReadError:
    if code == HTTPStatus.GONE:
        return Expired(message)
    if code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        message += "; check the token Secret, Role and RoleBinding of the pod's PodCliqueSet"
    return ReadError(f"the API server answered {code}: {message}")
