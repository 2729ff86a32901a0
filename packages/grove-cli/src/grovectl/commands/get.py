"""`grove get` lists objects as a table, or as names, JSON or YAML."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Annotated, Any, NamedTuple

import typer

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grovectl import names, output
from grovectl.cluster import Cluster, Query, connect, nothing_found
from grovectl.errors import CommandError
from grovectl.informer import Informer
from grovectl.objects import (
    Object,
    condition,
    label,
    name_of,
    namespace_of,
    namespaced_name,
    terminating,
    title,
)
from grovectl.options import AllNamespaces, Context, Kubeconfig, Namespace, Selector, WatchTimeout
from grovectl.workload import is_suspended, pod_state, why_scaled_to_zero


class _Form(StrEnum):
    WIDE = "wide"
    JSON = "json"
    YAML = "yaml"
    NAME = "name"


@dataclass(frozen=True)
class _Style:
    """The flags that shape the output."""

    form: _Form | None
    headers: bool
    labels: bool
    namespaces: bool


def get(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KIND [NAME]... | KIND/NAME...]",
            help="Kinds: pcs (the default), pcsg, pclq, pg, pgm, pod, ct, or all.",
        ),
    ] = None,
    form: Annotated[_Form | None, typer.Option("--output", "-o", help="Default: a table.")] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Then print each change.")] = False,
    timeout: WatchTimeout = None,
    no_headers: Annotated[bool, typer.Option("--no-headers", help="Leave out the table's head.")] = False,
    show_labels: Annotated[bool, typer.Option("--show-labels", help="Add a column of labels.")] = False,
    selector: Selector = None,
    all_namespaces: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """List Grove's objects and pods."""
    references = names.references(words or ["pcs"], bare=kinds.SET)
    if watch and len(references) > 1:
        raise typer.BadParameter("it takes one kind, or one object", param_hint="--watch")
    cluster = connect(kubeconfig, context)
    queries = cluster.queries(
        references, namespace=namespace, all_namespaces=all_namespaces, selector=selector
    )
    style = _Style(form, headers=not no_headers, labels=show_labels, namespaces=all_namespaces)
    if watch:
        _watch(cluster, queries[0], style, timeout)
    else:
        _print_once(cluster, queries, style)


def _print_once(cluster: Cluster, queries: Sequence[Query], style: _Style) -> None:
    objects, missing = cluster.read_all(queries)
    if style.form is _Form.JSON or style.form is _Form.YAML:
        items = [*map(_without_managed_fields, objects)]
        if len(queries) > 1 or not queries[0].name:
            output.print_data({"apiVersion": "v1", "kind": "List", "items": items}, style.form)
        elif items:
            output.print_data(items[0], style.form)
    elif style.form is _Form.NAME:
        for obj in objects:
            output.result(title(obj))
    else:
        with_kind = len({query.resource for query in queries}) > 1
        for index, (resource, of_kind) in enumerate(groupby(objects, names.resource_of)):
            if index and style.headers:
                print()
            rows = [_row(obj, style, with_kind=with_kind) for obj in of_kind]
            output.Table().print([*_header_rows(resource, style), *rows])
        # Scripts read the column AVAILABLE, where `1/1` alone would pass for a set that serves.
        for obj in objects:
            if obj["spec"].get("replicas") and (words := why_scaled_to_zero(obj)):
                output.note(f"note: {obj['kind']} {namespaced_name(obj)}: {words}")
        if not objects and not missing:
            output.note(nothing_found(queries))
    if missing:
        raise CommandError(*missing)


def _watch(cluster: Cluster, query: Query, style: _Style, timeout: float | None) -> None:
    table, header_rows = output.Table(), _header_rows(query.resource, style)
    for changes in Informer(cluster, [query]).changes(timeout):
        if style.form is _Form.JSON or style.form is _Form.YAML:
            for obj, _ in changes:
                print("---\n" if style.form is _Form.YAML else "", end="")
                output.print_data(_without_managed_fields(obj), style.form)
        elif style.form is _Form.NAME:
            for obj, _ in changes:
                output.result(title(obj))
        elif changes:
            table.print([*header_rows, *(_row(obj, style, deleted=deleted) for obj, deleted in changes)])
            header_rows = []


def _without_managed_fields(obj: Object) -> Object:
    return obj | {
        "metadata": {key: value for key, value in obj["metadata"].items() if key != "managedFields"}
    }


def _header_rows(resource: APIResource, style: _Style) -> list[list[str]]:
    header = [
        *(["NAMESPACE"] if style.namespaces and resource.namespaced else ()),
        "NAME",
        *(column.header for column in COLUMNS[resource] if not column.wide),
        "AGE",
        *(column.header for column in COLUMNS[resource] if column.wide and style.form is _Form.WIDE),
        *(["LABELS"] if style.labels else ()),
    ]
    return [header] if style.headers else []


