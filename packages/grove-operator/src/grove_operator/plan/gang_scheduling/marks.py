"""What a release and a retry leave in the cluster, for an operator that has not seen them happen."""

import re
from collections.abc import Collection
from typing import NamedTuple

from grove_api import labels
from grove_operator.model.records import Pod
from grove_operator.model.times import parse_time
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, summarise_pods
from grove_operator.plan.layout.replica import Replica

_MARK = re.compile(r"([^/]*)/([0-9]{1,9})/([0-9]{1,9})/([0-9]{1,11})")


class Mark(NamedTuple):
    """On each pod of a gang's minimum, and on no other."""

    token: str
    cliques: int
    """How many were released together."""
    extras: int
    """How many pods they may have beyond their minimum."""
    newest: int
    """When the last of their pods was created. The API server's clock gives it, so ours may be wrong."""

    def __str__(self) -> str:
        return "/".join(map(str, self))


class Traces(NamedTuple):
    """Of one clique's active pods."""

    marks: dict[str, Mark]
    """By token, the latest."""
    unbound: set[str]
    """The tokens of those that are not bound."""
    gated: list[float]
    """When those that are not released were created."""


class Retry(NamedTuple):
    """On a PodGang, from before the first delete of a retry until after the last."""

    token: str
    witness: str
    """The unbound pod that is deleted first, and only if it is still unbound."""

    def __str__(self) -> str:
        return "/".join(self)


def traces_of(replica: Replica, clique: Clique) -> Traces:
    return summarise_pods(replica, clique, _read)


def token_of(pod: Pod) -> str:
    return pod.scheduling.release.partition("/")[0] if pod.scheduling else ""


def retry_under_way(replica: Replica, gang: Gang) -> Retry | None:
    """Returns the retry that has deleted its first pod and has yet to delete the others.

    Until then the annotation is a mere intention, which a binding would have cancelled. If that pod is gone and the
    status has not counted the retry, the gang may have been bound and lost the pod later. Ready pods are kept then.
    """
    token, _, name = gang.live.annotations.get(labels.RETRY, "").partition("/") if gang.live else ("",) * 3
    if not token or not name:
        return None
    witness = replica.cache.pods.get(replica.pcs.namespace, name)
    if witness and (witness.active or witness.scheduled):
        return None
    counted = gang.live.status.last_placement_retry if gang.live else ""
    # A delete whose reply was lost is this process's own, so the pod cannot have served since.
    failures = (replica.state.failures.get(clique.live.uid, ()) for clique in gang.cliques if clique.live)
    was_sent = any(scope.name == name for scopes in failures for scope in scopes)
    is_in_doubt = (
        witness is None
        and not was_sent
        and any(
            pod.ready
            and pod.scheduling
            and not (counted and parse_time(counted) > pod.scheduling.released_at)
            for clique in gang.cliques
            for pod in active_pods(replica, clique)
            if token_of(pod) == token
        )
    )
    return None if is_in_doubt else Retry(token, name)


def _read(pods: Collection[Pod]) -> Traces:
    active = [pod for pod in pods if pod.active]
    matches = filter(None, map(_MARK.fullmatch, {pod.scheduling.release for pod in active if pod.scheduling}))
    marks = (Mark(match[1], *map(int, match.groups()[1:])) for match in matches)
    return Traces(
        {mark.token: mark for mark in sorted(marks, key=lambda mark: (mark.newest, mark))},
        {token_of(pod) for pod in active if not pod.scheduled},
        [pod.created for pod in active if pod.has_our_gate],
    )
