from harness.waiting import eventually
from harness.workloads import clique, group


def test_an_absurd_scale_is_refused_in_the_status_and_harms_no_pod(user):
    user.run(clique("a"), clique("w"), group("g", "w"))
    pods = user.pod_uids()
    targets = (("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pcs", "app"))
    for kind, name in targets:
        user.scale(kind, name, 2_000_000_000)
    eventually(
        lambda: (
            [e["code"] for e in user.status("pcs", "app").get("lastErrors", ())] == ["ERR_LIMIT_EXCEEDED"] * 3
        )
    )
    assert user.status("pclq", "app-0-a")["acceptedReplicas"] == 1
    assert user.pod_uids() == pods

    for kind, name in targets:
        user.scale(kind, name, 1)
    assert "lastErrors" not in user.settled()["status"]
    assert user.pod_uids() == pods
