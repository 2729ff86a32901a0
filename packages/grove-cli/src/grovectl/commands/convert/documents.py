"""Converts all the objects of one `grove convert`, in the order in which they were given."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grove_api.validation import Facts
from grovectl.commands.convert import metadata, naming, placement, references, sets, source
from grovectl.commands.convert.fields import Field, Json, Report
from grovectl.commands.convert.references import Converted
from grovectl.commands.validate.admission import admit, finding, fits_schema, kind_of
from grovectl.manifests import Manifest


@dataclass
class Result:
    documents: list[Json] = field(default_factory=list)
    report: Report = field(default_factory=Report)
    summary: list[str] = field(default_factory=list)
    """One line for each object that was converted or changed."""


def convert_all(manifests: Sequence[Manifest], *, strict_pods: bool = True) -> Result:
    result = Result()
    roots = [Field(copy.deepcopy(each.body), "", each, result.report) for each in manifests]
    read = [found for root in roots if source.is_source(root.manifest) and (found := source.read(root))]
    converted = [
        Converted(each, naming.choose(each)) for each in read if not references.is_generated(each.root, read)
    ]
    sources = [each.source for each in converted]
    _refuse_duplicate_names(converted)
    bindings = [each.body for each in manifests if _is_binding(each)]
    other_pods = [root["spec"]["template"]["metadata"]["labels"] for root in roots]

    for root in roots:
        if references.is_generated(root, sources):
            root["metadata"]["ownerReferences"].warn(
                f"{root.manifest.title} is left out: it was made for a converted object"
            )
            continue
        references.follow_selectors(root, sources, [each.mapping for each in other_pods if each])
        if own := next((each for each in converted if each.source.root is root), None):
            _convert(own, bindings, result, strict_pods=strict_pods)
        elif not source.is_source(root.manifest):
            _pass_through(root, converted, result)
    return result


def _is_binding(manifest: Manifest) -> bool:
    kind = kind_of(manifest)
    return bool(
        kind and kind.name == "ClusterTopologyBinding" and manifest.name and fits_schema(manifest, kind)
    )


def _refuse_duplicate_names(converted: Sequence[Converted]) -> None:
    seen: dict[tuple[str, str], Manifest] = {}
    for each, names in converted:
        manifest = each.root.manifest
        if (first := seen.setdefault((manifest.namespace, names.set), manifest)) is not manifest:
            each.root["metadata"]["name"].refuse(
                f"the object at {first.source}:{first.line()} also becomes the set {names.set}: "
                "rename one, or convert them separately"
            )


def _convert(converted: Converted, bindings: list[Json], result: Result, *, strict_pods: bool) -> None:
    root = converted.source.root
    state = metadata.remove_cluster_state(root)
    binding = placement.choose_binding(converted.source, bindings)
    if binding and binding not in bindings:
        _validate(sets.Built(binding), root, bindings)
        bindings.append(binding)
        result.documents.append(binding)
    built = sets.build(converted.source, converted.names, binding)
    _validate(built, root, bindings, strict_pods=strict_pods)
    result.documents.append(built.body)
    result.summary.append(_done(root, f"converted to podcliqueset.grove.io/{converted.names.set}", state))


def _pass_through(root: Field, converted: Sequence[Converted], result: Result) -> None:
    references.follow_target(root, converted)
    references.warn_of_mentions(root)
    if root.value != root.manifest.body:
        # With its old resourceVersion, the changed object could not be applied once its status had moved on.
        state = metadata.remove_cluster_state(root)
        result.summary.append(_done(root, "changed to follow the converted pods", state))
    result.documents.append(root.value)


def _done(root: Field, what: str, removed: list[str]) -> str:
    without = f", without the stored object's {', '.join(removed)}" if removed else ""
    return f"{root.manifest.title} {what}{without}"


def _validate(built: sets.Built, root: Field, bindings: list[Json], *, strict_pods: bool = True) -> None:
    """Check a new object as `grove validate` does, and report each finding at the field that it was made from."""
    manifest = replace(root.manifest, body=built.body)
    kind = kind_of(manifest)
    assert kind
    facts = Facts(bindings={each["metadata"]["name"]: each for each in bindings})
    for found in admit(manifest, kind, stored=None, facts=facts, namespace=None, strict_pods=strict_pods):
        path = found.path or ""
        prefix = max(
            (each for each in built.origins if re.match(rf"{re.escape(each)}($|[.\[])", path)),
            key=len,
            default="",
        )
        if prefix:
            # Variables have been added before the user's own, so an index among them would mislead.
            rest = re.sub(r"(?<=\.env)\[.*", "", path.removeprefix(prefix))
            origin, message = built.origins[prefix].path + rest, found.message
        else:
            origin, message = "", f"in the new {kind.name}, {path}: {found.message}"
        root.report.findings.append(finding(found.severity, root.manifest, origin, message))
