"""Finding nodes for a group: greedily, and where that fails, by a bounded search of every way."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from grove_operator.scheduling.groups import Demand, Group, PodBatch, Problem, resources, size
from grove_operator.scheduling.nodes import Node
from grove_operator.scheduling.topology import Domain

EXACT_PODS = 32
"""The most pods for which every way is tried."""
EXACT_STEPS = 3000
"""How many choices that may try to decide whether the request fits at all."""
PREFERENCE_STEPS = 500
"""And how many for all else: preferences, later pods, and single parts."""
TRIED_LATER_PODS = 512
"""With more later pods than this, a domain is judged by its totals alone."""

_Todo = list[tuple[PodBatch | Group, Domain]]


class Search:
    """Adds pods to the snapshot as it goes, so use it inside a trial. A method that returns False leaves no trace."""

    def __init__(
        self,
        problem: Problem,
        avoid: Collection[str] = (),
        prefer: Mapping[str, str] | None = None,
        *,
        strictly: bool = False,
    ) -> None:
        self._problem, self._cluster = problem, problem.cluster
        self._avoid, self._strictly = frozenset(avoid), strictly
        self._prefer = {pod: node for pod, node in (prefer or {}).items() if node not in self._avoid}
        self._preferred_nodes = frozenset(self._prefer.values())
        self._suspect = {domain for name in avoid for domain in problem.topology.around.get(name, ())}
        self._steps = {True: EXACT_STEPS, False: PREFERENCE_STEPS}
        self.taken: list[tuple[PodBatch, str]] = []

    def settle(
        self, group: Group, scope: Domain = (), *, whole: bool = False, plain: bool = False, top: bool = False
    ) -> bool:
        """Choose the group's domain inside `scope`, and place it there. `plain` drops all that is only preferred."""
        choices = self._bare_choices(group, scope, whole) if plain else self._choices(group, scope, whole)
        for domain, with_later in choices:
            decisive = top and not with_later and len(domain) == max(group.required, len(scope))
            if self._greedily(group, domain, with_later, plain):
                return True
            if self._exactly(group, domain, with_later, decisive):
                return True
        return False

    # Which domains to try, in which order.

    def _choices(self, group: Group, scope: Domain, whole: bool) -> Iterator[tuple[Domain, bool]]:
        floor = max(group.required, len(scope))
        for base in self._bases(group, scope):
            for depth in range(group.preferred, floor, -1):
                for occupied in self._avoided_last(self._problem.occupied_domains(group, depth)):
                    if occupied[: len(base)] == base:
                        yield from self._choices_in(group, occupied, depth, whole)
            yield from self._choices_in(group, base, floor, whole)

    def _choices_in(
        self, group: Group, area: Domain, floor: int, whole: bool
    ) -> Iterator[tuple[Domain, bool]]:
        depths = range(max(group.preferred, floor), floor - 1, -1)
        if whole or not group.later:
            for depth in depths:
                yield from ((domain, whole) for domain in self._fitting(group, whole, area, depth))
            return
        for depth in depths:
            if depth > len(area):
                tries_later = group.later <= TRIED_LATER_PODS
                yield from ((domain, tries_later) for domain in self._fitting(group, True, area, depth))
        for outer in self._fitting(group, False, area, floor, roomiest=True):
            for depth in depths:
                yield from ((d, False) for d in self._fitting(group, False, outer, depth, roomiest=True))

    def _bare_choices(self, group: Group, scope: Domain, whole: bool) -> Iterator[tuple[Domain, bool]]:
        for base in self._bases(group, scope):
            for domain in self._fitting(group, whole, base, max(group.required, len(base))):
                yield domain, whole

    def _bases(self, group: Group, scope: Domain) -> Iterable[Domain]:
        """`scope`, or as much of it as the pods that are placed already leave to choose from."""
        if not (occupied_domains := self._problem.occupied_domains(group, group.required)):
            return [scope]
        shared = min(len(scope), group.required)
        return self._avoided_last(
            max(a, scope, key=len) for a in occupied_domains if a[:shared] == scope[:shared]
        )

    def _fitting(
        self, group: Group, whole: bool, scope: Domain, depth: int, *, roomiest: bool = False
    ) -> Iterator[Domain]:
        """The domains that counting does not rule out, by their room for the group's largest pods."""
        demand = group.demand(whole)
        domains: Iterable[Domain] = [scope]
        if depth > len(scope):
            kind, count = next(iter(demand.items()))
            ranked = self._problem.feasible(kind).domains(scope, depth, count)
            if roomiest:
                # Room for what is still to come is what counts, and that may be pods of another kind.
                slots = self._problem.feasible(next(iter(group.demand(True)))).slots
                ranked.sort(key=lambda pair: (-slots.get(pair[1], 0), -pair[0]))
            domains = self._avoided_last(self._best_first(group, (domain for _, domain in ranked), depth))
        return (domain for domain in domains if self._could_hold(demand, domain))

    def _best_first(self, group: Group, domains: Iterable[Domain], depth: int) -> Iterable[Domain]:
        """Puts first the domains with most of the pods' preferred nodes, and then those that score best."""
        problem = self._problem
        for kind in group.demand(False):
            if (rules := problem.rules(kind)).has_scores:
                penalty, feasible, nodes = rules.penalty(), problem.feasible(kind), self._cluster.nodes
                best = {
                    domain: _lowest((nodes[rank[-1]] for rank in feasible.nodes(domain)), penalty)[0]
                    for domain in domains
                }
                domains = sorted(best, key=best.__getitem__)
        if self._prefer:
            pods = (pod for each in (group, *group.below()) for pod in each.request.pods)
            arounds = (problem.topology.around.get(self._prefer.get(pod.name, ""), ()) for pod in pods)
            counts = Counter(around[depth] for around in arounds if len(around) > depth)
            domains = sorted(domains, key=lambda domain: -counts[domain])
        return domains

    def _avoided_last(self, domains: Iterable[Domain]) -> Iterable[Domain]:
        return sorted(domains, key=self._suspect.__contains__) if self._suspect else domains

    def _could_hold(self, demand: Demand, domain: Domain) -> bool:
        slots = [self._problem.feasible(kind).slots.get(domain, 0) for kind in demand]
        if any(count > most for count, most in zip(demand.values(), slots, strict=True)):
            return False
        # Classes of pods compete for the same nodes. Adding up what is free costs a scan, so only when it is close.
        if sum(count / most for count, most in zip(demand.values(), slots, strict=True)) <= 1:
            return True
        return all(
            self._problem.free(demand, domain, name) >= sum_ for name, sum_ in resources(demand).items()
        )

    # The greedy way.

    def _greedily(self, group: Group, domain: Domain, whole: bool, plain: bool) -> bool:
        def choice(item: PodBatch | Group) -> int:
            feasible = self._problem.feasible
            return min(len(feasible(kind).nodes(domain)) for kind in item.demand(whole))

        largest_first = _in_order(group, whole)
        if self._one_by_one(largest_first, domain, whole, plain):
            return True
        choosiest_first = sorted(largest_first, key=choice)
        if choosiest_first != largest_first and self._one_by_one(choosiest_first, domain, whole, plain):
            return True
        return not plain and group.has_preferences and self._greedily(group, domain, whole, True)

    def _one_by_one(self, items: list[PodBatch | Group], domain: Domain, whole: bool, plain: bool) -> bool:
        start = len(self.taken)
        for item in items:
            if isinstance(item, PodBatch):
                done = self._place_greedily(item, domain)
            else:
                done = self.settle(item, domain, whole=whole, plain=plain)
            if not done:
                self._undo(start)
                return False
        return True

    def _place_greedily(self, run: PodBatch, domain: Domain) -> bool:
        for index, pod in enumerate(run.pods):
            if (name := self._best_node(run, domain, self._prefer.get(pod.name, ""))) is None:
                return False
            self._take(run, index, name)
        return True

    def _best_node(self, run: PodBatch, domain: Domain, preferred: str) -> str | None:
        """Returns the pod's preferred node if that takes it, and else the first of the nodes that score best."""
        problem, nodes = self._problem, self._cluster.nodes
        rules = problem.rules(run.kind)
        allows = rules.filter() if rules.has_filters else None
        if (
            preferred in problem.topology.members.get(domain, ())
            and problem.feasible(run.kind).has_room(preferred)
            and (allows is None or allows(nodes[preferred]))
        ):
            return preferred
        for names in self._tiers(run, domain):
            allowed = filter(allows, map(nodes.__getitem__, names))
            if node := _lowest(allowed, rules.penalty())[1] if rules.has_scores else next(allowed, None):
                return node.name
        return None

    def _tiers(self, run: PodBatch, domain: Domain) -> Iterator[Iterator[str]]:
        """Yields the nodes with room: the ordinary ones, those that other pods prefer, and those to avoid."""
        ranks = self._problem.feasible(run.kind).nodes(domain)
        avoid, preferred = self._avoid, self._preferred_nodes
        yield (rank[-1] for rank in ranks if rank[-1] not in avoid and rank[-1] not in preferred)
        if preferred:
            yield (rank[-1] for rank in ranks if rank[-1] in preferred)
        if avoid and not self._strictly:
            yield (rank[-1] for rank in ranks if rank[-1] in avoid)

    def _take(self, run: PodBatch, index: int, name: str) -> None:
        self._cluster.add_pod((self, len(self.taken)), name, run.pods[index])
        self.taken.append((run, name))

    def _undo(self, length: int) -> None:
        while len(self.taken) > length:
            self.taken.pop()
            self._cluster.remove_pod((self, len(self.taken)))

    # Every way.

    def _exactly(self, group: Group, domain: Domain, whole: bool, decisive: bool) -> bool:
        if sum(group.demand(whole).values()) > EXACT_PODS or self._steps[decisive] <= 0:
            return False
        items = _in_order(group, whole)
        # The greedy way has tried all that there is to try for one run.
        if (
            len(items) == 1
            and isinstance(items[0], PodBatch)
            and not self._problem.rules(items[0].kind).has_filters
        ):
            return False
        return self._explore([(item, domain) for item in items], whole, decisive)

    def _explore(self, todo: _Todo, whole: bool, decisive: bool) -> bool:
        if not todo:
            return True
        feasible = self._problem.feasible
        for item, scope in todo:
            if any(feasible(kind).slots.get(scope, 0) < count for kind, count in item.demand(whole).items()):
                return False
        (item, scope), rest = todo[0], todo[1:]
        if isinstance(item, PodBatch):
            names = [name for tier in self._tiers(item, scope) for name in tier]
            return self._try_each_node(item, 0, names, rest, whole, decisive)
        inside = _in_order(item, whole)
        for domain, _ in self._bare_choices(item, scope, whole):
            if not self._step(decisive):
                break
            if self._explore([*((each, domain) for each in inside), *rest], whole, decisive):
                return True
        return False

    def _try_each_node(
        self, run: PodBatch, index: int, names: list[str], rest: _Todo, whole: bool, decisive: bool
    ) -> bool:
        """Tries every node for the next pod.

        Alike pods take nodes in the order of `names` only, unless a spread constraint makes their order matter.
        """
        if index == len(run.pods):
            return self._explore(rest, whole, decisive)
        rules = self._problem.rules(run.kind)
        for position, name in enumerate(names):
            if not self._problem.feasible(run.kind).has_room(name) or (
                rules.has_filters and not rules.filter()(self._cluster.nodes[name])
            ):
                continue
            if not self._step(decisive):
                break
            self._take(run, index, name)
            if self._try_each_node(
                run,
                index + 1,
                names if run.kind.constraints.spread else names[position:],
                rest,
                whole,
                decisive,
            ):
                return True
            self._undo(len(self.taken) - 1)
        return False

    def _step(self, decisive: bool) -> bool:
        self._steps[decisive] -= 1
        return self._steps[decisive] >= 0


def _lowest(nodes: Iterable[Node], penalty: Callable[[Node], int]) -> tuple[float, Node | None]:
    """Returns the lowest penalty, with the first node that has it."""
    best: tuple[float, Node | None] = math.inf, None
    for node in nodes:
        if (each := penalty(node)) < best[0]:
            best = each, node
            if not each:
                break
    return best


def _in_order(group: Group, whole: bool) -> list[PodBatch | Group]:
    """First what has least choice: parts that are tied to a place, parts that need a domain, large pods."""

    def key(item: PodBatch | Group) -> tuple[int, ...]:
        if isinstance(item, PodBatch):
            return 1, 0, 1, *size(item.demand(whole))
        return not (item.required and item.placed), -item.required, 0, *size(item.demand(whole))

    return sorted(group.contents(whole), key=key)
