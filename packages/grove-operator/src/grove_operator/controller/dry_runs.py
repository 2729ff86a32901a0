"""Asks the API server whether it would create a pod, and works out from the answer what the pod costs in quota.

Admission adds defaults and sidecars to a pod, so its manifest alone does not tell.
"""

import re
from collections import Counter
from typing import NamedTuple

import msgspec

from grove_api import kinds
from grove_api.refusals import QUOTA
from grove_operator.controller.api import Api
from grove_operator.model.actions import DryRun, Measure
from grove_operator.model.quota_queue import Measurement
from grove_operator.model.quotas import Amounts, amounts_of, describe, exceeded, left_of, times, usage_of
from grove_operator.model.snapshot import Snapshot
from grove_operator.runtime.errors import ApiError
from grove_operator.runtime.json_types import Json

_EXCEEDED = re.compile(r"exceeded quota: ([^,]*), requested: (\S+), used: (\S+), limited: (\S+)")


class _Refusal(NamedTuple):
    """The figures with which a quota has refused a pod. They cover only the limits that were exceeded."""

    requested: Amounts
    left: Amounts


async def check_replacement(api: Api, snapshot: Snapshot, action: DryRun) -> None:
    """Raises unless the API server would create all the new pods once the old ones have freed their quota."""
    namespace = action.cause.subject.namespace
    quotas = snapshot.cache.quotas_in(namespace)
    left = left_of(quotas)
    try:
        usage = usage_of(_spec(await api.dry_run_create(action.resource, namespace, action.body)), quotas)
    except ApiError as error:
        if QUOTA not in error.message:
            raise
        # A refusal without figures, or by a quota that is not cached, proves nothing.
        refusal = _refusal(error)
        if refusal is None or not refusal.left.keys() <= left.keys():
            return
        usage, left = refusal.requested, Counter({**left, **refusal.left})
    wanted = times(usage, action.count)
    for pod, count in action.others:
        wanted += times(usage_of(pod["spec"], quotas), count)
    freed = Amounts()
    for deleted, count in action.freed if exceeded(wanted, _available(snapshot, action, left)) else ():
        freed += times(usage_of(_spec(await api.get(kinds.POD, namespace, deleted.name)), quotas), count)
    # There is no await from here to the booking, so two checks cannot both count on the same free quota.
    available = _available(snapshot, action, left)
    available.update(freed)
    if excess := exceeded(wanted, available):
        raise ApiError(403, "Forbidden", f"{describe(excess)} for all new pods")
    queue = snapshot.state.quota_queues.get(namespace)
    if queue and action.freed and action.then:
        queue.book(action.cause.subject.uid, wanted, action.at)


def _available(snapshot: Snapshot, action: DryRun, left: Amounts) -> Amounts:
    """Returns the part of `left` that the new pods can count on, beside what the deleted pods free."""
    subject = action.cause.subject
    queue = snapshot.state.quota_queues.get(subject.namespace)
    owed = queue.owed(subject.uid, action.at) - action.lost if queue and action.yields_quota else Amounts()
    return Counter({key: min(amount, max(0, amount - owed[key])) for key, amount in left.items()})


async def measure(api: Api, snapshot: Snapshot, action: Measure) -> None:
    """Stores what the pod is charged in its namespace's quota queue. Raises if it is refused for another reason."""
    subject = action.cause.subject
    try:
        spec = _spec(await api.dry_run_create(action.resource, subject.namespace, action.body))
        found = Measurement(
            usage_of(spec, snapshot.cache.quotas_in(subject.namespace)), action.at, is_complete=True
        )
    except ApiError as error:
        refusal = _refusal(error)
        if (
            refusal is None
            or not refusal.left.keys() <= left_of(snapshot.cache.quotas_in(subject.namespace)).keys()
        ):
            raise
        found = Measurement(refusal.requested, action.at, is_complete=False)
    if queue := snapshot.state.quota_queues.get(subject.namespace):
        known = queue.measurements.setdefault(action.set_name, {})
        if not found.is_complete and action.kind in known:
            found = found._replace(amounts=Counter({**known[action.kind].amounts, **found.amounts}))
        known[action.kind] = found


def _spec(pod: bytes) -> Json:
    spec: Json = msgspec.json.decode(pod)["spec"]
    return spec


def _refusal(error: ApiError) -> _Refusal | None:
    match = _EXCEEDED.search(error.message)
    if match is None:
        return None
    requested, used, left = (
        amounts_of(match[1], dict(pair.split("=") for pair in text.split(","))) for text in match.groups()[1:]
    )
    left.subtract(used)
    return _Refusal(requested, left)
