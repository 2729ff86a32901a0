"""Builds the rows of `grove tree` from workloads."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from grove_api import labels
from grovectl import output
from grovectl.objects import Object, active, condition, errors, label, name_of, namespaced_name, terminating
from grovectl.workload import (
    Share,
    Workload,
    awaited_cliques,
    count_ready,
    current_revision,
    epoch_of,
    epochs_in_flight,
    is_coherent,
    is_surge,
    is_suspended,
    old_pods,
    pod_state,
    shares,
    template_hash_of,
    template_hashes,
    update_summary,
    why_gang_is_not_running,
    why_scaled_to_zero,
)
from grovectl.workload_reader import WorkloadReader

READY, WAITING, BROKEN = "green", "yellow", "red"
# A pod in any state but these and Ready is shown as broken.
_WAITING_STATES = (
    "Gated",
    "Pending",
    "Starting",
    "Waiting",
    "NotReady",
    "Terminating",
    "ContainerCreating",
    "PodInitializing",
)

Span = tuple[str, str]
"""A piece of text, and its style."""


@dataclass
class Row:
    """One line of the tree, with the lines beneath it."""

    kind: str
    """The kind of object, or "" for a remark such as an error."""
    name: str = ""
    spans: list[Span] = field(default_factory=list)
    """The text after the name. The first span is the state."""
    children: list["Row"] = field(default_factory=list)
    trouble: str = ""
    """A word for what is wrong with the object, or "" if it is healthy."""
    marks: tuple[Span, ...] = ()
    """The spans that siblings must have in common to be folded together."""

    def add(self, child: "Row") -> "Row":
        self.children.append(child)
        return child

    @cached_property
    def troubles(self) -> frozenset[str]:
        """The troubles of this row and all beneath it. Only siblings with the same ones are folded together."""
        own = [self.trouble] if self.trouble else []
        return frozenset(own).union(*(child.troubles for child in self.children))

    @cached_property
    def pod_states(self) -> list[str]:
        """The state of each pod at or beneath this row."""
        if self.kind == "pod":
            return [self.spans[0][0]]
        return [state for child in self.children for state in child.pod_states]

    def as_data(self) -> dict[str, Any]:
        return {
            "kind": self.kind or "remark",
            "name": self.name,
            "state": [text for text, _ in self.spans],
            "children": [child.as_data() for child in self.children],
        }


def set_rows(reader: WorkloadReader, workloads: list[Workload], *, wide: bool) -> list[Row]:
    rows = (_set_row(workload, with_namespace=not reader.sets.namespace, wide=wide) for workload in workloads)
    return sorted(rows, key=lambda row: output.natural(row.name))


def _set_heading(workload: Workload, *, with_namespace: bool) -> Row:
    """Return the set's row with its remarks, and without its replicas."""
    pcs = workload.pcs
    available = pcs.get("status", {}).get("availableReplicas", 0)
    root = _row_with_count("set", pcs, available, pcs["spec"].get("replicas", 0), "available")
    if is_suspended(pcs) and not terminating(pcs):
        root.spans, root.trouble = [("Suspended", WAITING), (root.spans[0][0], "dim")], "Suspended"
    if with_namespace:
        root.name = namespaced_name(pcs)
    if words := why_scaled_to_zero(pcs):
        root.spans.append((words, WAITING))
    _add_errors(root, pcs)
    if summary := update_summary(pcs):
        style = BROKEN if condition(pcs, "UpdateInProgress").get("status") == "Unknown" else WAITING
        root.add(Row("", spans=[(f"update: {summary}", style)], trouble="update"))
    # A group's replicas are spread over gangs, so it has no one row to put its errors under.
    for group in workload.groups:
        _add_errors(root, group, f"group {name_of(group)}: ")
        if countdown := _countdown(group):
            root.add(Row("", spans=[(f"group {name_of(group)}: {countdown}", BROKEN)], trouble="breach"))
    return root


def _set_row(workload: Workload, *, with_namespace: bool, wide: bool) -> Row:
    root, suspended = _set_heading(workload, with_namespace=with_namespace), is_suspended(workload.pcs)
    surge_replicas = {
        (name_of(group), str(index))
        for group in workload.groups
        for index in group.get("status", {}).get("spareReplicaIndices") or ()
    }
    old = old_pods(workload)
    gangs = {name_of(gang): gang for gang in workload.gangs}
    marks = _RevisionMarks(workload)
    shown = [
        share
        for share in shares(workload.cliques, workload.gangs, workload.pods)
        if workload.gang in ("", share.gang)
    ]
    for index, in_replica in _by_clique_label(shown, labels.SET_REPLICA_INDEX):
        replica, by_gang = root.add(Row("replica", index)), defaultdict(list)
        for share in in_replica:
            by_gang[share.gang].append(share)
        for name in sorted(by_gang, key=lambda name: (epoch_of(name), output.natural(name))):
            branch, in_gang = replica, by_gang[name]
            if name:
                state = _gang_state(gangs.get(name), [share.clique for share in in_gang])
                if suspended:
                    state = "Suspended", WAITING
                own = marks.of(index, name, gangs.get(name), [pod for each in in_gang for pod in each.pods])
                branch = replica.add(Row("gang", name, [state, *own], marks=own))
            _add_shares(branch, in_gang, surge_replicas, old, wide=wide)
    return root


def _add_shares(
    gang: Row, in_gang: list[Share], surge_replicas: set[tuple[str, str]], old: set[str], *, wide: bool
) -> None:
    """Add a gang's cliques under its row. The members of a group go under a row for their group replica."""
    for group_name, in_group in _by_clique_label(in_gang, labels.GROUP):
        for group_index, members in _by_clique_label(in_group, labels.GROUP_REPLICA_INDEX):
            parent = gang
            if group_name:
                surge = [("spare", WAITING)] if (group_name, group_index) in surge_replicas else []
                parent = gang.add(Row("group", f"{group_name} replica {group_index}", surge))
            for share in sorted(members, key=lambda share: name_of(share.clique)):
                parent.add(_clique_row(share, old, wide=wide))


