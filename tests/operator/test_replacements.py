"""Nothing is deleted whose replacement the API server would refuse."""

import pytest

from harness.disruptions import BUDGET_OF_ONE
from harness.waiting import eventually
from harness.workloads import clique, group, image_of


def model(shape, cpu, image, **container):
    resources = {"requests": {"cpu": cpu}}
    pods = clique("w", 2, container={"image": image, "resources": resources, **container})
    return (pods | BUDGET_OF_ONE,) if shape == "standalone" else (pods, group("g", "w", **BUDGET_OF_ONE))


def refusal(user):
    (error,) = eventually(lambda: user.status("pcs", "app").get("lastErrors", []))
    assert error["code"] == "ERR_REPLACEMENT_IMPOSSIBLE"
    return error["description"]


@pytest.mark.parametrize("shape", ["standalone", "group"])
def test_a_full_quota_stops_an_update_only_if_the_old_pods_do_not_free_enough(user, shape):
    user.limit({"requests.cpu": "2"})
    user.run(*model(shape, "1", "server:1"))
    before = user.pod_uids()

    user.edit(*model(shape, "1500m", "server:2"))
    assert "exceeded quota" in refusal(user)
    assert user.pod_uids() == before

    user.edit(*model(shape, "1", "server:3"))
    user.settled()
    assert [image_of(pod) for pod in user.pods().values()] == ["server:3"] * 2


@pytest.mark.parametrize("shape", ["standalone", "group"])
def test_an_invalid_pod_spec_deletes_nothing(user, shape):
    user.run(*model(shape, "1", "server:1"))
    before = user.pod_uids()
    user.edit(*model(shape, "1", "server:2", volumeMounts=[{"name": "absent", "mountPath": "/models"}]))
    assert "volumeMounts[0].name: Not found" in refusal(user)
    assert user.pod_uids() == before
