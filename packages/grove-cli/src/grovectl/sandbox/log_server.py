"""The one route of a kubelet's server that the sandbox has: `/containerLogs`, behind `kubectl logs`."""

import json
import logging
import ssl
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from datetime import datetime
from functools import partial

import aiohttp
from aiohttp import web

from grovectl.sandbox import outages, pod_logs
from grovectl.sandbox.credentials import Credentials
from grovectl.sandbox.pod_logs import NoLog, Run
from grovectl.sandbox.pod_status import Json

_log = logging.getLogger("kubelets")


async def start(http: aiohttp.ClientSession, credentials: Credentials, port: int) -> None:
    """It serves until the process ends, and only a client with the API server's certificate."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=credentials.authority)
    tls.load_cert_chain(credentials.serving / "tls.crt", credentials.serving / "tls.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    app = web.Application()
    app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", partial(_serve, http))
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=tls).start()
    except OSError as error:
        _log.warning("serving no logs until `grove sandbox down` and `up`: %s", error)


async def _serve(http: aiohttp.ClientSession, request: web.Request) -> web.StreamResponse:
    names, query = request.match_info, request.query
    pod = await _get(http, f"/api/v1/namespaces/{names['namespace']}/pods/{names['pod']}")
    node = await _get(http, f"/api/v1/nodes/{pod['spec']['nodeName']}")
    if outages.failed_since(node) is not None:
        raise web.HTTPServiceUnavailable(text=f"{node['metadata']['name']} has failed, and does not answer")
    try:
        run = pod_logs.run_of(pod, names["container"], previous=query.get("previous") == "true")
    except NoLog as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    response = web.StreamResponse(headers={"Content-Type": "text/plain"})
    await response.prepare(request)
    limit = int(query["limitBytes"]) if "limitBytes" in query else None
    await response.write(_text(_asked_for(run.lines, query), query)[:limit])
    if query.get("follow") == "true" and not run.has_ended and limit is None:
        with suppress(aiohttp.ClientError, NoLog):
            async with aclosing(_later(http, pod, names["container"], run)) as later:
                async for lines in later:
                    await response.write(_text(lines, query))
    return response


async def _get(http: aiohttp.ClientSession, path: str) -> Json:
    async with http.get(path) as reply:
        if not reply.ok:
            raise web.HTTPNotFound(text=f"{path} does not exist")
        found: Json = await reply.json()
        return found


async def _later(
    http: aiohttp.ClientSession, pod: Json, container: str, run: Run
) -> AsyncGenerator[list[tuple[str, str]], None]:
    """The lines that `run` goes on to log, until it ends."""
    metadata = pod["metadata"]
    params = {
        "watch": "1",
        "fieldSelector": f"metadata.name={metadata['name']}",
        "resourceVersion": metadata["resourceVersion"],
    }
    path = f"/api/v1/namespaces/{metadata['namespace']}/pods"
    async with http.get(path, params=params, timeout=aiohttp.ClientTimeout(), raise_for_status=True) as reply:
        async for line in reply.content:
            event = json.loads(line)
            if event["type"] == "ERROR":
                return
            if event["type"] == "DELETED" or "deletionTimestamp" in event["object"]["metadata"]:
                now = pod_logs.stopped(run)
            else:
                now = pod_logs.run_of(event["object"], container)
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
