"""Which revision an undo goes back to, and the template that it writes."""

import copy
from collections.abc import Iterable

from grove_api._json import entries, mapping
from grove_api._ownership import cliques_that_set
from grove_api.errors import bad_request
from grove_api.percentages import is_positive
from grove_api.revisions import pack_of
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
    began_from = mapping(pcs, "status", "updateProgress").get("fromGenerationHash")
    is_aborted = (
        began_from == mapping(pcs, "status").get("currentGenerationHash") != earlier[-1].generation_hash
    )
    if began_from and is_aborted and partitioned(pcs["spec"]):
        raise bad_request(
            f"the last canary of PodCliqueSet {pcs['metadata']['name']} has been aborted already, and another undo "
            f"would roll it out: to do that, name revision {earlier[-1].number}"
        )
    is_canary = is_updating(pcs) and partitioned(pcs["spec"])
    return ([each for each in earlier if is_canary and each.generation_hash == began_from] or earlier)[-1]


def is_updating(pcs: Json) -> bool:
    progress = mapping(pcs, "status", "updateProgress")
    return bool(progress) and not progress.get("updateEndedAt")


def without_partitions(spec: Json) -> Json:
    spec = copy.deepcopy(spec)
    for config in partitioned(spec):
        del config["partition"]
    return spec


def partitioned(spec: Json) -> list[Json]:
    """Return the `updateStrategy` and each `rollingUpdate` of a set's spec that has a partition above 0."""
    roles = (*entries(spec["template"], "cliques"), *entries(spec["template"], GROUPS))
    configs = (mapping(spec, "updateStrategy"), *(mapping(role, "rollingUpdate") for role in roles))
    return [config for config in configs if is_positive(config.get("partition"))]


def restored(pcs: Json, old: Json) -> Json:
    """Return the set's template with the fields of an earlier one. A role that it has lost comes back whole."""
    live, old = live_template(pcs), copy.deepcopy(old)
    members, live_members = members_of(old), members_of(live)
    cliques, groups = ({each["name"]: each for each in entries(live, key)} for key in ("cliques", GROUPS))
    _fit_constraint(old, live)
    for place, entry in enumerate(old["cliques"]):
        name, present = entry["name"], cliques.get(entry["name"], {})
        _fit_constraint(entry, present)
        # Editing a claim template makes no revision, so only its coming or going is taken back.
        claims = {each["metadata"]["name"]: each for each in entries(present, "volumeClaimTemplates")}
        for claim in entries(entry, "volumeClaimTemplates"):
            claim |= claims.get(claim["metadata"]["name"], {})
        if present and (name in members) == (name in live_members):
            keys = (*CLIQUE_SPEC_FIELDS, *(["replicas"] if name in members else []))
            spec = _fitted(_with(present["spec"], entry["spec"], keys), "autoScalingConfig")
            old["cliques"][place] = _with(present, entry, CLIQUE_FIELDS) | {"spec": spec}
    for place, entry in enumerate(entries(old, GROUPS)):
        _fit_constraint(entry, present := groups.get(entry["name"], {}))
        if present:
            old[GROUPS][place] = _fitted(_with(present, entry, GROUP_FIELDS), "scaleConfig")
    for entry in (*old["cliques"], *entries(old, GROUPS)):
        _fit_rolling_update(entry, mapping(pcs, "spec", "updateStrategy").get("type"))
    return _with(live, old, (*TEMPLATE_FIELDS, "cliques", GROUPS))


def template_to_write(pcs: Json, old: Json) -> Json:
    """Return the restored template, less the members' minimums that must stay unwritten to follow their size."""
    template, live = restored(pcs, old), live_template(pcs)
    specs = {each["name"]: each["spec"] for each in live["cliques"] if each["name"] in members_of(live)}
    defaulted = members_of(template) - cliques_that_set("minAvailable", pcs)
    for entry in template["cliques"]:
        own, present = entry["spec"], specs.get(entry["name"], entry["spec"])
        if entry["name"] in defaulted and all(
            each["minAvailable"] == each["replicas"] for each in (own, present)
        ):
            del own["minAvailable"]
    return template


def _with(fields: Json, source: Json, keys: Iterable[str]) -> Json:
    keys = set(keys)
    kept = {key: value for key, value in fields.items() if key not in keys}
    return kept | {key: value for key, value in source.items() if key in keys and value}


def _fit_constraint(old: Json, live: Json) -> None:
    """Spell an earlier topology constraint as the set does now, or else as admission asks of a new one."""
    constraint, present = mapping(old, "topologyConstraint"), mapping(live, "topologyConstraint")
    if not constraint:
        return
    if pack_of(old) == pack_of(live) and constraint.get("topologyName") in (
        None,
        present.get("topologyName"),
    ):
        old["topologyConstraint"] = present
    elif domain := constraint.pop("packDomain", None):
        constraint["pack"] = mapping(constraint, "pack") | {"required": domain}


def _fit_rolling_update(role: Json, strategy: str | None) -> None:
    """Drop from a role's `rollingUpdate` what the set's present strategy refuses."""
    config = mapping(role, "rollingUpdate")
    if strategy == "OnDelete":
        role.pop("rollingUpdate", None)
    elif strategy == "Coherent":
        if is_positive(config.get("maxSurge")):
            del config["maxSurge"]
        if (
            type(most := config.get("maxUnavailable")) is int
            and most < role.get("spec", role)["minAvailable"]
        ):
            del config["maxUnavailable"]


def _fitted(sized: Json, autoscaling: str) -> Json:
    """Lower `minAvailable` to the counts that the set has now."""
    counts = (sized.get("replicas"), mapping(sized, autoscaling).get("minReplicas"))
    return sized | {"minAvailable": min(filter(None, (sized["minAvailable"], *counts)))}


def difference(before: Json, after: Json) -> Json:
    """Return the merge patch that turns one mapping into the other."""
    patch: Json = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if value != before.get(key):
            are_mappings = isinstance(value, dict) and isinstance(before.get(key), dict)
            patch[key] = difference(before[key], value) if are_mappings else value
    return patch
