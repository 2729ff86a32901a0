"""Each rule of the judge, on a history that breaks it and on the nearest one that does not."""

import ast
import sys
from pathlib import Path

import pytest

from harness.workloads import clique
from soak import sources
from soak.judge.objects import GPU
from soak.stories import CLIQUE, MEMBER, Story

WRONG_DELETE = "wrong delete"


def test_the_judge_imports_nothing_but_itself_and_the_standard_library():
    files = list((Path(__file__).parent / "judge").glob("*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    foreign = {each for each in modules if each.partition(".")[0] not in sys.stdlib_module_names}
    assert {each.rpartition(".")[0] for each in foreign} == {"soak.judge"}


@pytest.mark.parametrize("name", sources.PLANTED)
def test_each_fault_can_still_be_planted(name):
    planted = sources.PLANTED[name]
    assert (sources.OPERATOR / planted.file).read_text().count(planted.right) == 1


@pytest.mark.parametrize(
    ("edit", "deleted", "wrong"),
    [
        ({}, "a", "a"),
        ({"image": "v2"}, "a", ""),
        ({"image": "v2"}, "ab", "b"),
        ({"image": "v2", "rollingUpdate": {"maxUnavailable": 2}}, "ab", ""),
        ({"image": "v2", "rollingUpdate": {"maxSurge": 1}}, "a", "a"),
        (
            {
                "image": "v2",
                "rollingUpdate": {"maxUnavailable": 2},
                "disruptionBudget": {"maxUnavailable": 1},
            },
            "ab",
            "b",
        ),
        ({"image": "v2", "rollingUpdate": {"partition": 3}}, "a", ""),
        ({"image": "v2", "rollingUpdate": {"partition": 4}}, "a", "a"),
        ({"image": "v2", "strategy": {"partition": 1}}, "a", "a"),
        ({"image": "v2", "strategy": {"paused": True}}, "a", "a"),
        ({"image": "v2", "strategy": {"type": "OnDelete"}}, "a", "a"),
    ],
)
def test_an_update_excuses_deletes_only_as_far_as_the_set_allows(edit, deleted, wrong):
    story = Story()
    story.wait(5)
    story.edit(**edit)
    story.wait(5)
    story.delete(*deleted)
    assert [fault.split()[0] for fault in story.faults(WRONG_DELETE)] == [f"team-a/{name}" for name in wrong]


@pytest.mark.parametrize(
    ("image", "status", "faults"), [("v2", {}, 0), ("v1", {}, 1), ("v2", {"lastReady": "earlier"}, 1)]
)
def test_a_current_pod_may_go_only_with_an_anchor_that_an_edit_has_abandoned(image, status, faults):
    def set_router(image):
        def change(pcs):
            pod = {"containers": [{"name": "main", "image": image}]}
            pcs["spec"]["template"]["cliques"][1:] = [clique("router", 1, pod=pod, minAvailable=1)]

        story.change("app", change)
        story.wait(10)

    story = Story()
    story.edit(strategy={"type": "Coherent"})
    set_router("v1")
    story.add_gang("app-0-1798728206125948928", "a", status)
    set_router(image)
    story.delete("a")
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(("seconds", "is_outage", "faults"), [(1, False, 0), (10, False, 1), (10, True, 0)])
def test_a_failure_spends_the_budget_once_the_operator_can_have_seen_it(seconds, is_outage, faults):
    story = Story()
    story.edit(image="v2")
    story.set_ready("a", is_ready=False)
    story.wait(seconds)
    if is_outage:
        story.note("outage", since=0)
    story.delete("b")
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(("is_asked", "faults"), [(True, 1), (False, 2)])
def test_a_scale_in_excuses_as_many_deletes_as_a_user_asked_for(is_asked, faults):
    story = Story()
    if is_asked:
        story.note("scaled", role=f"team-a/{CLIQUE}", replicas=3)
    story.wait(5)
    story.resize(3)
    story.delete("a", "b")
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(("replicas", "seconds_later", "faults"), [(3, 1, 0), (2, 1, 1), (3, 20, 1)])
def test_an_autoscaler_excuses_only_the_size_that_it_set_then(replicas, seconds_later, faults):
    story = Story()
    story.wait(5)
    story.resize(3)
    story.delete("a")
    story.wait(seconds_later)
    story.note("autoscaled", role=f"team-a/{CLIQUE}", replicas=replicas)
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(("seconds", "faults"), [(10, 3), (20, 0)])
def test_gang_termination_waits_for_its_delay(seconds, faults):
    story = Story(minimum=4)
    story.set_ready("a", is_ready=False)
    story.wait(seconds)
    story.delete(CLIQUE)
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(("is_restored", "seconds", "faults"), [(True, 25, 0), (True, 10, 1), (False, 25, 1)])
def test_a_restored_pod_that_finds_no_node_counts_as_a_failure(is_restored, seconds, faults):
    story = Story(minimum=5)
    story.resize(5)
    story.add_pod("e", is_bound=False)
    if is_restored:
        story.note("set deleted", set="team-a/app", since=story.now)
    story.wait(seconds)
    story.delete(CLIQUE)
    assert min(1, len(story.faults(WRONG_DELETE))) == faults


def test_a_scale_in_that_is_taken_back_excuses_nothing():
    story = Story()
    story.note("scaled", role=f"team-a/{CLIQUE}", replicas=0)
    story.resize(0)
    story.resize(4)
    story.wait(10)
    story.delete("a")
    assert len(story.faults(WRONG_DELETE)) == 1


@pytest.mark.parametrize(("priority", "node", "faults"), [(0, "node", 1), (1, "another", 1), (1, "node", 0)])
def test_preemption_needs_a_more_important_pod_that_waits_for_the_node(priority, node, faults):
    story = Story()
    story.add_pod("e", is_bound=False, priority=priority)
    story.change("e", lambda pod: pod["status"].update(nominatedNodeName=node))
    target = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
    story.change("a", lambda pod: pod["status"]["conditions"].append(target))
    story.delete("a")
    assert len(story.faults(WRONG_DELETE)) == faults


def test_a_drain_keeps_to_the_disruption_budget():
    story = Story()
    story.edit(disruptionBudget={"maxUnavailable": 1})
    story.wait(5)
    for name in "ab":
        story.evict(name)
    (fault,) = story.faults(WRONG_DELETE)
    assert fault.startswith("team-a/b was evicted beyond its disruptionBudget")


@pytest.mark.parametrize(("sent_ago", "faults"), [(0.5, 1), (1.5, 0)])
def test_a_pod_that_has_just_become_ready_is_free_only_for_an_eviction_that_was_sent_before(sent_ago, faults):
    story = Story()
    story.edit(disruptionBudget={"maxUnavailable": 1})
    story.wait(5)
    for name in "ab":
        story.set_ready(name, is_ready=False)
    story.wait(5)
    story.set_ready("a", is_ready=True)
    story.wait(1)
    story.evict("a", sent_ago=sent_ago)
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize("note", ["evicted", "deleted"])
def test_a_later_removal_by_the_run_does_not_excuse_a_delete(note):
    story = Story()
    story.wait(5)
    story.delete("a")
    story.wait(1)
    story.note(note, uid="a")
    assert len(story.faults(WRONG_DELETE)) == 1


def test_a_failed_eviction_does_not_hide_that_the_run_deleted_the_pod():
    story = Story()
    story.note("evicted", uid="a", since=0)
    story.wait(60)
    story.note("deleted", uid="a")
    story.delete("a")
    assert not story.faults(WRONG_DELETE)


@pytest.mark.parametrize(
    ("phase", "pods", "faults"), [("RollingBack", "ae", 0), ("RollingBack", "ab", 1), ("Reserved", "ae", 1)]
)
def test_a_rollback_excuses_a_delete_only_if_a_pod_of_the_placement_was_never_bound(phase, pods, faults):
    story = Story()
    story.add_pod("e", is_bound=False)
    story.add_gang("app-0", "a", {"placement": {"phase": phase, "pods": [*pods]}})
    story.wait(5)
    story.delete("a")
    assert len(story.faults(WRONG_DELETE)) == faults


def test_a_pod_that_the_run_deleted_before_its_eviction_spends_no_budget():
    story = Story()
    story.edit(disruptionBudget={"maxUnavailable": 1})
    story.wait(5)
    story.evict("a")
    story.note("deleted", uid="b")
    story.delete("b")
    story.wait(1)
    story.note("evicted", uid="b")
    assert not story.faults(WRONG_DELETE)


@pytest.mark.parametrize(
    ("is_created_again", "partition", "faults"), [(False, 3, 1), (True, 3, 0), (True, 4, 1)]
)
def test_a_partition_prefers_the_stable_version_only_while_the_set_knows_it(
    is_created_again, partition, faults
):
    story = Story()
    story.wait(5)
    story.edit(image="v2")
    story.delete("a")
    story.add_pod("e", image="v2")
    if is_created_again:
        story.create_set_again()
    story.edit(image="v3", rollingUpdate={"partition": partition})
    story.wait(5)
    story.delete("b")
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(("partition", "faults"), [(3, 0), (4, 1)])
def test_a_unit_that_has_just_stopped_being_a_surge_unit_does_not_count_as_updated(partition, faults):
    story = Story()
    story.wait(5)
    story.edit(image="v2", rollingUpdate={"partition": partition})
    story.add_pod("e", image="v2", is_bound=False)
    story.change("e", lambda pod: pod["metadata"]["labels"].update({"grove.io/spare": "true"}))
    story.wait(5)
    story.change("e", lambda pod: pod["metadata"]["labels"].pop("grove.io/spare"))
    story.delete("a")
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(("updated", "surge", "faults"), [("efgh", "", 1), ("e", "", 0), ("efgh", "h", 0)])
def test_a_version_becomes_the_stable_one_only_once_no_unit_is_missing(updated, surge, faults):
    story = Story()
    story.wait(5)
    story.edit(image="v2", rollingUpdate={"maxUnavailable": 4})
    story.delete(*"abcd")
    for name in updated:
        story.add_pod(name, image="v2", is_bound=False)
        if name == surge:
            story.change(name, lambda pod: pod["metadata"]["labels"].update({"grove.io/spare": "true"}))
        story.bind(name)
    story.wait(5)
    story.edit(image="v3", rollingUpdate={"maxUnavailable": 4})
    story.delete(*updated[1:])
    for name in "ijk":
        story.add_pod(name, image="v3")
    story.edit(image="v4", rollingUpdate={"partition": 3})
    story.wait(5)
    story.delete("e")
    assert len(story.faults(WRONG_DELETE)) == faults


@pytest.mark.parametrize(
    ("bound", "seconds", "is_fault"), [("a", 60, True), ("a", 30, False), ("ab", 60, False)]
)
def test_a_gang_is_half_bound_only_until_the_bind_timeout(bound, seconds, is_fault):
    story = Story(minimum=2, are_bound=False)
    for name in bound:
        story.bind(name)
    story.wait(seconds)
    assert bool(story.faults("idle GPUs")) == is_fault


@pytest.mark.parametrize("has_been_placed", [False, True])
def test_a_scaled_gang_waits_for_its_base_gang_only_until_it_has_first_been_placed(has_been_placed):
    def add_scaled_pod(name):
        labels = {"grove.io/podgang": "scaled", "grove.io/base-podgang": "app-0"}
        story.add_group_replica(name, "app-0-g-2-w")
        for each in (name, "app-0-g-2-w"):
            story.change(each, lambda found: found["metadata"]["labels"].update(labels))

    story = Story(are_bound=False)
    story.delete(CLIQUE, *"abcd")
    for index in "01":
        story.add_group_replica(index, f"app-0-g-{index}-w")
    story.change("app-0-g", lambda group: group["spec"].update(replicas=3, minAvailable=2))
    add_scaled_pod("old")
    story.add_gang("scaled", "old", {})
    for name in ("0", "1", "old") if has_been_placed else ():
        story.bind(name)
    story.delete("0", "1", "old")
    add_scaled_pod("new")
    story.bind("new")
    story.wait(60)
    assert any("first gang" in each for each in story.faults("idle GPUs")) != has_been_placed


@pytest.mark.parametrize(("seconds", "faults"), [(25, 0), (40, 1)])
def test_a_failed_replica_holds_its_gpus_only_until_the_termination_delay(seconds, faults):
    story = Story(minimum=4)
    story.set_ready("a", is_ready=False)
    story.wait(seconds)
    assert len(story.faults("idle GPUs")) == faults


@pytest.mark.parametrize(("priority", "is_cordoned", "faults"), [(0, False, 1), (1, False, 0), (0, True, 0)])
def test_only_a_higher_priority_may_take_a_replaced_pods_room(priority, is_cordoned, faults):
    story = Story()
    story.wait(5)
    story.edit(image="v2")
    story.delete("a")
    story.add_pod("e", image="v2", is_bound=False)
    story.change("node", lambda node: node["spec"].update(unschedulable=is_cordoned))
    story.change("node", lambda node: node["spec"].update(unschedulable=False))
    story.add_pod("job", is_plain=True, priority=priority)
    story.change("node", lambda node: node["spec"].update(unschedulable=True))  # Too late to excuse anything.
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("phase", "faults"), [("RollingBack", 0), ("Bound", 1)])
def test_a_pod_that_is_rolled_back_leaves_no_room_to_its_successor(phase, faults):
    story = Story()
    story.add_gang("app-0", "a", {"placement": {"phase": phase, "pods": ["a", "unbound"]}})
    story.wait(5)
    story.delete("a")
    story.add_pod("e", is_bound=False)
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


def updated_beside_an_ending_pod():
    story = Story()
    story.change("node", lambda node: node["status"]["allocatable"].update({GPU: "5"}))
    story.add_pod("ending", is_plain=True)
    story.change("ending", lambda pod: pod["metadata"].update(deletionTimestamp="2026-01-01T00:00:00Z"))
    story.wait(5)
    story.edit(image="v2")
    story.delete("a")
    return story


@pytest.mark.parametrize(("priority", "faults"), [(0, 1), (1, 0)])
def test_a_more_important_pod_may_take_the_room_beside_a_pod_that_is_ending(priority, faults):
    story = updated_beside_an_ending_pod()
    story.add_pod("job", is_plain=True, priority=priority)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("gates", "faults"), [([], 0), ([{"name": "gate"}], 1)])
