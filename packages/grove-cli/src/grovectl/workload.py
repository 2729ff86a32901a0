"""A PodCliqueSet with its parts, and what the fields of the set, its pods, its revisions and its gangs say."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from grove_api import labels
from grove_api.names import WAITER
from grove_api.revisions import GENERATION_HASH, TEMPLATE_HASHES
from grovectl.objects import (
    Object,
    active,
    by_label,
    condition,
    label,
    name_of,
    terminating,
)

_EPOCH_IN_NAME = re.compile(r"-\d+-(\d{19})(?:-|$)")


@dataclass(frozen=True)
class Workload:
    """A set and the objects under it."""

    pcs: Object
    groups: list[Object]
    cliques: list[Object]
    gangs: list[Object]
    pods: list[Object]
    revisions: list[Object]
    """There are none if the set has never been updated, or if the user may not list them."""
    gang: str = ""
    """If this names a gang, only that gang's share of the cliques is meant."""


# The set


def is_suspended(pcs: Object) -> bool:
    return bool(pcs["spec"].get("suspend"))


def why_scaled_to_zero(pcs: Object) -> str:
    """Return the status's sentence if the set, or every model in it, is scaled to 0, and otherwise ""."""
    found = condition(pcs, "ScaledToZero")
    is_current = found.get("observedGeneration") == pcs["metadata"].get("generation")
    return str(found.get("message", "")) if found.get("status") == "True" and is_current else ""


def is_paused(pcs: Object) -> bool:
    return bool(pcs["spec"].get("updateStrategy", {}).get("paused"))


def is_held(pcs: Object) -> bool:
    """Say whether the set's update has gone as far as its partitions let it."""
    return condition(pcs, "UpdateInProgress").get("reason") == "Paused" and not is_paused(pcs)


def is_on_delete(pcs: Object) -> bool:
    return bool(pcs["spec"].get("updateStrategy", {}).get("type") == "OnDelete")


def is_coherent(pcs: Object) -> bool:
    return bool(pcs["spec"].get("updateStrategy", {}).get("type") == "Coherent")


def epochs_in_flight(pcs: Object) -> list[tuple[str, str]]:
    """Return the set replica and the epoch of the gangs that a Coherent update is waiting for."""
    return [
        (str(replica["replicaIndex"]), epoch)
        for replica in _updating_replicas(pcs)
        for epoch in replica.get("inFlightEpochs") or ()
    ]


def update_summary(pcs: Object) -> str:
    """Describe the update that is under way, or return "" if the status reports none."""
    updating = condition(pcs, "UpdateInProgress")
    if updating.get("status", "False") != "False":
        phrases = [updating.get("message")]
    else:
        # Grove 0.2 may have a message only in `currentlyUpdating`.
        phrases = [replica.get("message") for replica in _updating_replicas(pcs)]
    # An epoch is one anchor gang, or several scaled gangs whose names begin alike.
    if gangs := [f"{name_of(pcs)}-{index}-{epoch}*" for index, epoch in epochs_in_flight(pcs)]:
        phrases.append(f"in flight: {', '.join(gangs)}")
    scope_fields = ("inScopeStandalonePodCliques", "inScopePodCliqueScalingGroups")
    if scope := [name for key in scope_fields for name in _unfinished_update(pcs).get(key) or ()]:
        phrases.append(f"in scope: {', '.join(scope)}")
    return "; ".join(filter(None, phrases))


def _unfinished_update(pcs: Object) -> Object:
    progress = pcs.get("status", {}).get("updateProgress") or {}
    return {} if progress.get("updateEndedAt") else progress


def _updating_replicas(pcs: Object) -> list[Object]:
    replicas = _unfinished_update(pcs).get("currentlyUpdating") or ()
    return [replica for replica in replicas if not replica.get("updateEndedAt")]


# Pods


def pod_state(pod: Object) -> str:
    """Describe a pod's state in one word, such as Ready, Gated or CrashLoopBackOff."""
    status = pod.get("status", {})
    if terminating(pod):
        return "Terminating"
    if status.get("phase") in ("Failed", "Succeeded"):
        return str(status.get("reason") or status["phase"])
    if condition(pod, "Ready").get("status") == "True":
        return "Ready"
    if pod["spec"].get("schedulingGates"):
        return "Gated"
    if not pod["spec"].get("nodeName"):
        return str(condition(pod, "PodScheduled").get("reason") or "Pending")
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        if container["name"] == WAITER and "running" in container.get("state", {}):
            return "Waiting"
        if reason := container.get("state", {}).get("waiting", {}).get("reason"):
            return str(reason)
    return "NotReady" if status.get("phase") == "Running" else "Starting"


def count_ready(pods: Iterable[Object]) -> int:
    return sum(pod_state(pod) == "Ready" for pod in pods)


def is_surge(pod: Object) -> bool:
    """Say whether an update added this pod for the time being."""
    return labels.SPARE in pod["metadata"].get("labels", {})


def awaited_cliques(pod: Object) -> list[tuple[str, int]]:
    """Return the cliques or groups that the pod starts after, each with the ready pods or replicas that it needs."""
    waiters = (each for each in pod["spec"].get("initContainers", ()) if each["name"] == WAITER)
    pairs = (arg.partition("=")[2].partition(":") for each in waiters for arg in each.get("args", ()))
    return [(name.partition("/")[0], int(count)) for name, _, count in pairs if count.isdecimal()]


