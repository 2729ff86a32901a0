"""Gang scheduling beside awkward neighbours: slow drains, refused deletes, rejected pods and nodes that flicker."""

import pytest

from grove_api import kinds, labels
from grove_operator.model import watched
from grove_operator.runtime.errors import ApiError
from simulation import nodes
from simulation.gang_sets import IN_A_RACK, add_priority_class, add_set, is_bound, of_set, site, wait_of
from simulation.small_sets import create, role, serving
from simulation.users import set_images
from simulation.world import label, name, stamp

pytestmark = pytest.mark.no_cover
HIGH = {"priority": 10}


def gpus(n, **more):
    resources = {"limits": {nodes.GPU: str(n)}} if n else {}
    return {"containers": [{"name": "main", "image": "v0", "resources": resources}], **more}


def count(sim, set_name):
    return sum(map(is_bound, of_set(sim, set_name)))


def preempted(sim):
    seen = []

    def note(resource, old):
        if any(c["type"] == "DisruptionTarget" for c in old.get("status", {}).get("conditions", ())):
            seen.append((name(old), old["spec"].get("nodeName")))

    sim.world.delete_observers.append(note)
    return seen


def drain_slowly(sim, pod, seconds=3600):
    due = {"deletionTimestamp": stamp(sim.world.now + seconds), "finalizers": ["example.com/keep"]}
    sim.world.patch(watched.OTHER_POD, name(pod), {"metadata": due})


async def test_replacements_preempt_only_if_the_minimum_is_then_whole():
    sim = site(dict.fromkeys("abcd", 1))
    add_set(sim, "high", {"x": 4}, pod=HIGH)
    await sim.wait(10)
    nodes.add_node(sim.world, "e", "e", 1)
    add_set(sim, "low", {"w": 1})
    await sim.wait(10)
    seen = preempted(sim)
    for node in "cd":
        sim.world.remove(kinds.NODE, node)
    await sim.wait(1)
    for pod in of_set(sim, "high"):
        if pod["spec"]["nodeName"] in "cd":
            sim.world.remove(kinds.POD, name(pod))
    await sim.wait(60)
    assert (seen, count(sim, "high"), count(sim, "low")) == ([], 2, 1)


async def test_the_right_surplus_pod_goes_and_not_its_whole_gang():
    sim = site({"a": 2, "b": 2})
    nodes.add_other_pod(sim.world, nodeName="a", priority=100)
    nodes.add_other_pod(sim.world, nodeName="b")
    add_set(sim, "low", {"w": (2, 1)})
    await sim.wait(10)
    assert count(sim, "low") == 2
    seen = preempted(sim)
    add_set(sim, "high", {"x": 1}, pod=gpus(2, **HIGH))
    await sim.wait(60)
    assert count(sim, "high") == 1
    assert [node for _, node in seen] == ["b", "b"], seen


async def test_a_preemptor_that_kube_scheduler_refuses_does_not_preempt_for_ever():
    sim = site(dict.fromkeys("abcdef", 1))
    add_set(sim, "low", {"w": 2}, podCliqueScalingGroups=[{"name": "g", "cliqueNames": ["w"], "replicas": 3}])
    await sim.wait(10)
    seen = preempted(sim)
    sim.unschedulable.add("x")
    add_set(sim, "high", {"x": 2}, pod=HIGH)
    totals = []
    for _ in range(3):
        for _ in range(12):  # Any pod event starts a pass.
            job = nodes.add_other_pod(sim.world, 0, nodeName="a", priority=100)
            await sim.wait(300)
            sim.world.remove(watched.OTHER_POD, name(job))
        totals.append(len(seen))
    assert totals == [4, 4, 4]
    assert "refused it twice" in str(sim.world.get(kinds.GANG, "high-0")["status"])


@pytest.mark.parametrize("bad", ["stays", "is deleted", "is not rejected"])
async def test_one_rejected_set_does_not_switch_off_preemption(bad):
    sim = site(dict.fromkeys("abc", 1))
    for node in "abc":
        nodes.add_other_pod(sim.world, nodeName=node)
    sim.world.rejects = lambda pod: label(pod, labels.PART_OF) == "bad" and bad != "is not rejected"
    add_set(sim, "bad", {"w": 3}, pod=gpus(0))
    await sim.wait(120)
    if bad == "is deleted":
        sim.world.delete(kinds.SET, "bad")
    add_set(sim, "high", {"x": 2}, pod=HIGH)
    await sim.wait(3000)
    assert count(sim, "high") == 2, [
        c["message"] for c in sim.world.get(kinds.GANG, "high-0")["status"]["conditions"]
    ]


@pytest.mark.parametrize("churn", [True, False])
async def test_cpu_pods_that_come_and_go_do_not_keep_gpus_idle(churn):
    sim = site({"only": 4})
    for set_name, size in (("old", 1), ("large", 4), ("service", 1)):
        add_set(sim, set_name, {"w": size})
        await sim.wait(10)
    sim.world.delete(kinds.SET, "old")
    await sim.wait(3)
    add_set(sim, "new", {"w": 1})
    for _ in range(40):
        job = nodes.add_other_pod(sim.world, 0, nodeName="only")
        await sim.wait(30)
        if churn:
            sim.world.remove(watched.OTHER_POD, name(job))
    assert count(sim, "new") == 1, wait_of(sim, "new-0")


