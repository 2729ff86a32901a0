"""The executor sends a plan's actions to the API server. No other code writes them.

Every reply goes into the caches at once, so the next plan sees this plan's writes even if the watches lag. After
a conflict or a lost reply, the object is read again instead of being guessed at.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import structlog

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_api.refusals import remedy_for
from grove_operator.controller import dry_runs
from grove_operator.controller.api import Api
from grove_operator.controller.dispatcher import Dispatcher
from grove_operator.controller.outcomes import (
    Outcome,
    Result,
    describe_dropped,
    describe_unadopted,
    describe_unselected,
    describe_unwatched,
)
from grove_operator.model import watched
from grove_operator.model.actions import (
    Action,
    Blocked,
    Create,
    Delete,
    DeleteWorkload,
    DryRun,
    Evict,
    Measure,
    Patch,
    Reserve,
    in_sending_order,
)
from grove_operator.model.decoding import decoder
from grove_operator.model.decoding.metadata import labels_and_annotations
from grove_operator.model.overrides import leaves, overrides_in, patchable
from grove_operator.model.records import Object, Owned, Pod
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.converge import belongs_to_earlier_owner
from grove_operator.runtime.errors import ApiError, Conflict, NotFound, NotServed, RequestError
from grove_operator.runtime.json_types import Json
from grove_operator.runtime.write_throttle import WriteThrottle

_log = structlog.get_logger()

_Request = Create | Patch | Delete


class ObjectRef(NamedTuple):
    """Names an object to read from the API server, because the cache may be wrong about it."""

    resource: APIResource
    namespace: str
    name: str
    owner: str
    """The UID of the owner that the object is expected to have."""
    cached: Owned | None = None

    @classmethod
    def of_action(cls, action: _Request) -> "ObjectRef":
        subject, cached = action.cause.subject, None if isinstance(action, Create) else action.record
        return cls(action.resource, subject.namespace, action.name, subject.uid, cached)


class Executor:
    """Sends actions to the API server, and puts each reply into the caches."""

    def __init__(self, api: Api, snapshot: Snapshot, throttle: WriteThrottle | None = None) -> None:
        self._api, self._snapshot, self._throttle = api, snapshot, throttle
        self._stores = snapshot.cache.stores() | (snapshot.capacity.stores() if snapshot.capacity else {})
        self._overrides = snapshot.cache.overrides
        self._decoders = {
            resource: decoder(resource, for_gangs=bool(snapshot.capacity)) for resource in self._stores
        }
        self._invalidated: dict[Hashable, deque[ObjectRef]] = {}

    def invalidate(self, key: Hashable, ref: ObjectRef) -> None:
        """Notes that an object must be read again before the key is next planned, as after a lost reply."""
        self._invalidated.setdefault(key, deque()).append(ref)

    async def refresh_invalidated(self, key: Hashable) -> None:
        """Reads the key's invalidated objects into the caches. The key must not be planned until this succeeds."""
        while refs := self._invalidated.get(key):
            await self._refresh(refs[0])
            refs.popleft()
        self._invalidated.pop(key, None)

    async def run(
        self, key: Hashable, actions: Iterable[Action], on_outcome: Callable[[Outcome], None]
    ) -> None:
        """Sends the actions, and calls `on_outcome` for each one that was attempted, as soon as it has ended."""
        actions = list(actions)
        deletes = (each for each in in_sending_order(actions) if isinstance(each, DeleteWorkload))
        planned_for = {_set_of(each.cause.subject): self._generation_of_set(each) for each in deletes}

        async def attempt(action: Action) -> Outcome:
            if isinstance(action, Patch | Delete) and action.unless_ready:
                try:
                    if await self._has_recovered(action.unless_ready):
                        return Outcome(action, Result.OUTDATED)
                except RequestError as error:
                    why = f"cannot tell if the failed pods have recovered (it will be tried again): {error.message}"
                    return Outcome(action, Result.FAILED, why)
            # The writes before a delete take time, in which the user may pause the update or undo it.
            if isinstance(action, DeleteWorkload) and (
                self._generation_of_set(action) != planned_for[_set_of(action.cause.subject)]
            ):
                return Outcome(action, Result.OUTDATED)
            return await self._attempt(key, action)

        await Dispatcher(attempt, on_outcome).send_all(actions)

    async def _has_recovered(self, failed: Sequence[tuple[Object, int]]) -> bool:
        """Says whether one of these failed cliques has the ready pods that it needs by now.

        The watch may be far behind. So a clique's unready pods are read from the API server into the cache, until so
        many are known to be down that the others would not be enough. Then the cache's ready pods are counted.
        """
        cache = self._snapshot.cache
        for clique, needed in failed:
            pods = [pod for pod in cache.pods_of(clique) if pod.active]
            may_be_ready = len(pods)
            for pod in (pod for pod in pods if not pod.ready):
                if may_be_ready < needed:
                    break
                found = await self._refresh(ObjectRef(kinds.POD, pod.namespace, pod.name, clique.uid, pod))
                if not (isinstance(found, Pod) and found.active and found.ready):
                    may_be_ready -= 1
        return any(
            sum(pod.active and pod.ready for pod in cache.pods_of(clique)) >= needed
            for clique, needed in failed
        )

    def _generation_of_set(self, action: Action) -> int | None:
        pcs = self._snapshot.cache.sets.get(*_set_of(action.cause.subject))
        return pcs.generation if pcs else None

    async def _attempt(self, key: Hashable, action: Action) -> Outcome:
        if isinstance(action, Blocked):
            return Outcome(action, Result.FAILED, action.description)
        if isinstance(action, DryRun | Measure):
            return await self._dry_run(action)
        if isinstance(action, Reserve):
            return await self._reserve(action)
        # The throttle keeps one set from delaying the repairs of others. It costs time, so a lone set is not throttled.
        if not (self._throttle and _may_be_throttled(action) and len(self._stores[kinds.SET]) > 1):
            return await self._carry_out(key, action)
        store, subject = self._stores[action.resource], action.cause.subject
        async with self._throttle.writing(_set_of(subject), store) as write:
            outcome = await self._carry_out(key, action)
            if outcome.result is Result.DONE and (record := store.get(subject.namespace, action.name)):
                write.version = record.version
        return outcome

    async def _carry_out(self, key: Hashable, action: _Request) -> Outcome:
        """Sends one action unless it is outdated, and turns the reply or the error into an outcome."""
        subject = action.cause.subject
        try:
            if isinstance(action, Patch) and action.rereads_subject:
                await self._refresh(
                    ObjectRef(subject.resource, subject.namespace, subject.name, subject.owner, subject)
                )
            if self._is_outdated(action):
                return Outcome(action, Result.OUTDATED)
            try:
                return await self._send(action)
            except (Conflict, NotFound) as error:
                if _says_nothing_of_object(action.resource, error):
                    raise
                return await self._resolve_conflict(action, error)
        except RequestError as error:
            if error.ambiguous:
                self.invalidate(key, ObjectRef.of_action(action))
            return Outcome(action, Result.FAILED, _describe(action, error), is_refused=not error.ambiguous)

    async def _dry_run(self, action: DryRun | Measure) -> Outcome:
        try:
            if isinstance(action, Measure):
                await dry_runs.measure(self._api, self._snapshot, action)
            else:
                await dry_runs.check_replacement(self._api, self._snapshot, action)
        except RequestError as error:
            why = (
                ""
                if isinstance(action, Measure)
                else "nothing is deleted, because the replacement would fail: "
            )
            return Outcome(action, Result.FAILED, why + _describe(action, error))
        return Outcome(action, Result.DONE)

    async def _reserve(self, action: Reserve) -> Outcome:
        namespace, decode = self._snapshot.own_namespace, self._decoders[kinds.POD]
        try:
            with suppress(Conflict):
                await self._api.create(kinds.POD, namespace, action.body, metadata_only=True)
            reply = await self._api.patch(
                kinds.POD, namespace, action.name, action.nomination, subresource="status", strategic=True
            )
        except RequestError as error:
            answer = (
                f"answers {error.reason or error.code}"
                if isinstance(error, ApiError)
                else "cannot be reached"
            )
            description = (
                "cannot keep the room of a pod that is replaced (let the operator create placeholder pods in its own "
                f"namespace): the API server {answer}"
            )
            _log.warning("cannot create a placeholder pod", name=action.name, error=error.message)
            return Outcome(action, Result.DONE if action.is_optional else Result.FAILED, description)
        self._stores[kinds.POD].wrote(decode(reply))
        return Outcome(action, Result.DONE)

    def _is_outdated(self, action: _Request) -> bool:
        """Returns whether the action's subject, or the room that it counts on, has changed since the plan was made.

        A write can wait long before it is sent, and by then the user may have undone a scale-in.
        """
        subject, capacity = action.cause.subject, self._snapshot.capacity
        if isinstance(action, Patch) and action.room and capacity and capacity.may_be_taken(action.room):
            return True
        if subject.resource is kinds.POD:
            return False  # The write is to that very pod, and has its UID as a precondition.
        now = self._stores[subject.resource].get(subject.namespace, subject.name)
        if now is None or (now.uid, now.terminating) != (subject.uid, subject.terminating):
            return True
        return now.generation != subject.generation and not (
            isinstance(action, Patch) and action.outlives_spec
        )

    async def _send(self, action: _Request) -> Outcome:
        resource, namespace = action.resource, action.cause.subject.namespace
        store, decode = self._stores[resource], self._decoders[resource]
        if isinstance(action, Create):
            record = decode(await self._api.create(resource, namespace, action.body))
            (store.wrote if record.is_watched else store.read)(record)
        elif isinstance(action, Evict):
            await self._api.evict(resource, namespace, action.name, uid=action.record.uid)
            self._note_deleted(action)
        elif isinstance(action, Delete):
            version = action.record.version if action.require_version else None
            await self._api.delete(resource, namespace, action.name, uid=action.record.uid, version=version)
            self._note_deleted(action)
        else:
            body, subresource = _with_precondition(action), action.subresource
            reply = await self._api.patch(
                resource, namespace, action.name, body, subresource=subresource, strategic=action.strategic
            )
            record = decode(reply)
            store.wrote(record)
            return self._judge_patch(action, record, reply)
        return Outcome(action, Result.DONE)

    def _judge_patch(self, action: Patch, record: Owned, reply: bytes) -> Outcome:
        """Compares a patch with its reply, and remembers the values that the cluster has overridden."""
        # The reply to the removal of an object's last finalizer may still show that finalizer.
        if action.subresource or action.strategic or record.terminating:
            return Outcome(action, Result.NO_EFFECT if record == action.record else Result.DONE)
        if (
            action.body.get("metadata", {}).get("ownerReferences")
            and action.rereads_subject
            and not record.owner
        ):
            return Outcome(action, Result.FAILED, describe_unadopted(action))
        if not record.is_watched and not action.record.is_watched:
            return Outcome(action, Result.FAILED, describe_unwatched(action))
        before, paths = action.record, {path for path, _ in leaves(action.body)}
        if isinstance(record, Object) and isinstance(before, Object):
            found = overrides_in(patchable(record), action.body)
            is_same = (record.fields, record.owner) == (before.fields, before.owner)
        else:
            found = overrides_in({"metadata": labels_and_annotations(reply)}, action.body)
            is_same = action.body.keys() == {"metadata"} and record.owner == before.owner
        has_effect = record != before and not (is_same and found.keys() == paths)
        if action.fails_if_dropped:
            if not has_effect and action.required_fields:
                return Outcome(action, Result.FAILED, describe_dropped(action))
            optional = [("spec", name) for name in action.optional_fields]
            found = {path: each for path, each in found.items() if path[0] == "metadata" or path in optional}
        cached = self._stores[action.resource].get(record.namespace, record.name)
        if isinstance(cached, Object) and cached.uid == record.uid:
            earlier = self._overrides.pop(record.uid, {})
            if known := {path: earlier[path] for path in earlier.keys() - paths} | found:
                self._overrides[record.uid] = known
        if has_effect:
            return Outcome(action, Result.DONE)
        is_unselected = action.resource is kinds.POD and ("metadata", "labels", labels.MANAGED_BY) in found
        description = describe_unselected(action) if is_unselected else ""
        return Outcome(replace(action, record=record), Result.NO_EFFECT, description)

    def _note_deleted(self, action: Delete) -> None:
        store = self._stores[action.resource]
        (store.deleted if action.record.is_watched else store.forget)(action.record)

    async def _resolve_conflict(self, action: _Request, error: ApiError) -> Outcome:
        """Handles a Conflict or a NotFound. Mostly the cache was behind, so the object is read again to find out."""
        # An eviction can also conflict on its PodDisruptionBudget, which says nothing about the pod.
        if isinstance(action, Delete) and not isinstance(action, Evict) and not action.require_version:
            self._note_deleted(action)
            return Outcome(action, Result.OUTDATED)
        if isinstance(action, Create) and isinstance(error, NotFound):
            return Outcome(action, Result.FAILED, _describe(action, error))
        found = await self._refresh(ObjectRef.of_action(action))
        if not isinstance(action, Create):
            if found and found.version == action.record.version:
                return Outcome(action, Result.FAILED, _describe(action, error))
        elif isinstance(found, Object) and not _is_expected(found, action.cause.subject):
            description = (
                f"{action.resource.kind} {action.name} exists already and belongs to something else; "
                "delete it, or give the PodCliqueSet another name"
            )
            return Outcome(action, Result.NAME_TAKEN, description)
        return Outcome(action, Result.OUTDATED)

    async def _refresh(self, ref: ObjectRef) -> Owned | None:
        """Reads an object from the API server, corrects the cache, and returns the object if it exists."""
        resource, namespace, name, owner, cached = ref
        store = self._stores[resource]
        try:
            found: Owned = self._decoders[resource](await self._api.get(resource, namespace, name))
        except NotFound as error:
            if _says_nothing_of_object(resource, error):
                raise
            if cached:
                (store.missing if cached.is_watched else store.forget)(cached)
            return None
        if found.is_watched:
            store.wrote(found)
        elif found.owner == owner and not found.terminating:
            # The object is ours but has lost the label that the watch selects. The next plan restores the label.
            store.read(found)
        elif cached:
            store.forget(cached)
        return found


