"""The waiter's container follows the pod's own containers."""

import pytest

from grove_operator.plan.children.waiter import with_waiter

GPU = {"nvidia.com/gpu": "8"}
LARGE = {"cpu": "16", "memory": "64Gi"}


def waiter_beside(*resources):
    containers = [{"name": f"c{index}", "resources": each} for index, each in enumerate(resources)]
    return with_waiter({"containers": containers}, {"a": 1}, "token", "waiter")["initContainers"][0]


def both(amounts):
    return {"requests": amounts, "limits": amounts}


@pytest.mark.parametrize(
    ("containers", "expected"),
    [
        ([None], {}),
        ([{"limits": GPU | {"hugepages-2Mi": "1Gi"}, "claims": [{"name": "a"}]}], {}),
        ([both({"cpu": "10m", "memory": "16Mi"}), both(LARGE)], both(LARGE)),
        ([both({"cpu": "1", "memory": "8Mi"})], both({"cpu": "1", "memory": "32Mi"})),
        ([{"limits": LARGE | GPU}], {"requests": {"cpu": "15999m"}, "limits": LARGE | {"cpu": "15999m"}}),
        ([{"requests": {"cpu": "8"}, "limits": LARGE | GPU}], {"requests": {"cpu": "8"}, "limits": LARGE}),
        ([{"limits": {"cpu": "x", "memory": "x"} | GPU}], {"limits": {"cpu": "x", "memory": "x"}}),
    ],
    ids=["none", "devices", "largest", "too-small", "exclusive-cpus", "shared-cpus", "invalid"],
)
def test_the_waiters_resources(containers, expected):
    assert waiter_beside(*containers)["resources"] == expected
