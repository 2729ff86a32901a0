"""What an update does to pods that were lost and wait for room, by whether their template has served."""

import pytest

from grove_api import kinds, labels
from grove_operator.model import watched
from grove_operator.runtime.errors import ApiError
from simulation import nodes
from simulation.edits import CLAIM
from simulation.gang_sets import add_priority_class, add_set, is_bound, of_set, resize_node, site
from simulation.small_sets import (
    broken,
    create,
    images,
    raise_budget_as_advised,
    role,
    running,
    serving,
    shapes,
)
from simulation.users import edit_spec, set_images
from simulation.world import label, name


def edit_with_toleration(sim, image):
    """Edits the template in a way that might let its pods fit where the old ones do not."""

    def change(spec):
        pod_spec = spec["template"]["cliques"][0]["spec"]["podSpec"]
        pod_spec["containers"][0]["image"] = image
        pod_spec["tolerations"] = [{"key": "spot", "operator": "Exists"}]

    edit_spec(sim, change)


def add_role(sim, shape, size, beside=None, **fields):
    """Creates a set whose one role needs all of its units. `beside` goes beside the role's name."""
    if shape == "group":
        create(sim, [role("w")], group={"replicas": size, "minAvailable": size} | (beside or {}), **fields)
    else:
        create(sim, [role("w", size) | (beside or {})], **fields)


def set_gpus(sim, gpus):
    def change(spec):
        container = spec["template"]["cliques"][0]["spec"]["podSpec"]["containers"][0]
        container.update(image=f"gpus-{gpus}", resources={"limits": {nodes.GPU: str(gpus)}})

    edit_spec(sim, change)


def lose_room(sim):
    resize_node(sim, 0)
    for pod in sim.world.live(kinds.POD):
        sim.world.remove(kinds.POD, name(pod))


@pytest.mark.parametrize("minimum", [1, 3])
@pytest.mark.parametrize("shape", ["standalone", "group"])
@pytest.mark.parametrize("delay", ["4h", "30s"])
@pytest.mark.parametrize("when", ["before the loss", "after the loss"])
async def test_a_broken_template_does_not_spread_to_lost_pods_that_wait_for_room(shape, minimum, delay, when):
    sim = site({"a": 4})
    if shape == "group":
        create(sim, [role("w")], group={"replicas": 4, "minAvailable": minimum}, terminationDelay=delay)
    else:
        create(sim, [role("w", 4, minimum=minimum)], terminationDelay=delay)
    await sim.settle()
    steps = [lambda: edit_with_toleration(sim, "broken"), lambda: lose_room(sim)]
    for step in steps if when == "before the loss" else reversed(steps):
        step()
        await sim.wait(10)
    await sim.wait(300)
    resize_node(sim, 4)
    await sim.wait(20)
    assert images(sim).count("v0") == 3


@shapes
async def test_a_set_replica_that_an_unfinished_update_has_passed_keeps_its_lost_pods(shape):
    sim = site({"a": 6})
    add_role(sim, shape, 3, spec={"replicas": 2, "updateStrategy": {"partition": 1}}, terminationDelay="30s")
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert len(serving(sim, "v1")) == 3
    edit_with_toleration(sim, "broken")
    await sim.wait(10)
    lose_room(sim)
    await sim.wait(300)
    assert images(sim) == ["broken", "v0", "v0", "v0", "v1", "v1"]


@shapes
async def test_a_broken_template_does_not_spread_to_the_lost_pods_of_a_canary(shape):
    sim = site({"a": 4})
    add_role(sim, shape, 4, {"rollingUpdate": {"partition": 1}}, terminationDelay="30s")
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await sim.wait(60)
    lose_room(sim)
    await sim.wait(10)
    edit_with_toleration(sim, "broken")
    await sim.wait(200)
    assert images(sim).count("v1") >= 2


@shapes
async def test_a_broken_template_does_not_spread_to_a_resumed_role_that_waits_for_room(shape):
    sim = site({"a": 3})
    add_role(sim, shape, 3)
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(suspend=True))
    await sim.wait(20)
    resize_node(sim, 0)
    edit_spec(sim, lambda spec: spec.update(suspend=False))
    await sim.wait(20)
    edit_with_toleration(sim, "broken")
    await sim.wait(200)
    assert images(sim) == ["broken", "v0", "v0"]