def _says_nothing_of_object(resource: APIResource, error: ApiError) -> bool:
    """Says whether a 404 leaves open that the object exists. An optional kind may have been uninstalled."""
    return isinstance(error, NotServed) and resource not in watched.OPTIONAL


def _may_be_throttled(action: _Request) -> bool:
    """Returns whether the action may wait for the write throttle. Only creates and plain status patches may.

    A write that deletes pods or lifts gates must follow its plan closely, or its reason may have passed. So must
    the creation of a PodGangMap, which is the first step of a Coherent update, and the status entry that begins a
    recreation. A plain status patch differs from that entry in having a resourceVersion precondition.
    """
    if isinstance(action, Patch):
        is_plain = action.require_version and not action.then and not action.strategic
        return action.subresource == "status" and is_plain
    return isinstance(action, Create) and action.resource is not kinds.GANG_MAP


def _set_of(subject: Object) -> tuple[str, str]:
    name = subject.name if subject.resource is kinds.SET else subject.labels.get(labels.PART_OF, "")
    return subject.namespace, name


def _is_expected(found: Object, owner: Object) -> bool:
    """Returns whether the next plan can deal with the object that has the name, by using, awaiting or deleting it."""
    return (found.owner == owner.uid and not found.terminating) or (
        found.is_watched and (found.terminating or belongs_to_earlier_owner(found, owner))
    )


def _with_precondition(action: Patch) -> Json:
    record = action.record
    precondition = {"resourceVersion": str(record.version)} if action.require_version else {"uid": record.uid}
    return action.body | {"metadata": action.body.get("metadata", {}) | precondition}


def _describe(action: Action, error: RequestError) -> str:
    verb = (
        "update"
        if isinstance(action, Patch)
        else "evict"
        if isinstance(action, Evict)
        else "delete"
        if isinstance(action, Delete)
        else "create"
    )
    # Each attempt has a new pod name. Leave it out, or the same error would look new every time.
    name = action.scope.name + ("*" if action.scope.name != action.name else "")
    message = error.message.replace(action.name, name)
    remedy = remedy_for(message) or "it will be tried again"
    return f"cannot {verb} {action.resource.kind} {name} ({remedy}): {message}"
