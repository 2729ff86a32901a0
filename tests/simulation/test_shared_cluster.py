"""Sets of three priorities beside other tenants, on nodes that come and go, with lost messages and restarts."""

from collections import Counter, defaultdict

import pytest

from grove_api import kinds, labels
from grove_operator.model import watched
from simulation import nodes
from simulation.gang_sets import IN_A_RACK, add_priority_class, add_set, is_bound, site
from simulation.seeds import MANY, outcomes
from simulation.world import PLACEHOLDER, active, finished, label, name, ready, terminating, uid

pytestmark = [pytest.mark.no_cover, pytest.mark.slow]

PRIORITIES = {"low": 0, "middle": 5, "high": 10}


def is_preempted(pod):
    return any(
        each.get("reason") == "PreemptionByScheduler" for each in pod.get("status", {}).get("conditions", ())
    )


class SchedulingAuditor:
    """Judges rollbacks and preemptions by the true state of the world."""

    def __init__(self, sim):
        self.sim, self.world = sim, sim.world
        self.counts, self.victims = Counter(), defaultdict(list)
        self.is_calm = False
        """Nothing changes but through the operator, whose view is therefore true."""
        self._ran, self._recorded, self._in_doubt = set(), set(), set()
        self.world.observers.append(self._changed)
        self.world.delete_observers.append(self._deleting)

    def _changed(self, resource, old, new):
        if resource not in (kinds.POD, kinds.GANG):
            return
        is_lost = resource is kinds.POD and old and active(old) and not (new and active(new))
        is_lost = is_lost and not self.sim.process.is_writing
        for gang in self.world.all(kinds.GANG):
            placement = gang.get("status", {}).get("placement", {})
            pods = [self.world.objects[kinds.POD].get(each) for each in placement.get("pods", ())]
            uids = {uid(pod) for pod in pods if pod}
            self._recorded |= uids
            if all(pod and is_bound(pod) for pod in pods):
                self._ran |= uids
            # A pod that was bound and is lost, as with its node, leaves a gang that cannot be told from one that ran.
            if old and uid(old) in self._recorded and name(old) in placement.get("pods", ()):
                self._in_doubt |= uids if is_lost else set()

    def has_run(self, pod):
        """Says whether the pod was bound with its whole placement, or joined a clique that ran, or may have."""
        return uid(pod) in self._ran or uid(pod) not in self._recorded or uid(pod) in self._in_doubt

    def _deleting(self, resource, pod):
        if (
            not self.sim.process.is_writing
            or resource not in (kinds.POD, watched.OTHER_POD)
            or terminating(pod)
        ):
            return
        if is_preempted(pod):
            self._preempting(pod)
            return
        assert resource is kinds.POD, f"{name(pod)} of another tenant is deleted without being preempted"
        gang = self.world.objects[kinds.GANG].get(label(pod, labels.POD_GANG), {})
        placement = gang.get("status", {}).get("placement", {})
        if placement.get("phase") == "RollingBack" and name(pod) in placement["pods"]:
            self.counts["rolled back"] += 1
            assert uid(pod) not in self._ran, f"{name(pod)} is rolled back, although its gang has run"

    def _preempting(self, victim):
        self.counts["preempted"] += 1
        [message] = (c["message"] for c in victim["status"]["conditions"] if c["type"] == "DisruptionTarget")
        gang = message.split("the gang ")[1].split(",")[0]
        self.victims[gang].append(victim)
        if not self.is_calm:
            return
        pods = [pod for pod in self.world.live(kinds.POD) if label(pod, labels.POD_GANG) == gang]
        nominated = [pod for pod in pods if nodes.nominated_node(pod)]
        assert nominated, f"{name(victim)} is preempted for {gang}, which has no room reserved"
        assert min(map(nodes.priority_of, nominated)) > nodes.priority_of(victim)


def new_set(sim):
    random = sim.random
    shape = random.choice(({"w": 1}, {"w": 2}, {"w": (3, 1)}, {"l": 1, "w": 2}, {"l": (2, 1), "w": 2}))
    template = dict(IN_A_RACK) if random.random() < 0.3 else {}
    if random.random() < 0.5:
        group = {"name": "g", "cliqueNames": ["w"], "replicas": random.randint(1, 3)}
        template["podCliqueScalingGroups"] = [group]
    add_set(
        sim, f"set{sim.world.version}", shape, priorityClassName=random.choice(list(PRIORITIES)), **template
    )


def delete_set(sim):
    for pcs in sim.random.sample(sets := sim.world.live(kinds.SET), min(1, len(sets))):
        sim.world.delete(kinds.SET, name(pcs))


