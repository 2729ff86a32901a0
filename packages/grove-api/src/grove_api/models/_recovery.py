"""How disruptions are bounded and failures answered, and the facts from which that is decided."""

from typing import Literal

from pydantic import AwareDatetime, Field

from grove_api.models._base import Int32, Model
from grove_api.models._meta import WorkloadStatus


class DisruptionBudget(Model):
    """How much may be down at once through updates and evictions, such as those of a node drain."""

    max_unavailable: Int32 = Field(
        description="How many pods of the clique, or replicas of the group, may be down before an eviction is "
        "refused and an update waits. 0 refuses all evictions, and leaves updates to rollingUpdate."
    )


class Recovery(Model):
    """What happens when a rank of a group replica that has been ready is lost, or its container restarts."""

    policy: Literal["ReplacePod", "RecreateReplica"] = Field(
        default="ReplacePod",
        description="ReplacePod replaces a lost pod alone. RecreateReplica makes the whole replica anew at once.",
    )
    limit: Int32 | None = Field(
        default=None,
        description="How often in a row one replica is recreated before its failed pods are left for "
        "inspection. Absent means no limit.",
    )
    containers: list[str] = Field(
        default_factory=list,
        description="The containers whose restart recreates the replica. In a pod that has none of these, they "
        "are the containers that request GPUs, or else the pod's default container.",
    )


class ReplicaRecovery(Model):
    """The recreations of one group replica under recovery.policy. Ten minutes of readiness clear them."""

    count: Int32 = Field(description="How many there have been in a row.")
    last_recreated_at: AwareDatetime = Field(description="The back-off runs from here.")
    reason: str = Field(description="What led to the latest.")
    pod_clique_set_generation_hash: str = Field(description="They count only for this revision of the set.")


class RetainedSize(Model):
    """The size at which a PodClique comes back."""

    replicas: Int32 = Field(description="Its size before it was deleted.")
    template_replicas: Int32 = Field(
        description="The count in the template that had last been applied to it."
    )


class Recreation(Model):
    """The decision to delete all PodCliques of one replica and make them anew."""

    token: str = Field(description="The new PodCliques have it in their annotation grove.io/recreated-by.")
    reason: str = Field(description="Why, for people.")
    first_clique: str | None = Field(
        default=None,
        description="The name and UID, joined by a slash, of the PodClique that is deleted first. While that "
        "exists the recreation has not begun, and this entry has no effect.",
    )
    pod_template_hashes: dict[str, dict[str, Int32]] = Field(
        default_factory=dict,
        description="How many pods of each revision each standalone PodClique had.",
    )
    sizes: dict[str, RetainedSize] = Field(
        default_factory=dict, description="By name, the PodCliques that were not at the template's size."
    )


class RecoverableStatus(WorkloadStatus):
    """The part of a status that cliques and scaling groups have."""

    established_at: AwareDatetime | None = Field(
        default=None,
        description="When its minimum was first scheduled. Absent before that, and once it is scaled below "
        "minAvailable. Without it a breach never leads to gang termination.",
    )
    failing_since: AwareDatetime | None = Field(
        default=None, description="The start of a breach that will lead to gang termination."
    )
    termination_due_at: AwareDatetime | None = Field(
        default=None,
        description="When that is due: failingSince plus the set's terminationDelay. It waits longer for a "
        "replacement that is loading.",
    )
