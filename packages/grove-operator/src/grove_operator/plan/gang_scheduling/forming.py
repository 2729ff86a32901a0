"""Which cliques of a gang have yet to be placed together. Only they can lose bound pods in a retry.

A clique stops forming for good with `establishedAt` in its status. That is written late, or not at all if the
operator is down, so its absence proves nothing. A released clique forms only while there is proof that its release was
never whole: a pod of the minimum that has not been bound, or the record of the retry that has deleted such a pod.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection
from random import Random

from grove_operator.model.records import Pod
from grove_operator.model.times import parse_time
from grove_operator.plan.gang_scheduling.marks import Mark, retry_under_way, traces_of
from grove_operator.plan.layout.anchor_shares import has_new_share
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, health_of, summarise_pods
from grove_operator.plan.layout.replica import Replica


def forming_cliques(replica: Replica, gang: Gang) -> set[str]:
    candidates = [clique for clique in gang.cliques if _is_new(replica, gang, clique)]
    bound = {c.name for c in gang.cliques if health_of(replica, c).scheduled >= c.needed}
    if all(clique.name in bound for clique in candidates):
        return set()
    traces = {clique.name: traces_of(replica, clique) for clique in gang.cliques}
    whole = Counter(token for name in bound for token in traces[name].marks)
    unbound = {token for c in gang.cliques if c.name not in bound for token in traces[c.name].unbound}
    gated = sorted(created for clique in candidates for created in traces[clique.name].gated)
    retry = retry_under_way(replica, gang)

    def was_never_whole(mark: Mark) -> bool:
        is_cut_short = bisect_right(gated, mark.newest) > mark.extras
        is_taken_back = retry is not None and retry.token == mark.token
        return whole[mark.token] < mark.cliques and (mark.token in unbound or is_cut_short or is_taken_back)

    return {
        clique.name
        for clique in candidates
        if (marks := traces[clique.name].marks.values()) or clique.name not in bound
        if all(map(was_never_whole, marks))
    }


def mark_for(replica: Replica, cliques: list[Clique], random: Random) -> Mark:
    """For the minimum of the forming `cliques`. A release that was cut short goes on under its token."""
    token = min((token for clique in cliques for token in traces_of(replica, clique).marks), default=None)
    pods = [(clique, active_pods(replica, clique)) for clique in cliques]
    return Mark(
        token or f"{random.getrandbits(32):08x}",
        cliques=len(cliques),
        extras=sum(max(clique.size, len(its)) - clique.needed for clique, its in pods),
        newest=int(max((pod.created for _, its in pods for pod in its), default=0)),
    )


def _is_new(replica: Replica, gang: Gang, clique: Clique) -> bool:
    if clique.live is None or not clique.size:
        return clique.size > 0
    status = clique.live.status
    if replica.state.is_established(clique.live):
        return clique.whole is not None and _is_new_share(replica, gang, clique)
    first_release = summarise_pods(replica, clique, _first_release)
    if first_release == 0:
        return False
    # Scaling below the minimum takes that away until the minimum is bound again, however long the rest has served.
    is_short = clique.size < clique.min_available
    was_whole = gang.live.status.last_scheduled if gang.live else None
    if not was_whole or not (is_short or status.scaled_down):
        return True
    if is_short and status.last_scheduled:
        return False
    return first_release > parse_time(was_whole)


def _is_new_share(replica: Replica, gang: Gang, share: Clique) -> bool:
    """A standalone clique that has long served is placed anew with each anchor of a Coherent update."""
    members = (clique.live for clique in gang.cliques if clique.group and clique.live)
    return (
        has_new_share(replica, share)
        and summarise_pods(replica, share, _first_release) > 0
        and not (gang.live and gang.live.status.last_scheduled)
        and not any(member.status.established_at for member in members)
    )


def _first_release(pods: Collection[Pod]) -> float:
    """Of those that are bound. One without a mark counts as earliest: it shows that its clique was whole."""
    seats = (pod.scheduling for pod in pods if pod.scheduling and pod.active and pod.scheduled)
    return min(
        (scheduling.released_at if scheduling.release else 0.0 for scheduling in seats), default=math.inf
    )