async def test_a_new_gang_waiting_for_a_long_drain_does_not_block_a_serving_set():
    sim = site(dict.fromkeys("abcde", 1))
    slow = nodes.add_other_pod(sim.world, nodeName="e")
    add_set(
        sim, "service", {"w": 1}, podCliqueScalingGroups=[{"name": "g", "cliqueNames": ["w"], "replicas": 1}]
    )
    await sim.wait(10)
    drain_slowly(sim, slow)
    add_set(sim, "large", {"w": 4})
    await sim.wait(10)
    sim.world.patch(kinds.GROUP, "service-0-g", {"spec": {"replicas": 2}})
    await sim.wait(300)
    assert count(sim, "service") == 2, (wait_of(sim, "large-0"), nodes.free_gpus(sim.world, "c"))


async def test_own_nominations_do_not_tie_a_gang_to_a_rack():
    sim = site({"a": 2})
    slow = nodes.add_other_pod(sim.world, 2, nodeName="a")
    drain_slowly(sim, slow)
    add_set(sim, "model", {"w": 2}, **IN_A_RACK)
    await sim.wait(10)
    nodes.add_node(sim.world, "b", "b", 2)
    await sim.wait(300)
    assert count(sim, "model") == 2, wait_of(sim, "model-0")


async def test_nobody_is_preempted_in_the_nominated_rack_while_another_is_free():
    sim = site({"a": 3})
    slow = nodes.add_other_pod(sim.world, 2, nodeName="a")
    nodes.add_other_pod(sim.world, nodeName="a")
    drain_slowly(sim, slow, 30)
    sim.world.exit_seconds = 25
    await sim.wait(1)
    seen = preempted(sim)
    add_set(sim, "model", {"w": 2}, pod=HIGH, **IN_A_RACK)
    await sim.wait(5)
    nodes.add_node(sim.world, "b", "b", 2)
    await sim.wait(2)
    sim.world.patch(kinds.NODE, "a", {"status": {"allocatable": {nodes.GPU: "2"}}})
    await sim.wait(60)
    assert seen == []


async def test_a_victim_that_cannot_be_deleted_is_passed_over():
    sim = site(dict.fromkeys("abc", 1))
    guarded, *_ = [nodes.add_other_pod(sim.world, nodeName=node) for node in "abc"]

    def refuse(resource, old):
        if name(old) == name(guarded):
            raise ApiError(403, "Forbidden", "denied by a policy")

    sim.world.delete_observers.append(refuse)
    add_set(sim, "high", {"x": 2}, pod=HIGH)
    await sim.wait(600)
    status = sim.world.get(kinds.SET, "high")["status"]
    assert count(sim, "high") == 2, (
        wait_of(sim, "high-0"),
        status.get("lastErrors"),
        len(sim.world.all(watched.OTHER_POD)),
    )


async def test_a_replica_without_gates_is_not_left_half_bound():
    sim = site({f"node-{index}": 1 for index in range(200)})
    add_set(sim, "model", {"leader": 1, "w": 1})
    await sim.settle()

    def refuse(world, body, *, is_dry_run):
        if label(body, labels.CLIQUE) == "model-1-w":
            raise ApiError(403, "Forbidden", "denied by a policy")

    sim.world.admission_plugins.append(refuse)
    sim.world.patch(kinds.SET, "model", {"spec": {"replicas": 2}})
    await sim.wait(1000)
    assert count(sim, "model") == 2


async def test_waiting_pods_get_a_class_that_is_created_a_moment_later():
    sim = site({"only": 1})
    nodes.add_other_pod(sim.world, nodeName="only")
    add_set(sim, "model", {"w": 1}, priorityClassName="production")
    await sim.wait(1)
    add_priority_class(sim, "production", 20)
    await sim.wait(900)
    assert count(sim, "model") == 1, (
        wait_of(sim, "model-0"),
        sim.world.get(kinds.SET, "model")["status"].get("lastErrors"),
    )


async def test_a_short_blip_of_one_node_does_not_cost_the_room_on_the_others():
    sim = site(dict.fromkeys("ab", 1))
    sim.world.exit_seconds = 20
    create(sim, [role("w", 2)], group={"replicas": 1})
    await sim.wait(10)
    nodes.add_other_pod(sim.world)
    await sim.wait(10)
    set_images(sim, ["w"], "v1")
    await sim.wait(18)
    assert wait_of(sim, "model-0") == "RoomReserved"
    sim.world.patch(kinds.NODE, "b", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
    sim.world.dead_nodes["b"] = sim.world.now
    await sim.wait(4)
    del sim.world.dead_nodes["b"]
    sim.world.patch(kinds.NODE, "b", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
    await sim.wait(100)
    assert len(serving(sim, "v1")) == 2, [p["spec"].get("nodeName") for p in sim.world.all(watched.OTHER_POD)]


async def test_a_preemptor_with_required_affinity_to_itself_takes_victims_on_one_node():
    sim = site(dict.fromkeys("ab", 1))
    for node in "ab":
        nodes.add_other_pod(sim.world, nodeName=node)
    term = {
        "labelSelector": {"matchLabels": {labels.PART_OF: "high"}},
        "topologyKey": "kubernetes.io/hostname",
    }
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    seen = preempted(sim)
    add_set(sim, "high", {"x": 2}, pod=HIGH | {"affinity": affinity})
    await sim.wait(10)
    assert seen == []
