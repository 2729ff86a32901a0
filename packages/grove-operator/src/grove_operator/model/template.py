"""A PodCliqueSet's template, in the form that the plan uses."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from grove_api.limits import Footprint, PartSize
from grove_api.percentages import count_of, is_positive
from grove_operator.model import pod_environment
from grove_operator.model.containers import claim_templates_of, containers_of, has_nvidia_gpu
from grove_operator.model.shape import Role, Shape
from grove_operator.runtime.json_types import Json


class Pack(NamedTuple):
    """The domains of a topology constraint. Either may be empty."""

    required: str
    preferred: str


class SharedClaim(NamedTuple):
    """One entry of `resourceSharing`."""

    name: str
    namespace: str
    per_replica: bool
    cliques: tuple[str, ...]
    groups: tuple[str, ...]
    inline: Json | None
    """The claim's template if the set has it, or None if it is a ResourceClaimTemplate object."""


@dataclass(frozen=True, slots=True)
class RollingUpdateConfig:
    """A `rollingUpdate` for one size of its clique or group, with defaults for the fields that it leaves out."""

    max_unavailable: int = 1
    max_surge: int = 0
    min_ready_seconds: int = 0
    progress_deadline: float | None = None
    partition: int = 0


class RollingUpdateSpec(NamedTuple):
    """A `rollingUpdate` as it is written, with counts that may be percentages."""

    max_unavailable: int | str | None
    max_surge: int | str | None
    partition: int | str | None
    min_ready_seconds: int
    progress_deadline: float | None
    disruption_budget: int | None

    @property
    def has_partition(self) -> bool:
        return is_positive(self.partition)

    def at(self, size: int) -> RollingUpdateConfig:
        """Rounds as a Deployment does: `maxUnavailable` down, but to no less than 1 without surge, and the rest up."""
        surge = count_of(self.max_surge, size, round_up=True)
        unavailable = max(count_of(self.max_unavailable, size, round_up=False), 0 if surge else 1)
        return RollingUpdateConfig(
            max_unavailable=min(unavailable, self.disruption_budget or unavailable),
            max_surge=surge,
            min_ready_seconds=self.min_ready_seconds,
            progress_deadline=self.progress_deadline,
            partition=count_of(self.partition, size, round_up=True),
        )


class RecoveryPolicy(NamedTuple):
    """A `recovery` whose policy is RecreateReplica."""

    limit: int | None
    containers: frozenset[str]
    """The containers whose restarts count. Empty for the default choice."""


@dataclass(frozen=True, slots=True, eq=False)
class CliqueTemplate:
    name: str
    labels: dict[str, str]
    annotations: dict[str, str]
    role_name: str
    replicas: int
    min_available: int
    autoscaling: Json | None
    rolling_update: RollingUpdateSpec
    disruption_budget: int | None
    pack: Pack | None
    shared_claims: tuple[SharedClaim, ...]
    claims_of_set: tuple[SharedClaim, ...]
    claims_of_group: tuple[SharedClaim, ...]
    """With `claims_of_set`, the shared claims above it whose filters let its pods use them."""
    volume_claims: tuple[str, ...]
    """The names of the `volumeClaimTemplates` that its pods mount."""
    volume_claim_templates: dict[str, Json]
    retention: str
    """When its PersistentVolumeClaims are deleted, as their annotation `grove.io/retention` says it."""
    starts_after: tuple[str, ...]
    """The names in the template of the cliques that it waits for, under any startup type."""
    pod_spec: Json
    """The pod spec as its PodCliques have it. A member's includes the group's environment variables."""
    priority_class_name: str
    """The set's, which its pods get unless `pod_spec` names one."""
    claim_templates: tuple[str, ...]
    """The ResourceClaimTemplates that the pod spec itself names."""
    has_gpus: bool
    mnnvl_group: str | None
    """The NVLink group that its own annotation names, or else its scaling group's."""
    part_size: PartSize
    """What its PodClique and each of its pods count towards the limits."""
    digest: str
    is_removed: bool = False
    """It is of an earlier revision, and the set's template does not have it in this place any more."""

    @property
    def role(self) -> Role:
        return Role(self.name, is_group=False)


@dataclass(frozen=True, slots=True, eq=False)
class GroupTemplate:
    name: str
    annotations: dict[str, str]
    cliques: tuple[CliqueTemplate, ...]
    replicas: int
    min_available: int
    autoscaling: Json | None
    rolling_update: RollingUpdateSpec
    disruption_budget: int | None
    pack: Pack | None
    shared_claims: tuple[SharedClaim, ...]
    part_size: PartSize
    recovery: RecoveryPolicy | None
    member_names: tuple[str, ...]
    is_removed: bool = False

    @property
    def role(self) -> Role:
        return Role(self.name, is_group=True)

    @property
    def replica_footprint(self) -> Footprint:
        return self.part_size.per_replica


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Template:
    cliques: dict[str, CliqueTemplate]
    standalones: tuple[CliqueTemplate, ...]
    groups: dict[str, GroupTemplate]
    priority_class_name: str
    scheduler_name: str
    """Empty for the operator's default scheduler."""
    publish_not_ready_addresses: bool
    pack: Pack | None
    topology_name: str
    domains: frozenset[str]
    """The topology domains that its constraints use, at any level."""
    shared_claims: tuple[SharedClaim, ...]
    all_shared_claims: tuple[SharedClaim, ...]
    termination_delay: float
    footprint: Footprint
    """The size of one set replica, for the limits. The copies of the set's own metadata are not in it."""
    pod_spec_footprint: Footprint
    """The same, if nothing but the pod specs were copied."""
    base_gang_pods: int
    shape: Shape
    layout: str
    """All that is not `hashed`, as a revision stores it."""
    hashed: Json
    """The fields whose change replaces pods, as the user wrote them."""
    digest: str


def earlier_clique(current: CliqueTemplate, pod_templates: Json) -> CliqueTemplate:
    """Returns a clique's template as it was in an earlier revision, which has stored these `pod_templates`."""
    hashed = pod_templates["cliques"][current.name]
    pod_spec = hashed["podSpec"]
    return replace(
        current,
        labels=hashed["labels"],
        annotations=hashed["annotations"],
        pod_spec=pod_spec,
        priority_class_name=pod_templates["priorityClassName"],
        volume_claims=tuple(hashed.get("volumeClaims", ())),
        claim_templates=claim_templates_of(pod_spec),
        has_gpus=any(map(has_nvidia_gpu, containers_of(pod_spec))),
    )


def as_removed(template: Template) -> Template:
    """Returns an earlier template with its cliques and groups marked as removed."""
    cliques = {name: replace(clique, is_removed=True) for name, clique in template.cliques.items()}
    return replace(
        template,
        cliques=cliques,
        standalones=tuple(cliques[clique.name] for clique in template.standalones),
        groups={
            name: replace(group, cliques=tuple(map(cliques.__getitem__, group.member_names)), is_removed=True)
            for name, group in template.groups.items()
        },
    )


@lru_cache(maxsize=256)
def reshaped_member(template: CliqueTemplate, replicas: int, group_pods: int) -> CliqueTemplate:
    """Returns a member's template for a replica in which it has `replicas` of the `group_pods` pods."""
    needs_all = template.min_available == template.replicas
    return replace(
        template,
        replicas=replicas,
        min_available=replicas if needs_all else min(template.min_available, replicas),
        pod_spec=pod_environment.prepend(template.pod_spec, pod_environment.of_group(group_pods)),
    )