# Revisions


def template_hash_of(pod: Object) -> tuple[str, str]:
    """Return the name that the pod's clique has in the set's template, and the hash of the pod's template."""
    owner = label(pod, labels.GROUP) or label(pod, labels.PART_OF)
    _, _, clique = label(pod, labels.CLIQUE).removeprefix(f"{owner}-").partition("-")
    return clique, label(pod, labels.POD_TEMPLATE_HASH)


def template_hashes(revision: Object) -> set[tuple[str, str]]:
    """Return every value of `template_hash_of` that a pod of this ControllerRevision can have."""
    try:
        by_clique = json.loads(revision["metadata"]["annotations"][TEMPLATE_HASHES])
        return {(clique, each) for clique, hashes in by_clique.items() for each in hashes}
    except (ValueError, KeyError, TypeError, AttributeError):
        return set()


def current_revision(workload: Workload) -> Object | None:
    """Return the ControllerRevision that the set's status names, if it is there and readable."""
    current = workload.pcs.get("status", {}).get("currentGenerationHash")
    for revision in workload.revisions:
        is_current = revision["metadata"].get("annotations", {}).get(GENERATION_HASH) == current
        if is_current and template_hashes(revision):
            return revision
    return None


def old_pods(workload: Workload) -> set[str]:
    """Return the names of the active pods that do not run the current template."""
    if "updateProgress" not in workload.pcs.get("status", {}):
        return set()
    pods = filter(active, workload.pods)
    if revision := current_revision(workload):
        current = template_hashes(revision)
        return {name_of(pod) for pod in pods if template_hash_of(pod) not in current}
    # This finds fewer: in a rolling update, a clique gets the new hash only when the update reaches it.
    hashes = {name_of(clique): label(clique, labels.POD_TEMPLATE_HASH) for clique in workload.cliques}
    return {
        name_of(pod)
        for pod in pods
        if label(pod, labels.POD_TEMPLATE_HASH) != hashes.get(label(pod, labels.CLIQUE))
    }


# Gangs


class Share(NamedTuple):
    """The part of a clique that is in one gang. After a Coherent update, a standalone clique may be in several."""

    gang: str
    """The gang's name, or "" for an idle clique that is in no gang."""
    clique: Object
    pods: list[Object]
    size: int
    is_whole: bool = True


def epoch_of(gang_name: str) -> str:
    """Return the epoch in a gang's name, or "" if the gang has a predictable name."""
    return match[1] if (match := _EPOCH_IN_NAME.search(gang_name)) else ""


def shares(cliques: list[Object], gangs: list[Object], pods: list[Object]) -> Iterator[Share]:
    """Split the cliques by gang. The shares of one clique come together, those of its oldest gang first."""
    minimums: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for gang in gangs:
        for group in gang["spec"].get("podgroups") or ():
            minimums[group["name"]][name_of(gang)] = group.get("minReplicas", 0)
    replicas_with_epochs = {
        label(gang, labels.SET_REPLICA_INDEX) for gang in gangs if epoch_of(name_of(gang))
    }
    by_clique = by_label(pods, labels.CLIQUE)
    for clique in cliques:
        own, size = by_clique[name_of(clique)], clique["spec"].get("replicas", 0)
        if label(clique, labels.GROUP):
            yield Share(label(clique, labels.POD_GANG), clique, own, size)
            continue
        minimum, by_gang = minimums[name_of(clique)], by_label(own, labels.POD_GANG)
        names = sorted({*minimum, *by_gang} - {""}, key=epoch_of)
        if len(names) < 2:
            is_label_stale = label(clique, labels.SET_REPLICA_INDEX) in replicas_with_epochs
            labelled = "" if is_label_stale else label(clique, labels.POD_GANG)
            yield Share(names[0] if names else labelled, clique, own, size)
            continue
        by_gang[names[-1]] += by_gang[""]
        for name in names:
            present = sum(active(pod) and not is_surge(pod) for pod in by_gang[name])
            # Missing pods are created in the newest gang.
            part = max(present, size, minimum.get(name, 0)) if name == names[-1] else present
            size -= part
            yield Share(name, clique, by_gang[name], part, is_whole=False)


def why_gang_is_not_running(gang: Object, cliques: list[Object]) -> str | None:
    """Say what a gang lacks, or return None if it runs.

    The Go operator leaves every gang in the phase Pending, so the gang's condition or its cliques must tell then.
    """
    ready = condition(gang, "Ready")
    if gang.get("status", {}).get("phase") == "Running" or ready.get("status") == "True":
        return None
    if ready.get("status") == "False":  # A clique's count may include pods of other gangs.
        return str(ready.get("message") or "its Ready condition is False")
    if label(gang, labels.EPOCH):
        return "it has no Ready condition yet"
    counts = {name_of(clique): clique.get("status", {}).get("readyReplicas", 0) for clique in cliques}
    for group in gang["spec"].get("podgroups") or ():
        if (have := counts.get(group["name"], 0)) < group["minReplicas"]:
            return f"clique {group['name']} has {have} of the {group['minReplicas']} ready pods that it needs"
    return None if any(counts.values()) else "it has no ready pod"
