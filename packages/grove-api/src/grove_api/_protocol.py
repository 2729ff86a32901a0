"""Requests to the API server and what its answers mean, without I/O. Both transports use it."""

import json
import re
import ssl
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from urllib.parse import unquote, urlencode

from kubernetes.client import ApiClient

from grove_api._official import is_official, plain
from grove_api.errors import (
    ApiError,
    ConflictError,
    CredentialsError,
    ForbiddenError,
    GroveError,
    InvalidError,
    NotFoundError,
    UnreachableError,
    UnreadableError,
    bad_request,
)

# Only a request that the server turned away as too busy is repeated: a lost write may have been made.
BUSY = 429
BUSY_RETRIES = 3

_ERRORS = {400: InvalidError, 403: ForbiddenError, 404: NotFoundError, 409: ConflictError, 422: InvalidError}
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')
# Server-side apply answers a misspelt or mistyped field with code 500 and these words.
_MALFORMED_APPLY = "failed to create typed patch object"


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    params: Mapping[str, Any] | None = None
    body: Any = None
    content_type: str | None = None
    # Seconds after which the caller has no use for the answer.
    within: float | None = None

    def target(self) -> str:
        if not self.path.startswith("/"):
            # Appended to the server's address, it could name another host, which would get the credentials.
            raise bad_request(f"the path {self.path!r} must start with /")
        # HTTP libraries resolve these, so the namespace `..` would address every namespace.
        if dots := {".", ".."}.intersection(unquote(self.path.partition("?")[0]).split("/")):
            raise bad_request(f"{dots.pop()!r} is not a valid name or namespace, in {self.path}")
        given = (self.params or {}).items()
        query = urlencode({key: _parameter(value) for key, value in given if value is not None})
        return f"{self.path}{'&' if '?' in self.path else '?'}{query}" if query else self.path

    def payload(self) -> bytes | None:
        if self.body is None:
            return None
        try:
            return json.dumps(self.body, allow_nan=False, default=_jsonable).encode()
        except (TypeError, ValueError) as error:
            raise bad_request(f"the body cannot be written as JSON: {error}") from error


@dataclass(frozen=True)
class Endpoint:
    """The address, credentials and timeout for one API server, and the errors that name it."""

    api_client: ApiClient
    timeout: float
    on_warning: Callable[[str], None] | None

    @property
    def server(self) -> str:
        return str(self.api_client.configuration.host).rstrip("/")

    def seconds_for(self, request: Request) -> float:
        return min(self.timeout, request.within or self.timeout)

    def headers(self, request: Request, *, streamed: bool) -> dict[str, str]:
        """Return the request's headers. This can block, since a credential plugin may run."""
        headers = {
            **self.api_client.default_headers,
            "Accept": "application/json, */*" if streamed else "application/json",
            "Accept-Encoding": "identity" if streamed else "gzip",
        }
        if request.body is not None:
            usual = "application/merge-patch+json" if request.method == "PATCH" else "application/json"
            headers["Content-Type"] = request.content_type or usual
        # Ask for these each time, because that is what renews an expired token.
        settings: Mapping[str, Any] = self.api_client.configuration.auth_settings()
        return headers | {each["key"]: each["value"] for each in settings.values() if each["value"]}

    def warn(self, headers: Iterable[str]) -> None:
        if self.on_warning:
            for text in _WARNING.findall(", ".join(headers)):
                self.on_warning(re.sub(r"\\(.)", r"\1", text))

    def reply(self, request: Request, code: int, reason: str | None, data: bytes) -> dict[str, Any]:
        if code >= 300:
            raise self.refusal(request, code, reason, data)
        if (reply := json_object(data)) is None:
            raise UnreadableError(
                f"{self.server} did not answer {request.method} {request.path} with a JSON object"
            )
        return reply

    def refusal(self, request: Request, code: int, reason: str | None, data: bytes) -> GroveError:
        if code == 401:
            return CredentialsError(f"{self.server} does not accept the credentials: log in again")
        status, path = json_object(data) or {}, request.path
        message = str(status.get("message") or f"{self.server} answered {code} {reason} for {path}")
        if code == 404 and not status.get("details") and "grove.io/" in path:
            message = f"{self.server} does not serve {path}: check that Grove's CRDs are installed"
        return api_error(code, str(status.get("reason") or (reason or "").replace(" ", "")), message)

    def tls_failure(self, error: object) -> GroveError:
        if isinstance(error, ssl.SSLEOFError | ssl.SSLZeroReturnError):
            # A server or load balancer that hangs up has said nothing about the certificates.
            return self.unreachable("it closed the connection")
        return CredentialsError(
            f"TLS with {self.server} failed: {error}; check the kubeconfig's certificates"
        )

    def silence(self, request: Request) -> UnreachableError:
        return self.unreachable(f"no answer within {self.seconds_for(request):g}s")

    def broken_off(self, request: Request) -> UnreachableError:
        return self.unreachable(f"its answer to {request.path} broke off")

    def unreachable(self, cause: object) -> UnreachableError:
        return UnreachableError(f"cannot reach {self.server}: {cause}; check that the cluster is running")


@dataclass
class Lines:
    """Cuts a stream into lines of any length."""

    _pending: list[bytes] = field(default_factory=list)

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join([*self._pending, lines[0]])
            self._pending.clear()
        if rest:
            self._pending.append(rest)
        return lines

    def rest(self) -> list[bytes]:
        return [b"".join(self._pending)] if self._pending else []


def api_error(code: int, reason: str, message: str) -> ApiError:
    error = InvalidError if message.startswith(_MALFORMED_APPLY) else _ERRORS.get(code, ApiError)
    return error(code, reason, message)


def json_object(data: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(data)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _parameter(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _jsonable(value: Any) -> Any:
    if is_official(value):
        return plain(value)
    # YAML readers turn unquoted timestamps into dates.
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"it holds a {type(value).__name__}")