def _row(obj: Object, style: _Style, *, with_kind: bool = False, deleted: bool = False) -> list[str]:
    resource, metadata = names.resource_of(obj), obj["metadata"]
    cells = [
        *([namespace_of(obj)] if style.namespaces and resource.namespaced else ()),
        title(obj) if with_kind else name_of(obj),
        *(column.cell(obj) for column in COLUMNS[resource] if not column.wide),
        "deleted" if deleted else output.age(metadata["creationTimestamp"]),
        *(column.cell(obj) for column in COLUMNS[resource] if column.wide and style.form is _Form.WIDE),
    ]
    if style.labels:
        cells.append(",".join(f"{key}={value}" for key, value in metadata.get("labels", {}).items()))
    return ["<none>" if cell in (None, "") else str(cell) for cell in cells]


class Column(NamedTuple):
    """A column of the table. A `wide` one is shown only with `-o wide`. `grove describe` shows them all."""

    header: str
    cell: Callable[[Object], Any]
    wide: bool = False


def _status(field: str) -> Callable[[Object], Any]:
    return lambda obj: obj.get("status", {}).get(field, 0)


def _of_replicas(field: str) -> Callable[[Object], str]:
    return lambda obj: f"{_status(field)(obj)}/{obj['spec'].get('replicas', 0)}"


def _availability(pcs: Object) -> str:
    return "Suspended" if is_suspended(pcs) else _of_replicas("availableReplicas")(pcs)


def _label(key: str) -> Callable[[Object], str]:
    return lambda obj: label(obj, key)


def _templates(pcs: Object) -> list[Object]:
    return list(pcs["spec"]["template"]["cliques"])


def _images(*specs: Object) -> str:
    return ",".join(dict.fromkeys(each.get("image", "") for spec in specs for each in spec["containers"]))


def _phase(gang: Object) -> Any:
    return "Terminating" if terminating(gang) else gang.get("status", {}).get("phase")


def _entries(gang_map: Object) -> list[Object]:
    return list(gang_map["spec"].get("entries") or ())


def _restarts(pod: Object) -> int:
    return sum(each.get("restartCount", 0) for each in pod.get("status", {}).get("containerStatuses", ()))


_MINIMUM = Column("MIN-AVAILABLE", lambda obj: obj["spec"].get("minAvailable"))
_SCHEDULED = Column("SCHEDULED", _status("scheduledReplicas"))
_UPDATED = Column("UPDATED", _status("updatedReplicas"))
_BREACHED = Column("BREACHED", lambda obj: condition(obj, "MinAvailableBreached").get("status"), wide=True)
_SET = Column("SET", _label(labels.PART_OF), wide=True)
_GANG = Column("GANG", _label(labels.POD_GANG), wide=True)

COLUMNS = {
    kinds.SET: (
        Column("AVAILABLE", _availability),
        _UPDATED,
        Column("CLIQUES", lambda pcs: ",".join(each["name"] for each in _templates(pcs)), wide=True),
        Column(
            "IMAGES", lambda pcs: _images(*(each["spec"]["podSpec"] for each in _templates(pcs))), wide=True
        ),
    ),
    kinds.GROUP: (
        Column("AVAILABLE", _of_replicas("availableReplicas")),
        _MINIMUM,
        _SCHEDULED,
        _UPDATED,
        _BREACHED,
        _SET,
        Column("CLIQUES", lambda group: ",".join(group["spec"].get("cliqueNames", ())), wide=True),
    ),
    kinds.CLIQUE: (
        Column("READY", _of_replicas("readyReplicas")),
        _MINIMUM,
        _SCHEDULED,
        _UPDATED,
        Column("GATED", _status("scheduleGatedReplicas"), wide=True),
        _BREACHED,
        _GANG,
        Column("IMAGES", lambda clique: _images(clique["spec"]["podSpec"]), wide=True),
    ),
    kinds.GANG: (
        Column("PHASE", _phase),
        Column("CLIQUES", lambda gang: len(gang["spec"].get("podgroups") or ())),
        Column(
            "MIN-PODS", lambda gang: sum(g.get("minReplicas", 0) for g in gang["spec"].get("podgroups") or ())
        ),
        _SET,
        Column("ROLE", _label(labels.GANG_ROLE), wide=True),
        Column("REVISION", _label(labels.GENERATION_HASH), wide=True),
    ),
    kinds.GANG_MAP: (
        Column("REPLICA", lambda gang_map: gang_map["spec"].get("podCliqueSetReplicaIndex")),
        Column("ENTRIES", lambda gang_map: len(_entries(gang_map))),
        Column("ANCHORS", lambda gang_map: sum(each["role"] == "Anchor" for each in _entries(gang_map))),
        _SET,
    ),
    kinds.POD: (
        Column("STATE", pod_state),
        Column("RESTARTS", _restarts),
        Column("IP", lambda pod: pod.get("status", {}).get("podIP"), wide=True),
        Column("NODE", lambda pod: pod["spec"].get("nodeName"), wide=True),
        Column("HOSTNAME", lambda pod: pod["spec"].get("hostname"), wide=True),
        _GANG,
    ),
    kinds.TOPOLOGY_BINDING: (
        Column("DOMAINS", lambda binding: ",".join(level["domain"] for level in binding["spec"]["levels"])),
        Column(
            "KEYS", lambda binding: ",".join(level["key"] for level in binding["spec"]["levels"]), wide=True
        ),
    ),
}
