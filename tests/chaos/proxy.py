"""A proxy on loopback between operators and the API server, which can be told to misbehave."""

import asyncio
import threading
import time
from contextlib import contextmanager, suppress
from random import Random
from typing import NamedTuple

import aiohttp
from aiohttp import web

_FORWARDED = ("Accept", "Content-Type", "User-Agent")


class Call(NamedTuple):
    at: float
    caller: str
    method: str
    path: str


def _status(code, reason):
    return {
        "kind": "Status",
        "apiVersion": "v1",
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": reason,
    }


class Proxy:
    def __init__(self, server, token):
        self.calls = []
        """All that it was asked, but for watches and the Lease."""
        self.callers = {}
        """By the tokens that it accepts."""
        self.fault, self.injected = None, 0
        self.random = Random(0)
        self._server, self._token = server, token
        self._watches = set()
        self._loop = asyncio.new_event_loop()

    @contextmanager
    def serving(self):
        thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        thread.start()
        runner = self._call(self._start())
        try:
            yield self
        finally:
            self.drop_watches()
            self._call(runner.cleanup())
            self._call(self._session.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join()

    def drop_watches(self):
        async def drop():
            for transport in list(self._watches):
                transport.abort()

        self._call(drop())

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _start(self):
        connector = aiohttp.TCPConnector(ssl=self._server.trust, limit=0)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        return runner

    def _strikes(self, fault, chance):
        strikes = self.fault == fault and self.random.random() < chance
        self.injected += strikes
        return strikes

    async def _handle(self, request):
        caller = self.callers.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if caller is None:
            self.injected += 1
            return web.json_response(_status(401, "Unauthorized"), status=401)
        is_watch, is_lease = "watch" in request.query, "/leases" in request.path
        if not is_watch and not is_lease:
            self.calls.append(Call(time.monotonic(), caller, request.method, request.path))
        if is_watch and self._strikes("expired", 0.8):
            return web.json_response({"type": "ERROR", "object": _status(410, "Expired")})
        if not is_lease and self._strikes("throttled", 0.5):
            return web.json_response(
                _status(429, "TooManyRequests"), status=429, headers={"Retry-After": "1"}
            )
        if not is_lease and self._strikes("errors", 0.4):
            code = self.random.choice((500, 503, 504))
            return web.json_response(_status(code, "InternalError"), status=code)
        try:
            return await self._forward(request, is_watch, is_lease)
        except (aiohttp.ClientError, ConnectionError):
            return self._hang_up(request)

    async def _forward(self, request, is_watch, is_lease):
        headers = {key: request.headers[key] for key in _FORWARDED if key in request.headers}
        headers["Authorization"] = f"Bearer {self._token}"
        url, body = self._server.url + request.raw_path, await request.read()
        async with self._session.request(request.method, url, headers=headers, data=body or None) as answer:
            passed = {
                key: answer.headers[key] for key in ("Content-Type", "Retry-After") if key in answer.headers
            }
            if not is_watch:
                content = await answer.read()
                if request.method != "GET" and not is_lease and self._strikes("lost replies", 0.4):
                    return self._hang_up(request)
                return web.Response(body=content, status=answer.status, headers=passed)
            stream = web.StreamResponse(status=answer.status, headers=passed)
            await stream.prepare(request)
            self._watches.add(transport := request.transport)
            try:
                async for chunk in answer.content.iter_any():
                    while self._strikes("stalled", 1):  # noqa: ASYNC110  # Another thread ends it.
                        await asyncio.sleep(0.05)
                    await stream.write(chunk)
            finally:
                self._watches.discard(transport)
            return stream

    @staticmethod
    def _hang_up(request):
        with suppress(AttributeError):
            request.transport.abort()
        return web.Response(status=502)