@shapes
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"suspend": True}, {"suspend": False}),
        ({"updateStrategy": {"type": "OnDelete"}}, {"updateStrategy": {"type": "RollingRecreate"}}),
    ],
    ids=["suspended", "OnDelete"],
)
async def test_a_correction_gets_past_a_broken_template_that_came_without_a_rolling_update(
    shape, before, after
):
    sim = site({"a": 3})
    add_role(sim, shape, 3)
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(before))
    await sim.wait(20)
    set_gpus(sim, 8)
    await sim.wait(20)
    for pod in sim.world.live(kinds.POD):
        sim.world.remove(kinds.POD, name(pod))
    await sim.wait(20)
    edit_spec(sim, lambda spec: spec.update(after))
    await sim.wait(20)
    set_gpus(sim, 1)
    await sim.wait(300)
    assert len(serving(sim, "gpus-1")) == 3


@shapes
async def test_a_smaller_template_starts_a_set_replica_that_has_never_had_room(shape):
    sim = site({"a": 3})
    add_role(sim, shape, 3, spec={"replicas": 2})
    await sim.wait(60)
    set_gpus(sim, 0)
    await sim.wait(300)
    assert len(serving(sim, "gpus-0")) == 6


async def test_the_record_of_served_templates_ends_with_their_revisions():
    sim = await running("standalone", size=1, spec={"revisionHistoryLimit": 1})
    for image in ("v1", "broken", "v2", "v3", "v4"):
        set_images(sim, ["w"], image)
        await sim.settle()
        (pcs,), (pod,) = sim.world.all(kinds.SET), sim.world.live(kinds.POD)
        record = pcs["status"]["servedTemplates"]
        assert (f"w/{label(pod, labels.POD_TEMPLATE_HASH)}" in record) == (image != "broken")
    assert len(record) <= 3


async def restart_without_record(sim, meanwhile=lambda: None):
    """Starts the operator as after an upgrade from one that kept no record of what has served."""
    await sim.process.kill()
    sim.process.requests.clear()
    status = sim.world.all(kinds.SET)[0]["status"]
    del status["servedTemplates"]
    status.get("updateProgress", {}).pop("fromGenerationHash", None)
    for gang in sim.world.all(kinds.GANG):
        gang["status"].pop("lastReady", None)
    meanwhile()
    await sim.restart()
    await sim.wait(10)


@shapes
@pytest.mark.parametrize("delay", ["4h", "30s"])
@pytest.mark.parametrize("edit", ["before", "during", "after"])
async def test_a_role_that_last_served_before_an_upgrade_stays_within_the_budget(shape, delay, edit):
    sim = site({"a": 3})
    add_role(sim, shape, 3, terminationDelay=delay)
    await sim.settle()
    lose_room(sim)
    await sim.wait(100)

    def edit_if(when):
        if edit == when:
            edit_with_toleration(sim, "broken")

    edit_if("before")
    await sim.wait(100)
    await restart_without_record(sim, lambda: edit_if("during"))
    edit_if("after")
    await sim.wait(200)
    assert images(sim) == ["broken", "v0", "v0"]


@shapes
async def test_a_set_that_was_never_scheduled_before_an_upgrade_is_corrected_at_once(shape):
    sim = site({"a": 0})
    add_role(sim, shape, 3)
    await sim.wait(100)
    await restart_without_record(sim)
    edit_with_toleration(sim, "v1")
    await sim.wait(10)
    assert images(sim) == ["v1"] * 3


@shapes
async def test_a_template_that_is_stuck_at_an_upgrade_is_corrected_as_the_status_advises(shape):
    sim = site({"a": 3})
    add_role(sim, shape, 3)
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(suspend=True))
    await sim.settle()
    set_gpus(sim, 8)
    await sim.settle()
    edit_spec(sim, lambda spec: spec.update(suspend=False))
    await sim.wait(20)
    await restart_without_record(sim)
    set_gpus(sim, 1)
    await sim.wait(100)
    raise_budget_as_advised(sim)
    await sim.wait(100)
    assert len(serving(sim, "gpus-1")) == 3


@shapes
async def test_pods_that_are_lost_before_the_set_has_recorded_their_template_stay_within_the_budget(shape):
    sim = site({"a": 3})
    add_role(sim, shape, 3)
    await sim.settle()
    lose_room(sim)
    await sim.wait(10)
    await sim.process.kill()
    sim.world.all(kinds.SET)[0]["status"]["servedTemplates"] = []
    await sim.restart()
    await sim.wait(10)
    assert sim.world.all(kinds.SET)[0]["status"]["servedTemplates"] == []
    edit_with_toleration(sim, "broken")
    await sim.wait(200)
    assert len(broken(sim)) == 1


