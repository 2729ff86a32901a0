import json

import pytest

from grove_api import kinds
from grove_operator.model.decoding import decoder
from grove_operator.model.quotas import usage_of

GPUS = "requests.nvidia.com/gpu"


def quota(key, **spec):
    metadata = {"name": "team", "uid": "1", "resourceVersion": "1"}
    return decoder(kinds.QUOTA)(
        json.dumps({"metadata": metadata, "spec": spec, "status": {"hard": {key: "9"}}}).encode()
    )


def container(side, resource, amount, **more):
    return {"resources": {side: {resource: amount}}, **more}


def pod(*containers, **more):
    return {"containers": list(containers) or [{}], **more}


FOUR_GPUS = container("limits", "nvidia.com/gpu", "4")
ONE_CPU = container("limits", "cpu", "1")


@pytest.mark.parametrize(
    ("key", "spec", "charged"),
    [
        pytest.param("count/pods", pod(), 1, id="a count of pods"),
        pytest.param(GPUS, pod(FOUR_GPUS, FOUR_GPUS), 8, id="a request defaults to the limit"),
        pytest.param("limits.nvidia.com/gpu", pod(FOUR_GPUS), 0, id="only requests of devices count"),
        pytest.param("limits.cpu", pod(container("requests", "cpu", "1")), 0, id="a request is no limit"),
        pytest.param("cpu", pod(ONE_CPU, overhead={"cpu": "250m"}), 1.25, id="overhead"),
        pytest.param(
            "cpu", pod(ONE_CPU, initContainers=[ONE_CPU | {"restartPolicy": "Always"}]), 2, id="a sidecar"
        ),
        pytest.param(
            "cpu", pod(ONE_CPU, initContainers=[container("requests", "cpu", "3")]), 3, id="an init container"
        ),
        pytest.param(
            "cpu", pod(ONE_CPU, resources={"requests": {"cpu": "5"}}), 5, id="the pod's own request"
        ),
        pytest.param("cpu", pod(container("requests", "cpu", "many")), 0, id="an invalid quantity"),
        pytest.param("services", pod(ONE_CPU), 0, id="a count of something else"),
    ],
)
def test_what_a_pod_is_charged(key, spec, charged):
    assert usage_of(spec, [quota(key)])["team", key] == charged * 1000


def priority(operator, *values):
    return {
        "scopeSelector": {
            "matchExpressions": [{"scopeName": "PriorityClass", "operator": operator, "values": values}]
        }
    }


FAR = {
    "podAffinity": {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"podAffinityTerm": {"namespaces": ["b"]}}]
    }
}


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        ({"scopes": ["Terminating"]}, pod(activeDeadlineSeconds=5), pod()),
        ({"scopes": ["NotTerminating", "BestEffort"]}, pod(FOUR_GPUS), pod(ONE_CPU)),
        ({"scopes": ["NotBestEffort"]}, pod(ONE_CPU), pod()),
        ({"scopes": ["CrossNamespacePodAffinity"]}, pod(affinity=FAR), pod()),
        (priority("In", "high"), pod(priorityClassName="high"), pod(priorityClassName="low")),
        (priority("NotIn", "high"), pod(), pod(priorityClassName="high")),
        (priority("Exists"), pod(priorityClassName="low"), pod()),
        (priority("DoesNotExist"), pod(), pod(priorityClassName="low")),
    ],
)
def test_a_quota_charges_only_the_pods_in_its_scope(scope, inside, outside):
    quotas = [quota("pods", **scope)]
    assert (usage_of(inside, quotas), usage_of(outside, quotas)) == ({("team", "pods"): 1000}, {})
