"""`recovery.policy: RecreateReplica`."""

from datetime import datetime, timedelta

import pytest

from harness.disruptions import RECREATE, pairs, ranks
from harness.waiting import eventually
from harness.workloads import name_of, uid_of

pytestmark = pytest.mark.slow


def noted(user, replica):
    """The replica's pods, once it is on record that they have been Ready."""

    def check():
        pods = [user.pods()[hostname] for hostname in ranks(replica)]
        for pod in pods:
            marks = user.status("pclq", pod["metadata"]["labels"]["grove.io/podclique"]).get("readyRanks")
            assert marks == [f"{name_of(pod)[-5:]}/0"]
        return pods

    return eventually(check)


@pytest.mark.parametrize(
    ("fail", "reason"),
    [
        (lambda user, pod: user.crash(pod, recovers=True), "a container of pod app-0-g-1-w-0 has restarted"),
        (lambda user, pod: user.delete("pod", name_of(pod)), "pod app-0-g-1-w-0 was lost"),
    ],
    ids=["crashed", "lost"],
)
def test_a_failed_rank_brings_a_whole_new_replica_and_leaves_the_others_alone(user, fail, reason):
    user.run(*pairs(3, recovery=RECREATE))
    user.ready(*ranks(0, 1, 2))
    leader, worker = noted(user, 1)
    with user.watching() as watch:
        fail(user, worker)
        user.replacement(leader)
        user.replacement(worker)
        noted(user, 1)
    assert {pod["spec"]["hostname"] for _, pod in watch.events} == set(ranks(1))
    ((index, record),) = user.status("pcsg", "app-0-g")["recoveries"].items()
    assert (index, record["count"], record["reason"]) == ("1", 1, reason)
    (event,) = eventually(lambda: user.events("ReplicaRecreated"))
    assert reason in event["message"]


def test_recreations_back_off_and_stop_at_the_limit_until_it_is_raised(user):
    user.run(*pairs(1, recovery=RECREATE | {"limit": 2}))
    times = []
    for _ in range(2):
        leader, worker = noted(user, 0)
        user.crash(worker, recovers=False)
        user.replacement(leader)
        user.replacement(worker)
        record = user.status("pcsg", "app-0-g")["recoveries"]["0"]
        times.append(datetime.fromisoformat(record["lastRecreatedAt"]))
    assert times[1] - times[0] >= timedelta(seconds=2)

    leader, worker = noted(user, 0)
    user.end_pod(worker)
    (error, *_) = eventually(lambda: user.status("pcs", "app").get("lastErrors", []))
    assert error["code"] == "ERR_RECOVERY_LIMIT"
    assert "has reached recovery.limit (2 recreations)" in error["description"]
    assert set(map(uid_of, user.all("pod"))) == {uid_of(leader), uid_of(worker)}
    assert "terminationDueAt" not in user.status("pcsg", "app-0-g")

    user.edit(*pairs(1, recovery=RECREATE | {"limit": 3}))
    user.replacement(leader)
    user.replacement(worker)
    eventually(lambda: "lastErrors" not in user.status("pcs", "app"))
