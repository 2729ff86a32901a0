"""`grove describe` shows objects in detail: their fields, their parts, their conditions and their events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from grove_api import ForbiddenError, kinds
from grovectl import names, output
from grovectl.cluster import Cluster, connect, nothing_found
from grovectl.commands.get import COLUMNS
from grovectl.errors import CommandError
from grovectl.objects import LAST_APPLIED, Object, manager_of, name_of, namespace_of, uid_of
from grovectl.options import AllNamespaces, Context, Kubeconfig, Namespace, Selector
from grovectl.workload import is_paused, update_summary

_Rows = list[list[str]]


def describe(
    words: Annotated[
        list[str],
        typer.Argument(metavar="KIND [NAME]... | KIND/NAME...", help="A name with no kind is a set's."),
    ],
    selector: Selector = None,
    all_namespaces: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show objects in detail, with their conditions and events."""
    references = names.references(words, bare=kinds.SET)
    cluster = connect(kubeconfig, context)
    queries = cluster.queries(
        references, namespace=namespace, all_namespaces=all_namespaces, selector=selector
    )
    objects, missing = cluster.read_all(queries)
    events = _events_by_uid(cluster, objects)
    for index, obj in enumerate(objects):
        if index:
            print()
        _print_object(obj, None if events is None else events[uid_of(obj)])
    if missing:
        raise CommandError(*missing)
    if not objects:
        output.note(nothing_found(queries))


def _print_object(obj: Object, events: list[Object] | None) -> None:
    output.Table().print([[f"{key}:" if key else "", value] for key, value in _fields(obj)])
    for heading, (header, *rows) in _sections(obj):
        if rows:
            print(f"{heading}:")
            output.Table(indent=2).print([header, *rows])
    if events is None:
        print("Events: unknown, as you may not list them")
    elif events:
        print("Events:")
        rows = [*map(_event_row, sorted(events, key=_last_seen))]
        output.Table(indent=2).print([["TYPE", "REASON", "AGE", "FROM", "MESSAGE"], *rows])
    else:
        print("Events: <none>")


def _fields(obj: Object) -> Iterator[tuple[str, str]]:
    """Yield the `Key: value` lines at the top. A line with an empty key continues the one before."""
    resource, metadata = names.resource_of(obj), obj["metadata"]
    yield "Name", name_of(obj)
    if namespace_of(obj):
        yield "Namespace", namespace_of(obj)
    yield "Kind", resource.kind
    yield "Created", f"{metadata['creationTimestamp']} ({output.age(metadata['creationTimestamp'])} ago)"
    if since := metadata.get("deletionTimestamp"):
        yield "Terminating", f"{since}; finalizers: {', '.join(metadata.get('finalizers', ())) or '<none>'}"
    if manager := manager_of(obj):
        yield "Managed by", manager
    for key in ("labels", "annotations"):
        pairs = [f"{k}={v}" for k, v in metadata.get(key, {}).items() if k != LAST_APPLIED]
        for index, pair in enumerate(pairs or ["<none>"]):
            yield "" if index else key.capitalize(), pair if len(pair) <= 140 else f"{pair[:137]}..."
    for column in COLUMNS[resource]:
        if (value := column.cell(obj)) not in (None, ""):
            yield "IP" if column.header == "IP" else column.header.capitalize().replace("-", " "), str(value)
    if resource is kinds.SET:
        strategy = obj["spec"].get("updateStrategy", {}).get("type", "RollingRecreate")
        yield "Update strategy", f"{strategy}{', paused' if is_paused(obj) else ''}"
        if summary := update_summary(obj):
            yield "Update", summary
    if due := obj.get("status", {}).get("terminationDueAt"):
        yield "Gang termination", due


