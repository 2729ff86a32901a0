"""When pods began and finished loading. Gang termination waits for a pod that may yet bring a failing clique back.

A pod that has been Ready often stops being so for want of another pod: a rank without its peer, or a router without
workers. It recovers once that pod's replacement has loaded, and its own probe has passed again.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grove_operator.model.times import parse_time
from grove_operator.plan.layout.breach import loading_pods, shortage_of
from grove_operator.plan.layout.components import Clique, Component
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica


class Load(NamedTuple):
    """Either time is minus infinity if there is no such load."""

    began: float = -math.inf
    """When the latest load began that is still under way."""
    ended: float = -math.inf
    """When the latest load ended with a Ready pod."""


def latest(loads: Iterable[Load]) -> Load:
    """Returns the latest beginning and the latest end among these loads."""
    return Load(*map(max, zip(Load(), *loads, strict=True)))


def load_among(replica: Replica, peers: Sequence[Clique]) -> Load:
    """Returns the load of these cliques' own pods, provided that all of the cliques can be expected to recover by it.

    A pod that has been Ready is expected to recover with a younger pod.
    """
    shortages = [shortage_of(replica, clique) for clique in peers]

    def recover_with(created: float) -> bool:
        return all(
            each.lacking <= len(each.loading) + sum(pod.created < created for pod in each.once_ready)
            for each in shortages
        )

    loading = [pod for shortage in shortages for pod in shortage.loading]
    # A pod that waits for the start order may be waiting for the very pod that has failed.
    youngest = max((pod.created for pod in loading if not pod.awaits), default=-math.inf)
    if loading and recover_with(youngest):
        return Load(began=max(pod.unready_since for pod in loading))
    ready = (pod for clique in peers for pod in active_pods(replica, clique) if pod.ready)
    last = max(ready, key=lambda pod: (pod.created, pod.ready_since), default=None)
    return Load(ended=last.ready_since) if last and recover_with(last.created) else Load()


def load_of_update(replica: Replica, clique: Clique) -> Load:
    """Returns the load of the pods that an update has brought, if the clique's other pods may be waiting for them.

    Pods that are needed together may be ranks. The update explains no failure that came before it, and its pods are
    expected to have loaded by its `progressDeadline`.
    """
    status, shortage = clique.live.status if clique.live else None, shortage_of(replica, clique)
    progress = status.update_progress if status else None
    if not (status and progress and shortage.untried) or clique.needed < 2:
        return Load()
    if status.failing_since < progress.update_started_at or not shortage.once_ready:
        return Load()
    deadline = clique.template.rolling_update.progress_deadline
    if deadline is not None and progress.last_progressed_at:
        return Load(ended=parse_time(progress.last_progressed_at) + deadline)
    return Load(began=max(pod.unready_since for pod in shortage.untried))


def load_of_others(replica: Replica, clique: Clique) -> Load:
    """Returns the load of the other components that a standalone clique may need in order to pass its probes.

    Only a component that is below its minimum explains a failure, and only of pods that have not crashed. The pods
    that were there when the clique was established are on their first load, which it did not need to become Ready.
    """
    shortage = shortage_of(replica, clique)
    running = sum(not pod.unhealthy for pod in shortage.once_ready)
    if clique.live is None or not running or shortage.lacking > len(shortage.loading) + running:
        return Load()
    established_at = parse_time(clique.live.status.established_at)

    def load_of(other: Component) -> Load:
        units = (
            [[other]]
            if isinstance(other, Clique)
            else [replica.members(other, index) for index in (*other.indices, *other.surge_indices)]
        )
        times = [serving_since(replica, unit) for unit in units]
        since = _nth_earliest(times, 1 if isinstance(other, Clique) else other.needed)
        if since < math.inf:
            return Load(ended=since)
        pods = (pod for unit in units for each in unit for pod in loading_pods(replica, each))
        return latest(
            Load(began=pod.unready_since) for pod in pods if pod.created > established_at and not pod.awaits
        )

    return latest(load_of(other) for other in replica.components() if other.name != clique.name)


def serving_since(replica: Replica, cliques: Sequence[Clique]) -> float:
    """Returns since when all these cliques have had the ready pods that they need. It is infinite if they do not."""
    return max(
        _nth_earliest([pod.ready_since for pod in active_pods(replica, each) if pod.ready], each.needed)
        for each in cliques
    )


def _nth_earliest(times: Sequence[float], n: int) -> float:
    return math.inf if len(times) < n else max(sorted(times)[:n], default=-math.inf)
