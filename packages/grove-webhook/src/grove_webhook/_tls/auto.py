"""Auto mode: keeps the Secret filled, each `caBundle` current and the right key pair served.

Every replica runs this loop in a thread, with no leader election. Each write carries the resourceVersion that
was read, and a replica that gets a conflict reads again. The webhook configurations are read before the
Secret, so a bundle made from an outdated Secret cannot overwrite one made from a newer Secret.
"""

import os
import threading
import time
from collections import deque
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import structlog

from grove_api import labels
from grove_api.configuration import OperatorConfiguration
from grove_api.errors import ConflictError, ForbiddenError, GroveError, NotFoundError
from grove_webhook._cluster import Cluster
from grove_webhook._tls import bundles, renewal, secret
from grove_webhook._tls.secret import Material
from grove_webhook._tls.serving import Serving
from grove_webhook.certificates import Certificate, issue, new_ec_key

_RECHECK = timedelta(hours=12)
# We watch only Secrets with our `managed-by` label, so a Secret with another manager's label is polled.
_POLL = timedelta(seconds=10)
# The API server needs a moment to see the first bundle. Nothing is admitted meanwhile, so the wait is short.
_READY_AFTER = timedelta(seconds=0.5)
_SHORTEST_RETRY = 0.25
_LONGEST_RETRY = 10.0
# Beyond this many passes in `_BURST_SECONDS`, something is undoing our writes, and we slow down.
_BURST = 30
_BURST_SECONDS = 10.0

_log = structlog.get_logger()

_Objects = dict[str, dict[str, Any]]


class _Failed(Exception):
    """A request failed. The text names the object and the remedy."""


