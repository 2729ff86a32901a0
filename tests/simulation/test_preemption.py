"""Whom a gang preempts, and when it preempts nobody."""

import pytest

from grove_api import kinds, labels
from grove_api.configuration import Brakes
from grove_operator.model import watched
from simulation import nodes
from simulation.gang_sets import (
    IN_A_RACK,
    add_priority_class,
    add_set,
    bound,
    is_bound,
    of_set,
    site,
    wait_of,
)
from simulation.small_sets import die_once
from simulation.world import label, name, terminating

pytestmark = pytest.mark.no_cover

HIGH = {"priority": 10}
PAIRS = [{"name": "g", "cliqueNames": ["w"], "replicas": 3}]


def running(sim, set_name):
    return sorted(pod["spec"]["hostname"] for pod in of_set(sim, set_name) if is_bound(pod))


def others(sim):
    return sorted(pod["spec"]["nodeName"] for pod in sim.world.live(watched.OTHER_POD))


async def shared():
    """Nine GPUs: three gangs of two, another set's pod with one beyond its minimum, and a plain pod."""
    sim = site(dict.fromkeys("abcdefghi", 1))
    sim.world.exit_seconds = 10
    add_set(sim, "low", {"w": 2}, podCliqueScalingGroups=PAIRS)
    add_set(sim, "front", {"f": (2, 1)})
    await sim.wait(5)
    nodes.add_other_pod(sim.world)
    await sim.settle()
    return sim


@pytest.mark.parametrize(
    ("size", "single_pods", "replicas"),
    [(1, 2, "012"), (2, 1, "012"), (3, 2, "01"), (4, 1, "01"), (6, 1, "0"), (7, 0, "0"), (9, 0, "")],
)
async def test_the_cheapest_victims_go_and_no_more_than_are_needed(size, single_pods, replicas):
    sim = await shared()
    add_set(sim, "high", {"x": size}, pod=HIGH)
    await sim.settle()
    assert len(running(sim, "high")) == size
    assert running(sim, "low") == [f"low-0-g-{index}-w-{rank}" for index in replicas for rank in (0, 1)]
    assert len(others(sim)) + len(running(sim, "front")) == single_pods


@pytest.mark.parametrize(
    ("size", "pod", "halt"),
    [(10, HIGH, False), (2, {}, False), (2, HIGH | {"preemptionPolicy": "Never"}, False), (2, HIGH, True)],
    ids=["it would not fit", "its priority is equal", "its policy is Never", "the brakes are on"],
)
async def test_nobody_is_preempted(size, pod, halt):
    sim = await shared()
    sim.config = sim.config.model_copy(update={"brakes": Brakes(halt=halt)})
    await sim.restart()
    before = bound(sim), others(sim)
    add_set(sim, "high", {"x": size}, pod=pod)
    await sim.settle()
    assert (bound(sim), others(sim)) == before
    assert wait_of(sim, "high-0") == "InsufficientRoom"


async def test_the_room_is_reserved_while_the_victims_end_and_they_are_told_why():
    sim = await shared()
    queued = nodes.add_other_pod(sim.world, priority=10)
    add_set(sim, "high", {"x": 4}, pod=HIGH)
    await sim.wait(5)
    assert wait_of(sim, "high-0") == "Preempting"
    victims = list(filter(terminating, sim.world.all(kinds.POD) + sim.world.all(watched.OTHER_POD)))
    assert len(victims) == 4
    for pod in victims:
        [target] = (each for each in pod["status"]["conditions"] if each["type"] == "DisruptionTarget")
        assert (target["status"], target["reason"]) == ("True", "PreemptionByScheduler")
    await sim.settle()
    assert len(running(sim, "high")) == 4
    assert not is_bound(sim.world.get(watched.OTHER_POD, name(queued)))


@pytest.mark.parametrize("deletes", [0, 1])
async def test_a_restart_takes_the_rest_of_a_victim_and_no_other(deletes):
    sim = site(dict.fromkeys("abcdef", 1))
    sim.world.exit_seconds = 10
    add_set(sim, "low", {"w": 2}, podCliqueScalingGroups=PAIRS)
    await sim.settle()
    add_set(sim, "high", {"x": 1}, pod=HIGH)

    def has_begun():
        is_nominated = any(map(nodes.nominated_node, of_set(sim, "high")))
        return is_nominated and sum(map(terminating, sim.world.all(kinds.POD))) == deletes

    await die_once(sim, has_begun)
    await sim.restart()
    await sim.settle()
    assert (len(running(sim, "high")), len(running(sim, "low"))) == (1, 4)


