"""Whether the newest template could help an old pod that cannot be created or scheduled.

Only then is such a pod in the way of its update. Replacing it otherwise gains nothing, and spreads a broken template.
"""

from collections import Counter

from grove_api import kinds
from grove_operator.model.containers import containers_of
from grove_operator.model.quotas import Amounts, exceeded, usage_of
from grove_operator.model.template import CliqueTemplate
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import template_with_hash
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.runtime.json_types import Json

_NOT_READ_BY_SCHEDULERS = frozenset(
    ("image", "command", "args", "env", "envFrom", "startupProbe", "readinessProbe", "livenessProbe")
)
"""Fields of a container."""


def may_cost_less_quota(replica: Replica, clique: Clique, template_hash: str) -> bool:
    """Says whether a quota may charge the newest template less than that of this hash. True if that one is lost."""
    if not may_fit_elsewhere(replica, clique, template_hash):
        return False
    old, new = template_with_hash(replica, clique.template, template_hash), clique.template
    if old is None:
        return True
    if replica.cache.served.get(kinds.QUOTA):  # The operator is not allowed to watch quotas.
        return _resources(old) != _resources(new)
    quotas = replica.cache.quotas_in(replica.pcs.namespace)
    charge = usage_of(_pod_spec(old), quotas)
    if _resource_names(old) != _resource_names(new):
        # A request may have taken the place of a LimitRange's default.
        charge |= _measured(replica, old, template_hash)
    return bool(exceeded(charge, usage_of(_pod_spec(new), quotas)))


def may_fit_elsewhere(replica: Replica, clique: Clique, template_hash: str) -> bool:
    """Says whether a scheduler could tell the newest template from that of this hash. True if that one is lost."""

    def compute() -> bool:
        old = template_with_hash(replica, clique.template, template_hash)
        return old is None or _for_schedulers(old) != _for_schedulers(clique.template)

    return replica.memoized((may_fit_elsewhere, clique.template.name, template_hash), compute)


def member_may_fit_elsewhere(replica: Replica, member: Clique) -> bool:
    """Says the same of a group's member, whose size and fellow members count too."""
    return member.live is not None and (
        member.has_old_members
        or applied_size(member.live) not in (None, member.template.replicas)
        or may_fit_elsewhere(replica, member, member.live.template_hash)
    )


def _for_schedulers(template: CliqueTemplate) -> tuple[object, ...]:
    containers = {
        kind: [
            {key: value for key, value in each.items() if key not in _NOT_READ_BY_SCHEDULERS}
            for each in template.pod_spec.get(kind) or ()
        ]
        for kind in ("containers", "initContainers")
    }
    return template.labels, template.annotations, template.volume_claims, _pod_spec(template) | containers


def _pod_spec(template: CliqueTemplate) -> Json:
    priority = template.pod_spec.get("priorityClassName") or template.priority_class_name
    return template.pod_spec | ({"priorityClassName": priority} if priority else {})


def _resources(template: CliqueTemplate) -> list[Json]:
    return [each.get("resources") or {} for each in containers_of(template.pod_spec)]


def _resource_names(template: CliqueTemplate) -> list[set[str]]:
    return [{*(each.get("requests") or ()), *(each.get("limits") or ())} for each in _resources(template)]


def _measured(replica: Replica, template: CliqueTemplate, template_hash: str) -> Amounts:
    """Returns what a dry run has found that a pod of this hash is charged, or nothing if there was none."""
    queue = replica.state.quota_queues.get(replica.pcs.namespace)
    found = (
        queue.measurements.get(replica.pcs.name, {}).get((template.name, template_hash)) if queue else None
    )
    return found.amounts if found else Counter()
