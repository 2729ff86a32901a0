"""The walk from an object to its causes: down through its parts, and on to whatever they wait for."""

from collections import deque
from dataclasses import dataclass, field

from grovectl import workload
from grovectl.commands.why import blockers, dependencies, domains, kueue, operator, pods, queues, statuses
from grovectl.commands.why.causes import Cause, Link, Reason
from grovectl.commands.why.context import CheckContext
from grovectl.names import short_title
from grovectl.objects import Object, terminating

_CHECKS = (
    operator.check_running,
    statuses.check_deletion,
    statuses.check_errors,
    queues.check_queue,
    kueue.check_admission,
    dependencies.check_claims,
    pods.check_foreign_gates,
    blockers.check_scheduling,
    pods.check_containers,
    blockers.check_start_order,
    statuses.check_update,
    blockers.check_recreation,
    blockers.check_disruption_budget,
    statuses.check_topology,
    domains.check_domains,
)
"""Each check is run on every object on the way. A new kind of cause also needs its rank in `Reason`."""

_CHECKS_WHILE_SUSPENDED = (
    operator.check_running,
    statuses.check_suspension,
    statuses.check_deletion,
    statuses.check_errors,
)
"""A suspended set is meant to lack its pods, so only these checks apply to it."""

_FALLBACK_CHECKS = (pods.check_progress, blockers.check_size)
"""These say where an object stands when no other check has found a cause, so that it is not taken for healthy."""

_RANK = {reason: place for place, reason in enumerate(Reason)}


@dataclass
class Explanation:
    """Several alike causes as one, in the words and with the chain of the one nearest to the subject."""

    cause: Cause
    chain: list[Link]
    """The way from the subject, which is left out, to the first of the `objects`."""
    objects: dict[str, Object] = field(default_factory=dict)
    """By their short titles."""


def explain(ctx: CheckContext) -> list[Explanation]:
    """Return the causes, the root cause first. There are none if all is well."""
    grouped: dict[tuple[Reason, str], Explanation] = {}
    chains: dict[str, list[Link]] = {short_title(ctx.subject): []}
    queue = deque([ctx.subject])
    while queue:
        obj = queue.popleft()
        title = short_title(obj)
        for finding in _check(ctx, obj):
            if isinstance(finding, Cause):
                key = finding.reason, finding.message if finding.group_by is None else finding.group_by
                grouped.setdefault(key, Explanation(finding, chains[title])).objects[title] = obj
            elif (target := short_title(finding.target)) not in chains:
                chains[target] = [*chains[title], finding]
                queue.append(finding.target)
    return sorted(grouped.values(), key=lambda each: (_RANK[each.cause.reason], -len(each.objects)))


def _check(ctx: CheckContext, obj: Object) -> list[Cause | Link]:
    if ctx.pcs and workload.is_suspended(ctx.pcs):
        found = [finding for check in _CHECKS_WHILE_SUSPENDED for finding in check(ctx, obj)]
    else:
        found = [finding for check in _CHECKS for finding in check(ctx, obj)]
        if not terminating(obj) and not any(isinstance(finding, Cause) for finding in found):
            found += [finding for check in _FALLBACK_CHECKS for finding in check(ctx, obj)]
    return found + [Link(part, "has") for part in ctx.parts(obj)]
