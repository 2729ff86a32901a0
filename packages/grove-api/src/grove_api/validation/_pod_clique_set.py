"""The validation of a PodCliqueSet: which rules run when."""

from itertools import chain
from typing import Any

from grove_api.configuration import OperatorConfiguration
from grove_api.defaults import default_pod_clique_set
from grove_api.models import PodCliqueSet
from grove_api.validation._backends import backend_of, check_backend, check_scheduler
from grove_api.validation._claims import check_claim_names_at_scale, check_claims
from grove_api.validation._counts import check_counts, check_rolling_updates
from grove_api.validation._disruptions import check_disruption_budgets, check_recovery
from grove_api.validation._facts import NO_FACTS, Facts, Needs
from grove_api.validation._findings import Finding, Findings, verdict, warning, without_inherited
from grove_api.validation._immutable import check_immutable
from grove_api.validation._integers import check_integers
from grove_api.validation._limits import check_entry_counts, check_limits
from grove_api.validation._mnnvl import check_compute_domains, check_mnnvl_changes, check_mnnvl_groups
from grove_api.validation._names import check_coherent_gang_names, check_names, check_names_at_scale
from grove_api.validation._own_namespace import check_own_namespace
from grove_api.validation._pod_mistakes import check_pod_mistakes
from grove_api.validation._pods import check_labels_and_annotations, check_pod_specs
from grove_api.validation._shape import with_shape
from grove_api.validation._structure import check_start_order, check_structure
from grove_api.validation._template_access import check_template_access, needed_templates
from grove_api.validation._topology import check_topology, needed_binding
from grove_api.validation._verdict import Problem, Verdict
from grove_api.validation._volumes import check_volume_claims
from grove_api.validation._workload import Context, Workload

# On an update, these rules also run on the stored object, and a fault that it already has is allowed.
_RULES = (
    check_names,
    check_structure,
    check_start_order,
    check_claims,
    check_mnnvl_groups,
    check_scheduler,
    check_counts,
    check_rolling_updates,
    check_disruption_budgets,
    check_recovery,
    check_limits,
    check_names_at_scale,
    check_coherent_gang_names,
    check_claim_names_at_scale,
    check_compute_domains,
    check_labels_and_annotations,
    check_pod_specs,
    check_volume_claims,
    check_integers,
    check_topology,
    check_backend,
    check_own_namespace,
    check_template_access,
)
_ON_UPDATE = (check_immutable, check_mnnvl_changes)


def validate_pod_clique_set(
    manifest: Any, *, stored: Any = None, facts: Facts = NO_FACTS, strict_pods: bool = False
) -> Verdict:
    """Judge a defaulted manifest: as a new set, or as an update of `stored`.

    An update is never refused for a fault that `stored` has too. The schema of the pod specs is not checked.
    What `find_pod_mistakes` finds is a warning, or with `strict_pods` an error.
    """
    if too_many := list(check_entry_counts(manifest, stored, facts)):
        return verdict(too_many)
    workload = Workload(manifest)
    mistakes = _pod_mistakes(workload, stored, strict=strict_pods)
    if stored is None:
        return verdict(chain(_judge(workload, Context(facts, None)), mistakes))
    found = _judge_update(workload, Workload(stored), facts)
    if any(finding.is_error for finding in found):
        # A set stored without admission lacks the defaults, and filling them in is no change.
        completed = default_pod_clique_set(stored, stored=stored)
        found = _judge_update(workload, Workload(completed), facts)
    return verdict(chain(found, mistakes))


def find_pod_mistakes(manifest: Any, *, stored: Any = None) -> list[Problem]:
    """Return the mistakes for which the API server would refuse the set's pods, but for those that `stored` has."""
    return verdict(_pod_mistakes(Workload(manifest), stored, strict=True)).errors


def needed_facts(manifest: Any, *, stored: Any = None, config: OperatorConfiguration | None) -> Needs:
    """Return the objects that `validate_pod_clique_set` will look for among its facts."""
    facts = Facts(config=config)
    if any(check_entry_counts(manifest, stored, facts)):
        return Needs()
    workload, context = Workload(manifest), Context(facts, None if stored is None else Workload(stored))
    backend, binding = backend_of(workload, context), needed_binding(workload, context)
    queue = backend.needed_queue(workload, context) if backend and backend.needed_queue else None
    return Needs(
        bindings=(binding,) if binding else (),
        queues=(queue,) if queue else (),
        templates=needed_templates(workload, context),
    )


def _pod_mistakes(workload: Workload, stored: Any, *, strict: bool) -> Findings:
    """Yield the new mistakes in the pod specs as errors if `strict`, and all others as warnings."""
    found = list(check_pod_mistakes(workload))
    new = without_inherited(found, check_pod_mistakes(Workload(stored))) if strict else []
    errors = set(map(id, new))
    for each in found:
        yield (
            each if id(each) in errors else warning(each.at, f"Kubernetes refuses such a pod: {each.detail}")
        )


def _judge(workload: Workload, context: Context) -> Findings:
    found = chain.from_iterable(rule(workload, context) for rule in _RULES)
    return with_shape(workload.root, PodCliqueSet, found)


def _judge_update(workload: Workload, stored: Workload, facts: Facts) -> list[Finding]:
    context = Context(facts, stored)
    changes = [finding for rule in _ON_UPDATE for finding in rule(workload, stored)]
    return changes + without_inherited(list(_judge(workload, context)), _judge(stored, context))
