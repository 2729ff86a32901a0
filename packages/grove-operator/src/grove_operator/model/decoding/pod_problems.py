"""Reads from a pod's status what keeps the pod from being Ready."""

from grove_api import labels
from grove_api.names import WAITER
from grove_operator.model.decoding.metadata import number, seconds
from grove_operator.model.decoding.pod_fields import Condition, Container, PodSpec, PodStatus


def awaited_cliques(spec: PodSpec, status: PodStatus) -> tuple[tuple[str, int], ...]:
    """Returns what the pod's start-order waiter still waits for, as `start_order.awaited` gave it."""
    # A service mesh or another admission webhook may have put init containers after the waiter.
    waiter = next((each for each in spec.init_containers if each.name == WAITER), None)
    if waiter is None or status.phase not in ("", "Pending"):
        return ()
    if any(c.name == WAITER and (c.ready or _has_completed(c)) for c in status.init_container_statuses):
        return ()
    pairs = (arg.partition("=")[2].rpartition(":") for arg in waiter.args)
    return tuple((name, number(count, 0)) for name, _, count in pairs)


def is_before_waiter(spec: PodSpec, status: PodStatus) -> bool:
    """Says whether the kubelet has yet to start the waiter, because other init containers come before it."""
    return any(each.name != WAITER for each in spec.init_containers[:1]) and any(
        each.name == WAITER and each.state and each.state.waiting and not _has_ended(each)
        for each in status.init_container_statuses
    )


def has_failed_waiter(status: PodStatus) -> bool:
    """Says whether the waiter has exited with an error, and is not running."""
    return any(
        each.name == WAITER
        and _has_ended(each)
        and not (_has_completed(each) or (each.state and each.state.running))
        for each in status.init_container_statuses
    )


def start_order_problem(spec: PodSpec, awaits: tuple[tuple[str, int], ...]) -> str:
    names = [key.partition("/")[0] for key, _ in awaits[:3]]
    return f"starts only after {', '.join(names)}" if names and spec.node_name else ""


def refusal_of(status: PodStatus) -> Condition | None:
    """Returns the condition with which the scheduler has reported the pod as unschedulable."""
    return next(
        (c for c in status.conditions if c.type == "PodScheduled" and c.reason == "Unschedulable"), None
    )


def last_end(container: Container) -> float:
    """Returns when the container last ended, or 0 if that is not known."""
    ending = container.last_state and container.last_state.terminated
    return seconds(ending.finished_at) if ending else 0.0


def has_failed(status: PodStatus) -> bool:
    """Says whether a container that is not ready has ended or restarted, with whatever exit code.

    An init container that has done its work has not failed, however many attempts that took.
    """
    unfinished = [each for each in status.init_container_statuses if not _has_completed(each)]
    return any(
        not each.ready and (each.restart_count or _has_ended(each))
        for each in (*unfinished, *status.container_statuses)
    )


def _has_completed(container: Container) -> bool:
    ending = container.state.terminated if container.state else None
    return ending is not None and ending.exit_code == 0


def _has_ended(container: Container) -> bool:
    return any(state and state.terminated for state in (container.state, container.last_state))


def problem_of(spec: PodSpec, status: PodStatus) -> str:
    """Describes what is wrong with the pod, with the remedy. Empty if it only needs time.

    The words stay the same while a kubelet retries, because each change costs a status write.
    """
    if status.phase in ("Failed", "Succeeded"):
        return f"ended ({status.reason or status.phase}) and is replaced after a back-off; see its logs"
    if foreign := [gate.name for gate in spec.scheduling_gates if gate.name != labels.SCHEDULING_GATE]:
        return f"waits for the controller of the scheduling gate {foreign[0]} to lift it"
    if not spec.scheduling_gates and (refusal := refusal_of(status)):
        return f"fits no node ({refusal.message[:500].rstrip('.')}); add room or relax its requirements"
    containers = status.init_container_statuses + status.container_statuses
    return next(filter(None, map(_container_problem, containers)), "")


def _container_problem(container: Container) -> str:
    waiting = container.state.waiting if container.state else None
    if container.ready:
        return ""
    if waiting and "Image" in waiting.reason:
        return f"cannot pull {container.image}; check the image name and the pull secrets"
    if container.last_state and container.last_state.terminated:
        code = container.last_state.terminated.exit_code
        return f"has a container, {container.name}, that exited with code {code}; see its logs"
    if waiting and waiting.reason.endswith("Error"):
        return f"cannot start its container {container.name} ({waiting.message[:500]})"
    return ""
