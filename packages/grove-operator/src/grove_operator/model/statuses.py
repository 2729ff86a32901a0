"""The status of each kind, as typed structs that mirror the CRDs.

A time is an RFC 3339 string, and is empty while it is unset. A field at its default is left out of the JSON. Cached
statuses are shared, so a plan changes only a copy.
"""

from msgspec import UNSET, Struct, UnsetType

from grove_operator.runtime.json_types import Json


class _Unreported(int):
    pass


UNREPORTED: int = _Unreported(0)
"""A count that is absent from the JSON. It reads as 0, but a count that is set to 0 is written out."""


class _Required(Struct, rename="camel", kw_only=True, frozen=True, gc=False):
    """A list or map entry whose fields are always written, because the CRD requires them."""


class _Optional(Struct, rename="camel", kw_only=True, omit_defaults=True, gc=False):
    pass


class Condition(_Required, kw_only=True, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str = ""
    observed_generation: int | UnsetType = UNSET


_NO_CONDITION = Condition()


class LastError(_Required, kw_only=True, frozen=True):
    code: str = ""
    description: str = ""
    observed_at: str = ""


class RetainedSize(_Required, kw_only=True, frozen=True):
    """The size at which a recreated clique comes back, and the template's count that had been applied to it."""

    replicas: int
    template_replicas: int


class Recreation(_Required, kw_only=True, frozen=True):
    """A replica whose cliques are being deleted and created again. The new cliques carry the token."""

    token: str
    reason: str = ""
    sizes: dict[str, RetainedSize] = {}
    pod_template_hashes: dict[str, dict[str, int]] = {}
    first_clique: str = ""
    """`<name>/<UID>` of the PodClique whose deletion begins the recreation."""


class Recovery(_Required, kw_only=True, frozen=True):
    """How often `RecreateReplica` has recreated one group replica."""

    count: int = 0
    last_recreated_at: str = ""
    reason: str = ""
    pod_clique_set_generation_hash: str = ""


class Progress(_Optional, kw_only=True):
    """What every `updateProgress` has. An update is running while it has no end."""

    update_started_at: str = ""
    update_ended_at: str = ""


class ComponentProgress(Progress, kw_only=True):
    """The update of a clique or a group."""

    pod_clique_set_generation_hash: str = ""
    """The revision that the update leads to."""
    last_progressed_at: str = ""


class CliqueProgress(ComponentProgress, kw_only=True):
    pod_template_hash: str = ""
    updated_scheduled_replicas: int = UNREPORTED
    ready_pods_selected_to_update: Json | None = None
    """Only the Go operator writes this. It is read so that it can be removed."""


class GroupProgress(ComponentProgress, kw_only=True):
    updated_pod_cliques_count: int = UNREPORTED
    total_pod_cliques_count: int = UNREPORTED
    ready_replica_indices_selected_to_update: Json | None = None
    """Only the Go operator writes this. It is read so that it can be removed."""


class ReplicaProgress(Progress, kw_only=True):
    """The set replica that is being updated."""

    replica_index: int
    message: str = ""
    in_flight_epochs: tuple[str, ...] = ()


class SetProgress(Progress, kw_only=True):
    currently_updating: tuple[ReplicaProgress, ...] = ()
    strategy: str = ""
    """`OnDelete` if the update was made under that strategy, and so may have left old pods."""
    from_generation_hash: str = ""
    held_replicas: str = ""
    target_domains: dict[str, str] = {}
    in_scope_standalone_pod_cliques: tuple[str, ...] = ()
    in_scope_pod_clique_scaling_groups: tuple[str, ...] = ()
    updated_pod_cliques_count: int = UNREPORTED
    total_pod_cliques_count: int = UNREPORTED
    updated_pod_clique_scaling_groups_count: int = UNREPORTED
    total_pod_clique_scaling_groups_count: int = UNREPORTED

    @property
    def replica_index(self) -> int | None:
        """The set replica that is being updated, if one is."""
        return self.currently_updating[0].replica_index if self.currently_updating else None


class Status(_Optional, kw_only=True):
    """The fields that mean the same in every kind that has them."""

    observed_generation: int = UNREPORTED
    conditions: tuple[Condition, ...] = ()
    last_errors: tuple[LastError, ...] = ()

    def condition(self, condition_type: str) -> Condition:
        """Returns the condition of that type, or one with empty fields if there is none."""
        for condition in self.conditions:
            if condition.type == condition_type:
                return condition
        return _NO_CONDITION

    def is_true(self, condition_type: str) -> bool:
        return self.condition(condition_type).status == "True"


class SetStatus(Status, kw_only=True):
    replicas: int = 0
    available_replicas: int = UNREPORTED
    updated_replicas: int = UNREPORTED
    hpa_pod_selector: str = ""
    current_generation_hash: str = ""
    update_progress: SetProgress | None = None
    served_templates: tuple[str, ...] | None = None
    recreations: dict[str, Recreation] = {}
    recent_terminations: dict[str, str] = {}


class ComponentStatus(Status, kw_only=True):
    """What a clique's status and a group's have in common."""

    replicas: int = 0
    scheduled_replicas: int = UNREPORTED
    updated_replicas: int = UNREPORTED
    template_replicas: int | None = None
    accepted_replicas: int | None = None
    current_pod_clique_set_generation_hash: str = ""
    update_progress: ComponentProgress | None = None
    established_at: str = ""
    failing_since: str = ""
    termination_due_at: str = ""


class CliqueStatus(ComponentStatus, kw_only=True):
    ready_replicas: int = UNREPORTED
    schedule_gated_replicas: int = UNREPORTED
    hpa_pod_selector: str = ""
    current_pod_template_hash: str = ""
    update_progress: CliqueProgress | None = None
    pod_template_hashes: dict[str, int] = {}
    last_scheduled: str = ""
    scaled_down: bool = False
    has_been_ready: bool = False
    pods_once_ready: str = ""
    ready_ranks: tuple[str, ...] = ()
    rank_failure: str = ""


class GroupStatus(ComponentStatus, kw_only=True):
    available_replicas: int = UNREPORTED
    selector: str = ""
    update_progress: GroupProgress | None = None
    replica_revisions: dict[str, str] = {}
    spare_replica_indices: tuple[int, ...] = ()
    recreations: dict[str, Recreation] = {}
    recent_terminations: dict[str, str] = {}
    recoveries: dict[str, Recovery] = {}


class PlacementRecord(_Optional, kw_only=True):
    """An attempt of gang scheduling to have pods bound together."""

    attempt: int
    phase: str
    reserved_at: str
    pod_cliques: tuple[str, ...] = ()
    pods: tuple[str, ...] = ()


RESERVED, BOUND, ROLLING_BACK = "Reserved", "Bound", "RollingBack"
"""The phases of a placement."""


class GangStatus(Status, kw_only=True):
    phase: str = ""
    last_scheduled: str = ""
    last_ready: str = ""
    placement: PlacementRecord | None = None
    placement_retries: int = 0
    last_placement_retry: str = ""
    refused_nodes: tuple[str, ...] = ()


class SchedulerTopologyStatus(_Optional, kw_only=True):
    scheduler_name: str
    topology_reference: str
    in_sync: bool
    message: str = ""
    scheduler_backend_topology_observed_generation: int = UNREPORTED


class BindingStatus(Status, kw_only=True):
    scheduler_topology_statuses: tuple[SchedulerTopologyStatus, ...] = ()


class BudgetStatus(Status, kw_only=True):
    """Kubernetes' disruption controller and Eviction API write this one."""

    disruptions_allowed: int = 0


class QuotaStatus(Status, kw_only=True):
    """The API server enforces this status of a ResourceQuota, and not its spec."""

    hard: dict[str, str] = {}
    used: dict[str, str] = {}
