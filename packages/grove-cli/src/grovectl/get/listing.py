"""Printing objects as tables, names, JSON or YAML."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from grove_api import GroveClient
from grove_api.kube.resource import APIResource
from grovectl import following, output, selection
from grovectl.errors import CommandError
from grovectl.get.columns import COLUMNS
from grovectl.selection import Found, Query
from grovectl.workloads import Object


@dataclass(frozen=True)
class Style:
    form: str
    headers: bool
    labels: bool
    namespaces: bool


def show(client: GroveClient, asked: Sequence[Query], style: Style) -> None:
    found, missing = selection.read(client, asked)
    if style.form in ("json", "yaml"):
        items = [*map(_data, found)]
        if len(asked) > 1 or not asked[0].name:
            output.print_data({"apiVersion": "v1", "kind": "List", "items": items}, style.form)
        elif items:
            output.print_data(items[0], style.form)
    elif style.form == "name":
        for each in found:
            output.result(each.title)
    else:
        mixed = len({query.resource for query in asked}) > 1
        for index, (resource, alike) in enumerate(groupby(found, lambda each: each.resource)):
            if index and style.headers:
                print()
            output.Table().print([*_head(resource, style), *(_row(each, style, mixed) for each in alike)])
        if not found and not missing:
            output.note(selection.nothing(asked))
    if missing:
        raise CommandError(*missing)


def watch(client: GroveClient, query: Query, style: Style, timeout: float | None) -> None:
    table, head = output.Table(), _head(query.resource, style)
    for changes in following.Mirror(client, [query]).changes(timeout):
        if style.form in ("", "wide") and changes:
            rows = [_row(each, style, gone=gone) for each, gone in changes]
            table.print([*head, *rows])
            head = []
            continue
        for each, _ in changes:
            if style.form == "name":
                output.result(each.title)
            else:
                print("---\n" if style.form == "yaml" else "", end="")
                output.print_data(_data(each), style.form)


def _data(found: Found) -> Object:
    metadata = {key: value for key, value in found.body["metadata"].items() if key != "managedFields"}
    return found.body | {"metadata": metadata}


def _head(resource: APIResource, style: Style) -> list[list[str]]:
    if not style.headers:
        return []
    return [
        [
            *(["NAMESPACE"] if style.namespaces and resource.namespaced else ()),
            "NAME",
            *(column.head for column in COLUMNS[resource] if not column.wide),
            "AGE",
            *(column.head for column in COLUMNS[resource] if column.wide and style.form == "wide"),
            *(["LABELS"] if style.labels else ()),
        ]
    ]


def _row(found: Found, style: Style, mixed: bool = False, *, gone: bool = False) -> list[str]:
    columns, metadata = COLUMNS[found.resource], found.body["metadata"]
    cells = [
        *([found.namespace] if style.namespaces and found.resource.namespaced else ()),
        found.title if mixed else found.name,
        *(column.cell(found.body) for column in columns if not column.wide),
        "deleted" if gone else output.age(metadata["creationTimestamp"]),
        *(column.cell(found.body) for column in columns if column.wide and style.form == "wide"),
    ]
    if style.labels:
        cells.append(",".join(f"{key}={value}" for key, value in metadata.get("labels", {}).items()))
    return ["<none>" if cell in (None, "") else str(cell) for cell in cells]
