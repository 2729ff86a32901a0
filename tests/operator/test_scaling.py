"""Scaling sets, groups and cliques, to zero and back."""

import pytest

from harness.waiting import eventually
from harness.workloads import clique, group, name_of, one_active_pod_per_index, uid_of

REPLICA_KINDS = ("svc", "hpa", "pcsg", "pclq", "pg")


@pytest.fixture(autouse=True)
def no_index_is_ever_shared(user):
    with user.watching(one_active_pod_per_index):
        yield


def replica_indices(user):
    """For every kind that a replica has, the indices that have one; they must agree."""
    found = {kind: sorted({int(name.split("-")[1]) for name in user.names(kind)}) for kind in REPLICA_KINDS}
    assert len(set(map(tuple, found.values()))) == 1, found
    return found["svc"]


def ranks(user):
    pods = user.pods().items()
    return {
        name: int(pod["metadata"]["labels"]["grove.io/podcliquescalinggroup-pod-index"]) for name, pod in pods
    }


def sizes(user):
    return {name_of(each): each["spec"]["replicas"] for kind in ("pcsg", "pclq") for each in user.all(kind)}


def test_a_set_scales_out_in_to_zero_and_back(user):
    def scale(replicas):
        user.scale("pcs", "app", replicas)
        status = user.settled()["status"]
        assert (status.get("replicas", 0), status["availableReplicas"]) == (replicas, replicas)
        eventually(lambda: replica_indices(user) == list(range(replicas)))
        return user.ready(*(f"app-{i}-g-{j}-w-0" for i in range(replicas) for j in range(2)))

    user.run(clique("w"), group("g", "w", replicas=2, scaleConfig={"maxReplicas": 3}))
    first = user.pod_uids()
    scale(3)
    scale(1)
    assert user.pod_uids() == first
    scale(0)
    assert [len(user.names(kind)) for kind in ("sa", "role", "rolebinding", "secret")] == [1, 1, 1, 1]
    scale(1)


def test_a_gap_in_a_sets_indices_is_kept_and_filled_first(user):
    user.run(clique("a"), replicas=4)
    user.cluster.stop("operator")
    for kind, name in ("svc", "app-1"), ("pg", "app-1"), ("pclq", "app-1-a"):
        user.delete(kind, name)
    user.scale("pcs", "app", 3)
    kept = {hostname: uid for hostname, uid in user.pod_uids().items() if hostname != "app-1-a-0"}
    user.cluster.start("operator")
    assert user.settled()["status"]["availableReplicas"] == 3
    eventually(lambda: user.pod_uids() == kept)

    user.scale("pcs", "app", 2)
    user.ready("app-0-a-0", "app-2-a-0")
    user.scale("pcs", "app", 3)
    user.ready("app-0-a-0", "app-1-a-0", "app-2-a-0")
    assert user.pod_uids()["app-2-a-0"] == kept["app-2-a-0"]


def test_a_group_scales_with_its_gangs_and_at_zero_is_idle(user):
    def scale(replicas, gangs):
        user.scale("pcsg", "app-0-g", replicas)
        user.ready("app-0-front-0", *(f"app-0-g-{j}-w-0" for j in range(replicas)))
        eventually(lambda: {gang: list(user.pod_groups(gang)) for gang in user.names("pg")} == gangs)
        eventually(lambda: user.status("pcsg", "app-0-g")["availableReplicas"] == replicas)

    user.run(clique("front"), clique("w"), group("g", "w", replicas=2, minAvailable=2))
    front = user.pod_uids("app-0-front")
    base = {"app-0": ["app-0-front", "app-0-g-0-w", "app-0-g-1-w"]}
    scale(4, base | {"app-0-g-0": ["app-0-g-2-w"], "app-0-g-1": ["app-0-g-3-w"]})

    scale(1, {"app-0": ["app-0-front", "app-0-g-0-w"]})
    user.condition("pcsg", "app-0-g", "MinAvailableBreached", "True", "scaled below minAvailable")
    user.condition("pcs", "app", "Available", "False", "scaled below minAvailable")

    scale(0, {"app-0": ["app-0-front"]})
    user.condition("pcsg", "app-0-g", "MinAvailableBreached", "False", "idle")
    user.condition("pcs", "app", "Available", "True")

    scale(3, base | {"app-0-g-0": ["app-0-g-2-w"]})
    assert user.pod_uids("app-0-front") == front


def test_a_clique_at_zero_is_idle_and_rejoins_its_gang_when_woken(user):
    user.run(clique("a", 2), clique("b"))
    sibling = user.pod_uids("app-0-b")
    user.scale("pclq", "app-0-a", 0)
    user.ready("app-0-b-0")
    user.condition("pclq", "app-0-a", "MinAvailableBreached", "False", "idle")
    user.condition("pclq", "app-0-a", "PodCliqueScheduled", "False")
    assert list(user.pod_groups("app-0")) == ["app-0-b"]
    user.condition("pg", "app-0", "Ready", "True")
    assert user.settled()["status"]["availableReplicas"] == 1

    user.scale("pclq", "app-0-a", 3)
    user.ready("app-0-a-0", "app-0-a-1", "app-0-a-2", "app-0-b-0")
    woken = user.get("pg", "app-0")["spec"]["podgroups"][0]
    assert (woken["name"], woken["minReplicas"], len(woken["podReferences"])) == ("app-0-a", 2, 3)
    assert user.pod_uids("app-0-b") == sibling


