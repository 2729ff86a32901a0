"""Leader election on a Lease. The protocol is client-go's, so a Go process and this one can succeed each other.

The clocks of two processes are never compared. A candidate waits until it has itself seen the Lease unchanged for
the whole lease duration. The leader counts the shorter renew deadline from just before it sent its last successful
renewal. So the leader has stopped before any candidate may start, as long as the clocks run at about the same speed.
"""

import asyncio
import contextlib
import math
import random
import socket
import time
import uuid
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from typing import Any

import msgspec
import structlog

from grove_api.kube.resource import APIResource
from grove_operator.runtime import metrics
from grove_operator.runtime.client import Client
from grove_operator.runtime.errors import Conflict, NotFound, NotLeader, RequestError

_LEASES = APIResource("coordination.k8s.io/v1", "Lease", "leases")
_RELEASE_SECONDS = 2.0
_STOP_SECONDS = 10.0


class LeaderElector:
    """Acquires and renews one Lease for this process. Times are in seconds."""

    def __init__(
        self,
        client: Client,
        *,
        namespace: str,
        name: str,
        lease_duration: float,
        renew_deadline: float,
        retry_period: float,
    ) -> None:
        self.identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self._client = client
        self._namespace = namespace
        self._name = name
        self._lease_duration = lease_duration
        self._renew_deadline = renew_deadline
        self._retry_period = retry_period
        self._log = structlog.get_logger(lease=f"{namespace}/{name}", identity=self.identity)
        self._lease: dict[str, Any] | None = None
        self._changed_at = 0.0
        self._held_until = -math.inf
        self._may_be_holder = False
        self._failing = False

    def is_leader(self) -> bool:
        """Returns whether this process is the leader.

        The answer comes from the clock and not from the event loop's cached time, so that it is right even
        straight after the process was frozen.
        """
        return time.monotonic() < self._held_until

    async def run(self, lead: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Calls `lead` each time the Lease is acquired, and cancels it when the Lease is lost.

        Two calls of `lead` never overlap. The elector runs until it is cancelled, or `lead` raises or ignores its
        cancellation, and then releases the Lease.
        """
        leading = metrics.LEADER.labels(self._name)
        leading.set_function(self.is_leader)
        self._log.info("attempting to acquire the Lease")
        try:
            while True:
                await self._acquire()
                self._log.info("acquired the Lease")
                await self._lead_until_lost(lead)
                self._log.error("lost the Lease: stopped work, attempting to acquire it again")
        finally:
            await self._release()

    async def _acquire(self) -> None:
        while not self.is_leader():
            began = time.monotonic()
            if await self._try_acquire_or_renew(self._renew_deadline / 2):
                self._held_until = began + self._renew_deadline
            else:
                await asyncio.sleep(self._retry_period * random.uniform(1, 1.2))

    async def _lead_until_lost(self, lead: Callable[[], Coroutine[Any, Any, None]]) -> None:
        work, renewals = asyncio.create_task(lead()), asyncio.create_task(self._keep_renewing())
        try:
            await asyncio.wait([work, renewals], return_when=asyncio.FIRST_COMPLETED)
            if work.cancelled():
                raise RuntimeError("the controller was cancelled while it held the Lease")
            if work.done() and not work.exception():
                await asyncio.wait([renewals])
        finally:
            work.cancel()
            renewals.cancel()
            self._held_until = -math.inf
            _, running = await asyncio.wait([work, renewals], timeout=_STOP_SECONDS)
        if running:
            # This process would neither work nor lead again, and its probes would still pass.
            raise RuntimeError(f"the controller has not stopped {_STOP_SECONDS:g} s after the Lease was lost")
        for task in (task for task in (work, renewals) if not task.cancelled()):
            try:
                task.result()
            except* NotLeader:
                pass  # A write noticed that the Lease was lost before the renewal did.

    async def _keep_renewing(self) -> None:
        while self.is_leader():
            await asyncio.sleep(min(self._retry_period, self._held_until - time.monotonic()))
            began = time.monotonic()
            # Half the deadline leaves time for a second attempt if this one hangs.
            timeout = min(self._held_until - began, self._renew_deadline / 2)
            # Once the renew deadline has passed the Lease counts as lost, even if the renewal then succeeds.
            if timeout > 0 and await self._try_acquire_or_renew(timeout) and self.is_leader():
                self._held_until = began + self._renew_deadline

    async def _try_acquire_or_renew(self, timeout: float) -> bool:
        try:
            async with asyncio.timeout(timeout):
                is_ours = await self._acquire_or_renew(timeout)
        except Conflict:
            return False
        except (RequestError, TimeoutError, msgspec.DecodeError) as error:
            if not self._failing:
                self._log.error(
                    "cannot take or renew the Lease, will keep trying",
                    error=str(error) or "no answer in time",
                    remedy="check that the API server is up, that the namespace exists, "
                    "and that the operator may get, create and update Leases in it",
                )
            self._failing = True
            return False
        self._failing = False
        return is_ours

    async def _acquire_or_renew(self, timeout: float) -> bool:
        if self._holder() == self.identity:
            # Usually nobody else has written the Lease, so try to renew without reading it first.
            with contextlib.suppress(Conflict, NotFound):
                await self._write(self._our_spec(), timeout)
                return True
        await self._fetch(timeout)
        if self._held_by_another():
            self._held_until = -math.inf
            return False
        self._may_be_holder = True
        await self._write(self._our_spec(), timeout)
        return True

    async def _release(self) -> None:
        """Clears the holder, so that the next leader need not wait for the Lease to expire.

        A renewal that was cancelled may still reach the server and cause a Conflict, hence the loop.
        """
        try:
            async with asyncio.timeout(_RELEASE_SECONDS):
                while self._may_be_holder:
                    await self._fetch(_RELEASE_SECONDS)
                    if self._holder() != self.identity:
                        return
                    with contextlib.suppress(Conflict):
                        released = {**self._our_spec(), "holderIdentity": "", "leaseDurationSeconds": 1}
                        await self._write(released, _RELEASE_SECONDS)
                        self._log.info("released the Lease")
                        return
        except (RequestError, TimeoutError) as error:
            self._log.error(
                "cannot release the Lease: it will expire", error=str(error) or "no answer in time"
            )

    def _spec(self) -> dict[str, Any]:
        return self._lease.get("spec", {}) if self._lease else {}

    def _holder(self) -> str:
        return self._spec().get("holderIdentity") or ""

    def _held_by_another(self) -> bool:
        expires = self._changed_at + self._spec().get("leaseDurationSeconds", 0)
        return self._holder() not in ("", self.identity) and time.monotonic() < expires

    def _our_spec(self) -> dict[str, Any]:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {**self._spec(), "renewTime": now, "leaseDurationSeconds": math.ceil(self._lease_duration)}
        if self._holder() != self.identity:
            transitions = spec.get("leaseTransitions", 0) + 1 if self._lease else 0
            spec |= {"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions}
        return spec

    async def _fetch(self, timeout: float) -> None:
        path = _LEASES.path(self._namespace, self._name)
        try:
            self._observe(await self._client.lease_request("GET", path, timeout=timeout))
        except NotFound:
            # The holder of a deleted Lease keeps working until its next renewal, so wait for the old one to expire.
            if not self._held_by_another():
                self._lease = None

    async def _write(self, spec: dict[str, Any], timeout: float) -> None:
        """Creates or updates the Lease.

        An update carries the resourceVersion last seen, so of two candidates that write at once one gets a Conflict.
        """
        if self._lease:
            method, path, lease = "PUT", _LEASES.path(self._namespace, self._name), self._lease
        else:
            method, path = "POST", _LEASES.path(self._namespace)
            lease = {
                "apiVersion": _LEASES.api_version,
                "kind": _LEASES.kind,
                "metadata": {"name": self._name},
            }
        self._observe(
            await self._client.lease_request(method, path, {**lease, "spec": spec}, timeout=timeout)
        )

    def _observe(self, reply: bytes) -> None:
        before = self._spec()
        self._lease = msgspec.json.decode(reply)
        if self._spec() != before:
            self._changed_at = time.monotonic()
