"""Updates keep to their budget, get past broken templates, and end with every pod current."""

import time
from datetime import datetime

import pytest

from harness.waiting import eventually
from harness.workloads import clique, condition, group, image_of, is_active, is_ready, name_of, uid_of

UPDATING = "UpdateInProgress"
BROKEN = "never-ready"


def both(image, replicas=2, **rolling):
    """A standalone clique and a group, each with `replicas` parts of one pod."""
    container = {"image": image}
    return (
        clique("a", replicas, container=container, rolling=rolling),
        clique("w", container=container),
        group("g", "w", replicas=replicas, **({"rollingUpdate": rolling} if rolling else {})),
    )


def all_serving(user, replicas=2):
    """Of `both`. A set has settled as soon as its group has one replica that serves."""
    return user.ready(*(name for n in range(replicas) for name in (f"app-0-a-{n}", f"app-0-g-{n}-w-0")))


def images(user):
    return sorted(map(image_of, user.pods().values()))


def fewest_serving(moments, prefix):
    return min(len(moment.serving(prefix)) for moment in moments)


def stall(user):
    """Leaves one of the two parts of each kind broken, and returns the UIDs of the pods that still serve."""
    user.run(*both("server:1"))
    user.edit(*both(BROKEN))
    eventually(lambda: images(user) == [BROKEN, BROKEN, "server:1", "server:1"])
    return {uid_of(pod) for pod in user.pods().values() if is_ready(pod)}


def uids(user):
    return set(user.pod_uids().values())


def test_ready_pods_that_each_crashed_once_are_replaced_one_at_a_time(user):
    user.run(*both("server:1"))
    for pod in all_serving(user).values():
        user.crash(pod, recovers=True)
    with user.recording() as moments:
        user.edit(*both("server:2"))
        user.settled()
    assert fewest_serving(moments, "app-0-a") == fewest_serving(moments, "app-0-g") == 1
    assert images(user) == ["server:2"] * 4


def test_set_replicas_are_updated_one_at_a_time_and_unchanged_cliques_not_at_all(user):
    user.run(clique("front"), *both("server:1", 1), replicas=2)
    front = user.pod_uids("app-0-front") | user.pod_uids("app-1-front")
    with user.recording() as moments:
        user.edit(clique("front"), *both("server:2", 1))
        user.settled()
    assert all(3 in (len(moment.serving("app-0")), len(moment.serving("app-1"))) for moment in moments)
    assert images(user) == ["server:1"] * 2 + ["server:2"] * 4
    assert front.items() <= user.pod_uids().items()


def test_with_a_spare_a_group_of_one_replica_is_never_unavailable(user):
    def entries(image):
        model = group("g", "ldr", "wkr", rollingUpdate={"maxSurge": 1})
        return clique("ldr", container={"image": image}), clique("wkr", 2, container={"image": image}), model

    user.run(*entries("server:1"))
    with user.recording() as moments:
        user.edit(*entries("server:2"))
        user.settled()
        user.ready("app-0-g-0-ldr-0", "app-0-g-0-wkr-0", "app-0-g-0-wkr-1")
    for moment in moments:
        replicas = [list(map(image_of, moment.serving(f"app-0-g-{index}"))) for index in (0, 1)]
        assert ["server:1"] * 3 in replicas or ["server:2"] * 3 in replicas, replicas
        status = moment.status("pcsg", "app-0-g")
        assert (status["replicas"], status["availableReplicas"]) == (1, 1)
        assert moment.status("pcs", "app")["availableReplicas"] == 1
    assert max(len(moment.pods()) for moment in moments) == 6
    assert images(user) == ["server:2"] * 3
    eventually(lambda: user.names("pg") == {"app-0"})


def test_with_a_spare_a_clique_of_one_pod_is_never_unavailable(user):
    user.run(clique("a", rolling={"maxSurge": 1}))
    with user.recording() as moments:
        user.edit(clique("a", container={"image": "server:2"}, rolling={"maxSurge": 1, "maxUnavailable": 0}))
        user.settled()
    for moment in moments:
        assert moment.serving()
        status = moment.status("pclq", "app-0-a")
        assert status["readyReplicas"] == 1
        assert status.get("replicas", 0) <= 1
        assert moment.status("pcs", "app")["availableReplicas"] == 1
    assert max(len(moment.pods()) for moment in moments) == 2
    assert image_of(user.ready("app-0-a-0")["app-0-a-0"]) == "server:2"


def test_a_broken_template_stalls_and_says_so_until_a_corrected_one_gets_past_it(user):
    user.run(*both("server:1"))
    with user.recording() as moments:
        user.edit(*both(BROKEN, progressDeadline="1s"))
        for kind, name in ("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pcs", "app"):
            stalled = user.condition(kind, name, UPDATING, "Unknown", "(maxUnavailable is 1)")
            assert stalled["reason"] == "ProgressDeadlineExceeded"
        # The deadline may pass before the group replica has been made anew.
        eventually(lambda: images(user) == [BROKEN, BROKEN, "server:1", "server:1"])
        assert user.status("pcs", "app")["observedGeneration"] == 1

        user.edit(*both("server:2"))
        assert condition(user.settled(), UPDATING)["reason"] == "NoActiveUpdate"
    assert fewest_serving(moments, "app-0-a") == fewest_serving(moments, "app-0-g") == 1
    assert images(user) == ["server:2"] * 4


