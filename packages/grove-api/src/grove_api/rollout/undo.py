"""Which revision an undo goes back to, and the template that it writes."""

import copy
from collections.abc import Iterable

from grove_api._json import entries, mapping
from grove_api._ownership import cliques_that_set
from grove_api._protocol import bad_request
from grove_api.percentages import is_positive
from grove_api.rollout.history import (
    CLIQUE_FIELDS,
    CLIQUE_SPEC_FIELDS,
    GROUP_FIELDS,
    GROUPS,
    TEMPLATE_FIELDS,
    Json,
    Revision,
    changes,
    live_template,
    members_of,
)


def previous_revision(pcs: Json, revisions: list[Revision]) -> Revision:
    """Return the latest revision that would change anything. To abort a canary, that is the one it began from."""
    live = live_template(pcs)
    earlier = [
        each for each in revisions if each.template is None or changes(live, restored(pcs, each.template))
    ]
    if not earlier:
        name = pcs["metadata"]["name"]
        raise bad_request(f"PodCliqueSet {name} has no earlier revision: apply the manifest that you want")
    progress = mapping(pcs, "status", "updateProgress")
    is_canary = progress and not progress.get("updateEndedAt") and any(partitioned(pcs["spec"]))
    stable = [
        each for each in earlier if is_canary and each.generation_hash == progress.get("fromGenerationHash")
    ]
    return (stable or earlier)[-1]


def partitioned(spec: Json) -> list[Json]:
    """Return the `updateStrategy` and each `rollingUpdate` of a set's spec that has a partition above 0."""
    roles = (*entries(spec["template"], "cliques"), *entries(spec["template"], GROUPS))
    paces = (mapping(spec, "updateStrategy"), *(mapping(role, "rollingUpdate") for role in roles))
    return [pace for pace in paces if is_positive(pace.get("partition"))]


def restored(pcs: Json, old: Json) -> Json:
    """Return the set's template with the fields of an earlier one. A role that it has lost comes back whole."""
    live, old = live_template(pcs), copy.deepcopy(old)
    members, live_members = members_of(old), members_of(live)
    cliques, groups = ({each["name"]: each for each in entries(live, key)} for key in ("cliques", GROUPS))
    for place, entry in enumerate(old["cliques"]):
        name = entry["name"]
        if name in cliques and (name in members) == (name in live_members):
            keys = (*CLIQUE_SPEC_FIELDS, *(["replicas"] if name in members else []))
            spec = _fitted(_with(cliques[name]["spec"], entry["spec"], keys), "autoScalingConfig")
            old["cliques"][place] = _with(cliques[name], entry, CLIQUE_FIELDS) | {"spec": spec}
    for place, entry in enumerate(entries(old, GROUPS)):
        if entry["name"] in groups:
            old[GROUPS][place] = _fitted(_with(groups[entry["name"]], entry, GROUP_FIELDS), "scaleConfig")
    return _with(live, old, (*TEMPLATE_FIELDS, "cliques", GROUPS))


def undo_patch(pcs: Json, old: Json) -> Json:
    """Return the merge patch that brings an earlier template back."""
    template, live = restored(pcs, old), live_template(pcs)
    specs = {each["name"]: each["spec"] for each in live["cliques"] if each["name"] in members_of(live)}
    defaulted = members_of(template) - cliques_that_set("minAvailable", pcs)
    for entry in template["cliques"]:
        # A member's minimum follows its size only for as long as nobody has written it.
        own, present = entry["spec"], specs.get(entry["name"], entry["spec"])
        if entry["name"] in defaulted and all(
            each["minAvailable"] == each["replicas"] for each in (own, present)
        ):
            del own["minAvailable"]
    return {"spec": {"template": _difference(pcs["spec"]["template"], template)}}


def _with(fields: Json, source: Json, keys: Iterable[str]) -> Json:
    keys = set(keys)
    kept = {key: value for key, value in fields.items() if key not in keys}
    return kept | {key: value for key, value in source.items() if key in keys and value}


def _fitted(sized: Json, autoscaling: str) -> Json:
    """Lower `minAvailable` to the counts that the set has now."""
    counts = (sized.get("replicas"), mapping(sized, autoscaling).get("minReplicas"))
    return sized | {"minAvailable": min(filter(None, (sized["minAvailable"], *counts)))}


def _difference(before: Json, after: Json) -> Json:
    patch: Json = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if value != before.get(key):
            are_mappings = isinstance(value, dict) and isinstance(before.get(key), dict)
            patch[key] = _difference(before[key], value) if are_mappings else value
    return patch
