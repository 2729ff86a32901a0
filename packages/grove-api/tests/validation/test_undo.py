"""Admission accepts the template that an undo restores, and that changes no more than it must."""

import pytest

from grove_api.defaults import default_pod_clique_set
from grove_api.rollout.history import changes
from grove_api.rollout.undo import restored

COHERENT = {"spec.updateStrategy.type": "Coherent"}
OLD_SPELLING = {"group.topologyConstraint": {"topologyName": "site", "packDomain": "rack"}}


def claim(size):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return {"front.volumeClaimTemplates": [{"metadata": {"name": "weights"}, "spec": spec}]}


CASES = {
    "a constraint was respelt": (
        OLD_SPELLING,
        {
            "group.topologyConstraint": {"topologyName": "site", "pack": {"required": "rack"}},
            "front.labels.a": "b",
        },
        ["front: labels"],
    ),
    "it was removed": (OLD_SPELLING, {}, ["group model: topologyConstraint"]),
    "a minimum and its budget were lowered": (
        COHERENT | {"group.minAvailable": 2},
        COHERENT | {"group.rollingUpdate.maxUnavailable": 1},
        ["group model: minAvailable 2"],
    ),
    "a role with surge was renamed under another strategy": (
        {"front.rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
        COHERENT | {"front.name": "door"},
        ["door: removed", "front: added"],
    ),
    "a scale-in lowered a minimum": ({}, {"front.spec.replicas": 1}, []),
    "a claim template grew": (claim("1Gi"), claim("9Gi"), []),
}


@pytest.mark.parametrize(("before", "now", "expected"), CASES.values(), ids=CASES)
def test_restored_templates(admission, before, now, expected):
    old, live = (default_pod_clique_set(admission.manifest(each)) for each in (before, now))
    template = restored(live, old["spec"]["template"])
    assert changes(live["spec"]["template"], template) == expected
    assert admission.judge(live | {"spec": live["spec"] | {"template": template}}, live).errors == []