def _sections(obj: Object) -> Iterator[tuple[str, _Rows]]:
    """Yield each table's heading and rows. A table that does not apply to the kind has only its header row."""
    spec, status = obj["spec"], obj.get("status", {})
    if names.resource_of(obj) is kinds.SET:
        cliques = [{"name": each["name"], **each["spec"]} for each in spec["template"]["cliques"]]
        yield "Clique templates", _table(cliques, "name", "replicas", "minAvailable", "startsAfter")
        groups = spec["template"].get("podCliqueScalingGroups")
        yield "Group templates", _table(groups, "name", "replicas", "minAvailable", "cliqueNames")
    pod_groups = [
        each | {"pods": len(each.get("podReferences") or ())} for each in spec.get("podgroups") or ()
    ]
    yield "Pod groups", _table(pod_groups, "name", "minReplicas", "pods")
    entries = [_gang_map_entry(name_of(obj), each) for each in spec.get("entries") or ()]
    yield "Entries", _table(entries, "epoch", "role", "revision", "gangs", "holds", "dependsOn")
    containers = [
        each | {"limits": [f"{k}={v}" for k, v in each.get("resources", {}).get("limits", {}).items()]}
        for each in spec.get("podSpec", spec).get("containers", ())
    ]
    yield "Containers", _table(containers, "name", "image", "limits")
    yield "Conditions", _table(status.get("conditions"), "type", "status", "reason", "message")
    yield "Errors", _table(status.get("lastErrors"), "code", "observedAt", "description")


def _gang_map_entry(replica: str, entry: Object) -> Object:
    """Add to an entry of a PodGangMap the names of its gangs, and what they hold."""
    epoch, groups = entry["epoch"], entry.get("pcsgReplicaIndices") or {}
    if entry["role"] == "Anchor":
        gangs = [replica if epoch == "0" else f"{replica}-{epoch}"]
    else:
        gangs = [f"{replica}-{name}-*" if epoch == "1" else f"{replica}-{epoch}-{name}-*" for name in groups]
    holds = [f"{name}={count}" for name, count in (entry.get("podCliques") or {}).items()]
    holds += [f"{name}[{','.join(map(str, indices))}]" for name, indices in groups.items()]
    return entry | {"revision": entry["podCliqueSetGenerationHash"], "gangs": gangs, "holds": " ".join(holds)}


def _table(entries: Sequence[Object] | None, *fields: str) -> _Rows:
    def cell(value: object) -> str:
        return (",".join(value) if isinstance(value, list) else "" if value is None else str(value)) or "-"

    header = ["".join(f"-{c}" if c.isupper() else c for c in field).upper() for field in fields]
    return [header, *([cell(entry.get(field)) for field in fields] for entry in entries or ())]


def _events_by_uid(cluster: Cluster, objects: Sequence[Object]) -> defaultdict[str, list[Object]] | None:
    """List the objects' events, or return None if the user may not.

    They are keyed by UID, which leaves out the events of an earlier object of the same name.
    """
    by_uid = defaultdict(list)
    for kind, namespace in {(obj["kind"], namespace_of(obj)) for obj in objects}:
        fields = f"involvedObject.kind={kind}"
        if len(objects) == 1:
            fields += f",involvedObject.name={name_of(objects[0])}"
        try:
            events = cluster.list(kinds.EVENT, namespace, fields=fields)
        except ForbiddenError:
            return None
        for event in events:
            by_uid[event["involvedObject"].get("uid", "")].append(event)
    return by_uid


def _last_seen(event: Object) -> str:
    return str(
        (event.get("series") or {}).get("lastObservedTime")
        or event.get("lastTimestamp")
        or event.get("eventTime")
        or event["metadata"]["creationTimestamp"]
    )


def _event_row(event: Object) -> list[str]:
    times = (event.get("series") or event).get("count") or 1
    return [
        event.get("type") or "-",
        event.get("reason") or "-",
        output.age(_last_seen(event)) + (f" (x{times})" if times > 1 else ""),
        event.get("source", {}).get("component") or event.get("reportingComponent") or "-",
        event.get("message", ""),
    ]
