"""From sets to the rows of their trees."""

import time
from datetime import datetime

from grove_api import labels
from grovectl import output, pods, workloads
from grovectl.tree.rows import BROKEN, READY, WAITING, Row, Span
from grovectl.workloads import Object, Workload, by_label, condition, label, name_of, terminating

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
    root = _counted("set", pcs, available, "available")
    if with_namespace:
        root.name = f"{pcs['metadata']['namespace']}/{root.name}"
    _add_errors(root, pcs)
    if (updating := condition(pcs, "UpdateInProgress")).get("status") in ("True", "Unknown"):
        style = WAITING if updating["status"] == "True" else BROKEN
        root.add(Row("", spans=[(f"update: {updating.get('message', '')}", style)], trouble="update"))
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
    members = by_label(workload.pods, labels.CLIQUE)
    for index, in_replica in _split(workload.cliques, labels.SET_REPLICA_INDEX):
        replica = root.add(Row("replica", index))
        for gang_name, in_gang in _split(in_replica, labels.POD_GANG):
            gang = replica.add(Row("gang", gang_name, [_gang_state(gangs.get(gang_name), in_gang)]))
            for group_name, in_group in _split(in_gang, labels.GROUP):
                for group_index, cliques in _split(in_group, labels.GROUP_REPLICA_INDEX):
                    parent = gang
                    if group_name:
                        spare = [("spare", WAITING)] if (group_name, group_index) in spares else []
                        parent = gang.add(Row("group", f"{group_name} replica {group_index}", spare))
                    for clique in sorted(cliques, key=name_of):
                        parent.add(_draw_clique(clique, members[name_of(clique)], old))
    return root


def _draw_clique(clique: Object, members: list[Object], old: set[str]) -> Row:
    # As in the clique's status, spares stand in for real pods but do not add to them.
    ready = pods.ready(members)
    if any(map(pods.is_spare, members)):
        ready = min(ready, clique["spec"]["replicas"])
    branch = _counted("clique", clique, ready, "ready")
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
            row.spans.append((f"starts after {', '.join(pods.awaited(pod))}", WAITING))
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
    return phase, READY if phase == "Running" else WAITING


def _counted(kind: str, thing: Object, have: int, word: str) -> Row:
    if terminating(thing):
        return Row(kind, name_of(thing), [("Terminating", WAITING)], trouble="Terminating")
    want = thing["spec"].get("replicas", 0)
    state = f"{have}/{want} {word}", READY if have >= want else WAITING
    return Row(kind, name_of(thing), [state], trouble="" if have >= want else "short")


def _split(things: list[Object], key: str) -> list[tuple[str, list[Object]]]:
    return sorted(by_label(things, key).items(), key=lambda item: output.natural(item[0]))
