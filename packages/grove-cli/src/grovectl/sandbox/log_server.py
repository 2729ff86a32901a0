"""Serves a kubelet's `/containerLogs` route, through which the API server answers `kubectl logs`.

A simulated container's log is derived from its pod's status, so nothing is stored.
"""

import logging
import ssl
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from aiohttp import web

from grove_api import AsyncGroveClient, GroveError, NotFoundError
from grovectl.sandbox import nodes
from grovectl.sandbox.conditions import Json
from grovectl.sandbox.credentials import Credentials

_log = logging.getLogger("kubelets")


class _NoLog(Exception):
    """The container has no log to show. The text is that of a real kubelet."""


class _Run(NamedTuple):
    """One run of a container, from its start to its exit."""

    lines: list[tuple[str, str]]
    """The log lines, each with its timestamp in a kubelet's format."""
    started: str
    restarts: int
    has_ended: bool


async def start(client: AsyncGroveClient, credentials: Credentials, port: int) -> None:
    """Serve logs until the process ends, to clients that have the API server's certificate."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=credentials.authority)
    tls.load_cert_chain(credentials.serving / "tls.crt", credentials.serving / "tls.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    app = web.Application()
    app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", partial(_serve, client))
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=tls).start()
    except OSError as error:
        _log.warning("serving no logs until `grove sandbox down` and `up`: %s", error)


async def _serve(client: AsyncGroveClient, request: web.Request) -> web.StreamResponse:
    names, query = request.match_info, request.query
    pod = await _get(client, f"/api/v1/namespaces/{names['namespace']}/pods/{names['pod']}")
    node = await _get(client, f"/api/v1/nodes/{pod['spec']['nodeName']}")
    if nodes.has_failed(node):
        raise web.HTTPServiceUnavailable(text=f"{node['metadata']['name']} has failed, and does not answer")
    try:
        run = _run_of(pod, names["container"], previous=query.get("previous") == "true")
    except _NoLog as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    response = web.StreamResponse(headers={"Content-Type": "text/plain"})
    await response.prepare(request)
    limit = int(query["limitBytes"]) if "limitBytes" in query else None
    if "deletionTimestamp" in pod["metadata"] and not run.has_ended:
        run = _stopped(run)
    await response.write(_text(_asked_for(run.lines, query), query)[:limit])
    if query.get("follow") == "true" and not run.has_ended and limit is None:
        with suppress(ConnectionError, GroveError, _NoLog):
            async with aclosing(_later(client, pod, names["container"], run)) as later:
                async for lines in later:
                    await response.write(_text(lines, query))
    return response


async def _get(client: AsyncGroveClient, path: str) -> Json:
    try:
        return await client.request("GET", path)
    except NotFoundError:
        raise web.HTTPNotFound(text=f"{path} does not exist") from None


async def _later(
    client: AsyncGroveClient, pod: Json, container: str, run: _Run
) -> AsyncGenerator[list[tuple[str, str]], None]:
    """Yield the lines that `run` goes on to log, until it ends."""
    pods = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods"
    by_name = f"metadata.name={pod['metadata']['name']}"
    async with aclosing(client.watch(pods, field_selector=by_name, known=[pod])) as events:
        async for event in events:
            if event.type == "DELETED" or "deletionTimestamp" in event.object["metadata"]:
                now = _stopped(run)
            else:
                now = _run_of(event.object, container)
            if now.has_ended:
                yield now.lines[-1:]
            if now.has_ended or (now.started, now.restarts) != (run.started, run.restarts):
                return
            yield now.lines[len(run.lines) :]
            run = now


def _asked_for(lines: list[tuple[str, str]], query: Mapping[str, str]) -> list[tuple[str, str]]:
    since = 0.0
    if "sinceSeconds" in query:
        since = time.time() - int(query["sinceSeconds"])
    elif "sinceTime" in query:
        since = datetime.fromisoformat(query["sinceTime"]).timestamp()
    lines = [line for line in lines if datetime.fromisoformat(line[0]).timestamp() >= since]
    return lines[max(0, len(lines) - int(query.get("tailLines", len(lines)))) :]


def _text(lines: list[tuple[str, str]], query: Mapping[str, str]) -> bytes:
    stamped = query.get("timestamps") == "true"
    return "".join(f"{at} {text}\n" if stamped else f"{text}\n" for at, text in lines).encode()


def _run_of(pod: Json, container: str, *, previous: bool = False) -> _Run:
    status, where = pod.get("status", {}), f'container "{container}" in pod "{pod["metadata"]["name"]}"'
    statuses = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    own: Json = next((each for each in statuses if each["name"] == container), {})
    state, last = own.get("state", {}), own.get("lastState", {}).get("terminated")
    if previous and not last:
        raise _NoLog(f"previous terminated {where} not found")
    run = last if previous else state.get("running") or state.get("terminated") or last
    if not run:
        raise _NoLog(
            f"{where} is waiting to start: {state.get('waiting', {}).get('reason', 'ContainerCreating')}"
        )
    if "deletionTimestamp" in pod["metadata"] and not previous and run.get("exitCode") == 0:
        run = {"startedAt": run.get("startedAt")}  # It has ended for the deletion, which `_stopped` reports.
    started = run.get("startedAt") or pod["metadata"]["creationTimestamp"]
    host = pod["spec"].get("hostname") or pod["metadata"]["name"]
    events = [
        (started, f"starting {container} from {own.get('image')}; no container runs in the sandbox"),
        (started, f"running as {host} on {pod['spec'].get('nodeName')}"),
    ]
    if "exitCode" in run:
        why = f": {run['message']}" if run.get("message") else ""
        events.append((run.get("finishedAt") or started, f"exited with code {run['exitCode']}{why}"))
    elif own.get("ready"):
        events.append((started, "ready"))
    restarts, has_ended = own.get("restartCount", 0), "exitCode" in run
    # A crash raises the restart count at once. So of two runs with the same count, the ended one is earlier.
    return _Run(_numbered(events, 100 * restarts + (0 if has_ended else 50)), started, restarts, has_ended)


def _stopped(run: _Run) -> _Run:
    """Return the run as it ends when its pod is deleted.

    The last line has the same timestamp in every answer, or a client that reconnects would take it for a new one.
    """
    line = _numbered([(run.started, "stopping: the pod was deleted")], 999_999_999)
    return run._replace(lines=run.lines + line, has_ended=True)


def _numbered(events: list[tuple[str, str]], first: int) -> list[tuple[str, str]]:
    """Give each line a timestamp. A status has only whole seconds, so we number the lines in the nanoseconds."""
    return [
        (f"{at.removesuffix('Z')}.{number:09}Z", f"(simulated) {' '.join(text.splitlines())}")
        for number, (at, text) in enumerate(events, first)
    ]
