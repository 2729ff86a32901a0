"""A replica that is replaced keeps its room, on a cluster that is exactly full and has others waiting."""

from collections import Counter

import pytest

from grove_api import kinds, labels
from grove_operator.model import watched
from grove_operator.plan.gang_scheduling import contested_nodes
from grove_operator.runtime.errors import ApiError
from simulation import nodes
from simulation.gang_sets import (
    add_priority_class,
    add_set,
    bound,
    is_bound,
    of_set,
    site,
    wait_of,
)
from simulation.kubelets import container_status, fail_node
from simulation.process import WITHOUT_GANGS
from simulation.quotas import set_quota
from simulation.small_sets import COHERENT, create, die_once, images, role, serving
from simulation.users import edit_spec, set_images, set_readiness
from simulation.world import PLACEHOLDER, finished, label, name, owner, stamp, terminating

pytestmark = pytest.mark.no_cover

RECREATES = {"replicas": 2, "recovery": {"policy": "RecreateReplica"}}


async def full(*, group=None, exit_seconds=20, rivals=("pod", "gang"), **options):
    """Four pods run on four nodes. A plain pod and a younger gang of the same priority wait for one GPU each."""
    sim = site(dict.fromkeys("abcd", 1))
    sim.world.exit_seconds = exit_seconds
    create(sim, [role("w", 2) if group else role("w", 4, minimum=2)], group=group, **options)
    await sim.wait(10)
    if "pod" in rivals:
        nodes.add_other_pod(sim.world)
    if "gang" in rivals:
        add_set(sim, "rival", {"x": 1})
    await sim.wait(100)
    return sim


def homes(sim):
    return {pod["spec"]["hostname"]: pod["spec"]["nodeName"] for pod in serving(sim)}


def has_its_room(sim):
    return len([pod for pod in of_set(sim, "model") if is_bound(pod)]) == 4 and not sim.world.all(PLACEHOLDER)


@pytest.mark.parametrize("exit_seconds", [0, 20])
@pytest.mark.parametrize("spec", [None, COHERENT], ids=["rolling", "coherent"])
@pytest.mark.parametrize("group", [None, {"replicas": 2}], ids=["standalone", "group"])
@pytest.mark.parametrize("rival", ["pod", "gang"])
async def test_an_update_gets_its_room_back(rival, group, spec, exit_seconds):
    sim = await full(group=group, exit_seconds=exit_seconds, rivals=[rival], spec=spec)
    before = homes(sim)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert (len(serving(sim, "v1")), has_its_room(sim)) == (4, True)
    assert spec or homes(sim) == before


@pytest.mark.parametrize("seed", range(8))
async def test_an_update_gets_its_room_back_through_restarts_and_lost_messages(seed):
    sim = await full(group={"replicas": 2}, exit_seconds=0)
    sim.random.seed(seed)
    set_images(sim, ["w"], "v1")
    for _ in range(12):
        await sim.stumble(25)
        await sim.restart()
    await sim.settle()
    assert (len(serving(sim, "v1")), has_its_room(sim)) == (4, True)


@pytest.mark.parametrize("group", [None, {"replicas": 2}], ids=["standalone", "group"])
async def test_an_update_under_a_full_quota_gets_its_room_back(group):
    sim = await full(group=group, rivals=["pod"])
    set_quota(sim.world, gpus=5)  # The rival is in this namespace too.
    await sim.wait(5)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert (len(serving(sim, "v1")), has_its_room(sim)) == (4, True)


@pytest.mark.parametrize("event", ["crash", "deleted pod", "termination"])
async def test_a_recovery_gets_its_room_back(event):
    sim = await full(group=RECREATES, terminationDelay="30s")
    before, pod = bound(sim), serving(sim)[-1]
    if event == "crash":
        sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=False, exit_code=1))
    elif event == "deleted pod":
        sim.world.delete(kinds.POD, name(pod))
    else:
        set_readiness(sim, serving(sim), ready=False)
    await sim.settle()
    assert has_its_room(sim)
    assert len(before.keys() - bound(sim).keys()) == (4 if event == "termination" else 2)


async def test_a_pod_that_vanishes_keeps_its_room_from_other_gangs_while_it_cannot_be_created():
    sim = await full(rivals=["gang"])
    sim.world.refuses_pods = True
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.wait(60)
    sim.world.refuses_pods = False
    await sim.settle()
    assert has_its_room(sim)


async def test_a_second_edit_keeps_the_room_of_successors_that_never_ran():
    sim = await full(group={"replicas": 2})
    set_images(sim, ["w"], "v1")
    await sim.wait(5)
    assert wait_of(sim, "model-0") == "RoomReserved"
    set_images(sim, ["w"], "v2")
    await sim.settle()
    assert (len(serving(sim, "v2")), has_its_room(sim)) == (4, True)


async def test_successors_prefer_their_old_nodes_to_free_ones():
    sim = site(dict.fromkeys("wxyz", 1))
    sim.world.exit_seconds = 20
    create(sim, [role("w", 4, minimum=1)])
    await sim.settle()
    before = homes(sim)
    for node in "abcdefgh":
        nodes.add_node(sim.world, node, node, 1)
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert (images(sim), homes(sim)) == (["v1"] * 4, before)


async def test_a_gang_of_higher_priority_takes_reserved_room():
    sim = await full(rivals=[])
    add_set(sim, "urgent", {"x": 1}, pod={"priority": 5, "preemptionPolicy": "Never"})
    await sim.wait(5)
    sim.world.delete(kinds.POD, name(serving(sim)[-1]))
    await sim.settle()
    assert all(map(is_bound, of_set(sim, "urgent")))


