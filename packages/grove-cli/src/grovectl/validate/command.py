"""From the command's arguments to its report: what is checked, against what, and with which facts."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grove_api.configuration import ConfigurationError, OperatorConfiguration, load_configuration
from grove_api.validation import Facts
from grovectl import manifests
from grovectl.manifests import Manifest, Reading
from grovectl.validate import kinds
from grovectl.validate.admission import admit, finding, fits_schema
from grovectl.validate.report import Checked, Finding, Report

_VOLCANO = "scheduling.volcano.sh"


def validate_files(
    arguments: Sequence[str],
    *,
    against: Sequence[str],
    config: Path | None,
    namespace: str | None,
    recursive: bool,
) -> Report:
    """Nothing that a file holds raises: it is all in the report."""
    report = Report()
    configuration = _configuration(config, report)
    old = manifests.scan(against, recursive=recursive)
    new = manifests.scan(arguments, recursive=recursive)
    faults = dict.fromkeys(old.faults + new.faults)
    report.findings += [Finding("error", fault.message, fault.source, fault.line) for fault in faults]
    facts = _facts(configuration, old.manifests + new.manifests)
    stored = _Stored(old.manifests, namespace)

    for manifest in new.manifests:
        before = None
        if kind := kinds.kind_of(manifest):
            before = stored.find(manifest, kind)
            findings = admit(manifest, kind, stored=before, facts=facts, namespace=namespace)
            if against and not before:
                findings.append(finding("unchecked", manifest, None, stored.why_not_found(manifest)))
        else:
            findings = [finding("error", manifest, v.path, v.message) for v in kinds.misspellings(manifest)]
        if kind or findings:
            valid = all(found.severity != "error" for found in findings)
            report.objects.append(Checked(manifest, "update" if before else "create", valid))
            report.findings += findings
        else:
            report.skipped.append(manifest)
    report.findings += _repeated((checked.manifest for checked in report.objects), namespace)
    if not report.objects and not new.faults:
        report.findings.append(_nothing_found(arguments, new))
    order = {source: index for index, source in enumerate(old.sources + new.sources)}
    report.findings.sort(key=lambda found: (order.get(found.file or "", -1), found.line or 0))
    return report


def _repeated(objects: Iterable[Manifest], namespace: str | None) -> Iterator[Finding]:
    seen: dict[tuple[str, str | None], Manifest] = {}
    for manifest in objects:
        first = seen.setdefault((manifest.title, manifest.namespace or namespace), manifest)
        if first is not manifest and manifest.name:
            message = f"also defined at {first.source}:{first.line()}; the last one applied wins"
            yield finding("warning", manifest, "metadata.name", message)


def _nothing_found(arguments: Sequence[str], reading: Reading) -> Finding:
    """An error, because the empty output of a renderer that failed must not pass for a valid manifest."""
    names = ", ".join("stdin" if argument == "-" else argument for argument in arguments)
    others = ", ".join(list(dict.fromkeys(manifest.kind for manifest in reading.manifests))[:5])
    return Finding("error", f"no Grove object in {names}{others and f', only {others}'}{reading.hint()}")


def _configuration(path: Path | None, report: Report) -> OperatorConfiguration | None:
    try:
        return load_configuration(path) if path else None
    except ConfigurationError as error:
        heading, *problems = str(error).split("\n  ")
        report.findings += [Finding("error", problem, str(path)) for problem in problems or [heading]]
        return None


def _facts(config: OperatorConfiguration | None, given: Sequence[Manifest]) -> Facts:
    """What is not given may well exist in the cluster, so it is unknown rather than absent."""
    bindings, queues = {}, {}
    for manifest in given:
        if (manifest.group, manifest.kind) == (_VOLCANO, "Queue"):
            # Volcano opens a queue as soon as it is created.
            queues[manifest.name] = manifest.body | {
                "status": manifest.body.get("status") or {"state": "Open"}
            }
        elif (kind := kinds.kind_of(manifest)) and kind.name == "ClusterTopologyBinding":
            if fits_schema(manifest, kind):
                bindings[manifest.name] = manifest.body
            else:
                # Its own errors are reported. Judging sets by it would only repeat them.
                bindings.pop(manifest.name, None)
    return Facts(config=config, bindings=bindings, queues=queues)


class _Stored:
    """The objects of `--against`."""

    def __init__(self, old: Iterable[Manifest], namespace: str | None) -> None:
        self._namespace = namespace or ""
        self._objects: dict[str, dict[str, Manifest]] = {}
        for manifest in old:
            if manifest.name and kinds.kind_of(manifest):
                self._objects.setdefault(manifest.title, {})[manifest.namespace or self._namespace] = manifest

    def find(self, manifest: Manifest, kind: kinds.Kind) -> Manifest | None:
        """A namespace that is not stated fits any: `kubectl get` prints one, and files often have none."""
        namesakes = self._objects.get(manifest.title, {})
        namespace = (manifest.namespace or self._namespace) if kind.namespaced else ""
        if not namespace and len(namesakes) == 1:
            return next(iter(namesakes.values()))
        return namesakes.get(namespace) or namesakes.get("")

    def why_not_found(self, manifest: Manifest) -> str:
        why = f"as an update: --against has no {manifest.title}"
        if namespaces := ", ".join(self._objects.get(manifest.title, ())):
            why += f" in its namespace, only in {namespaces}: set metadata.namespace or pass -n"
        return why
