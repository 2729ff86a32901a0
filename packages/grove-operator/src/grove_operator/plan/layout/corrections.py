"""Whether the newest template could help an old pod that cannot be created or scheduled.

Only then is such a pod in the way of its update. Replacing it otherwise gains nothing, and spreads a broken template.
"""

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


def may_fit_elsewhere(replica: Replica, clique: Clique, template_hash: str) -> bool:
    """Says whether a scheduler or a quota could tell the newest template from that of this hash.

    It could if the template of this hash is no longer stored.
    """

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
