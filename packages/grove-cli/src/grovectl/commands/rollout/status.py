"""`grove rollout status` follows an update until it is done or has stalled."""

import time
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import typer

from grove_api.rollout.edits import pending_restarts
from grovectl import output
from grovectl.availability import why_unavailable, why_unready, with_errors
from grovectl.cluster import Cluster, Query
from grovectl.errors import CommandError
from grovectl.informer import Informer
from grovectl.objects import (
    Object,
    active,
    condition,
    current_condition,
    is_reported,
    name_of,
    namespaced_name,
    terminating,
    title,
)
from grovectl.options import Context, Kubeconfig, Namespace, SetName, connect_to_set, seconds
from grovectl.workload import (
    Workload,
    is_held,
    is_on_delete,
    is_paused,
    is_suspended,
    old_pods,
    update_summary,
)
from grovectl.workload_reader import WorkloadReader

_UPDATING = "UpdateInProgress"
_STALLED = "ProgressDeadlineExceeded"


class _State(NamedTuple):
    text: str
    is_done: bool = False


def status(
    name: SetName,
    watch: Annotated[
        bool, typer.Option("--watch/--no-watch", "-w", help="With --watch=false, print the state once.")
    ] = True,
    timeout: Annotated[
        float | None,
        typer.Option(parser=seconds, metavar="DURATION", help="When to give up. Default, or 0: never."),
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Follow an update until it is done or held by a partition. Exits 1 if it stalls."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    last = ""
    for state in _states(cluster, query, timeout or None):
        if state.text != last:
            last = state.text
            output.result(last if state.is_done else f"Waiting for {query.name}: {last}")
        if state.is_done or not watch:
            return
    raise CommandError(
        f"PodCliqueSet {query.namespace}/{query.name} is not rolled out after {timeout:g}s: {last}"
    )


def _states(cluster: Cluster, query: Query, timeout: float | None) -> Iterator[_State]:
    """Yield the state of the update after each change, until `timeout` seconds have passed.

    For most of an update the set's own status says enough, so its parts are watched only at the end.
    """
    began, informer = time.monotonic(), Informer(cluster, [query])
    for _ in informer.changes(timeout):
        if not informer[query]:
            raise CommandError(f"PodCliqueSet {query.name} was deleted")
        if not (why := _why_by_set(informer[query][-1])):
            break
        yield _State(why)
    else:
        return
    left = None if timeout is None else max(0, timeout - (time.monotonic() - began))
    for workloads in WorkloadReader(cluster, query).watch(left):
        yield _state_of(workloads[-1])


def _why_by_set(pcs: Object) -> str | None:
    """Say what the update is waiting for, or return None if only the set's parts can tell."""
    if is_suspended(pcs) and not terminating(pcs):
        return why_unavailable(pcs)
    return None if condition(pcs, _UPDATING).get("reason") == _STALLED else _why_unfinished(pcs)


def _state_of(workload: Workload) -> _State:
    """Judge the update by the set and its parts. Raises CommandError if it has stalled."""
    pcs = workload.pcs
    if why := _why_by_set(pcs):
        return _State(why)
    if _is_stalled(workload):
        raise CommandError(
            f"the update of PodCliqueSet {namespaced_name(pcs)} has stalled ({_STALLED}): {update_summary(pcs)}"
        )
    if why := _why_unfinished(pcs) or _why_pods_are_old(workload) or why_unready(workload):
        return _State(why)
    if restarts := pending_restarts(pcs, workload.cliques):
        return _State(f"the replica of {restarts[0].partition('/')[0]} has yet to be restarted")
    if is_held(pcs):
        return _State(f"{title(pcs)} rolled out as far as its partition: {update_summary(pcs)}", is_done=True)
    later = "; it is paused, so the next update will wait" if is_paused(pcs) else ""
    return _State(f"{title(pcs)} successfully rolled out{later}", is_done=True)


def _why_unfinished(pcs: Object) -> str | None:
    """Say why the set's status does not report the update as finished, or return None if it does."""
    if terminating(pcs):
        raise CommandError(f"PodCliqueSet {name_of(pcs)} is being deleted: apply it again once it has gone")
    generation, updating = pcs["metadata"]["generation"], current_condition(pcs, _UPDATING)
    if not updating and is_reported(pcs):
        # The Go operator writes no such condition.
        progress = pcs["status"].get("updateProgress")
        if not progress or progress.get("updateEndedAt"):
            return None
        why = f"{pcs['status'].get('updatedReplicas', 0)} of {pcs['spec'].get('replicas', 0)} replicas are updated"
        why = "; ".join(filter(None, (why, update_summary(pcs))))
    elif updating.get("observedGeneration") != generation:
        why = f"the operator has not reported on generation {generation} yet"
    elif updating.get("reason") == _STALLED:
        why = "the operator has yet to start on the latest template"
    elif is_held(pcs):
        return None
    elif updating["status"] != "False":
        why = update_summary(pcs) or "it is being updated"
    elif pcs["status"].get("observedGeneration") != generation:
        why = f"the operator is applying the latest edit (generation {generation})"
    else:
        return None
    return with_errors(why, pcs)


def _is_stalled(workload: Workload) -> bool:
    """Say whether the update to the current template has passed its progress deadline.

    Just after the user has corrected a template, the set may still repeat a child's report on the faulty one. So
    a child must report the stall for the current template too.
    """
    pcs, updating = workload.pcs, condition(workload.pcs, _UPDATING)
    if (
        updating.get("reason") != _STALLED
        or updating.get("observedGeneration") != pcs["metadata"]["generation"]
    ):
        return False
    return any(
        condition(child, _UPDATING).get("reason") == _STALLED
        and child["status"].get("updateProgress", {}).get("podCliqueSetGenerationHash")
        == pcs["status"].get("currentGenerationHash")
        for child in (*workload.cliques, *workload.groups)
    )


def _why_pods_are_old(workload: Workload) -> str | None:
    """Count the pods left to replace under OnDelete, where the operator is done at once but the pods are not."""
    if not is_on_delete(workload.pcs) or not (old := old_pods(workload)):
        return None
    total = sum(map(active, workload.pods))
    return (
        f"{len(old)} of {output.count(total, 'pod')} still on an old template, such as {min(old)}; "
        "under OnDelete each is replaced only when you delete it"
    )