@pytest.mark.parametrize("change", ["scale-in", "suspension", "deletion"])
async def test_room_that_is_not_wanted_back_goes_to_others_at_once(change):
    sim = await full(group={"replicas": 2}, exit_seconds=0)
    if change == "scale-in":
        sim.world.patch(kinds.GROUP, "model-0-g", {"spec": {"replicas": 1}})
    elif change == "suspension":
        edit_spec(sim, lambda spec: spec.update(suspend=True))
    else:
        sim.world.delete(kinds.SET, "model")
    await sim.wait(3)
    assert all(map(is_bound, (*of_set(sim, "rival"), *sim.world.all(watched.OTHER_POD))))


async def test_room_that_is_too_little_for_the_successors_soon_goes_to_others():
    sim = await full(group=RECREATES, exit_seconds=0, rivals=["pod"])
    lost = max(serving(sim), key=lambda pod: label(pod, labels.GROUP_REPLICA_INDEX))
    fail_node(sim.world, lost["spec"]["nodeName"])
    sim.world.remove(kinds.POD, name(lost))
    await sim.wait(20)
    assert not any(map(is_bound, sim.world.all(watched.OTHER_POD)))
    await sim.wait(20)
    assert all(map(is_bound, sim.world.all(watched.OTHER_POD)))
    assert not sim.world.all(PLACEHOLDER)


async def test_nominations_are_renewed_while_they_wait_and_never_afterwards():
    sim = await full(group={"replicas": 2}, exit_seconds=28)
    set_images(sim, ["w"], "v1")
    await sim.wait(2)
    nominated = [pod for pod in sim.world.all(kinds.POD) if nodes.nominated_node(pod)]
    assert len(nominated) == 2
    await sim.wait(6)
    assert all(sim.world.get(kinds.POD, name(pod)) != pod for pod in nominated)
    await sim.settle()
    assert not sim.process.timers


@pytest.mark.parametrize("then", ["the update is paused", "gang scheduling is switched off"])
async def test_a_placeholder_whose_delete_never_follows_is_removed(then):
    sim = await full()
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: any(map(nodes.nominated_node, sim.world.all(PLACEHOLDER))))
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": True}))
    sim.config = sim.config if then == "the update is paused" else WITHOUT_GANGS
    await sim.restart()
    await sim.wait(35)
    assert (len(serving(sim, "v0")), has_its_room(sim)) == (4, True)


@pytest.mark.parametrize(("priority", "is_gated"), [(0, True), (1, False)])
async def test_a_placeholder_keeps_no_more_important_gang_waiting(priority, is_gated):
    sim = site({"a": 2})
    create(sim, [role("w", 1)])
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: any(map(nodes.nominated_node, sim.world.all(PLACEHOLDER))))
    edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": True}))
    await sim.restart()
    add_set(sim, "other", {"x": 1}, pod={"priority": priority})
    await sim.wait(5)
    (pod,) = of_set(sim, "other")
    assert (bool(pod["spec"].get("schedulingGates")), is_bound(pod)) == (is_gated, not is_gated)
    assert sim.world.all(PLACEHOLDER)


async def test_an_update_goes_on_if_placeholders_are_refused():
    sim = await full(rivals=["gang"])
    sim.world.refuses_placeholders = True
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert (len(serving(sim, "v1")), has_its_room(sim)) == (4, True)


async def test_a_node_whose_kubelet_rejects_pods_is_avoided_for_a_while():
    sim = site({"bad": 2, "good": 5})
    await sim.settle()
    sim.world.rejects = lambda pod: pod["spec"]["nodeName"] == "bad"
    create(sim, [role("w")])
    await sim.wait(5)
    assert list(homes(sim).values()) == ["good"]
    sim.world.rejects = lambda pod: False
    await sim.wait(700)
    add_set(sim, "later", {"x": 1})
    await sim.settle()
    assert [pod["spec"]["nodeName"] for pod in of_set(sim, "later")] == ["bad"]


async def test_an_update_keeps_its_gpus_from_pods_that_come_after_the_delete():
    sim = site(dict.fromkeys("abcdefgh", 1))
    sim.world.exit_seconds = 5
    create(sim, [role("w", 1)])
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: not serving(sim))
    for _ in range(8):
        nodes.add_other_pod(sim.world)
    await sim.be_down(20)
    await sim.settle()
    assert len(serving(sim, "v1")) == 1


def nominate_preemptor(monkeypatch, sim, priority, node="a"):
    """Adds a pod that stays nominated for a node, and returns its name."""
    pass_over(monkeypatch, preemptor := nodes.add_other_pod(sim.world, priority=priority))
    sim.world.patch(watched.OTHER_POD, name(preemptor), {"status": {"nominatedNodeName": node}})
    return name(preemptor)


@pytest.mark.parametrize("has_successor", [False, True], ids=["placeholder", "nominated successor"])
@pytest.mark.parametrize("priority", [0, 1], ids=["equal preemptor", "higher preemptor"])
async def test_room_is_kept_while_kube_scheduler_preempts_a_neighbour(monkeypatch, priority, has_successor):
    """It nominates the preemptor before it deletes the victim, so for a moment the node seems to hold too much."""
    sim = site({"a": 2, "b": 1})
    sim.world.exit_seconds = 20
    victim = nodes.add_other_pod(sim.world, nodeName="a", priority=priority - 1)
    bystander = nodes.add_other_pod(sim.world, nodeName="b", priority=-1)
    create(sim, [role("w", 1)])
    await sim.settle()
    rival = nodes.add_other_pod(sim.world, priority=-1)
    sim.world.refuses_pods = not has_successor
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.wait(18)

    preemptor = nominate_preemptor(monkeypatch, sim, priority)
    await sim.wait(4)
    sim.world.remove(watched.OTHER_POD, preemptor)
    await sim.wait(1)
    sim.world.refuses_pods = False
    await sim.settle()
    assert len(serving(sim)) == 1
    others = (sim.world.get(watched.OTHER_POD, name(pod)) for pod in (victim, bystander, rival))
    assert [*map(is_bound, others)] == [True, True, False]


