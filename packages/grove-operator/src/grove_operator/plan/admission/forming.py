"""Which cliques of a gang have yet to be placed together. Only they can lose bound pods in a retry.

A clique stops forming for good with `establishedAt` in its status. That is written late, so until then its pods
bear witness: each names its release, and how many cliques that had.
"""

import math
from collections import Counter
from collections.abc import Collection
from random import Random

from grove_api.configuration import DEFAULT_SCHEDULER
from grove_operator.plan.anchors import has_fresh_share
from grove_operator.plan.health import health_in_gang
from grove_operator.plan.layout import Clique, Gang, Replica
from grove_operator.plan.records import Pod
from grove_operator.plan.schedulers import scheduling_of
from grove_operator.plan.times import moment_of


def is_admitted(replica: Replica, gang: Gang) -> bool:
    """Whether its pods go through gang admission."""
    return replica.snapshot.capacity is not None and (
        scheduling_of(replica, gang).backend.name == DEFAULT_SCHEDULER
    )


def forming_cliques(replica: Replica, gang: Gang) -> set[str]:
    candidates = [clique for clique in gang.cliques if _is_new(replica, gang, clique)]
    bound = {c.name for c in gang.cliques if health_in_gang(replica, c).scheduled >= c.needed}
    if all(clique.name in bound for clique in candidates):
        return set()
    tokens = {c.name: _releases(replica, c) for c in gang.cliques if c.name in bound}
    whole = Counter(token for releases in tokens.values() for token in releases)
    return {
        clique.name
        for clique in candidates
        if clique.name not in bound or any(whole[token] < size for token, size in tokens[clique.name].items())
    }


def mark_for(replica: Replica, cliques: list[Clique], random: Random) -> str:
    """For the pods of the forming `cliques`. A release that was cut short goes on under its token."""
    token = min((token for clique in cliques for token in _releases(replica, clique)), default=None)
    return f"{token or f'{random.getrandbits(32):08x}'}/{len(cliques)}"


def _is_new(replica: Replica, gang: Gang, clique: Clique) -> bool:
    if clique.live is None or not clique.size:
        return clique.size > 0
    status = clique.live.status
    if "establishedAt" in status:
        return clique.whole is not None and _is_new_share(replica, gang, clique)
    # Scaling below the minimum takes that away until the minimum is bound again, however long the rest has served.
    is_short = clique.size < clique.template.min_available
    was_whole = gang.live.status.get("lastScheduled") if gang.live else None
    if not was_whole or not (is_short or "scaledDown" in status):
        return True
    if is_short and "lastScheduled" in status:
        return False
    return replica.summary(clique, _first_release) > moment_of(was_whole)


def _is_new_share(replica: Replica, gang: Gang, share: Clique) -> bool:
    """A standalone clique that has long served is placed anew with each anchor of a Coherent update."""
    members = (clique.live for clique in gang.cliques if clique.group and clique.live)
    return (
        has_fresh_share(replica, share)
        and replica.summary(share, _first_release) > 0
        and not (gang.live and "lastScheduled" in gang.live.status)
        and not any("establishedAt" in member.status for member in members)
    )


def _first_release(pods: Collection[Pod]) -> float:
    """Of those that are bound. A replacement counts as earliest: it shows that its clique was whole."""
    seats = (pod.seat for pod in pods if pod.seat and pod.active and pod.scheduled)
    return min((seat.released_at if seat.release else 0.0 for seat in seats), default=math.inf)


def _releases(replica: Replica, clique: Clique) -> dict[str, int]:
    return replica.summary(clique, _read_marks)


def _read_marks(pods: Collection[Pod]) -> dict[str, int]:
    marks = {pod.seat.release for pod in pods if pod.seat and pod.active}
    parts = (mark.partition("/") for mark in sorted(marks))
    return {
        token: int(size) for token, _, size in parts if size.isascii() and size.isdigit() and len(size) < 10
    }
