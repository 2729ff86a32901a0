"""Disruption budgets and the recovery of groups."""

from grove_api.validation._counts import at_least, out_of_range
from grove_api.validation._findings import FORBIDDEN, NOT_FOUND, Finding, Findings, warning
from grove_api.validation._workload import Clique, Context, Part, Workload


def check_disruption_budgets(workload: Workload, context: Context) -> Findings:
    for part in workload.parts:
        budget = part.node["disruptionBudget"]
        if budget.present and isinstance(part, Clique) and part.group:
            yield Finding(budget, FORBIDDEN, f"a member is down with its group: set this on {part.group}")
        else:
            yield from _check_budget(part, is_coherent=workload.is_coherent)


def check_recovery(workload: Workload, context: Context) -> Findings:
    for group in workload.groups:
        recovery = group.node["recovery"]
        yield from at_least(recovery["limit"], 0)
        for field in recovery["limit"], recovery["containers"]:
            if field.present and recovery["policy"].text != "RecreateReplica":
                yield warning(field, "has no effect: remove this, or set policy to RecreateReplica")
        names = sorted(
            {container["name"].text for member in group.members for container in member.containers}
        )
        for entry in recovery["containers"].entries:
            if names and entry.text not in names:
                yield Finding(
                    entry,
                    NOT_FOUND,
                    f"no member of {group} has this container: use one of {', '.join(names)}",
                )


def _check_budget(part: Part, *, is_coherent: bool) -> Findings:
    most = part.node["disruptionBudget"]["maxUnavailable"]
    if most.count is None:
        return
    step, update_budget = (
        part.min_available.count or 1,
        part.node["rollingUpdate"]["maxUnavailable"].count or 0,
    )
    if most.count < 0:
        yield from at_least(most, 0)
    elif most.count == 0:
        yield warning(most, "0 refuses every eviction, so no node with one of these pods can be drained")
    elif is_coherent and most.count < step:
        detail = (
            f"must be 0 or at least minAvailable ({step}), which each step of a Coherent update replaces at "
            "once: raise it, or use RollingRecreate"
        )
        yield out_of_range(most, "minAvailable", step - most.count, detail)
    elif most.count < update_budget:
        yield warning(
            most,
            f"is below rollingUpdate.maxUnavailable ({update_budget}), and updates keep to the lower one",
        )
