"""Builds a PodCliqueSet. Each role becomes a scaling group of a leader and its workers."""

from dataclasses import dataclass, field

from grove_api import labels as grove_labels
from grove_api import names as grove_names
from grove_api.percentages import is_positive
from grovectl.commands.convert import labels, metadata, placement, pods
from grovectl.commands.convert.fields import Field, Json
from grovectl.commands.convert.naming import GroupNames, Names
from grovectl.commands.convert.source import Role, Source

_QUEUES = (grove_labels.QUEUE_NAME, "kueue.x-k8s.io/priority-class")


@dataclass
class Built:
    body: Json
    origins: dict[str, Field] = field(default_factory=dict)
    """For some paths in the set, the fields that they were made from."""


def build(source: Source, names: Names, binding: Json | None) -> Built:
    root = source.root
    own = _set_metadata(source, names)
    template: Json = {"cliques": [], "podCliqueScalingGroups": []}
    origins = {"metadata": root["metadata"], "spec.replicas": root["spec"]["slices"]}
    for role in source.roles:
        _report_what_has_no_equivalent(role, source, names)
        group_names = names.roles[role.name]
        for part, pod in role.templates.items():
            at = f"spec.template.cliques[{len(template['cliques'])}]"
            origins |= {
                at: pod["metadata"],
                f"{at}.spec.podSpec": pod["spec"],
                f"{at}.spec.replicas": role.group["size"],
            }
            origins[f"{at}.volumeClaimTemplates"] = role.group["volumeClaimTemplates"]
            template["cliques"].append(_clique(source, role, part, group_names))
        at = f"spec.template.podCliqueScalingGroups[{len(template['podCliqueScalingGroups'])}]"
        origins |= {f"{at}.replicas": role.spec["replicas"], f"{at}.rollingUpdate": _update_settings(role)}
        template["podCliqueScalingGroups"].append(_group(source, role, group_names, binding))
    is_ordered = any("startsAfter" in clique["spec"] for clique in template["cliques"])
    settings = _present(
        cliqueStartupType="CliqueStartupTypeExplicit" if is_ordered else None,
        topologyConstraint=placement.constraint(binding, placement.slice_key(source)),
    )
    # A DisaggregatedSet has one revision for all its roles, and replaces them together.
    coherent = {"type": "Coherent", "updateScope": "AllComponents"}
    spec = _present(
        replicas=root["spec"]["slices"].value or 1,
        updateStrategy=coherent if source.is_disaggregated else None,
        template=settings | template,
    )
    body = {"apiVersion": "grove.io/v1alpha1", "kind": "PodCliqueSet", "metadata": own, "spec": spec}
    _hand_to_kueue(body, source)
    return Built(body, origins)


def _present(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value not in (None, {}, [])}


def _set_metadata(source: Source, names: Names) -> Json:
    written = source.root["metadata"]
    if names.set != source.name:
        written["name"].warn(f"does not fit into the names of Grove's pods: the set is named {names.set}")
    own = metadata.carried(written, "name", "namespace", "labels", "annotations")
    converted = () if source.is_disaggregated else (placement.EXCLUSIVE,)
    annotations = metadata.annotations(written["annotations"], *converted)
    return _present(**own | {"name": names.set, "annotations": annotations})


def _report_what_has_no_equivalent(role: Role, source: Source, names: Names) -> None:
    group = role.group
    if group["subGroupPolicy"]:
        group["subGroupPolicy"].refuse(
            "has no equivalent in Grove: remove it, "
            "then split the converted workers into one clique for each subgroup, "
            "each with its own topologyConstraint"
        )
    if group["leaderTemplate"] and role.size == 1:
        group["workerTemplate"].warn("is left out: with a size of 1 there are no workers")
    if group["volumeClaimTemplates"]:
        group["volumeClaimTemplates"].warn(
            "the pods get new claims with other names: no data is carried over"
        )
    policy = role.spec["networkConfig"]["subdomainPolicy"]
    if policy.value == "UniquePerReplica":
        service = grove_names.headless_service(names.set, 0)
        clash = f"; the old group 0 has a Service of that name, so delete the {source.kind} first, or rename the set"
        policy.warn(
            f"has no equivalent in Grove: all groups share the headless Service {service}"
            f"{clash if names.set == source.name and not source.is_disaggregated else ''}"
        )
    if role.name and names.roles[role.name].group != role.name:
        role.field["name"].warn(
            f"does not fit into the names of Grove's pods: the group is named {names.roles[role.name].group}"
        )


def _clique(source: Source, role: Role, part: str, names: GroupNames) -> Json:
    template = role.templates[part]
    metadata.carried(template["metadata"], "labels", "annotations")
    pod_spec = pods.pod_spec(role, part, names, source.name)
    placement.keep_others_out(pod_spec, source, role)
    converted = (placement.KUEUE_REQUIRED, placement.KUEUE_GROUP) if placement.kueue_key(role) else ()
    waits = part == "worker" and role.spec["startupPolicy"].value == "LeaderReady"
    return _present(
        name=names.cliques[part],
        labels=_pod_labels(role, template),
        annotations=metadata.annotations(template["metadata"]["annotations"], *converted),
        volumeClaimTemplates=[_claim(each) for each in role.group["volumeClaimTemplates"].entries],
        persistentVolumeClaimRetentionPolicy=role.group["persistentVolumeClaimRetentionPolicy"].value,
        spec=_present(
            roleName=names.cliques[part],
            replicas=1 if part == "leader" else role.size - 1,
            startsAfter=[names.cliques["leader"]] if waits else None,
            podSpec=pod_spec,
        ),
    )


