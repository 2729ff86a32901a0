"""The only code that writes a plan to the API server, and feeds what it learns back into the caches."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.model.actions import Action, Blocked, Create, Delete, Patch, Scope
from grove_operator.model.decoding import decoder
from grove_operator.model.records import Object, Owned
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Json
from grove_operator.plan.children.converge import belongs_to_earlier_owner
from grove_operator.runtime.errors import ApiError, Conflict, NotFound, RequestError
from grove_operator.runtime.headway import Headway

_T = TypeVar("_T")
_Request = Create | Patch | Delete

_IN_FLIGHT = 16
"""For one plan, so that a huge one leaves the rate limit's queue short for the others."""


class Api(Protocol):
    async def get(self, resource: APIResource, namespace: str, name: str) -> bytes: ...

    async def create(
        self, resource: APIResource, namespace: str, body: Json, *, metadata_only: bool = ...
    ) -> bytes: ...

    async def patch(
        self,
        resource: APIResource,
        namespace: str,
        name: str,
        body: Json,
        *,
        subresource: str = ...,
        strategic: bool = ...,
    ) -> bytes: ...

    async def delete(
        self, resource: APIResource, namespace: str, name: str, *, uid: str, version: int | None = ...
    ) -> None: ...


class Result(Enum):
    DONE = auto()
    OUTDATED = auto()
    """The plan was made from a cache that has since moved on. The next one will know better."""
    NO_EFFECT = auto()
    FAILED = auto()
    TAKEN = auto()
    """It failed because a stranger has the name."""


class Outcome(NamedTuple):
    action: Action
    result: Result
    description: str = ""


class Doubt(NamedTuple):
    """An object about which the cache may be wrong."""

    resource: APIResource
    namespace: str
    name: str
    owner: str
    cached: Owned | None = None

    @classmethod
    def about(cls, action: _Request) -> "Doubt":
        subject, cached = action.cause.subject, None if isinstance(action, Create) else action.record
        return cls(action.resource, subject.namespace, action.name, subject.uid, cached)


class _Run:
    """The order in which one plan's actions are sent."""

    def __init__(
        self, attempt: Callable[[Action], Awaitable[Outcome]], tell: Callable[[Outcome], None]
    ) -> None:
        self._attempt, self._tell = attempt, tell
        self._slots = asyncio.Semaphore(_IN_FLIGHT)

    async def every(self, actions: Iterable[Action]) -> None:
        scopes: dict[Scope, list[Action]] = {}
        for action in actions:
            scopes.setdefault(action.scope, []).append(action)
        await _together([self._slow_start(same) for same in scopes.values()])

    async def _slow_start(self, actions: list[Action]) -> None:
        """What refuses one pod of a clique will refuse them all: find out with one, then two, then four."""
        done = 0
        while done < len(actions):
            batch = actions[done : 2 * done + 1]
            if not all(await _together([self._one(action) for action in batch])):
                return
            done += len(batch)

    async def _one(self, action: Action) -> bool:
        async with self._slots:
            outcome = await self._attempt(action)
        self._tell(outcome)
        if outcome.result is Result.DONE and action.then:
            await self.every(action.then)
        return outcome.result is Result.DONE


