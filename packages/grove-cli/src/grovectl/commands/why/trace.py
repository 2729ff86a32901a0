"""The walk from an object to its causes: down through its parts, and on to whatever they wait for."""

from collections import deque
from dataclasses import dataclass, field

from grovectl import workload
from grovectl.commands.why import blockers, dependencies, domains, kueue, operator, pods, queues, statuses
from grovectl.commands.why.causes import HAS, Cause, Link, Reason
from grovectl.commands.why.consequences import Consequences
from grovectl.commands.why.context import CheckContext, status_of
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
    dependencies.check_lost_node,
    blockers.check_start_order,
    statuses.check_update,
    blockers.check_recreation,
    dependencies.check_other_ranks,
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
    """Return the causes, the root cause first, without what merely follows from them. There are none if all is well."""
    found: dict[str, tuple[Object, list[Cause | Link]]] = {}
    chains: dict[str, list[Link]] = {short_title(ctx.subject): []}
    queue = deque([ctx.subject])
    while queue:
        obj = queue.popleft()
        title, findings = short_title(obj), _check(ctx, obj)
        found[title] = obj, findings
        for link in findings:
            if isinstance(link, Link) and (target := short_title(link.target)) not in chains:
                chains[target] = [*chains[title], link]
                queue.append(link.target)

    consequences = Consequences(found)
    grouped: dict[tuple[Reason, str], Explanation] = {}
    for title, (obj, findings) in found.items():
        for cause in findings:
            if isinstance(cause, Cause) and not consequences.follows(title, cause):
                key = cause.reason, cause.message if cause.group_by is None else cause.group_by
                grouped.setdefault(key, Explanation(cause, chains[title])).objects[title] = obj
    return sorted(grouped.values(), key=_order)


def _order(explanation: Explanation) -> tuple[int, bool, int]:
    """Sort by rank, and then by reach. A rank that runs out of memory goes before the many that then exit."""
    first = next(iter(explanation.objects.values()))
    states = (
        container.get(state, {}).get("terminated", {}).get("reason")
        for container in status_of(first).get("containerStatuses", ())
        for state in ("state", "lastState")
    )
    is_out_of_memory = explanation.cause.reason is Reason.CRASH and "OOMKilled" in states
    return _RANK[explanation.cause.reason], not is_out_of_memory, -len(explanation.objects)


def _check(ctx: CheckContext, obj: Object) -> list[Cause | Link]:
    if ctx.pcs and workload.is_suspended(ctx.pcs):
        found = [finding for check in _CHECKS_WHILE_SUSPENDED for finding in check(ctx, obj)]
    else:
        found = [finding for check in _CHECKS for finding in check(ctx, obj)]
        if not terminating(obj) and not any(isinstance(finding, Cause) for finding in found):
            found += [finding for check in _FALLBACK_CHECKS for finding in check(ctx, obj)]
    return found + [Link(part, HAS) for part in ctx.parts(obj)]