async def test_a_successor_preempts_elsewhere_once_a_more_important_pod_stays_nominated_for_its_room(
    monkeypatch,
):
    sim = site({"a": 1, "b": 1})
    sim.world.exit_seconds = 5
    victim = nodes.add_other_pod(sim.world, nodeName="b", priority=-1)
    create(sim, [role("w", 1)])
    await sim.settle()
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.wait(1)
    nominate_preemptor(monkeypatch, sim, 1)
    await sim.wait(8)
    assert not terminating(sim.world.get(watched.OTHER_POD, name(victim)))
    await sim.wait(12)
    assert list(homes(sim).values()) == ["b"]


async def neighbours():
    """Two sets of one pod fill a node. The pod of the set `other` is deleted, and its successor is nominated.

    Returns the simulation and the name of the terminating pod.
    """
    sim = site({"a": 2})
    sim.world.exit_seconds = 20
    create(sim, [role("w", 1)])
    add_set(sim, "other", {"x": 1})
    await sim.settle()
    nodes.add_other_pod(sim.world)
    old = name(of_set(sim, "other")[0])
    sim.world.delete(kinds.POD, old)
    await sim.wait(10)
    return sim, old


async def test_no_placeholder_gets_in_the_way_of_a_pod_that_is_being_bound(monkeypatch):
    sim, old = await neighbours()
    with monkeypatch.context() as slow:
        slow.setattr(nodes, "schedule", lambda *_: None)
        sim.world.remove(kinds.POD, old)
        await sim.wait(0.5)
        set_images(sim, ["w"], "v1")
        await sim.wait(1)
    await sim.wait(1)
    assert [*map(is_bound, of_set(sim, "other"))] == [True]
    await sim.settle()
    assert len(serving(sim, "v1")) == 1


async def test_a_delete_waits_only_a_few_seconds_while_pods_keep_being_ungated_for_its_node(monkeypatch):
    sim = site({"a": 20})
    create(sim, [role("w", 1)])
    await sim.settle()
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    for number in range(4):
        add_set(sim, f"other{number}", {"x": 1}, pod={"nodeSelector": {nodes.RACK: "a"}})
        await sim.wait(1)
        set_images(sim, ["w"], "v1")
        await sim.wait(1.5)
        assert bool(serving(sim)) == (number < 2)


async def test_no_pod_is_ungated_while_a_placeholder_for_its_node_is_on_its_way():
    sim, old = await neighbours()
    set_images(sim, ["w"], "v1")
    await sim.until(lambda: sim.world.all(PLACEHOLDER))
    await sim.process.breathe()
    delayed = [*sim.process.replies]
    sim.process.replies.clear()
    sim.world.remove(kinds.POD, old)
    for _ in range(200):
        sim._advance()
        await sim.process.breathe()
    assert [bool(pod["spec"].get("schedulingGates")) for pod in of_set(sim, "other")] == [True]
    sim.process.replies.extend(delayed)
    await sim.settle()
    assert (len(serving(sim, "v1")), len(serving(sim))) == (1, 2)


async def test_no_successor_is_nominated_beside_its_placeholder_while_another_pod_is_being_bound(monkeypatch):
    sim, old = await neighbours()
    sim.world.refuses_pods = True
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    schedule, rival = nodes.schedule, name(sim.world.all(watched.OTHER_POD)[0])
    with monkeypatch.context() as slow:
        slow.setattr(nodes, "schedule", lambda *_: None)
        await sim.wait(0.1)
        sim.world.remove(kinds.POD, old)
        await sim.until(lambda: not of_set(sim, "other")[0]["spec"].get("schedulingGates"))
        sim.world.refuses_pods, until = False, sim.world.now + 3
        sim.world.wake_at(until)
        await sim.until(
            lambda: sim.world.now >= until or any(map(nodes.nominated_node, of_set(sim, "model")))
        )
        assert of_set(sim, "model")
        schedule(sim.world, kinds.POD, of_set(sim, "other")[0])()
    assert [*map(is_bound, of_set(sim, "other"))] == [True]
    await sim.settle()
    assert (len(serving(sim)), is_bound(sim.world.get(watched.OTHER_POD, rival))) == (2, False)


@pytest.mark.parametrize("is_gone", [False, True])
async def test_a_lost_pods_placeholder_waits_for_a_binding_only_while_that_pod_holds_its_room(
    monkeypatch, is_gone
):
    sim, old = await neighbours()
    nodes.add_other_pod(sim.world, 0, nodeName="a")
    sim.world.delete(watched.OTHER_POD, name(sim.world.all(watched.OTHER_POD)[-1]))
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    sim.world.remove(kinds.POD, old)
    await sim.wait(0.5)
    sim.world.refuses_pods = True
    (sim.world.remove if is_gone else sim.world.delete)(kinds.POD, name(serving(sim)[0]))
    await sim.wait(1)
    assert len(sim.world.all(PLACEHOLDER)) == is_gone
    await sim.wait(5)
    assert len(sim.world.all(PLACEHOLDER)) == 1


