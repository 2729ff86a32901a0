"""The HTTP client for the API server. It returns raw bytes, so that callers decode only what they read.

A request is repeated only when the server has said that it did nothing: once after a 401, with fresh
credentials, and a few times after a 429. Any other failure goes to the caller.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, Self
from urllib.parse import quote, urlencode

import aiohttp
import msgspec
from aiohttp.abc import AbstractStreamWriter
from yarl import URL

from grove_api.kube.resource import APIResource
from grove_operator.runtime import metrics
from grove_operator.runtime.credentials import Credentials, Identity
from grove_operator.runtime.errors import NotLeader, Unreachable, api_error
from grove_operator.runtime.rate_limiter import TokenBucket

_JSON = "application/json"
_MERGE_PATCH = "application/merge-patch+json"
_STRATEGIC_PATCH = "application/strategic-merge-patch+json"
_METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

_MAX_RETRIES_AFTER_429 = 5
_MAX_RETRY_AFTER_SECONDS = 30
# Each request in flight needs a TLS connection of its own. This bounds the open files and their buffers when the API
# server stalls, however high `concurrentSyncs` is. The benchmarks stay below it.
_MAX_IN_FLIGHT_PER_KIND = 32
_TRANSPORT_ERRORS = (aiohttp.ClientError, OSError)


class _Body(aiohttp.BytesPayload):
    """The body of a write. It is sent at most once, and only if `allowed()` is still true at that moment.

    aiohttp awaits several times before a request's bytes leave, and the process may be frozen and lose the Lease
    at any of them. aiohttp also repeats a PUT or DELETE whose connection broke, which may apply it twice.
    """

    def __init__(self, content: bytes, content_type: str, allowed: Callable[[], bool]) -> None:
        super().__init__(content, content_type=content_type)
        self.allowed = allowed
        self.sent = False

    async def write(self, writer: AbstractStreamWriter) -> None:
        if self.sent or not self.allowed():
            raise ConnectionAbortedError("the connection was lost")
        self.sent = True
        await super().write(writer)

    async def write_with_length(self, writer: AbstractStreamWriter, content_length: int | None) -> None:
        await self.write(writer)


def _always() -> bool:
    return True


class Client:
    """A connection pool to one API server, for use in `async with`.

    `name` is the field manager and the User-Agent. `qps` and `burst` limit the requests for each kind separately.
    `timeout` is the time that the server may spend on one request. The client waits half as long again, so that a
    write which the client has given up on cannot take effect later.

    A write raises NotLeader unless `may_write()` is true at the moment of sending.
    """

    def __init__(
        self, credentials: Credentials, *, name: str, qps: float, burst: int, timeout: float = 30
    ) -> None:
        self.may_write: Callable[[], bool] = _always
        self._credentials = credentials
        self._name = name
        self._timeout = aiohttp.ClientTimeout(total=timeout * 1.5, connect=timeout / 3)
        self._read_query = _timeout_query(timeout)
        self._write_query = f"{self._read_query}&{urlencode({'fieldManager': name})}"
        self._limits: dict[APIResource, tuple[TokenBucket, asyncio.Semaphore]] = defaultdict(
            lambda: (TokenBucket(qps, burst), asyncio.Semaphore(_MAX_IN_FLIGHT_PER_KIND))
        )

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            # No shared limit, or a watch or the Lease could wait for a connection behind a thousand writes.
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": self._name, "Accept-Encoding": "identity"},
        )
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session.close()

    async def get(self, resource: APIResource, namespace: str, name: str) -> bytes:
        return await self._request(resource, "GET", _path(resource, namespace, name), self._read_query)

    async def create(
        self, resource: APIResource, namespace: str, body: Mapping[str, Any], *, metadata_only: bool = False
    ) -> bytes:
        accept = _METADATA_ONLY if metadata_only else _JSON
        path = resource.path(namespace)
        return await self._request(resource, "POST", path, self._write_query, body, accept=accept)

    async def patch(
        self,
        resource: APIResource,
        namespace: str,
        name: str,
        body: Mapping[str, Any],
        *,
        subresource: str = "",
        strategic: bool = False,
    ) -> bytes:
        """Sends a JSON merge patch, or with `strategic` a strategic merge patch, which only built-in kinds take."""
        path = _path(resource, namespace, name, subresource)
        kind = _STRATEGIC_PATCH if strategic else _MERGE_PATCH
        return await self._request(resource, "PATCH", path, self._write_query, body, content_type=kind)

    async def delete(
        self, resource: APIResource, namespace: str, name: str, *, uid: str, version: int | None = None
    ) -> None:
        """Deletes an object, and its dependents in the background. Raises Conflict if `uid` or `version` differs."""
        options = {
            "preconditions": {"uid": uid} | ({} if version is None else {"resourceVersion": str(version)}),
            "propagationPolicy": "Background",
        }
        path = _path(resource, namespace, name)
        # The caller has to decide again after a refusal, since its reason for the delete may have passed.
        await self._request(
            resource, "DELETE", path, self._read_query, options, accept=_METADATA_ONLY, retries_after_429=0
        )

    async def evict(self, resource: APIResource, namespace: str, name: str, *, uid: str) -> None:
        """Evicts a pod. Raises an ApiError with the code 429 if its disruption budget does not allow that now."""
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": name, "namespace": namespace},
            "deleteOptions": {"preconditions": {"uid": uid}},
        }
        path = _path(resource, namespace, name, "eviction")
        # The caller has to decide again after a refusal, since its reason for the eviction may have passed.
        await self._request(resource, "POST", path, self._read_query, eviction, retries_after_429=0)

    async def dry_run_create(self, resource: APIResource, namespace: str, body: Mapping[str, Any]) -> bytes:
        """Has the API server admit and validate an object without storing it, and returns what it would store."""
        query = f"{self._write_query}&dryRun=All"
        return await self._request(resource, "POST", resource.path(namespace), query, body)

    async def list_page(self, resource: APIResource, parameters: Mapping[str, str | int]) -> bytes:
        """Returns one page of a list across all namespaces."""
        query = f"{self._read_query}&{urlencode(parameters)}"
        return await self._request(resource, "GET", resource.path(), query)

    @asynccontextmanager
    async def watch(
        self, resource: APIResource, parameters: Mapping[str, str | int], *, silence: float
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Opens a watch across all namespaces, and yields its body in chunks that may end in the middle of a line.

        Reading raises Unreachable after `silence` seconds without a byte.
        """
        timeout = aiohttp.ClientTimeout(connect=self._timeout.connect, sock_read=silence)
        response = await self._open("GET", resource.path(), f"watch=true&{urlencode(parameters)}", timeout)
        try:
            yield response.content.iter_any()
        except _TRANSPORT_ERRORS as error:
            raise self._unreachable("watch", resource.path(), error, ambiguous=False) from error
        finally:
            response.close()

    async def lease_request(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, *, timeout: float
    ) -> bytes:
        """Sends a request past the rate limit and `may_write`, as leader election must.

        `timeout` is only passed on to the server. The caller enforces its own deadline.
        """
        query = f"{_timeout_query(timeout)}&{urlencode({'fieldManager': self._name})}"
        return await self._read(await self._open(method, path, query, self._timeout, body))

    async def _request(
        self,
        resource: APIResource,
        method: str,
        path: str,
        query: str,
        body: Mapping[str, Any] | None = None,
        *,
        content_type: str = _JSON,
        accept: str = _JSON,
        retries_after_429: int = _MAX_RETRIES_AFTER_429,
    ) -> bytes:
        bucket, in_flight = self._limits[resource]
        if wait := bucket.reserve(time.monotonic()):
            await asyncio.sleep(wait)
        async with in_flight:
            return await self._read(
                await self._open(
                    method,
                    path,
                    query,
                    self._timeout,
                    body,
                    content_type,
                    accept,
                    guarded=True,
                    retries_after_429=retries_after_429,
                )
            )

    async def _open(
        self,
        method: str,
        path: str,
        query: str,
        timeout: aiohttp.ClientTimeout,
        body: Mapping[str, Any] | None = None,
        content_type: str = _JSON,
        accept: str = _JSON,
        *,
        guarded: bool = False,
        retries_after_429: int = _MAX_RETRIES_AFTER_429,
    ) -> aiohttp.ClientResponse:
        """Sends a request, and returns the successful response with its body still unread."""
        url = URL(f"{self._credentials.server}{quote(path)}?{query}", encoded=True)
        content = None if body is None else msgspec.json.encode(body)
        allowed = (lambda: self.may_write()) if guarded else _always
        refreshed, throttled = False, 0
        while True:
            identity = self._credentials.identity()
            payload = None if content is None else _Body(content, content_type, allowed)
            response = await self._send(method, url, identity, timeout, payload, accept)
            if response.status < 300:
                return response
            error_body = await self._read(response)
            if response.status == 401 and not refreshed:
                refreshed = True
                await self._credentials.refresh(identity)
            elif response.status == 429 and throttled < retries_after_429:
                throttled += 1
                after = response.headers.get("Retry-After", "")
                await asyncio.sleep(min(int(after), _MAX_RETRY_AFTER_SECONDS) if after.isdecimal() else 1)
            else:
                raise api_error(error_body, response.status)

    async def _send(
        self,
        method: str,
        url: URL,
        identity: Identity,
        timeout: aiohttp.ClientTimeout,
        body: _Body | None,
        accept: str,
    ) -> aiohttp.ClientResponse:
        if body is not None and not body.allowed():
            raise NotLeader(f"{method} {url.path} was not sent: this process does not lead")
        headers = {"Accept": accept}
        if identity.authorization:
            headers["Authorization"] = identity.authorization
        try:
            response = await self._session.request(
                method,
                url,
                data=body,
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
                ssl=identity.tls,
                proxy=self._credentials.proxy,
                server_hostname=self._credentials.server_name,
            )
        except _TRANSPORT_ERRORS as error:
            if body is not None and not body.sent and not body.allowed():
                raise NotLeader(f"{method} {url.path} was not sent: this process no longer leads") from None
            metrics.REQUESTS.labels(method, "<error>").inc()
            raise self._unreachable(method, url.path, error, ambiguous=bool(body and body.sent)) from error
        metrics.REQUESTS.labels(method, response.status).inc()
        return response

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        try:
            return await response.read()
        except _TRANSPORT_ERRORS as error:
            method = response.method
            raise self._unreachable(method, response.url.path, error, ambiguous=method != "GET") from error

    def _unreachable(self, verb: str, path: str, error: Exception, *, ambiguous: bool) -> Unreachable:
        cause = "no answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
        return Unreachable(f"{verb} {self._credentials.server}{path}: {cause}", ambiguous=ambiguous)


def _path(resource: APIResource, namespace: str, name: str, subresource: str = "") -> str:
    if not name:
        raise ValueError(f"a {resource.kind} needs a name: without one the request would address them all")
    return resource.path(namespace, name, subresource)


def _timeout_query(seconds: float) -> str:
    return f"timeout={math.ceil(seconds * 1000)}ms"
