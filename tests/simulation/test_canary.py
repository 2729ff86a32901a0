"""A partition keeps units on the old revision, whatever else happens to them."""

from collections import Counter

import pytest

from grove_api import kinds, labels
from grove_api.revisions import LAYOUT
from harness.workloads import clique, group, image_of
from simulation.edited_sets import applied, pod_uids, pods, set_condition, submit
from simulation.invariants import check_converged, check_silent
from simulation.small_sets import fewest_serving
from simulation.users import SET_NAME, edit_spec, set_images, set_readiness
from simulation.world import label, name, uid

pytestmark = pytest.mark.slow

levels = pytest.mark.parametrize("level", ["clique", "group", "set"])
paces = pytest.mark.parametrize("pace", ["rolling", "surge", "coherent"])
CHEAP = {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "-1"}}}
SCALED = {
    "clique": (kinds.CLIQUE, "model-0-w"),
    "group": (kinds.GROUP, "model-0-g"),
    "set": (kinds.SET, SET_NAME),
}


async def version(sim, level, image, partition, pace="rolling", size=4):
    """Applies a set that has `size` units of one pod each at that level."""
    rolling = {"maxSurge": 1} if pace == "surge" else {}
    strategy = {"type": "Coherent"} if pace == "coherent" else {}
    (strategy if level == "set" else rolling)["partition"] = partition
    container = {"image": image}
    if level == "group":
        entries = clique("w", container=container), group("g", "w", replicas=size, rollingUpdate=rolling)
    else:
        entries = (
            clique(
                "w", size if level == "clique" else 1, minAvailable=1, container=container, rolling=rolling
            ),
        )
    return await applied(sim, *entries, strategy=strategy, replicas=size if level == "set" else 1)


async def canary(level, pace="rolling", partition=3):
    sim = await version(None, level, "v0", partition, pace)
    return await version(sim, level, "v1", partition, pace)


def images(sim):
    return Counter(map(image_of, pods(sim).values()))


def turns(sim):
    progress = sim.world.get(kinds.SET, SET_NAME)["status"].get("updateProgress", {})
    return [each["replicaIndex"] for each in progress.get("currentlyUpdating", ())]


async def scale(sim, level, replicas):
    sim.world.patch(*SCALED[level], {"spec": {"replicas": replicas}})
    await sim.settle()


@levels
@paces
async def test_it_holds_through_lost_pods_and_lowering_it_goes_on_and_raising_it_undoes_nothing(level, pace):
    sim = await canary(level, pace)
    assert images(sim) == {"v0": 3, "v1": 1}
    assert (set_condition(sim)["reason"], "keeps 3 of 4" in set_condition(sim)["message"]) == ("Paused", True)
    await check_silent(sim)
    for pod in pods(sim).values():
        sim.world.delete(kinds.POD, name(pod))
    await sim.settle()
    assert images(sim) == {"v0": 3, "v1": 1}
    for partition, old in ("30%", 2), (4, 2):
        await version(sim, level, "v1", partition, pace)
        assert images(sim) == {"v0": old, "v1": 4 - old}
    await version(sim, level, "v1", 0, pace)
    check_converged(sim.world)


@levels
@paces
async def test_scaling_keeps_as_many_old_units_as_it_says(level, pace):
    sim = await canary(level, pace)
    for size, expected in (6, {"v0": 3, "v1": 3}), (2, {"v0": 2}), (0, {}), (4, {"v0": 3, "v1": 1}):
        await scale(sim, level, size)
        assert images(sim) == expected, size


@levels
@paces
async def test_a_second_edit_replaces_the_canary_and_going_back_is_not_held(level, pace):
    sim = await canary(level, pace)
    stable = {host: each for host, each in pod_uids(sim).items() if image_of(pods(sim)[host]) == "v0"}
    await version(sim, level, "v2", 3, pace)
    assert images(sim) == {"v0": 3, "v2": 1}
    await version(sim, level, "v0", 3, pace)
    assert stable.items() <= pod_uids(sim).items()
    check_converged(sim.world)


