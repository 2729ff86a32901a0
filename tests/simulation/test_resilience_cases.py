"""Budgets and rank recovery where a wrong delete is near."""

import pytest

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from simulation.evictions import evict, selects
from simulation.kubelets import container_status
from simulation.process import configuration
from simulation.run import Simulation
from simulation.users import SET_NAME, edit_spec, set_images
from simulation.world import label, name, ready, stamp, uid

BUDGET = {"disruptionBudget": {"maxUnavailable": 1}}
RECREATE = {"recovery": {"policy": "RecreateReplica", "limit": 2}}


def clique(key, minimum):
    pod_spec = {"containers": [{"name": "main", "image": "v0"}]}
    return {
        "name": key,
        "spec": {"roleName": key, "replicas": 3, "minAvailable": minimum, "podSpec": pod_spec},
    }


async def running(*standalones, minimum=3, **group):
    group |= {"name": "g", "cliqueNames": ["w"], "replicas": 4}
    template = {"cliques": [clique("w", minimum), *standalones], "podCliqueScalingGroups": [group]}
    sim, spec = Simulation(0), {"replicas": 1, "template": template}
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec}))
    await sim.settle()
    return sim


def pods(sim, index):
    return [pod for pod in sim.world.live(kinds.POD) if label(pod, labels.GROUP_REPLICA_INDEX) == str(index)]


def cliques(sim):
    return set(map(uid, sim.world.all(kinds.CLIQUE)))


def available(sim):
    return sim.world.get(kinds.GROUP, "model-0-g")["status"]["availableReplicas"]


def restart(sim, pod, *, recovers=True):
    for is_ready in (False, True)[: 1 + recovers]:
        pod = sim.world.patch(
            kinds.POD, name(pod), container_status(sim.world, pod, ready=is_ready, exit_code=1)
        )


async def test_a_restart_does_not_bring_a_stalled_template_to_an_old_replica():
    sim = await running(**RECREATE)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    for index in (1, 2, 3):
        restart(sim, pods(sim, index)[0])
    await sim.settle()
    assert available(sim) == 3


async def test_what_healed_while_the_operator_was_away_is_left_serving():
    sim = await running(**RECREATE)
    before = cliques(sim)
    for index in range(4):
        restart(sim, pods(sim, index)[0])
    sim.world.now += 3600
    await sim.restart()
    await sim.settle()
    assert cliques(sim) == before
    restart(sim, pods(sim, 1)[0])
    await sim.settle()
    assert len(cliques(sim) - before) == 1


async def test_replicas_that_still_serve_are_recreated_within_the_budget():
    sim = await running(**RECREATE, **BUDGET)
    before, seen = cliques(sim), []
    for index in range(4):
        restart(sim, pods(sim, index)[0])
    sim.world.observers.append(
        lambda *_: seen.append(sum(sum(map(ready, pods(sim, i))) == 3 for i in range(4)))
    )
    await sim.settle()
    assert (min(seen), cliques(sim) & before) == (3, set())


@pytest.mark.parametrize("minimum", [2, 3])
async def test_a_budget_of_0_lets_only_a_replica_that_is_down_be_recreated(minimum):
    sim = await running(minimum=minimum, disruptionBudget={"maxUnavailable": 0}, **RECREATE)
    before = cliques(sim)
    for index in range(4):
        restart(sim, pods(sim, index)[0], recovers=minimum == 3)
    await sim.restart()
    await sim.settle()
    assert cliques(sim) == before
    restart(sim, pods(sim, 1)[1], recovers=False)
    await sim.settle()
    assert (len(cliques(sim) - before), available(sim)) == (1, 4)


async def test_evictions_do_not_use_up_the_limit():
    sim = await running(**RECREATE, **BUDGET)
    for _ in range(4):
        before = cliques(sim)
        assert evict(sim.world, pods(sim, 1)[0])
        await sim.catch_up()
        await operator_alone(sim)
        await sim.settle(horizon=60)
        assert len(cliques(sim) - before) == 1
    assert not sim.world.get(kinds.GROUP, "model-0-g")["status"].get("recoveries")


async def operator_alone(sim):
    """As during a pod's grace period."""
    while options := list(sim.process.options()):
        options[0]()
        await sim.process.breathe()


async def test_an_optional_pod_that_is_unready_blocks_no_drain_and_adds_nothing_when_it_recovers():
    sim = await running(minimum=2, **BUDGET)
    restart(sim, optional := pods(sim, 0)[0], recovers=False)
    await sim.settle()
    assert sim.world.get(kinds.PDB, "model-0-g")["status"]["disruptionsAllowed"] == 1
    allowed = []
    sim.world.observers.append(
        lambda kind, _, new: kind is kinds.PDB and allowed.append(new["status"]["disruptionsAllowed"])
    )
    restart(sim, sim.world.get(kinds.POD, name(optional)))
    await sim.settle()
    assert max(allowed) == allowed[-1] == 1
    assert not any(label(pod, labels.UNCOUNTED) for pod in sim.world.all(kinds.POD))


async def test_scaling_a_member_in_and_straight_out_again_is_no_failure():
    sim = await running(minimum=2, **RECREATE)
    before = cliques(sim)
    sim.world.patch(kinds.CLIQUE, "model-0-g-1-w", {"spec": {"replicas": 2}})
    await sim.until(lambda: len(pods(sim, 1)) < 3)
    sim.world.patch(kinds.CLIQUE, "model-0-g-1-w", {"spec": {"replicas": 3}})
    await sim.restart()
    await sim.settle()
    assert cliques(sim) == before


