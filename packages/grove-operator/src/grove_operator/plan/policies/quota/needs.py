"""What a ResourceQuota charges for each new pod of a clique."""

from dataclasses import dataclass

from grove_api import kinds
from grove_operator.model.actions import Measure, Plan
from grove_operator.model.quota_queue import Measurement, QuotaQueue
from grove_operator.model.quotas import Amounts, exceeded, usage_of
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.children.pods import DesiredPods, first_manifest
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.replica import Replica

_MEASUREMENT_SECONDS = 60.0
"""LimitRanges and admission webhooks can change, so no pod is created on the strength of an older measurement."""


@dataclass(slots=True)
class CliqueNeed:
    """One clique, or one anchor's share of it."""

    clique: Clique
    pods: DesiredPods | None
    usage: Amounts
    """What each of its new pods is charged."""
    is_measured: bool = False
    """`usage` comes from a dry run, and not from the pod's spec."""
    is_current: bool = False
    allowed: int = 0
    """How many pods it may create now."""

    def waits_for_minimum(self, replica: Replica) -> bool:
        """Says whether the clique stays below its minimum even with the pods that it may create now."""
        return health_of(replica, self.clique).active + self.allowed < self.clique.needed


def need_of(
    plan: Plan,
    replica: Replica,
    queue: QuotaQueue,
    clique: Clique,
    gang: DesiredGang | None,
    pods: DesiredPods | None,
    now: float,
) -> CliqueNeed:
    """Finds what the clique's pods are charged, and has that measured if new ones are due."""
    first = next(iter(pods.new.values()), None) if pods else None
    kind = (
        clique.template.name,
        (first and first.template_hash) or (clique.live.template_hash if clique.live else ""),
    )
    found = queue.measurements.get(replica.pcs.name, {}).get(kind)
    is_current = found is not None and _is_current(found, queue, now)
    if gang and pods and first and not is_current:
        body = first_manifest(replica, gang, pods)
        cause = pods.create_cause._replace(reports_only_failure=True)
        plan.add(
            Measure(
                resource=kinds.POD,
                cause=cause,
                body=body,
                set_name=replica.pcs.name,
                kind=kind,
                at=now,
            )
        )
    if found:
        return CliqueNeed(clique, pods, found.amounts, is_measured=True, is_current=is_current)
    spec = clique.live.spec.get("podSpec") or {} if clique.live else clique.template.pod_spec
    return CliqueNeed(clique, pods, usage_of(spec, replica.cache.quotas_in(replica.pcs.namespace)))


def _is_current(measurement: Measurement, queue: QuotaQueue, now: float) -> bool:
    if measurement.is_complete:
        return now < measurement.at + _MEASUREMENT_SECONDS
    return bool(exceeded(measurement.amounts, queue.left))
