"""`grove validate` calls a pod wrong exactly if the API server refuses it, and the webhook only warns of that."""

import json

import pytest

from grove_api.defaults import default_pod_clique_set
from grove_api.validation import validate_pod_clique_set
from grove_operator.dryrun import trial_pods
from grovectl.commands.validate.report import validate_files
from harness.cluster import Refused
from harness.workloads import clique, pod_clique_set

POD = "spec.template.cliques[0].spec.podSpec"
MAIN = "containers[0]"
GPU = "nvidia.com/gpu"
TCP = {"tcpSocket": {"port": 80}}
DATA = {"volumes": [{"name": "data"}]}
OTHER = {"name": "other", "image": "other:1"}
OWN = {"name": "main", "image": "server:1"}
CLAIM_TEMPLATE = {
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}


def main(pod=None, **container):
    return clique("a", container=container, pod=pod)


def pod(**fields):
    return main(fields)


def asks(requests=None, limits=None):
    return main(resources={"requests": requests or {}, "limits": limits or {}})


def mounts(pod=None, **mount):
    return main(pod, volumeMounts=[{"name": "data", "mountPath": "/data"} | mount])


def volume(**sources):
    return pod(volumes=[{"name": "data", **sources}])


def ports(*listed, pod=None):
    return main(pod, ports=[{"containerPort": 80 + index} | each for index, each in enumerate(listed)])


def two_with(port, **fields):
    return pod(
        containers=[each | {"ports": [{"containerPort": 80} | port]} for each in (OWN, OTHER)], **fields
    )


def variable(**fields):
    return main(env=[{"name": "A", **fields}])


def field_ref(path):
    return variable(valueFrom={"fieldRef": {"fieldPath": path}})


def tolerates(**toleration):
    return pod(tolerations=[toleration])


def needs_node(**expression):
    terms = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "a", **expression}]}]}
    return pod(affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}})


def claims(used, **claim):
    return main({"resourceClaims": [{"name": "gpus"} | claim]}, resources={"claims": [{"name": used}]})


