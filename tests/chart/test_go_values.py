"""Values written for the Go operator's chart mean the same here."""

from pathlib import Path

import pytest
import yaml

VALUES = Path(__file__).with_name("go-values.yaml")
WAITER = "GROVE_INIT_CONTAINER_IMAGE"


@pytest.fixture(scope="module")
def go(render):
    return render(yaml.safe_load(VALUES.read_text()))


def variables(container):
    found = {each["name"]: each.get("value") for each in container["env"]}
    assert len(found) == len(container["env"])
    return found


def test_the_default_names_and_the_selector_are_the_go_charts(defaults):
    assert {(each["kind"], each["metadata"]["name"]) for each in defaults} >= {
        ("Deployment", "grove-operator"),
        ("Service", "grove-operator"),
        ("ServiceAccount", "grove-operator"),
        ("Secret", "grove-webhook-server-cert"),
        ("ClusterRole", "grove:system:grove-operator"),
        ("ClusterRoleBinding", "grove:system:grove-operator"),
        ("Role", "grove:system:grove-operator-lease"),
        ("RoleBinding", "grove:system:grove-operator-lease"),
    }
    assert defaults.one("Deployment")["spec"]["selector"]["matchLabels"] == {
        "app.kubernetes.io/component": "operator-deployment",
        "app.kubernetes.io/name": "grove-operator",
        "app.kubernetes.io/part-of": "grove",
    }


@pytest.mark.parametrize(
    ("kind", "name", "owner", "component"),
    [
        ("Deployment", "grove-operator", "deployment", "deployment"),
        ("ConfigMap", None, "configMap", "configmap"),
        ("Service", "admission", "service", "service"),
        ("ServiceMonitor", "monitor", "serviceMonitor", "service-monitor"),
        ("ServiceAccount", "robot", "serviceAccount", "serviceaccount"),
        ("ClusterRole", "role", "clusterRole", "clusterrole"),
        ("ClusterRoleBinding", "binding", "clusterRoleBinding", "clusterrolebinding"),
        ("Role", "lease-role", "leaseRole", "lease-role"),
        ("RoleBinding", "lease-binding", "leaseRoleBinding", "lease-rolebinding"),
        ("Secret", "pair", "webhookServerSecret", "webhook-server-secret"),
        ("Configuration", "podcliqueset-defaulting-webhook", "defaulting", "pcs-defaulting-webhook"),
        ("Configuration", "podcliqueset-validating-webhook", "validation", "pcs-validating-webhook"),
        (
            "Configuration",
            "clustertopology-validating-webhook",
            "topology",
            "clustertopology-validating-webhook",
        ),
        ("Configuration", "authorizer-webhook", "authorizer", "authorizer-webhook"),
    ],
)
def test_names_and_labels(go, kind, name, owner, component):
    labels = go.one(kind, name)["metadata"]["labels"]
    assert labels["owner"] == owner
    assert labels["app.kubernetes.io/component"] == f"operator-{component}"
    assert labels["release"] == "mine"
    assert labels["chart"].startswith("grove-charts-")


def test_the_pod(go):
    deployment = go.one("Deployment")["spec"]
    assert deployment["replicas"] == 3
    assert deployment["selector"]["matchLabels"]["cost-centre"] == "12345678"
    assert deployment["template"]["metadata"]["annotations"] == {
        "scrape": "true",
        "kubectl.kubernetes.io/default-container": "grove-operator",
    }
    assert go.pod["securityContext"]["fsGroup"] == 2000
    assert go.pod["imagePullSecrets"] == [{"name": "registry"}]
    assert go.pod["nodeSelector"] == {"pool": "system"}
    assert go.pod["tolerations"] == [{"operator": "Exists"}]
    assert go.pod["priorityClassName"] == "high"
    assert go.one("PriorityClass", "high")["value"] == 999999000
    assert go.pod["serviceAccountName"] == "robot"
    assert go.one("ServiceAccount")["automountServiceAccountToken"] is True
    assert go.pod["automountServiceAccountToken"] is False
    assert go.pod["volumes"][-1]["secret"] == {"secretName": "pair", "defaultMode": 420, "optional": True}


