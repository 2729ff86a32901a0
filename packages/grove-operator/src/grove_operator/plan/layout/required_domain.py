"""The topology domain that a new pod has to be placed in under KAI or Kueue, because its gang runs there.

KAI looks for running pods only in the subgroups that it is placing. So by itself it would put the replacement of a
one-pod leader into any rack. Kueue knows only the pods of one Workload.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from grove_operator.backends.protocol import Backend
from grove_operator.model.records import Pod
from grove_operator.model.template import Pack
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import summarise_pods
from grove_operator.plan.layout.misplaced import domain_of, knows_nodes, target_domains
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def required_domain(replica: Replica, gang: Gang, backend: Backend, clique: Clique) -> dict[str, str]:
    """Returns the node labels of the narrowest domain that the clique's new pods must be in. Empty if any will do."""
    found: dict[str, str] = {}
    if not (backend.topologies and topology.required_domains(replica, gang) and knows_nodes(replica)):
        return found
    levels, targets = topology.levels_of(replica, gang), target_domains(replica)
    for name, pack, cliques in _scopes(
        replica, replica.standalones() if backend.quota else gang.cliques, clique
    ):
        if pack is None or pack.required not in levels:
            continue
        keys = tuple(levels.values())[: list(levels).index(pack.required) + 1]
        nodes = {node for each in cliques for node in summarise_pods(replica, each, _nodes)}
        domains = (
            {targets[name]}
            if name in targets
            else {domain_of(replica, node, keys) for node in nodes} - {None}
        )
        if len(domains) == 1 and (domain := domains.pop()):
            narrower = dict(zip(keys, domain.split("/"), strict=False))
            found = narrower if found.items() <= narrower.items() else found
    return found


def annotation_of(domain: Mapping[str, str]) -> str:
    return ",".join(map("=".join, domain.items()))


def is_tied_to_old_domain(replica: Replica, gang: Gang, backend: Backend, clique: Clique, pod: Pod) -> bool:
    """Says whether an unscheduled pod's affinity names a domain in which the rest of its gang no longer runs."""
    if not (pod.required_domain and knows_nodes(replica)):
        return False
    wanted = annotation_of(required_domain(replica, gang, backend, clique))
    return not set(pod.required_domain.split(",")) <= set(wanted.split(","))


def within(spec: Json, domain: Mapping[str, str]) -> Json:
    """Returns a pod spec whose required node affinity also asks for these node labels."""
    affinity = spec.get("affinity") or {}
    of_nodes = affinity.get("nodeAffinity") or {}
    more = [{"key": key, "operator": "In", "values": [value]} for key, value in domain.items()]
    terms = [
        # An empty term selects no node, so adding to it would widen the affinity.
        term | {"matchExpressions": [*(term.get("matchExpressions") or ()), *more]}
        if any(term.values())
        else term
        for term in (of_nodes.get(_REQUIRED) or {}).get("nodeSelectorTerms") or ()
    ]
    required = {"nodeSelectorTerms": terms or [{"matchExpressions": more}]}
    return spec | {"affinity": affinity | {"nodeAffinity": of_nodes | {_REQUIRED: required}}}


def _scopes(
    replica: Replica, of_set: Sequence[Clique], clique: Clique
) -> Iterator[tuple[str, Pack | None, Sequence[Clique]]]:
    """Yields each constraint on the clique, the outermost first, with its name in `targetDomains` and what it packs."""
    yield replica.base_name, replica.template.pack, of_set
    if clique.group:
        yield "", clique.group.template.pack, replica.members(clique.group, clique.group_replica)
    yield clique.name, clique.template.pack, [clique.whole or clique]


def _nodes(pods: Collection[Pod]) -> frozenset[str]:
    return frozenset(pod.node for pod in pods if pod.active and pod.node)