def update_set(sim):
    for pcs in sim.random.sample(sets := sim.world.live(kinds.SET), min(1, len(sets))):
        cliques = [
            each | {"annotations": {"edit": str(sim.world.version)}}
            for each in pcs["spec"]["template"]["cliques"]
        ]
        sim.world.patch(kinds.SET, name(pcs), {"spec": {"template": {"cliques": cliques}}})


def new_tenant(sim):
    nodes.add_other_pod(sim.world, priority=sim.random.choice((0, 5, 20)))


def tenant_ends(sim):
    for pod in sim.world.live(watched.OTHER_POD)[:2]:
        sim.world.delete(watched.OTHER_POD, name(pod))


def new_node(sim):
    nodes.add_node(sim.world, f"node-{sim.world.version}", sim.random.choice("ab"), sim.random.randint(1, 3))


def node_goes(sim):
    world = sim.world
    for node in sim.random.sample(found := world.all(kinds.NODE), min(1, len(found) - 1)):
        for pod in nodes.pods_on(world, name(node)):
            resource = kinds.POD if label(pod, labels.CLIQUE) else watched.OTHER_POD
            if not pod["metadata"].get("finalizers"):
                world.remove(resource, name(pod))
        world.remove(kinds.NODE, name(node))


EVENTS = (
    *[new_set] * 4,
    *[new_tenant, update_set, new_node] * 2,
    delete_set,
    tenant_ends,
    node_goes,
    nodes.steal_gpus,
)


def check_no_half_gang(world, auditor):
    """No placement stays open, and a clique below its minimum has only pods that have run."""
    for clique in world.live(kinds.CLIQUE):
        pods = [pod for pod in world.children(kinds.POD, clique) if not finished(pod)]
        gang = world.get(kinds.GANG, label(clique, labels.POD_GANG))
        assert gang["status"].get("placement", {}).get("phase", "Bound") == "Bound", (
            f"{name(gang)} is being placed"
        )
        if 0 < sum(map(is_bound, pods)) < clique["spec"]["minAvailable"]:
            assert all(auditor.has_run(pod) for pod in filter(is_bound, pods)), (
                f"{name(clique)} is half bound"
            )


async def simulate(seed):
    sim = site({"a": 2, "b": 2})
    sim.random.seed(seed)
    world, random, auditor = sim.world, sim.random, SchedulingAuditor(sim)
    world.exit_seconds = random.choice((0, 5, 25))
    for class_name, value in PRIORITIES.items():
        add_priority_class(sim, class_name, value)
    await sim.settle()
    for event in random.choices(EVENTS, k=16):
        sim.note(event.__name__)
        event(sim)
        await sim.stumble(random.choice((0, 30, 150, 400)))
    # Gangs that preempted each other in a loop would never come to rest.
    await sim.wait(3000)
    assert not sim.process.timers or min(sim.process.timers.values()) > world.now + 3000
    check_no_half_gang(world, auditor)

    # These outrank every gang, and so could take the room that one has preempted for.
    for pod in world.all(watched.OTHER_POD):
        if "nodeName" not in pod["spec"] and nodes.priority_of(pod) > max(PRIORITIES.values()):
            world.remove(watched.OTHER_POD, name(pod))
    auditor.is_calm = True
    for _ in range(2):
        auditor.victims.clear()
        new_set(sim)
        await sim.wait(1000)
        # Another gang may have preempted, and then lost its room to a gang of this set.
        newest = name(world.all(kinds.SET)[-1])
        for gang in (gang for gang in auditor.victims if gang.startswith(f"{newest}-")):
            pods = [pod for pod in world.live(kinds.POD) if label(pod, labels.POD_GANG) == gang]
            assert any(map(is_bound, pods)), f"{gang} has preempted, and does not run"
        check_no_half_gang(world, auditor)

    sim.note("room for all")
    auditor.is_calm = False
    for node in world.all(kinds.NODE):
        world.patch(kinds.NODE, name(node), {"status": {"allocatable": {nodes.GPU: "200"}}})
    await sim.settle(horizon=5 * 3600)
    assert all(map(ready, world.all(kinds.POD))), [
        name(pod) for pod in world.all(kinds.POD) if not ready(pod)
    ]
    assert not world.all(PLACEHOLDER)
    await sim.restart()
    await sim.settle()
    assert sim.process.writes == []
    return auditor.counts


def test_gangs_stay_whole_and_preempt_only_to_run():
    counts = sum(outcomes(simulate, MANY), Counter())
    assert counts["preempted"]
