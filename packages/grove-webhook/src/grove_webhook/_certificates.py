"""The key pair that the webhook serves."""

import ssl
import time
from pathlib import Path

import structlog

_PATIENCE_SECONDS = 600
_POLL_SECONDS = 0.5

_log = structlog.get_logger()


class CertificateError(Exception):
    """There is no usable key pair."""


def load(directory: Path) -> ssl.SSLContext:
    """A server context with the `tls.crt` and `tls.key` of `directory`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        # With no password given, OpenSSL would prompt for that of an encrypted key.
        context.load_cert_chain(directory / "tls.crt", directory / "tls.key", password="")
    except OSError as error:
        raise CertificateError(
            f"cannot load tls.crt and tls.key from {directory} ({error.strerror}); put a PEM certificate and "
            "its unencrypted key there, or correct server.webhooks.serverCertDir"
        ) from error
    return context


def load_when_issued(directory: Path) -> ssl.SSLContext:
    """Like `load`, for the volume of a Secret that may still be absent or empty."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    reported = None
    while True:
        try:
            return load(directory)
        except CertificateError as error:
            if time.monotonic() > deadline:
                raise
            if str(error) != reported:
                reported = str(error)
                _log.info("waiting for certificates", problem=reported)
        time.sleep(_POLL_SECONDS)