@shapes
async def test_a_new_set_records_nothing_until_a_pod_is_ready(shape):
    sim = site({"a": 0})
    add_role(sim, shape, 3)
    await sim.wait(10)
    kind = kinds.GROUP if shape == "group" else kinds.CLIQUE
    for replicas in (0, 3):
        sim.world.patch(kind, name(sim.world.all(kind)[0]), {"spec": {"replicas": replicas}})
        await sim.wait(20)
    await sim.restart()
    await sim.wait(10)
    assert sim.world.all(kinds.SET)[0]["status"]["servedTemplates"] == []


async def test_a_group_that_last_served_before_an_upgrade_stays_within_the_budget_beside_a_ready_role():
    sim = site({"a": 3})
    create(sim, [role("w"), role("r", gpu=False)], group={"replicas": 3, "minAvailable": 3})
    await sim.settle()
    lose_room(sim)
    await sim.wait(10)
    await restart_without_record(sim)
    edit_with_toleration(sim, "broken")
    await sim.wait(200)
    assert len(broken(sim)) == 1


@shapes
async def test_the_stable_template_is_recorded_although_only_the_canary_serves_at_an_upgrade(shape):
    sim = await running(shape, size=4, rollingUpdate={"partition": 3})
    set_images(sim, ["w"], "v1")
    await sim.wait(30)
    sim.unschedulable.add("w")
    for pod in serving(sim, "v0"):
        sim.world.remove(kinds.POD, name(pod))
    await sim.wait(10)
    before = sim.world.all(kinds.SET)[0]["status"]["servedTemplates"]
    await restart_without_record(sim)
    assert sim.world.all(kinds.SET)[0]["status"]["servedTemplates"] == before
    assert len(before) == 2


@shapes
async def test_a_template_without_a_revision_stays_on_record_while_its_pods_wait(shape):
    sim = site({"a": 6})
    add_role(sim, shape, 3, spec={"replicas": 2, "updateStrategy": {"partition": 1}})
    await sim.settle()
    resize_node(sim, 3)
    for pod in sim.world.live(kinds.POD):
        if name(pod).startswith("model-0-"):
            sim.world.remove(kinds.POD, name(pod))
    await sim.wait(20)

    def edit_without_revisions():
        for revision in sim.world.all(kinds.REVISION):
            sim.world.remove(kinds.REVISION, name(revision))
        set_images(sim, ["w"], "v1")

    await restart_without_record(sim, edit_without_revisions)
    await sim.wait(100)
    assert len(serving(sim, "v1")) == 3
    edit_with_toleration(sim, "broken")
    edit_spec(sim, lambda spec: spec["updateStrategy"].update(partition=0))
    await sim.wait(200)
    assert len(broken(sim)) == 1


async def test_a_template_is_recorded_once_one_pod_of_a_member_serves_with_it_under_on_delete():
    sim = site({"a": 8})
    spec = {"updateStrategy": {"type": "OnDelete"}}
    create(sim, [role("w", 3, minimum=1)], group={"replicas": 2, "minAvailable": 1}, spec=spec)
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await sim.settle()
    assert len(sim.world.all(kinds.SET)[0]["status"]["servedTemplates"]) == 1
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert len(sim.world.all(kinds.SET)[0]["status"]["servedTemplates"]) == 2


async def test_templates_whose_revision_is_deleted_do_not_displace_each_other_from_the_record():
    sim = site({"a": 1})
    create(sim, [role(key, 2, minimum=1, gpu=False) for key in "abc"])
    await sim.settle()
    (first,) = sim.world.all(kinds.REVISION)
    set_images(sim, ["a", "b"], "broken")
    await sim.wait(20)
    sim.world.remove(kinds.REVISION, name(first))
    set_images(sim, ["c"], "v1")
    await sim.settle()
    record = sim.world.all(kinds.SET)[0]["status"]["servedTemplates"]
    assert {each.partition("/")[0] for each in record} == {"a", "b", "c"}


async def test_a_correction_gets_past_a_member_size_that_has_never_served():
    def resize(ranks):
        def change(spec):
            spec["template"]["cliques"][0]["spec"].update(replicas=ranks, minAvailable=ranks)
            spec["template"]["podCliqueScalingGroups"][0].update(replicas=4, minAvailable=4)

        edit_spec(sim, change)

    sim = site({"a": 8})
    add_role(sim, "group", 2)
    await sim.settle()
    resize(8)
    await sim.wait(100)
    resize(2)
    await sim.wait(400)
    assert len(serving(sim)) == 8


