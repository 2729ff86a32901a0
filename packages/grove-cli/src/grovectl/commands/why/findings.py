"""What a look at one object can find."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from grovectl.commands.why.things import Thing


class Reason(Enum):
    """The deepest first: each can bring about those after it. The values are public."""

    NO_OPERATOR = "NoOperator"
    SUSPENDED = "Suspended"
    TERMINATING = "Terminating"
    QUOTA = "QuotaExceeded"
    REFUSED = "AdmissionRefused"
    QUEUE = "QueueUnavailable"
    CLAIM_TEMPLATE = "MissingClaimTemplate"
    ERROR = "OperatorError"
    CLAIM = "MissingClaim"
    FOREIGN_GATE = "SchedulingGate"
    NO_DOMAIN = "NoSuchDomain"
    NO_NODE = "NoSuitableNode"
    NO_ROOM = "NoRoom"
    UNSCHEDULABLE = "Unschedulable"
    NODE_LOST = "NodeLost"
    IMAGE = "ImagePull"
    CONTAINER = "ContainerNotCreated"
    CRASH = "Crash"
    ENDED = "PodEnded"
    RECOVERY_LIMIT = "RecoveryLimitReached"
    RANK_FAILURE = "RankFailure"
    BELOW_MINIMUM = "ScaledBelowMinimum"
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
    TOPOLOGY = "TopologyNotInForce"


class Cause(NamedTuple):
    reason: Reason
    message: str
    remedy: str
    likeness: str | None = None
    """Causes of one reason and likeness are shown as one. By default it is the message."""


class Lead(NamedTuple):
    """Another object that has to be looked at."""

    target: Thing
    relation: str
    """Reads between the two objects' names."""


Findings = Iterator[Cause | Lead]
