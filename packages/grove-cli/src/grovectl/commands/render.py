"""`grove render`: what the sets in some files will produce, worked out without a cluster."""

from __future__ import annotations

import copy
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
import yaml

from grovectl import output
from grovectl.errors import CommandError
from grovectl.manifests import Manifest
from grovectl.objects import Object, title
from grovectl.options import Filenames, Recursive, namespace_option

if TYPE_CHECKING:
    from grove_api import OperatorConfiguration
    from grove_operator.dryrun import Summary

_GPU = "nvidia.com/gpu"


class _Format(StrEnum):
    TEXT = "text"
    YAML = "yaml"
    JSON = "json"
    NAME = "name"


@dataclass(frozen=True)
class _Input:
    config: OperatorConfiguration
    sets: list[tuple[Manifest, Object]]
    """Each set as it was written, and as a cluster would store it."""
    others: list[Object]


def render(
    filenames: Filenames,
    recursive: Recursive = False,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The operator's configuration. Default: every feature is on."),
    ] = None,
    namespace: Annotated[str | None, namespace_option("For sets that name none.")] = None,
    form: Annotated[
        _Format, typer.Option("--output", "-o", help="A summary, or every object.")
    ] = _Format.TEXT,
) -> None:
    """Show the objects, hostnames and GPUs that a set will produce, without a cluster."""
    given = _read(filenames, recursive=recursive, config=config, namespace=namespace)
    if form is _Format.TEXT:
        _print_summaries(given)
    else:
        _print_objects(given, form)


def pods_and_devices(pods: int, devices: Mapping[str, int]) -> str:
    """Return a size in words, such as `9 pods, 56 GPUs`."""
    return ", ".join([output.count(pods, "pod"), *_devices(devices)])


def _read(arguments: Sequence[str], *, recursive: bool, config: Path | None, namespace: str | None) -> _Input:
    """Read the files, and validate and default their sets as a cluster would."""
    from grove_api.configuration import load_configuration
    from grove_operator.dryrun import permissive_configuration
    from grovectl.commands.validate.report import validate_files

    report = validate_files(
        arguments, against=(), config=config, namespace=namespace, recursive=recursive, strict_pods=False
    )
    for warning in report.of("warning"):
        output.note(str(warning))
    if not report.valid:
        raise CommandError(*map(str, report.of("error")))
    grove = [checked.manifest for checked in report.objects]
    # Of several sets with one name the last wins, as it does when they are applied.
    sets = {(m.namespace or namespace or "default", m.name): m for m in grove if m.kind == "PodCliqueSet"}
    if not sets:
        raise CommandError(f"no PodCliqueSet in {', '.join(arguments)}: only sets can be rendered")
    return _Input(
        load_configuration(config) if config else permissive_configuration(),
        [(manifest, _stored_set(manifest, place[0])) for place, manifest in sets.items()],
        [_stored_other(manifest) for manifest in (*grove, *report.skipped) if manifest.name],
    )


def _stored_set(manifest: Manifest, namespace: str) -> Object:
    from grove_api.defaults import default_pod_clique_set
    from grovectl.commands.validate import schema
    from grovectl.commands.validate.admission import kind_of

    kind = kind_of(manifest)
    if kind is None or not manifest.name:
        raise CommandError(
            f"{manifest.source}:{manifest.line()}: metadata.name: give the set a name to render it"
        )
    body, structure = copy.deepcopy(manifest.body), kind.schemas[manifest.version]
    body["metadata"]["namespace"] = namespace
    schema.prune_and_default(body, structure)
    body = default_pod_clique_set(body, version=manifest.version)
    # What the webhook adds can have schema defaults of its own.
    schema.prune_and_default(body, structure)
    return body


def _stored_other(manifest: Manifest) -> Object:
    """Check a claim template, which validation skips but the plan trusts. Other objects are returned as they are."""
    from grovectl.commands.validate import schema
    from grovectl.commands.validate.admission import finding

    if (manifest.group, manifest.kind) != ("resource.k8s.io", "ResourceClaimTemplate"):
        return manifest.body
    body = copy.deepcopy(manifest.body)
    schema.prune_and_default(body, _claim_template_schema())
    if wrong := [
        finding("error", manifest, v.path, v.message) for v in schema.check(body, _claim_template_schema())
    ]:
        raise CommandError(*map(str, wrong))
    return body


