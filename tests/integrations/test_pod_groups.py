"""The PodGroups of KAI and Volcano."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import pytest

from harness.third_party import UNCHECKED
from harness.waiting import eventually
from harness.workloads import clique, group, name_of, uid_of

pytestmark = pytest.mark.slow

SCHEDULERS = {"kai": "kai-scheduler", "volcano": "volcano"}
ENTRIES = {"kai": "subGroups", "volcano": "subGroupPolicy"}
QUEUE = {"labels": {"kai.scheduler/queue": "team"}}

both = pytest.mark.parametrize("kind", SCHEDULERS)


def on(kind, name, replicas=1, **more):
    return clique(name, replicas, pod={"schedulerName": SCHEDULERS[kind]}, **more)


def needs(user, kind, **minimums):
    """Wait until the base gang's PodGroup asks for this many pods of exactly these cliques."""

    def check():
        spec = user.get(kind, "app-0")["spec"]
        found = {e["name"]: e.get("minMember", e.get("subGroupSize")) for e in spec.get(ENTRIES[kind], ())}
        assert found == {f"app-0-{name}": size for name, size in minimums.items()}
        assert spec["minMember"] == max(1, sum(minimums.values()))

    eventually(check)


@both
def test_a_scheduler_that_keeps_writing_loses_no_field_and_provokes_no_write(user, kind):
    user.submit(on(kind, "a", 2), on(kind, "b"), metadata=QUEUE)
    needs(user, kind, a=2, b=1)
    entries, done = ENTRIES[kind], Event()

    def theirs(turn):
        spec = {"schedulingBackoff": turn, "queue": f"q{turn}"}
        return spec if kind == "kai" else {"minResources": {"cpu": str(turn)}}

    def write(turn):
        """Changes the scheduler's fields, and checks that those of the turn before were all still there."""
        change = [
            {"op": "add", "path": f"/spec/{key}", "value": value} for key, value in theirs(turn).items()
        ]
        change += [
            {"op": "add", "path": f"/spec/{entries}/0/note", "value": str(turn)},
            {"op": "add", "path": "/metadata/labels/turn", "value": str(turn)},
            {"op": "add", "path": "/status", "value": {"turn": turn}},
        ]
        if turn:
            before = user.get(kind, "app-0")
            assert before["spec"].items() >= theirs(turn - 1).items()
            assert before["spec"][entries][0]["note"] == before["metadata"]["labels"]["turn"] == str(turn - 1)
            assert before["status"] == {"turn": turn - 1}
        user.cluster.request("PATCH", user.path(kind, "app-0"), change, "application/json-patch+json")

    def keep_writing():
        for turn in count():
            is_last = done.is_set()
            write(turn)
            if is_last:
                return

    for turn in range(20):
        write(turn)
    user.let_the_operator_act()
    assert [request.split()[0] for request in user.writes("podgroups")] == ["create"]

    sizes = [1, 2] * 4
    with ThreadPoolExecutor() as threads:
        writer = threads.submit(keep_writing)
        try:
            for size in sizes:
                user.scale("pclq", "app-0-a", size)
                needs(user, kind, a=size, b=1)
        finally:
            done.set()
            writer.result()
    user.let_the_operator_act()
    accepted = [
        event
        for event in user.cluster.operator_requests()
        if event["verb"] == "patch"
        and f"/{user.namespace}/podgroups/" in event["requestURI"]
        and event["responseStatus"]["code"] == 200
    ]
    assert len(accepted) == len(sizes)


@both
def test_a_pod_group_is_repaired_and_made_again(user, kind):
    user.submit(on(kind, "a", 2), metadata=QUEUE)
    first = user.found(kind, "app-0")

    def is_whole():
        found = user.get(kind, "app-0")
        assert found["spec"] == first["spec"]
        for key in ("labels", "ownerReferences"):
            assert found["metadata"].get(key) == first["metadata"][key]
        return found

    for damage in (
        {"spec": {"minMember": 9, "priorityClassName": "other", ENTRIES[kind]: None}},
        {"metadata": {"labels": None}},
        {"metadata": {"ownerReferences": None}},
    ):
        user.patch(kind, "app-0", damage)
        assert uid_of(eventually(is_whole)) == uid_of(first)
    user.delete(kind, "app-0")
    assert uid_of(eventually(is_whole)) != uid_of(first)


