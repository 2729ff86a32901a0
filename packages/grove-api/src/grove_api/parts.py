"""Finds the objects that the operator has created for a PodCliqueSet.

Nothing here reads `app.kubernetes.io/managed-by`, because admission policies often overwrite that label.
"""

from collections.abc import Mapping

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource

__all__ = ["is_part", "parts_selector"]

_OWN_KINDS = (kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.GANG_MAP)
_COMPONENTS = sorted(component.value for component in labels.Component)


def parts_selector(resource: APIResource, set_name: str = "") -> str:
    """Return the label selector for the parts of this kind: those of one set, or of all sets if none is named."""
    part_of = f"{labels.PART_OF}={set_name}" if set_name else labels.PART_OF
    if resource in _OWN_KINDS:
        return part_of
    # Other applications use `part-of` too, so a kind that is not Grove's needs a second label.
    if resource is kinds.POD:
        return f"{part_of},{labels.CLIQUE}"
    return f"{part_of},{labels.COMPONENT} in ({','.join(_COMPONENTS)})"


def is_part(resource: APIResource, object_labels: Mapping[str, str]) -> bool:
    """Say whether `parts_selector(resource)` matches an object with these labels."""
    if labels.PART_OF not in object_labels:
        return False
    if resource is kinds.POD:
        return labels.CLIQUE in object_labels
    return resource in _OWN_KINDS or object_labels.get(labels.COMPONENT) in _COMPONENTS
