"""Leader election on a Lease, compatible with client-go's: either can succeed the other.

No two clocks are compared. A candidate waits until it has itself seen the Lease unchanged for its whole
duration. The leader counts the shorter renew deadline from before it sent its last successful renewal. So the
leader has stopped before anyone may start, as long as the clocks run at about the same speed.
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


class Election:
    """This process's candidacy for one Lease. Times are in seconds."""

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

    def holds(self) -> bool:
        """Asks the clock itself, not the loop's cached time, so it is right straight after a freeze."""
        return time.monotonic() < self._held_until

    async def run(self, lead: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Call `lead` for each term, and cancel it when that ends. Terms never overlap.

        Runs until it is cancelled or `lead` raises, and then releases the Lease.
        """
        leading = metrics.LEADER.labels(self._name)
        leading.set_function(self.holds)
        self._log.info("campaigning")
        try:
            while True:
                await self._acquire()
                self._log.info("leading")
                await self._serve_term(lead)
                self._log.error("lost the Lease: stopped work, campaigning again")
        finally:
            await self._release()

    async def _acquire(self) -> None:
        while not self.holds():
            began = time.monotonic()
            if await self._try_claim(self._renew_deadline / 2):
                self._held_until = began + self._renew_deadline
            else:
                await asyncio.sleep(self._retry_period * random.uniform(1, 1.2))

    async def _serve_term(self, lead: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            async with asyncio.TaskGroup() as term:
                work = term.create_task(lead())
                await self._keep_renewing()
                work.cancel()
        except* NotLeader:
            pass  # The work noticed the end of the term before we did.
        finally:
            self._held_until = -math.inf

    async def _keep_renewing(self) -> None:
        while self.holds():
            await asyncio.sleep(min(self._retry_period, self._held_until - time.monotonic()))
            began = time.monotonic()
            # Half the deadline leaves time for a second attempt if this one hangs.
            patience = min(self._held_until - began, self._renew_deadline / 2)
            # A term that has lapsed stays over, even if its renewal then succeeds.
            if patience > 0 and await self._try_claim(patience) and self.holds():
                self._held_until = began + self._renew_deadline

    async def _try_claim(self, patience: float) -> bool:
        try:
            async with asyncio.timeout(patience):
                claimed = await self._claim(patience)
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
        return claimed

    async def _claim(self, patience: float) -> bool:
        if self._holder() == self.identity:
            # Usually nobody else has written, which saves the read.
            with contextlib.suppress(Conflict, NotFound):
                await self._write(self._our_spec(), patience)
                return True
        await self._fetch(patience)
        if self._held_by_rival():
            self._held_until = -math.inf
            return False
        self._may_be_holder = True
        await self._write(self._our_spec(), patience)
        return True

    async def _release(self) -> None:
        """Spare the successor its wait. A renewal that we cancelled may still land, hence the loop."""
        try:
            async with asyncio.timeout(_RELEASE_SECONDS):
                while self._may_be_holder:
                    await self._fetch(_RELEASE_SECONDS)
                    if self._holder() != self.identity:
                        return
                    with contextlib.suppress(Conflict):
                        vacant = {**self._our_spec(), "holderIdentity": "", "leaseDurationSeconds": 1}
                        await self._write(vacant, _RELEASE_SECONDS)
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

    def _held_by_rival(self) -> bool:
        expires = self._changed_at + self._spec().get("leaseDurationSeconds", 0)
        return self._holder() not in ("", self.identity) and time.monotonic() < expires

    def _our_spec(self) -> dict[str, Any]:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {**self._spec(), "renewTime": now, "leaseDurationSeconds": math.ceil(self._lease_duration)}
        if self._holder() != self.identity:
            transitions = spec.get("leaseTransitions", 0) + 1 if self._lease else 0
            spec |= {"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions}
        return spec

    async def _fetch(self, patience: float) -> None:
        path = _LEASES.path(self._namespace, self._name)
        try:
            self._observe(await self._client.privileged("GET", path, timeout=patience))
        except NotFound:
            # Whoever held a Lease that was deleted goes on until its next renewal, so its time must run out.
            if not self._held_by_rival():
                self._lease = None

    async def _write(self, spec: dict[str, Any], patience: float) -> None:
        """An update carries the resourceVersion that we saw, so of two rivals one gets a Conflict."""
        if self._lease:
            method, path, lease = "PUT", _LEASES.path(self._namespace, self._name), self._lease
        else:
            method, path = "POST", _LEASES.path(self._namespace)
            lease = {
                "apiVersion": _LEASES.api_version,
                "kind": _LEASES.kind,
                "metadata": {"name": self._name},
            }
        self._observe(await self._client.privileged(method, path, {**lease, "spec": spec}, timeout=patience))

    def _observe(self, reply: bytes) -> None:
        before = self._spec()
        self._lease = msgspec.json.decode(reply)
        if self._spec() != before:
            self._changed_at = time.monotonic()
