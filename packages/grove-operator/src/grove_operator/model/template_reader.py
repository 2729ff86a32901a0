"""Reads a PodCliqueSet's template into the form that the plan uses. Each version of a template is read once."""

from pydantic import ValidationError

import grove_api
from grove_api import labels, revisions
from grove_api.defaults import default_pod_clique_set
from grove_api.durations import parse_duration
from grove_api.limits import Footprint, PartSize, Sizer, pod_spec_bytes
from grove_operator.model import digests, pod_environment
from grove_operator.model.containers import claim_templates_of, containers_of, has_nvidia_gpu
from grove_operator.model.shape import shape_of, topology_name_of
from grove_operator.model.template import (
    CliqueTemplate,
    GroupTemplate,
    Pack,
    RecoveryPolicy,
    RollingUpdateSpec,
    SharedClaim,
    Template,
)
from grove_operator.runtime.json_types import Json


class TemplateError(Exception):
    """The stored template cannot be read. The message names the field."""


def read_template(stored: Json) -> Template:
    """Reads a set's `spec.template`. Defaults are applied again, in case it was stored while the webhook was off."""
    manifest = default_pod_clique_set({"metadata": {"name": "set"}, "spec": {"template": stored}})
    try:
        grove_api.PodCliqueSet.from_manifest(manifest)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors())
        raise TemplateError("; ".join(problems)) from error
    template = manifest["spec"]["template"]
    entries: list[Json] = template["cliques"]
    group_entries: list[Json] = template.get("podCliqueScalingGroups") or []
    priority = template.get("priorityClassName") or ""

    group_sizes = _pods_per_group_replica(entries, group_entries)
    sizer, hashed, layout = (
        Sizer(template),
        revisions.pod_templates_of(template),
        revisions.layout_of(template),
    )
    group_of = {name: group for group in group_entries for name in group["cliqueNames"]}
    spec_bytes = {entry["name"]: pod_spec_bytes(entry["spec"]["podSpec"]) for entry in entries}
    cliques = {
        entry["name"]: _clique(
            entry,
            template,
            hashed["cliques"][entry["name"]],
            group_of.get(entry["name"]) or {},
            group_sizes.get(entry["name"]),
            after,
            sizer.clique(entry, spec_bytes[entry["name"]], group_of.get(entry["name"])),
        )
        for entry, after in zip(entries, _start_order(template), strict=True)
    }
    standalones = tuple(clique for name, clique in cliques.items() if name not in group_sizes)
    groups = {entry["name"]: _group(entry, template, cliques, sizer) for entry in group_entries}
    levels = (template, *group_entries, *entries)
    alone = _footprint(standalones)
    return Template(
        cliques=cliques,
        standalones=standalones,
        groups=groups,
        footprint=sum((g.part_size.at(g.replicas) for g in groups.values()), sizer.set_replica() + alone),
        pod_spec_footprint=_pod_spec_footprint(cliques, group_of, spec_bytes),
        base_gang_pods=alone.pods + sum(g.replica_footprint.pods * g.min_available for g in groups.values()),
        priority_class_name=priority,
        scheduler_name=next(filter(None, (c.pod_spec.get("schedulerName") for c in cliques.values())), ""),
        termination_delay=parse_duration(template["terminationDelay"]),
        publish_not_ready_addresses=template["headlessServiceConfig"]["publishNotReadyAddresses"],
        pack=_pack(template),
        topology_name=topology_name_of(template),
        domains=frozenset(domain for level in levels for domain in _pack(level) or () if domain),
        shared_claims=_shared_claims(template, template),
        all_shared_claims=tuple(shared for level in levels for shared in _shared_claims(level, template)),
        shape=shape_of(layout),
        layout=revisions.encode_layout(layout),
        hashed=hashed,
        digest=digests.digest({"cliques": sorted([name, clique.digest] for name, clique in cliques.items())}),
    )


def _pods_per_group_replica(cliques: list[Json], groups: list[Json]) -> dict[str, int]:
    """Returns, for each member clique, how many pods the template gives one replica of its group."""
    replicas = {entry["name"]: entry["spec"]["replicas"] for entry in cliques}
    sizes: dict[str, int] = {}
    for position, group in enumerate(groups):
        members = group["cliqueNames"]
        if unknown := [name for name in members if name not in replicas]:
            raise TemplateError(
                f"spec.template.podCliqueScalingGroups[{position}].cliqueNames: no clique is named {unknown[0]!r}"
            )
        sizes |= dict.fromkeys(members, sum(replicas[name] for name in members))
    return sizes


def _start_order(template: Json) -> list[tuple[str, ...]]:
    entries, kind = template["cliques"], template["cliqueStartupType"]
    if kind == "CliqueStartupTypeInOrder":
        return [tuple(entry["name"] for entry in entries[:position][-1:]) for position in range(len(entries))]
    is_explicit = kind == "CliqueStartupTypeExplicit"
    return [tuple(entry["spec"].get("startsAfter") or ()) if is_explicit else () for entry in entries]


def _pack(level: Json) -> Pack | None:
    return Pack(*revisions.pack_of(level)) if level.get("topologyConstraint") else None