def test_only_a_gated_successor_can_wait_for_a_pod_to_end_once_a_more_important_one_has_come(gates, faults):
    story = updated_beside_an_ending_pod()
    story.add_pod("new", image="v2", is_bound=False)
    story.change("new", lambda pod: pod["spec"].update(schedulingGates=gates))
    story.change("new", lambda pod: pod["status"].update(nominatedNodeName="node"))
    story.add_pod("important", is_plain=True, priority=1)
    story.change("new", lambda pod: pod["status"].pop("nominatedNodeName"))
    story.delete("ending")
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("size", "seconds_ago", "faults"), [(0, 0, 0), (0, 5, 1), (1, 0, 1)])
def test_a_group_replica_that_a_scale_in_removes_gives_up_its_room(size, seconds_ago, faults):
    story = Story()
    story.change("node", lambda node: node["status"]["allocatable"].update({GPU: "5"}))
    story.add_group_replica("old")
    story.bind("old")
    story.wait(5)
    story.change("app-0-g", lambda group: group["spec"].update(replicas=size))
    story.change("app-0-g", lambda group: group["spec"].update(replicas=1))
    story.wait(seconds_ago)
    story.delete(MEMBER, "old")
    story.add_group_replica("new")
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("size", "faults"), [(0, 0), (1, 1)])
def test_a_group_replica_that_is_being_replaced_gives_up_its_room_if_its_group_is_scaled_to_zero(
    size, faults
):
    story = Story()
    story.change("node", lambda node: node["status"]["allocatable"].update({GPU: "5"}))
    story.add_group_replica("old")
    story.bind("old")
    story.wait(5)
    story.delete(MEMBER, "old")
    story.add_group_replica("new")
    story.change("app-0-g", lambda group: group["spec"].update(replicas=size))
    story.change("app-0-g", lambda group: group["spec"].update(replicas=1))
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("size", "seconds_ago", "faults"), [(0, 0, 0), (0, 5, 1), (1, 0, 1)])
def test_a_set_replica_that_a_scale_in_removes_gives_up_its_room(size, seconds_ago, faults):
    story = Story()
    story.wait(5)
    story.change("app", lambda pcs: pcs["spec"].update(replicas=size))
    story.change("app", lambda pcs: pcs["spec"].update(replicas=1))
    story.wait(seconds_ago)
    story.delete(CLIQUE, "a")
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(
    ("part", "field", "before", "after"),
    [("spec", "replicas", 2, 1), ("status", "spareReplicaIndices", [1], [])],
)
def test_a_group_replica_keeps_its_room_just_after_another_was_removed(part, field, before, after):
    story = Story()
    story.change("node", lambda node: node["status"]["allocatable"].update({GPU: "5"}))
    story.add_group_replica("old")
    story.bind("old")
    story.change("app-0-g", lambda group: group[part].update({field: before}))
    story.add_group_replica("other", "app-0-g-1-w")
    story.wait(5)
    story.change("app-0-g", lambda group: group[part].update({field: after}))
    story.delete("app-0-g-1-w", "other")
    story.wait(1)
    story.delete(MEMBER, "old")
    story.add_group_replica("new")
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == 1


