"""What became of a write, and how a patch that the cluster did not keep is described."""

from enum import Enum, auto
from typing import NamedTuple

from grove_api import labels
from grove_operator.model import watched
from grove_operator.model.actions import (
    Action,
    Patch,
)


class Result(Enum):
    DONE = auto()
    OUTDATED = auto()
    """The plan was made from a cache that was behind, or that has changed since. The key needs a new plan."""
    NO_EFFECT = auto()
    """The API server accepted a patch, but stored none of its values. The outcome's action has the object as it is
    now.
    """
    FAILED = auto()
    NAME_TAKEN = auto()
    """A create failed because an object that is not controlled by us has the name."""


class Outcome(NamedTuple):
    action: Action
    result: Result
    description: str = ""
    is_refused: bool = False
    """The API server has answered that the write has not taken effect."""


def describe_dropped(action: Patch) -> str:
    fields = ", ".join(f"spec.{key}" for key in action.required_fields)
    kind = f"{action.resource.kind} ({action.resource.group})"
    return f"{kind} {action.name} does not keep {fields}: its CRD is too old, so upgrade the scheduler that provides it"


def describe_unadopted(action: Patch) -> str:
    return (
        f"{action.resource.kind} {action.name} cannot be adopted, because an admission policy removes its "
        "ownerReferences: exempt Grove's objects from that policy"
    )


def describe_unwatched(action: Patch) -> str:
    return (
        f"the operator cannot watch {action.resource.kind} {action.name}, because an admission policy changes its "
        f"label {watched.label_of(action.resource)}: exempt Grove's objects from that policy"
    )


def describe_unselected(action: Patch) -> str:
    clique = action.cause.subject.name
    return (
        f"an admission policy overwrites the label {labels.MANAGED_BY} on the pods of {clique}, so they have no DNS "
        "names, and no disruption budget or autoscaler counts them: exempt them from that policy, then run "
        f"`kubectl label pods -l {labels.CLIQUE}={clique} {labels.MANAGED_BY}={labels.OPERATOR} --overwrite`"
    )
