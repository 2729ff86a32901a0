"""The chart as a whole: under both Helms, against its schema, and before an API server."""

import json
from importlib.metadata import version

import pytest
import yaml


def test_it_lints(helm, everything):
    helm.run("lint", "--strict", helm.chart, values=everything)


def test_every_run_of_either_helm_renders_the_same(helms, everything):
    assert helms(3).text(everything) == helms(3).text(everything)
    # They differ in the order of kinds.
    three, four = (sorted(map(json.dumps, helms(major).render(everything))) for major in (3, 4))
    assert three == four


def test_nothing_depends_on_the_cluster_or_a_hook(helms):
    for template in (helms(4).chart / "templates").iterdir():
        for word in ("lookup", "helm.sh/hook", ".Capabilities", ".Release.Is", ".Release.Revision"):
            assert word not in template.read_text(), template.name


def test_it_has_the_version_of_the_packages(helms, defaults):
    chart = yaml.safe_load((helms(4).chart / "Chart.yaml").read_text())
    ours = version("grove-operator")
    assert (chart["name"], chart["version"], chart["appVersion"]) == ("grove-charts", ours, f"v{ours}")
    assert {each["image"].partition(":")[2] for each in defaults.containers.values()} == {f"v{ours}"}


@pytest.mark.parametrize(
    "setting",
    [
        "image.repository=",
        "image.tag=v0.1.0-alpha.13",
        "image.tag=v0.2.0-beta1",
        "service.name=",
        "replicaCount=two",
        "config.logLevel=warn",
        "config.server.webhooks.port=70000",
        "config.leaderElection.leaseDuration=15",
    ],
)
def test_a_bad_value_is_refused_by_name(helms, setting):
    done = helms(3).run("template", helms(3).chart, "--set", setting, check=False)
    assert done.returncode
    assert setting.partition("=")[0].rpartition(".")[2] in done.stderr


def test_reused_values_of_the_go_chart_are_refused_with_the_remedy(helm):
    lacking = "initContainer=null,podDisruptionBudget=null,aggregatedRoles=null,metrics.prometheusRule=null"
    done = helm.run("template", helm.chart, "--set", lacking, check=False)
    assert "--reset-then-reuse-values" in done.stderr


def test_reused_values_of_a_release_without_brakes_render(helm):
    done = helm.run("template", helm.chart, "--set", "config.brakes=null")
    assert "kind: OperatorConfiguration" in done.stdout
    assert "maxTerminations" not in done.stdout


def test_several_replicas_are_kept_apart_and_available(render, defaults):
    assert "affinity" not in defaults.pod
    assert not defaults.all("PodDisruptionBudget")
    rendered = render({"replicaCount": 2})
    selector = rendered.one("Deployment")["spec"]["selector"]
    [term] = rendered.pod["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]
    assert term["podAffinityTerm"]["labelSelector"] == selector
    assert rendered.one("PodDisruptionBudget")["spec"] == {"maxUnavailable": 1, "selector": selector}


def test_only_the_webhook_decides_readiness(defaults):
    assert [name for name, each in defaults.containers.items() if "readinessProbe" in each] == [
        "grove-webhook"
    ]


def test_the_api_server_accepts_it_under_the_restricted_level(control_plane, render, everything):
    with control_plane.namespace() as namespace:
        control_plane.kubectl(
            "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted"
        )
        rendered = render(everything, namespace)
        objects = [each for each in rendered if not each["apiVersion"].startswith("monitoring.coreos.com/")]
        # A dry run creates neither the account nor the class that the pod names.
        spec = rendered.pod | {"serviceAccountName": "default", "priorityClassName": ""}
        metadata = {"name": "operator", "namespace": namespace}
        objects.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        done = control_plane.kubectl(
            *("apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict"),
            "--filename=-",
            input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}),
        )
    # The one warning is about the empty Secret.
    assert [line for line in done.stderr.splitlines() if "PEM data" not in line] == []
