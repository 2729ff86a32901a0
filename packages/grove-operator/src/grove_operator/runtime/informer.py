"""The informer keeps a Store equal to the cluster: it lists a kind, then watches from the list's resourceVersion.

A watch that ends or breaks is resumed where it stopped. A watch that is refused or fails to open leads to a new
list. Its resourceVersion may have expired, or the server may be coming back from a backup. After a restore, a
watch from our resourceVersion would stay silent instead of failing.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Callable
from typing import Generic

import msgspec
import structlog

from grove_api.kube.resource import APIResource
from grove_operator.runtime.backoff import Backoff
from grove_operator.runtime.client import Client
from grove_operator.runtime.errors import ApiError, Gone, RequestError, Unreachable, api_error
from grove_operator.runtime.lenient_json import lenient
from grove_operator.runtime.store import R, Record, Store, Unreadable

_YIELD_INTERVAL_SECONDS = 0.01
_RETRY = Backoff(first=0.1, longest=10)
_REMEDIES = {
    401: "renew the operator's credentials",
    403: "let the operator's ServiceAccount list and watch this kind in all namespaces",
    404: "the cluster does not serve this kind: install its CustomResourceDefinition",
}


class _Owner(msgspec.Struct):
    name: str = ""
    uid: str = ""
    controller: bool = False


class _Metadata(msgspec.Struct, rename="camel"):
    namespace: str = ""
    name: str = ""
    uid: str = ""
    resource_version: str = "0"
    deletion_timestamp: str | None = None
    owner_references: tuple[_Owner, ...] = ()
    next_page: str = msgspec.field(default="", name="continue")


class _Object(msgspec.Struct):
    metadata: _Metadata


class _Page(msgspec.Struct):
    metadata: _Metadata
    items: list[msgspec.Raw] | None = None


class _Event(msgspec.Struct, gc=False):
    type: str
    object: msgspec.Raw


_decode_object = lenient(msgspec.json.Decoder(_Object).decode)
_decode_page = lenient(msgspec.json.Decoder(_Page).decode)
_decode_event = lenient(msgspec.json.Decoder(_Event).decode)


class Informer(Generic[R]):
    """Lists and watches one kind into `store`. `synced` is set after the first complete list, and stays set.

    `decode` gets a view into a whole page, so it must copy any Raw that it keeps. If `decode` raises, the store
    lists the object as unreadable and keeps its last readable version, because it must not look like a deleted one.
    No single object ends a list or a watch.

    The server is asked to end each watch after about `watch_seconds`, so that a stalled watch can be told from
    a quiet one.
    """

    def __init__(
        self,
        client: Client,
        resource: APIResource,
        store: Store[R],
        decode: Callable[[bytes | msgspec.Raw], R],
        *,
        label_selector: str = "",
        page_size: int = 500,
        watch_seconds: int = 30,
    ) -> None:
        self.synced = asyncio.Event()
        self.on_served: Callable[[ApiError | None], None] = lambda error: None
        """Called with None after each complete list, and with the error if the kind is unknown or forbidden."""
        self._client = client
        self._resource = resource
        self._store = store
        store.on_change_error = self._log_change_error
        self._decode = decode
        self._selector = {"labelSelector": label_selector} if label_selector else {}
        self._page_size = page_size
        self._watch_seconds = watch_seconds
        self._log = structlog.get_logger(kind=resource.kind, apiVersion=resource.api_version)
        self._version = 0
        self._failures = 0
        self._logged_code: int | None = None
        self._next_yield = 0.0

    async def run(self) -> None:
        """Lists and watches until cancelled, and backs off after every failure."""
        while True:
            try:
                await self._list()
                while True:
                    await self._watch()
            except Gone as error:
                self._log.info("listing again", cause=error.message)
            except RequestError as error:
                self._handle_error(error)
            except Exception:
                self._log.exception("cannot apply what the server sent, listing again")
            await self._back_off()

    async def _list(self) -> None:
        self._store.begin_list()
        records: list[R] = []
        unreadable: list[Unreadable] = []
        parameters: dict[str, str | int] = {**self._selector, "limit": self._page_size}
        while True:
            page = _decode_page(await self._client.list_page(self._resource, parameters))
            for item in page.items or ():
                if isinstance(record := self._read(item), Unreadable):
                    unreadable.append(record)
                else:
                    # Keeping an equal copy until the list is complete would double the memory of the cache.
                    cached = self._store.get(record.namespace, record.name)
                    records.append(cached if cached and cached == record else record)
                await self._yield_to_loop()
            if not page.metadata.next_page:
                break
            parameters["continue"] = page.metadata.next_page
        self._version = int(page.metadata.resource_version)
        self._store.end_list(records, self._version, unreadable)
        self.synced.set()
        self.on_served(None)

    async def _watch(self) -> None:
        """Follows one watch. Returns if the next watch can resume from `_version`, and raises if a list is needed."""
        seconds = round(self._watch_seconds * random.uniform(1, 1.5))
        parameters: dict[str, str | int] = {
            **self._selector,
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": seconds,
        }
        opened, version = None, self._version
        try:
            async with self._client.watch(self._resource, parameters, silence=seconds * 1.1 + 1) as chunks:
                opened = time.monotonic()
                if self._logged_code is not None:
                    self._logged_code = None
                    self._log.info("watching again")
                await self._follow(chunks)
        except Unreachable as error:
            if opened is None:
                raise
            self._log.info("resuming a broken watch", cause=error.message)
        except ApiError as error:
            # A 429 means that the server is overloaded, and a new list would only add to its load.
            if error.code != 429:
                raise
            self._handle_error(error)
        finally:
            made_progress = opened is not None and (
                self._version != version or time.monotonic() - opened >= 1
            )
            if made_progress:
                self._failures = 0
        if not made_progress:
            await self._back_off()

    async def _follow(self, chunks: AsyncIterator[bytes]) -> None:
        unfinished: list[bytes] = []
        async for chunk in chunks:
            *lines, rest = chunk.split(b"\n")
            if lines and unfinished:
                lines[0] = b"".join([*unfinished, lines[0]])
                unfinished.clear()
            if rest:
                unfinished.append(rest)
            for line in lines:
                self._apply(_decode_event(line))
                await self._yield_to_loop()

    def _apply(self, event: _Event) -> None:
        if event.type == "ERROR":
            raise api_error(bytes(event.object))
        if event.type == "BOOKMARK":
            self._version = int(_decode_object(event.object).metadata.resource_version)
            self._store.bookmark(self._version)
            return
        record = self._read(event.object)
        self._version = record.version
        if event.type == "DELETED":
            self._store.removed(record)
        elif isinstance(record, Unreadable):
            self._store.changed_unreadably(record)
        else:
            self._store.changed(record)

    def _read(self, item: msgspec.Raw) -> R | Unreadable:
        try:
            return self._decode(item)
        except Exception as error:
            metadata, reason = _decode_object(item).metadata, str(error) or type(error).__name__
        self._log.error(
            "skipping an object that cannot be read: correct or delete it",
            namespace=metadata.namespace,
            name=metadata.name,
            error=reason,
        )
        owner = next((each for each in metadata.owner_references if each.controller), _Owner())
        return Unreadable(
            namespace=metadata.namespace,
            name=metadata.name,
            uid=metadata.uid,
            version=int(metadata.resource_version),
            terminating=metadata.deletion_timestamp is not None,
            reason=reason,
            owner=owner.uid,
            owner_name=owner.name,
        )

    def _log_change_error(self, record: Record, error: Exception) -> None:
        self._log.error(
            "cannot handle a change", namespace=record.namespace, name=record.name, exc_info=error
        )

    async def _yield_to_loop(self) -> None:
        """Lets other tasks run now and then.

        Reading buffered input never suspends this task, so a long burst would starve the Lease and the probes.
        """
        if time.monotonic() >= self._next_yield:
            await asyncio.sleep(0)
            self._next_yield = time.monotonic() + _YIELD_INTERVAL_SECONDS

    def _handle_error(self, error: RequestError) -> None:
        """Tells `on_served` of a kind that cannot be listed, and logs the failure once, not at every attempt."""
        code = error.code if isinstance(error, ApiError) else 0
        if isinstance(error, ApiError) and code in (403, 404):
            self.on_served(error)
        if code != self._logged_code:
            self._logged_code = code
            remedy = _REMEDIES.get(code, "check that the API server is up and can be reached")
            self._log.error("cannot watch, will keep trying", error=error.message, remedy=remedy)

    async def _back_off(self) -> None:
        self._failures += 1
        await asyncio.sleep(_RETRY.jittered_delay(self._failures))