async def test_a_replica_that_is_down_leaves_the_budget_before_an_update_deletes_it():
    """Otherwise its recovery would add to the disruptions allowed while it is being deleted."""
    sim = await running(**BUDGET)
    selections = []

    def note(verb, resource, *arguments):
        if (verb, resource) == ("delete", kinds.CLIQUE):
            [budget] = sim.world.all(kinds.PDB)
            selections.append((arguments[0], [selects(budget, pod) for pod in pods(sim, 2)]))

    sim.world.eavesdroppers.append(note)
    restart(sim, pods(sim, 2)[0], recovers=False)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    assert selections == [("model-0-g-2-w", [False] * 2)]


async def test_a_clique_and_a_group_of_one_name_have_a_budget_each():
    sim = await running(clique("g", 1) | BUDGET, **BUDGET)
    assert sorted(sim.world.objects[kinds.PDB]) == ["model-0-g", "model-0-g-pods"]


GPU = {"resources": {"limits": {"nvidia.com/gpu": 1}}}


def set_recovery(sim, **fields):
    edit_spec(sim, lambda spec: spec["template"]["podCliqueScalingGroups"][0]["recovery"].update(fields))


async def with_sidecar(main=None, annotations=None):
    sim = await running(**RECREATE)

    def add(spec):
        [entry] = spec["template"]["cliques"]
        entry["spec"]["podSpec"]["containers"] += [{"name": "second", "image": "v0", **(main or {})}]
        entry["annotations"] = annotations or {}

    edit_spec(sim, add)
    await sim.settle()
    return sim


async def recreated_after_restart_of(sim, container):
    """Restarts that container in one pod of every replica, and returns how many replicas are recreated."""
    before = cliques(sim)
    for pod in (pods(sim, index)[0] for index in range(4)):
        statuses = {each["name"]: each for each in pod["status"]["containerStatuses"]}
        count = statuses.get(container, {}).get("restartCount", 0) + 1
        ended = {"terminated": {"exitCode": 0, "finishedAt": stamp(sim.world.now)}}
        statuses[container] = {"name": container, "ready": True, "restartCount": count, "lastState": ended}
        sim.world.patch(kinds.POD, name(pod), {"status": {"containerStatuses": list(statuses.values())}})
    await sim.settle(horizon=60)
    return len(cliques(sim) - before)


@pytest.mark.parametrize(
    ("second", "annotations", "counted", "ignored"),
    [
        pytest.param({}, {}, "main", "second", id="the first container"),
        pytest.param(GPU, {}, "second", "main", id="the container with GPUs"),
        pytest.param(
            {}, {"kubectl.kubernetes.io/default-container": "second"}, "second", "main", id="the default"
        ),
    ],
)
async def test_only_a_restart_of_the_engine_recreates_a_replica(second, annotations, counted, ignored):
    sim = await with_sidecar(second, annotations)
    assert await recreated_after_restart_of(sim, ignored) == 0
    assert await recreated_after_restart_of(sim, counted) == 4


async def test_naming_a_container_counts_its_restarts_from_then_on():
    sim = await with_sidecar()
    assert await recreated_after_restart_of(sim, "second") == 0
    before = cliques(sim)
    set_recovery(sim, containers=["second"])
    await sim.settle(horizon=60)
    assert cliques(sim) == before
    assert await recreated_after_restart_of(sim, "second") == 4


@pytest.mark.parametrize(("container", "recreated"), [("second", 0), ("main", 4)])
async def test_a_stored_sum_of_restarts_is_still_read(container, recreated):
    sim = await with_sidecar()
    await recreated_after_restart_of(sim, "second")
    await sim.process.kill()
    for member in sim.world.all(kinds.CLIQUE):
        ranks = [rank.replace("second=", "") for rank in member["status"]["readyRanks"]]
        assert ranks != member["status"]["readyRanks"]
        sim.world.patch(kinds.CLIQUE, name(member), {"status": {"readyRanks": ranks}})
    sim.world.now += 10
    await sim.restart()
    assert await recreated_after_restart_of(sim, container) == recreated


@pytest.mark.parametrize("index", [0, 1])
async def test_one_loss_makes_each_new_pod_once(index):
    sim = await running(**RECREATE)
    for _ in range(2):  # The second loss has to wait for a back-off.
        sim.process.writes.clear()
        sim.world.delete(kinds.POD, name(pods(sim, index)[0]))
        await sim.until(lambda: sum(write[:2] == ("create", "Pod") for write in sim.process.writes) >= 3)
        await sim.settle(horizon=1.5)
        assert sum(write[:2] == ("create", "Pod") for write in sim.process.writes) == 3
        assert sum(map(ready, pods(sim, index))) == 3


async def test_a_lost_pod_is_replaced_while_the_rate_limit_holds_its_recreation():
    sim = await running(**RECREATE)
    sim.config = configuration({"brakes": {"maxTerminations": 1, "period": "1h"}})
    await sim.restart()
    before = cliques(sim)
    for index in (1, 2):
        sim.world.delete(kinds.POD, name(pods(sim, index)[0]))
    await sim.settle(horizon=60)
    assert (len(cliques(sim) - before), available(sim)) == (1, 4)


@pytest.mark.parametrize(
    "ending",
    [
        {"phase": "Failed", "reason": "Evicted", "conditions": []},
        {
            "phase": "Failed",
            "conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}],
        },
    ],
)
@pytest.mark.parametrize("seed", range(4))
async def test_preemption_and_node_pressure_do_not_use_up_the_limit(ending, seed):
    sim = await running(**RECREATE)
    sim.random.seed(seed)
    for _ in range(4):
        before = cliques(sim)
        sim.world.patch(kinds.POD, name(pods(sim, 1)[0]), {"status": ending})
        await sim.settle(horizon=60)
        assert len(cliques(sim) - before) == 1
    assert not sim.world.get(kinds.GROUP, "model-0-g")["status"].get("recoveries")
