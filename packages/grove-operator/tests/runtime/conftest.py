"""A client of the real control plane, behind a proxy on loopback that can misbehave."""

import asyncio
import contextlib
import time
from dataclasses import dataclass

import aiohttp
import pytest
from aiohttp import web

from grove_operator.runtime.client import Client
from grove_operator.runtime.credentials import Credentials, load_credentials


@dataclass
class Seen:
    method: str
    path: str
    query: dict[str, str]

    @property
    def verb(self):
        if self.method != "GET":
            return self.method
        if "watch" in self.query:
            return "watch"
        return "continue" if "continue" in self.query else "list" if "limit" in self.query else "GET"


class Proxy:
    """Forwards every request to the API server, unless a fault is waiting for its verb."""

    def __init__(self, upstream, session):
        self.url = ""
        self.seen = []
        self._upstream = upstream
        self._session = session
        self._faults = {}
        self._watches = {}

    def count(self, verb):
        return sum(request.verb == verb for request in self.seen)

    def refuse(self, verb, status, *, times=1, retry_after=None):
        async def fault(request):
            headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
            return web.Response(status=status, text="refused by the proxy", headers=headers)

        self._faults.setdefault(verb, []).extend([fault] * times)

    def lose_reply(self, verb):
        async def fault(request):
            async with await self._send(request) as reply:
                await reply.read()
            request.transport.abort()
            return web.Response()

        self._faults.setdefault(verb, []).append(fault)

    def hold(self, verb, **query):
        """Keep the next such request until the returned event is set, then forward it with `query`."""
        release = asyncio.Event()

        async def fault(request):
            await release.wait()
            return await self._forward(request, query)

        self._faults.setdefault(verb, []).append(fault)
        return release

    def mend(self):
        self._faults.clear()

    def drop_watches(self):
        for transport in self._watches:
            transport.abort()

    def stall_watches(self):
        for flowing in self._watches.values():
            flowing.clear()

    async def handle(self, request):
        seen = Seen(request.method, request.path, dict(request.query))
        await request.read()
        self.seen.append(seen)
        faults = self._faults.get(seen.verb)
        return await (faults.pop(0)(request) if faults else self._forward(request))

    async def _send(self, request, query=None):
        passed = ("Accept", "Authorization", "Content-Type", "User-Agent")
        return await self._session.request(
            request.method,
            self._upstream.server + request.path,
            params={**request.query, **(query or {})},
            data=await request.read() or None,
            headers={name: request.headers[name] for name in passed if name in request.headers},
            ssl=self._upstream.identity().tls,
        )

    async def _forward(self, request, query=None):
        transport, flowing = request.transport, asyncio.Event()
        flowing.set()
        if "watch" in request.query:
            self._watches[transport] = flowing
        try:
            async with await self._send(request, query) as reply:
                response = web.StreamResponse(status=reply.status)
                await response.prepare(request)
                async for piece in reply.content.iter_any():
                    await flowing.wait()
                    await response.write(piece)
                await flowing.wait()
                return response
        finally:
            self._watches.pop(transport, None)


@pytest.fixture
def credentials(control_plane, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.kubeconfig))
    return load_credentials(tmp_path)


@pytest.fixture
def namespace(control_plane):
    with control_plane.namespace() as name:
        yield name


@pytest.fixture
async def proxy(credentials):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        proxy = Proxy(credentials, session)
        runner = web.ServerRunner(web.Server(proxy.handle, handler_cancellation=True), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        proxy.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        yield proxy
        await runner.cleanup()


@pytest.fixture
async def connect(proxy, credentials):
    """Opens a client through the proxy."""
    async with contextlib.AsyncExitStack() as clients:

        async def connect(*, qps=1000, burst=1000, **options):
            proxied = Credentials(proxy.url, credentials.identity, namespace="default")
            client = Client(proxied, name="tester", qps=qps, burst=burst, **options)
            return await clients.enter_async_context(client)

        yield connect


@pytest.fixture
async def client(connect):
    return await connect()


@pytest.fixture
async def spawn():
    """Starts a task that ends with the test. Ask for it last, so that it ends before what it uses."""
    tasks = []

    def spawn(coroutine):
        tasks.append(asyncio.create_task(coroutine))
        return tasks[-1]

    yield spawn
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@pytest.fixture
def until():
    """Waits for a condition while the loop goes on."""

    async def until(condition):
        __tracebackhide__ = True
        deadline = time.monotonic() + 20
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            await asyncio.sleep(0.005)
        return result

    return until
