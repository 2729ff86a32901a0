"""Roles, members, minimums, start orders and constraints are edited in a running set."""

import pytest

from grove_api import kinds, labels
from harness.gangs import workers
from harness.workloads import clique, group
from simulation import gang_sets, nodes
from simulation.edited_sets import applied, pod_uids, pods, set_condition, submit
from simulation.gang_sets import IN_A_RACK
from simulation.invariants import Audits, check_converged, check_silent
from simulation.kubelets import container_status
from simulation.small_sets import BUDGET, fewest_serving, serving
from simulation.users import set_readiness
from simulation.world import label, name, ready

strategies = pytest.mark.parametrize("strategy", [{}, {"type": "Coherent"}, {"type": "OnDelete"}], ids=str)
rolling = pytest.mark.parametrize("strategy", [{}, {"type": "Coherent"}], ids=str)
BROKEN = {"image": "broken"}


@strategies
async def test_a_removed_role_takes_all_its_objects_along_and_the_others_keep_their_pods(strategy):
    scaled = {"replicas": 2, "scaleConfig": {"maxReplicas": 3}, **BUDGET}
    sim = await applied(None, clique("front"), clique("w"), group("old", "w", **scaled), strategy=strategy)
    front = pod_uids(sim, "0-front")
    assert all(sim.world.all(kind) for kind in (kinds.HPA, kinds.PDB))
    await applied(sim, clique("front"), clique("cache", 2), strategy=strategy)
    assert pod_uids(sim, "0-front") == front
    assert not [
        name(item) for items in sim.world.objects.values() for item in items.values() if "old" in name(item)
    ]
    check_converged(sim.world)
    await check_silent(sim)


@strategies
@pytest.mark.parametrize("is_group", [False, True])
async def test_a_renamed_role_serves_until_its_successor_does(strategy, is_group):
    def role(key, **container):
        member = clique("w", container=container)
        return (member, group(key, "w", replicas=2)) if is_group else (clique(key, 2, container=container),)

    sim = await applied(None, *role("old"), strategy=strategy, terminationDelay="5s")
    old, seen = pod_uids(sim), fewest_serving(sim)
    await applied(sim, *role("new", **BROKEN), strategy=strategy, terminationDelay="5s")
    assert pod_uids(sim, "0-old") == old
    assert set_condition(sim, "Available")["status"] == "True"

    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert (len(serving(sim)), min(seen)) == (2, 1)
    seen.clear()
    await applied(sim, *role("newer"), strategy=strategy, terminationDelay="5s")
    assert (pods(sim).keys(), min(seen)) == (pods(sim, "0-newer").keys(), 2)
    check_converged(sim.world)


async def test_a_new_role_without_room_holds_none_and_blocks_no_replacement():
    sim = gang_sets.site({"a": 3})
    Audits(sim)
    await applied(sim, workers(2, "front"))
    await applied(sim, workers(2, "front"), workers(1, "x"), workers(1, "y"))
    assert not any(map(gang_sets.is_placed, (*pods(sim, "0-x").values(), *pods(sim, "0-y").values())))
    assert "has been added, and is not scheduled yet" in set_condition(sim)["message"]

    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    changed = workers(2, "front")
    changed["spec"]["podSpec"]["containers"][0]["image"] = "v2"
    await applied(sim, changed, workers(1, "x"), workers(1, "y"))
    assert len(serving(sim, "v2")) == 2
    nodes.add_node(sim.world, "b", "b", 1)
    await sim.settle()
    check_converged(sim.world)


@strategies
async def test_minimums_role_names_and_the_start_order_restart_nothing(strategy):
    def roles(minimum, **spec):
        front, member = clique("front", 3, minAvailable=minimum, **spec), clique("w", 3, minAvailable=minimum)
        return front, member, group("g", "w", replicas=3, minAvailable=minimum)

    sim = await applied(None, *roles(2), strategy=strategy)
    before, explicit = pod_uids(sim), {"cliqueStartupType": "CliqueStartupTypeExplicit"}
    for minimum in 3, 1:
        await applied(sim, *roles(minimum, roleName="door", startsAfter=["w"]), strategy=strategy, **explicit)
        live = sim.world.all(kinds.CLIQUE) + sim.world.all(kinds.GROUP)
        assert {each["spec"]["minAvailable"] for each in live} == {minimum}
        assert pod_uids(sim) == before
        check_converged(sim.world)
    assert sim.world.get(kinds.CLIQUE, "model-0-front")["spec"]["roleName"] == "door"
    sim.world.delete(kinds.POD, name(pods(sim)["0-front-0"]))
    await sim.settle()
    assert "initContainers" in pods(sim)["0-front-0"]["spec"]


@pytest.mark.parametrize("is_group", [False, True])
async def test_a_raised_minimum_starts_no_countdown_while_it_is_being_reached(is_group):
    def role(size):
        counts = {"replicas": size, "minAvailable": size}
        return (workers(1), group("g", "w", **counts)) if is_group else (workers(size, minAvailable=size),)

    sim = await applied(gang_sets.site({"a": 2}), *role(2), terminationDelay="5s")
    before = pod_uids(sim)
    await applied(sim, *role(4), terminationDelay="5s")
    assert before.items() <= pod_uids(sim).items()
    nodes.add_node(sim.world, "b", "b", 2)
    await sim.settle()
    assert before.items() <= pod_uids(sim).items()
    check_converged(sim.world)


