import json

import pytest

from grove_operator.scheduling.pod_info import decode_pod_info, pod_info_of
from harness.fitting import PREFERRED, REQUIRED, anti_affinity


def stored(spec, name="pod", **status):
    metadata = {"namespace": "ns", "name": name, "labels": {"name": name}}
    return decode_pod_info(json.dumps({"metadata": metadata, "spec": spec, "status": status}).encode())


def asking(cpu, **more):
    return {"name": "main", "resources": {"requests": {"cpu": cpu}}, **more}


def test_alike_pods_share_their_needs():
    a, b = (stored({"nodeName": n, "containers": [asking("1", env=[{"name": n}])]}, n) for n in "ab")
    assert a.constraints is b.constraints
    assert a != b


@pytest.mark.parametrize(
    ("asked", "given", "reason", "held"),
    [("1", "2", "", 2000), ("3", "2", "Deferred", 3000), ("3", "2", "Infeasible", 2000)],
)
def test_what_a_pod_holds_while_it_is_resized(asked, given, reason, held):
    pod = stored(
        {"containers": [asking(asked)]}, containerStatuses=[asking(given)], conditions=[{"reason": reason}]
    )
    assert pod.constraints.requests["cpu"] == held


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"volumes": [{"emptyDir": {}}, {"csi": {"driver": "d"}}], "affinity": anti_affinity("x")}, []),
        ({"volumes": [{"persistentVolumeClaim": {"claimName": "c"}}]}, ["volumes"]),
        ({"volumes": [{"ephemeral": {}}], "resourceClaims": [{"name": "c"}]}, ["volumes", "device claims"]),
        ({"affinity": {"podAffinity": {REQUIRED: [{"topologyKey": "zone"}]}}}, ["pod affinity"]),
        ({"affinity": {"podAffinity": {PREFERRED: [{"weight": 1}]}}}, []),
        ({"affinity": anti_affinity("x", topologyKey="zone")}, ["pod anti-affinity beyond one host"]),
        (
            {"affinity": anti_affinity("x", namespaceSelector={"matchLabels": {"team": "a"}})},
            ["pod anti-affinity by namespace labels"],
        ),
        ({"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}]}, ["topology spread"]),
        ({"topologySpreadConstraints": [{"whenUnsatisfiable": "ScheduleAnyway"}]}, []),
        ({"containers": "main"}, ["an invalid pod spec"]),
    ],
)
def test_what_the_fit_cannot_model(spec, words):
    assert list(pod_info_of("ns", "pod", {}, spec).constraints.unmodelled) == words


def test_a_template_may_hold_nulls_numbers_and_nonsense():
    limits = {"cpu": 0.5, "memory": "plenty", "example.com/a": -1, "example.com/b": 2}
    spec = {"affinity": None, "containers": [None, {"resources": {"requests": None, "limits": limits}}]}
    assert pod_info_of("ns", "pod", {}, spec).constraints.requests == {
        "cpu": 500,
        "example.com/b": 2,
        "pods": 1,
    }
