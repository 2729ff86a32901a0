"""Turns exclusive placement into a topology constraint, which packs pods, and anti-affinity, which keeps others out."""

import re

from grove_api import labels as grove_labels
from grovectl.commands.convert import labels
from grovectl.commands.convert.fields import Field, Json
from grovectl.commands.convert.source import Role, Source

EXCLUSIVE = f"{labels.PREFIX}exclusive-topology"
KUEUE_REQUIRED = f"{labels.KUEUE_PREFIX}podset-required-topology"
KUEUE_GROUP = f"{labels.KUEUE_PREFIX}podset-group-name"
_DOMAINS = {"kubernetes.io/hostname": "host"}


def exclusive_key(role: Role) -> Field:
    """Return the node label of the domain that each of the role's groups has to itself."""
    return role.field["metadata"]["annotations"][EXCLUSIVE]


def kueue_key(role: Role) -> Field | None:
    """Return the node label of the domain that Kueue requires for the leader and the workers together, if any."""
    first, *rest = (template["metadata"]["annotations"] for template in role.templates.values())
    is_one_group = all(
        each.path == first.path or (each[KUEUE_GROUP] and each[KUEUE_GROUP].value == first[KUEUE_GROUP].value)
        for each in rest
    )
    return (
        first[KUEUE_REQUIRED] if first[KUEUE_REQUIRED] and is_one_group and not exclusive_key(role) else None
    )


def group_key(role: Role) -> Field:
    """Return the node label of the domain that holds each of the role's groups."""
    return kueue_key(role) or exclusive_key(role)


def slice_key(source: Source) -> str:
    """Return the node label of the domain that holds each slice, if there is one."""
    policy = source.root["spec"]["placementPolicy"]
    return policy["topology"].value or "" if policy["type"].value not in (None, "None") else ""


def choose_binding(source: Source, given: list[Json]) -> Json | None:
    """Return the first of the given ClusterTopologyBindings that has the source's node labels, or else a new one."""
    policy = source.root["spec"]["placementPolicy"]
    if policy["type"].value not in (None, "None") and not policy["topology"]:
        policy["topology"].refuse(f"is required with {policy['type'].value}: name a node label")
    elif policy["topology"] and not slice_key(source):
        policy["topology"].warn("is left out: it has no effect without a type")
    narrow = [key for role in source.roles if (key := group_key(role))]
    for key in narrow:
        if key.value != narrow[0].value:
            key.refuse(
                f"differs from another role's {narrow[0].value}, and which of the two is wider is not known: "
                "remove it, and give the converted group a topologyConstraint"
            )
    asked = [policy["topology"], *narrow[:1]] if slice_key(source) else narrow[:1]
    if not (keys := list(dict.fromkeys(each.value for each in asked))):
        return None
    fitting = (each for each in given if set(keys) <= {level["key"] for level in each["spec"]["levels"]})
    binding = next(fitting, None) or _new_binding(keys)
    asked[0].warn(
        f"becomes a topologyConstraint on the ClusterTopologyBinding {binding['metadata']['name']}: "
        "install Grove with config.topologyAwareScheduling.enabled=true, or the set is refused"
    )
    return binding


def _new_binding(keys: list[str]) -> Json:
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "ClusterTopologyBinding",
        "metadata": {"name": _as_name("-".join(keys))},
        "spec": {"levels": [{"domain": _domain(key), "key": key} for key in keys]},
    }


def _domain(key: str) -> str:
    name = _DOMAINS.get(key) or _as_name(key.rpartition("/")[2])
    return name if name[:1].isalpha() else _as_name(f"level-{name}")


def _as_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[-63:].strip("-")


def constraint(binding: Json | None, key: str | None) -> Json | None:
    if binding is None:
        return None
    domain = next((level["domain"] for level in binding["spec"]["levels"] if level["key"] == key), None)
    return {"topologyName": binding["metadata"]["name"], "pack": {"required": domain}} if domain else None


def keep_others_out(pod_spec: Json, source: Source, role: Role) -> None:
    """Add the anti-affinity that makes a domain exclusive."""
    terms = []
    if key := exclusive_key(role).value:
        terms += _against_others(key, grove_labels.GROUP)
        terms += _against_others(key, grove_labels.GROUP_REPLICA_INDEX, within=grove_labels.GROUP)
    if key := slice_key(source):
        terms += _against_others(key, grove_labels.SET_REPLICA_INDEX, within=labels.DISAGGREGATED_NAME)
        if source.root["spec"]["placementPolicy"]["type"].value == "ExclusiveTopology":
            terms += _against_others(key, labels.DISAGGREGATED_NAME)
    if terms:
        anti_affinity = pod_spec.setdefault("affinity", {}).setdefault("podAntiAffinity", {})
        anti_affinity.setdefault("requiredDuringSchedulingIgnoredDuringExecution", []).extend(terms)


def _against_others(topology_key: str, label: str, *, within: str = "") -> list[Json]:
    """Return a term against the pods with another value of `label`, among those with the same value of `within`."""
    term = {
        "topologyKey": topology_key,
        "labelSelector": {"matchExpressions": [{"key": label, "operator": "Exists"}]},
        "mismatchLabelKeys": [label],
    }
    return [term | {"matchLabelKeys": [within]} if within else term]
