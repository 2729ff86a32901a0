"""Every error that this package raises for callers to catch.

GroveError
    ConfigurationError
    CredentialsError
    DiscoveryError
    RolloutStalledError
    UnreachableError
    UnreadableError
    WaitTimeoutError
    ApiError
        NotFoundError
        ConflictError
        ForbiddenError
        InvalidError
"""

__all__ = [
    "ApiError",
    "ConfigurationError",
    "ConflictError",
    "CredentialsError",
    "DiscoveryError",
    "ForbiddenError",
    "GroveError",
    "InvalidError",
    "NotFoundError",
    "RolloutStalledError",
    "UnreachableError",
    "UnreadableError",
    "WaitTimeoutError",
]


class GroveError(Exception):
    """The root of the tree."""


class ConfigurationError(GroveError):
    """The operator's configuration cannot be used. The text lists every problem with its field path."""


class CredentialsError(GroveError):
    """No credentials were found, or the API server does not accept them."""


class DiscoveryError(GroveError):
    """The process is not in a Grove pod, or the pod's variables do not answer the question."""


class RolloutStalledError(GroveError):
    """A set's update has made no progress within its `progressDeadline`."""


class UnreachableError(GroveError):
    """The API server did not answer, or not in time. A write may still have been made."""


class UnreadableError(GroveError):
    """The API server's answer does not fit the model, as when a newer Grove wrote the object."""


class WaitTimeoutError(GroveError):
    """The object did not become available, or was not rolled out, in time. `missing` says what it lacked."""

    def __init__(self, message: str, missing: str) -> None:
        super().__init__(message, missing)
        self.missing = missing

    def __str__(self) -> str:
        return str(self.args[0])


class ApiError(GroveError):
    """The API server refused a request. `code`, `reason` and `message` are those of its Status."""

    def __init__(self, code: int, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return " ".join(self.message.split())


class NotFoundError(ApiError):
    """The object, its namespace or its kind does not exist."""


class ConflictError(ApiError):
    """The object exists already, has changed since it was read, or has a field that another manager owns."""


class ForbiddenError(ApiError):
    """RBAC, a quota or an admission webhook said no."""


class InvalidError(ApiError):
    """The object or the request is malformed."""


def bad_request(message: str) -> InvalidError:
    """Return the error for a request that we refuse before sending it."""
    return InvalidError(400, "BadRequest", message)