async def test_a_lost_pods_placeholder_does_not_wait_for_the_binding_of_a_pod_that_fits_beside_it(
    monkeypatch,
):
    sim = site({"a": 1})
    sim.world.exit_seconds = 3
    create(sim, [role("w", 1)])
    await sim.settle()
    rival, schedule = name(nodes.add_other_pod(sim.world)), nodes.schedule
    monkeypatch.setattr(nodes, "schedule", lambda *each: None if each[1] is kinds.POD else schedule(*each))
    without_gpus = {"containers": [{"name": "main", "image": "v0"}], "nodeSelector": {nodes.RACK: "a"}}
    add_set(sim, "other", {"x": 2}, pod=without_gpus)
    await sim.wait(0.5)
    assert [pod["spec"].get("schedulingGates") or None for pod in of_set(sim, "other")] == [None, None]
    sim.world.refuses_pods = True
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.wait(1)
    assert [*map(nodes.nominated_node, sim.world.all(PLACEHOLDER))] == ["a"]
    await sim.wait(3)
    assert (nodes.pods_on(sim.world, "a"), is_bound(sim.world.get(watched.OTHER_POD, rival))) == ([], False)


async def test_a_successors_nomination_does_not_wait_for_the_binding_of_a_pod_that_fits_beside_it(
    monkeypatch,
):
    sim = site({"a": 1})
    sim.world.exit_seconds = 3
    create(sim, [role("w", 1)])
    await sim.settle()
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    add_set(sim, "other", {"x": 2}, pod={"containers": [{"name": "main", "image": "v0"}]})
    await sim.wait(0.5)
    sim.world.refuses_placeholders = True
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.wait(1)
    assert [*map(nodes.nominated_node, of_set(sim, "model"))] == ["a"]


async def test_a_successor_stays_nominated_while_the_nomination_that_displaces_it_waits(monkeypatch):
    sim = site({"a": 5})
    sim.world.exit_seconds = 20
    create(sim, [role("w", 2)], group={"replicas": 1})
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await sim.wait(6)
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    add_set(sim, "other", {"x": 1})
    await sim.wait(0.5)
    add_set(sim, "urgent", {"x": 4}, pod={"priority": 5, "preemptionPolicy": "Never"})

    def nominations():
        return [
            sum(bool(nodes.nominated_node(pod)) for pod in of_set(sim, each)) for each in ("model", "urgent")
        ]

    await sim.wait(1)
    assert nominations() == [2, 0]
    await sim.wait(6)
    assert nominations() == [1, 4]


def on_rack_a(gpus=1, **more):
    containers = [{"name": "main", "image": "v0", "resources": {"limits": {nodes.GPU: str(gpus)}}}]
    return {"containers": containers, "nodeSelector": {nodes.RACK: "a"}, **more}


async def test_a_nomination_is_taken_back_at_once_if_the_one_that_displaces_it_does_not_wait(monkeypatch):
    sim, schedule = site({"a": 4, "b": 1}), nodes.schedule
    sim.world.exit_seconds = 25
    add_set(sim, "low", {"x": 1}, pod=on_rack_a(2, priority=-1))
    await sim.settle()
    filler = nodes.add_other_pod(sim.world, nodeName="a")
    create(sim, [role("w", 2)], group={"replicas": 1})
    await sim.settle()
    [old] = (pod for pod in of_set(sim, "model") if pod["spec"]["nodeName"] == "a")
    set_images(sim, ["w"], "v1")
    await sim.wait(3)
    sim.world.remove(kinds.POD, name(old))
    await sim.wait(1)
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    add_set(sim, "other", {"x": 1}, pod=on_rack_a(preemptionPolicy="Never"))
    await sim.wait(1)
    sim.world.remove(watched.OTHER_POD, name(filler))
    await sim.wait(0.5)
    add_set(sim, "preemptor", {"x": 1}, pod=on_rack_a(2, priority=9))
    await sim.wait(0.5)
    add_set(sim, "urgent", {"x": 1}, pod=on_rack_a(priority=5, preemptionPolicy="Never"))
    await sim.wait(0.5)
    schedule(sim.world, kinds.POD, of_set(sim, "other")[0])()
    assert is_bound(of_set(sim, "other")[0])


async def test_a_successor_that_just_fits_beside_a_pod_that_is_being_bound_is_nominated_at_once(monkeypatch):
    sim = site({"a": 3, "b": 1})
    sim.world.exit_seconds = 3
    filler = nodes.add_other_pod(sim.world, 2, nodeName="a")
    create(sim, [role("w", 2)], group={"replicas": 1})
    await sim.settle()
    sim.world.remove(watched.OTHER_POD, name(filler))
    await sim.wait(10)
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    add_set(sim, "other", {"x": 1}, pod=on_rack_a())
    await sim.wait(0.5)
    sim.world.refuses_placeholders = True
    for pod in serving(sim):
        sim.world.delete(kinds.POD, name(pod))
    await sim.wait(1)
    assert set(map(nodes.nominated_node, of_set(sim, "model"))) == {"a", "b"}


async def test_a_successor_whose_room_is_free_is_nominated_while_another_pod_is_being_bound(monkeypatch):
    sim = site({"a": 3})
    sim.world.exit_seconds = 20
    create(sim, [role("w", 2)])
    await sim.settle()
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    add_set(sim, "other", {"x": 1})
    await sim.wait(0.5)
    gone, ending = serving(sim)
    for pod in (gone, ending):
        sim.world.delete(kinds.POD, name(pod))
    await sim.wait(0.5)
    sim.world.remove(kinds.POD, name(gone))
    await sim.wait(1)
    nominated = [pod["spec"]["hostname"] for pod in of_set(sim, "model") if nodes.nominated_node(pod)]
    assert nominated == [gone["spec"]["hostname"]]


