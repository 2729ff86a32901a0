"""From sets to the rows of their trees."""

import time
from collections import defaultdict
from datetime import datetime

from grove_api import labels
from grovectl import output, pods, steps, workloads
from grovectl.gangs import Share, epoch_of, shares
from grovectl.tree.marks import Marks
from grovectl.tree.rows import BROKEN, READY, WAITING, Row, Span
from grovectl.workloads import Object, Workload, condition, label, name_of, terminating

_POD_STYLES = {"Ready": READY} | dict.fromkeys(
    (
        "Gated",
        "Pending",
        "Starting",
        "Waiting",
        "NotReady",
        "Terminating",
        "ContainerCreating",
        "PodInitializing",
    ),
    WAITING,
)


def draw(seen: list[Workload], *, namespaces: bool) -> list[Row]:
    return sorted((_draw_set(each, namespaces) for each in seen), key=lambda row: output.natural(row.name))


def _draw_set(workload: Workload, with_namespace: bool) -> Row:
    pcs = workload.pcs
    available = pcs.get("status", {}).get("availableReplicas", 0)
    root = _counted("set", pcs, available, pcs["spec"].get("replicas", 0), "available")
    is_suspended = workloads.is_suspended(pcs)
    if is_suspended and not terminating(pcs):
        root.spans, root.trouble = [("Suspended", WAITING), (root.spans[0][0], "dim")], "Suspended"
    if with_namespace:
        root.name = f"{pcs['metadata']['namespace']}/{root.name}"
    _add_errors(root, pcs)
    if words := steps.words(pcs):
        style = BROKEN if condition(pcs, "UpdateInProgress").get("status") == "Unknown" else WAITING
        root.add(Row("", spans=[(f"update: {words}", style)], trouble="update"))
    # A group's replicas are spread over gangs, so it has no one row to put its errors under.
    for group in workload.groups:
        _add_errors(root, group, f"group {name_of(group)}: ")
        if countdown := _countdown(group):
            root.add(Row("", spans=[(f"group {name_of(group)}: {countdown}", BROKEN)], trouble="breach"))
    spares = {
        (name_of(group), str(index))
        for group in workload.groups
        for index in group.get("status", {}).get("spareReplicaIndices") or ()
    }
    old = workloads.old_pods(workload)
    gangs = {name_of(gang): gang for gang in workload.gangs}
    marks, held = Marks(workload), list(shares(workload.cliques, workload.gangs, workload.pods))
    held = [share for share in held if workload.gang in ("", share.gang)]
    for index, in_replica in _split(held, labels.SET_REPLICA_INDEX):
        replica, by_gang = root.add(Row("replica", index)), defaultdict(list)
        for share in in_replica:
            by_gang[share.gang].append(share)
        for name in sorted(by_gang, key=lambda name: (epoch_of(name), output.natural(name))):
            branch, in_gang = replica, by_gang[name]
            if name:
                state = _gang_state(gangs.get(name), [share.clique for share in in_gang])
                if is_suspended:
                    state = "Suspended", WAITING
                own = marks.of(index, name, gangs.get(name), [pod for each in in_gang for pod in each.pods])
                branch = replica.add(Row("gang", name, [state, *own], marks=own))
            _add_shares(branch, in_gang, spares, old)
    return root


def _add_shares(gang: Row, held: list[Share], spares: set[tuple[str, str]], old: set[str]) -> None:
    for group_name, in_group in _split(held, labels.GROUP):
        for group_index, members in _split(in_group, labels.GROUP_REPLICA_INDEX):
            parent = gang
            if group_name:
                spare = [("spare", WAITING)] if (group_name, group_index) in spares else []
                parent = gang.add(Row("group", f"{group_name} replica {group_index}", spare))
            for share in sorted(members, key=lambda share: name_of(share.clique)):
                parent.add(_draw_clique(share, old))


def _draw_clique(share: Share, old: set[str]) -> Row:
    clique, members = share.clique, share.pods
    # As in the clique's status, spares stand in for real pods but do not add to them.
    ready = pods.ready(members)
    if any(map(pods.is_spare, members)):
        ready = min(ready, share.size)
    branch = _counted("clique", clique, ready, share.size, "ready")
    if not share.is_whole:
        branch.spans.append((f"of {clique['spec']['replicas']} in all", "dim"))
    if countdown := _countdown(clique):
        branch.spans.append((countdown, BROKEN))
        branch.trouble = "breach"
    _add_errors(branch, clique)
    for pod in sorted(members, key=lambda pod: (label(pod, labels.POD_INDEX).zfill(10), name_of(pod))):
        word = pods.state(pod)
        row = branch.add(Row("pod", name_of(pod), [(word, _POD_STYLES.get(word, BROKEN))]))
        if node := pod["spec"].get("nodeName"):
            row.spans.append((node, "dim"))
        if pods.is_spare(pod):
            row.spans.append(("spare", WAITING))
        if row.name in old:
            row.spans.append(("old", WAITING))
        if word == "Waiting":
            earlier = ", ".join(name for name, _ in pods.awaited(pod))
            row.spans.append((f"starts after {earlier}", WAITING))
        row.trouble = word if word != "Ready" else "old" if row.name in old else ""
    return branch


def _countdown(thing: Object) -> str:
    if not (due := thing.get("status", {}).get("terminationDueAt")):
        return ""
    left = datetime.fromisoformat(due).timestamp() - time.time()
    return f"gang termination in {output.span(left)}" if left >= 1 else "gang termination is due"


def _add_errors(branch: Row, thing: Object, subject: str = "") -> None:
    for error in workloads.errors(thing):
        branch.add(Row("", spans=[(f"error: {subject}{error}", BROKEN)], trouble="error"))


def _gang_state(gang: Object | None, cliques: list[Object]) -> Span:
    phase = (gang or {}).get("status", {}).get("phase") or "Pending"
    if gang and phase == "Pending" and workloads.gang_shortfall(gang, cliques) is None:
        phase = "Running"
    elif gang and phase == "Pending" and condition(gang, "Scheduled").get("status") == "True":
        phase = "Starting"
    return phase, READY if phase == "Running" else WAITING


def _counted(kind: str, thing: Object, have: int, want: int, word: str) -> Row:
    if terminating(thing):
        return Row(kind, name_of(thing), [("Terminating", WAITING)], trouble="Terminating")
    state = f"{have}/{want} {word}", READY if have >= want else WAITING
    return Row(kind, name_of(thing), [state], trouble="" if have >= want else "short")


def _split(held: list[Share], key: str) -> list[tuple[str, list[Share]]]:
    found = defaultdict(list)
    for share in held:
        found[label(share.clique, key)].append(share)
    return sorted(found.items(), key=lambda item: output.natural(item[0]))
