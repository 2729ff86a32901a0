"""Manual mode: serve `tls.crt` and `tls.key` from a folder, and follow their changes."""

import threading
from pathlib import Path

import structlog

from grove_webhook._tls.serving import Serving

_POLL_SECONDS = 1.0

_log = structlog.get_logger()


class CertificateError(Exception):
    """There is no usable key pair."""


class ManualCertificates:
    """Serves the folder's key pair and reloads it. The constructor raises CertificateError if it is unusable."""

    def __init__(self, directory: Path, serving: Serving) -> None:
        self._directory = directory
        self._files = (directory / "tls.crt", directory / "tls.key")
        self._serving = serving
        self._stopped = threading.Event()
        self._seen = self._contents()
        self._load()

    def ready(self) -> bool:
        return True

    def run(self) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            if (contents := self._contents()) == self._seen:
                continue
            self._seen = contents
            try:
                self._load()
            except CertificateError as error:
                _log.error("still serving the previous certificate", problem=str(error))
            else:
                _log.info("reloaded the certificate", directory=str(self._directory))

    def stop(self) -> None:
        self._stopped.set()

    def _contents(self) -> list[bytes]:
        # Compare contents, not times or inodes: a kubelet swaps a symlink further up, and a copy can keep the
        # old time.
        try:
            return [file.read_bytes() for file in self._files]
        except OSError:
            return []

    def _load(self) -> None:
        try:
            self._serving.load_files(*self._files)
        except OSError as error:
            raise CertificateError(
                f"cannot load tls.crt and tls.key from {self._directory} ({error.strerror}); put a PEM "
                "certificate and its unencrypted key there, or correct server.webhooks.serverCertDir"
            ) from error
