"""A node for every pod of a request, or the reason why there is none.

A placement is always valid. The converse is bin packing, so a fit may be missed. The answer is exact

- at any size, when all pods are alike and no part requires a narrower domain than the request as a whole;
- at any size, when counting rules a fit out: too little of a resource, or too few places for one kind of pod;
- for up to 32 pods, when trying every way takes at most 3,000 choices, as it does for 5 pods on 4 nodes.

That leaves a miss possible where unlike pods, or parts with domains of their own, compete for nearly all that
is free, the case is larger than the above, and neither greedy order works: largest first, or choosiest first.

What `Constraints.unmodelled` names is not looked at, nor is an occupant's anti-affinity that reaches beyond its host
or selects namespaces by label. Each node counts as a host of its own.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit_errors import FitError, FitErrorKind, explain
from grove_operator.scheduling.groups import Group, Problem, Run
from grove_operator.scheduling.pod_info import PodInfo
from grove_operator.scheduling.requests import Request
from grove_operator.scheduling.search import Search

__all__ = ["AssumedPod", "FitError", "FitErrorKind", "Placement", "place"]


@dataclass(frozen=True)
class AssumedPod:
    info: PodInfo
    node: str
    required: Mapping[str, str] = field(default_factory=dict)
    """The labels of the domains that the pod must stay in."""
    preferred: Mapping[str, str] = field(default_factory=dict)
    """The labels of a narrower domain that it should stay in, as far as its preference was met."""


@dataclass(frozen=True)
class Placement:
    pods: list[AssumedPod]
    """In the order of the tree: a branch's own pods, then those of its parts."""


def place(cluster: ClusterSnapshot, request: Request, *, avoid: Collection[str] = ()) -> Placement | FitError:
    """Leaves `cluster` as it was. The nodes in `avoid`, and the domains around them, are tried last."""
    problem = Problem(cluster, request)
    if not problem.root.demand(False):
        return Placement([])
    for strictly in (True, False) if avoid else (False,):
        search = Search(problem, avoid, strictly=strictly)
        with cluster.trial():
            fits = search.settle(problem.root, top=True)
        if fits:
            nodes: dict[Run, list[str]] = {}
            for run, name in search.taken:
                nodes.setdefault(run, []).append(name)
            return Placement(list(_assumed(problem, problem.root, nodes, 0, 0)))
    return explain(problem)


def _assumed(
    problem: Problem, group: Group, nodes: Mapping[Run, list[str]], required: int, preferred: int
) -> Iterator[AssumedPod]:
    around, keys = problem.topology.around, problem.topology.keys
    required = max(required, group.required)
    if group.preferred > preferred:
        runs = (run for each in (group, *group.below()) for run in each.runs if not run.later)
        by_depth = zip(*{around[name] for run in runs for name in nodes[run]}, strict=False)
        shared = sum(len(set(domains)) == 1 for domains in by_depth) - 1
        preferred = max(preferred, min(group.preferred, shared))
    names = {run.kind: iter(nodes[run]) for run in group.runs if not run.later}
    for pod in group.request.pods:
        name = next(names[problem.kinds.of(pod)])
        must = dict(zip(keys, around[name][required], strict=False))
        should = dict(zip(keys, around[name][preferred], strict=False)) if preferred > required else {}
        yield AssumedPod(pod, name, must, should)
    for part in group.parts:
        if part.demand(False):
            yield from _assumed(problem, part, nodes, required, preferred)