def test_broken_spares_cost_no_serving_pod_and_a_corrected_template_gets_past_them(user):
    user.run(*both("server:1", 1))
    before = uids(user)
    with user.recording() as moments:
        user.edit(*both(BROKEN, 1, maxSurge=1))
        eventually(lambda: images(user) == [BROKEN, BROKEN, "server:1", "server:1"])
        assert before < uids(user)
        user.edit(*both("server:2", 1, maxSurge=1))
        user.settled()
        user.ready("app-0-a-0", "app-0-g-0-w-0")
    assert fewest_serving(moments, "app-0-a") == fewest_serving(moments, "app-0-g") == 1
    assert images(user) == ["server:2"] * 2


def test_a_revert_replaces_only_what_the_update_had_replaced(user):
    serving = stall(user)
    user.edit(*both("server:1"))
    user.settled()
    assert images(user) == ["server:1"] * 4
    assert serving < uids(user)


def test_a_paused_update_takes_no_pod_until_it_is_resumed(user):
    stall(user)
    before = uids(user)
    user.strategy(paused=True)
    user.edit(*both("server:2"))
    for kind, name in ("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pcs", "app"):
        user.condition(kind, name, UPDATING, "True", "paused")
    # Scaling goes on, with the template that the update began from.
    user.scale("pclq", "app-0-a", 3)
    user.scale("pcsg", "app-0-g", 3)
    eventually(
        lambda: [image_of(pod) for pod in user.pods().values() if is_ready(pod)].count("server:1") == 4
    )
    assert before < uids(user)

    user.strategy(paused=False)
    user.settled()
    assert images(user) == ["server:2"] * 6


def test_on_delete_ends_an_update_where_it_is_and_rolling_recreate_takes_it_up_again(user):
    stall(user)
    before = uids(user)
    user.strategy(type="OnDelete")
    generation = user.edit(*both("server:2"))["metadata"]["generation"]
    eventually(lambda: user.status("pcs", "app")["observedGeneration"] == generation)
    for kind, name in ("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pcs", "app"):
        user.condition(kind, name, UPDATING, "False")
    assert uids(user) == before

    broken = [pod for pod in user.pods().values() if image_of(pod) == BROKEN]
    for pod in broken:
        user.delete("pod", name_of(pod))
    replaced = {uid_of(user.replacement(pod)) for pod in broken}
    assert images(user) == ["server:1", "server:1", "server:2", "server:2"]

    user.strategy(type="RollingRecreate")
    user.settled()
    assert images(user) == ["server:2"] * 4
    assert replaced < uids(user)


def test_killing_the_operator_during_an_update_neither_stops_it_nor_breaks_its_budget(user, cluster):
    user.run(*both("server:1", 3))
    all_serving(user, 3)
    with user.recording() as moments, user.watching() as watch:
        user.edit(*both("server:2", 3))
        watch.until(watch.added)
        cluster.stop("operator")
        cluster.start("operator")
        user.settled()
    assert fewest_serving(moments, "app-0-a") == fewest_serving(moments, "app-0-g") == 2
    assert images(user) == ["server:2"] * 6
    assert len(watch.added()) == 6


def keeps_a_proven_pod(seconds):
    """A watch sees each event after it took place, so a slow machine cannot fail this."""

    def is_proven(pod):
        since = datetime.fromisoformat(condition(pod, "Ready")["lastTransitionTime"]).timestamp()
        return image_of(pod) == "server:1" or time.time() - since >= seconds

    def invariant(pods):
        for prefix in "app-0-a", "app-0-g":
            own = [pod for pod in pods if is_active(pod) and pod["spec"]["hostname"].startswith(prefix)]
            assert any(map(is_proven, filter(is_ready, own))), f"{prefix} has only {list(map(image_of, own))}"

    return invariant


def test_a_new_pod_must_stay_ready_for_min_ready_seconds_before_the_next_is_taken(user):
    user.run(*both("server:1"))
    with user.watching(keeps_a_proven_pod(2)):
        user.edit(*both("server:2", minReadySeconds=2))
        eventually(lambda: images(user) == ["server:2"] * 4)


def test_a_second_edit_does_not_cut_min_ready_seconds_short(user):
    user.run(*both("server:1", 1))
    with user.watching(keeps_a_proven_pod(3)) as watch:
        user.edit(*both("server:2", 1, maxSurge=1, minReadySeconds=3))
        user.ready("app-0-a-0", "app-0-a-1", "app-0-g-0-w-0", "app-0-g-1-w-0")
        user.edit(*both("server:3", 1, maxSurge=1, minReadySeconds=3))
        watch.until(lambda: list(map(image_of, watch.added())).count("server:3") >= 2)


@pytest.mark.parametrize(("kind", "name"), [("pclq", "app-0-a"), ("pcsg", "app-0-g")])
def test_a_pod_that_has_recovered_unnoticed_is_not_taken_for_unready(user, cluster, kind, name):
    stall(user)
    user.strategy(paused=True)
    user.condition(kind, name, UPDATING, "True", "paused")
    (last,) = (pod for host, pod in user.pods().items() if host.startswith(name) and is_ready(pod))
    owner = last["metadata"]["labels"]["grove.io/podclique"]
    user.set_ready(last, False)
    eventually(lambda: user.status("pclq", owner)["readyReplicas"] == 0)

    cluster.stop("operator")
    user.set_ready(last, True)
    user.strategy(paused=False)
    cluster.start("operator")
    user.condition(kind, name, UPDATING, "True", "are updated")
    eventually(lambda: uid_of(last) not in uids(user) or user.status("pclq", owner).get("readyReplicas") == 1)
    assert uid_of(last) in uids(user)
