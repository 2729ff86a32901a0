"""What a set's ControllerRevisions store. The operator writes them, and an undo reads them. This is not a public API.

A template is stored in two parts. Its *pod templates* are the fields whose change replaces a clique's pods, and are the
revision's immutable `data`. Its *layout* is all the rest. That is an annotation, so that it follows edits such as a new
count, and can be added to a revision that version 0.1.0 has stored.
"""

import base64
import json
from typing import Any

Json = dict[str, Any]

FORMAT = 1
GENERATION_HASH = "grove.io/generation-hash"
"""The set's `status.currentGenerationHash` for this revision: a digest of ours, or an inherited hash."""
TEMPLATE_HASHES = "grove.io/pod-template-hashes"
"""As JSON, for each clique the hash labels that count as current. The first is its digest, unless it is renewed."""
RENEWED_DIGESTS = "grove.io/renewed-digests"
"""As JSON, the digest of each clique that `updateScope: AllComponents` has given a hash label of its own."""
UNVERIFIED_HASHES = "grove.io/unverified-hashes"
"""As JSON, for each clique the labels that an earlier operator took for current although the specs differ."""
LAYOUT = "grove.io/layout"
"""As JSON, the layout."""

_LONGEST_LAYOUT = 200_000
"""All annotations of an object may have 256 KiB. A longer layout is not stored."""


def pod_templates_of(template: Json) -> Json:
    """Return the pod templates of a set's defaulted `spec.template`."""
    return {
        "priorityClassName": template.get("priorityClassName") or "",
        "cliques": {entry["name"]: _pod_template(entry) for entry in template["cliques"]},
    }


def layout_of(template: Json) -> Json:
    """Return a defaulted `spec.template` without its pod templates."""
    cliques = [
        _without(entry, "labels", "annotations") | {"spec": _without(entry["spec"], "podSpec")}
        for entry in template["cliques"]
    ]
    return _without(template, "priorityClassName") | {"cliques": cliques}


def template_from(pod_templates: Json, layout: Json) -> Json:
    """Put the two parts of a template together again."""
    cliques = []
    for entry in layout["cliques"]:
        own = pod_templates["cliques"][entry["name"]]
        metadata = {key: own[key] for key in ("labels", "annotations") if own[key]}
        cliques.append(entry | metadata | {"spec": entry["spec"] | {"podSpec": own["podSpec"]}})
    priority = pod_templates["priorityClassName"]
    return layout | {"cliques": cliques} | ({"priorityClassName": priority} if priority else {})


def encode_pod_templates(pod_templates: Json) -> Json:
    """Return a revision's `data`. It has one string, because reformatting nested JSON would count as a change."""
    text = json.dumps(pod_templates, sort_keys=True)
    return {"format": FORMAT, "template": base64.b64encode(text.encode()).decode()}


def decode_pod_templates(text: str) -> Json:
    """Read the `template` in a revision's `data`. Raises ValueError, KeyError or TypeError if it is damaged."""
    found: Json = json.loads(base64.b64decode(text))
    keys = ("labels", "annotations", "podSpec")
    cliques = found["cliques"]
    if not (isinstance(found["priorityClassName"], str) and isinstance(cliques, dict)) or not all(
        isinstance(clique[key], dict) for clique in cliques.values() for key in keys
    ):
        raise ValueError("a pod template is incomplete")
    return found


def encode_layout(layout: Json) -> str:
    """Return the value of the annotation `LAYOUT`, which is empty if it would be too long."""
    text = json.dumps(layout, sort_keys=True, separators=(",", ":"))
    return text if len(text) <= _LONGEST_LAYOUT else ""


def pack_of(level: Json) -> tuple[str, str]:
    """Return the required and the preferred domain of a template, a group or a clique. Either may be empty."""
    constraint = level.get("topologyConstraint") or {}
    pack = constraint.get("pack") or {}
    return pack.get("required") or constraint.get("packDomain") or "", pack.get("preferred") or ""


def _pod_template(entry: Json) -> Json:
    claims = [each["metadata"]["name"] for each in entry.get("volumeClaimTemplates") or ()]
    return {
        "labels": entry.get("labels") or {},
        "annotations": entry.get("annotations") or {},
        "podSpec": entry["spec"]["podSpec"],
    } | ({"volumeClaims": sorted(claims)} if claims else {})


def _without(fields: Json, *keys: str) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}
