"""The groups, cliques and gangs that a set replica should have, each beside the live object if that exists."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from grove_api import labels
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import LiveComponent, PodClique, PodGang, ScalingGroup
from grove_operator.model.shape import Role
from grove_operator.model.statuses import Recreation
from grove_operator.model.template import CliqueTemplate, GroupTemplate, RollingUpdateConfig
from grove_operator.plan.layout.gang_assignment import BASE_ENTRY, EntryId
from grove_operator.plan.layout.index_ranges import recorded_indices


@dataclass(slots=True)
class Group:
    """One desired PodCliqueScalingGroup."""

    name: str
    template: GroupTemplate
    live: ScalingGroup | None
    """None while it is missing, terminating or not controlled by the set."""
    size: int
    limit_error: str
    """Why `size` is less than its spec asks for, if it is."""
    indices: Sequence[int] = field(init=False)
    """The indices of its desired replicas, in order, without those of surge replicas."""

    def __post_init__(self) -> None:
        record = self.index_record
        self.indices = range(self.size) if record is None else recorded_indices(record, self.size)

    @property
    def index_record(self) -> str | None:
        """The annotation that lists its replicas. It has one only after a scale-in has left a gap."""
        return self.live.annotations.get(labels.REPLICA_INDICES) if self.live else None

    @property
    def min_available(self) -> int:
        return self.template.min_available

    @property
    def established_minimum(self) -> int:
        """Is like `Clique.established_minimum`."""
        return _established_minimum(self.live, self.min_available)

    @property
    def rolling_update(self) -> RollingUpdateConfig:
        return self.template.rolling_update.at(self.size)

    @property
    def role(self) -> Role:
        return self.template.role

    @property
    def is_removed(self) -> bool:
        """The set's template has dropped it. It runs as it is until `policies.removed_roles` deletes it."""
        return self.template.is_removed

    @property
    def needed(self) -> int:
        """How many of its replicas are in the base gang. A scale below `minAvailable` must not block that gang."""
        return min(self.size, self.template.min_available)

    @property
    def minimum_indices(self) -> Sequence[int]:
        """The replicas that make up its `minAvailable`. The lowest stand in for those that a scale-in has removed."""
        return self.indices[: self.needed]

    @property
    def surge_indices(self) -> list[int]:
        """The extra replicas of an update. Scaling out over such an index makes an ordinary replica of it."""
        return (
            [index for index in self.live.status.spare_replica_indices if index not in self.indices]
            if self.live
            else []
        )

    def is_desired(self, index: int) -> bool:
        """Says whether the group should have a replica at this index, as an ordinary or a surge replica."""
        return index in self.indices or (
            self.live is not None and index in self.live.status.spare_replica_indices
        )


@dataclass(slots=True)
class Clique:
    """One desired PodClique."""

    name: str
    template: CliqueTemplate
    live: PodClique | None
    """None while it is missing, terminating, marked for deletion or not controlled by its parent."""
    size: int
    """How many pods it should have now."""
    unsuspended_size: int
    """How many pods it should have while its set is not suspended."""
    limit_error: str
    """Why that is less than its spec asks for, if it is."""
    replica: int
    gang: str = ""
    """The gang that its new pods join."""
    entry: EntryId = BASE_ENTRY
    group: Group | None = None
    group_replica: int = 0
    offset: int = 0
    """How many pods of its group replica are in the members before it."""
    recreations: tuple[Recreation, ...] = ()
    """The running recreations, of its group replica and of its set replica."""
    marked_for_deletion: PodClique | None = None
    """The existing PodClique, if one of the `recreations` is to delete it."""
    has_old_members: bool = False
    """Its group replica was built with other members than its group has now."""
    is_divided: bool = False
    """It is a standalone clique whose pods may be in several anchors. Each anchor then has a share of it."""
    whole: "Clique | None" = None
    """If this is one anchor's share of a divided clique, then that clique."""

    @property
    def min_available(self) -> int:
        """Its `minAvailable`. A member's follows its size, so one that was built at another size keeps its own."""
        template, live = self.template, self.live
        if (
            self.group
            and live
            and live.annotations.get(labels.TEMPLATE_REPLICAS) not in (None, str(template.replicas))
        ):
            return live.spec.get("minAvailable") or template.min_available
        return template.min_available

    @property
    def established_minimum(self) -> int:
        """The minimum below which it has failed. A raised `minAvailable` is that only once it has been ready."""
        return _established_minimum(self.live, self.min_available)

    @property
    def rolling_update(self) -> RollingUpdateConfig:
        return self.template.rolling_update.at((self.whole or self).unsuspended_size)

    @property
    def role(self) -> Role:
        """Names its group, or itself if it is standalone."""
        return (self.group or self).template.role

    @property
    def is_removed(self) -> bool:
        """The set's template has dropped its `role`."""
        return (self.group or self).template.is_removed

    @property
    def needed(self) -> int:
        """How many pods it needs to be of use. An idle clique needs none."""
        return min(self.size, self.min_available)

    def retained_size(self, template: CliqueTemplate) -> int | None:
        """Returns the size that a recreation has recorded for it, unless `template` has changed its count since."""
        # The set's entry comes last and so decides, because it is never older than the group's.
        recorded = (entry.sizes.get(self.name) for entry in reversed(self.recreations))
        valid = (
            each
            for each in recorded
            if each and (template.autoscaling or each.template_replicas == template.replicas)
        )
        return next((each.replicas for each in valid), None)

    @property
    def is_scaled(self) -> bool:
        """It is in a scaled gang."""
        return self.entry.is_scaled


def _established_minimum(live: LiveComponent | None, minimum: int) -> int:
    if live is None:
        return minimum
    stored = live.spec.get("minAvailable") or minimum
    if labels.RAISED_FROM in live.annotations:
        stored = min(stored, number(live.annotations[labels.RAISED_FROM], 0) or stored)
    return min(stored, minimum)


Component = Clique | Group
"""A group or a clique. Only groups and standalone cliques are scaled and updated by themselves."""


@dataclass(slots=True)
class Gang:
    """One desired PodGang."""

    name: str
    cliques: list[Clique]
    live: PodGang | None
    entry: EntryId
    is_surge: bool = False
    awaits_members: bool = False
    """Some of what it is to hold has not left another gang yet."""

    @property
    def is_scaled(self) -> bool:
        """It holds one group replica. Any other gang is an anchor, such as the base gang."""
        return self.entry.is_scaled
