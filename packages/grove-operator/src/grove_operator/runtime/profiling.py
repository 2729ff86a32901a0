"""The `/debug/pprof/` routes, which show the stack of each task and a CPU profile."""

import asyncio
import cProfile
import io
import pstats
from collections.abc import Iterator
from typing import Any

from aiohttp import web

_INDEX = (
    "/debug/pprof/tasks    the stack of each task\n/debug/pprof/profile?seconds=30    where CPU time goes\n"
)
_MAX_PROFILE_SECONDS = 300
_ROWS = 80


def profiling_routes() -> list[web.RouteDef]:
    busy = asyncio.Lock()

    async def index(request: web.Request) -> web.Response:
        return web.Response(text=_INDEX)

    async def tasks(request: web.Request) -> web.Response:
        stacks = (f"{task.get_name()}\n{''.join(_frames(task.get_coro()))}" for task in asyncio.all_tasks())
        return web.Response(text="\n".join(sorted(stacks)))

    async def profile(request: web.Request) -> web.Response:
        seconds = request.query.get("seconds", "30")
        if not (
            seconds.isascii()
            and seconds.isdigit()
            and len(seconds) < 4
            and 0 < int(seconds) <= _MAX_PROFILE_SECONDS
        ):
            raise web.HTTPBadRequest(
                text=f"seconds must be a whole number from 1 to {_MAX_PROFILE_SECONDS}\n"
            )
        if busy.locked():
            raise web.HTTPConflict(text="another profile is being taken; try again when it has ended\n")
        async with busy:
            with cProfile.Profile() as profiler:
                await asyncio.sleep(int(seconds))
        text = io.StringIO()
        pstats.Stats(profiler, stream=text).sort_stats("tottime").print_stats(_ROWS)
        return web.Response(text=text.getvalue())

    return [
        web.get("/debug/pprof/", index),
        web.get("/debug/pprof/tasks", tasks),
        web.get("/debug/pprof/profile", profile),
    ]


def _frames(coroutine: Any) -> Iterator[str]:
    """Yields a line for each frame by following what each coroutine awaits. `Task.get_stack` has only the first."""
    while frame := getattr(coroutine, "cr_frame", None):
        yield f"  {frame.f_code.co_qualname} ({frame.f_code.co_filename}:{frame.f_lineno})\n"
        coroutine = coroutine.cr_await
