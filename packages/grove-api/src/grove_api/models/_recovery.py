"""The facts from which gang termination is decided, and cliques are made anew."""

from pydantic import AwareDatetime, Field

from grove_api.models._base import Int32, Model
from grove_api.models._meta import WorkloadStatus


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
        default=None, description="When that is due: failingSince plus the set's terminationDelay."
    )
