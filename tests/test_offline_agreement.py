"""`grove validate` and a real cluster give the same verdict. The cluster is asked by strict dry runs."""

import copy
import json

import pytest

from grovectl.commands.validate.report import validate_files
from harness.cluster import Refused
from harness.workloads import clique, group, pod_clique_set

STRICT_DRY_RUN = "?dryRun=All&fieldValidation=Strict"
ABSENT = object()

BASE = pod_clique_set(
    clique("front", 2), clique("leader"), clique("worker", 2), group("model", "leader", "worker"), replicas=0
)
BINDING = {
    "apiVersion": "grove.io/v1alpha1",
    "kind": "ClusterTopologyBinding",
    "metadata": {"name": "agreement"},
    "spec": {"levels": [{"domain": "zone", "key": "a.io/zone"}, {"domain": "rack", "key": "a.io/rack"}]},
}

TEMPLATE = "spec.template"
FRONT = f"{TEMPLATE}.cliques.0"
GROUP = f"{TEMPLATE}.podCliqueScalingGroups.0"
POD = f"{FRONT}.spec.podSpec"
MAIN = f"{POD}.containers.0"
EXPLICIT = {f"{TEMPLATE}.cliqueStartupType": "CliqueStartupTypeExplicit"}
BETA = {"apiVersion": "grove.io/v1beta1"}