def test_the_containers(go):
    assert {name: (each["image"], each["imagePullPolicy"]) for name, each in go.containers.items()} == {
        "crd-installer": ("example.com/crds:v7", "Never"),
        "grove-operator": ("example.com/operator@sha256:abcd", "Always"),
        "grove-webhook": ("example.com/operator@sha256:abcd", "Always"),
    }
    for each in go.containers.values():
        assert each["resources"]["limits"] == {"memory": "2Gi"}
        assert each["securityContext"]["runAsUser"] == 1000
    operator, webhook = go.pod["containers"]
    assert variables(operator)["HTTPS_PROXY"] == variables(webhook)["HTTPS_PROXY"] == "proxy"
    assert variables(operator)[WAITER].startswith("grove-initc:v")
    assert variables(webhook)["GROVE_OPERATOR_SERVICE_NAME"] == "admission"
    assert operator["livenessProbe"]["httpGet"]["port"] == 7002
    assert webhook["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": 7001, "scheme": "HTTPS"}
    assert {each["name"]: each["containerPort"] for each in operator["ports"]}["pprof"] == 7004
    assert webhook["volumeMounts"][-1]["mountPath"] == "/certs"


def test_the_service_and_those_who_call_it(go):
    service = go.one("Service")
    assert service["metadata"]["annotations"] == {"internal": "true"}
    assert service["spec"]["type"] == "NodePort"
    assert service["spec"]["selector"] == go.one("Deployment")["spec"]["selector"]["matchLabels"]
    assert {each["name"]: (each["port"], each["targetPort"]) for each in service["spec"]["ports"]} == {
        "webhooks": (7001, 7001),
        "metrics": (7003, 7003),
        "pprof": (7004, 7004),
    }
    assert go.one("ServiceMonitor")["spec"]["selector"]["matchLabels"].items() <= (
        service["metadata"]["labels"].items()
    )
    for configuration in go.all("WebhookConfiguration"):
        assert configuration["metadata"]["annotations"] == {
            "inject": configuration["metadata"]["labels"]["owner"]
        }
        client = configuration["webhooks"][0]["clientConfig"]
        assert client["caBundle"] == "Q0E="
        assert (client["service"]["name"], client["service"]["port"]) == ("admission", 7001)
    [condition] = go.one("Configuration", "authorizer-webhook")["webhooks"][0]["matchConditions"]
    assert condition["expression"].endswith("!= 'system:serviceaccount:grove-system:robot'")


def test_the_bindings_follow_the_names(go):
    bindings = go.all("RoleBinding")
    assert {each["roleRef"]["name"] for each in bindings} == {"role", "lease-role", "role-certificate"}
    for each in bindings:
        assert each["subjects"] == [{"kind": "ServiceAccount", "name": "robot", "namespace": "grove-system"}]


def test_manual_certificates_get_annotations_and_no_secret(render):
    values = yaml.safe_load(VALUES.read_text())
    values["config"]["server"]["webhooks"]["certProvisionMode"] = "manual"
    rendered = render(values)
    assert not rendered.all("Secret")
    assert len(rendered.all("WebhookConfiguration")) == 4
    for metadata in (each["metadata"] for each in rendered.all("WebhookConfiguration")):
        assert metadata["annotations"] == {"inject": metadata["labels"]["owner"]}


def test_what_can_be_switched_off_or_emptied(helm, defaults):
    rendered = helm.render(
        {
            "image": {"tag": ""},
            "crdInstaller": {"enabled": False},
            "webhookServerSecret": {"enabled": False},
            "config": {"server": {"healthProbes": {"enable": False}}, "scheduler": {"profiles": []}},
            "deployment": {"env": None},
            **dict.fromkeys(["resources", "securityContext", "podAnnotations", "tolerations"]),
        }
    )
    assert not rendered.all("Secret")
    assert list(rendered.containers) == ["grove-operator", "grove-webhook"]
    for name, each in rendered.containers.items():
        assert not {"livenessProbe", "readinessProbe", "resources", "securityContext"} & set(each)
        assert each["image"] == defaults.containers[name]["image"]
        assert each["env"] == defaults.containers[name]["env"]


@pytest.mark.parametrize("wanted", [True, False])
def test_the_installers_later_switch_wins(render, wanted):
    rendered = render({"crdInstaller": {"upgradeCRDs": wanted, "enabled": not wanted}})
    assert ("crd-installer" in rendered.containers) is wanted


def test_a_variable_of_the_user_replaces_the_charts(render):
    rendered = render({"deployment": {"env": [{"name": WAITER, "value": "example.com/initc"}]}})
    assert variables(rendered.containers["grove-operator"])[WAITER] == "example.com/initc"
