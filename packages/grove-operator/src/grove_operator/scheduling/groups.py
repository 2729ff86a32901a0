"""A request in the form that the search works on: alike pods counted together, and paths as depths."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from grove_operator.scheduling.amounts import is_device, precedence
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.feasible import FeasibleNodes
from grove_operator.scheduling.inter_pod import InterPodRules
from grove_operator.scheduling.pod_info import PodInfo
from grove_operator.scheduling.requests import Path, PodClass, PodClasses, Request, branches
from grove_operator.scheduling.topology import Domain

Demand = dict[PodClass, int]
"""Pods by kind, the largest kind first."""


@dataclass(eq=False)
class PodBatch:
    """Pods of one kind in one branch."""

    kind: PodClass
    pods: list[PodInfo]
    later: bool

    def demand(self, whole: bool) -> Demand:
        return {self.kind: len(self.pods)}


@dataclass(eq=False)
class Group:
    """One branch of a request. Where a method takes `whole`, true means that the later pods count too."""

    request: Request
    runs: list[PodBatch]
    parts: dict["Group", int]
    """With how often each is repeated."""
    placed: tuple[str, ...]

    def __post_init__(self) -> None:
        self.required, self.preferred = len(self.request.required), len(self.request.preferred)
        self._demands = self._add_up(whole=False), self._add_up(whole=True)
        self.later = sum(self.demand(True).values()) - sum(self.demand(False).values())

    def demand(self, whole: bool) -> Demand:
        return self._demands[whole]

    def contents(self, whole: bool) -> Iterator["PodBatch | Group"]:
        """What is to be placed in it. A part that asks for no domain is only a name for its own contents."""
        yield from (run for run in self.runs if whole or not run.later)
        for part, times in self.parts.items():
            if part.demand(whole):
                yield from ([part] if part.required or part.preferred else [*part.contents(whole)]) * times

    def below(self) -> Iterator["Group"]:
        """The branches under it that have pods to place now."""
        for part in self.parts:
            if part.demand(False):
                yield part
                yield from part.below()

    @cached_property
    def has_preferences(self) -> bool:
        """Whether a branch under it asks for more than it must have."""
        return any(part.preferred or (part.required and part.later) for part in self.below())

    def _add_up(self, *, whole: bool) -> Demand:
        total: Demand = {}
        for run in self.runs:
            if whole or not run.later:
                total[run.kind] = total.get(run.kind, 0) + len(run.pods)
        for part, times in self.parts.items():
            for kind, count in part.demand(whole).items():
                total[kind] = total.get(kind, 0) + count * times
        return total if len(total) < 2 else dict(sorted(total.items(), key=lambda pair: size(dict([pair]))))


def size(demand: Demand) -> tuple[int, ...]:
    """A sort key: the largest pods first, and then the most."""
    kind, count = next(iter(demand.items()))
    requests = kind.constraints.requests
    lead = min(requests, key=precedence)
    devices = requests[lead] if is_device(lead) else 0
    return -devices, -requests.get("cpu", 0), -requests.get("memory", 0), -count


class Problem:
    """One request against one cluster snapshot."""

    def __init__(self, cluster: ClusterSnapshot, request: Request) -> None:
        self.cluster = cluster
        self.levels = _longest_path(request)
        self.topology = cluster.topology(tuple(level.key for level in self.levels))
        self.kinds = PodClasses(request, cluster)
        self._feasible: dict[PodClass, FeasibleNodes] = {}
        self._rules: dict[PodClass, InterPodRules] = {}
        self.root = self._group(request)

    def feasible(self, kind: PodClass) -> FeasibleNodes:
        if (feasible := self._feasible.get(kind)) is None:
            build = partial(FeasibleNodes, self.cluster, self.topology, kind)
            feasible = self._feasible[kind] = self.cluster.view((kind, self.topology.keys), build)
        return feasible.refresh()

    def rules(self, kind: PodClass) -> InterPodRules:
        if (rules := self._rules.get(kind)) is None:
            rules = self._rules[kind] = InterPodRules(self.cluster, kind, self.root.demand(True))
        return rules

    def occupied_domains(self, group: Group, depth: int) -> list[Domain]:
        """The domains of that depth in which the group has pods already, the one with most first."""
        if not group.placed or not depth:
            return []
        arounds = (self.topology.around.get(name, ()) for name in group.placed)
        counts = Counter(around[depth] for around in arounds if len(around) > depth)
        return sorted(counts, key=lambda domain: (-counts[domain], domain))

    def free(self, demand: Demand, domain: Domain, resource: str) -> int:
        """How much is free on the domain's nodes that are open to a pod which asks for the resource."""
        failed = [
            self.feasible(kind).filtered_out for kind in demand if resource in kind.constraints.requests
        ]
        names = self.topology.members[domain]
        if all(failed):
            names = names - names.intersection(*(reason.keys() & names for reason in failed))
        nodes, used = self.cluster.nodes, self.cluster.used
        left = (nodes[name].allocatable.get(resource, 0) - used(name).get(resource, 0) for name in names)
        return sum(each for each in left if each > 0)

    def _group(self, request: Request) -> Group:
        runs: dict[tuple[PodClass, bool], PodBatch] = {}
        for later, pods in ((False, request.pods), (True, request.later)):
            for pod in pods:
                kind = self.kinds.of(pod)
                if (run := runs.get((kind, later))) is None:
                    run = runs[kind, later] = PodBatch(kind, [], later)
                run.pods.append(pod)
        parts: dict[Group, int] = {}
        repeatable: dict[int, Group] = {}
        for part in request.parts:
            group = repeatable.get(id(part)) or self._group(part)
            if not group.demand(False):
                repeatable[id(part)] = group
            parts[group] = parts.get(group, 0) + 1
        placed = request.placed or tuple(name for part in parts for name in part.placed)
        return Group(request, list(runs.values()), parts, placed)


def resources(demand: Demand) -> dict[str, int]:
    """The sum of the pods' requests, the scarcest resource first."""
    total: dict[str, int] = {}
    for kind, count in demand.items():
        for resource, wanted in kind.constraints.requests.items():
            total[resource] = total.get(resource, 0) + wanted * count
    return {resource: total[resource] for resource in sorted(total, key=precedence)}


def _longest_path(request: Request) -> Path:
    paths = {path for branch in branches(request) for path in (branch.required, branch.preferred)}
    longest = max(paths, key=len)
    for path in paths:
        if path != longest[: len(path)]:
            raise ValueError(f"the paths of one request must come from one binding: {path} and {longest}")
    return longest
