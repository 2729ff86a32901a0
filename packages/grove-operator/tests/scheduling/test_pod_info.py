import json

import pytest

from grove_operator.scheduling.pod_info import decode_pod_info, pod_info_of


def stored(spec, name="pod", **status):
    metadata = {"namespace": "ns", "name": name, "labels": {"name": name}}
    return decode_pod_info(json.dumps({"metadata": metadata, "spec": spec, "status": status}).encode())


def asking(cpu, **more):
    return {"name": "main", "resources": {"requests": {"cpu": cpu}}, **more}


def test_alike_pods_share_their_needs():
    a, b = (stored({"nodeName": n, "containers": [asking("1", env=[{"name": n}])]}, n) for n in "ab")
    assert a.constraints is b.constraints
    assert a != b


def test_pods_with_equal_labels_share_them():
    assert stored({}, "a").labels is stored({"nodeName": "other"}, "a").labels
    assert stored({}, "b").labels == {"name": "b"}


@pytest.mark.parametrize(
    ("asked", "given", "reason", "held"),
    [("1", "2", "", 2000), ("3", "2", "Deferred", 3000), ("3", "2", "Infeasible", 2000)],
)
def test_what_a_pod_holds_while_it_is_resized(asked, given, reason, held):
    pod = stored(
        {"containers": [asking(asked)]}, containerStatuses=[asking(given)], conditions=[{"reason": reason}]
    )
    assert pod.constraints.requests["cpu"] == held


def test_a_pod_names_its_claims_without_differing_from_pods_with_other_claims():
    volumes = [
        {"name": "a", "persistentVolumeClaim": {"claimName": "weights"}},
        {"name": "b", "ephemeral": {"volumeClaimTemplate": {}}},
        {"name": "c", "emptyDir": {}},
    ]
    pod = stored({"volumes": volumes})
    assert pod.volume_claims == ("weights", "pod-b")
    assert pod.constraints is stored({}).constraints


def test_a_template_may_hold_nulls_numbers_and_nonsense():
    limits = {"cpu": 0.5, "memory": "plenty", "example.com/a": -1, "example.com/b": 2}
    spec = {"affinity": None, "containers": [None, {"resources": {"requests": None, "limits": limits}}]}
    assert pod_info_of("ns", "pod", {}, spec).constraints.requests == {
        "cpu": 500,
        "example.com/b": 2,
        "pods": 1,
    }
