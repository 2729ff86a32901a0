"""Blocking HTTP with the API server. urllib3's errors become ours here."""

import copy
import time
from collections.abc import Callable, Generator
from typing import Any

import urllib3
from urllib3.connection import HTTPSConnection
from urllib3.util import create_urllib3_context, resolve_cert_reqs, resolve_ssl_version

from grove_api._protocol import BUSY, BUSY_RETRIES, Endpoint, Lines, Request
from grove_api.errors import GroveError
from grove_api.kube.tls import accept_older_authorities

_RETRIES = urllib3.Retry(
    # With a total, urllib3 also repeats a 413 or 503 that has a Retry-After.
    total=None,
    connect=0,
    read=False,
    other=0,
    status=BUSY_RETRIES,
    status_forcelist={BUSY},
    allowed_methods=None,
    raise_on_status=False,
)


class _Connection(HTTPSConnection):
    """Makes the TLS context that urllib3 would make, but one that accepts the CAs of older clusters.

    urllib3 loads the certificate files into the context at each connect. A shared context would therefore go on
    trusting a CA that has left its file, and threads would change it under each other.
    """

    def connect(self) -> None:
        if self.ssl_context is not None:
            return super().connect()
        self.ssl_context = create_urllib3_context(
            ssl_version=resolve_ssl_version(self.ssl_version),
            ssl_minimum_version=self.ssl_minimum_version,
            ssl_maximum_version=self.ssl_maximum_version,
            cert_reqs=resolve_cert_reqs(self.cert_reqs),
        )
        try:
            accept_older_authorities(self.ssl_context)
            if not (self.ca_certs or self.ca_cert_dir or self.ca_cert_data):
                self.ssl_context.load_default_certs()
            return super().connect()
        finally:
            self.ssl_context = None


def _own_pools(given: urllib3.PoolManager) -> urllib3.PoolManager:
    """Return a manager with the settings of `given`, whose connections are `_Connection`s.

    `given` may belong to the caller's ApiClient, so it is left as it is.
    """
    own = copy.copy(given)
    own.pools = type(given.pools)()
    # A SOCKS proxy has classes of its own, which ours must extend.
    pool: Any = given.pool_classes_by_scheme["https"]
    connection = type("HTTPSConnection", (_Connection, pool.ConnectionCls), {})
    own.pool_classes_by_scheme = given.pool_classes_by_scheme | {
        "https": type("HTTPSConnectionPool", (pool,), {"ConnectionCls": connection})
    }
    return own


class Transport:
    """Sends requests with an ApiClient's connection settings, since its own methods change between releases."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._pool = _own_pools(endpoint.api_client.rest_client.pool_manager)

    def request(self, request: Request) -> dict[str, Any]:
        timeout = urllib3.Timeout(total=self._endpoint.seconds_for(request))
        response = self._send(request, timeout, streamed=False)
        return self._endpoint.reply(request, response.status, response.reason, response.data)

    def lines(self, request: Request, on_open: Callable[[], None] | None = None) -> Generator[bytes]:
        started, lines = time.monotonic(), Lines()
        timeout = urllib3.Timeout(connect=self._endpoint.seconds_for(request), read=request.within)
        response = self._send(request, timeout, streamed=True)
        try:
            if response.status >= 300:
                raise self._endpoint.refusal(request, response.status, response.reason, response.data)
            if on_open:
                on_open()
            while True:
                # A socket's timeout starts anew with each read.
                if request.within and (socket := getattr(response.connection, "sock", None)):
                    socket.settimeout(max(started + request.within - time.monotonic(), 0.001))
                if not (chunk := response.read1(2**16)):
                    break
                yield from lines.feed(chunk)
            yield from lines.rest()
        except urllib3.exceptions.HTTPError as error:
            raise self._endpoint.broken_off(request) from error
        finally:
            response.close()
            response.release_conn()

    def close(self) -> None:
        self._pool.clear()

    def _send(
        self, request: Request, timeout: urllib3.Timeout, *, streamed: bool
    ) -> urllib3.BaseHTTPResponse:
        try:
            response = self._pool.request(
                request.method,
                self._endpoint.server + request.target(),
                body=request.payload(),
                headers=self._endpoint.headers(request, streamed=streamed),
                timeout=timeout,
                retries=_RETRIES,
                redirect=False,
                preload_content=not streamed,
            )
        except urllib3.exceptions.HTTPError as error:
            raise self._failure(request, getattr(error, "reason", None) or error) from error
        self._endpoint.warn(response.headers.getlist("Warning"))
        return response

    def _failure(self, request: Request, error: Exception) -> GroveError:
        if isinstance(error, urllib3.exceptions.SSLError):
            return self._endpoint.tls_failure(error.args[0] if error.args else error)
        if isinstance(error, urllib3.exceptions.NewConnectionError):
            return self._endpoint.unreachable(getattr(error.__cause__, "strerror", error))
        if isinstance(error, urllib3.exceptions.TimeoutError):
            return self._endpoint.silence(request)
        return self._endpoint.unreachable(error)