# The clique, and how the path of its one error ends.
WRONG = [
    (asks({GPU: 8}), f"{MAIN}.resources.limits.{GPU}"),
    (asks({GPU: 1}, {GPU: 2}), f"requests.{GPU}"),
    (asks(None, {GPU: "500m"}), f"limits.{GPU}"),
    (asks(None, {"gpu": 1}), "limits.gpu"),
    (asks({"cpu": "2"}, {"cpu": "1500m"}), "requests.cpu"),
    (asks({"memory": "1Gi"}, {"memory": "1G"}), "requests.memory"),
    (asks({"cpu": "-1"}), "requests.cpu"),
    (asks({"cpu": 1, "hugepages-2Mi": "2Mi"}), "limits.hugepages-2Mi"),
    (asks(None, {"hugepages-2Mi": "2Mi"}), "limits.memory"),
    (
        pod(initContainers=[OTHER | {"resources": {"requests": {GPU: 1}}}]),
        f"initContainers[0].resources.limits.{GPU}",
    ),
    (claims("gpu", resourceClaimName="a"), "claims[0].name"),
    (claims("gpus"), "resourceClaims[0]"),
    (claims("gpus", resourceClaimName="a", resourceClaimTemplateName="a"), "resourceClaimTemplateName"),
    (claims("GPUs", name="GPUs", resourceClaimName="a"), "resourceClaims[0].name"),
    (main(resources={"claims": [{"name": "mnnvl-claim"}]}), "claims[0].name"),
    (mounts(), "volumeMounts[0].name"),
    (mounts(DATA, subPath="/a"), "subPath"),
    (mounts(DATA, subPathExpr="a/../b"), "subPathExpr"),
    (mounts(DATA, subPath="a", subPathExpr="b"), "subPathExpr"),
    (main(volumeDevices=[{"name": "data", "devicePath": "/dev/a"}]), "volumeDevices[0].name"),
    (volume(emptyDir={}, hostPath={"path": "/a"}), "hostPath"),
    (volume(configMap={}), "configMap.name"),
    (volume(secret={}), "secret.secretName"),
    (volume(persistentVolumeClaim={"claimName": ""}), "claimName"),
    (volume(hostPath={"path": "/a", "type": "directory"}), "hostPath.type"),
    (pod(containers=[{"name": "main"}]), f"{MAIN}.image"),
    (main(image="server:1\n"), "image"),
    (main(imagePullPolicy="always"), "imagePullPolicy"),
    (
        main(securityContext={"privileged": True, "allowPrivilegeEscalation": False}),
        "allowPrivilegeEscalation",
    ),
    (ports({"name": "prometheus-metrics"}), "ports[0].name"),
    (ports({"name": "HTTP"}), "ports[0].name"),
    (ports({"name": "a--b"}), "ports[0].name"),
    (ports({"name": "80"}), "ports[0].name"),
    (ports({"name": "http"}, {"name": "http"}), "ports[1].name"),
    (ports({"containerPort": 0}), "containerPort"),
    (ports({"hostPort": 65536}), "hostPort"),
    (ports({"protocol": "HTTP"}), "protocol"),
    (ports({"hostPort": 81}, pod={"hostNetwork": True}), "hostPort"),
    (two_with({"hostPort": 80}), "containers[1].ports[0].hostPort"),
    (two_with({}, hostNetwork=True), "containers[1].ports[0].containerPort"),
    (main(readinessProbe={"periodSeconds": 5}), "readinessProbe"),
    (main(livenessProbe=TCP | {"httpGet": {"port": 80}}), "livenessProbe.tcpSocket"),
    (main(startupProbe={"httpGet": {"port": "8000"}}), "httpGet.port"),
    (main(startupProbe={"httpGet": {"port": "http_api"}}), "httpGet.port"),
    (main(startupProbe={"httpGet": {"port": 80, "scheme": "https"}}), "scheme"),
    (main(startupProbe={"grpc": {"port": 70000}}), "grpc.port"),
    (main(startupProbe={"exec": {}}), "exec.command"),
    (main(livenessProbe=TCP | {"successThreshold": 2}), "successThreshold"),
    (main(livenessProbe=TCP | {"periodSeconds": -1}), "periodSeconds"),
    (main(readinessProbe=TCP | {"terminationGracePeriodSeconds": 5}), "terminationGracePeriodSeconds"),
    (main(lifecycle={"preStop": {}}), "preStop"),
    (pod(initContainers=[OTHER | {"readinessProbe": TCP}]), "initContainers[0].readinessProbe"),
    (variable(value="a", valueFrom={"fieldRef": {"fieldPath": "metadata.name"}}), "env[0].valueFrom"),
    (variable(valueFrom={}), "valueFrom"),
    (variable(valueFrom={"secretKeyRef": {"key": "a"}}), "secretKeyRef.name"),
    (variable(valueFrom={"configMapKeyRef": {"key": "a"}}), "configMapKeyRef.name"),
    (field_ref("status.podIp"), "fieldPath"),
    (field_ref("metadata.labels"), "fieldPath"),
    (main(envFrom=[{"prefix": "A"}]), "envFrom[0]"),
    (main(envFrom=[{"secretRef": {}}]), "secretRef.name"),
    (main(envFrom=[{"configMapRef": {}}]), "configMapRef.name"),
    (pod(restartPolicy="never"), "restartPolicy"),
    (pod(dnsPolicy="Cluster"), "dnsPolicy"),
    (pod(nodeSelector={"product": "NVIDIA H100"}), "nodeSelector.product"),
    (tolerates(key=GPU, operator="Exists", value="true"), "value"),
    (tolerates(key=GPU, operator="Equals"), "operator"),
    (tolerates(key=GPU, effect="Noschedule"), "effect"),
    (tolerates(effect="NoSchedule"), "key"),
    (tolerates(key=GPU, tolerationSeconds=5), "tolerationSeconds"),
    (needs_node(operator="In"), "values"),
    (needs_node(operator="Exists", values=["a"]), "values"),
    (needs_node(operator="Equal", values=["a"]), "operator"),
]
# The webhook has always refused these.
WRONG_NAMES = [
    (main(name="Engine"), f"{MAIN}.name"),
    (pod(initContainers=[OWN]), "initContainers[0].name"),
    (pod(volumes=[{"name": "my_data"}]), "volumes[0].name"),
    (pod(volumes=[{"name": "data"}, {"name": "data"}]), "volumes[1].name"),
]
RIGHT = [
    asks(None, {GPU: 8}),
    asks({GPU: "1000m"}, {GPU: 1}),
    asks({"cpu": "1", "memory": "1G"}, {"memory": "1Gi"}),
    asks({"cpu": "0.0009"}, {"cpu": "0.0001"}),
    asks({"kubernetes.io/batch-cpu": "500m"}),
    asks({"cpu": 1}, {"hugepages-2Mi": "2Mi", "rdma/ib": 1, "ephemeral-storage": "1Gi"}),
    claims("gpus", resourceClaimTemplateName="a"),
    main(resources={"limits": {GPU: 1}, "claims": [{"name": "mnnvl-claim"}]})
    | {"annotations": {"grove.io/mnnvl-group": "a"}},
    main(resources={"claims": [{"name": "app-0-a-all-gpus"}]})
    | {"resourceSharing": [{"name": "gpus", "scope": "AllReplicas"}]},
    mounts(DATA, subPath="a..b/c"),
    mounts() | {"volumeClaimTemplates": [CLAIM_TEMPLATE]},
    volume(secret={}) | {"volumeClaimTemplates": [CLAIM_TEMPLATE]},
    volume(hostPath={"path": "/a", "type": ""}),
    main(imagePullPolicy="", securityContext={"privileged": True}),
    ports({"name": "fifteen-letters", "hostPort": 0}, {"name": "9p"}, {"name": ""}, {"name": ""}),
    ports({"hostPort": 80}, {"hostPort": 80, "protocol": "UDP"}),
    ports({"hostPort": 80}, {}, pod={"hostNetwork": True}),
    two_with({"name": "http"}),
    main(readinessProbe={"httpGet": {"port": "undeclared"}, "successThreshold": 2}),
    main(livenessProbe={"grpc": {"port": 80}, "successThreshold": 0, "terminationGracePeriodSeconds": 5}),
    main(lifecycle={"preStop": {"sleep": {"seconds": 5}}, "postStart": {"exec": {"command": ["true"]}}}),
    pod(initContainers=[OTHER | {"restartPolicy": "Always", "readinessProbe": TCP}]),
    variable(value="", valueFrom={"secretKeyRef": {"name": "a", "key": "a"}}),
    variable(valueFrom={"resourceFieldRef": {"resource": "limits.cpu"}}),
    *map(field_ref, ("metadata.labels['a.io/b']", "status.podIPs", "status.hostIPs", "spec.host")),
    main(envFrom=[{"configMapRef": {"name": "a"}}]),
    pod(restartPolicy="Never", dnsPolicy="ClusterFirstWithHostNet", nodeSelector={"a.io/b": ""}),
    tolerates(operator="Exists"),
    tolerates(key=GPU, effect="NoExecute", tolerationSeconds=5),
    needs_node(operator="Gt", values=["1"]),
    needs_node(operator="DoesNotExist"),
]


