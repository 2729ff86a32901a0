"""The HTTP routes. Each admission route reads a review, asks for a verdict and sends it."""

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus

import structlog
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from grove_api.configuration import OperatorConfiguration
from grove_webhook import _admission, _authorizer, _evictions, _metrics, _review
from grove_webhook._cluster import Cluster
from grove_webhook._facts import Lookups

_Decide = Callable[[_review.Request, Lookups], Awaitable[_review.Verdict]]

# An API server takes objects of up to 3 MiB, and the review of an update holds two.
_LARGEST_BODY = 7 * 1024 * 1024
# After this long, the API server has stopped waiting for our answer.
_BODY_SECONDS = 10
# A review is thousands of objects, all freed with the reply. At the collector's default of 700 they would
# count as survivors, and every hundred or so requests one would wait some 60 ms for a full collection.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000

_log = structlog.get_logger()


def create_app(config: OperatorConfiguration, cluster: Cluster, ready: Callable[[], bool]) -> FastAPI:
    """Build the application. `/readyz` succeeds while `ready` returns True."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    lookups = Lookups(config, cluster)
    webhooks: list[tuple[str, str | None, _Decide]] = [
        ("/webhooks/default-podcliqueset", "PodCliqueSet", _admission.default_set),
        ("/webhooks/validate-podcliqueset", "PodCliqueSet", _admission.validate_set),
        ("/webhooks/validate-clustertopology", "ClusterTopologyBinding", _admission.validate_binding),
        ("/webhooks/check-eviction", "Eviction", _evictions.check_eviction),
    ]
    if config.authorizer.enabled:
        webhooks.append(("/webhooks/authorizer-webhook", None, _authorizer.authorize))

    async def readiness(_: Request) -> Response:
        if ready():
            return PlainTextResponse("ok")
        return PlainTextResponse("not ready: the log says why", HTTPStatus.SERVICE_UNAVAILABLE)

    app = FastAPI(openapi_url=None, redirect_slashes=False)
    # Plain routes skip FastAPI's dependency resolution, and let us parse a review once, straight from its
    # bytes.
    for path, kind, decide in webhooks:
        app.add_route(path, _webhook(path, kind, decide, lookups), methods=["POST"])
    # The probes share the webhooks' port, so whoever gets an answer has seen that admission works.
    app.add_route("/healthz", _ok)
    app.add_route("/readyz", readiness)
    app.add_route("/metrics", _report_metrics)
    return app


async def _ok(_: Request) -> Response:
    return PlainTextResponse("ok")


async def _report_metrics(_: Request) -> Response:
    return Response(generate_latest(_metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)


def _webhook(
    path: str, kind: str | None, decide: _Decide, lookups: Lookups
) -> Callable[[Request], Awaitable[Response]]:
    latency = _metrics.LATENCY.labels(path)

    async def endpoint(http: Request) -> Response:
        started = time.perf_counter()
        try:
            request = _parse(await _body(http), kind)
        except HTTPException as error:
            _log.info("malformed review", webhook=path, problem=error.detail)
            response: Response = JSONResponse({"message": error.detail}, error.status_code)
        else:
            body = _review.answer(request, await _verdict(path, decide, request, lookups))
            response = Response(body, media_type="application/json")
        _metrics.REQUESTS.labels(path, response.status_code).inc()
        latency.observe(time.perf_counter() - started)
        return response

    return endpoint


async def _body(http: Request) -> bytearray:
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in http.stream():
                body += chunk
                if len(body) > _LARGEST_BODY:
                    raise HTTPException(413, f"a review may have at most {_LARGEST_BODY} bytes")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the review did not arrive in full") from None
    return body


def _parse(body: bytearray, kind: str | None) -> _review.Request:
    try:
        # This is faster than `model_validate_json`, which builds a tree of its own first.
        request = _review.Review.model_validate(from_json(body)).request
    except ValidationError as error:
        raise HTTPException(400, f"not an AdmissionReview: {_review.first_problems(error)}") from None
    except ValueError as error:
        raise HTTPException(400, f"not an AdmissionReview: invalid JSON: {error}") from None
    if kind and request.kind.kind != kind:
        raise HTTPException(
            400, f"request.kind.kind: this route admits only {kind}; check the webhook configuration's rules"
        )
    return request


async def _verdict(path: str, decide: _Decide, request: _review.Request, lookups: Lookups) -> _review.Verdict:
    about = {
        "webhook": path,
        "operation": request.operation,
        "namespace": request.namespace,
        "name": request.name,
        "user": request.user.username,
        "uid": request.uid,
    }
    try:
        verdict = await decide(request, lookups)
    except Exception:
        _log.exception("admission failed", **about)
        return _review.Verdict(
            refusal=f"Grove's webhook failed on this object; its log has the cause under uid {request.uid}",
            code=HTTPStatus.INTERNAL_SERVER_ERROR,
        )
    if verdict.refusal is None:
        _log.debug("admitted", **about)
    else:
        _log.info("refused", reason=verdict.refusal, **about)
    return verdict