# Each case is a set of changes to BASE.
VALID_CREATES = [
    {},
    BETA,
    {"metadata.name": ABSENT, "metadata.generateName": "app-"},
    {"metadata.creationTimestamp": None, "metadata.labels": {"a": None}},
    {"status": {"replicas": "ignored"}},
    {f"{FRONT}.spec.roleName": ABSENT},
    {f"{FRONT}.spec.replicas": 0},
    {f"{FRONT}.spec.replicas": None, f"{FRONT}.labels": {"a": None}},
    {f"{FRONT}.spec.autoScalingConfig": {"maxReplicas": 4}},
    {f"{FRONT}.spec.startsAfter": ["leader"], **EXPLICIT},
    {f"{TEMPLATE}.terminationDelay": "90s"},
    {f"{GROUP}.replicas": 0},
    {f"{MAIN}.resources": {"limits": {"nvidia.com/gpu": 8, "cpu": 0.5, "memory": " 1Gi"}}},
    {f"{MAIN}.env": None, f"{MAIN}.args": [], f"{POD}.nodeSelector": {"a": None}},
    {f"{MAIN}.ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]},
    {
        f"{MAIN}.readinessProbe": {"httpGet": {"port": "http"}},
        f"{MAIN}.livenessProbe": {"tcpSocket": {"port": 1}},
    },
    {f"{MAIN}.imagePullPolicy": "Sometimes"},
    {f"{POD}.activeDeadlineSeconds": 2**40},
    {f"{POD}.imagePullSecrets": [{}]},
]
INVALID_CREATES = [
    {"spec": ABSENT},
    {"spec": []},
    {"extra": None},
    {"status": {"unknown": 1}},
    {"metadata.name": ABSENT},
    {"metadata.name": "App"},
    {"metadata.name": "a.b"},
    {"metadata.name": "a" * 50},
    {"metadata.lables": {}},
    {"metadata.labels": {"a": 1}},
    {"metadata.labels": {"a b": "c"}},
    {"metadata.annotations": {"a": True}},
    {"metadata.creationTimestamp": "yesterday"},
    {"spec.replicas": -1},
    {"spec.replicas": "1"},
    {"spec.replicas": 1.5},
    {"spec.replicas": 2_000_000_000},
    {"spec.updateStrategy": {"type": "Rolling"}},
    {f"{TEMPLATE}.cliques": []},
    {f"{TEMPLATE}.cliques.1": None},
    {f"{TEMPLATE}.terminationDelay": "1d"},
    {f"{TEMPLATE}.terminationDelay": 30},
    {f"{TEMPLATE}.topologyConstraint": {"topologyName": "a"}},
    {f"{TEMPLATE}.topologyConstraint": {"topologyName": "a", "packDomain": "rack"}},
    {f"{TEMPLATE}.topologyConstraint": {"topologyName": "a", "pack": {"required": "rack"}}},
    {f"{FRONT}.name": "leader"},
    {f"{FRONT}.spec.minAvailable": 3},
    {f"{FRONT}.spec.autoScalingConfig": {"maxReplicas": 1}},
    {f"{FRONT}.spec.startsAfter": ["laeder"], **EXPLICIT},
    {f"{FRONT}.annotations": {"grove.io/mnnvl-group": "a"}},
    {f"{GROUP}.cliqueNames": ["leader", "wroker"]},
    {f"{GROUP}.minAvailable": 2},
    {f"{POD}.containers": ABSENT},
    {f"{POD}.containers": {"name": "main"}},
    {f"{POD}.nodeName": "node-0"},
    {f"{POD}.schedulerName": "volcano"},
    {f"{POD}.hostNetwork": "true"},
    {f"{POD}.nodeSelector": {"gpu": True}},
    {f"{POD}.volumes": [{"name": "a", "emptydir": {}}]},
    {f"{MAIN}.imgae": "a"},
    {f"{MAIN}.image": 1},
    {f"{MAIN}.args": ["--port", 8000]},
    {f"{MAIN}.args": [None]},
    {f"{MAIN}.env": [{"name": "A", "value": 1}]},
    {f"{MAIN}.env": [{"name": "A"}, {"name": "A"}]},
    {f"{MAIN}.ports": [{"containerPort": 80}, {"containerPort": 80, "protocol": "TCP"}]},
    {f"{MAIN}.name": "Engine"},
    {f"{POD}.containers": []},
    {f"{MAIN}.ports": [{"containerPort": 2**31}]},
    {f"{MAIN}.ports": [{"containerPort": 2**64}]},
    {f"{FRONT}.spec.replicas": 2**31},
    {f"{MAIN}.readinessProbe": {"httpGet": {"port": True}}},
    {f"{MAIN}.readinessProbe": {"httpGet": {"port": 1.5}}},
    {f"{MAIN}.resources": {"limits": {"memory": "4GB"}}},
    {f"{MAIN}.resources": {"limit": {}}},
]
VALID_UPDATES = [
    {},
    BETA,
    {"metadata.labels": {"team": "a"}},
    {"spec.replicas": 3},
    {f"{MAIN}.image": "server:2"},
    {f"{FRONT}.spec.replicas": 5},
    {f"{FRONT}.spec.replicas": 1},
    {f"{FRONT}.spec.minAvailable": 2, **BETA},
    {f"{GROUP}.replicas": 4},
    {f"{TEMPLATE}.terminationDelay": "1h"},
    EXPLICIT,
    {f"{FRONT}.name": "back"},
    {f"{FRONT}.spec.roleName": "other"},
    {f"{FRONT}.spec.minAvailable": 1},
    {f"{GROUP}.cliqueNames": ["leader"]},
    {f"{TEMPLATE}.podCliqueScalingGroups": ABSENT},
    {f"{GROUP}.rollingUpdate": {"partition": "50%", "maxSurge": "25%"}},
]
INVALID_UPDATES = [
    {"metadata.annotations": {"grove.io/mnnvl-group": "none"}},
    {"spec.replicas": -1},
    {f"{FRONT}.name": "leader"},
    {f"{GROUP}.cliqueNames": ["nobody"]},
    {f"{GROUP}.rollingUpdate": {"partition": "half"}},
    {f"{FRONT}.spec.replicas": 1, f"{FRONT}.spec.minAvailable": 3},
    {f"{POD}.nodeName": "node-0"},
    {f"{MAIN}.imgae": "a"},
]
INVALID_BINDINGS = [
    {"spec.levels": []},
    {"spec.levels.1.domain": "zone"},
    {"spec.levels.1.domain": "Rack"},
    {"spec.levels.1.domain": "rack\n"},
    {"spec.levels.1.key": "a.io/zone"},
    {"spec.levels.1.key": ABSENT},
    {"spec.levels.1.label": "a"},
    {"spec.schedulerTopologyBindings": [{"schedulerName": "default-scheduler", "topologyReference": "a"}]},
]


def cases(valid, invalid):
    return [
        pytest.param(changes, allowed, id=f"{'valid' if allowed else 'invalid'}-{index}")
        for allowed, table in ((True, valid), (False, invalid))
        for index, changes in enumerate(table)
    ]


def changed(base, changes):
    body = copy.deepcopy(base)
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        owner = body
        for step in steps:
            owner = owner[step]
        if value is ABSENT:
            del owner[last]
        else:
            owner[last] = value
    return body


@pytest.fixture(scope="module")
def space(cluster):
    cluster.sandbox.start("webhook")
    with cluster.namespace() as name:
        yield name


@pytest.fixture(scope="module")
def exported(cluster, space, tmp_path_factory):
    """BASE as `stored`, created and then saved as kubectl prints it: in a List, with all the server adds."""
    cluster.kubectl(
        "create", "-n", space, "-f", "-", input=json.dumps(changed(BASE, {"metadata.name": "stored"}))
    )
    path = tmp_path_factory.mktemp("agreement") / "old.yaml"
    path.write_text(cluster.kubectl("get", "pcs", "-n", space, "-o", "yaml", "--show-managed-fields").stdout)
    return path


@pytest.fixture
def offline(cluster, tmp_path):
    def errors(body, *against):
        (path := tmp_path / "new.json").write_text(json.dumps(body))
        report = validate_files(
            [str(path)],
            against=list(map(str, against)),
            config=cluster.config,
            namespace=None,
            recursive=False,
            strict_pods=False,  # The cluster admits the set, and refuses only its pods.
        )
        return [str(finding) for finding in report.of("error")]

    return errors


def refusal(cluster, method, path, body, content_type=None):
    try:
        cluster.request(method, path + STRICT_DRY_RUN, body, content_type)
    except Refused as error:
        if error.status not in (400, 403, 422):
            raise
        return str(error)
    return None


def assert_agree(in_cluster, errors, allowed):
    assert (not in_cluster, not errors) == (allowed, allowed), f"cluster: {in_cluster}\noffline: {errors}"


@pytest.mark.parametrize(("changes", "allowed"), cases(VALID_CREATES, INVALID_CREATES))
def test_a_new_set(cluster, space, offline, changes, allowed):
    body = changed(BASE, changes)
    path = f"/apis/{body['apiVersion']}/namespaces/{space}/podcliquesets"
    assert_agree(refusal(cluster, "POST", path, body), offline(body), allowed)


@pytest.mark.parametrize(("changes", "allowed"), cases(VALID_UPDATES, INVALID_UPDATES))
def test_an_update(cluster, space, exported, offline, changes, allowed):
    body = changed(BASE, {"metadata.name": "stored", **changes})
    path = f"/apis/{body['apiVersion']}/namespaces/{space}/podcliquesets/stored"
    # A replacement, but with no resourceVersion to race against the operator's writes.
    patch = [{"op": "replace", "path": "/spec", "value": body["spec"]}]
    patch += [{"op": "add", "path": f"/metadata/{key}", "value": v} for key, v in body["metadata"].items()]
    in_cluster = refusal(cluster, "PATCH", path, patch, "application/json-patch+json")
    assert_agree(in_cluster, offline(body, exported), allowed)


@pytest.mark.parametrize(("changes", "allowed"), cases([{}, BETA], INVALID_BINDINGS))
def test_a_new_binding(cluster, space, offline, changes, allowed):
    body = changed(BINDING, changes)
    path = f"/apis/{body['apiVersion']}/clustertopologybindings"
    assert_agree(refusal(cluster, "POST", path, body), offline(body), allowed)


def test_what_kubectl_exports_is_valid(exported):
    report = validate_files([str(exported)], against=(), config=None, namespace=None, recursive=False)
    assert "managedFields" in exported.read_text()
    assert [checked.valid for checked in report.objects] == [True], report.findings
