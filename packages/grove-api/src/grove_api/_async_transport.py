"""HTTP with the API server under asyncio. aiohttp's errors become ours here."""

import asyncio
import math
import os
import ssl
from collections.abc import AsyncGenerator, Callable
from typing import Any

import aiohttp
from yarl import URL

from grove_api._protocol import BUSY, BUSY_RETRIES, Endpoint, Lines, Request
from grove_api.errors import CredentialsError, GroveError
from grove_api.kube.tls import accept_older_authorities

_FAILURES = (aiohttp.ClientError, OSError)


class AsyncTransport:
    """Sends requests with aiohttp.

    The credentials come from the blocking ApiClient, because the official async loader runs a credential
    plugin only once.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._configuration: Any = endpoint.api_client.configuration
        # The pool knows whether `no_proxy` exempts the server. Only a SOCKS pool has a `proxy_url`.
        pool = endpoint.api_client.rest_client.pool_manager
        if hasattr(pool, "proxy_url"):
            raise CredentialsError(
                "the async client cannot use a SOCKS proxy: use GroveClient, or an HTTP proxy"
            )
        self._proxy = self._configuration.proxy if pool.proxy else None
        self._session: aiohttp.ClientSession | None = None
        self._closed = False
        self._renewal = asyncio.Lock()
        self._tls: tuple[object, ssl.SSLContext] | None = None

    async def request(self, request: Request) -> dict[str, Any]:
        timeout = aiohttp.ClientTimeout(total=self._endpoint.seconds_for(request), ceil_threshold=math.inf)
        try:
            async with await self._send(request, timeout, streamed=False) as response:
                return self._endpoint.reply(request, response.status, response.reason, await response.read())
        except _FAILURES as error:
            raise self._failure(request, error) from error

    async def lines(
        self, request: Request, on_open: Callable[[], None] | None = None
    ) -> AsyncGenerator[bytes]:
        timeout = aiohttp.ClientTimeout(
            total=request.within, connect=self._endpoint.seconds_for(request), ceil_threshold=math.inf
        )
        lines = Lines()
        try:
            response = await self._send(request, timeout, streamed=True)
        except _FAILURES as error:
            raise self._failure(request, error) from error
        try:
            if response.status >= 300:
                raise self._endpoint.refusal(request, response.status, response.reason, await response.read())
            if on_open:
                on_open()
            while chunk := await response.content.readany():
                for line in lines.feed(chunk):
                    yield line
            for line in lines.rest():
                yield line
        except _FAILURES as error:
            raise self._endpoint.broken_off(request) from error
        finally:
            response.close()

    async def close(self) -> None:
        self._closed = True
        if self._session:
            await self._session.close()

    async def _send(
        self, request: Request, timeout: aiohttp.ClientTimeout, *, streamed: bool
    ) -> aiohttp.ClientResponse:
        url, payload = URL(self._endpoint.server + request.target(), encoded=True), request.payload()
        retries = BUSY_RETRIES
        while True:
            # Take turns, so that many requests with an expired token run the plugin only once.
            async with self._renewal:
                headers, tls = await asyncio.to_thread(self._credentials, request, streamed)
            name = self._configuration.tls_server_name or self._configuration.assert_hostname or None
            response = await self._open_session().request(
                request.method,
                url,
                data=payload,
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
                ssl=tls,
                server_hostname=name if url.scheme == "https" else None,
                proxy=self._proxy,
                proxy_headers=self._configuration.proxy_headers if self._proxy else None,
            )
            if response.status != BUSY or not retries:
                self._endpoint.warn(response.headers.getall("Warning", ()))
                return response
            retries -= 1
            response.close()
            pause = response.headers.get("Retry-After", "")
            await asyncio.sleep(int(pause) if pause.isdecimal() else 0)

    def _open_session(self) -> aiohttp.ClientSession:
        if self._closed:
            raise RuntimeError("the AsyncGroveClient is closed")
        if self._session is None:
            # Each watch holds a connection, so a limit would let them starve the other requests.
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                middlewares=[self._write_once],
            )
        return self._session

    async def _write_once(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        # aiohttp would repeat a DELETE whose answer was lost, which could hit a successor of the same name.
        try:
            return await send(request)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            if request.method == "GET" or isinstance(error, aiohttp.ClientConnectorError):
                raise
            raise self._endpoint.unreachable(error) from error

    def _credentials(self, request: Request, streamed: bool) -> tuple[dict[str, str], ssl.SSLContext]:
        headers = self._endpoint.headers(request, streamed=streamed)
        given = self._configuration
        try:
            # A certificate is rotated by naming another file, or in place.
            files = (given.ssl_ca_cert, given.cert_file, given.key_file)
            stamp = [(file, os.stat(file).st_mtime_ns) for file in files if file]  # noqa: PTH116
            if self._tls is None or self._tls[0] != stamp:
                authority = getattr(given, "ca_cert_data", None)
                context = ssl.create_default_context(cafile=given.ssl_ca_cert, cadata=authority)
                accept_older_authorities(context)
                context.check_hostname = bool(given.verify_ssl) and given.assert_hostname is not False
                context.verify_mode = ssl.CERT_REQUIRED if given.verify_ssl else ssl.CERT_NONE
                if given.cert_file:
                    context.load_cert_chain(given.cert_file, given.key_file)
                self._tls = stamp, context
        except OSError as error:
            raise self._endpoint.tls_failure(error) from error
        return headers, self._tls[1]

    def _failure(self, request: Request, error: Exception) -> GroveError:
        if isinstance(error, aiohttp.ClientSSLError):
            return self._endpoint.tls_failure(error.__cause__ or error)
        if isinstance(error, TimeoutError):
            return self._endpoint.silence(request)
        if isinstance(error, aiohttp.ClientConnectorError) and (number := error.errno or 0) > 0:
            return self._endpoint.unreachable(os.strerror(number))
        return self._endpoint.unreachable(error)