@levels
async def test_each_version_has_a_routing_revision_of_its_own_which_a_replacement_keeps(level):
    sim = await canary(level)
    status = sim.world.get(kinds.SET, SET_NAME)["status"]
    expected = {
        ("v0", status["updateProgress"]["fromGenerationHash"]),
        ("v1", status["currentGenerationHash"]),
    }
    for pod in pods(sim).values():
        assert {
            (image_of(each), label(each, labels.ROUTING_REVISION)) for each in pods(sim).values()
        } == expected
        sim.world.delete(kinds.POD, name(pod))
        await sim.settle()


async def test_a_pod_of_an_earlier_release_gets_the_label_where_it_runs():
    sim = await canary("group")
    before = {name(pod): label(pod, labels.ROUTING_REVISION) for pod in pods(sim).values()}
    for key in before:
        sim.world.patch(kinds.POD, key, {"metadata": {"labels": {labels.ROUTING_REVISION: None}}})
    await sim.settle()
    assert {name(pod): label(pod, labels.ROUTING_REVISION) for pod in pods(sim).values()} == before


async def test_a_held_set_replica_keeps_its_roles():
    sim = await applied(None, clique("old"), replicas=2, strategy={"partition": 1})
    await applied(sim, clique("new"), replicas=2, strategy={"partition": 1})
    assert pods(sim).keys() == {"0-old-0", "1-new-0"}
    ended_with = []
    sim.world.observers.append(
        lambda *_: set_condition(sim)["status"] == "False" and ended_with.append({*pods(sim)})
    )
    await applied(sim, clique("new"), replicas=2)
    assert ended_with[0] >= {"0-new-0", "1-new-0"}
    check_converged(sim.world)


@pytest.mark.parametrize(("scope", "restarts_front"), [("ChangedComponents", False), ("AllComponents", True)])
async def test_all_components_gives_each_version_every_role(scope, restarts_front):
    def roles(image):
        return (
            clique("front", 2, minAvailable=1),
            clique("w", container={"image": image}),
            group("g", "w", replicas=2),
        )

    sim = await applied(None, *roles("v0"), strategy={"type": "Coherent"})
    before, strategy = pod_uids(sim), {"type": "Coherent", "updateScope": scope}
    await applied(sim, *roles("v0"), strategy=strategy)
    assert pod_uids(sim) == before
    await applied(sim, *roles("v1"), strategy=strategy)
    assert (before.items() & pod_uids(sim).items() == set()) is restarts_front
    assert (len({label(pod, labels.ROUTING_REVISION) for pod in pods(sim).values()}) == 1) is restarts_front
    check_converged(sim.world)


@pytest.mark.parametrize(
    ("rolling", "fewest", "most"),
    [({"maxUnavailable": "59%"}, 3, 5), ({"maxUnavailable": "1%"}, 4, 5), ({"maxSurge": "21%"}, 5, 7)],
)
async def test_percentages_are_rounded_as_in_a_deployment(rolling, fewest, most):
    sim = await applied(None, clique("w", 5, minAvailable=1, rolling=rolling))
    seen = fewest_serving(sim)
    await applied(sim, clique("w", 5, minAvailable=1, rolling=rolling, container={"image": "v1"}))
    assert (min(seen), max(seen)) == (fewest, most)


async def test_the_sets_partition_holds_while_an_earlier_edit_is_still_open():
    loading = clique("x", container={"image": "broken"})
    sim = await applied(None, clique("f", container={"image": "v0"}), replicas=3)
    await applied(sim, clique("f", container={"image": "v0"}), loading, replicas=3)
    await applied(
        sim, clique("f", container={"image": "v1"}), clique("x"), replicas=3, strategy={"partition": 2}
    )
    assert (images(sim)["v0"], images(sim)["v1"]) == (2, 1)