@pytest.mark.parametrize("has_successor", [False, True], ids=["placeholder", "nominated successor"])
async def test_room_is_kept_from_a_pod_that_was_ungated_just_as_its_own_was_taken(monkeypatch, has_successor):
    sim = site({"a": 2, "b": 1})
    sim.world.exit_seconds = 25
    filler = nodes.add_other_pod(sim.world, nodeName="a")
    create(sim, [role("w", 2)])
    await sim.settle()
    sim.world.refuses_pods = not has_successor
    old = {pod["spec"]["nodeName"]: name(pod) for pod in serving(sim)}
    for each in old.values():
        sim.world.delete(kinds.POD, each)
    await sim.wait(1)
    sim.world.remove(kinds.POD, old["a"])
    await sim.wait(11)
    with monkeypatch.context() as slow:
        slow.setattr(nodes, "schedule", lambda *_: None)
        sim.world.remove(watched.OTHER_POD, name(filler))
        sim.world.refuses_pods = False
        add_set(sim, "other", {"x": 1})
        await sim.wait(0.5)
        sim.world.refuses_pods = not has_successor
        assert [bool(pod["spec"].get("schedulingGates")) for pod in of_set(sim, "other")] == [False]
        nodes.add_other_pod(sim.world, nodeName="a")
        await sim.wait(1)
        holders = of_set(sim, "model") if has_successor else sim.world.all(PLACEHOLDER)
        assert {*map(nodes.nominated_node, holders)} == {"a", "b"}
    await sim.wait(1)
    sim.world.refuses_pods = False
    await sim.settle()
    assert [is_bound(pod) for each in ("model", "other") for pod in of_set(sim, each)] == [True, True, False]


@pytest.mark.parametrize("seed", range(6))
async def test_successors_that_a_second_coherent_edit_replaces_stay_nominated_until_they_are_deleted(seed):
    sim = await full(rivals=["pod"], spec=COHERENT)
    set_images(sim, ["w"], "v1")
    await sim.wait(5)
    withdrawn = []

    def note(kind, old, new):
        if kind is kinds.POD and old and new and nodes.nominated_node(old):
            withdrawn.extend([name(new)] * (not nodes.nominated_node(new) and not is_bound(new)))

    sim.world.observers.append(note)
    sim.random.seed(seed)
    set_images(sim, ["w"], "v2")
    await sim.stumble(100)
    await sim.settle()
    assert (withdrawn, len(serving(sim, "v2")), has_its_room(sim)) == ([], 4, True)


def end_slowly(sim, resource, pod, grace):
    """Deletes a pod that ends only when the test removes it."""
    sim.world.exit_seconds = 5000
    metadata = {"deletionTimestamp": stamp(sim.world.now + grace), "finalizers": ["example.com/slow"]}
    sim.world.patch(resource, pod, {"metadata": metadata})


def pass_over(monkeypatch, *pods):
    """Keeps the scheduler from placing these pods."""
    schedule, names = nodes.schedule, set(map(name, pods))
    monkeypatch.setattr(nodes, "schedule", lambda *given: name(given[2]) not in names and schedule(*given))


@pytest.mark.parametrize("is_taken", [True, False])
@pytest.mark.parametrize("room", ["new node", "freed", "withdrawn"])
async def test_a_successor_leaves_its_room_only_for_room_that_the_queue_has_passed_over(
    monkeypatch, room, is_taken
):
    sim = site({"a": 1, "b": 1} if room != "new node" else {"a": 1})
    filler = (
        nominate_preemptor(monkeypatch, sim, 1, "b")
        if room == "withdrawn"
        else name(nodes.add_other_pod(sim.world, nodeName="b"))
    )
    await sim.wait(20)
    create(sim, [role("w", 1)])
    await sim.settle()
    pass_over(monkeypatch, rival := nodes.add_other_pod(sim.world))
    end_slowly(sim, kinds.POD, old := name(serving(sim)[0]), 55)
    await sim.wait(5)
    sim.world.remove(watched.OTHER_POD, filler)
    if room == "new node":
        nodes.add_node(sim.world, "b", "b", 1)
    await sim.wait(0.5)
    assert [*map(nodes.nominated_node, of_set(sim, "model"))] == ["a"]
    if is_taken:
        sim.world.patch(watched.OTHER_POD, name(rival), {"spec": {"nodeName": "b"}})
    await sim.wait(5)
    sim.world.remove(kinds.POD, old)
    await sim.settle()
    assert list(homes(sim).values()) == ["a" if is_taken else "b"]


@pytest.mark.parametrize(
    ("rival_gpus", "most_checks", "nominated"), [("1", 1, "a"), ("2", 1, None), ("2", 0, "a")]
)
async def test_freed_room_is_contested_if_a_queued_pod_fits_into_it_or_there_are_too_many_to_check(
    monkeypatch, rival_gpus, most_checks, nominated
):
    monkeypatch.setattr(contested_nodes, "_MOST_CHECKS", most_checks)

    def add(pod, gpus, **spec):
        containers = [{"name": "main", "resources": {"limits": {nodes.GPU: gpus, "cpu": "600"}}}]
        found = {"metadata": {"name": pod, "labels": {}}, "spec": spec | {"containers": containers}}
        return sim.world.create(watched.OTHER_POD, found)

    sim, entry = site({"a": 1, "b": 1}), role("w", 1)
    add("filler", "0", nodeName="b")
    entry["spec"]["podSpec"]["containers"][0]["resources"] = {"limits": {nodes.GPU: "1", "cpu": "600"}}
    create(sim, [entry])
    await sim.settle()
    pass_over(monkeypatch, add("rival", rival_gpus))
    end_slowly(sim, kinds.POD, name(serving(sim)[0]), 55)
    await sim.wait(5)
    sim.world.remove(watched.OTHER_POD, "filler")
    await sim.wait(0.5)
    assert [*map(nodes.nominated_node, of_set(sim, "model"))] == [nominated]


