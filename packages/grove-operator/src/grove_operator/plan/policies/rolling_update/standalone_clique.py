"""Updating a standalone clique, pod by pod."""

from collections.abc import Iterable

from grove_operator.model.capacity import NO_ROOM
from grove_operator.model.records import Pod, PodClique
from grove_operator.plan.children.pod_manifest import CREATE_POD_ERROR
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import health_of, is_surge_pod
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.scheduler import scheduling_wait
from grove_operator.plan.layout.update_state import Turn, own_turn_of
from grove_operator.plan.policies.rolling_update.step import Part, Step, next_step


def is_refused(replica: Replica, clique: Clique) -> bool:
    """Whether the cluster refuses to create its pods."""
    failures = replica.state.failures.get(clique.live.uid, ()) if clique.live else ()
    return any(scope.code == CREATE_POD_ERROR for scope in failures)


def is_held_for_room(replica: Replica, clique: Clique) -> bool:
    """Whether gang admission keeps pods of it gated because they do not fit."""
    wait = scheduling_wait(replica, clique.gang)
    return wait is not None and wait.reason == NO_ROOM and health_of(replica, clique).with_our_gate > 0


def parts_of_clique(
    replica: Replica, clique: Clique, pods: Iterable[Pod], revision: Revision
) -> list[Part[Pod]]:
    current = revision.current(clique.template)
    return [
        Part(
            pod,
            is_old=pod.template_hash not in current,
            ready_since=pod.ready_since if pod.ready else None,
            is_spare=is_surge_pod(clique, pod),
            is_unschedulable=pod.is_unschedulable or (pod.has_our_gate and is_held_for_room(replica, clique)),
        )
        for pod in sorted(pods, key=lambda pod: (pod.created, pod.index))
    ]


def step_of_clique(
    replica: Replica, clique: Clique, live: PodClique, pods: Iterable[Pod], revision: Revision, now: float
) -> Step[Pod]:
    """`pods` are the active ones that scaling does not take."""
    parts, turn = parts_of_clique(replica, clique, pods, revision), own_turn_of(replica, live, revision)
    is_patched = live.template_hash in revision.current(clique.template)
    # Until the clique is patched, a replacement would be old again.
    turn = turn if is_patched else Turn.WAIT
    step = next_step(
        parts, clique.size, clique.template.rolling_update, turn, now, is_refused=is_refused(replica, clique)
    )
    step.is_finished &= is_patched
    return step
