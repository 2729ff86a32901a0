"""The webhook behind a real API server."""

import base64
import json

import pytest

from harness.cluster import Refused
from harness.waiting import eventually

CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/{}webhookconfigurations"
AUTOSCALED = {"replicas": 4, "autoScalingConfig": {"maxReplicas": 8}}


def sets(namespace, version="v1alpha1"):
    return f"/apis/grove.io/{version}/namespaces/{namespace}/podcliquesets"


def clique_spec(manifest):
    return manifest["spec"]["template"]["cliques"][0]["spec"]


def with_bad_delay(manifest):
    """The schema takes any string for a duration; only the webhook refuses this one."""
    manifest["spec"]["template"]["terminationDelay"] = "1d"
    return manifest


@pytest.fixture(scope="module")
def admitted(control_plane, webhook, pod_clique_set):
    """A namespace whose sets go through the webhook. It holds an invalid set from before that, `old`."""
    with control_plane.namespace() as namespace:
        old = with_bad_delay(pod_clique_set(replicas=1))
        old["metadata"] = {"name": "old", "finalizers": ["grove.io/podcliqueset.grove.io"]}
        control_plane.request("POST", sets(namespace), old)

        routes = {"mutating": "default-podcliqueset", "validating": "validate-podcliqueset"}
        for kind, route in routes.items():
            control_plane.request(
                "POST", CONFIGURATIONS.format(kind), registration(webhook, route, namespace)
            )

        def in_force():
            dry_run = f"{sets(namespace)}?dryRun=All"
            created = control_plane.request("POST", dry_run, pod_clique_set(replicas=1))
            assert "terminationDelay" in created["spec"]["template"]
            try:
                control_plane.request("POST", dry_run, with_bad_delay(pod_clique_set(replicas=1)))
            except Refused as refused:
                return refused.status == 403
            return False

        try:
            eventually(in_force)
            yield namespace
        finally:
            for kind in routes:
                control_plane.request("DELETE", f"{CONFIGURATIONS.format(kind)}/{namespace}")


def registration(webhook, route, namespace):
    rule = {
        "apiGroups": ["grove.io"],
        "apiVersions": ["v1alpha1"],
        "operations": ["CREATE", "UPDATE"],
        "resources": ["podcliquesets"],
    }
    entry = {
        "name": f"{route}.test.grove.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "matchPolicy": "Equivalent",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [rule],
        "clientConfig": {
            "url": f"https://127.0.0.1:{webhook.port}/webhooks/{route}",
            "caBundle": base64.b64encode(webhook.certificate.read_bytes()).decode(),
        },
    }
    return {"metadata": {"name": namespace}, "webhooks": [entry]}


@pytest.mark.parametrize(("version", "minimum"), [("v1alpha1", 4), ("v1beta1", 1)])
def test_defaults_follow_the_version_of_the_request(
    control_plane, admitted, pod_clique_set, version, minimum
):
    manifest = pod_clique_set(version, **AUTOSCALED)
    spec = clique_spec(control_plane.request("POST", f"{sets(admitted, version)}?dryRun=All", manifest))
    assert (spec["minAvailable"], spec["autoScalingConfig"]["minReplicas"]) == (minimum, minimum)


@pytest.mark.parametrize("version", ["v1alpha1", "v1beta1"])
def test_an_omitted_min_available_keeps_its_stored_value(control_plane, admitted, pod_clique_set, version):
    name = f"resized-{version}"
    first = pod_clique_set(replicas=3) | {"metadata": {"name": name}}
    created = control_plane.request("POST", sets(admitted), first)

    larger = pod_clique_set(version, replicas=5) | {"metadata": created["metadata"]}
    spec = clique_spec(control_plane.request("PUT", f"{sets(admitted, version)}/{name}", larger))
    assert (spec["replicas"], spec["minAvailable"]) == (5, 3)


def test_kubectl_shows_warnings(control_plane, admitted, pod_clique_set):
    manifest = json.dumps(pod_clique_set(replicas=0))
    done = control_plane.kubectl("create", "-n", admitted, "--dry-run=server", "-f", "-", input=manifest)
    assert "Warning: spec.template.cliques[0].spec.replicas" in done.stderr


def test_a_refusal_names_the_field_and_its_value(control_plane, admitted, pod_clique_set):
    with pytest.raises(Refused, match=r'spec\.template\.terminationDelay: Invalid value: "1d": '):
        control_plane.request("POST", sets(admitted), with_bad_delay(pod_clique_set(replicas=1)))


def test_an_invalid_set_can_still_be_labelled_and_deleted(control_plane, admitted):
    path = f"{sets(admitted, 'v1beta1')}/old"
    labelled = control_plane.request("PATCH", path, {"metadata": {"labels": {"team": "a"}}})
    assert labelled["metadata"]["generation"] == 1

    control_plane.request("DELETE", path)
    control_plane.request("PATCH", path, {"metadata": {"finalizers": None}})
    with pytest.raises(Refused) as refused:
        control_plane.request("GET", path)
    assert refused.value.status == 404
