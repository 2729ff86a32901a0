"""Install, upgrade and uninstall with the real Helm, on a plane whose kubelets only pretend to run the operator."""

import json
import os
import re
import shutil
import socket
import subprocess
from datetime import UTC, datetime

import pytest

from grovectl import binaries
from grovectl import helm as helm_module
from grovectl.commands import install
from grovectl.commands.install import without_images
from harness.cluster import running
from harness.releases import running_webhook
from harness.waiting import eventually
from harness.workloads import clique, pod_clique_set

pytestmark = pytest.mark.slow

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
GO_TEMPLATES = """
apiVersion: v1
kind: ConfigMap
metadata: {name: grove-operator-cm-go}
data: {config.yaml: "leaderElection: {enabled: true, retryPeriod: 50ms, resourceName: held-by-go}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: grove-operator}
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/component: operator-deployment
      app.kubernetes.io/name: grove-operator
      app.kubernetes.io/part-of: grove
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: grove-operator
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          env: {{ toJson .Values.deployment.env }}
      volumes: [{name: operator-config, configMap: {name: grove-operator-cm-go}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: podcliquescalinggroup-validating-webhook}
"""
WAITER = {"name": "GROVE_INIT_CONTAINER_IMAGE", "value": "go.example/grove-initc"}
VALUES_OF_0_2 = {
    "crdInstaller": {"upgradeCRDs": False},
    "webhooks": {
        f"podClique{kind}ValidationWebhook": {"labels": {"a": "b"}} for kind in ("", "ScalingGroup")
    },
}
GO_VALUES = {
    "image": {"repository": "go.example/grove-operator", "tag": "v0.1.0-alpha.9"},
    "deployment": {"env": [WAITER, {"name": "TZ", "value": "UTC"}]},
    "config": {"logLevel": "debug"},
} | VALUES_OF_0_2


@pytest.fixture(scope="module")
def plane():
    """Its own, since a release's webhooks fail closed."""
    with running(grove=False, nodes=2) as own:
        yield own


@pytest.fixture
def run(grove, plane, tmp_path, monkeypatch):
    """Away from its folder, the kubeconfig is that of any cluster. There is no Helm on PATH."""
    kubeconfig = shutil.copy(plane.kubeconfig, tmp_path / "kubeconfig")
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(f for f in folders if not shutil.which("helm", path=f)))
    return lambda *args, **more: grove(*args, "--kubeconfig", kubeconfig, **more)


def helm(plane, *args):
    command = [binaries.helm(3), f"--kubeconfig={plane.kubeconfig}", *args]
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def deployment(plane, namespace):
    return plane.request("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments/grove-operator")


def test_a_release_from_install_to_uninstall(run, plane):
    sets = "/apis/grove.io/v1alpha1/namespaces/default/podcliquesets"
    held = pod_clique_set(clique("worker"), metadata={"finalizers": ["grove.io/podcliqueset.grove.io"]})
    created = plane.request("POST", sets, held)
    plane.kubectl("delete", "crd", "podgangs.scheduler.grove.io")

    shown = run("install", "--dry-run", "--set", "replicaCount=3")
    assert shown.code == 0, shown
    assert "replicas: 3" in shown.out
    assert "podgangs.scheduler.grove.io is not installed" in shown.err
    refused = run("install", "--set", "replicaCount=many")
    assert refused.code == 1
    assert "replicaCount" in refused.err
    for tag in ("v0.1.0-alpha.9", "v0.2.0-beta1"):
        assert "still name the Go operator's" in run("install", "--set", f"image.tag={tag}").err
    assert "podgangs" not in plane.kubectl("get", "crd").stdout

    values = "image: {repository: mirror.example/operator, tag: pinned}\nresources: {limits: null}"
    installed = run("install", "-f", "-", "--no-wait", stdin=values)
    assert installed.code == 0, installed
    assert plane.sandbox.state.load().url("apiserver") in installed.err
    assert "podgangs" in plane.kubectl("get", "crd").stdout
    eventually(lambda: deployment(plane, "grove-system")["status"].get("readyReplicas") == 1)
    assert "use `grove upgrade`" in run("install", "-n", "other").err

    upgraded = run("upgrade", "--set", "replicaCount=2", "--no-wait")
    assert upgraded.code == 0, upgraded
    spec = deployment(plane, "grove-system")["spec"]
    operator = spec["template"]["spec"]["containers"][0]
    assert (spec["replicas"], operator["image"]) == (2, "mirror.example/operator:pinned")
    assert "limits" not in operator["resources"]

    # Without the Service, the API server gives up before it dials an address that is nobody's here.
    plane.kubectl("delete", "service", "grove-operator", "-n", "grove-system")
    seen = run("doctor")
    assert seen.code == 1
    for line in ("leader +nobody holds", "webhooks +no PodCliqueSet", "certificates +there is no CA"):
        assert re.search(f"failed +{line}", seen.out), seen.out

    assert run("uninstall", "--dry-run").code == 0
    assert deployment(plane, "grove-system")
    removed = run("uninstall", "--no-wait")
    assert removed.code == 0, removed
    assert "grove.io/podcliqueset.grove.io stays on 1 PodCliqueSet: default/app" in removed.out
    assert plane.request("GET", f"{sets}/app") == created
    assert "grove" not in plane.kubectl("get", "deployments,validatingwebhookconfigurations", "-A").stdout
    assert "has no release of Grove" in run("upgrade").err