@pytest.mark.parametrize("is_group", [False, True])
async def test_a_role_that_is_added_during_a_canary_can_have_a_canary_too(is_group):
    def roles(image):
        container, rolling = {"image": image}, {"partition": 3}
        first = clique("w", 4, minAvailable=1, container={"image": "v1"}, rolling=rolling)
        if is_group:
            return first, clique("c", container=container), group("g", "c", replicas=4, rollingUpdate=rolling)
        return first, clique("c", 4, minAvailable=1, container=container, rolling=rolling)

    sim = await canary("clique")
    for image, expected in ("c0", {"c0": 4}), ("c1", {"c0": 3, "c1": 1}), ("c0", {"c0": 4}):
        await applied(sim, *roles(image))
        await sim.wait(10)
        assert images(sim) == {"v0": 3, "v1": 1} | expected


@pytest.mark.parametrize("strategy", [{}, {"type": "Coherent"}], ids=str)
@pytest.mark.parametrize(
    "origin", [(), (clique("b"), group("h", "b", "m", replicas=2))], ids=["standalone", "member"]
)
async def test_a_clique_that_moves_into_a_held_group_stays_where_it_was_until_the_promotion(strategy, origin):
    def roles(*members, partition=3):
        return (
            clique("a"),
            clique("m"),
            group("g", *members, replicas=4, rollingUpdate={"partition": partition}),
        )

    sim = await applied(None, *roles("a"), *origin, strategy=strategy)
    before = {host: each for host, each in pod_uids(sim).items() if not host.startswith("0-g-3")}
    rest = (clique("b"), group("h", "b", replicas=2)) if origin else ()
    await applied(sim, *roles("a", "m"), *rest, strategy=strategy)
    assert before.items() < pod_uids(sim).items()
    assert ("0-g-3-m-0" in pods(sim), set_condition(sim)["reason"]) == (True, "Paused")
    await applied(sim, *roles("a", "m", partition=0), *rest, strategy=strategy)
    check_converged(sim.world)


async def test_revisions_of_an_earlier_release_get_their_layout_before_it_can_be_edited():
    sim = await canary("group")
    before, revisions = (
        pod_uids(sim),
        [each["metadata"]["annotations"] for each in sim.world.all(kinds.REVISION)],
    )
    await sim.process.kill()
    for each in sim.world.all(kinds.REVISION):
        sim.world.patch(kinds.REVISION, name(each), {"metadata": {"annotations": {LAYOUT: None}}})
    await sim.restart()
    await sim.settle()
    assert [each["metadata"]["annotations"] for each in sim.world.all(kinds.REVISION)] == revisions
    assert pod_uids(sim) == before


async def on_delete(sim, image):
    """Edits the image of a set from `version` under OnDelete."""

    def change(spec):
        spec["updateStrategy"] = {"type": "OnDelete"}
        for entry in (*spec["template"]["cliques"], *spec["template"].get("podCliqueScalingGroups", ())):
            entry.pop("rollingUpdate", None)
        spec["template"]["cliques"][0]["spec"]["podSpec"]["containers"][0]["image"] = image

    edit_spec(sim, change)
    await sim.settle()


@levels
@paces
@pytest.mark.parametrize("image", ["v1", "v2"], ids=["same template", "next template"])
async def test_it_holds_the_old_pods_that_on_delete_has_left(level, pace, image):
    sim = await version(None, level, "v0", 0, pace)
    await on_delete(sim, "v1")
    sim.world.delete(kinds.POD, name(pods(sim)[min(pods(sim))]))
    await sim.settle()
    old = pod_uids(sim)
    await version(sim, level, image, 3, pace)
    assert images(sim) == {"v0": 3, image: 1}
    assert len(old.items() & pod_uids(sim).items()) >= 3
    await check_silent(sim)
    for pod in pods(sim).values():
        sim.world.delete(kinds.POD, name(pod))
    await sim.settle()
    assert images(sim) == {"v0": 3, image: 1}
    await version(sim, level, image, 0, pace)
    check_converged(sim.world)


@levels
async def test_it_holds_the_latest_revision_once_on_delete_has_replaced_every_pod(level):
    sim = await version(None, level, "v0", 0)
    await on_delete(sim, "v1")
    for pod in pods(sim).values():
        sim.world.delete(kinds.POD, name(pod))
    await sim.settle()
    await version(sim, level, "v0", 3)
    assert images(sim) == {"v1": 3, "v0": 1}


