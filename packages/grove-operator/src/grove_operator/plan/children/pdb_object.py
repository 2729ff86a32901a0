"""Writes the PodDisruptionBudget objects that `disruption.pdb` describes, and the pod labels that they select by."""

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Delete, Patch, Plan
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.disruption.pdb import (
    PDB_ERROR,
    budget_labels,
    budget_name,
    desired_budget,
    is_in_force,
    is_observed,
    live_budget,
)
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.replica import Replica


def plan_budgets(plan: Plan, replica: Replica) -> None:
    """Converges one PDB for each component with a `disruptionBudget`, and deletes the replica's other PDBs."""
    cause = Cause(replica.pcs, PDB_ERROR)
    budgeted = {
        budget_name(replica, each): each
        for each in replica.components()
        if each.template.disruption_budget is not None
    }
    for name, component in budgeted.items():
        budget, live = desired_budget(replica, component), live_budget(replica, component)
        # A PDB refuses every eviction from a change until the disruption controller has seen it. A group's changes
        # often, so each change waits for the one before.
        if not (isinstance(component, Group) and live and not is_observed(live)):
            desired = DesiredObject(
                resource=kinds.PDB,
                name=name,
                labels=budget_labels(replica, component),
                spec=budget.spec,
                strips_label=nothing,
            )
            plan.add(converge(replica.snapshot, desired, cause))
        for clique, pod in budget.mislabelled:
            # A pod joins the PDB again only once the PDB's `minAvailable` expects it.
            if not pod.is_uncounted or is_in_force(replica, component):
                body = {"metadata": {"labels": {labels.UNCOUNTED: None if pod.is_uncounted else "true"}}}
                plan.add(
                    Patch(resource=kinds.POD, cause=Cause(clique, "ERR_LABEL_POD"), record=pod, body=body)
                )
    for live in replica.cache.pdbs.children(replica.pcs, replica.index):
        if live.name not in budgeted:
            plan.add(Delete(resource=kinds.PDB, cause=cause, record=live))
