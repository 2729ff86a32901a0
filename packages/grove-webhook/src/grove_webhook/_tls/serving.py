"""The TLS context of the listening socket, whose key pair can be replaced at any time."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Serving:
    """Holds the served key pair. A new pair applies from the next handshake on, and open connections stay."""

    def __init__(self) -> None:
        self.context = self._current = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        # OpenSSL calls this for each handshake, whether or not the client names a server.
        self.context.sni_callback = self._choose

    def load_files(self, certificate: Path, key: Path) -> None:
        """Serve the pair in these files. Raises OSError, and changes nothing, unless they are complete and
        match.
        """
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        # With no password given, OpenSSL would prompt for that of an encrypted key.
        context.load_cert_chain(certificate, key, password="")
        self._current = context

    def load(self, certificate: bytes, key: bytes) -> None:
        with _as_file(certificate) as certificate_file, _as_file(key) as key_file:
            self.load_files(certificate_file, key_file)

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, _name: str | None, _context: object) -> None:
        connection.context = self._current


@contextmanager
def _as_file(content: bytes) -> Iterator[Path]:
    """Yield the path of a pipe that holds `content`.

    `ssl` loads keys only from paths. A pipe needs no writable disk, and leaves no key behind.
    """
    reader, writer = os.pipe()
    try:
        with os.fdopen(writer, "wb", buffering=0) as pipe:
            # Content too large for a pipe must fail to load, rather than wait for a reader.
            os.set_blocking(writer, False)
            pipe.write(content)
        yield Path(f"/dev/fd/{reader}")
    finally:
        os.close(reader)
