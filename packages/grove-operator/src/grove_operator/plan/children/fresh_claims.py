"""Which ResourceClaim stands for a shared claim, once a dead node has made the first one useless.

A pod on a dead node stays Terminating, and Kubernetes keeps its claim allocated on that node and reserved for it.
Such a claim is *stuck*: no other node can use it, and its name stays taken. So a fresh claim, `<usual name>-fresh-<n>`,
takes its place. All of this is read from the claims' names and statuses, and nothing else records it.
"""

import math
import re
from collections.abc import Collection
from itertools import count

from grove_api import kinds
from grove_operator.model.cache import ORPHANS, OWNER
from grove_operator.model.records import Object
from grove_operator.model.snapshot import Snapshot

_FRESH = re.compile(r"(.+)-fresh-(\d{1,9})")

_STUCK_AFTER = 15.0
"""A kubelet that is alive has reported a pod as ended within this time after its grace period."""


def usual_name(name: str) -> str:
    """Returns the name of the claim that this one stands for, which is its own unless it is a fresh one."""
    match = _FRESH.fullmatch(name)
    return match[1] if match else name


def claims_for(snapshot: Snapshot, set_name: str, owner: Object, usual: str) -> list[Object]:
    """Returns the claims that stand for the one named `usual`, from the oldest to the one that new pods name.

    That is the newest, unless a pod has started with an older one after all. The claim of the usual name is included
    whoever controls it, and a fresh one if the owner controls it or can adopt it.
    """
    store = snapshot.cache[kinds.CLAIM]
    fresh = (
        *store.derive(ORPHANS, (owner.namespace, set_name), _fresh_names, lasting=True).get(usual, ()),
        *store.derive(OWNER, owner.uid, _fresh_names, lasting=True).get(usual, ()),
    )
    found = (store.get(owner.namespace, name) for name in (usual, *sorted(fresh, key=_number)))
    claims = [claim for claim in found if claim]
    if fresh:
        claims.sort(key=lambda claim: not claim.terminating and has_active_pod(snapshot, claim))
    return claims


def next_name(snapshot: Snapshot, usual: str, claims: Collection[Object]) -> str:
    """Returns a free name for a fresh claim that is newer than all `claims`."""
    newest = max(claims, key=lambda claim: _number(claim.name))
    candidates = (f"{usual}-fresh-{n}" for n in count(_number(newest.name) + 1))
    return next(name for name in candidates if not snapshot.cache[kinds.CLAIM].get(newest.namespace, name))


def has_active_pod(snapshot: Snapshot, claim: Object) -> bool:
    """Says whether the claim is reserved for a pod that is not being deleted. One that is not ours counts as such."""
    return _last_grace_end(snapshot, claim) == math.inf


def stuck_at(snapshot: Snapshot, claim: Object) -> float:
    """Returns from when the claim counts as stuck if nothing changes. That is never, for a claim that pods can use."""
    end = _last_grace_end(snapshot, claim)
    # A device that every node can reach may be the only one, and it serves the new pods as it is.
    is_obstacle = claim.fields["hasNodeSelector"] or claim.terminating
    return end + _STUCK_AFTER if end and is_obstacle else math.inf


def _last_grace_end(snapshot: Snapshot, claim: Object) -> float:
    """Returns when the grace periods of all the claim's unfinished pods are over. It is 0 if it has none.

    A pod that no kubelet has reported is left out. The claim itself may have brought it to the dead node.
    """
    end = 0.0
    for name, uid in claim.fields["reservedFor"]:
        pod = snapshot.cache.pods.get(claim.namespace, name)
        if pod is None or pod.uid != uid:
            return math.inf
        if not pod.finished and (pod.is_reported or pod.terminating):
            end = max(end, pod.grace_ends_at)
    return end


def _number(name: str) -> int:
    match = _FRESH.fullmatch(name)
    return int(match[2]) if match else 0


def _fresh_names(claims: Collection[Object]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for claim in claims:
        if _FRESH.fullmatch(claim.name):
            found.setdefault(usual_name(claim.name), []).append(claim.name)
    return found