class Executor:
    def __init__(self, api: Api, snapshot: Snapshot, headway: Headway | None = None) -> None:
        self._api, self._headway = api, headway
        self._stores = snapshot.cache.stores()
        self._decoders = {
            resource: decoder(resource, with_seats=bool(snapshot.capacity)) for resource in self._stores
        }
        self._doubts: dict[Hashable, deque[Doubt]] = {}

    def doubt(self, unit: Hashable, doubt: Doubt) -> None:
        self._doubts.setdefault(unit, deque()).append(doubt)

    async def settle_doubts(self, unit: Hashable) -> None:
        """Read what is in doubt, as after a lost reply. Until then the unit must not be planned."""
        while doubts := self._doubts.get(unit):
            await self._refresh(doubts[0])
            doubts.popleft()
        self._doubts.pop(unit, None)

    async def run(self, unit: Hashable, actions: Iterable[Action], tell: Callable[[Outcome], None]) -> None:
        await _Run(partial(self._attempt, unit), tell).every(actions)

    async def _attempt(self, unit: Hashable, action: Action) -> Outcome:
        if isinstance(action, Blocked):
            return Outcome(action, Result.FAILED, action.description)
        # Pacing keeps one set from delaying the repairs of others. It takes time, so a lone set is spared it.
        if not (self._headway and _comes_in_bulk(action) and len(self._stores[kinds.SET]) > 1):
            return await self._carry_out(unit, action)
        store, subject = self._stores[action.resource], action.cause.subject
        async with self._headway.writing(_set_of(subject), store) as write:
            outcome = await self._carry_out(unit, action)
            if outcome.result is Result.DONE and (record := store.get(subject.namespace, action.name)):
                write.version = record.version
        return outcome

    async def _carry_out(self, unit: Hashable, action: _Request) -> Outcome:
        subject = action.cause.subject
        try:
            if isinstance(action, Patch) and action.rereads_subject:
                await self._refresh(
                    Doubt(subject.resource, subject.namespace, subject.name, subject.owner, subject)
                )
            if self._is_outdated(action):
                return Outcome(action, Result.OUTDATED)
            try:
                result = await self._send(action)
                if result is Result.NO_EFFECT and isinstance(action, Patch) and action.fails_if_dropped:
                    return Outcome(action, Result.FAILED, _describe_dropped(action))
                return Outcome(action, result)
            except (Conflict, NotFound) as error:
                return await self._look_again(action, error)
        except RequestError as error:
            if error.ambiguous:
                self.doubt(unit, Doubt.about(action))
            return Outcome(action, Result.FAILED, _describe(action, error))

    def _is_outdated(self, action: _Request) -> bool:
        """A write can wait long for its turn, and by then a scale-in may have been called off."""
        subject = action.cause.subject
        now = self._stores[subject.resource].get(subject.namespace, subject.name)
        if now is None or (now.uid, now.terminating) != (subject.uid, subject.terminating):
            return True
        return now.generation != subject.generation and not (
            isinstance(action, Patch) and action.outlives_spec
        )

    async def _send(self, action: _Request) -> Result:
        resource, namespace = action.resource, action.cause.subject.namespace
        store, decode = self._stores[resource], self._decoders[resource]
        if isinstance(action, Create):
            store.wrote(decode(await self._api.create(resource, namespace, action.body)))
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
            if record == action.record:
                return Result.NO_EFFECT
        return Result.DONE

    def _note_deleted(self, action: Delete) -> None:
        store = self._stores[action.resource]
        (store.deleted if action.record.is_watched else store.forget)(action.record)

    async def _look_again(self, action: _Request, error: ApiError) -> Outcome:
        """A conflict or a missing object mostly means that the cache is behind."""
        if isinstance(action, Delete) and not action.require_version:
            self._note_deleted(action)
            return Outcome(action, Result.OUTDATED)
        if isinstance(action, Create) and isinstance(error, NotFound):
            return Outcome(action, Result.FAILED, _describe(action, error))
        found = await self._refresh(Doubt.about(action))
        if not isinstance(action, Create):
            if found and found.version == action.record.version:
                return Outcome(action, Result.FAILED, _describe(action, error))
        elif isinstance(found, Object) and not _is_expected(found, action.cause.subject):
            description = (
                f"{action.resource.kind} {action.name} exists already and belongs to something else; "
                "delete it, or give the PodCliqueSet another name"
            )
            return Outcome(action, Result.TAKEN, description)
        return Outcome(action, Result.OUTDATED)

    async def _refresh(self, doubt: Doubt) -> Owned | None:
        resource, namespace, name, owner, cached = doubt
        store = self._stores[resource]
        try:
            found: Owned = self._decoders[resource](await self._api.get(resource, namespace, name))
        except NotFound:
            if cached:
                (store.missing if cached.is_watched else store.forget)(cached)
            return None
        if found.is_watched:
            store.wrote(found)
        elif found.owner == owner and not found.terminating:
            store.read(found)  # Ours, but without the label by which we watch: the next plan restores it.
        elif cached:
            store.forget(cached)
        return found


def _comes_in_bulk(action: _Request) -> bool:
    """What takes pods or lifts gates must follow its plan closely, or its reason may have passed.

    That includes the first step of a Coherent update, which creates the map, and the status entry that begins a
    recreation. A mere report differs from that entry in having a version check.
    """
    if isinstance(action, Patch):
        return action.subresource == "status" and action.require_version and not action.then
    return isinstance(action, Create) and action.resource is not kinds.GANG_MAP


def _set_of(subject: Object) -> Hashable:
    name = subject.name if subject.resource is kinds.SET else subject.labels.get(labels.PART_OF)
    return subject.namespace, name


def _is_expected(found: Object, owner: Object) -> bool:
    """Whether the next plan will know what to do about it."""
    return (found.owner == owner.uid and not found.terminating) or (
        found.is_watched and (found.terminating or belongs_to_earlier_owner(found, owner))
    )


def _with_precondition(action: Patch) -> Json:
    record = action.record
    precondition = {"resourceVersion": str(record.version)} if action.require_version else {"uid": record.uid}
    return action.body | {"metadata": action.body.get("metadata", {}) | precondition}


_REMEDIES = {
    "exceeded quota": "raise the ResourceQuota, or ask for less",
    "failed quota": "set the requests and limits that the ResourceQuota demands",
    "violates PodSecurity": "change the template's securityContext, or the namespace's Pod Security level",
    "error looking up service account": "create that ServiceAccount, or name another in the template",
    "no PriorityClass": "create that PriorityClass, or name another in the template",
    "is invalid": "correct the PodCliqueSet's template",
    "in API group": "grant that to the operator's ServiceAccount",
}


def _describe_dropped(action: Patch) -> str:
    fields = ", ".join(f"spec.{key}" for key in action.body.get("spec", ())) or "metadata"
    kind = f"{action.resource.kind} ({action.resource.group})"
    return f"{kind} {action.name} does not keep {fields}: its CRD is too old, so upgrade what it belongs to"


def _describe(action: Action, error: RequestError) -> str:
    verb = "create" if isinstance(action, Create) else "delete" if isinstance(action, Delete) else "update"
    # Each try has a new pod name, which must not make a new error of an old one.
    name = action.scope.name + ("*" if action.scope.name != action.name else "")
    message = error.message.replace(action.name, name)
    remedy = next((text for sign, text in _REMEDIES.items() if sign in message), "it will be tried again")
    return f"cannot {verb} {action.resource.kind} {name} ({remedy}): {message}"


async def _together(coroutines: list[Coroutine[None, None, _T]]) -> list[_T]:
    if len(coroutines) == 1:
        return [await coroutines[0]]
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
    return [task.result() for task in tasks]
