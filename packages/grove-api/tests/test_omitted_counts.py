"""The counts that an update leaves out."""

import json

import pytest

from grove_api.defaults import default_pod_clique_set
from grove_api.validation import validate_pod_clique_set
from harness.workloads import clique, group, pod_clique_set

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def sized(replicas, minimum, *, member=True, managed=None):
    """`managed` lists the fields of the clique's spec that have a manager."""
    groups = [group("g", "w")] if member else []
    manifest = pod_clique_set(clique("w", replicas, minAvailable=minimum), *groups)
    if managed is not None:
        cliques = {'k:{"name":"w"}': {"f:spec": {f"f:{field}": {} for field in managed}}}
        manifest["metadata"]["managedFields"] = [
            {"fieldsV1": {"f:spec": {"f:template": {"f:cliques": cliques}}}}
        ]
    return manifest


def spec_of(manifest):
    return manifest["spec"]["template"]["cliques"][0]["spec"]


@pytest.mark.parametrize(("member", "minimum"), [(True, 4), (False, 1)])
def test_through_v1beta1_only_a_member_needs_all_its_pods(member, minimum):
    created = default_pod_clique_set(sized(4, None, member=member), version="v1beta1")
    assert spec_of(created)["minAvailable"] == minimum


DEFAULTED, WRITTEN = {"managed": ["replicas"]}, {"managed": ["replicas", "minAvailable"]}
STANDALONE = {"member": False, **DEFAULTED}
UPDATES = {
    "follows up": (sized(4, 4, **DEFAULTED), sized(6, None, **DEFAULTED), 6),
    "follows down": (sized(4, 4, **DEFAULTED), sized(2, None, **DEFAULTED), 2),
    "follows in a patch": (sized(4, 4, **DEFAULTED), sized(6, 4, **DEFAULTED), 6),
    "follows between files": (sized(4, 4), sized(6, None), 6),
    "written in a file": (sized(4, 4), sized(6, 4), 4),
    "written all along": (sized(4, 4, **WRITTEN), sized(6, 4, **WRITTEN), 4),
    "written from now on": (sized(4, 4, **DEFAULTED), sized(6, 4, **WRITTEN), 4),
    "written until now": (sized(4, 4, **WRITTEN), sized(6, None, **DEFAULTED), 4),
    "written long ago": (sized(4, 2, **DEFAULTED), sized(6, None, **DEFAULTED), 2),
    "a stored 1 stays": (sized(4, 1, **DEFAULTED), sized(4, None, **DEFAULTED), 1),
    "a stored 1 follows a new size": (sized(4, 1, **DEFAULTED), sized(6, None, **DEFAULTED), 6),
    "standalone, larger": (sized(4, 4, **STANDALONE), sized(6, None, **STANDALONE), 4),
    "standalone, smaller": (sized(4, 4, **STANDALONE), sized(2, 4, **STANDALONE), 2),
}


@pytest.mark.parametrize("version", ["v1alpha1", "v1beta1"])
@pytest.mark.parametrize(("before", "after", "minimum"), UPDATES.values(), ids=UPDATES)
def test_the_minimum_after_an_update(before, after, minimum, version):
    stored = default_pod_clique_set(before)
    updated = default_pod_clique_set(after, version=version, stored=stored)
    assert spec_of(updated)["minAvailable"] == minimum
    assert validate_pod_clique_set(updated, stored=stored).errors == []


def test_a_minimum_that_a_client_side_apply_spells_out_stays():
    after = sized(6, 4, **DEFAULTED)
    after["metadata"]["annotations"] = {LAST_APPLIED: json.dumps(sized(6, 4))}
    assert spec_of(default_pod_clique_set(after, stored=sized(4, 4, **DEFAULTED)))["minAvailable"] == 4


def test_a_kept_count_is_lowered_to_a_new_autoscalers_maximum():
    stored = default_pod_clique_set(pod_clique_set(clique("w"), group("g", "w", replicas=4)))
    after = pod_clique_set(clique("w"), group("g", "w", scaleConfig={"maxReplicas": 3}))
    updated = default_pod_clique_set(after, stored=stored)
    assert updated["spec"]["template"]["podCliqueScalingGroups"][0]["replicas"] == 3
    assert validate_pod_clique_set(updated, stored=stored).errors == []


def test_a_resize_that_changed_a_written_minimum_can_be_reverted():
    large, small = (default_pod_clique_set(sized(*counts, **WRITTEN)) for counts in ((4, 3), (2, 2)))
    assert validate_pod_clique_set(small, stored=large).errors == []
    assert validate_pod_clique_set(large, stored=small).errors == []
