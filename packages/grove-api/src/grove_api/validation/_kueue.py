"""The rules of Kueue, which refuse what its Workloads cannot express."""

from collections.abc import Sequence

from grove_api import labels
from grove_api.configuration import KUEUE
from grove_api.validation._findings import FORBIDDEN, INVALID, REQUIRED, Finding, Findings, warning
from grove_api.validation._metadata import SUBDOMAIN_SYNTAX, is_subdomain
from grove_api.validation._node import quote
from grove_api.validation._topology import Constraint
from grove_api.validation._workload import Clique, Context, Workload

_PREFIX = "kueue.x-k8s.io/"
_MOST_POD_SETS = 18


def check(workload: Workload, context: Context) -> Findings:
    stored = context.stored
    if (
        stored
        and not _queue(stored)
        and all(c.pod_spec["schedulerName"].text != KUEUE for c in stored.cliques)
    ):
        return  # It is from before Kueue became the default, and stays outside Kueue.
    yield from _check_queue(workload, stored)
    yield from _check_cliques(workload, stored)
    yield from _check_pod_sets(workload)
    yield from _check_constraints(workload)


def _queue(workload: Workload) -> str:
    return workload.metadata["labels"][labels.QUEUE_NAME].text


def _check_queue(workload: Workload, stored: Workload | None) -> Findings:
    at, name = workload.metadata["labels"][labels.QUEUE_NAME], _queue(workload)
    if stored and _queue(stored) not in ("", name):
        detail = f"field is immutable: keep {quote(_queue(stored))}, or create another set in the other queue"
        yield Finding(at, INVALID, detail)
    elif not name:
        yield Finding(at, REQUIRED, "under Kueue, this label must name a LocalQueue of the set's namespace")
    elif not is_subdomain(name):
        yield Finding(at, INVALID, f"a queue's name {SUBDOMAIN_SYNTAX}")


def _check_cliques(workload: Workload, stored: Workload | None) -> Findings:
    """Refuse Kueue's own labels and annotations on a clique, where they would have no effect or contradict Grove's."""
    for clique in workload.cliques:
        before = stored.clique_named.get(clique.name) if stored else None
        for side in ("labels", "annotations"):
            for at in clique.node[side].fields:
                key = str(at.step)
                is_same = before is not None and before.node[side][key].value == at.value
                if (
                    key.startswith(_PREFIX)
                    and not is_same
                    and (key, at.text) != (labels.QUEUE_NAME, _queue(workload))
                ):
                    detail = (
                        "Grove writes Kueue's labels and annotations on the pods: name the queue and the priority "
                        "class in the set's labels, and ask for a topology in topologyConstraint"
                    )
                    yield Finding(at, FORBIDDEN, detail)


def _check_pod_sets(workload: Workload) -> Findings:
    in_groups = (len(group.members) * (group.min_available.count or 1) for group in workload.groups)
    if (count := len(workload.standalones) + sum(in_groups)) > _MOST_POD_SETS:
        detail = (
            f"Kueue admits at most {_MOST_POD_SETS} PodCliques together, and the base gang has {count}: "
            "lower a group's minAvailable, or use fewer cliques"
        )
        yield Finding(workload.template["cliques"], INVALID, detail)


def _check_constraints(workload: Workload) -> Findings:
    of_set = Constraint(workload.template)
    if of_set.required.text and workload.groups:
        detail = "Kueue cannot keep several gangs in one domain: put the constraint on each group and clique instead"
        yield Finding(of_set.required, INVALID, detail)
    else:
        yield from _check_together(of_set, workload.standalones)
    for group in workload.groups:
        yield from _check_together(Constraint(group.node), group.members)
    for constraint in (of_set, *(Constraint(part.node) for part in workload.parts)):
        if constraint.required.text and constraint.preferred.text:
            yield warning(constraint.preferred, "Kueue takes one level, so it is given only the required one")


def _check_together(constraint: Constraint, cliques: Sequence[Clique]) -> Findings:
    """Check a constraint that has to keep these cliques in one domain."""
    if not constraint.required.text or len(cliques) < 2:
        return
    if len(cliques) > 2 or all(
        (each.scaling["maxReplicas"].count or each.replicas.count or 1) > 1 for each in cliques
    ):
        detail = (
            "Kueue can keep only two cliques in one domain, a leader of one pod and its workers: "
            "put the constraint on each clique, or make it preferred"
        )
        yield Finding(constraint.required, INVALID, detail)
        return
    for own in (Constraint(clique.node).required for clique in cliques):
        if own.text not in ("", constraint.required.text):
            detail = (
                "Kueue packs a leader and its workers at one level: remove this, or the constraint around it"
            )
            yield Finding(own, INVALID, detail)