async def test_a_successor_without_room_takes_contested_room_rather_than_wait_for_a_pod_to_end(monkeypatch):
    sim = site(dict.fromkeys("abcd", 1))
    on_b, on_c = (name(nodes.add_other_pod(sim.world, nodeName=node)) for node in "bc")
    create(sim, [role("w", 2, minimum=1)])
    await sim.wait(20)
    pass_over(monkeypatch, nodes.add_other_pod(sim.world, priority=-5))
    end_slowly(sim, kinds.POD, next(name(pod) for pod in nodes.pods_on(sim.world, "a")), 55)
    await sim.wait(5)
    end_slowly(sim, watched.OTHER_POD, on_c, 900)
    await sim.wait(2)
    sim.world.remove(watched.OTHER_POD, on_b)
    await sim.wait(0.5)
    assert {*map(nodes.nominated_node, of_set(sim, "model"))} == {"a", None}
    sim.world.patch(kinds.NODE, "a", {"spec": {"unschedulable": True}})
    await sim.wait(0.5)
    assert {pod["spec"].get("nodeName") for pod in of_set(sim, "model")} == {"b", "d"}


@pytest.mark.parametrize(
    ("rejected", "nominated"), [("a sibling", "a"), ("its predecessor, once", "a"), ("its predecessor", "b")]
)
async def test_a_successor_leaves_its_node_for_contested_room_only_if_that_node_has_rejected_its_predecessor(
    monkeypatch, rejected, nominated
):
    sim = site({"a": 2, "b": 1})
    filler = nodes.add_other_pod(sim.world, nodeName="b")
    create(sim, [role("w", 1), role("x", 1)])
    await sim.wait(10)
    pass_over(monkeypatch, nodes.add_other_pod(sim.world, priority=-5))

    def pod_of(clique):
        [pod] = (each for each in of_set(sim, "model") if label(each, labels.CLIQUE) == f"model-0-{clique}")
        return pod

    sim.world.rejects = lambda pod: True
    sim.world.delete(kinds.POD, name(pod_of("x" if rejected == "a sibling" else "w")))
    await sim.until(lambda: any(map(finished, sim.world.all(kinds.POD))))
    sim.world.rejects = lambda pod: False
    if rejected != "its predecessor":
        await sim.wait(60)
        assert len(serving(sim)) == 2
        end_slowly(sim, kinds.POD, name(pod_of("w")), 30)
        await sim.wait(5)
    sim.world.remove(watched.OTHER_POD, name(filler))
    await sim.wait(0.5)
    assert (nodes.nominated_node(pod_of("w")) or pod_of("w")["spec"]["nodeName"]) == nominated


async def test_a_successor_moves_to_quiet_room_at_once_while_other_room_is_contested(monkeypatch):
    sim = site({"a": 1, "b": 1, "c": 2})
    fillers = [nodes.add_other_pod(sim.world, gpus, nodeName=node) for node, gpus in (("b", 1), ("c", 2))]
    create(sim, [role("w", 1)])
    await sim.settle()
    pass_over(monkeypatch, nodes.add_other_pod(sim.world))
    sim.world.remove(watched.OTHER_POD, name(fillers[1]))
    await sim.wait(10)
    sim.world.remove(watched.OTHER_POD, name(fillers[0]))
    end_slowly(sim, kinds.POD, name(serving(sim)[0]), 200)
    await sim.wait(1)
    assert [*map(is_bound, of_set(sim, "model"))] == [True]


@pytest.mark.parametrize("is_quiet", [False, True])
async def test_a_successor_keeps_its_room_although_one_that_is_placed_with_it_has_none(monkeypatch, is_quiet):
    sim = site(dict.fromkeys("abcde", 1))
    on = {node: name(nodes.add_other_pod(sim.world, nodeName=node)) for node in "bce"}
    create(sim, [role("w", 2, minimum=2)])
    await sim.wait(20)
    pass_over(monkeypatch, nodes.add_other_pod(sim.world, priority=-5))
    if is_quiet:
        sim.world.remove(watched.OTHER_POD, on.pop("e"))
    await sim.wait(10)
    end_slowly(sim, watched.OTHER_POD, on.pop("c" if is_quiet else "e"), 50)
    for node in list(on):
        sim.world.remove(watched.OTHER_POD, on[node])
    sim.world.patch(kinds.NODE, "d", {"spec": {"unschedulable": True}})
    for pod in serving(sim):
        end_slowly(sim, kinds.POD, name(pod), 55)
    await sim.wait(0.5)
    nominated = {*map(nodes.nominated_node, of_set(sim, "model"))}
    assert nominated in ([{"a", "e"}] if is_quiet else [{"a", "b"}, {"a", "c"}])


async def test_room_is_contested_by_a_preemptor_that_is_nominated_for_another_node(monkeypatch):
    sim = site(dict.fromkeys("abc", 1))
    on_b, _ = (name(nodes.add_other_pod(sim.world, nodeName=node)) for node in "bc")
    create(sim, [role("w", 1)])
    await sim.wait(20)
    nominate_preemptor(monkeypatch, sim, 5, "c")
    end_slowly(sim, kinds.POD, name(serving(sim)[0]), 55)
    await sim.wait(5)
    sim.world.remove(watched.OTHER_POD, on_b)
    await sim.wait(0.5)
    assert [*map(nodes.nominated_node, of_set(sim, "model"))] == ["a"]