def _shared_claims(level: Json, template: Json) -> tuple[SharedClaim, ...]:
    inline = {entry["name"]: entry["templateSpec"] for entry in template.get("resourceClaimTemplates") or ()}
    return tuple(
        SharedClaim(
            name=entry["name"],
            namespace=entry.get("namespace") or "",
            per_replica=entry["scope"] == "PerReplica",
            cliques=tuple((entry.get("filter") or {}).get("childCliqueNames") or ()),
            groups=tuple((entry.get("filter") or {}).get("childScalingGroupNames") or ()),
            inline=None if entry.get("namespace") else inline.get(entry["name"]),
        )
        for entry in level.get("resourceSharing") or ()
    )


def _claims_for(clique: Json, group: Json, level: Json, template: Json) -> tuple[SharedClaim, ...]:
    """Returns those of the shared claims of a set or a group that the pods of a clique use."""
    return tuple(
        shared
        for shared in _shared_claims(level, template)
        if not (shared.cliques or shared.groups)
        or clique["name"] in shared.cliques
        or group.get("name") in shared.groups
    )


def _mnnvl_group(clique: Json, group: Json) -> str | None:
    named = ((level.get("annotations") or {}).get(labels.MNNVL_GROUP) for level in (clique, group))
    return next((name for name in named if name is not None), None)


def _rolling_update(entry: Json) -> RollingUpdateSpec:
    given = entry.get("rollingUpdate") or {}
    deadline = given.get("progressDeadline")
    return RollingUpdateSpec(
        max_unavailable=given.get("maxUnavailable"),
        max_surge=given.get("maxSurge"),
        partition=given.get("partition"),
        min_ready_seconds=max(0, given.get("minReadySeconds") or 0),
        progress_deadline=parse_duration(deadline) if deadline else None,
        disruption_budget=_budget(entry),
    )


def _budget(entry: Json) -> int | None:
    given = entry.get("disruptionBudget")
    return max(0, given["maxUnavailable"]) if given else None


def _clique(
    entry: Json,
    template: Json,
    hashed: Json,
    group: Json,
    group_size: int | None,
    starts_after: tuple[str, ...],
    part_size: PartSize,
) -> CliqueTemplate:
    """Builds one clique's template. `group` is empty for a standalone clique."""
    spec, policy = entry["spec"], entry.get("persistentVolumeClaimRetentionPolicy") or {}
    pod_spec = spec["podSpec"]
    if group_size is not None:
        pod_spec = pod_environment.prepend(pod_spec, pod_environment.of_group(group_size))
    return CliqueTemplate(
        name=entry["name"],
        labels=hashed["labels"],
        annotations=hashed["annotations"],
        role_name=spec["roleName"],
        replicas=spec["replicas"],
        min_available=spec["minAvailable"],
        autoscaling=spec.get("autoScalingConfig"),
        rolling_update=_rolling_update(entry),
        disruption_budget=_budget(entry),
        pack=_pack(entry),
        shared_claims=_shared_claims(entry, template),
        claims_of_set=_claims_for(entry, group, template, template),
        claims_of_group=_claims_for(entry, group, group, template),
        volume_claims=tuple(hashed.get("volumeClaims", ())),
        volume_claim_templates={
            each["metadata"]["name"]: each for each in entry.get("volumeClaimTemplates") or ()
        },
        retention=",".join(key for key in ("whenDeleted", "whenScaled") if policy.get(key) == "Delete"),
        starts_after=starts_after,
        pod_spec=pod_spec,
        priority_class_name=template.get("priorityClassName") or "",
        claim_templates=claim_templates_of(pod_spec),
        has_gpus=any(map(has_nvidia_gpu, containers_of(pod_spec))),
        mnnvl_group=_mnnvl_group(entry, group),
        part_size=part_size,
        digest=digests.digest({**hashed, "priorityClassName": template.get("priorityClassName") or ""}),
    )


def _group(entry: Json, template: Json, cliques: dict[str, CliqueTemplate], sizer: Sizer) -> GroupTemplate:
    members = tuple(cliques[name] for name in entry["cliqueNames"])
    recovery = entry.get("recovery") or {}
    return GroupTemplate(
        recovery=RecoveryPolicy(recovery.get("limit"), frozenset(recovery.get("containers") or ()))
        if recovery.get("policy") == "RecreateReplica"
        else None,
        name=entry["name"],
        annotations=entry.get("annotations") or {},
        cliques=members,
        member_names=tuple(entry["cliqueNames"]),
        part_size=sizer.group(entry, _footprint(members), entry["minAvailable"]),
        replicas=entry["replicas"],
        min_available=entry["minAvailable"],
        autoscaling=entry.get("scaleConfig"),
        rolling_update=_rolling_update(entry),
        disruption_budget=_budget(entry),
        pack=_pack(entry),
        shared_claims=_shared_claims(entry, template),
    )


def _footprint(cliques: tuple[CliqueTemplate, ...]) -> Footprint:
    return sum((clique.part_size.at(clique.replicas) for clique in cliques), Footprint())


def _pod_spec_footprint(
    cliques: dict[str, CliqueTemplate], group_of: dict[str, Json], spec_bytes: dict[str, int]
) -> Footprint:
    bare = Sizer({})
    total = bare.set_replica()
    for name, clique in cliques.items():
        copies = group_of[name]["replicas"] if name in group_of else 1
        total += bare.clique({}, spec_bytes[name]).at(clique.replicas) * copies
    return total