def _pod_labels(role: Role, template: Field) -> dict[str, str]:
    written, kept = template["metadata"]["labels"], {}
    for key, value in role.pod_labels(template).items():
        if key in labels.OVERWRITTEN:
            written[key].warn(f"Grove sets this label itself: its value moves to {labels.OVERWRITTEN[key]}")
        if key.startswith(labels.PREFIX) and key not in role.added_labels:
            written[key].warn("has no equivalent in Grove: it is left out")
        elif key not in _QUEUES:
            kept[key if key in labels.INDICES else labels.RENAMED.get(key, key)] = value
    return kept


def _claim(claim: Field) -> Json:
    metadata.remove_cluster_state(claim)
    return {
        "metadata": metadata.carried(claim["metadata"], "name", "labels", "annotations"),
        "spec": claim["spec"].value,
    }


def _group(source: Source, role: Role, names: GroupNames, binding: Json | None) -> Json:
    replicas, annotations = role.spec["replicas"].value, {}
    if source.is_disaggregated:
        written = role.field["metadata"]
        metadata.carried(written, "labels", "annotations")
        annotations = metadata.annotations(written["annotations"], placement.EXCLUSIVE)
        on_cliques = [role.pod_labels(template) for template in role.templates.values()]
        for key, value in written["labels"].mapping.items():
            if key not in _QUEUES and any(each.get(key) != value for each in on_cliques):
                written["labels"][key].warn(
                    "is left out: a scaling group takes no labels, so put it on the pods"
                )
    if role.field["scaling"]["mode"].value == "External":
        replicas = None
        role.field["scaling"].warn(
            f"there is no DisaggregatedSetRoleScaler: the group {names.group} starts with 1 replica, "
            "and an autoscaler scales its PodCliqueScalingGroup"
        )
    return _present(
        name=names.group,
        cliqueNames=[names.cliques[part] for part in role.templates],
        replicas=replicas,
        annotations=annotations,
        topologyConstraint=placement.constraint(binding, placement.group_key(role).value),
        rollingUpdate=_coherent_update(role) if source.is_disaggregated else _rolling_update(role),
        recovery=_recovery(role),
    )


def _update_settings(role: Role) -> Field:
    return role.spec["rolloutStrategy"]["rollingUpdateConfiguration"]


def _rolling_update(role: Role) -> Json:
    written = _update_settings(role).mapping
    # Left out, maxUnavailable is 1 for LeaderWorkerSet. For Grove it is 0 beside a maxSurge.
    return {"maxUnavailable": 1} | written if written else {}


def _coherent_update(role: Role) -> Json:
    written = _update_settings(role)
    kept = dict(written.mapping)
    if is_positive(kept.pop("maxSurge", 0)):
        written["maxSurge"].warn(
            "is left out: a Coherent update deletes old replicas before it creates new ones"
        )
    if kept.get("maxUnavailable") in (0, "0%"):
        del kept["maxUnavailable"]
        written["maxUnavailable"].warn(
            "becomes 1: a Coherent update takes one replica of each role down at a time, "
            "so a role needs two to keep serving"
        )
    return kept


def _recovery(role: Role) -> Json:
    if role.group["restartPolicy"].value in ("None", "Default"):
        return {"policy": "ReplacePod"}
    specs = [template["spec"] for template in role.templates.values()]
    names = [
        [each["name"].value for key in ("containers", "initContainers") for each in spec[key].entries]
        for spec in specs
    ]
    # Grove would watch only the engine of a pod. LeaderWorkerSet watches all its containers.
    containers = sorted({name for each in names for name in each}) if max(map(len, names)) > 1 else None
    return _present(policy="RecreateReplica", containers=containers)


def _hand_to_kueue(body: Json, source: Source) -> None:
    """Give a set with a LocalQueue the Kueue back end, without which it would run outside its quota."""
    owners = [each for role in source.roles for each in (role.field, *role.templates.values())]
    written = [
        (key, label) for each in owners for key in _QUEUES if (label := each["metadata"]["labels"][key])
    ]
    for key, label in written:
        if (first := body["metadata"].setdefault("labels", {}).setdefault(key, label.value)) != label.value:
            label.refuse(f"differs from {first}: a set has one value for all its roles, so make them agree")
    if not (queues := [label for key, label in written if key == grove_labels.QUEUE_NAME]):
        return
    queues[0].warn(
        "the pods get `schedulerName: kueue`: add kueue to config.scheduler.profiles, or the set is refused"
    )
    for role in source.roles:
        for template in role.templates.values():
            if (name := template["spec"]["schedulerName"]).value not in (None, "", "default-scheduler"):
                name.warn(f"becomes kueue: make {name.value} the underlyingSchedulerName of that profile")
    for clique in body["spec"]["template"]["cliques"]:
        clique["spec"]["podSpec"]["schedulerName"] = "kueue"