class AutoCertificates:
    """Reconciles the certificates. Until `run` has a trusted key pair, a self-signed one is served."""

    def __init__(self, configuration: OperatorConfiguration, cluster: Cluster, serving: Serving) -> None:
        settings = configuration.server.webhooks
        self._cluster = cluster
        self._serving = serving
        self._secrets = f"/api/v1/namespaces/{cluster.namespace}/secrets"
        self._secret_name = settings.secret_name
        self._configurations = bundles.configurations(authorizer=configuration.authorizer.enabled)
        self._names = renewal.names_for(
            service=os.environ.get("GROVE_OPERATOR_SERVICE_NAME") or "grove-operator",
            namespace=cluster.namespace,
            bind_address=settings.bind_address,
        )
        self._remembered: Material | None = None
        self._served: Material | None = None
        # Since when every bundle has had each CA. This goes by our own clock, as replicas' clocks may differ.
        # After a restart, the wait begins again.
        self._trusted_since: dict[Certificate, datetime] = {}
        self._ready = False
        self._changed = threading.Event()
        self._stopped = threading.Event()
        # Nobody trusts this certificate, but it is enough for the kubelet's probes.
        placeholder = issue(
            new_ec_key(), ["not-issued.invalid"], now=datetime.now(UTC), lifetime=timedelta(days=365)
        )
        serving.load(placeholder.certificate.pem, placeholder.key_pem)

    def ready(self) -> bool:
        """Return whether every bundle trusts the served certificate, as of the last time that we could read
        them.
        """
        return self._ready

    def run(self) -> None:
        self._start_watch(self._secrets, self._secret_name, f"{labels.MANAGED_BY}={labels.OPERATOR}")
        for collection, name in self._configurations:
            self._start_watch(collection, name)
        retry, reported = _SHORTEST_RETRY, ""
        passes: deque[float] = deque(maxlen=_BURST)
        while not self._stopped.is_set():
            self._changed.clear()
            passes.append(time.monotonic())
            try:
                pause = (self._converge() - datetime.now(UTC)).total_seconds()
                retry, reported = _SHORTEST_RETRY, ""
            except ConflictError:
                pause = 0
            except Exception as error:
                if str(error) != reported:
                    reported = str(error)
                    unexpected = not isinstance(error, _Failed)
                    _log.error("cannot keep the certificates", problem=reported, exc_info=unexpected)
                pause, retry = retry, min(2 * retry, _LONGEST_RETRY)
            if len(passes) == _BURST and time.monotonic() - passes[0] < _BURST_SECONDS:
                self._stopped.wait(1)
            self._changed.wait(max(pause, 0))

    def stop(self) -> None:
        self._stopped.set()
        self._changed.set()

    def _start_watch(self, collection: str, name: str, label: str | None = None) -> None:
        threading.Thread(target=self._watch, args=[collection, name, label], daemon=True).start()

    def _watch(self, collection: str, name: str, label: str | None) -> None:
        """Wake `run` whenever one object may have changed.

        A failure wakes it too, so a watch that cannot work becomes a poll.
        """
        pause, reported = _SHORTEST_RETRY, False
        while not self._stopped.is_set():
            began = time.monotonic()
            try:
                # RBAC grants a list or watch by name only to a request with this field selector.
                selected = f"metadata.name={name}"
                watch = partial(
                    self._cluster.client().watch, collection, label_selector=label, field_selector=selected
                )
                # The object may have been deleted since `run` read it, and an empty list gives no event.
                known = [event.object for event in watch(timeout=0)]
                self._changed.set()
                for _ in watch(known=known, on_error=_raise):
                    self._changed.set()
            except Exception as error:
                if time.monotonic() - began > _LONGEST_RETRY:
                    pause, reported = _SHORTEST_RETRY, False
                if not reported:
                    problem = str(error) if isinstance(error, GroveError) else type(error).__name__
                    _log.warning(
                        "cannot watch, polling instead", object=f"{collection}/{name}", problem=problem
                    )
                pause, reported = min(2 * pause, _LONGEST_RETRY), True
                self._changed.set()
                self._stopped.wait(pause)

    def _converge(self) -> datetime:
        """Reconcile once, and return when to do so again if nothing changes before."""
        configurations = self._read_configurations()
        stored = self._read(f"{self._secrets}/{self._secret_name}")
        now = datetime.now(UTC)
        found = bundles.read(configurations.values())
        self._forget_untrusted(found)
        material = renewal.renew(
            secret.read(stored),
            names=self._names,
            now=now,
            remembered=self._remembered,
            in_bundles=[authority for bundle in found for authority in bundle],
            settled=self._settled(now),
        )
        try:
            stored = self._store(stored, material)
        except _Failed:
            # The authorizer guards the Secret too, so the write may be failing only because nobody serves.
            self._put_to_use(material, configurations, is_stored=False)
            raise
        self._put_to_use(material, configurations, is_stored=True)

        deadlines = [now + (_RECHECK if secret.has_our_label(stored) else _POLL), material.outgoing_until]
        if not self._ready:
            deadlines += [since + _READY_AFTER for since in self._trusted_since.values()]
        if material.incoming or self._served != material:
            deadlines += [since + renewal.SETTLE for since in self._trusted_since.values()]
        return min(deadline for deadline in deadlines if deadline and deadline > now)

    def _read_configurations(self) -> _Objects:
        paths = (f"{collection}/{name}" for collection, name in self._configurations)
        return {
            path: found
            for path in paths
            if (found := self._read(path)) and not found["metadata"].get("deletionTimestamp")
        }

    def _store(self, stored: dict[str, Any] | None, material: Material) -> dict[str, Any]:
        wanted = secret.filled(stored, self._secret_name, material)
        if wanted != stored:
            if stored is None:
                self._write("POST", self._secrets, wanted)
            else:
                self._write("PUT", f"{self._secrets}/{self._secret_name}", wanted)
            _log.info(
                "wrote the certificate Secret",
                name=self._secret_name,
                ca_expires=material.authority.certificate.expiry.isoformat(),
                next_ca=material.incoming is not None,
                previous_cas=len(material.outgoing),
            )
        return wanted

    def _put_to_use(self, material: Material, configurations: _Objects, *, is_stored: bool) -> None:
        self._remembered = material
        try:
            self._inject(material, configurations, is_stored=is_stored)
        except _Failed:
            self._serve(material, configurations)
            raise
        self._serve(material, configurations)

    def _inject(self, material: Material, configurations: _Objects, *, is_stored: bool) -> None:
        """Write the trusted CAs into each webhook configuration, and update `configurations` to match.

        A configuration that cannot be written does not hold up the others.
        """
        failure = None
        for path, configuration in configurations.items():
            authorities = material.trusted
            if not is_stored:
                # Other replicas cannot know a CA that is not in the Secret, and may have their own. So add
                # ours, and remove none.
                present = [each for bundle in bundles.read([configuration]) for each in bundle]
                authorities = [*present, material.authority.certificate]
            if (wanted := bundles.injected(configuration, authorities)) != configuration:
                try:
                    self._write("PUT", path, wanted)
                except _Failed as error:
                    failure = error
                else:
                    configurations[path] = wanted
                    _log.info("injected the CA", configuration=configuration["metadata"]["name"])
        if failure:
            raise failure

    def _serve(self, material: Material, configurations: _Objects) -> None:
        now, found, served = datetime.now(UTC), bundles.read(configurations.values()), self._served
        for authority in material.trusted + ([served.authority.certificate] if served else []):
            self._trusted_since.setdefault(authority, now)
        self._forget_untrusted(found)
        if renewal.may_switch(
            served, material, trusted=self._trusted_since, settled=self._settled(now), now=now
        ):
            if served is None or served.server != material.server:
                certificate = material.server.certificate
                self._serving.load(certificate.pem, material.server.key_pem)
                _log.info(
                    "serving a certificate", names=certificate.names, expires=certificate.expiry.isoformat()
                )
            self._served = served = material
        since = self._trusted_since.get(served.authority.certificate) if served else None
        self._ready = since is not None and (self._ready or now - since >= _READY_AFTER)

    def _forget_untrusted(self, found: list[list[Certificate]]) -> None:
        self._trusted_since = {
            authority: since
            for authority, since in self._trusted_since.items()
            if all(authority in bundle for bundle in found)
        }

    def _settled(self, now: datetime) -> set[Certificate]:
        return {
            authority for authority, since in self._trusted_since.items() if now - since >= renewal.SETTLE
        }

    def _read(self, path: str) -> dict[str, Any] | None:
        try:
            return self._cluster.client().request("GET", path)
        except NotFoundError:
            return None
        except GroveError as error:
            raise _failure("read", path, error) from error

    def _write(self, method: str, path: str, body: dict[str, Any]) -> None:
        try:
            self._cluster.client().request(method, f"{path}?fieldManager=grove-webhook", body=body)
        except ConflictError:
            raise
        except GroveError as error:
            if method == "POST":
                raise _failure("create", f"{path}/{body['metadata']['name']}", error) from error
            if isinstance(error, NotFoundError):
                # The object was deleted after we read it. Treat that as any other conflict.
                raise ConflictError(error.code, error.reason, error.message) from error
            raise _failure("update", path, error) from error


def _raise(error: GroveError) -> None:
    raise error


def _failure(verb: str, path: str, error: GroveError) -> _Failed:
    remedy = (
        "grant it to the operator's ServiceAccount"
        if isinstance(error, ForbiddenError)
        else "check that the API server accepts the request"
    )
    return _Failed(
        f"cannot {verb} {path}: {error}; {remedy}, or set server.webhooks.certProvisionMode to manual"
    )
