"""A node for every pod of a request, or the reason why there is none.

A placement is always valid. The converse is bin packing, so a fit may be missed. The answer is exact

- at any size, when all pods are alike and no part requires a narrower domain than the request as a whole;
- at any size, when counting rules a fit out: too little of a resource, or too few places for one kind of pod;
- for up to 32 pods, when trying every way takes at most 3,000 choices, as it does for 5 pods on 4 nodes.

That leaves a miss possible where unlike pods, or parts with domains of their own, compete for nearly all that
is free, the case is larger than the above, and neither greedy order works: largest first, or choosiest first.

Spread constraints and anti-affinity beyond one host count as unlike pods. Device claims are not looked at, nor are
terms that select namespaces by label. Each node counts as a host of its own.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit_errors import FitError, FitErrorKind, explain
from grove_operator.scheduling.groups import Group, PodBatch, Problem
from grove_operator.scheduling.inter_pod import InterPodRules
from grove_operator.scheduling.node_filters import failed_filter, has_room
from grove_operator.scheduling.pod_info import PodInfo
from grove_operator.scheduling.requests import PodClasses, Request
from grove_operator.scheduling.search import Search

__all__ = [
    "AssumedPod",
    "FitError",
    "FitErrorKind",
    "Placement",
    "find",
    "fits_at",
    "meets_own_affinity",
    "place",
]


@dataclass(frozen=True)
class AssumedPod:
    info: PodInfo
    node: str
    required: Mapping[str, str] = field(default_factory=dict)
    """The labels of the domains that the pod must stay in."""


@dataclass(frozen=True)
class Placement:
    pods: list[AssumedPod]
    """In the order of the tree: a branch's own pods, then those of its parts."""


def place(
    cluster: ClusterSnapshot,
    request: Request,
    *,
    avoid: Collection[str] = (),
    prefer: Mapping[str, str] | None = None,
) -> Placement | FitError:
    """Returns a placement as `find` does, or else why there is none. The explanation costs more than the search."""
    return find(cluster, request, avoid=avoid, prefer=prefer) or explain(Problem(cluster, request))


def find(
    cluster: ClusterSnapshot,
    request: Request,
    *,
    avoid: Collection[str] = (),
    prefer: Mapping[str, str] | None = None,
) -> Placement | None:
    """Returns a node for every pod of the request, and leaves `cluster` as it was.

    The nodes in `avoid`, and the domains around them, are tried last. `prefer` has, by a pod's name, the node that is
    tried first for it.
    """
    problem = Problem(cluster, request)
    if not problem.root.demand(False):
        return Placement([])
    attempts = [(True, prefer)] * bool(avoid) + [(False, prefer)] + [(False, None)] * bool(prefer)
    for strictly, preferred in attempts:
        search = Search(problem, avoid, preferred, strictly=strictly)
        with cluster.trial():
            fits = search.settle(problem.root, top=True)
        if fits:
            nodes: dict[PodBatch, list[str]] = {}
            for run, name in search.taken:
                nodes.setdefault(run, []).append(name)
            return Placement(list(_assumed(problem, problem.root, nodes, 0)))
    return None


def fits_at(cluster: ClusterSnapshot, pods: Sequence[AssumedPod]) -> bool:
    """Says whether these pods fit on these very nodes. Spread is left out, since it depends on their order."""
    kinds = PodClasses(Request(tuple(each.info for each in pods)), cluster)
    all_kinds = {kinds.of(each.info) for each in pods}
    rules = {kind: InterPodRules(cluster, kind, all_kinds) for kind in all_kinds}
    with cluster.trial():
        for each in pods:
            kind, node, node_info = (
                kinds.of(each.info),
                cluster.nodes.get(each.node),
                cluster.node_info(each.node),
            )
            if (
                node is None
                or not has_room(kind.constraints, node, node_info)
                or failed_filter(kind, node, node_info)
            ):
                return False
            if rules[kind].has_filters and not rules[kind].filter(with_spread=False)(node):
                return False
            if each is not pods[-1]:
                cluster.add_pod(object(), each.node, each.info)
    return True


def meets_own_affinity(cluster: ClusterSnapshot, pods: Sequence[AssumedPod]) -> bool:
    """Says whether pods that require affinity to each other share a domain. The search only prefers that."""
    for term in {term for each in pods for term in each.info.constraints.affinity}:
        selected = [each for each in pods if term.selects(each.info.namespace, each.info.labels)]
        concerned = (*selected, *(each for each in pods if term in each.info.constraints.affinity))
        if (
            selected
            and len({cluster.nodes[each.node].labels.get(term.topology_key) for each in concerned}) > 1
        ):
            return False
    return True


def _assumed(
    problem: Problem, group: Group, nodes: Mapping[PodBatch, list[str]], required: int
) -> Iterator[AssumedPod]:
    around, keys = problem.topology.around, problem.topology.keys
    required = max(required, group.required)
    names = {run.kind: iter(nodes[run]) for run in group.runs if not run.later}
    for pod in group.request.pods:
        name = next(names[problem.kinds.of(pod)])
        yield AssumedPod(pod, name, dict(zip(keys, around[name][required], strict=False)))
    for part in group.parts:
        if part.demand(False):
            yield from _assumed(problem, part, nodes, required)
