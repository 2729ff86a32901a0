"""The errors that a request to the API server can raise.

RequestError
    Unreachable     no complete answer came
    ApiError        the server answered with a Status
        NotFound, Conflict, Gone
        NotServed   a NotFound that names no object
NotLeader           the write was not sent, because this process does not hold the Lease
"""

import msgspec


class RequestError(Exception):
    """A request failed. If the error is `ambiguous`, a write may have taken effect all the same."""

    def __init__(self, message: str, *, ambiguous: bool = True) -> None:
        super().__init__(message)
        self.message = message
        self.ambiguous = ambiguous


class Unreachable(RequestError):
    """The connection failed, broke or timed out."""


class ApiError(RequestError):
    """The server refused the request. `reason` and `message` are the server's own, as kubectl shows them."""

    def __init__(self, code: int, reason: str, message: str) -> None:
        super().__init__(message, ambiguous=code >= 500)
        self.code = code
        self.reason = reason


class NotFound(ApiError):
    """The object, its namespace or its kind does not exist."""


class NotServed(NotFound):
    """The path does not exist, as when a CRD is not served or a proxy answers. The object may well exist."""


class Conflict(ApiError):
    """The name is taken, or a precondition on UID or resourceVersion does not hold."""


class Gone(ApiError):
    """A resourceVersion or a continue token has expired."""


class NotLeader(Exception):
    """This process does not hold the Lease, so it must not write."""


class _Details(msgspec.Struct):
    name: str = ""


class _Status(msgspec.Struct):
    code: int = 500
    reason: str = ""
    message: str = ""
    details: _Details | None = None


_BY_CODE: dict[int, type[ApiError]] = {404: NotFound, 409: Conflict, 410: Gone}


def api_error(body: bytes, code: int | None = None) -> ApiError:
    """Builds the error that a Status describes. Any other body, such as a proxy's page, becomes the message."""
    try:
        status = msgspec.json.decode(body, type=_Status)
    except (msgspec.DecodeError, UnicodeDecodeError):
        status = _Status()
    code = code or status.code
    message = status.message or f"HTTP {code}: {body[:200].decode(errors='replace').strip()}"
    if code == 404 and not (status.details and status.details.name):
        return NotServed(code, status.reason, message)
    return _BY_CODE.get(code, ApiError)(code, status.reason, message)
