"""The operator's credentials: from `KUBECONFIG`, else the pod's service account, else `~/.kube/config`.

The cluster is chosen once, so a later `kubectl config use-context` does not move a running operator. Tokens
and client certificates expire and are rotated, so they are read again from time to time.
"""

import asyncio
import concurrent.futures
import functools
import os
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import structlog

from grove_api.kube import kubeconfig
from grove_api.kube.tls import accept_older_authorities

_log = structlog.get_logger()

_REREAD_SECONDS = 60.0
_READ_TIMEOUT_SECONDS = 30.0


class CredentialsError(Exception):
    """There are no usable credentials."""


@dataclass(frozen=True, slots=True, eq=False)
class Identity:
    """The token and the TLS context with which a request authenticates.

    `authorization` is the header's value, and is empty with a client certificate. After `good_for` seconds
    the identity is read again.
    """

    authorization: str
    tls: ssl.SSLContext
    good_for: float = _REREAD_SECONDS


class Credentials:
    """An API server's address, and an identity for it that is kept fresh.

    `read` may block on files or on an exec plugin, so every call but the first runs in a thread.
    """

    def __init__(
        self,
        server: str,
        read: Callable[[], Identity],
        *,
        namespace: str,
        proxy: str | None = None,
        server_name: str | None = None,
    ) -> None:
        self.server = server.rstrip("/")
        self.namespace = namespace
        self.proxy = proxy
        self.server_name = server_name
        self._read = read
        self._identity = read()
        self._stale_at = time.monotonic() + self._identity.good_for
        self._reading: concurrent.futures.Future[None] | None = None

    def identity(self) -> Identity:
        """Return the current identity at once. If it is getting old, a new one is read in the background."""
        if time.monotonic() >= self._stale_at:
            self._reread()
        return self._identity

    async def refresh(self, refused: Identity) -> None:
        """Wait for a new identity after the server `refused` this one. Concurrent callers share one read."""
        if refused is self._identity:
            await asyncio.wait([asyncio.wrap_future(self._reread())], timeout=_READ_TIMEOUT_SECONDS)

    def _reread(self) -> concurrent.futures.Future[None]:
        if self._reading is None or self._reading.done():
            self._reading = concurrent.futures.Future()
            # An executor's thread would keep the process from exiting while a plugin hangs.
            threading.Thread(target=self._replace_identity, args=[self._reading], daemon=True).start()
        return self._reading

    def _replace_identity(self, done: concurrent.futures.Future[None]) -> None:
        try:
            self._identity = self._read()
            self._stale_at = time.monotonic() + self._identity.good_for
        except Exception as error:
            self._stale_at = time.monotonic() + _REREAD_SECONDS
            _log.error("cannot read the credentials again, keeping the old ones", error=str(error))
        finally:
            done.set_result(None)


def load_credentials(service_account: Path = kubeconfig.SERVICE_ACCOUNT) -> Credentials:
    """Find the credentials, or raise CredentialsError. `service_account` is where a pod has its token."""
    in_pod = (
        not os.environ.get("KUBECONFIG")
        and "KUBERNETES_SERVICE_HOST" in os.environ
        and (service_account / "token").exists()
    )
    try:
        namespace = kubeconfig.pod_namespace(service_account)
        return _from_pod(service_account, namespace) if in_pod else _from_kubeconfig(namespace)
    except (kubeconfig.KubeconfigError, OSError, ValueError) as error:
        source = service_account if in_pod else kubeconfig.search_path()
        raise CredentialsError(
            f"no usable cluster credentials in {source}: {error}. "
            "Set KUBECONFIG to a valid kubeconfig, or run in a pod with a ServiceAccount token."
        ) from error


def _from_pod(directory: Path, namespace: str | None) -> Credentials:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")

    def read() -> Identity:
        token = (directory / "token").read_text().strip()
        return Identity(f"Bearer {token}", _tls(str(directory / "ca.crt")))

    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Credentials(server, read, namespace=namespace or kubeconfig.DEFAULT_NAMESPACE)


def _from_kubeconfig(namespace: str | None) -> Credentials:
    context = kubeconfig.Kubeconfig(kubeconfig.find_files())

    def read() -> Identity:
        found, expiry = context.authenticate(), context.expiry
        return Identity(
            authorization=next(iter(found.api_key.values()), "").strip(),
            tls=_tls(found.ssl_ca_cert, found.cert_file, found.key_file, verify=found.verify_ssl),
            good_for=max((expiry.timestamp() - time.time()) * 0.8, 10) if expiry else _REREAD_SECONDS,
        )

    return Credentials(
        context.server,
        read,
        namespace=namespace or context.namespace,
        proxy=context.proxy,
        server_name=context.tls_server_name,
    )


def _tls(
    authority: str | None, certificate: str | None = None, key: str | None = None, *, verify: bool = True
) -> ssl.SSLContext:
    contents = tuple(Path(path).read_bytes() for path in (authority, certificate, key) if path)
    return _tls_for(authority, certificate, key, verify, hash(contents))


# aiohttp pools connections by TLS context, so a new context is made only when the files have changed.
@functools.lru_cache(maxsize=1)
def _tls_for(
    authority: str | None, certificate: str | None, key: str | None, verify: bool, contents: int
) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=authority)
    accept_older_authorities(context)
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate, key)
    return context
