"""The sets in some files, checked and defaulted as a cluster would."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grove_api import OperatorConfiguration
from grove_api.configuration import load_configuration
from grove_api.defaults import default_pod_clique_set
from grove_operator.dryrun import permissive_configuration
from grovectl import output
from grovectl.errors import CommandError
from grovectl.manifests import Manifest
from grovectl.validate import kinds, schema
from grovectl.validate.admission import finding
from grovectl.validate.command import validate_files

_OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_CLAIM = _OPEN | {"properties": {"metadata": kinds.METADATA, "spec": _OPEN}}
# As much of it as the plan reads.
_CLAIM_TEMPLATE = _OPEN | {"properties": {"metadata": kinds.METADATA, "spec": _CLAIM}}


@dataclass(frozen=True)
class Given:
    config: OperatorConfiguration
    sets: list[tuple[Manifest, dict[str, Any]]]
    """Each as it was written, and as it would be stored."""
    others: list[dict[str, Any]]


def read(arguments: Sequence[str], *, recursive: bool, config: Path | None, namespace: str | None) -> Given:
    report = validate_files(arguments, against=(), config=config, namespace=namespace, recursive=recursive)
    for warning in report.of("warning"):
        output.note(str(warning))
    if not report.valid:
        raise CommandError(*map(str, report.of("error")))
    grove = [checked.manifest for checked in report.objects]
    # As when they are applied, the last of one name wins.
    sets = {(m.namespace or namespace or "default", m.name): m for m in grove if m.kind == "PodCliqueSet"}
    if not sets:
        raise CommandError(f"no PodCliqueSet in {', '.join(arguments)}: only sets can be rendered")
    return Given(
        load_configuration(config) if config else permissive_configuration(),
        [(manifest, _stored(manifest, place[0])) for place, manifest in sets.items()],
        [_beside(manifest) for manifest in (*grove, *report.skipped) if manifest.name],
    )


def _beside(manifest: Manifest) -> dict[str, Any]:
    """Validation passes over claim templates, but the plan counts on an API server having checked them."""
    if (manifest.group, manifest.kind) != ("resource.k8s.io", "ResourceClaimTemplate"):
        return manifest.body
    body = copy.deepcopy(manifest.body)
    schema.prune_and_default(body, _CLAIM_TEMPLATE)
    if wrong := [finding("error", manifest, v.path, v.message) for v in schema.check(body, _CLAIM_TEMPLATE)]:
        raise CommandError(*map(str, wrong))
    return body


def _stored(manifest: Manifest, namespace: str) -> dict[str, Any]:
    kind = kinds.kind_of(manifest)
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