def roles(router, worker, **rolling):
    return clique("r", container={"image": router}), clique(
        "w", 4, minAvailable=1, container={"image": worker}, **rolling
    )


async def test_a_pod_that_on_delete_has_left_of_one_role_keeps_no_revision_old_for_another():
    sim = await applied(None, *roles("r0", "v0"))
    for image in ("v1", "v2"):
        await applied(sim, *roles("r1", image), strategy={"type": "OnDelete"})
        for pod in pods(sim, "0-w").values():
            sim.world.delete(kinds.POD, name(pod))
        await sim.settle()
    await applied(sim, *roles("r1", "v0", rolling={"partition": 3}), strategy={"type": "RollingRecreate"})
    assert images(sim) == {"r1": 1, "v2": 3, "v0": 1}


async def test_it_holds_no_undo_of_what_on_delete_has_half_replaced():
    sim = await applied(None, *roles("r0", "v0"))
    await applied(sim, *roles("r1", "v1"), strategy={"type": "OnDelete"})
    for hostname in ("0-r-0", "0-w-0"):
        sim.world.delete(kinds.POD, name(pods(sim)[hostname]))
    await sim.settle()
    await applied(sim, *roles("r0", "v0", rolling={"partition": 3}), strategy={"type": "RollingRecreate"})
    assert images(sim) == {"r0": 1, "v0": 4}


async def test_a_replica_that_on_delete_has_half_replaced_does_not_come_back_mixed():
    def entries(image):
        return *(clique(each, container={"image": image}) for each in "rw"), group("g", "r", "w")

    sim = await applied(None, *entries("v0"))
    await applied(sim, *entries("v1"), strategy={"type": "OnDelete"})
    sim.world.delete(kinds.POD, name(pods(sim)["0-g-0-r-0"]))
    await sim.settle()
    await applied(sim, *entries("v1"), strategy={"type": "RollingRecreate", "paused": True})
    assert images(sim) == {"v0": 1, "v1": 1}
    for pod in pods(sim).values():
        sim.world.delete(kinds.POD, name(pod))
    await sim.settle()
    assert images(sim) == {"v1": 2}


async def reached_by_an_earlier_edit(entries, **both_held):
    """Two set replicas are held under a second edit. The first edit has reached only the lower one."""
    sim = await applied(None, *entries(0), replicas=2)
    before = pod_uids(sim, "0-")
    submit(sim, *entries(1), replicas=2)
    await sim.until(lambda: pod_uids(sim, "0-").items() - before.items())
    for edit in (1, 2):
        await applied(sim, *entries(edit), replicas=2, strategy=both_held)
    assert set(map(image_of, pods(sim, "1-").values())) == {"v0"}
    return sim


def other_image(edit):
    return [clique("w", container={"image": f"v{edit}"})]


def other_image_of_a_member(edit):
    return [*other_image(edit), group("g", "w")]


def larger_member_and_then_other_image(edit):
    size, image = [(1, "v0"), (2, "v0"), (2, "v2")][edit]
    return [clique("w", size, minAvailable=1, container={"image": image}), group("g", "w")]


edits = pytest.mark.parametrize(
    "entries", [other_image, other_image_of_a_member, larger_member_and_then_other_image]
)


@edits
@pytest.mark.parametrize("both_held", [{"paused": True}, {"partition": 2}])
@pytest.mark.parametrize("has_lost_its_pods", [False, True])
async def test_of_two_held_replicas_the_one_that_an_earlier_edit_has_reached_becomes_the_canary(
    entries, both_held, has_lost_its_pods
):
    sim = await reached_by_an_earlier_edit(entries, **both_held)
    old = pod_uids(sim, "1-")
    await sim.process.kill()
    for pod in pods(sim, "0-").values() if has_lost_its_pods else ():
        sim.world.delete(kinds.POD, name(pod))
    submit(sim, *entries(2), replicas=2, strategy={"partition": 1})
    await sim.restart()
    await sim.settle()
    assert pod_uids(sim, "1-") == old
    assert set(map(image_of, pods(sim, "0-").values())) == {"v2"}


