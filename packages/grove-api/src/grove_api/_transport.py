"""One HTTP exchange with the API server. Foreign errors become ours here."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes.client import ApiClient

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
)

_ERRORS = {400: InvalidError, 403: ForbiddenError, 404: NotFoundError, 409: ConflictError, 422: InvalidError}
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')
# Server-side apply answers a misspelt or mistyped field with code 500 and these words.
_MALFORMED_APPLY = "failed to create typed patch object"
# Only a request that the server turned away as too busy is repeated: a lost write may have been made.
_RETRIES = urllib3.Retry(
    connect=0,
    read=False,
    other=0,
    status=3,
    status_forcelist={429},
    allowed_methods=None,
    raise_on_status=False,
)


class Transport:
    """Sends through the pool of an ApiClient, whose own request methods change from release to release."""

    def __init__(
        self, api_client: ApiClient, *, timeout: float, on_warning: Callable[[str], None] | None
    ) -> None:
        self._api_client = api_client
        self._timeout = timeout
        self._on_warning = on_warning
        self.server: str = api_client.configuration.host.rstrip("/")

    def request(
        self, method: str, path: str, params: Mapping[str, Any], body: Any, content_type: str
    ) -> dict[str, Any]:
        if not path.startswith("/"):
            # Appended to the server's address, it could name another host, which would get the credentials.
            raise bad_request(f"the path {path!r} must start with /")
        query = urlencode({key: _parameter(value) for key, value in params.items() if value is not None})
        response = self._send(method, f"{path}?{query}" if query else path, _encode(body), content_type)
        if self._on_warning:
            for text in _WARNING.findall(response.headers.get("Warning", "")):
                self._on_warning(re.sub(r"\\(.)", r"\1", text))
        try:
            reply = json.loads(response.data)
        except ValueError:
            reply = None
        if response.status >= 300:
            raise self._refusal(path, response, reply if isinstance(reply, dict) else {})
        if not isinstance(reply, dict):
            raise UnreadableError(f"{self.server} did not answer {method} {path} with a JSON object")
        return reply

    def close(self) -> None:
        self._api_client.rest_client.pool_manager.clear()

    def _send(
        self, method: str, target: str, body: bytes | None, content_type: str
    ) -> urllib3.BaseHTTPResponse:
        headers = {
            **self._api_client.default_headers,
            "Accept": "application/json",
            "Accept-Encoding": "gzip",
        }
        if body is not None:
            headers["Content-Type"] = content_type
        # Asked each time, as this is what renews an expired token.
        settings: Mapping[str, Any] = self._api_client.configuration.auth_settings()
        headers |= {setting["key"]: setting["value"] for setting in settings.values() if setting["value"]}
        try:
            return self._api_client.rest_client.pool_manager.request(
                method,
                self.server + target,
                body=body,
                headers=headers,
                timeout=urllib3.Timeout(total=self._timeout),
                retries=_RETRIES,
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise self._failure(getattr(error, "reason", None) or error) from error

    def _failure(self, error: Exception) -> GroveError:
        cause: object = error
        if isinstance(error, urllib3.exceptions.SSLError):
            return CredentialsError(
                f"TLS with {self.server} failed: {error}; check the kubeconfig's certificates"
            )
        if isinstance(error, urllib3.exceptions.NewConnectionError):
            cause = getattr(error.__cause__, "strerror", error)
        elif isinstance(error, urllib3.exceptions.TimeoutError):
            cause = f"no answer within {self._timeout:g}s"
        return UnreachableError(f"cannot reach {self.server}: {cause}; check that the cluster is running")

    def _refusal(self, path: str, response: urllib3.BaseHTTPResponse, status: dict[str, Any]) -> GroveError:
        code = response.status
        if code == 401:
            return CredentialsError(f"{self.server} does not accept the credentials: log in again")
        message = str(status.get("message") or f"{self.server} answered {code} {response.reason} for {path}")
        if code == 404 and not status.get("details") and "grove.io/" in path:
            message = f"{self.server} does not serve {path}: check that Grove's CRDs are installed"
        error = InvalidError if message.startswith(_MALFORMED_APPLY) else _ERRORS.get(code, ApiError)
        return error(code, str(status.get("reason") or (response.reason or "").replace(" ", "")), message)


def bad_request(message: str) -> InvalidError:
    """The error for a request that is refused before it is sent."""
    return InvalidError(400, "BadRequest", message)


def _parameter(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _encode(body: Any) -> bytes | None:
    try:
        return None if body is None else json.dumps(body, allow_nan=False, default=_timestamp).encode()
    except (TypeError, ValueError) as error:
        raise bad_request(f"the body cannot be written as JSON: {error}") from error


def _timestamp(value: Any) -> str:
    # YAML readers turn unquoted timestamps into these.
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"it holds a {type(value).__name__}")
