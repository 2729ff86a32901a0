"""What a check can find in one object: a cause, or a link to another object to look at."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from grovectl.objects import Object

WAIT = "wait; if it lasts, run `grove doctor`"
"""The remedy for what the operator should soon put right by itself."""

HAS = "has"
"""The relation of an object to its parts."""


class Reason(Enum):
    """The kinds of cause in order of rank: each can bring about those after it. Users see the values."""

    NO_OPERATOR = "NoOperator"
    SUSPENDED = "Suspended"
    TERMINATING = "Terminating"
    QUOTA = "QuotaExceeded"
    REFUSED = "AdmissionRefused"
    QUEUE = "QueueUnavailable"
    QUEUE_QUOTA = "QueueQuotaExceeded"
    CLAIM_TEMPLATE = "MissingClaimTemplate"
    ERROR = "OperatorError"
    CLAIM = "MissingClaim"
    FOREIGN_GATE = "SchedulingGate"
    VOLUME = "WaitingForVolume"
    NO_TOPOLOGY = "WaitingForTopology"
    NODE_LOST = "NodeLost"
    NO_DOMAIN = "NoSuchDomain"
    NO_NODE = "NoSuitableNode"
    NO_ROOM = "NoRoom"
    UNSCHEDULABLE = "Unschedulable"
    IMAGE = "ImagePull"
    CONTAINER = "ContainerNotCreated"
    CRASH = "Crash"
    ENDED = "PodEnded"
    RECOVERY_LIMIT = "RecoveryLimitReached"
    RANK_FAILURE = "RankFailure"
    BELOW_MINIMUM = "ScaledBelowMinimum"
    PREEMPTING = "Preempting"
    ROOM_RESERVED = "RoomReserved"
    IN_LINE = "WaitingInLine"
    BACK_OFF = "RetryBackOff"
    OLD_PODS = "WaitingForOldPods"
    NOT_READY = "NotReady"
    PENDING = "WaitingForScheduler"
    STARTING = "Starting"
    ROLLOUT_HALTED = "RolloutHalted"
    PAUSED = "RolloutPaused"
    INCOMPLETE = "NotCreated"
    STALLED = "RolloutStalled"
    HALTED = "TerminationHalted"
    RATE_LIMITED = "TerminationRateLimited"
    COUNTDOWN = "TerminationCountdown"
    BASE_GANG = "WaitingForBaseGang"
    START_ORDER = "WaitingForClique"
    GATED = "WaitingForGang"
    BUDGET_SPENT = "DisruptionBudgetSpent"
    UPDATING = "RolloutInProgress"
    SCATTERED = "TopologyConstraintBroken"
    TOPOLOGY = "TopologyNotInForce"


class Cause(NamedTuple):
    reason: Reason
    message: str
    remedy: str
    group_by: str | None = None
    """Causes that agree in this and in their reason are shown as one. By default it is the message."""


class Link(NamedTuple):
    target: Object
    relation: str
    """The words that stand between the two objects' names, such as `starts after`."""


Findings = Iterator[Cause | Link]
