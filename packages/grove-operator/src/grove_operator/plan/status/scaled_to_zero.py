"""Tells when a set runs no model because it is scaled to 0. Such a set is still available, as nothing has failed."""

from grove_operator.model.containers import containers_of, uses_accelerator
from grove_operator.model.shape import Role
from grove_operator.model.template import CliqueTemplate, Template
from grove_operator.plan.layout.replica import Replica


def models_of(template: Template) -> set[Role]:
    """Returns the roles that run a model: those with GPUs, or else the groups, or else all.

    The others, such as a router, have nothing to answer with while every model is at 0.
    """
    groups = template.groups.values()
    with_gpus = {group.role for group in groups if any(map(_asks_for_gpus, group.cliques))}
    with_gpus |= {clique.role for clique in template.standalones if _asks_for_gpus(clique)}
    return with_gpus or {group.role for group in groups} or {clique.role for clique in template.standalones}


def is_scaled_to_zero(replica: Replica) -> bool:
    """Says whether every model of a set replica is scaled to 0. A suspension or a limit is not a scale."""
    components = replica.components()
    if replica.pcs.is_suspended or all(each.size for each in components):
        return False
    models = models_of(replica.template)
    return not any(
        each.size or each.limit_error for each in components if each.role in models or each.is_removed
    )


def _asks_for_gpus(clique: CliqueTemplate) -> bool:
    spec = clique.pod_spec
    return bool(spec.get("resourceClaims")) or any(map(uses_accelerator, containers_of(spec)))