def _print_summaries(given: _Input) -> None:
    from grove_operator.dryrun import render_summary

    summaries = []
    for manifest, body in given.sets:
        with _planning(manifest):
            summaries.append(render_summary(given.config, body, given.others))
    for position, ((manifest, _), summary) in enumerate(zip(given.sets, summaries, strict=True)):
        _warn_if_blocked(manifest, summary.blocked)
        if position:
            print()
        state = "suspended; once resumed, " if summary.is_suspended else ""
        output.result(f"{manifest.title}: {state}{pods_and_devices(summary.objects['Pod'], summary.devices)}")
        for line in _details(summary):
            print(f"  {line}")
    if len(summaries) > 1:
        running = [summary for summary in summaries if not summary.is_suspended]
        devices = sum((summary.devices for summary in running), Counter[str]())
        total = pods_and_devices(sum(summary.objects["Pod"] for summary in running), devices)
        print(f"\nTotal: {total}{', without what is suspended' if len(running) < len(summaries) else ''}")


def _details(summary: Summary) -> Iterator[str]:
    rows = [("CLIQUE", "PODS", "EACH", "HOSTNAMES")]
    for clique in summary.cliques:
        each = ", ".join(_devices(clique.devices)) or "-"
        rows.append((output.plain(clique.name), str(clique.pods), each, output.plain(clique.hostnames)))
    if summary.cliques:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        yield output.plain(f"Addresses: HOSTNAME.{summary.domain}")
        yield f"Each base gang: {pods_and_devices(summary.base_gang['pods'], summary.base_gang)}"
    ranked = sorted(summary.objects.items(), key=lambda pair: (-pair[1], pair[0]))
    yield f"Objects: {', '.join(output.count(number, kind) for kind, number in ranked)}"


def _devices(devices: Mapping[str, int]) -> list[str]:
    return [
        output.count(number, "GPU") if resource == _GPU else output.plain(f"{number} {resource}")
        for resource, number in sorted(devices.items())
        if resource != "pods"
    ]


def _print_objects(given: _Input, form: _Format) -> None:
    from grove_operator.dryrun import render_objects

    items: list[Object] = []
    for manifest, body in given.sets:
        with _planning(manifest):
            objects, blocked = render_objects(given.config, body, given.others)
        _warn_if_blocked(manifest, blocked)
        if body["spec"].get("suspend"):
            output.note(f"{manifest.title} is suspended, so it has no pods.")
        items += objects
    if form is _Format.JSON:
        output.print_data({"apiVersion": "v1", "kind": "List", "items": items}, form)
    elif form is _Format.YAML:
        # The trip through JSON copies the parts that objects share, which YAML would print as aliases.
        documents = (json.loads(json.dumps(item)) for item in items)
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        print(yaml.dump_all(documents, Dumper=dumper, sort_keys=False, width=120), end="")
    else:
        for item in items:
            print(output.plain(title(item)))


def _warn_if_blocked(manifest: Manifest, reasons: list[str]) -> None:
    for reason in reasons[:3]:
        output.warning(f"{manifest.title} would not be created whole: {reason}")


@contextmanager
def _planning(manifest: Manifest) -> Iterator[None]:
    """Turn the plan's refusal of a set into an error that names the set's file and line."""
    from grove_operator.dryrun import PlanError

    try:
        yield
    except PlanError as error:
        raise CommandError(
            f"{manifest.source}:{manifest.line()}: {manifest.title}: {error}; "
            "change the set, or pass the operator's configuration with --config"
        ) from error


def _claim_template_schema() -> dict[str, Any]:
    """Return the schema of as much of a ResourceClaimTemplate as the plan reads."""
    from grovectl.commands.validate.admission import METADATA

    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    claim = anything | {"properties": {"metadata": METADATA, "spec": anything}}
    return anything | {"properties": {"metadata": METADATA, "spec": claim}}
