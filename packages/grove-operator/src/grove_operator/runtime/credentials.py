"""Which cluster, and who we are to it: `KUBECONFIG`, else the pod's own identity, else `~/.kube/config`.

The cluster is chosen once, so a later `kubectl config use-context` does not move a running operator. Only the
proof of identity is read again.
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
from types import SimpleNamespace
from typing import Any

import structlog

_log = structlog.get_logger()

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_REREAD_SECONDS = 60.0
_READ_PATIENCE_SECONDS = 30.0


class CredentialsError(Exception):
    """There are no usable credentials."""


@dataclass(frozen=True, slots=True, eq=False)
class Identity:
    """What a request presents. `authorization` is the header's value, empty with a client certificate."""

    authorization: str
    tls: ssl.SSLContext
    good_for: float = _REREAD_SECONDS


class Credentials:
    """`read` may block on files or on an exec plugin. Only its first call is on the caller's thread."""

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
        """Never waits: an identity that is getting old serves until its successor has been read."""
        if time.monotonic() >= self._stale_at:
            self._reread()
        return self._identity

    async def refresh(self, refused: Identity) -> None:
        """Wait for a successor of `refused`. Requests that were refused together share one read."""
        if refused is self._identity:
            await asyncio.wait([asyncio.wrap_future(self._reread())], timeout=_READ_PATIENCE_SECONDS)

    def _reread(self) -> concurrent.futures.Future[None]:
        if self._reading is None or self._reading.done():
            self._reading = concurrent.futures.Future()
            # Not an executor's thread, which would keep the process from exiting while a plugin hangs.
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


def load_credentials(service_account: Path = _SERVICE_ACCOUNT) -> Credentials:
    """Find the credentials, or raise CredentialsError. `service_account` is where a pod has its own."""
    kubeconfig = os.environ.get("KUBECONFIG")
    in_pod = (
        not kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ and (service_account / "token").exists()
    )
    kubeconfig = kubeconfig or "~/.kube/config"
    try:
        namespace_file = service_account / "namespace"
        namespace = namespace_file.read_text().strip() if namespace_file.exists() else ""
        return _from_pod(service_account, namespace) if in_pod else _from_kubeconfig(kubeconfig, namespace)
    # A malformed kubeconfig makes its loader raise almost anything.
    except Exception as error:
        raise CredentialsError(
            f"no usable cluster credentials in {service_account if in_pod else kubeconfig}: {error}. "
            "Set KUBECONFIG to a valid kubeconfig, or run in a pod with a ServiceAccount token."
        ) from error


def _from_pod(directory: Path, namespace: str) -> Credentials:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")

    def read() -> Identity:
        token = (directory / "token").read_text().strip()
        return Identity(f"Bearer {token}", _tls(str(directory / "ca.crt")))

    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Credentials(server, read, namespace=namespace or "default")


def _from_kubeconfig(paths: str, namespace: str) -> Credentials:
    # Any part of this package imports all of it, some 20 MiB, which an operator in a pod is spared.
    from kubernetes.config import kube_config

    untyped: Any = kube_config
    files = untyped.KubeConfigMerger(paths)
    if files.config is None:
        raise FileNotFoundError("no such file")
    # kubectl takes the first file's current context. The loader would take the last's: another cluster.
    current = next(filter(None, (file.get("current-context") for file in files.config_files.values())), None)
    loader = untyped.KubeConfigLoader(
        files.config, active_context=current, config_base_path=None, config_persister=files.save_changes
    )
    context = loader.current_context["context"]
    cluster = files.config["clusters"].get_with_name(context["cluster"])["cluster"]

    def read() -> Identity:
        found = SimpleNamespace(api_key={}, ssl_ca_cert=None, cert_file=None, key_file=None, verify_ssl=True)
        loader.load_and_set(found)
        expiry = getattr(loader, "expiry", None)
        return Identity(
            authorization=next(iter(found.api_key.values()), "").strip(),
            tls=_tls(found.ssl_ca_cert, found.cert_file, found.key_file, verify=found.verify_ssl),
            good_for=max((expiry.timestamp() - time.time()) * 0.8, 10) if expiry else _REREAD_SECONDS,
        )

    return Credentials(
        cluster["server"],
        read,
        namespace=namespace or context.get("namespace") or "default",
        proxy=cluster.safe_get("proxy-url") or None,
        server_name=cluster.safe_get("tls-server-name") or None,
    )


def _tls(
    authority: str | None, certificate: str | None = None, key: str | None = None, *, verify: bool = True
) -> ssl.SSLContext:
    contents = tuple(Path(path).read_bytes() for path in (authority, certificate, key) if path)
    return _tls_for(authority, certificate, key, verify, hash(contents))


# Connections are pooled by context, so it is replaced only when the files have changed.
@functools.lru_cache(maxsize=1)
def _tls_for(
    authority: str | None, certificate: str | None, key: str | None, verify: bool, contents: int
) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=authority)
    # Python 3.13 made this the default, and it refuses the authorities of many older clusters.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate, key)
    return context
