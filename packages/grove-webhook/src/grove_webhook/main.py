"""The command `grove-webhook`."""

import argparse
import platform
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn, Protocol

import structlog

from grove_api.configuration import ConfigurationError, OperatorConfiguration, load_configuration
from grove_api.kube.logs import configure_logs
from grove_webhook import _server
from grove_webhook._cluster import Cluster
from grove_webhook._routes import create_app
from grove_webhook._tls import manual
from grove_webhook._tls.serving import Serving

__all__ = ["main"]

_log = structlog.get_logger()


class _Exit(IntEnum):
    """The exit codes. They are those of `grove-operator`, except that a port which cannot be opened gives 6."""

    STOPPED = 0
    USAGE = 1
    CONFIGURATION = 2
    CANNOT_SERVE = 6


class _Certificates(Protocol):
    """Keeps the served key pair current, from `run` until `stop`."""

    def run(self) -> None: ...
    def stop(self) -> None: ...
    def ready(self) -> bool: ...


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_Exit.USAGE, f"{self.format_usage()}{self.prog}: {message}\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Serve admission until SIGTERM or SIGINT, and return the exit code."""
    options = _parser().parse_args(arguments)
    if options.version:
        print(f"grove-webhook {version('grove-webhook')} (Python {platform.python_version()})")
        return 0
    # SIGINT needs a handler too, because a shell's background job starts with it ignored.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    try:
        return _run(load_configuration(options.config))
    except ConfigurationError as error:
        print(f"grove-webhook: {error}", file=sys.stderr)
        return _Exit.CONFIGURATION
    except KeyboardInterrupt:
        _log.info("stopped")
        return _Exit.STOPPED


def _parser() -> _Parser:
    parser = _Parser(prog="grove-webhook", description="Grove's admission server.", allow_abbrev=False)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--config", type=Path, metavar="FILE", help="serve with this OperatorConfiguration")
    choice.add_argument("-v", "--version", action="store_true", help="print the version")
    # The two containers of the operator's pod take the same command line, and the operator ignores these.
    parser.add_argument("ignored", nargs="*", help=argparse.SUPPRESS)
    return parser


def _run(configuration: OperatorConfiguration) -> _Exit:
    configure_logs(level=configuration.log_level, text=configuration.log_format == "text")
    settings = configuration.server.webhooks
    cluster, serving = Cluster(), Serving()
    try:
        certificates = _certificates(configuration, cluster, serving)
    except manual.CertificateError as error:
        _log.error(str(error))
        return _Exit.CANNOT_SERVE
    try:
        listener = _server.listen(settings.bind_address, settings.port)
    except OSError as error:
        _log.error(
            f"cannot listen on {settings.bind_address or '*'}:{settings.port}: {error.strerror}; "
            "change server.webhooks.bindAddress or server.webhooks.port"
        )
        return _Exit.CANNOT_SERVE
    with listener, _running(certificates):
        app = create_app(configuration, cluster, certificates.ready)
        _log.info("serving admission", address=listener.getsockname()[0], port=settings.port)
        _server.serve(app, listener, serving.context)
    return _Exit.STOPPED


def _certificates(configuration: OperatorConfiguration, cluster: Cluster, serving: Serving) -> _Certificates:
    settings = configuration.server.webhooks
    if settings.cert_provision_mode == "manual":
        return manual.ManualCertificates(Path(settings.server_cert_dir), serving)
    # Importing this late saves manual mode the memory that `cryptography` takes.
    from grove_webhook._tls import auto

    return auto.AutoCertificates(configuration, cluster, serving)


@contextmanager
def _running(certificates: _Certificates) -> Iterator[None]:
    thread = threading.Thread(target=certificates.run, name="certificates", daemon=True)
    thread.start()
    try:
        yield
    finally:
        certificates.stop()
        # The thread keeps all its state in the cluster, so we need not wait for a request that hangs.
        thread.join(timeout=1)