@edits
async def test_of_two_held_replicas_a_scale_in_removes_the_one_that_an_earlier_edit_has_reached(entries):
    sim = await reached_by_an_earlier_edit(entries, paused=True)
    old = pod_uids(sim, "1-")
    await applied(sim, *entries(2), replicas=1, strategy={"partition": 1})
    assert pod_uids(sim) == old


async def test_a_scale_in_that_was_interrupted_goes_on_with_its_replica_although_none_is_whole():
    def entries(edit):
        return *other_image(edit), clique("z", container={"image": "v0"})

    sim = await reached_by_an_earlier_edit(entries, paused=True)
    old = pod_uids(sim, "1-w")
    await sim.process.kill()
    for hostname in ("0-z-0", "1-z-0"):
        sim.world.delete(kinds.POD, name(pods(sim)[hostname]))
    submit(sim, *entries(2), replicas=1, strategy={"partition": 1})
    sim.world.delete(kinds.SERVICE, "model-0")
    sim.world.delete(kinds.CLIQUE, "model-0-w")
    await sim.restart()
    await sim.settle()
    assert pod_uids(sim, "1-w") == old


@pytest.mark.parametrize(("seconds", "second_image", "cheap"), [(300, "v0", "1-w-0"), (900, "v1", "0-w-0")])
async def test_a_partition_that_comes_with_a_scale_in_outranks_the_deletion_cost_only_for_an_old_replica(
    seconds, second_image, cheap
):
    def entry(image):
        return clique("w", container={"image": image}, rolling={"minReadySeconds": 600})

    sim = await applied(None, entry("v0"), replicas=2)
    await sim.wait(700)
    submit(sim, entry("v1"), replicas=2)
    await sim.wait(seconds)
    assert [image_of(pod) for _, pod in sorted(pods(sim).items())] == ["v1", second_image]
    second = pod_uids(sim, "1-")
    sim.world.patch(kinds.POD, name(pods(sim)[cheap]), CHEAP)
    await sim.wait(5)
    await applied(sim, entry("v1"), replicas=1, strategy={"partition": 1})
    assert pod_uids(sim) == second


@levels
async def test_a_scale_in_keeps_the_old_revision_rather_than_the_canary_of_an_earlier_edit(level):
    sim = await canary(level, partition=1)
    edit_spec(sim, lambda spec: spec["updateStrategy"].update(paused=True))
    set_images(sim, ["w"], "v2")
    [old] = (pod for pod in pods(sim).values() if image_of(pod) == "v0")
    sim.world.patch(kinds.POD, name(old), CHEAP)
    await sim.settle()
    await scale(sim, level, 2)
    assert images(sim) == {"v0": 1, "v1": 1}


@levels
async def test_a_scale_in_below_the_partition_keeps_the_old_revision(level):
    sim = await canary(level, partition=1)
    await version(sim, level, "v2", 4)
    [old] = (pod for pod in pods(sim).values() if image_of(pod) == "v0")
    sim.world.patch(kinds.POD, name(old), CHEAP)
    await sim.settle()
    await scale(sim, level, 1)
    assert images(sim) == {"v0": 1}


