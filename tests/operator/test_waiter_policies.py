"""A namespace that admits a pod admits it with the waiter too, at the same cost and in the same QoS class."""

import pytest

from grove_operator.plan.children.waiter import with_waiter
from grove_operator.scheduling.pod_info import pod_info_of
from harness.cluster import Refused
from harness.policies import validating
from harness.waiting import eventually
from harness.workloads import Workloads

PROFILE = {"seccompProfile": {"type": "RuntimeDefault"}}
CONFINED = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
ONE = {"cpu": "1", "memory": "1Gi"}
SMALL = {"cpu": "50m", "memory": "48Mi"}
DISK = {"ephemeral-storage": "1Gi"}
OUTSIDE = {"limits": {"cpu": "9", "ephemeral-storage": "1Mi"}}
SIDECAR = {"name": "proxy", "image": "proxy", "restartPolicy": "Always", "resources": {"limits": SMALL}}


@pytest.fixture
def space(control_plane):
    with control_plane.namespace() as namespace:
        yield Workloads(control_plane, namespace)


def pod(*resources, security=None, **fields):
    containers = [
        {"name": f"c{index}", "image": "server:1", "resources": each, "securityContext": security}
        for index, each in enumerate(resources or [{}])
    ]
    return {"containers": containers, **fields}


def waiting(spec):
    return with_waiter(spec, {"app-0-a": 1}, "token", "grove-initc")


def admitted(space, spec):
    body = {"metadata": {"name": "trial"}, "spec": spec}
    return space.cluster.request("POST", f"{space.path('pod')}?dryRun=All", body)


def is_refused(space, spec):
    try:
        admitted(space, spec)
    except Refused as error:
        return error.status == 403
    return False


def cost(space, spec):
    found = admitted(space, spec)
    return found["status"]["qosClass"], pod_info_of("", "", {}, found["spec"]).constraints.requests


@pytest.mark.parametrize(
    ("limit", "spec"),
    [
        ({"min": {"memory": "128Mi"}, "default": ONE}, pod()),
        ({"min": ONE}, pod({"limits": ONE})),
        ({"min": ONE}, pod({"limits": ONE | {"nvidia.com/gpu": "1"}})),
        ({"min": DISK, "max": {"ephemeral-storage": "9Gi"}}, pod({"limits": DISK})),
        ({"max": SMALL}, pod({"limits": SMALL}, {"limits": SMALL})),
        (
            {"min": {"cpu": "500m"}, "maxLimitRequestRatio": {"cpu": "2"}},
            pod({"requests": {"cpu": "500m"}, "limits": ONE}),
        ),
        ({"type": "Pod", "max": {"cpu": "100m"}}, pod({"limits": SMALL}, initContainers=[SIDECAR])),
        (None, pod()),
        (None, pod({"requests": SMALL})),
        (None, pod({"limits": {"cpu": "4", "memory": "1Gi", "nvidia.com/gpu": "1"}})),
    ],
    ids=[
        "minimum-with-defaults",
        "at-the-minimum",
        "at-the-minimum-with-a-gpu",
        "storage",
        "maximum",
        "ratio",
        "pod-maximum-with-a-sidecar",
        "best-effort",
        "burstable",
        "guaranteed",
    ],
)
def test_the_waiter_changes_neither_admission_nor_requests_nor_qos_class(space, limit, spec):
    if limit:
        body = {"metadata": {"name": "range"}, "spec": {"limits": [{"type": "Container"} | limit]}}
        space.cluster.request("POST", f"/api/v1/namespaces/{space.namespace}/limitranges", body)
        eventually(lambda: is_refused(space, pod({"limits": {"cpu": "1m", "memory": "1Mi"}}, OUTSIDE)))
    assert cost(space, waiting(spec)) == cost(space, spec)


def test_the_waiter_meets_a_quota_that_demands_requests_and_has_just_enough(space):
    space.limit({f"{side}.{name}": SMALL[name] for side in ("requests", "limits") for name in SMALL})
    eventually(lambda: is_refused(space, pod()))
    assert admitted(space, waiting(pod({"limits": SMALL})))["status"]["qosClass"] == "Guaranteed"


@pytest.mark.parametrize(
    "spec",
    [pod(security=CONFINED | PROFILE), pod(security=CONFINED, securityContext=PROFILE)],
    ids=["profile-of-the-container", "profile-of-the-pod"],
)
def test_the_waiter_passes_the_restricted_level_where_the_pod_does(space, spec):
    enforce = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    space.cluster.request("PATCH", f"/api/v1/namespaces/{space.namespace}", enforce)
    eventually(lambda: is_refused(space, pod()))
    assert admitted(space, waiting(spec))["spec"]["initContainers"]


def test_the_waiter_passes_a_policy_that_refuses_seccomp_profiles_as_openshifts_anyuid_does(space):
    rule = (
        "(object.spec.containers + object.spec.?initContainers.orValue([]))"
        ".all(c, !c.?securityContext.?seccompProfile.hasValue())"
    )
    creates = {"operations": ["CREATE"], "resources": ["pods"]}
    with validating(space, creates, rule, lambda: admitted(space, pod(security=PROFILE))):
        assert admitted(space, waiting(pod(securityContext={"runAsUser": 0})))["spec"]["initContainers"]
