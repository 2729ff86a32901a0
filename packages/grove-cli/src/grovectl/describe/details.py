"""One object's description: what it is, its parts, its conditions and its events."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from grove_api import ForbiddenError, GroveClient, kinds
from grovectl import managers, output, steps, workloads
from grovectl.get.columns import COLUMNS
from grovectl.selection import Found, Query
from grovectl.workloads import Object

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_Rows = list[list[str]]


def show(client: GroveClient, found: Sequence[Found]) -> None:
    events = _events(client, found)
    for index, each in enumerate(found):
        if index:
            print()
        output.Table().print([[f"{key}:" if key else "", value] for key, value in _facts(each)])
        for heading, (head, *rows) in _sections(each):
            if rows:
                print(f"{heading}:")
                output.Table(indent=2).print([head, *rows])
        if events is None:
            print("Events: unknown, as you may not list them")
        elif own := events[each.body["metadata"]["uid"]]:
            print("Events:")
            rows = [*map(_event, sorted(own, key=_last_seen))]
            output.Table(indent=2).print([["TYPE", "REASON", "AGE", "FROM", "MESSAGE"], *rows])
        else:
            print("Events: <none>")


def _facts(found: Found) -> Iterator[tuple[str, str]]:
    body, metadata = found.body, found.body["metadata"]
    yield "Name", found.name
    if found.namespace:
        yield "Namespace", found.namespace
    yield "Kind", found.resource.kind
    yield "Created", f"{metadata['creationTimestamp']} ({output.age(metadata['creationTimestamp'])} ago)"
    if since := metadata.get("deletionTimestamp"):
        yield "Terminating", f"{since}; finalizers: {', '.join(metadata.get('finalizers', ())) or '<none>'}"
    if manager := managers.manager_of(body):
        yield "Managed by", manager
    for key in ("labels", "annotations"):
        pairs = [f"{k}={v}" for k, v in metadata.get(key, {}).items() if k != _LAST_APPLIED]
        for index, pair in enumerate(pairs or ["<none>"]):
            yield "" if index else key.capitalize(), pair if len(pair) <= 140 else f"{pair[:137]}..."
    for column in COLUMNS[found.resource]:
        if (value := column.cell(body)) not in (None, ""):
            yield (
                column.head if column.head == "IP" else column.head.capitalize().replace("-", " "),
                str(value),
            )
    if found.resource is kinds.SET:
        strategy = body["spec"].get("updateStrategy", {}).get("type", "RollingRecreate")
        yield "Update strategy", f"{strategy}{', paused' if workloads.is_paused(body) else ''}"
        if words := steps.words(body):
            yield "Update", words
    if due := body.get("status", {}).get("terminationDueAt"):
        yield "Gang termination", due


def _sections(found: Found) -> Iterator[tuple[str, _Rows]]:
    spec, status = found.body["spec"], found.body.get("status", {})
    if found.resource is kinds.SET:
        cliques = [{"name": each["name"], **each["spec"]} for each in spec["template"]["cliques"]]
        yield "Clique templates", _table(cliques, "name", "replicas", "minAvailable", "startsAfter")
        groups = spec["template"].get("podCliqueScalingGroups")
        yield "Group templates", _table(groups, "name", "replicas", "minAvailable", "cliqueNames")
    pod_groups = [
        each | {"pods": len(each.get("podReferences") or ())} for each in spec.get("podgroups") or ()
    ]
    yield "Pod groups", _table(pod_groups, "name", "minReplicas", "pods")
    entries = [_entry(found.name, each) for each in spec.get("entries") or ()]
    yield "Entries", _table(entries, "epoch", "role", "revision", "gangs", "holds", "dependsOn")
    containers = [
        each | {"limits": [f"{k}={v}" for k, v in each.get("resources", {}).get("limits", {}).items()]}
        for each in spec.get("podSpec", spec).get("containers", ())
    ]
    yield "Containers", _table(containers, "name", "image", "limits")
    yield "Conditions", _table(status.get("conditions"), "type", "status", "reason", "message")
    yield "Errors", _table(status.get("lastErrors"), "code", "observedAt", "description")


def _entry(replica: str, entry: Object) -> Object:
    """Of a PodGangMap."""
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

    head = ["".join(f"-{c}" if c.isupper() else c for c in field).upper() for field in fields]
    return [head, *([cell(entry.get(field)) for field in fields] for entry in entries or ())]


def _events(client: GroveClient, found: Sequence[Found]) -> defaultdict[str, list[Object]] | None:
    """By UID, so that those of an earlier object of the same name stay out. None if they are forbidden."""
    by_uid = defaultdict(list)
    with suppress(ForbiddenError):
        for resource, namespace in {(each.resource, each.namespace) for each in found}:
            fields = f"involvedObject.kind={resource.kind}"
            if len(found) == 1:
                fields += f",involvedObject.name={found[0].name}"
            path = Query(kinds.EVENT, namespace).collection
            for event in client.request("GET", path, params={"fieldSelector": fields})["items"]:
                by_uid[event["involvedObject"].get("uid", "")].append(event)
        return by_uid
    return None


def _last_seen(event: Object) -> str:
    return str(
        (event.get("series") or {}).get("lastObservedTime")
        or event.get("lastTimestamp")
        or event.get("eventTime")
        or event["metadata"]["creationTimestamp"]
    )


def _event(event: Object) -> list[str]:
    times = (event.get("series") or event).get("count") or 1
    return [
        event.get("type") or "-",
        event.get("reason") or "-",
        output.age(_last_seen(event)) + (f" (x{times})" if times > 1 else ""),
        event.get("source", {}).get("component") or event.get("reportingComponent") or "-",
        event.get("message", ""),
    ]
