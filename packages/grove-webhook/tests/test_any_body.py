"""No JSON body crashes a route: each gets a verdict or a 4xx."""

import json
import random

import pytest

from grove_api.defaults import default_pod_clique_set
from harness.admission import Routes
from harness.workloads import clique, group, pod_clique_set

SETTINGS = {
    "authorizer": {"enabled": True},
    "topologyAwareScheduling": {"enabled": True},
    "network": {"autoMNNVLEnabled": True},
    "scheduler": {"profiles": [{"name": "kai-scheduler"}, {"name": "volcano"}]},
}
# As JSON text, since Python cannot hold or write all of them.
ODD_VALUES = (
    *("null", "true", "0", "-1", "0.5", '""', '"x"', "[]", "{}", "[null]", "[[]]", '{"": {}}', '["x", 1]'),
    *("2147483647", "9" * 30, "9" * 4000, "9" * 5000, "1e999", "NaN"),
    *(
        r'"\ud800"',
        r'{"\udfff": 1}',
        r'"\u0000\n"',
        '"\U0001f332"',
        '"../.."',
        '"volcano"',
        '"kai-scheduler"',
    ),
    *(
        f'"{"9" * 5000}h"',
        '"1e999999999"',
        "[" * 150 + "]" * 150,
        '{"a":' * 150 + "1" + "}" * 150,
        "[" * 5000 + "]" * 5000,
    ),
)
VALUES_PER_PLACE = 2
HOLE = "<hole>"

CONTAINER = {
    "env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "a", "key": "a"}}}],
    "resources": {"limits": {"cpu": "500m"}},
}
SET = default_pod_clique_set(
    pod_clique_set(
        clique(
            "a",
            container=CONTAINER,
            pod={
                "schedulerName": "default-scheduler",
                "volumes": [{"name": "a", "secret": {"secretName": "a"}}],
            },
            labels={"kai.scheduler/queue": "a"},
            annotations={"grove.io/mnnvl-group": "a"},
            autoScalingConfig={"maxReplicas": 3},
        ),
        clique("w", startsAfter=["a"]),
        group("g", "w", scaleConfig={"maxReplicas": 3}, topologyConstraint={"pack": {"preferred": "host"}}),
        metadata={"namespace": "grove-system", "annotations": {"scheduling.grove.io/volcano-queue": "a"}},
        cliqueStartupType="CliqueStartupTypeExplicit",
        topologyConstraint={"topologyName": "fuzzed", "pack": {"required": "rack"}},
        resourceSharing=[{"name": "a", "scope": "PerReplica", "filter": {"childCliqueNames": ["a"]}}],
    )
)
BINDING = {
    "apiVersion": "grove.io/v1alpha1",
    "kind": "ClusterTopologyBinding",
    "metadata": {"name": "fuzzed"},
    "spec": {
        "levels": [{"domain": "rack", "key": "rack"}, {"domain": "host", "key": "host"}],
        "schedulerTopologyBindings": [{"schedulerName": "kai-scheduler", "topologyReference": "a"}],
    },
}
CHILD = {"metadata": {"name": "a", "labels": {"app.kubernetes.io/part-of": "absent"}}}


def with_a_hole(value):
    """A copy of `value` for each place in it, with HOLE in that place."""
    yield HOLE
    if isinstance(value, dict):
        for key, child in value.items():
            yield from (value | {key: each} for each in with_a_hole(child))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from ([*value[:index], each, *value[index + 1 :]] for each in with_a_hole(child))


@pytest.fixture
def routes(control_plane, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.sandbox.credentials.kubeconfig("operator")))
    collection = "/apis/grove.io/v1alpha1/clustertopologybindings"
    control_plane.request("POST", collection, BINDING)
    yield Routes(**SETTINGS)
    control_plane.request("DELETE", f"{collection}/fuzzed")


@pytest.mark.parametrize("operation", ["CREATE", "UPDATE"])
@pytest.mark.parametrize(
    ("route", "kind", "manifest"),
    [
        pytest.param("default-podcliqueset", "PodCliqueSet", SET, id="default"),
        pytest.param("validate-podcliqueset", "PodCliqueSet", SET, id="validate"),
        pytest.param("validate-clustertopology", "ClusterTopologyBinding", BINDING, id="binding"),
        pytest.param("check-eviction", "Eviction", {"metadata": {"name": "a"}}, id="eviction"),
        pytest.param("authorizer-webhook", "PodClique", CHILD, id="authorizer"),
    ],
)
async def test_odd_values_at_every_depth(routes, review, route, kind, manifest, operation):
    # The specs differ, or a damaged stored object would often pass unread.
    stored = (
        manifest | {"spec": manifest.get("spec", {}) | {"replicas": 7}} if operation == "UPDATE" else None
    )
    valid = review(manifest, stored=stored, of=kind, userInfo={"username": "alice"})
    response = await routes.ask(f"/webhooks/{route}", valid)
    assert response["allowed"], response

    chance = random.Random(0)
    for damaged in with_a_hole(valid):
        text = json.dumps(damaged)
        for value in chance.sample(ODD_VALUES, VALUES_PER_PLACE):
            body = text.replace(f'"{HOLE}"', value).encode()
            status, reply = await routes.call("POST", f"/webhooks/{route}", body)
            case = f"{value[:40]} in {text}"
            assert status in (200, 400), case
            if status == 200:
                assert json.loads(reply)["response"].get("status", {}).get("code") != 500, case