async def test_a_preempted_gang_comes_back_whole_or_not_at_all():
    sim = site(dict.fromkeys("ab", 1))
    add_set(sim, "low", {"leader": 1, "w": 1})
    await sim.settle()
    add_set(sim, "high", {"x": 1}, pod=HIGH)
    await sim.settle()
    assert (len(running(sim, "high")), running(sim, "low")) == (1, [])
    sim.world.delete(kinds.SET, "high")
    await sim.settle()
    assert len(running(sim, "low")) == 2


@pytest.mark.parametrize(("size", "left"), [(1, ["a"]), (2, [])])
async def test_a_disruption_budget_is_kept_if_that_is_possible(size, left):
    sim = site({"a": 1, "b": 1})
    nodes.add_other_pod(sim.world, nodeName="a", labels={"app": "guarded"}, priority=1)
    nodes.add_other_pod(sim.world, nodeName="b", priority=2)
    budget = {"spec": {"selector": {"matchLabels": {"app": "guarded"}}}, "status": {"disruptionsAllowed": 0}}
    sim.world.create(watched.ANY_PDB, {"metadata": {"name": "guard"}, **budget})
    await sim.settle()
    add_set(sim, "high", {"x": size}, pod=HIGH)
    await sim.settle()
    assert others(sim) == left


async def test_victims_are_taken_in_the_one_rack_that_needs_fewest():
    sim = site({"a": 4, "b": 4, "c": 4})
    for node, count in {"a": 4, "b": 2, "c": 3}.items():
        for _ in range(count):
            nodes.add_other_pod(sim.world, nodeName=node)
    await sim.settle()
    add_set(sim, "high", {"x": 3}, pod=HIGH, **IN_A_RACK)
    await sim.settle()
    assert others(sim) == [*"aaaa", "b", *"ccc"]


async def test_a_set_never_preempts_itself():
    sim = site({"only": 2})
    add_set(sim, "model", {"low": (2, 1), "high": 1})
    cliques = sim.world.get(kinds.SET, "model")["spec"]["template"]["cliques"]
    cliques[1]["spec"]["podSpec"] = cliques[1]["spec"]["podSpec"] | HIGH
    sim.world.patch(
        kinds.SET, "model", {"spec": {"template": {"cliques": cliques}}, "metadata": {"labels": {"a": "b"}}}
    )
    await sim.settle()
    before = bound(sim)
    sim.world.patch(kinds.NODE, "only", {"status": {"allocatable": {nodes.GPU: "3"}}})
    await sim.settle()
    sim.world.patch(kinds.CLIQUE, "model-0-high", {"spec": {"replicas": 2}})
    await sim.settle()
    assert running(sim, "model") == ["model-0-high-0", "model-0-low-0", "model-0-low-1"]
    assert before.items() < bound(sim).items()


async def test_the_templates_class_is_reported_until_it_exists_and_then_protects_running_pods():
    sim = site({"only": 1})
    add_set(sim, "model", {"w": 1}, priorityClassName="production")
    await sim.settle()
    [pod], status = of_set(sim, "model"), sim.world.get(kinds.SET, "model")["status"]
    assert "priorityClassName" not in pod["spec"]
    assert [each["code"] for each in status["lastErrors"]] == ["ERR_PRIORITY_CLASS_NOT_FOUND"]
    assert status["observedGeneration"] == 1

    add_priority_class(sim, "production", 20)
    await sim.settle()
    add_set(sim, "high", {"x": 1}, pod=HIGH)
    await sim.settle()
    assert of_set(sim, "model") == [pod]
    assert "lastErrors" not in sim.world.get(kinds.SET, "model")["status"]

    sim.world.patch(kinds.CLIQUE, label(pod, labels.CLIQUE), {"spec": {"replicas": 2}})
    await sim.settle()
    assert of_set(sim, "model")[-1]["spec"]["priorityClassName"] == "production"
