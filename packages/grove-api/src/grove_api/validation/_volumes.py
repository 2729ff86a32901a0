"""The rules for `volumeClaimTemplates`. The names of their volumes are checked with the pod spec."""

from contextlib import suppress

from grove_api.quantities import parse_quantity
from grove_api.validation._findings import INVALID, REQUIRED, UNSUPPORTED, Finding, Findings, listing, warning
from grove_api.validation._metadata import check_annotations, check_labels
from grove_api.validation._node import Node
from grove_api.validation._workload import Context, Workload

_VOLUME_MODES = ("Filesystem", "Block")
_ACCESS_MODES = ("ReadWriteOnce", "ReadWriteOncePod", "ReadOnlyMany", "ReadWriteMany")


def check_volume_claims(workload: Workload, context: Context) -> Findings:
    for clique in workload.cliques:
        templates = clique.node["volumeClaimTemplates"].entries
        policy = clique.node["persistentVolumeClaimRetentionPolicy"]
        if policy.present and not templates:
            yield warning(policy, "has no effect without volumeClaimTemplates: add one, or remove this")
        for template in templates:
            yield from check_labels(template["metadata"]["labels"])
            yield from check_annotations(template["metadata"]["annotations"])
            yield from _check_spec(template["spec"])


def _check_spec(spec: Node) -> Findings:
    """Refuse what the CRD's schema lets through, but for which the API server would refuse every claim."""
    modes, storage = spec["accessModes"], spec["resources"]["requests"]["storage"]
    if not modes.entries:
        yield Finding(modes, REQUIRED, "list an access mode, such as ReadWriteOnce")
    for mode in modes.entries:
        if mode.text not in _ACCESS_MODES:
            yield Finding(mode, UNSUPPORTED, f"must be one of {listing(_ACCESS_MODES)}", _ACCESS_MODES)
        elif mode.text == "ReadWriteOncePod" and len(modes.entries) > 1:
            yield Finding(mode, INVALID, "cannot be combined with another access mode: keep one")
    if spec["volumeMode"].present and spec["volumeMode"].text not in _VOLUME_MODES:
        yield Finding(
            spec["volumeMode"], UNSUPPORTED, f"must be one of {listing(_VOLUME_MODES)}", _VOLUME_MODES
        )
    if not storage.present:
        yield Finding(storage, REQUIRED, "request a size, such as 500Gi")
    elif isinstance(storage.value, str | int | float):
        with suppress(ValueError):
            if parse_quantity(storage.value) <= 0:
                yield Finding(storage, INVALID, "must be above 0, such as 500Gi")
