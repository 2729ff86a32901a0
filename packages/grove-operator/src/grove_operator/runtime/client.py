"""Requests to the API server, as bytes in and bytes out.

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
from grove_operator.runtime.pacing import TokenBucket

_JSON = "application/json"
_MERGE_PATCH = "application/merge-patch+json"
_STRATEGIC_PATCH = "application/strategic-merge-patch+json"
_METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

_THROTTLED_RETRIES = 5
_LONGEST_RETRY_AFTER = 30
# Per kind. Each request in flight needs a TLS connection of its own, which is costly to open and to hold.
_MOST_IN_FLIGHT = 32
_TRANSPORT_ERRORS = (aiohttp.ClientError, OSError)


class _Body(aiohttp.BytesPayload):
    """A write's body, which goes out at most once and only while that is allowed.

    There are awaits between asking aiohttp for a request and its bytes leaving, and the process may be frozen
    in any of them. aiohttp also repeats a PUT or DELETE whose connection broke. Both are stopped here.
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
    """An async context manager. `name` is the field manager and the User-Agent.

    `qps` and `burst` apply to each kind separately. `timeout` is the server's time for one request; we wait
    half as long again, so that a write which we have given up on cannot land later.

    Writes raise NotLeader unless `may_write()` holds at the moment of sending.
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
            lambda: (TokenBucket(qps, burst), asyncio.Semaphore(_MOST_IN_FLIGHT))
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
        return await self._limited(resource, "GET", _path(resource, namespace, name), self._read_query)

    async def create(
        self, resource: APIResource, namespace: str, body: Mapping[str, Any], *, metadata_only: bool = False
    ) -> bytes:
        accept = _METADATA_ONLY if metadata_only else _JSON
        path = resource.path(namespace)
        return await self._limited(resource, "POST", path, self._write_query, body, accept=accept)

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
        """A JSON merge patch or, for built-in kinds only, a strategic one."""
        path = _path(resource, namespace, name, subresource)
        kind = _STRATEGIC_PATCH if strategic else _MERGE_PATCH
        return await self._limited(resource, "PATCH", path, self._write_query, body, content_type=kind)

    async def delete(
        self, resource: APIResource, namespace: str, name: str, *, uid: str, version: int | None = None
    ) -> None:
        """Raises Conflict if the name now belongs to another object. Dependents go in the background."""
        options = {
            "preconditions": {"uid": uid} | ({} if version is None else {"resourceVersion": str(version)}),
            "propagationPolicy": "Background",
        }
        path = _path(resource, namespace, name)
        await self._limited(resource, "DELETE", path, self._read_query, options, accept=_METADATA_ONLY)

    async def list_page(self, resource: APIResource, parameters: Mapping[str, str | int]) -> bytes:
        """One page of a list across all namespaces."""
        query = f"{self._read_query}&{urlencode(parameters)}"
        return await self._limited(resource, "GET", resource.path(), query)

    @asynccontextmanager
    async def watch(
        self, resource: APIResource, parameters: Mapping[str, str | int], *, silence: float
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Open a watch across all namespaces and give its body in pieces, cut anywhere.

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

    async def privileged(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, *, timeout: float
    ) -> bytes:
        """For the Lease: subject to neither the rate limit nor `may_write`. The caller keeps the deadline."""
        query = f"{_timeout_query(timeout)}&{urlencode({'fieldManager': self._name})}"
        return await self._read(await self._open(method, path, query, self._timeout, body))

    async def _limited(
        self,
        resource: APIResource,
        method: str,
        path: str,
        query: str,
        body: Mapping[str, Any] | None = None,
        *,
        content_type: str = _JSON,
        accept: str = _JSON,
    ) -> bytes:
        bucket, in_flight = self._limits[resource]
        if wait := bucket.reserve(time.monotonic()):
            await asyncio.sleep(wait)
        async with in_flight:
            return await self._read(
                await self._open(method, path, query, self._timeout, body, content_type, accept, guarded=True)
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
    ) -> aiohttp.ClientResponse:
        """A successful response with its body still to be read."""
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
            refusal = await self._read(response)
            if response.status == 401 and not refreshed:
                refreshed = True
                await self._credentials.refresh(identity)
            elif response.status == 429 and throttled < _THROTTLED_RETRIES:
                throttled += 1
                after = response.headers.get("Retry-After", "")
                await asyncio.sleep(min(int(after), _LONGEST_RETRY_AFTER) if after.isdecimal() else 1)
            else:
                raise api_error(refusal, response.status)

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