def test_an_upgrade_from_the_go_chart_keeps_its_values_but_not_its_images(run, plane, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{binaries.helm(3).parent}{os.pathsep}{os.environ['PATH']}")
    chart, values = tmp_path / "go", tmp_path / "values.json"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: grove-charts, version: v0.1.0-alpha.9}")
    (chart / "templates/all.yaml").write_text(GO_TEMPLATES)
    values.write_text(json.dumps(GO_VALUES))
    helm(plane, "install", "theirs", chart, "-n", "ops", "--create-namespace", "-f", values)
    eventually(lambda: deployment(plane, "ops")["status"].get("readyReplicas", 0))
    field = "/spec/versions/{}/schema/openAPIV3Schema/properties/spec/properties/revisionHistoryLimit"
    older = [{"op": "remove", "path": field.format(index)} for index in (0, 1)]
    plane.request("PATCH", f"{CRDS}/podcliquesets.grove.io", older, "application/json-patch+json")
    # As v0.2 has it. No Service has this name, so the API server dials nothing.
    target = {"service": {"name": "gone", "namespace": "ops", "path": "/convert"}}
    conversion = {
        "strategy": "Webhook",
        "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": target},
    }
    leases = "/apis/coordination.k8s.io/v1/namespaces/ops/leases"
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    lease = {"holderIdentity": "go-0", "leaseDurationSeconds": 600, "renewTime": now}
    plane.request("POST", leases, {"metadata": {"name": "held-by-go"}, "spec": lease})

    seen = run("doctor").out
    for line in ("ok +operator .*the Go operator", "warning +CRDs", "ok +leader +go-0"):
        assert re.search(line, seen), seen
    plane.request("PATCH", f"{leases}/held-by-go", {"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}})
    assert "go-0 has not renewed" in run("doctor").out

    later = ("validatingwebhookconfiguration", "podclique-validating-webhook")
    collection = f"/apis/admissionregistration.k8s.io/v1/{later[0]}s"
    plane.request("POST", collection, {"metadata": {"name": later[1]}})
    preview = run("doctor", "--takeover")
    assert preview.code == 0, preview
    assert "lacks the field spec.revisionHistoryLimit" in preview.out
    assert re.search(f"warning +leftovers +Helm would not delete .* {later[1]}", preview.out), preview.out
    assert re.search("ok +leftovers +Helm would delete .* podcliquescalinggroup-", preview.out)
    assert later[1] not in run("doctor").out

    plane.request("PATCH", f"{CRDS}/podcliquesets.grove.io", {"spec": {"conversion": conversion}})
    monkeypatch.setenv("HELM_KUBECONTEXT", "another")
    refused = run("upgrade", "-f", values)
    assert refused.code == 1
    assert "still name the Go operator's go.example/grove-operator:v0.1.0-alpha.9" in refused.err

    upgraded = run("upgrade", "--set", "image.repository=mirror.example/operator", "--no-wait")
    assert upgraded.code == 0, upgraded
    assert "dropping v0.1.0-alpha.9" in upgraded.err
    assert "dropping go.example/grove-operator" not in upgraded.err
    assert "go.example" not in json.dumps(deployment(plane, "ops")["spec"])
    assert "podcliquesets.grove.io has every field" in run("doctor", "--takeover").out
    assert (
        json.loads(helm(plane, "get", "values", "theirs", "-n", "ops", "-o", "json"))
        == {
            "image": {"repository": "mirror.example/operator"},
            "deployment": {"env": [{"name": "TZ", "value": "UTC"}]},
            "config": {"logLevel": "debug"},
        }
        | VALUES_OF_0_2
    )

    # Helm has removed its own. The other is reported until somebody does.
    assert "podcliquescalinggroup-validating" not in plane.kubectl("get", later[0]).stdout
    remedy = f"kubectl delete {' '.join(later)}"
    assert remedy in upgraded.err
    plane.kubectl("delete", "service", "grove-operator", "-n", "ops")
    for seen in (run("doctor").out, run("doctor", "--takeover").out):
        assert re.search(f"failed +(webhooks|leftovers) +Grove 0.2's .* {later[1]}", seen), seen
        assert remedy in seen
    plane.kubectl("delete", *later)
    assert run("uninstall", "--no-wait").code == 0


@pytest.fixture
def firewall(tmp_path, monkeypatch):
    """A socket that takes connections and never answers. The chart's Service leads to its port on loopback."""
    chart = shutil.copytree(helm_module.chart(), tmp_path / "chart")
    for name, old, new in (
        ("service.yaml", "type: {{ .Values.service.type }}", "type: ExternalName\n  externalName: 127.0.0.1"),
        ("_webhook.tpl", "default 10", "default 2"),
    ):
        text = (chart / "templates" / name).read_text()
        assert old in text
        (chart / "templates" / name).write_text(text.replace(old, new))
    monkeypatch.setattr(helm_module, "chart", lambda: chart)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield silent


def test_a_webhook_that_the_control_plane_cannot_reach(run, plane, firewall, tmp_path, monkeypatch):
    port = firewall.getsockname()[1]
    monkeypatch.setenv("PATH", f"{binaries.helm(3).parent}{os.pathsep}{os.environ['PATH']}")
    try:
        with monkeypatch.context() as impatient:
            impatient.setattr(install, "_SETTLE_SECONDS", 0)
            blocked = run("install", "-n", "walled", "--set", f"config.server.webhooks.port={port}")
            seen = run("doctor")
            on_host = run("upgrade", "--set", "hostNetwork=true")
        assert (blocked.code, seen.code, on_host.code) == (1, 1, 1), (blocked, seen, on_host)
        for said in (blocked.err, seen.out):
            assert "the control plane cannot reach it" in said
            assert f"TCP port {port} of the operator's pod" in said
            assert "`grove upgrade --set config.server.webhooks.port=10250`" in said
            assert "`grove upgrade --set hostNetwork=true`" in said
        assert f"TCP port {port} of the nodes" in on_host.err
        assert "hostNetwork=true" not in on_host.err

        firewall.close()
        monkeypatch.setattr(install, "_SETTLE_SECONDS", 120)
        with running_webhook(plane, tmp_path, "walled", port):
            reached = run("upgrade")
        assert reached.code == 0, reached
        assert "is ready in namespace walled" in reached.out
        assert "reaches the webhook" not in reached.err

        stuck = run("upgrade", "--set", "nodeSelector.pool=none", "--timeout=3s")
        assert stuck.code == 1
        assert "is not ready" in stuck.err
        assert "cannot reach it" not in stuck.err
    finally:
        run("uninstall", "--no-wait")


@pytest.mark.parametrize("command", ["install", "upgrade", "uninstall"])
def test_the_sandbox_is_refused(run, plane, monkeypatch, command):
    monkeypatch.setenv("GROVE_SANDBOX_DIR", str(plane.sandbox.state.folder))
    refused = run(command)
    assert refused.code == 1
    assert "is the sandbox, which has no real nodes" in refused.err


def test_another_version_keeps_a_mirror_but_not_its_tags():
    waiter = WAITER | {"value": "mirror.example:5000/initc"}
    values = {
        "image": {"repository": "mirror.example/operator", "tag": "v0"},
        "deployment": {"env": [waiter]},
    }
    kept, dropped = without_images(values, repositories=False)
    assert kept == values | {"image": {"repository": "mirror.example/operator"}}
    assert dropped == {"image.tag": "v0"}
