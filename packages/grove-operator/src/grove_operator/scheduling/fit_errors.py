"""Why a request does not fit, in numbers."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from grove_operator.scheduling.amounts import precedence, spell
from grove_operator.scheduling.groups import Demand, Group, Problem, resources
from grove_operator.scheduling.node_filters import Filter
from grove_operator.scheduling.requests import PodClass
from grove_operator.scheduling.search import Search
from grove_operator.scheduling.topology import Domain


class FitErrorKind(StrEnum):
    ROOM = "Room"
    """Nodes would take the pods, but too few are free or large enough."""
    NO_DOMAIN = "NoDomain"
    """No node has the labels of a required level."""
    NO_NODE = "NoNode"
    """No node would take one of the pods, even if it were empty and of any size."""


@dataclass(frozen=True)
class FitError:
    kind: FitErrorKind
    message: str
    remedy: str


_REMEDIES = {
    Filter.SELECTOR: "label nodes to match, or correct the node selector or affinity",
    Filter.VOLUME: "add nodes where its volumes are",
    Filter.NOT_READY: "repair the nodes that are not ready",
    Filter.CORDON: "uncordon nodes",
    Filter.TAINT: "add a toleration, or remove the taint",
    Filter.PORT: "add nodes, or use another host port",
    Filter.ANTI_AFFINITY: "add nodes, or relax the pod anti-affinity",
}


def explain(problem: Problem) -> FitError:
    """Returns why a request does not fit. Call this only after the search has failed."""
    if not problem.cluster.nodes:
        return FitError(FitErrorKind.NO_NODE, "the cluster has no nodes", "add nodes")
    return (
        _no_node(problem)
        or _no_domain(problem)
        or _Obstacle(problem, _unfit_part(problem, problem.root)).tell()
    )


def _no_node(problem: Problem) -> FitError | None:
    for kind in problem.root.demand(False):
        failed = problem.feasible(kind).filtered_out.values()
        if len(failed) == len(problem.cluster.nodes):
            counts = Counter(failed)
            passing = Filter.PORT in counts or Filter.ANTI_AFFINITY in counts
            # Of several filters, the last keeps out the nodes that come closest.
            return FitError(
                FitErrorKind.ROOM if passing else FitErrorKind.NO_NODE,
                f"needs a node that accepts its pods; the cluster has {_tally(failed)}",
                _REMEDIES[next(reason for reason in reversed(Filter) if reason in counts)],
            )
    return None


def _no_domain(problem: Problem) -> FitError | None:
    depth = max(group.required for group in (problem.root, *problem.root.below()))
    if problem.topology.within((), depth):
        return None
    reached = max(map(len, problem.topology.around.values())) - 1
    missing = problem.levels[reached].key
    beside = ""
    if any(missing in node.labels for node in problem.cluster.nodes.values()):
        beside = f" together with {', '.join(level.key for level in problem.levels[:reached])}"
    return FitError(
        FitErrorKind.NO_DOMAIN,
        f"needs one {problem.levels[depth - 1].domain}; no node has the label {missing}{beside}",
        "label the nodes, or correct the topology binding",
    )


def _unfit_part(problem: Problem, group: Group) -> Group:
    """The innermost branch with a required level that does not fit even alone."""
    search, tried = Search(problem), set()
    for part in group.below():
        if part.required and (outline := _outline(part)) not in tried:
            tried.add(outline)
            with problem.cluster.trial():
                fits = search.settle(part, plain=True, top=True)
            if not fits:
                return _unfit_part(problem, part)
    return group


def _outline(group: Group) -> object:
    return tuple(
        (each.required, each.placed, *each.demand(False).items()) for each in (group, *group.below())
    )


class _Obstacle:
    """What stops one group in the best of the domains that it may take."""

    def __init__(self, problem: Problem, group: Group) -> None:
        self._problem, self._group = problem, group
        self._demand = group.demand(False)
        self._wanted = resources(self._demand)
        self._occupied = problem.occupied_domains(group, group.required)
        self._level = problem.levels[group.required - 1].domain if group.required else ""
        self._where = f" in one {self._level}" if self._level else ""
        self._domains = self._occupied or sorted(problem.topology.within((), group.required))

    def tell(self) -> FitError:
        best = self._best()
        return (
            self._too_little(best)
            or self._too_scattered(best)
            or self._other_pods(best)
            or self._not_together(best)
        )

    def _best(self) -> Domain:
        """The domain that has most of what it lacks most, and of those with enough, the most room for pods."""
        counts_by_kind = [(self._problem.feasible(kind).slots, count) for kind, count in self._demand.items()]
        best, record = self._domains[0], (-1.0, 0.0, 0.0)
        for domain in self._domains:
            least, shares = 1.0, []
            for resource, wanted in self._wanted.items():
                shares.append(self._free(domain, resource) / wanted)
                if (least := min(least, shares[-1])) < record[0]:
                    break
            else:
                score = least, min(slots.get(domain, 0) / count for slots, count in counts_by_kind), shares[0]
                if score > record:
                    best, record = domain, score
        return best

    def _too_little(self, best: Domain) -> FitError | None:
        for resource, wanted in self._wanted.items():
            if (free := self._free(best, resource)) < wanted:
                unit = ("pod slot" if wanted == 1 else "pod slots") if resource == "pods" else resource
                return self._lack(
                    f"{spell(resource, wanted, round_up=True)} {unit}{self._where}",
                    f"{self._subject(best)} has {spell(resource, free)} free",
                    f"free or add {spell(resource, wanted - free, round_up=True)} {unit}{_inside(best)}",
                    [kind for kind in self._demand if resource in kind.constraints.requests],
                )
        return None

    def _too_scattered(self, best: Domain) -> FitError | None:
        for kind, count in self._demand.items():
            feasible = self._problem.feasible(kind)
            if (slots := feasible.slots.get(best, 0)) >= count:
                continue
            names = self._problem.topology.members[best] - feasible.filtered_out.keys()
            if feasible.one_per_node and len(names) < count:
                return self._lack(
                    f"{_many(count, 'node')}{self._where}, one for each pod",
                    f"{self._subject(best)} has {slots} with room",
                    _REMEDIES[Filter.PORT if kind.constraints.ports else Filter.ANTI_AFFINITY],
                    [kind],
                )
            resource = self._tightest(kind, names)
            each = f"{spell(resource, kind.constraints.requests[resource], round_up=True)} {resource}"
            free = spell(resource, self._free(best, resource))
            pods = f"{_many(count, 'pod')} of {each}" if resource != "pods" else _many(count, "pod slot")
            return self._lack(
                f"{pods}{self._where}",
                f"{self._subject(best)} has {free} free, but its nodes have room for {_many(slots, 'such pod')}",
                f"make room for {_many(count - slots, 'more such pod')}{_inside(best)}, or use smaller pods",
                [kind],
            )
        return None

    def _tightest(self, kind: PodClass, names: Collection[str]) -> str:
        """The resource that alone leaves room for the fewest such pods."""
        cluster, requests = self._problem.cluster, kind.constraints.requests

        def slots(resource: str) -> int:
            left = (
                cluster.nodes[n].allocatable.get(resource, 0) - cluster.used(n).get(resource, 0)
                for n in names
            )
            return sum(each // requests[resource] for each in left if each > 0)

        return min(sorted(requests, key=precedence), key=slots)

    def _other_pods(self, best: Domain) -> FitError | None:
        """Blames the rules between pods, if there are any. The nodes have room, so they are the likeliest cause."""
        if not any(self._problem.rules(kind).has_filters for kind in self._demand):
            return None
        return self._lack(
            f"nodes{self._where} that meet its spread constraints and the affinity and anti-affinity between pods",
            f"{self._subject(best)} has too few with room",
            "free or add nodes in other domains, or relax those rules",
            self._demand,
        )

    def _not_together(self, best: Domain) -> FitError:
        """Each kind of pod has room, and each part, but not all at once."""
        alike: dict[object, list[Group]] = {}
        for part in self._group.below():
            if part.required > self._group.required:
                alike.setdefault(_outline(part), []).append(part)
        for parts in alike.values():
            with self._problem.cluster.trial():
                search = Search(self._problem)
                fitting = next(
                    (n for n, p in enumerate(parts) if not search.settle(p, best, plain=True)), None
                )
            if fitting is not None:
                level = self._problem.levels[parts[0].required - 1].domain
                each = f"{_total(parts[0].demand(False))} in one {level}"
                return self._lack(
                    f"{_many(len(parts), 'time')} {each}{f', all{self._where}' if self._where else ''}",
                    f"{self._subject(best)} has room for {fitting}",
                    f"free or add {each}{_inside(best)}",
                    parts[0].demand(False),
                )
        resource = next(iter(self._wanted))
        return self._lack(
            f"{_total(self._demand)} for {_many(sum(self._demand.values()), 'pod')}{self._where}",
            f"{self._subject(best)} has {spell(resource, self._free(best, resource))} free, "
            "but no way was found to fit them all at once",
            f"free or add a node{_inside(best)}",
            self._demand,
        )

    def _free(self, domain: Domain, resource: str) -> int:
        return self._problem.free(self._demand, domain, resource)

    def _subject(self, best: Domain) -> str:
        if not best:
            return "the cluster"
        return (
            f"{'/'.join(best)}, where its other pods are,"
            if self._occupied
            else f"the best, {'/'.join(best)},"
        )

    def _lack(self, need: str, have: str, remedy: str, kinds: Iterable[PodClass]) -> FitError:
        first, *others = (self._problem.feasible(kind).filtered_out for kind in kinds)
        names = set(first).intersection(*others)
        if self._occupied:
            names &= set().union(*(self._problem.topology.members[domain] for domain in self._occupied))
        aside = f" (not counting {_tally(first[name] for name in names)})" if names else ""
        if self._level and not self._occupied:
            remedy += f", or require a wider domain than {self._level}"
        return FitError(FitErrorKind.ROOM, f"needs {need}; {have}{aside}", remedy)


def _total(demand: Demand) -> str:
    resource, wanted = next(iter(resources(demand).items()))
    if resource == "pods":
        return _many(wanted, "pod slot")
    return f"{spell(resource, wanted, round_up=True)} {resource}"


def _inside(domain: Domain) -> str:
    return f" in {'/'.join(domain)}" if domain else ""


def _many(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _tally(failed: Iterable[Filter]) -> str:
    counts = Counter(failed)
    return ", ".join(f"{_many(counts[reason], 'node')} {reason}" for reason in Filter if reason in counts)
