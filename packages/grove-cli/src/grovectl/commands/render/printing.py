"""The forms of `grove render`'s answer."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import yaml

from grove_operator.dryrun import PlanError, Summary, render_objects, render_summary
from grovectl import output
from grovectl.commands.render.sets import Given
from grovectl.errors import CommandError
from grovectl.manifests import Manifest

_GPU = "nvidia.com/gpu"


def print_summaries(given: Given) -> None:
    outlines = []
    for manifest, body in given.sets:
        with _planning(manifest):
            outlines.append(render_summary(given.config, body, given.others))
    for position, ((manifest, _), found) in enumerate(zip(given.sets, outlines, strict=True)):
        _warn(manifest, found.blocked)
        if position:
            print()
        state = "suspended; once resumed, " if found.is_suspended else ""
        output.result(f"{manifest.title}: {state}{size(found.objects['Pod'], found.devices)}")
        for line in _details(found):
            print(f"  {line}")
    if len(outlines) > 1:
        running = [found for found in outlines if not found.is_suspended]
        devices = sum((found.devices for found in running), Counter[str]())
        total = size(sum(found.objects["Pod"] for found in running), devices)
        print(f"\nTotal: {total}{', without what is suspended' if len(running) < len(outlines) else ''}")


def print_objects(given: Given, form: str) -> None:
    items: list[dict[str, Any]] = []
    for manifest, body in given.sets:
        with _planning(manifest):
            objects, obstacles = render_objects(given.config, body, given.others)
        _warn(manifest, obstacles)
        if body["spec"].get("suspend"):
            output.note(f"{manifest.title} is suspended, so it has no pods.")
        items += objects
    if form == "json":
        output.print_data({"apiVersion": "v1", "kind": "List", "items": items}, form)
    elif form == "yaml":
        # Through JSON, or the parts that objects share would come out as aliases.
        documents = (json.loads(json.dumps(item)) for item in items)
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        print(yaml.dump_all(documents, Dumper=dumper, sort_keys=False, width=120), end="")
    else:
        for item in items:
            kind = f"{item['kind'].lower()}.{item['apiVersion'].rpartition('/')[0]}".removesuffix(".")
            print(output.plain(f"{kind}/{item['metadata']['name']}"))


def size(pods: int, devices: Mapping[str, int]) -> str:
    """Such as `9 pods, 56 GPUs`."""
    return ", ".join([output.count(pods, "pod"), *_devices(devices)])


def _devices(devices: Mapping[str, int]) -> list[str]:
    return [
        output.count(number, "GPU") if resource == _GPU else output.plain(f"{number} {resource}")
        for resource, number in sorted(devices.items())
        if resource != "pods"
    ]


def _details(found: Summary) -> Iterator[str]:
    rows = [("CLIQUE", "PODS", "EACH", "HOSTNAMES")]
    for role in found.cliques:
        each = ", ".join(_devices(role.devices)) or "-"
        rows.append((output.plain(role.name), str(role.pods), each, output.plain(role.hostnames)))
    if found.cliques:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        yield output.plain(f"Addresses: HOSTNAME.{found.domain}")
        yield f"Each base gang: {size(found.base_gang['pods'], found.base_gang)}"
    ranked = sorted(found.objects.items(), key=lambda pair: (-pair[1], pair[0]))
    yield f"Objects: {', '.join(output.count(number, kind) for kind, number in ranked)}"


def _warn(manifest: Manifest, obstacles: list[str]) -> None:
    for obstacle in obstacles[:3]:
        output.warning(f"{manifest.title} is held back: {obstacle}")


@contextmanager
def _planning(manifest: Manifest) -> Iterator[None]:
    try:
        yield
    except PlanError as error:
        raise CommandError(
            f"{manifest.source}:{manifest.line()}: {manifest.title}: {error}; "
            "change the set, or pass the operator's configuration with --config"
        ) from error
