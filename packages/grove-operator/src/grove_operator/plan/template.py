"""A PodCliqueSet's template, read once and ready for planning."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

import grove_api
from grove_api.defaults import default_pod_clique_set
from grove_api.durations import parse_duration
from grove_api.limits import REPLICA_FOOTPRINT, Footprint, clique_footprint, pod_spec_bytes
from grove_operator.plan import digests, environment

Json = dict[str, Any]


class TemplateError(Exception):
    """The stored set cannot be planned. The text names the field."""


@dataclass(frozen=True, slots=True)
class Pace:
    """A `rollingUpdate`, with what its absent fields mean."""

    max_unavailable: int = 1
    max_surge: int = 0
    min_ready_seconds: int = 0
    progress_deadline: float | None = None


@dataclass(frozen=True, slots=True, eq=False)
class CliqueTemplate:
    name: str
    labels: dict[str, str]
    annotations: dict[str, str]
    role_name: str
    replicas: int
    min_available: int
    autoscaling: Json | None
    pace: Pace
    starts_after: tuple[str, ...]
    """Names in the template, whichever startup type gave them."""
    pod_spec: Json
    """As its PodCliques have it: a member's includes the group variables."""
    spec_bytes: int
    digest: str


@dataclass(frozen=True, slots=True, eq=False)
class GroupTemplate:
    name: str
    annotations: dict[str, str]
    cliques: tuple[CliqueTemplate, ...]
    replicas: int
    min_available: int
    autoscaling: Json | None
    pace: Pace
    replica_footprint: Footprint


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Template:
    cliques: dict[str, CliqueTemplate]
    standalones: tuple[CliqueTemplate, ...]
    groups: dict[str, GroupTemplate]
    priority_class_name: str
    scheduler_name: str
    """Empty for the operator's default."""
    publish_not_ready_addresses: bool
    has_topology_constraints: bool
    termination_delay: float
    footprint: Footprint
    """Of one set replica."""
    base_gang_pods: int
    hashed: Json
    """The fields whose change replaces pods, as the user spelt them."""
    digest: str


def read_template(stored: Json) -> Template:
    """`stored` is a set's `spec.template`. It is defaulted again, in case it was stored without admission."""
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
    cliques = {
        entry["name"]: _clique(entry, priority, group_sizes.get(entry["name"]), after)
        for entry, after in zip(entries, _start_order(template), strict=True)
    }
    standalones = tuple(clique for name, clique in cliques.items() if name not in group_sizes)
    groups = {entry["name"]: _group(entry, cliques) for entry in group_entries}
    alone = _footprint(standalones)
    return Template(
        cliques=cliques,
        standalones=standalones,
        groups=groups,
        footprint=sum((g.replica_footprint * g.replicas for g in groups.values()), REPLICA_FOOTPRINT + alone),
        base_gang_pods=alone.pods + sum(g.replica_footprint.pods * g.min_available for g in groups.values()),
        priority_class_name=priority,
        scheduler_name=next(filter(None, (c.pod_spec.get("schedulerName") for c in cliques.values())), ""),
        termination_delay=parse_duration(template["terminationDelay"]),
        publish_not_ready_addresses=template["headlessServiceConfig"]["publishNotReadyAddresses"],
        has_topology_constraints=any(
            x.get("topologyConstraint") for x in (template, *entries, *group_entries)
        ),
        hashed={
            "priorityClassName": priority,
            "cliques": {entry["name"]: _hashed(entry) for entry in entries},
        },
        digest=digests.digest({"cliques": sorted([name, clique.digest] for name, clique in cliques.items())}),
    )


def _pods_per_group_replica(cliques: list[Json], groups: list[Json]) -> dict[str, int]:
    """For each member clique, the template size of one replica of its group."""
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


def _pace(entry: Json) -> Pace:
    given = entry.get("rollingUpdate") or {}
    surge, deadline = max(0, given.get("maxSurge") or 0), given.get("progressDeadline")
    return Pace(
        max_unavailable=max(given.get("maxUnavailable") or 0, 0 if surge else 1),
        max_surge=surge,
        min_ready_seconds=max(0, given.get("minReadySeconds") or 0),
        progress_deadline=parse_duration(deadline) if deadline else None,
    )


def _hashed(entry: Json) -> Json:
    return {
        "labels": entry.get("labels") or {},
        "annotations": entry.get("annotations") or {},
        "podSpec": entry["spec"]["podSpec"],
    }


def _clique(
    entry: Json, priority: str, group_size: int | None, starts_after: tuple[str, ...]
) -> CliqueTemplate:
    spec, hashed = entry["spec"], _hashed(entry)
    pod_spec = spec["podSpec"]
    if group_size is not None:
        pod_spec = environment.prepend(pod_spec, environment.of_group(group_size))
    return CliqueTemplate(
        name=entry["name"],
        labels=hashed["labels"],
        annotations=hashed["annotations"],
        role_name=spec["roleName"],
        replicas=spec["replicas"],
        min_available=spec["minAvailable"],
        autoscaling=spec.get("autoScalingConfig"),
        pace=_pace(entry),
        starts_after=starts_after,
        pod_spec=pod_spec,
        spec_bytes=pod_spec_bytes(spec["podSpec"]),
        digest=digests.digest({**hashed, "priorityClassName": priority}),
    )


def _group(entry: Json, cliques: dict[str, CliqueTemplate]) -> GroupTemplate:
    members = tuple(cliques[name] for name in entry["cliqueNames"])
    return GroupTemplate(
        name=entry["name"],
        annotations=entry.get("annotations") or {},
        cliques=members,
        replica_footprint=_footprint(members),
        replicas=entry["replicas"],
        min_available=entry["minAvailable"],
        autoscaling=entry.get("scaleConfig"),
        pace=_pace(entry),
    )


def _footprint(cliques: tuple[CliqueTemplate, ...]) -> Footprint:
    return sum((clique_footprint(clique.spec_bytes, clique.replicas) for clique in cliques), Footprint())