async def test_room_is_kept_from_a_pod_of_another_gang_of_the_set_that_was_ungated_too_late(monkeypatch):
    sim = site({"a": 2, "b": 1})
    sim.world.exit_seconds = 25
    filler = nodes.add_other_pod(sim.world, nodeName="a")
    create(sim, [role("w", 2)])
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(replicas=2))
    await sim.settle()
    sim.world.refuses_pods = True
    old = {pod["spec"]["nodeName"]: name(pod) for pod in serving(sim)}
    for each in old.values():
        sim.world.delete(kinds.POD, each)
    await sim.wait(1)
    sim.world.remove(kinds.POD, old["a"])
    await sim.wait(11)
    monkeypatch.setattr(nodes, "schedule", lambda *_: None)
    late = next(pod for pod in of_set(sim, "model") if label(pod, labels.POD_GANG) == "model-1")
    ungated = {"metadata": {"annotations": {labels.RESERVED_NODE: "a"}}, "spec": {"schedulingGates": None}}
    sim.world.patch(kinds.POD, name(late), ungated | {"status": {"conditions": None}})
    await sim.wait(1)
    assert sim.world.get(watched.OTHER_POD, name(filler))
    assert {*map(nodes.nominated_node, sim.world.all(PLACEHOLDER))} == {"a", "b"}


@pytest.mark.parametrize("anchor_has_room", [True, False])
async def test_a_scaled_gang_that_waits_for_its_anchor_keeps_its_room_from_all_but_that_anchor(
    anchor_has_room,
):
    sim = site(dict.fromkeys("ab", 1))
    sim.world.exit_seconds = 25
    create(sim, [role("w", 1), role("r", gpu=False)], group={"replicas": 2}, spec=COHERENT)
    await sim.wait(10)
    nodes.add_other_pod(sim.world)
    set_images(sim, ["w", "r"], "v1")

    def workers():
        return [pod for pod in of_set(sim, "model") if label(pod, labels.CLIQUE).endswith("-w")]

    await sim.wait(30)
    assert [bool(nodes.nominated_node(pod)) for pod in workers() if not is_bound(pod)] == [True]
    [in_anchor] = filter(is_bound, workers())
    if not anchor_has_room:
        sim.world.patch(kinds.NODE, in_anchor["spec"]["nodeName"], {"spec": {"unschedulable": True}})
    sim.world.delete(kinds.POD, name(in_anchor))
    await sim.wait(60)
    placed = {label(pod, labels.CLIQUE) for pod in workers() if is_bound(pod)}
    assert (label(in_anchor, labels.CLIQUE) in placed, len(placed)) == (True, 1 + anchor_has_room)


async def test_successors_beyond_the_minimum_keep_their_room_while_the_minimum_waits():
    sim = site(dict.fromkeys("abc", 1))
    create(sim, [role("w", 3, minimum=1)])
    await sim.wait(10)
    nodes.add_other_pod(sim.world)
    old = [*map(name, serving(sim))]
    for each in old:
        end_slowly(sim, kinds.POD, each, 120)
        await sim.wait(1)
    await sim.wait(100)
    for each in old:
        sim.world.remove(kinds.POD, each)
    await sim.settle()
    assert len(serving(sim)) == 3


async def test_a_pod_that_the_garbage_collector_has_yet_to_delete_costs_a_neighbour_no_room():
    sim = site({"a": 2})
    add_set(sim, "other", {"x": 1})
    create(sim, [role("w", 1)])
    await sim.wait(10)
    nodes.add_other_pod(sim.world)
    [neighbour], [own] = of_set(sim, "other"), of_set(sim, "model")

    def refuse(world, body, *, is_dry_run):
        if label(body, labels.PART_OF) == "other":
            raise ApiError(403, "Forbidden", "refused")

    sim.world.admission_plugins.append(refuse)
    end_slowly(sim, kinds.POD, name(neighbour), 30)
    await sim.wait(2)
    sim.world.uncollected.add(owner(own))
    sim.world.delete(kinds.CLIQUE, label(own, labels.CLIQUE))
    await sim.wait(5)
    assert {(nodes.nominated_node(pod), terminating(pod)) for pod in of_set(sim, "model")} == {
        (None, False),
        ("a", False),
    }
    assert [*map(nodes.nominated_node, sim.world.all(PLACEHOLDER))] == ["a"]


@pytest.mark.parametrize("size", [1, 2], ids=["alone", "beside a pod whose node is cordoned"])
async def test_a_successor_that_is_deleted_before_its_placeholder_costs_a_neighbour_no_room(size):
    sim, refused = site({"a": 2}), {"other", "model"}
    add_priority_class(sim, "high", 100)
    add_set(sim, "other", {"x": 1})
    await sim.wait(5)
    nodes.add_node(sim.world, "b", "b", size - 1)
    create(sim, [role("w", size, minimum=1)], priorityClassName="high")
    await sim.wait(10)
    nodes.add_other_pod(sim.world)

    def admit(resource, body):
        if (
            resource in (kinds.POD, kinds.CLIQUE)
            and body["metadata"]["labels"].get(labels.PART_OF) in refused
        ):
            raise ApiError(403, "Forbidden", "refused")

    def reserved():
        return Counter(pod["spec"].get("priority", 0) for pod in sim.world.live(PLACEHOLDER))

    sim.world.admit = admit
    sim.world.patch(kinds.NODE, "b", {"spec": {"unschedulable": True}})
    old = [*map(name, serving(sim))]
    for each in old:
        end_slowly(sim, kinds.POD, each, 30)
    await sim.wait(2)
    for each in old:
        sim.world.remove(kinds.POD, each)
    await sim.wait(2)
    assert reserved() == {0: 1, 100: 1}
    refused.remove("model")
    await die_once(sim, lambda: any(map(nodes.nominated_node, of_set(sim, "model"))))
    refused.add("model")
    [successor] = filter(nodes.nominated_node, of_set(sim, "model"))
    sim.world.uncollected.add(owner(successor))
    sim.world.delete(kinds.CLIQUE, label(successor, labels.CLIQUE))
    await sim.restart()
    await sim.wait(5)
    assert reserved() == {0: 1, 100: 1}
    sim.world.remove(kinds.POD, name(successor))
    await sim.wait(5)
    assert reserved() == {0: 1, 100: 1}