def _clique_row(share: Share, old: set[str], *, wide: bool) -> Row:
    clique, members = share.clique, share.pods
    # As in the clique's status, surge pods stand in for the others but do not add to them.
    ready = count_ready(members)
    if any(map(is_surge, members)):
        ready = min(ready, share.size)
    branch = _row_with_count("clique", clique, ready, share.size, "ready")
    if not share.is_whole:
        branch.spans.append((f"of {clique['spec']['replicas']} in all", "dim"))
    if countdown := _countdown(clique):
        branch.spans.append((countdown, BROKEN))
        branch.trouble = "breach"
    _add_errors(branch, clique)
    for pod in sorted(members, key=lambda pod: (label(pod, labels.POD_INDEX).zfill(10), name_of(pod))):
        word = pod_state(pod)
        style = READY if word == "Ready" else WAITING if word in _WAITING_STATES else BROKEN
        row = branch.add(Row("pod", name_of(pod), [(word, style)]))
        if node := pod["spec"].get("nodeName"):
            row.spans.append((node, "dim"))
        row.spans += _identity(pod) if wide else ()
        if is_surge(pod):
            row.spans.append(("spare", WAITING))
        if row.name in old:
            row.spans.append(("old", WAITING))
        if word == "Waiting":
            earlier = ", ".join(name for name, _ in awaited_cliques(pod))
            row.spans.append((f"starts after {earlier}", WAITING))
        row.trouble = word if word != "Ready" else "old" if row.name in old else ""
    return branch


def _identity(pod: Object) -> list[Span]:
    """Return a pod's rank in its group replica, if it is in one, and the name by which its namespace reaches it."""
    rank, spec = label(pod, labels.GROUP_POD_INDEX), pod["spec"]
    hostname = ".".join(filter(None, (spec.get("hostname"), spec.get("subdomain"))))
    return [(text, "") for text in (rank and f"rank {rank}", hostname) if text]


def _countdown(obj: Object) -> str:
    """Say how soon gang termination will delete the object's pods, or return "" if it is not pending."""
    if not (due := obj.get("status", {}).get("terminationDueAt")):
        return ""
    left = datetime.fromisoformat(due).timestamp() - time.time()
    return f"gang termination in {output.span(left)}" if left >= 1 else "gang termination is due"


def _add_errors(branch: Row, obj: Object, subject: str = "") -> None:
    for error in errors(obj):
        branch.add(Row("", spans=[(f"error: {subject}{error}", BROKEN)], trouble="error"))


def _gang_state(gang: Object | None, cliques: list[Object]) -> Span:
    """Return a gang's phase. The Go operator leaves that at Pending, so it is worked out for its gangs."""
    phase = (gang or {}).get("status", {}).get("phase") or "Pending"
    if gang and phase == "Pending" and why_gang_is_not_running(gang, cliques) is None:
        phase = "Running"
    elif gang and phase == "Pending" and condition(gang, "Scheduled").get("status") == "True":
        phase = "Starting"
    return phase, READY if phase == "Running" else WAITING


def _row_with_count(kind: str, obj: Object, have: int, want: int, word: str) -> Row:
    if terminating(obj):
        return Row(kind, name_of(obj), [("Terminating", WAITING)], trouble="Terminating")
    state = f"{have}/{want} {word}", READY if have >= want else WAITING
    return Row(kind, name_of(obj), [state], trouble="" if have >= want else "short")


def _by_clique_label(to_split: list[Share], key: str) -> list[tuple[str, list[Share]]]:
    found = defaultdict(list)
    for share in to_split:
        found[label(share.clique, key)].append(share)
    return sorted(found.items(), key=lambda item: output.natural(item[0]))


class _RevisionMarks:
    """Says which revision a gang runs and whether the update waits for it, once a set has had a Coherent update."""

    def __init__(self, workload: Workload) -> None:
        status = workload.pcs.get("status", {})
        self._applies = (is_coherent(workload.pcs) and "updateProgress" in status) or any(
            epoch_of(name_of(gang)) for gang in workload.gangs
        )
        self._hash = status.get("currentGenerationHash")
        self._in_flight = epochs_in_flight(workload.pcs)
        self._current = current_revision(workload)
        ranked = sorted(workload.revisions, key=lambda r: (r is self._current, r["revision"]), reverse=True)
        self._revisions = [(revision, template_hashes(revision)) for revision in ranked]

    def of(self, replica: str, name: str, gang: Object | None, pods: list[Object]) -> tuple[Span, ...]:
        if not self._applies:
            return ()
        in_flight = [("in flight", WAITING)] if (replica, epoch_of(name)) in self._in_flight else []
        return (*self._revision(gang, pods), *in_flight)

    def _revision(self, gang: Object | None, pods: list[Object]) -> list[Span]:
        """Judge by the pods where possible, because an old gang is current once only unchanged cliques are left."""
        running = {template_hash_of(pod) for pod in pods if active(pod)}
        for revision, hashes in self._revisions if running else ():
            if running <= hashes:
                return [(f"revision {revision['revision']}", "dim" if revision is self._current else WAITING)]
        if running and all(any(each in hashes for _, hashes in self._revisions) for each in running):
            return [("mixed revisions", WAITING)]
        found = label(gang, labels.GENERATION_HASH) if gang else ""
        if found == self._hash:
            return [(f"revision {self._current['revision'] if self._current else found}", "dim")]
        return [(f"old revision {found}", WAITING)] if found else []
