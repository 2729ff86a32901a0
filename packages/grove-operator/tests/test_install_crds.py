"""The installer, and an operator that meets old CRDs. These change the CRDs, so they share no cluster."""

import json
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from grove_api import GroveClient, kinds
from grove_api.crd_installer import _rank
from grove_api.crds import VERSION_ANNOTATION, custom_resource_definitions, why_outdated
from grove_scheduler_api.crds import all_crds
from harness.cluster import running
from harness.waiting import eventually
from harness.workloads import Workloads, clique, pod_clique_set

pytestmark = pytest.mark.slow

SETS = kinds.CRD.path(name="podcliquesets.grove.io")
CLIQUES = kinds.CRD.path(name="podcliques.grove.io")
JSON_PATCH = "application/json-patch+json"


@pytest.fixture(scope="module")
def plane():
    with running(grove=True, nodes=1) as plane:
        yield plane


def install(plane):
    command = Path(sys.executable).with_name("grove-install-crds")
    environment = {**os.environ, "KUBECONFIG": str(plane.kubeconfig)}
    return subprocess.run([command], env=environment, capture_output=True, text=True, check=False)


def problems(plane):
    found = (
        why_outdated(crd, plane.request("GET", kinds.CRD.path(name=crd["metadata"]["name"])))
        for crd in all_crds()
    )
    return list(filter(None, found))


def make_old(plane):
    field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/failingSince"
    plane.request("PATCH", CLIQUES, [{"op": "remove", "path": field}], JSON_PATCH)


def test_on_old_crds_the_operator_writes_nothing_until_the_installer_has_run(plane):
    plane.stop("operator")
    make_old(plane)
    assert problems(plane) == ["the CRD podcliques.grove.io lacks the field status.failingSince"]
    user = Workloads(plane, "default")
    user.create("pcs", pod_clique_set(clique("a")))
    plane.start("operator")
    eventually(lambda: "status.failingSince; run grove-install-crds" in plane.log("operator"))
    assert "finalizers" not in user.get("pcs", "app")["metadata"]

    assert install(plane).returncode == 0
    user.settled()


def test_crds_as_grove_0_2_leaves_them_are_taken_over_with_objects_of_both_versions(plane):
    def create(version, name):
        collection = f"/apis/grove.io/{version}/namespaces/default"
        manifest = pod_clique_set(clique("a"), metadata={"name": name})
        manifest["spec"] |= {"replicas": 0, "updateStrategy": {"type": "Coherent"}}
        entry = {"epoch": "1", "podCliqueSetGenerationHash": "h", "role": "Anchor", "anchorIndex": 0}
        gangs = {"podCliqueSetReplicaIndex": 0, "entries": [entry | {"pcsgReplicaIndices": {"g": [0, 2]}}]}
        for plural, body in (
            ("podcliquesets", manifest),
            ("podgangmaps", {"kind": "PodGangMap", "metadata": {"name": name}, "spec": gangs}),
        ):
            made = plane.request(
                "POST", f"{collection}/{plural}", body | {"apiVersion": f"grove.io/{version}"}
            )
            specs[plural, name] = made["spec"]

    def stored_as(kind):
        listed = plane.request("GET", "/apis/grove.io/v1beta1")["resources"]
        return next(each["storageVersionHash"] for each in listed if each["kind"] == kind)

    def read(version, plural):
        # kubectl waits out the 429 that lists get while the API server refills its cache.
        path = f"/apis/grove.io/{version}/namespaces/default/{plural}"
        items = json.loads(plane.kubectl("get", "--raw", path).stdout)["items"]
        return {(plural, each["metadata"]["name"]): each["spec"] for each in items}

    plane.stop("operator")
    specs = {}
    create("v1alpha1", "older")
    for crd in custom_resource_definitions():
        kind = crd["spec"]["names"]["kind"]
        before = stored_as(kind)
        del crd["metadata"]["annotations"]
        for version in crd["spec"]["versions"]:
            version["storage"] = version["name"] == "v1beta1"
        plane.kubectl("apply", "--server-side", "--force-conflicts", "-f-", input=json.dumps(crd))
        eventually(lambda kind=kind, before=before: stored_as(kind) != before)
    create("v1beta1", "newer")
    # No Service has this name, so the API server dials nothing.
    target = {"service": {"name": "gone", "namespace": "default", "path": "/convert"}}
    conversion = {
        "strategy": "Webhook",
        "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": target},
    }
    plane.request("PATCH", SETS + "?fieldManager=another", {"spec": {"conversion": conversion}})
    assert plane.request("GET", SETS)["status"]["storedVersions"] == ["v1alpha1", "v1beta1"]
    assert "conversion webhook" in problems(plane)[0]
    # Each is unreadable at the version that it is not stored at.
    for version, name in (("v1alpha1", "newer"), ("v1beta1", "older")):
        get = ("get", f"podcliquesets.{version}.grove.io", name, "--namespace=default")
        eventually(lambda get=get: "conversion webhook" in plane.kubectl(*get, check=False).stderr)

    done = install(plane)
    assert (done.returncode, problems(plane)) == (0, []), done.stderr
    eventually(lambda: plane.kubectl(*get, check=False).returncode == 0)
    for version in ("v1alpha1", "v1beta1"):
        found = read(version, "podcliquesets") | read(version, "podgangmaps")
        assert {key: found[key] for key in specs} == specs
    with GroveClient(plane.kubeconfig) as client:
        for name in ("older", "newer"):
            client.pod_clique_sets.patch(name, {"spec": {"revisionHistoryLimit": 1}}, namespace="default")
            assert client.pod_gang_maps.get(name, namespace="default").spec.entries[0].anchor_index == 0


def test_nothing_is_changed_if_one_crd_is_newer(plane):
    make_old(plane)
    plane.request("PATCH", SETS, {"metadata": {"annotations": {VERSION_ANNOTATION: "0.10.0"}}})
    done = install(plane)
    assert done.returncode == 1
    assert "podcliquesets.grove.io is from Grove 0.10.0" in done.stderr
    assert len(problems(plane)) == 1

    plane.request("PATCH", SETS, {"metadata": {"annotations": {VERSION_ANNOTATION: None}}})
    plane.request("DELETE", kinds.CRD.path(name="clustertopologybindings.grove.io"))
    eventually(lambda: "clustertopologybindings" not in plane.kubectl("get", "crd").stdout)
    assert (install(plane).returncode, problems(plane)) == (0, [])


def test_pre_releases_come_before_their_release():
    versions = ["", "0.1.0", "0.2.0.dev1", "0.2.0a1", "0.2.0rc2", "0.2.0rc10", "0.2.0", "0.10.0"]
    assert all(_rank(older) < _rank(newer) for older, newer in pairwise(versions))
    assert _rank("0.2.0+build5") == _rank("0.2.0")
