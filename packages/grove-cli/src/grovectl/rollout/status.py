"""`grove rollout status`."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from grove_api import GroveClient, kinds
from grovectl import output, steps, workloads
from grovectl.errors import CommandError
from grovectl.following import Mirror
from grovectl.selection import Query
from grovectl.tree.scope import Scope
from grovectl.wait.availability import why_suspended, why_unready
from grovectl.workloads import Object, Workload, condition, name_of

_UPDATING = "UpdateInProgress"
_STALLED = "ProgressDeadlineExceeded"


class _State(NamedTuple):
    text: str
    is_done: bool = False


def follow(client: GroveClient, namespace: str, name: str, *, watch: bool, timeout: float | None) -> None:
    last = ""
    for state in _states(client, Query(kinds.SET, namespace, name), timeout):
        if state.text != last:
            last = state.text
            output.result(last if state.is_done else f"Waiting for {name}: {last}")
        if state.is_done or not watch:
            return
    raise CommandError(f"PodCliqueSet {namespace}/{name} is not rolled out after {timeout:g}s: {last}")


def _states(client: GroveClient, query: Query, timeout: float | None) -> Iterator[_State]:
    # The set alone tells for most of an update, which spares watching its pods.
    began, mirror = time.monotonic(), Mirror(client, [query])
    for _ in mirror.changes(timeout):
        if not mirror[query]:
            raise CommandError(f"PodCliqueSet {query.name} was deleted")
        if not (why := _why_by_set(mirror[query][-1].body)):
            break
        yield _State(why)
    else:
        return
    left = None if timeout is None else max(0, timeout - (time.monotonic() - began))
    for seen in Scope(client, query).follow(left):
        yield _judge(seen[-1])


def _why_by_set(pcs: Object) -> str | None:
    """None if only its parts can tell."""
    if workloads.is_suspended(pcs) and not workloads.terminating(pcs):
        return why_suspended(pcs)
    return None if condition(pcs, _UPDATING).get("reason") == _STALLED else _why_unfinished(pcs)


def _judge(workload: Workload) -> _State:
    pcs = workload.pcs
    namespace, name = pcs["metadata"]["namespace"], name_of(pcs)
    if why := _why_by_set(pcs):
        return _State(why)
    if _is_stalled(workload):
        raise CommandError(
            f"the update of PodCliqueSet {namespace}/{name} has stalled ({_STALLED}): {steps.words(pcs)}"
        )
    if why := _why_unfinished(pcs) or _why_old(workload) or why_unready(workload):
        return _State(why)
    later = "; it is paused, so the next update will wait" if workloads.is_paused(pcs) else ""
    return _State(f"podcliqueset.grove.io/{name} successfully rolled out{later}", is_done=True)


def _why_unfinished(pcs: Object) -> str | None:
    if workloads.terminating(pcs):
        raise CommandError(f"PodCliqueSet {name_of(pcs)} is being deleted: apply it again once it has gone")
    generation, updating = pcs["metadata"]["generation"], condition(pcs, _UPDATING)
    if not updating and workloads.is_reported(pcs):
        # The Go operator writes no such condition.
        progress = pcs["status"].get("updateProgress")
        if not progress or progress.get("updateEndedAt"):
            return None
        why = f"{pcs['status'].get('updatedReplicas', 0)} of {pcs['spec'].get('replicas', 0)} replicas are updated"
        why = "; ".join(filter(None, (why, steps.words(pcs))))
    elif updating.get("observedGeneration") != generation:
        why = f"the operator has not reported on generation {generation} yet"
    elif updating.get("reason") == _STALLED:
        why = "the operator has yet to start on the latest template"
    elif updating["status"] != "False":
        why = steps.words(pcs) or "it is being updated"
    elif pcs["status"].get("observedGeneration") != generation:
        why = f"the operator is carrying out generation {generation}"
    else:
        return None
    return "; ".join([why, *(error for error in dict.fromkeys(workloads.errors(pcs)) if error not in why)])


def _is_stalled(workload: Workload) -> bool:
    """Just after a correction, the set may still repeat a child's verdict on the template before it."""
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


def _why_old(workload: Workload) -> str | None:
    """Under OnDelete the operator is done at once, while the pods are not."""
    if not workloads.is_on_delete(workload.pcs) or not (old := workloads.old_pods(workload)):
        return None
    total = sum(map(workloads.active, workload.pods))
    return (
        f"{len(old)} of {output.count(total, 'pod')} still on an old template, such as {min(old)}; "
        "under OnDelete each is replaced only when you delete it"
    )
