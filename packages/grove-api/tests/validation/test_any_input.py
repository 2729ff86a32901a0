"""Properties that hold for every JSON value, tried on seeded mutations of a set that uses every feature."""

import copy
import json
import os
import random

import pytest

from grove_api.configuration import SCHEDULERS, OperatorConfiguration
from grove_api.defaults import default_pod_clique_set
from grove_api.validation import (
    Facts,
    needed_facts,
    validate_cluster_topology_binding,
    validate_pod_clique_set,
)

ROUNDS = int(os.environ.get("GROVE_MUTATIONS", "40"))
SHARED = {"name": "gpus", "scope": "PerReplica", "filter": {"childCliqueNames": ["head"]}}
REQUEST = {"name": "d", "exactly": {"capacity": {"requests": {"memory": "1Gi"}}}}
FEATURES = {
    "metadata.namespace": "grove",
    "metadata.labels": {"kai.scheduler/queue": "a"},
    "metadata.annotations": {"grove.io/mnnvl-group": "a", "scheduling.grove.io/volcano-queue": "batch"},
    "T.cliqueStartupType": "CliqueStartupTypeExplicit",
    "T.topologyConstraint": {"topologyName": "site", "pack": {"required": "zone", "preferred": "rack"}},
    "T.resourceClaimTemplates": [
        {"name": "gpus", "templateSpec": {"spec": {"devices": {"requests": [REQUEST]}}}}
    ],
    "T.resourceSharing": [SHARED],
    "front.spec.startsAfter": ["head"],
    "front.spec.autoScalingConfig": {"maxReplicas": 4},
    "front.rollingUpdate": {"maxUnavailable": 1, "progressDeadline": "1m"},
    "pod.containers[0].env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "s"}}}],
    "pod.containers[0].resources": {"limits": {"nvidia.com/gpu": 1}},
    "pod.containers[0].ports": [{"name": "http", "containerPort": 80, "hostPort": 80}],
    "pod.containers[0].livenessProbe": {"httpGet": {"port": "http"}, "successThreshold": 1},
    "pod.containers[0].volumeMounts": [{"name": "v", "mountPath": "/v", "subPath": "a"}],
    "pod.volumes": [{"name": "v", "secret": {"secretName": "s"}}],
    "head.topologyConstraint": {"packDomain": "host"},
    "group.resourceSharing": [SHARED],
    "group.scaleConfig": {"maxReplicas": 4},
}
BINDING = {
    "metadata": {"name": "site", "labels": {"a": "b"}},
    "spec": {
        "levels": [{"domain": "zone", "key": "a"}, {"domain": "rack", "key": "b"}],
        "schedulerTopologyBindings": [{"schedulerName": "kai-scheduler", "topologyReference": "t"}],
    },
}
JUNK = [
    *(None, True, 0, -1, 7, 2**31 - 1, 10**400, 0.5, float("nan"), float("inf")),
    *("", " ", "head", "model-0-head", "<n>", "a.b", "x" * 300, "\ud800", "\0", "0s", "volcano", "operator"),
    *([], [None], [[]], ["head", "head"], {}, {"name": {}}, {"\ud800": "\ud800"}, {"": 1}),
]


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutated(original, rng):
    holder = [copy.deepcopy(original)]
    for _ in range(rng.randint(1, 4)):
        owner, key = rng.choice(list(places(holder)))
        if isinstance(owner, list) and owner is not holder and rng.random() < 0.3:
            owner.append(copy.deepcopy(owner[key]))
        else:
            owner[key] = copy.deepcopy(rng.choice(JUNK))
    return holder[0]


def rounds(admission, scheduler):
    rng, original = random.Random(scheduler), admission.manifest(FEATURES, {"scheduler": scheduler})
    config = OperatorConfiguration.from_manifest({"topologyAwareScheduling": {"enabled": True}})
    for _ in range(ROUNDS):
        facts = Facts(
            config=rng.choice([config, None]),
            bindings={"site": mutated(BINDING, rng)},
            queues={"batch": mutated({"status": {"state": "Open"}}, rng)},
            operator_namespace="grove",
            operator_service_account="operator",
        )
        yield mutated(original, rng), mutated(original, rng), facts


def assert_sendable(verdict):
    assert verdict.allowed == (not verdict.message.encode())
    assert all(str(problem).encode() and problem.detail for problem in verdict.errors + verdict.warnings)
    json.dumps([problem.value for problem in verdict.errors], allow_nan=False)


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_any_set_gets_a_verdict_and_is_left_alone(admission, scheduler):
    for manifest, other, facts in rounds(admission, scheduler):
        before = json.dumps([manifest, other])
        for stored in (None, other):
            defaulted = default_pod_clique_set(manifest, stored=stored)
            assert json.dumps(default_pod_clique_set(defaulted, stored=stored)) == json.dumps(defaulted)
            needed_facts(manifest, stored=stored, config=facts.config)
            for candidate in (manifest, defaulted):
                assert_sendable(validate_pod_clique_set(candidate, stored=stored, facts=facts))
        assert json.dumps([manifest, other]) == before


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_an_update_of_metadata_alone_is_always_allowed(admission, scheduler):
    for stored, _, facts in rounds(admission, scheduler):
        if not isinstance(stored, dict):
            continue
        manifest = copy.deepcopy(stored)
        if isinstance(stored.get("metadata"), dict):
            stored["metadata"]["finalizers"] = ["grove.io/podcliqueset.grove.io"]
            manifest["metadata"]["resourceVersion"] = "2"
        for candidate in (manifest, default_pod_clique_set(manifest, stored=stored)):
            assert validate_pod_clique_set(candidate, stored=stored, facts=facts).errors == []


def test_any_binding_gets_a_verdict_and_may_stay_as_it_is():
    rng = random.Random(0)
    for _ in range(3 * ROUNDS):
        manifest = mutated(BINDING, rng)
        assert_sendable(validate_cluster_topology_binding(manifest))
        if manifest is not None:
            assert validate_cluster_topology_binding(copy.deepcopy(manifest), stored=manifest).allowed


@pytest.mark.parametrize(
    "path", ["pod.overhead", "front.name", "T.resourceClaimTemplates", "metadata.labels"]
)
def test_depth_is_no_danger(admission, path):
    deep = "bottom"
    for _ in range(20_000):
        deep = [deep]
    manifest = admission.manifest({path: "here"})
    owner, key = next((owner, key) for owner, key in places(manifest) if owner[key] == "here")
    owner[key] = deep
    manifest = default_pod_clique_set(manifest)
    assert not validate_pod_clique_set(manifest).allowed
    assert validate_pod_clique_set(manifest, stored=manifest).allowed