async def test_a_pod_that_cannot_get_the_higher_priority_is_recreated_only_once():
    def move_priority(spec):
        spec["template"]["priorityClassName"] = "high"
        del spec["template"]["cliques"][0]["spec"]["podSpec"]["priorityClassName"]

    sim, worker, created = site({"a": 3}), role("w", 3), []
    for value, priority in enumerate(("low", "high"), 1):
        add_priority_class(sim, priority, value)
    worker["spec"]["podSpec"]["priorityClassName"] = "low"
    create(sim, [worker])
    await sim.wait(10)
    lose_room(sim)
    await sim.wait(10)
    sim.world.observers.append(lambda resource, old, new: created.append(resource is kinds.POD and not old))
    edit_spec(sim, move_priority)
    await sim.wait(30)
    assert 3 <= sum(created) <= 4  # The update replaces one of them besides.


@shapes
async def test_the_advised_budget_replaces_the_lost_pods_and_no_serving_one(shape):
    sim = site({"a": 1, "b": 2})
    add_role(sim, shape, 3)
    await sim.settle()
    sim.world.remove(kinds.NODE, "b")
    for pod in of_set(sim, "model"):
        if pod["spec"]["nodeName"] == "b":
            sim.world.remove(kinds.POD, name(pod))
    await sim.wait(10)
    edit_with_toleration(sim, "broken")
    await sim.wait(200)
    assert raise_budget_as_advised(sim) == 2
    await sim.wait(200)
    assert (len(broken(sim)), len(serving(sim, "v0"))) == (2, 1)


@shapes
async def test_a_correction_gets_past_the_unschedulable_units_that_a_broken_edit_has_added(shape):
    def enlarge(spec):
        template = spec["template"]
        sized = template["podCliqueScalingGroups"][0] if shape == "group" else template["cliques"][0]["spec"]
        sized.update(replicas=5, minAvailable=5)

    sim = site({"a": 5})
    add_role(sim, shape, 2)
    await sim.settle()
    set_gpus(sim, 8)
    edit_spec(sim, enlarge)
    await sim.wait(100)
    assert images(sim).count("gpus-8") >= 3
    set_gpus(sim, 1)
    await sim.wait(400)
    assert len(serving(sim, "gpus-1")) == 5


@pytest.mark.parametrize("shape", ["standalone", "group"])
async def test_a_higher_priority_gets_past_lost_pods_that_wait_for_room(shape):
    sim = site({"a": 3})
    for value, priority in enumerate(("medium", "high"), 1):
        add_priority_class(sim, priority, value)
    if shape == "group":
        create(sim, [role("w")], group={"replicas": 3, "minAvailable": 3}, terminationDelay="30s")
    else:
        create(sim, [role("w", 3)], terminationDelay="30s")
    await sim.settle()
    add_set(sim, "other", {"x": 3}, priorityClassName="medium")
    await sim.wait(100)
    assert not any(map(is_bound, of_set(sim, "model")))
    set_images(sim, ["w"], "v1")
    edit_spec(sim, lambda spec: spec["template"].update(priorityClassName="high"))
    await sim.wait(900)
    assert len(serving(sim, "v1")) == 3


@shapes
@pytest.mark.parametrize("image", ["v0", "v1"], ids=["undo", "correction"])
async def test_a_lower_priority_does_not_spread_to_lost_pods(shape, image):
    def edit(image, priority):
        set_images(sim, ["w"], image)
        edit_spec(sim, lambda spec: spec["template"].update(priorityClassName=priority))

    sim = site({"a": 3})
    for value, priority in enumerate(("low", "medium", "high"), 1):
        add_priority_class(sim, priority, value)
    group = {"replicas": 3, "minAvailable": 3} if shape == "group" else None
    create(sim, [role("w", 1 if group else 3)], group=group, priorityClassName="high")
    await sim.settle()
    edit("broken", "low")
    await sim.wait(10)
    for pod in sim.world.live(kinds.POD):
        sim.world.remove(kinds.POD, name(pod))
    add_set(sim, "other", {"x": 3}, priorityClassName="medium")
    await sim.wait(30)
    assert sorted(pod["spec"]["priorityClassName"] for pod in of_set(sim, "model")) == ["high", "high", "low"]
    edit(image, "high")
    await sim.wait(900)
    assert [pod["spec"]["priorityClassName"] for pod in serving(sim, image)] == ["high"] * 3


