"""What AKS, private GKE and overlay networks do to a release, reproduced on a local control plane."""

import shutil

import pytest

from grove_webhook._tls import bundles
from grovectl.installation import OLDEST_KUBERNETES
from harness.waiting import eventually

CONFIGURATIONS = ["/".join(each) for each in bundles.configurations(authorizer=True)]
WEBHOOKS = (
    "podCliqueSetDefaultingWebhook",
    "podCliqueSetValidationWebhook",
    "clusterTopologyValidationWebhook",
    "authorizerWebhook",
)
AUTHORIZER = {"config": {"authorizer": {"enabled": True}}}
ENFORCED = {"matchExpressions": [{"key": "control-plane", "operator": "DoesNotExist"}]}


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_only_an_injectors_annotations_depend_on_who_issues_the_certificate(render, mode):
    injectors = {
        "cert-manager.io/inject-ca-from": "a/b",
        "cert-manager.io/inject-ca-from-secret": "a/b",
        "cert-manager.io/inject-apiserver-ca": "true",
        "service.beta.openshift.io/inject-cabundle": "true",
    }
    given = {"annotations": {"admissions.enforcer/disabled": True} | injectors}
    config = AUTHORIZER["config"] | {"server": {"webhooks": {"certProvisionMode": mode}}}
    found = render({"webhooks": dict.fromkeys(WEBHOOKS, given), "config": config}).all("WebhookConfiguration")
    expected = {"admissions.enforcer/disabled": "true"} | (injectors if mode == "manual" else {})
    assert [each["metadata"].get("annotations") for each in found] == [expected] * 4


@pytest.mark.slow
@pytest.mark.parametrize("first", ["this-chart", "an-empty-selector"])
def test_upgrades_keep_a_selector_that_another_manager_owns(helm, plane, webhook, tmp_path, first):
    chart = shutil.copytree(helm.chart, tmp_path / "chart")
    if first == "an-empty-selector":
        # Releases that are already installed have this.
        template = chart / "templates/_webhook.tpl"
        text = template.read_text().replace("sideEffects:", "namespaceSelector: {}\n    sideEffects:")
        assert text != template.read_text()
        template.write_text(text)

    def enforce():
        """Do as AKS's admissions enforcer does."""
        for path in CONFIGURATIONS:
            found = plane.request("GET", path)
            for each in found["webhooks"]:
                each["namespaceSelector"] = ENFORCED
            found["metadata"]["annotations"]["theirs"] = "kept"
            plane.request("PUT", f"{path}?fieldManager=admissionsenforcer", found)

    def assert_enforced():
        for path in CONFIGURATIONS:
            found = plane.request("GET", path)
            assert all(each["namespaceSelector"] == ENFORCED for each in found["webhooks"])
            assert found["metadata"]["annotations"]["theirs"] == "kept"
            managers = found["metadata"]["managedFields"]
            owners = [each["manager"] for each in managers if "f:namespaceSelector" in str(each)]
            assert owners == ["admissionsenforcer"]

    def trusted():
        found = [plane.request("GET", path) for path in CONFIGURATIONS]
        return all(webhook["clientConfig"].get("caBundle") for each in found for webhook in each["webhooks"])

    with plane.namespace() as namespace:
        where = ("--kubeconfig", plane.kubeconfig, "--namespace", namespace)
        helm.run("install", "grove", chart, "--skip-crds", *where, values=AUTHORIZER)
        try:
            enforce()
            with webhook(namespace, authorizer={"enabled": True}):
                eventually(trusted)
            assert_enforced()
            helm.run("upgrade", "grove", helm.chart, *where, values=AUTHORIZER)
            if first == "an-empty-selector" and helm.major == 3:
                # Helm 3 removes a field that has left the chart, whoever owns it. The enforcer puts it back.
                enforce()
            assert_enforced()
            helm.run("upgrade", "grove", helm.chart, *where, values=AUTHORIZER)
            assert_enforced()
            assert trusted()
        finally:
            helm.run("uninstall", "grove", *where)


def test_the_host_network_is_off_by_default(defaults):
    assert not {"hostNetwork", "dnsPolicy"} & set(defaults.pod)
    assert "strategy" not in defaults.one("Deployment")["spec"]


def test_on_the_host_network_the_pod_has_cluster_dns_and_declares_every_port(render):
    pod = render({"hostNetwork": True}).pod
    assert (pod["hostNetwork"], pod["dnsPolicy"]) == (True, "ClusterFirstWithHostNet")
    ports = {port["containerPort"] for container in pod["containers"] for port in container["ports"]}
    assert ports == {9443, 9444, 9445}
    assert render({"hostNetwork": True, "dnsPolicy": "Default"}).pod["dnsPolicy"] == "Default"


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("hostNetwork=yes", "hostNetwork"),
        ("dnsPolicy=Cluster", "dnsPolicy"),
        ("hostNetwork=true,config.server.webhooks.port=10250", "webhooks.port is 10250, which the kubelet"),
    ],
)
def test_network_values_that_cannot_work_are_refused(helms, settings, complaint):
    assert complaint in helms(4).run("template", helms(4).chart, "--set", settings, check=False).stderr


@pytest.mark.slow
def test_a_rollout_on_the_host_network_ends_with_no_node_to_spare(helms, plane):
    helm = helms(4)
    with plane.namespace() as namespace:
        where = ("--kubeconfig", plane.kubeconfig, "--namespace", namespace)

        def roll_out(**values):
            helm.run("upgrade", "--install", "grove", helm.chart, "--skip-crds", *where, values=values)
            plane.kubectl("rollout", "status", "deployment/grove-operator", "-n", namespace, "--timeout=90s")
            pods = plane.request("GET", f"/api/v1/namespaces/{namespace}/pods")["items"]
            [pod] = [each for each in pods if "deletionTimestamp" not in each["metadata"]]
            return [port.get("hostPort") for port in pod["spec"]["containers"][1]["ports"]]

        try:
            assert roll_out() == [None]
            assert roll_out(hostNetwork=True) == [9443]
            assert roll_out(hostNetwork=True, config={"logLevel": "debug"}) == [9443]
            assert roll_out(config={"server": {"webhooks": {"port": 10250}}}) == [None]
        finally:
            helm.run("uninstall", "grove", *where)


def test_the_chart_takes_the_kubernetes_versions_that_the_cli_does(helm):
    def takes(version):
        done = helm.run("template", helm.chart, f"--kube-version={version}", check=False)
        assert not done.returncode or "kubeVersion" in done.stderr, done.stderr
        return not done.returncode

    major, minor = map(int, OLDEST_KUBERNETES.split("."))
    for suffix in ("", "-eks-036c24b", "-gke.1043002", "+k3s1"):
        assert takes(f"v{major}.{minor}.0{suffix}")
    assert not takes(f"v{major}.{minor - 1}.15-eks-036c24b")