@both
def test_a_pod_group_asks_for_no_more_than_its_cliques_are_scaled_to(user, kind):
    user.submit(on(kind, "a", 3), on(kind, "b"), metadata=QUEUE)
    sibling = user.place("app-0-a-0", "app-0-a-1", "app-0-a-2", "app-0-b-0")["app-0-b-0"]
    needs(user, kind, a=3, b=1)
    user.scale("pclq", "app-0-a", 2)
    needs(user, kind, a=2, b=1)
    # The youngest goes, which may be either of two that were made at once.
    eventually(lambda: len(user.all("pod")) == 3)

    before = len(user.writes())
    user.scale("pclq", "app-0-a", 0)
    assert uid_of(user.place("app-0-b-0")["app-0-b-0"]) == uid_of(sibling)
    needs(user, kind, b=1)
    later = [request for request in user.writes()[before:] if "/podgroups/" in request or "delete" in request]
    assert "/podgroups/" in later[0]

    user.scale("pclq", "app-0-b", 0)
    needs(user, kind)
    eventually(lambda: not user.all("pod"))
    user.scale("pclq", "app-0-a", 3)
    needs(user, kind, a=3)


def test_each_gang_has_a_volcano_pod_group_in_the_queue_that_its_cliques_name(user):
    member = on("volcano", "w", annotations={"scheduling.grove.io/volcano-queue": "batch"})
    user.submit(member, group("g", "w", replicas=2))
    pods = user.place("app-0-g-0-w-0", "app-0-g-1-w-0")
    gangs = {
        name: pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] for name, pod in pods.items()
    }
    assert gangs == {"app-0-g-0-w-0": "app-0", "app-0-g-1-w-0": "app-0-g-0"}
    assert {user.found("volcano", name)["spec"]["queue"] for name in gangs.values()} == {"batch"}
    user.scale("pcsg", "app-0-g", 1)
    user.has("volcano", "app-0")


def test_a_gang_stays_with_kais_grouper_while_it_has_pods_that_were_left_to_it(user):
    user.submit(on("kai", "a", 2), metadata={"labels": UNCHECKED})
    pods = user.place("app-0-a-0", "app-0-a-1")
    user.patch("pcs", "app", {"metadata": QUEUE})
    eventually(lambda: "kai.scheduler/queue" in user.get("pg", "app-0")["metadata"]["labels"])
    user.delete("pod", name_of(pods["app-0-a-1"]))
    user.scale("pcs", "app", 2)
    pods = user.place("app-0-a-0", "app-0-a-1", "app-1-a-0", "app-1-a-1")
    groups = [pod["metadata"]["annotations"].get("pod-group-name") for _, pod in sorted(pods.items())]
    assert groups == [None, None, "app-1", "app-1"]
    user.has("kai", "app-1")


def test_gangs_of_a_disabled_back_end_are_reported_and_left_as_they_are(user):
    user.submit(on("kai", "a", 2), metadata=QUEUE)
    pods = user.place("app-0-a-0", "app-0-a-1")
    pod_group = user.found("kai", "app-0")
    with user.operator_with(scheduler={}):
        user.reports("ERR_SCHEDULER_UNAVAILABLE: its scheduler kai-scheduler is not enabled")
        user.delete("pod", name_of(pods["app-0-a-1"]))
        user.let_the_operator_act()
        assert user.pod_uids() == {"app-0-a-0": uid_of(pods["app-0-a-0"])}
        assert user.get("kai", "app-0") == pod_group
    user.cluster.start("operator")
    user.place("app-0-a-0", "app-0-a-1")
    eventually(lambda: not user.errors())


@both
def test_an_added_role_has_a_pod_group_of_its_own_so_that_the_running_one_stays_whole(user, kind):
    user.submit(on(kind, "a", 2), metadata=QUEUE)
    user.place("app-0-a-0", "app-0-a-1")
    user.settled()
    user.edit(on(kind, "a", 2), on(kind, "b", 3))
    user.has(kind, "app-0", "app-0-j2")
    needs(user, kind, a=2)
    assert user.get(kind, "app-0-j2")["spec"]["minMember"] == 3
    assert "app-0-j2" in str(
        eventually(lambda: user.pods().get("app-0-b-0", False))["metadata"]["annotations"]
    )
    user.edit(on(kind, "a", 2))
    user.has(kind, "app-0")