@paces
@pytest.mark.parametrize("entries", [other_image, other_image_of_a_member])
@pytest.mark.parametrize("edit", [1, 2], ids=["raised", "raised with an edit"])
@pytest.mark.parametrize(("steps", "restarts"), [(0, False), (2, True), (6, False)])
async def test_it_holds_a_replica_that_has_its_turn_and_has_lost_no_pod(entries, pace, edit, steps, restarts):
    strategy = {"type": "Coherent"} if pace == "coherent" else {}

    def roles(edit):
        found = entries(edit)
        if pace == "surge":
            found[-1]["rollingUpdate"] = {"maxSurge": 1}
        return found

    def lasting_cliques():
        return {uid(each) for each in sim.world.live(kinds.CLIQUE) if name(each).startswith("model-1-")}

    sim = await applied(None, *roles(0), replicas=2, strategy=strategy)
    before, cliques = pod_uids(sim, "1-"), lasting_cliques()
    submit(sim, *roles(1), replicas=2, strategy=strategy)
    await sim.until(lambda: turns(sim) == [1])
    version = sim.world.version
    await sim.until(lambda: sim.world.version >= version + steps)
    if restarts:
        await sim.process.kill()
        sim.process.requests.clear()
    else:
        await sim.catch_up()
    was_whole = pod_uids(sim, "1-").items() >= before.items() and lasting_cliques() >= cliques
    submit(sim, *roles(edit), replicas=2, strategy=strategy | {"partition": 1})
    await (sim.restart() if restarts else sim.catch_up())
    await sim.settle()
    is_held = pod_uids(sim, "1-") == before
    may_have_step = (pace, edit) == (
        "coherent",
        1,
    ) and steps  # A Coherent step that is on record is finished.
    assert is_held == was_whole or may_have_step
    assert is_held or steps
    assert set(map(image_of, pods(sim, "1-").values())) == {"v0" if is_held else f"v{edit}"}
    if is_held:
        assert set(map(image_of, pods(sim, "0-").values())) == {f"v{edit}"}
        for pod in pods(sim, "1-").values():
            sim.world.delete(kinds.POD, name(pod))
        await sim.settle()
        assert set(map(image_of, pods(sim, "1-").values())) == {"v0"}

    await applied(sim, *roles(edit), replicas=2, strategy=strategy)
    assert images(sim) == {f"v{edit}": 2}
    check_converged(sim.world)
    await check_silent(sim)


async def test_it_holds_a_replica_that_has_its_turn_although_the_edit_has_added_a_role_to_it():
    sim = await applied(None, *other_image(0), replicas=2)
    before, entries = pod_uids(sim, "1-"), [*other_image(1), clique("x")]
    submit(sim, *entries, replicas=2)
    await sim.until(lambda: turns(sim) == [1])
    submit(sim, *entries, replicas=2, strategy={"partition": 1})
    await sim.catch_up()
    await sim.settle()
    assert pod_uids(sim, "1-w") == before

    await applied(sim, *entries, replicas=2)
    assert set(map(image_of, pods(sim, "1-w").values())) == {"v1"}
    check_converged(sim.world)


@pytest.mark.parametrize("level", ["clique", "group"])
@pytest.mark.parametrize("pace", ["rolling", "coherent"])
async def test_an_unready_unit_that_it_holds_does_not_keep_a_failed_canary_from_being_corrected(level, pace):
    sim = await canary(level, pace)
    by_image = {image_of(pod): pod for pod in pods(sim).values()}
    stable = {uid(pod) for pod in pods(sim).values() if image_of(pod) == "v0"}
    set_readiness(sim, list(by_image.values()), ready=False)
    await sim.settle(horizon=5)
    set_images(sim, ["w"], "v2")
    await sim.wait(120)
    assert images(sim) == {"v0": 3, "v2": 1}
    assert stable <= {uid(pod) for pod in pods(sim).values()}


@pytest.mark.parametrize("level", ["clique", "group"])
@paces
@pytest.mark.parametrize("lost", [["v0"], ["v1"], ["v0", "v1"], ["v0", "v0", "v1"]], ids="+".join)
async def test_a_second_edit_replaces_the_failed_canary_and_not_a_lost_unit(level, pace, lost):
    sim = await canary(level, pace)
    by_image = {each: [pod for pod in pods(sim).values() if image_of(pod) == each] for each in ("v0", "v1")}
    set_readiness(sim, by_image["v1"], ready=False)
    await sim.settle(horizon=5)
    sim.world.refuses_pods = True
    for image in lost:
        sim.world.delete(kinds.POD, name(by_image[image].pop()))
    await sim.wait(10)
    set_images(sim, ["w"], "v2")
    await sim.wait(10)
    sim.world.refuses_pods = False
    await sim.wait(400)
    assert images(sim) == {"v0": 3, "v2": 1}
