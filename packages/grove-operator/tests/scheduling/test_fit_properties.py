"""The fit against a checker and a brute force that share no code with it."""

from itertools import combinations, product
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from grove_operator.scheduling.fit import Placement, place
from grove_operator.scheduling.requests import Request
from harness.fitting import HOST, anti_affinity, cluster_of, node, pods

QUICK = settings(derandomize=True, deadline=None, database=None, max_examples=250)
NAMES = ["b1/r1/a", "b1/r1/b", "b1/r2/c", "b2/r1/d", "b2/r1/e", "b2/r2/f", "b2/g", "h"]


class Machine(NamedTuple):
    gpus: int
    cpu: int
    cordoned: bool


class Pod(NamedTuple):
    gpus: int
    cpu: int
    app: str
    shuns: str
    port: int
    block: str

    def info(self):
        spec = {"affinity": anti_affinity(self.shuns) if self.shuns else None}
        spec["nodeSelector"] = {"block": self.block} if self.block else None
        return pods(1, self.gpus, cpu=self.cpu, app=self.app, port=self.port, **spec)[0]


def some_pod(chance):
    def rarely(*values, otherwise=""):
        return chance.choice(values) if chance.random() < 0.15 else otherwise

    size = chance.randint(0, 4), chance.randint(0, 3)
    return Pod(*size, chance.choice("xy"), rarely("x", "y"), rarely(80, otherwise=0), rarely("b1", "b2"))


def some_machine(chance):
    return Machine(chance.randint(2, 9), chance.randint(3, 9), chance.random() < 0.1)


class Case:
    def __init__(self, chance, *, nodes, most_pods):
        self.machines = {name: some_machine(chance) for name in chance.sample(NAMES, nodes)}
        self.occupants = [(chance.choice(NAMES), some_pod(chance)) for _ in range(chance.randint(0, 3))]
        self.avoid = chance.sample(NAMES, chance.choice([0, 0, 2]))
        self.pods, self.constraints = [], []
        self._kinds = [some_pod(chance) for _ in range(chance.randint(1, 4))]
        self.request = self._branch(chance, chance.randint(2, most_pods), levels=2)

    def _branch(self, chance, count, levels):
        first, shares = len(self.pods), [0] * (chance.randint(1, 3) if levels else 1)
        for _ in range(count):
            shares[chance.randrange(len(shares))] += 1
        own = chance.choices(self._kinds, k=shares[0])
        self.pods += own
        parts = tuple(self._branch(chance, share, levels - 1) for share in shares[1:])
        later = chance.choices(self._kinds, k=chance.choice([0, 0, 2]))
        required, preferred = chance.choice([0, 0, 0, 1, 2, 3]), chance.choice([0, 0, 2, 3])
        placed = (*chance.sample(NAMES, chance.choice([0, 0, 0, 1])), *(n for p in parts for n in p.placed))
        self.constraints.append((first, len(self.pods), required, placed))
        now, later = (tuple(pod.info() for pod in each) for each in (own, later))
        return Request(now, later, parts, HOST[:required], HOST[:preferred], placed)

    def cluster(self):
        cluster = cluster_of(
            *(node(name, m.gpus, m.cpu, cordoned=m.cordoned) for name, m in self.machines.items())
        )
        for index, (name, pod) in enumerate(self.occupants):
            cluster.add_pod(index, name, pod.info())
        return cluster

    def allows(self, names):
        return all(self._node_allows(name, names) for name in set(names)) and all(
            self._packed(names[first:end], depth, placed) for first, end, depth, placed in self.constraints
        )

    def _node_allows(self, name, names):
        machine = self.machines[name]
        new = [pod for pod, at in zip(self.pods, names, strict=True) if at == name]
        old = [pod for at, pod in self.occupants if at == name]
        for resource in ("gpus", "cpu"):
            asked = sum(getattr(pod, resource) for pod in new)
            if asked and asked + sum(getattr(pod, resource) for pod in old) > getattr(machine, resource):
                return False
        for a, b in (*combinations(new, 2), *product(new, old)):
            if a.shuns == b.app or b.shuns == a.app or (a.port and a.port == b.port):
                return False
        return not machine.cordoned and len(new + old) <= 10 and all(name.startswith(p.block) for p in new)

    def _packed(self, names, depth, placed):
        def domain(name):
            *labels, host = name.split("/")
            path = [*labels, host] if len(labels) == 2 else labels
            return tuple(path[:depth]) if len(path) >= depth else None

        taken = set(map(domain, names))
        anchors = {domain(name) for name in placed if name in self.machines} - {None}
        return None not in taken and len(taken) <= 1 and (not anchors or taken <= anchors)


@QUICK
@given(st.randoms(use_true_random=True))
def test_a_small_case_fits_exactly_when_brute_force_finds_a_way(chance):
    case = Case(chance, nodes=4, most_pods=5)
    result = place(case.cluster(), case.request, avoid=case.avoid)
    if isinstance(result, Placement):
        assert case.allows([assumed.node for assumed in result.pods])
    else:
        assert not any(map(case.allows, product(case.machines, repeat=len(case.pods)))), result


@QUICK
@given(st.randoms(use_true_random=True))
def test_a_placement_breaks_no_rule_and_leaves_the_room_as_it_was(chance):
    case = Case(chance, nodes=8, most_pods=12)
    cluster = case.cluster()
    result = place(cluster, case.request, avoid=case.avoid)
    assert [cluster.used(name) for name in NAMES] == list(map(case.cluster().used, NAMES))
    if isinstance(result, Placement):
        assert [assumed.info for assumed in result.pods] == [pod.info() for pod in case.pods]
        assert case.allows([assumed.node for assumed in result.pods])
        for assumed in result.pods:
            assert assumed.required.items() <= cluster.nodes[assumed.node].labels.items()


@settings(QUICK, max_examples=60)
@given(st.randoms(use_true_random=True))
def test_the_answer_depends_on_the_state_and_not_on_how_it_came_about(chance):
    case = Case(chance, nodes=6, most_pods=6)
    cluster, occupants = (
        case.cluster(),
        {i: (name, pod.info()) for i, (name, pod) in enumerate(case.occupants)},
    )
    for _ in range(8):
        name, key = chance.choice(NAMES), chance.randrange(4)
        match chance.randrange(4):
            case 0:
                cluster.set_node(replace(node(chance.choice(NAMES), chance.randint(0, 9)), name=name))
            case 1:
                cluster.remove_node(name)
            case 2:
                occupants[key] = name, some_pod(chance).info()
                cluster.add_pod(key, *occupants[key])
            case 3:
                occupants.pop(key, None)
                cluster.remove_pod(key)
        fresh = cluster_of(*reversed(cluster.nodes.values()))
        for key, held in occupants.items():
            fresh.add_pod(key, *held)
        assert place(cluster, case.request) == place(fresh, case.request)