@pytest.fixture(scope="module")
def refusal(control_plane):
    """Returns why the API server refuses the pod that the operator makes of a clique, or nothing."""

    def ask(entry):
        manifest = default_pod_clique_set(pod_clique_set(entry, metadata={"namespace": namespace}))
        path = f"/api/v1/namespaces/{namespace}/pods?dryRun=All&fieldValidation=Strict"
        try:
            control_plane.request("POST", path, trial_pods(manifest)["a"])
        except Refused as error:
            if error.status != 422:
                raise
            return str(error)
        return ""

    with control_plane.namespace() as namespace:
        yield ask


@pytest.fixture
def validate(tmp_path):
    def run(manifest, stored=None):
        new, old = tmp_path / "new.json", tmp_path / "old.json"
        new.write_text(json.dumps(manifest))
        old.write_text(json.dumps(stored))
        against = [str(old)] if stored else []
        return validate_files([str(new)], against=against, config=None, namespace=None, recursive=False)

    return run


@pytest.mark.parametrize(
    ("entry", "field"), WRONG + WRONG_NAMES, ids=lambda each: each if isinstance(each, str) else ""
)
def test_a_pod_that_is_called_wrong_is_refused(refusal, validate, entry, field):
    (error,) = validate(pod_clique_set(entry)).of("error")
    assert error.path.startswith(POD)
    assert error.path.endswith(field)
    assert refusal(entry)


@pytest.mark.parametrize("entry", RIGHT)
def test_a_pod_that_is_accepted_passes(refusal, validate, entry):
    assert refusal(entry) == ""
    assert validate(pod_clique_set(entry)).of("error") == []


def test_the_webhook_admits_each_mistake_with_a_warning():
    for entry, field in WRONG:
        verdict = validate_pod_clique_set(default_pod_clique_set(pod_clique_set(entry)))
        assert verdict.errors == []
        assert [each for each in verdict.warnings if each.path.endswith(field) and "refuses" in each.detail]


def test_a_stored_mistake_is_a_warning_in_an_update_and_a_new_one_an_error(validate):
    stored = pod_clique_set(mounts())
    report = validate(pod_clique_set(clique("new"), mounts(), replicas=2), stored)
    assert report.valid
    assert ["volumeMounts[0].name" in each.path for each in report.of("warning")] == [True]
    assert not validate(pod_clique_set(mounts(name="other")), stored).valid