@pytest.mark.parametrize(("size", "faults"), [(4, 0), (5, 1)])
def test_a_clique_that_has_shrunk_is_owed_no_room_beyond_that_of_its_nominated_pods(size, faults):
    story = Story()
    story.add_node("other", 1)
    story.resize(5)
    story.add_pod("e", is_bound=False)
    story.change("e", lambda pod: pod["spec"].update(nodeName="other"))
    story.set_ready("e", is_ready=True)
    story.wait(5)
    story.delete("a", "e")
    story.resize(size)
    story.add_pod("new", is_bound=False)
    story.change("new", lambda pod: pod["status"].update(nominatedNodeName="other"))
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("jobs", "faults"), [(3, 0), (4, 4)])
def test_a_clique_that_has_shrunk_is_owed_only_the_room_that_it_needs(jobs, faults):
    story = Story()
    story.wait(5)
    story.edit(image="v2")
    story.delete(*"abcd")
    story.resize(1)
    story.add_pod("new", image="v2", is_bound=False)
    story.change("new", lambda pod: pod["status"].update(nominatedNodeName="node"))
    for number in range(jobs):
        story.add_pod(f"job-{number}", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("jobs", "faults"), [(1, 0), (2, 1)])
def test_a_smaller_successor_is_owed_no_room_for_a_sibling_that_is_nominated_elsewhere(jobs, faults):
    def enlarge(pod):
        pod["spec"]["containers"][0]["resources"]["limits"][GPU] = "2"

    story = Story()
    story.change("node", lambda node: node["status"]["allocatable"].update({GPU: "2"}))
    story.add_node("other", 2)
    story.resize(0)
    story.delete(*"abcd")
    story.resize(2)
    for name, node in ("x", "node"), ("y", "other"):
        story.add_pod(name, is_bound=False)
        story.change(name, enlarge)
        story.change(name, lambda pod, node=node: pod["spec"].update(nodeName=node))
    story.wait(5)
    story.delete("x", "y")
    for node in "node", "other":
        story.add_pod(f"for-{node}", is_bound=False)
        story.change(f"for-{node}", lambda pod, node=node: pod["status"].update(nominatedNodeName=node))
    for number in range(jobs):
        story.add_pod(f"job-{number}", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


def test_a_set_that_is_deleted_gives_up_its_room_even_if_its_pods_are_orphaned():
    story = Story()
    story.wait(5)
    story.edit(image="v2")
    story.delete("a")
    story.create_set_again()
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert not story.faults("lost room")


@pytest.mark.parametrize(("seconds_held_after_undo", "faults"), [(1, 0), (10, 1)])
def test_room_that_an_edit_gave_up_is_owed_again_only_if_it_is_still_held(seconds_held_after_undo, faults):
    def want(gpus):
        limits = {"resources": {"limits": {GPU: gpus}}}
        story.change(CLIQUE, lambda found: found["spec"]["podSpec"]["containers"][0].update(limits))

    story = Story()
    story.wait(5)
    story.edit(image="v2")
    want("0")
    story.change("a", lambda pod: pod["metadata"].update(deletionTimestamp="2026-01-01T00:00:00Z"))
    story.wait(5)
    want("1")
    story.wait(seconds_held_after_undo)
    story.delete("a")
    story.add_pod("e", image="v2", is_bound=False)
    story.add_pod("job", is_plain=True)
    story.wait(20)
    assert len(story.faults("lost room")) == faults


@pytest.mark.parametrize(("reported", "faults"), [(3, 0), (4, 1)])
def test_a_status_must_become_true(reported, faults):
    story = Story()
    story.set_ready("a", is_ready=False)
    story.wait(15)
    story.change(CLIQUE, lambda found: found["status"].update(readyReplicas=reported))
    story.wait(15)
    assert len(story.faults("untrue status")) == faults


def test_a_set_that_stays_outdated_has_not_converged():
    story = Story()
    story.edit(image="v2")
    assert story.faults("no convergence") == [f"team-a/{CLIQUE} has the outdated ['a', 'b', 'c', 'd']"]


@pytest.mark.parametrize(("seconds", "faults"), [(10, 1), (20, 0)])
def test_writes_must_stop(seconds, faults):
    story = Story()
    story.note("write", request="patch a status")
    story.wait(seconds)
    assert len(story.faults("no convergence")) == faults