async def test_a_lost_pod_gets_the_newest_priority_if_its_own_class_has_been_deleted():
    sim = site({"a": 2})
    for priority in ("former", "renamed"):
        add_priority_class(sim, priority, 1)
    create(
        sim, [role("w", 2, minimum=1)], priorityClassName="former", spec={"updateStrategy": {"paused": True}}
    )
    await sim.settle()
    edit_spec(sim, lambda spec: spec["template"].update(priorityClassName="renamed"))
    sim.world.remove(watched.PRIORITY_CLASS, "former")
    await sim.wait(10)
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.wait(30)
    assert [pod["spec"]["priorityClassName"] for pod in serving(sim)] == ["former", "renamed"]


async def test_the_status_names_the_budget_for_dropping_a_volume_claim_whose_node_is_lost():
    sim, worker = site({"a": 3}), role("w", 3)
    worker["spec"]["podSpec"]["volumes"] = [{"name": "weights", "emptyDir": {}}]
    create(sim, [worker | {"volumeClaimTemplates": [CLAIM]}])
    for index in range(3):
        claim = {"metadata": {"name": f"weights-model-0-w-{index}"}, "spec": {"volumeName": "disk"}}
        sim.world.create(watched.VOLUME_CLAIM, claim | {"status": {"phase": "Bound"}})
    sim.world.create(watched.VOLUME, {"metadata": {"name": "disk"}, "spec": {}})
    await sim.settle()
    assert len(serving(sim)) == 3
    term = {"matchExpressions": [{"key": nodes.RACK, "operator": "In", "values": ["lost"]}]}
    sim.world.patch(
        watched.VOLUME, "disk", {"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}}
    )
    for pod in sim.world.live(kinds.POD):
        sim.world.remove(kinds.POD, name(pod))
    await sim.wait(10)
    assert not serving(sim)
    edit_spec(sim, lambda spec: spec["template"]["cliques"][0].update(volumeClaimTemplates=None))
    await sim.wait(200)
    assert raise_budget_as_advised(sim) == 3
    await sim.wait(200)
    assert len(serving(sim)) == 3


@shapes
@pytest.mark.parametrize("when", ["before the edit", "during a pause"])
async def test_a_higher_priority_brings_back_a_role_whose_node_is_lost(shape, when):
    def lose_node():
        sim.world.remove(kinds.NODE, "a")
        for pod in of_set(sim, "model"):
            sim.world.remove(kinds.POD, name(pod))

    sim = site({"a": 3})
    for value, priority in enumerate(("low", "medium", "high"), 1):
        add_priority_class(sim, priority, value)
    group = {"replicas": 3, "minAvailable": 3} if shape == "group" else None
    create(sim, [role("w", 1 if group else 3)], group=group, priorityClassName="low")
    await sim.settle()
    nodes.add_node(sim.world, "b", "b", 3)
    add_set(sim, "other", {"x": 3}, priorityClassName="medium")
    await sim.settle()
    if when == "before the edit":
        lose_node()
        await sim.wait(5)
    else:
        edit_spec(sim, lambda spec: spec.update(updateStrategy={"paused": True}))
    edit_spec(sim, lambda spec: spec["template"].update(priorityClassName="high"))
    await sim.wait(5)
    if when == "during a pause":
        lose_node()
    await sim.wait(200)
    assert [pod["spec"]["priorityClassName"] for pod in serving(sim)] == ["high"] * 3


async def test_a_broken_image_does_not_spread_to_group_replicas_whose_lost_pods_cannot_be_created():
    def refuse(world, pod, *, is_dry_run):
        if not is_dry_run:
            raise ApiError(500, "InternalError", "etcdserver: mvcc: database space exceeded")

    sim = site({"a": 4})
    create(sim, [role("w")], group={"replicas": 4, "minAvailable": 3})
    await sim.settle()
    set_images(sim, ["w"], "broken")
    await sim.wait(10)
    sim.world.admission_plugins.append(refuse)
    for pod in of_set(sim, "model"):
        sim.world.remove(kinds.POD, name(pod))
    await sim.wait(200)
    sim.world.admission_plugins.remove(refuse)
    await sim.wait(400)
    assert (len(broken(sim)), len(serving(sim))) == (1, 3)