def test_a_set_whose_only_group_starts_at_zero_can_be_woken(user):
    user.run(clique("w"), group("g", "w", replicas=0))
    assert user.pods() == {}
    user.scale("pcsg", "app-0-g", 2)
    user.ready("app-0-g-0-w-0", "app-0-g-1-w-0")


def test_scaling_in_takes_a_standalone_cliques_unready_pod_but_a_members_highest_rank(user):
    user.run(clique("a", 3, minAvailable=1), clique("w", 3, minAvailable=1), group("g", "w"))
    everyone = [f"{name}-{n}" for name in ("app-0-a", "app-0-g-0-w") for n in range(3)]
    pods = user.ready(*everyone)
    for name in ("app-0-a", "app-0-g-0-w"):
        eventually(lambda name=name: user.status("pclq", name)["readyReplicas"] == 3)
        user.set_ready(pods[f"{name}-0"], False)
        eventually(lambda name=name: user.status("pclq", name)["readyReplicas"] == 2)
        user.scale("pclq", name, 2)
    survivors = ("app-0-a-1", "app-0-a-2", "app-0-g-0-w-0", "app-0-g-0-w-1")
    eventually(lambda: user.pod_uids() == {hostname: uid_of(pods[hostname]) for hostname in survivors})

    user.scale("pclq", "app-0-a", 3)
    eventually(lambda: set(user.pods("app-0-a")) == set(everyone[:3]))


def test_resizing_a_member_relabels_later_ranks_without_restarting_them(user):
    user.run(clique("w", 2), clique("l"), group("g", "l", "w", replicas=2))
    workers = user.pod_uids("app-0-g-1-w")
    untouched = {"app-0-g-0-l-0": 0, "app-0-g-0-w-0": 1, "app-0-g-0-w-1": 2}
    for leaders in (3, 0, 1):
        user.scale("pclq", "app-0-g-1-l", leaders)
        order = [*(f"app-0-g-1-l-{n}" for n in range(leaders)), "app-0-g-1-w-0", "app-0-g-1-w-1"]
        expected = untouched | {hostname: rank for rank, hostname in enumerate(order)}
        eventually(lambda expected=expected: ranks(user) == expected)
    assert user.pod_uids("app-0-g-1-w") == workers


def test_a_changed_template_count_resizes_once_and_spares_autoscaled_cliques(user):
    def entries(count, **options):
        return (
            clique("a", count, minAvailable=1),
            clique("auto", count, minAvailable=1, autoScalingConfig={"minReplicas": 1, "maxReplicas": 5}),
            clique("w", count, minAvailable=1),
            group("g", "w", replicas=count, **options),
        )

    user.run(*entries(1))
    first = user.pod_uids()
    user.edit(*entries(2))
    user.settled()
    # A member's count is the shape of the model, so its replica has been recreated.
    assert first.pop("app-0-g-0-w-0") != user.pod_uids()["app-0-g-0-w-0"]
    first |= user.pod_uids("app-0-g-0-w")
    assert sizes(user) == {"app-0-a": 2, "app-0-auto": 1, "app-0-g": 2, "app-0-g-0-w": 2, "app-0-g-1-w": 2}

    for kind, name, replicas in ("pclq", "app-0-a", 3), ("pclq", "app-0-g-0-w", 3), ("pcsg", "app-0-g", 1):
        user.scale(kind, name, replicas)
    user.edit(*entries(2, annotations={"edited": "yes"}))
    user.settled()
    user.gone("pclq", "app-0-g-1-w")
    assert sizes(user) == {"app-0-a": 3, "app-0-auto": 1, "app-0-g": 1, "app-0-g-0-w": 3}
    assert user.pod_uids().items() >= first.items()


@pytest.mark.parametrize(
    ("kind", "name", "second"), [("pcs", "app", "app-1-g-0-a-0"), ("pcsg", "app-0-g", "app-0-g-1-a-0")]
)
def test_a_scale_in_removes_the_crashed_replica_and_restarts_nothing(user, kind, name, second):
    user.run(clique("a"), group("g", "a"))
    user.scale(kind, name, 2)
    first = "app-0-g-0-a-0"
    pods = user.ready(first, second)
    user.crash(pods[first], recovers=False)
    user.condition("pclq", "app-0-g-0-a", "MinAvailableBreached", "True")
    user.scale(kind, name, 1)
    assert uid_of(user.ready(second)[second]) == uid_of(pods[second])
    user.settled()

    user.scale(kind, name, 2)
    assert uid_of(user.ready(first, second)[second]) == uid_of(pods[second])