async def test_an_anchor_that_takes_the_room_of_its_scaled_gang_leaves_a_neighbour_its_own():
    sim = site({"a": 1, "b": 2})
    filler = nodes.add_other_pod(sim.world, 2, nodeName="b")
    sim.world.exit_seconds = 25
    create(sim, [role("w", 1), role("r", gpu=False)], group={"replicas": 2}, spec=COHERENT)
    await sim.wait(10)
    sim.world.remove(watched.OTHER_POD, name(filler))
    add_set(sim, "other", {"x": 1})
    await sim.wait(10)
    nodes.add_other_pod(sim.world)
    set_images(sim, ["w", "r"], "v1")
    await sim.wait(30)
    [in_anchor], [neighbour] = (
        [pod for pod in serving(sim, "v1") if label(pod, labels.CLIQUE).endswith("-w")],
        of_set(sim, "other"),
    )
    sim.world.delete(kinds.POD, name(neighbour))
    await sim.wait(2)
    sim.world.patch(kinds.NODE, "a", {"spec": {"unschedulable": True}})
    sim.world.delete(kinds.POD, name(in_anchor))
    await sim.wait(2)
    nominated = {
        label(pod, labels.CLIQUE) for pod in sim.world.live(kinds.POD) if nodes.nominated_node(pod) == "b"
    }
    assert nominated == {label(in_anchor, labels.CLIQUE), label(neighbour, labels.CLIQUE)}


async def freed_beside_a_queued_pod(monkeypatch, priority, gpus=1):
    """The pods of a group replica have just ended, and kube-scheduler has yet to try a queued pod."""
    sim = await full(group={"replicas": 1}, rivals=[])
    for node in sim.world.all(kinds.NODE):
        nodes.steal_gpus(sim, name(node))
    set_images(sim, ["w"], "v1")
    await sim.wait(5)
    pass_over(monkeypatch, queued := nodes.add_other_pod(sim.world, gpus, priority=priority))
    await sim.wait(1)
    await sim.until(lambda: not any(map(terminating, sim.world.all(kinds.POD))))
    await sim.wait(0.5)
    return sim, queued


async def test_no_gate_is_lifted_while_a_more_important_pod_may_be_taking_the_room(monkeypatch):
    sim, queued = await freed_beside_a_queued_pod(monkeypatch, priority=1)
    first, _ = map(nodes.nominated_node, of_set(sim, "model"))
    sim.world.patch(watched.OTHER_POD, name(queued), {"spec": {"nodeName": first}})
    await sim.wait(5)
    assert all(pod["spec"].get("schedulingGates") for pod in of_set(sim, "model"))


@pytest.mark.parametrize(("priority", "gpus", "waits"), [(1, 1, True), (0, 1, False), (1, 2, False)])
async def test_only_such_a_pod_delays_the_successors_and_only_for_a_second(
    monkeypatch, priority, gpus, waits
):
    sim, _ = await freed_beside_a_queued_pod(monkeypatch, priority, gpus)
    assert [is_bound(pod) for pod in of_set(sim, "model")] == [not waits] * 2
    await sim.wait(1.5)
    assert [is_bound(pod) for pod in of_set(sim, "model")] == [True] * 2


@pytest.mark.parametrize(("gpus", "is_lifted"), [(1, False), (0, True)])
async def test_no_gate_is_lifted_if_the_room_is_taken_while_the_placement_is_recorded(gpus, is_lifted):
    sim = await full(group={"replicas": 1}, rivals=[])
    for node in sim.world.all(kinds.NODE):
        nodes.steal_gpus(sim, name(node))
    set_images(sim, ["w"], "v1")
    await sim.wait(5)
    await sim.until(lambda: any("reservedAt" in str(call.args) for _, call in sim.process.requests))
    nodes.add_other_pod(sim.world, gpus, priority=1, nodeName=nodes.nominated_node(of_set(sim, "model")[0]))
    sim.process.deliver(watched.OTHER_POD, 100)
    await sim.wait(5)
    assert [is_bound(pod) for pod in of_set(sim, "model")] == [is_lifted] * 2


async def test_a_less_important_nomination_stops_no_lift(monkeypatch):
    sim = site({"a": 2, "b": 1})
    sim.world.exit_seconds = 50
    victim = nodes.add_other_pod(sim.world, nodeName="a", priority=-10)
    nodes.add_other_pod(sim.world, 9)
    await sim.wait(5)
    add_set(sim, "model", {"w": 2})
    await sim.until(lambda: any("reservedAt" in str(call.args) for _, call in sim.process.requests))
    pass_over(monkeypatch, preemptor := nodes.add_other_pod(sim.world, priority=-5))
    sim.world.patch(watched.OTHER_POD, name(preemptor), {"status": {"nominatedNodeName": "a"}})
    sim.world.delete(watched.OTHER_POD, name(victim))
    sim.process.deliver(watched.OTHER_POD, 100)
    await sim.wait(2)
    assert [is_bound(pod) for pod in of_set(sim, "model")] == [True] * 2


@pytest.mark.parametrize("is_replaced", [False, True])
async def test_a_more_important_pod_that_had_room_all_along_delays_nobody(monkeypatch, is_replaced):
    sim = site({"a": 3})
    pass_over(monkeypatch, nodes.add_other_pod(sim.world, 2, priority=1))
    job = nodes.add_other_pod(sim.world, nodeName="a")
    await sim.wait(5)
    sim.world.remove(watched.OTHER_POD, name(job))
    if is_replaced:
        nodes.add_other_pod(sim.world, nodeName="a")
    sim.process.deliver(watched.OTHER_POD, 100)
    add_set(sim, "model", {"w": 2})
    await sim.wait(0.5)
    assert [is_bound(pod) for pod in of_set(sim, "model")] == [True] * 2
