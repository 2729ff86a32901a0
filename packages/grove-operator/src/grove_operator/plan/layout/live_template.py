"""Reads from a PodClique the template that it was created from, for when no revision has that."""

from grove_api import labels
from grove_operator.model.records import PodClique
from grove_operator.plan.layout.nvlink import without_domain
from grove_operator.runtime.json_types import Json


def template_of(live: PodClique) -> Json:
    """Returns the part of a set's template that a PodClique was created from, in the form that a revision stores."""
    pod_spec = without_domain(live.spec.get("podSpec") or {})
    return {
        "labels": users_own(dict(live.labels)),
        "annotations": users_own(dict(live.annotations)),
        "podSpec": pod_spec,
    }


def users_own(keys: dict[str, str]) -> dict[str, str]:
    """Drops the labels or annotations that an operator sets."""
    overridden = (labels.MANAGED_BY, labels.PART_OF, labels.COMPONENT, labels.NAME)
    return {
        key: value for key, value in keys.items() if not key.startswith("grove.io/") and key not in overridden
    }
