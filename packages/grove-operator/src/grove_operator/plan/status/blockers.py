"""What keeps a clique from being available. Its status shows the first blocker, and `grove why` shows them all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grove_api import kinds, names
from grove_operator.model.statuses import LastError
from grove_operator.plan.children import gates
from grove_operator.plan.children.claims import missing_claim
from grove_operator.plan.children.pod_manifest import NO_WAITER_IMAGE, why_unbuildable
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import Health, health_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import scheduling_wait

SCALED_BELOW_MINIMUM = "it was scaled below minAvailable: scale it up, or to 0"


class Blocker(NamedTuple):
    reason: str
    """One CamelCase word for the kind of blocker, as in a condition."""
    kind: str
    name: str
    """With `kind`, the object that is in the way or is waited for."""
    message: str
    """The words that the status shows."""
    remedy: str = ""
    """What a user can do about it. Empty if the message already says so."""


def blockers_of_clique(
    replica: Replica, gang: Gang | None, clique: Clique, errors: Sequence[LastError], now: float
) -> Iterator[Blocker]:
    """Yields the clique's blockers, the most direct first. `errors` are its `lastErrors`."""
    health = health_of(replica, clique)
    if 0 < clique.size < clique.template.min_available:
        yield Blocker("ScaledBelowMinAvailable", kinds.CLIQUE.kind, clique.name, SCALED_BELOW_MINIMUM)
    for error in errors:
        yield Blocker(error.code, kinds.CLIQUE.kind, clique.name, error.description)
    if health.problem:
        yield Blocker("PodNotReady", kinds.CLIQUE.kind, clique.name, health.problem)
    if clique.live and health.active < clique.size:
        if lack := why_unbuildable(replica, clique.live):
            remedy = "" if lack == NO_WAITER_IMAGE else "check that kube-controller-manager is running"
            yield Blocker(
                "WaiterNotReady", kinds.SECRET.kind, names.token_secret(replica.pcs.name), lack, remedy
            )
        if claim := missing_claim(replica, clique, health.active):
            message, remedy = (
                f"its pods wait for the ResourceClaim {claim}",
                "see the set's status.lastErrors",
            )
            yield Blocker("ClaimMissing", kinds.CLAIM.kind, claim, message, remedy)
    yield from _scheduling_blockers(replica, gang, clique, health, now)


def _scheduling_blockers(
    replica: Replica, gang: Gang | None, clique: Clique, health: Health, now: float
) -> Iterator[Blocker]:
    if health.with_our_gate and (old_pods := gates.predecessors(replica, clique, now)):
        name = min(pod.name for pod in old_pods)
        message = f"its pods wait until those that they replace, such as {name}, are gone"
        yield Blocker(
            "OldPodsTerminating", kinds.POD.kind, name, message, "wait for their grace period to end"
        )
    if health.scheduled < health.active + health.surge and (wait := scheduling_wait(replica, clique.gang)):
        yield Blocker(wait.reason, kinds.GANG.kind, clique.gang, f"its gang {wait.message}")
    if health.with_our_gate and gang and (anchor := gates.awaited_anchor(replica, gang)):
        kind = "base gang" if replica.assignment.is_default else "gang"
        message = f"its pods wait until the {kind} {anchor} is scheduled"
        yield Blocker(
            "AnchorGangNotScheduled", kinds.GANG.kind, anchor, message, f"find out what holds up {anchor}"
        )