@rolling
async def test_other_members_recreate_their_group_one_replica_at_a_time(strategy):
    def roles(*members):
        return clique("front"), *map(clique, members), group("g", *members, replicas=3)

    sim = await applied(None, *roles("ldr", "a"), strategy=strategy)
    front, leaders = pod_uids(sim, "0-front"), []
    sim.world.observers.append(lambda *_: leaders.append(sum("ldr" in name(pod) for pod in serving(sim))))
    for members in ("ldr", "a", "b"), ("ldr", "c"):
        before = pod_uids(sim, "0-g")
        await applied(sim, *roles(*members), strategy=strategy)
        assert not set(before.values()) & set(pod_uids(sim).values())
        check_converged(sim.world)
    assert (pod_uids(sim, "0-front"), min(leaders)) == (front, 2)


async def scattered(*entries):
    """Returns a set that runs on nodes of 3 and 1 GPUs, each in a rack of its own."""
    sim = await applied(gang_sets.site({"a": 3, "b": 1}), *entries)
    assert all(map(ready, pods(sim).values()))
    return sim


async def test_a_new_constraint_moves_only_the_replica_that_breaks_it_and_only_into_room():
    sim = await scattered(workers(2), group("g", "w", replicas=2))
    before = pod_uids(sim)
    [split] = {label(pod, labels.CLIQUE) for pod in pods(sim).values() if pod["spec"]["nodeName"] == "b"}
    submit(sim, workers(2), group("g", "w", replicas=2, **IN_A_RACK))
    await sim.wait(100)
    assert pod_uids(sim) == before
    assert "no domain that its topology constraints allow has room" in str(
        sim.world.all(kinds.SET)[0]["status"]
    )
    nodes.add_node(sim.world, "c", "b", 1)
    await sim.settle()
    assert {
        label(pod, labels.CLIQUE) for host, pod in pods(sim).items() if pod_uids(sim)[host] != before[host]
    } == {split}
    check_converged(sim.world)


async def test_a_standalone_clique_moves_into_the_domain_that_has_most_of_it():
    sim = await scattered(workers(4))
    before = pod_uids(sim)
    submit(sim, workers(4) | IN_A_RACK)
    await sim.wait(100)
    assert pod_uids(sim) == before
    assert "No rack has room for all pods of model-0-w" in set_condition(sim)["message"]
    nodes.add_node(sim.world, "c", "a", 1)
    await sim.settle()
    assert len(before.items() & pod_uids(sim).items()) == 3
    assert {pod["spec"]["nodeName"] for pod in pods(sim).values()} == {"a", "c"}
    check_converged(sim.world)


async def test_a_partition_may_keep_a_pod_outside_its_domain():
    sim = await scattered(workers(4))
    nodes.add_node(sim.world, "c", "a", 1)
    before = pod_uids(sim)
    await applied(sim, workers(4, rolling={"partition": 1}) | IN_A_RACK)
    assert (pod_uids(sim), set_condition(sim)["reason"]) == (before, "Paused")
    await check_silent(sim)


def crash_loop(sim, prefix):
    for pod in pods(sim, prefix).values():
        if not ready(pod):
            sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=False, exit_code=1))


@pytest.mark.parametrize("is_group", [False, True])
async def test_a_raised_minimum_starts_no_countdown_before_that_many_have_been_ready(is_group):
    def roles(minimum):
        counts = {"replicas": 4, "minAvailable": minimum}
        return clique("f"), *(
            (clique("w"), group("g", "w", **counts)) if is_group else (clique("w", **counts),)
        )

    sim = await applied(None, *roles(2), terminationDelay="60s")
    front = pod_uids(sim, "0-f")
    set_readiness(sim, [max(pods(sim).items())[1]], ready=False)
    submit(sim, *roles(4), terminationDelay="60s")
    await sim.settle()
    assert pod_uids(sim, "0-f") == front


@strategies
async def test_a_successor_that_crashes_terminates_nothing_even_after_another_edit(strategy):
    options = {"strategy": strategy, "terminationDelay": "5s"}
    sim = await applied(None, clique("old"), **options)
    old = pod_uids(sim)
    await applied(sim, clique("new", container=BROKEN), **options)
    await applied(sim, clique("new", container=BROKEN), clique("cache"), **options)
    crash_loop(sim, "0-new")
    await sim.settle()
    assert pod_uids(sim, "0-old") == old


@rolling
@pytest.mark.parametrize(
    "between", [("front", "old", "new"), ("front",)], ids=["added first", "removed first"]
)
async def test_edits_that_a_pause_has_held_back_count_as_one(strategy, between):
    roles = {"front": clique("front"), "old": clique("old"), "new": clique("new", container=BROKEN)}
    sim = await applied(None, roles["front"], roles["old"], strategy=strategy)
    before = pod_uids(sim)
    for keys, paused in (between, True), (("front", "new"), True), (("front", "new"), False):
        await applied(sim, *map(roles.get, keys), strategy=strategy | {"paused": paused})
        await sim.wait(10)
    assert before.items() < pod_uids(sim).items()


async def test_a_role_that_an_earlier_edit_left_without_room_delays_no_removal():
    sim = await applied(gang_sets.site({"a": 2}), workers(1, "front"), workers(1, "old"))
    await applied(sim, workers(1, "front"), workers(1, "old"), workers(1, "new"))
    await sim.wait(10)
    await applied(sim, workers(1, "front"), workers(1, "new"))
    check_converged(sim.world)


@rolling
async def test_a_member_leaves_its_group_only_once_the_group_that_gains_it_serves(strategy):
    def roles(first, second, **container):
        groups = group("g", *first, replicas=2), group("h", *second, replicas=2)
        return clique("a"), clique("b"), clique("m", container=container), *groups

    sim = await applied(None, *roles("am", "b"), strategy=strategy)
    await applied(sim, *roles("a", "bm", **BROKEN), strategy=strategy)
    assert any("-m-" in name(pod) for pod in serving(sim))
    await applied(sim, *roles("a", "bm"), strategy=strategy)
    check_converged(sim.world)
