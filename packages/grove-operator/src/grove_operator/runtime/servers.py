"""The HTTP servers for health probes, metrics and profiles. None depends on leadership or on the API server."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from aiohttp import web
from prometheus_client import generate_latest

from grove_operator.runtime.profiling import profiling_routes


class ListenError(Exception):
    """An address cannot be listened on."""


def serve_health(host: str, port: int) -> AbstractAsyncContextManager[None]:
    """Serves `/healthz` and `/readyz` while the context lasts. An empty `host` means all interfaces."""
    return _serve("health probes", host, port, [web.get("/healthz", _ok), web.get("/readyz", _ok)])


def serve_metrics(host: str, port: int) -> AbstractAsyncContextManager[None]:
    """Serves `/metrics` while the context lasts. An empty `host` means all interfaces."""
    return _serve("metrics", host, port, [web.get("/metrics", _metrics)])


def serve_profiling(host: str, port: int) -> AbstractAsyncContextManager[None]:
    """Serves `/debug/pprof/` while the context lasts. An empty `host` means all interfaces."""
    return _serve("profiles", host, port, profiling_routes())


@asynccontextmanager
async def _serve(purpose: str, host: str, port: int, routes: list[web.RouteDef]) -> AsyncIterator[None]:
    application = web.Application()
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host or None, port).start()
        except OSError as error:
            raise ListenError(
                f"cannot serve {purpose} on {host}:{port}: {error}. Free that address or configure another."
            ) from error
        yield
    finally:
        await runner.cleanup()


async def _ok(request: web.Request) -> web.Response:
    return web.Response(text="ok")


async def _metrics(request: web.Request) -> web.Response:
    return web.Response(
        body=generate_latest(), headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    )
