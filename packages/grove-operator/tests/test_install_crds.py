"""The installer, and an operator that meets old CRDs. These change the CRDs, so they share no cluster."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from grove_api.crds import VERSION_ANNOTATION
from grove_operator.crds import CRD, all_crds, why_outdated
from grove_operator.install_crds import _rank
from harness.cluster import running
from harness.waiting import eventually
from harness.workloads import Workloads, clique, pod_clique_set

SETS = CRD.path(name="podcliquesets.grove.io")
CLIQUES = CRD.path(name="podcliques.grove.io")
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
        why_outdated(crd, plane.request("GET", CRD.path(name=crd["metadata"]["name"]))) for crd in all_crds()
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


def test_a_conversion_webhook_that_another_installer_set_is_taken_off(plane):
    target = {"service": {"name": "grove-operator", "namespace": "default", "path": "/convert"}}
    conversion = {
        "strategy": "Webhook",
        "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": target},
    }
    plane.request("PATCH", SETS + "?fieldManager=another", {"spec": {"conversion": conversion}})
    assert "conversion webhook" in problems(plane)[0]
    done = install(plane)
    assert (done.returncode, problems(plane)) == (0, []), done.stderr


def test_nothing_is_changed_if_one_crd_is_newer(plane):
    make_old(plane)
    plane.request("PATCH", SETS, {"metadata": {"annotations": {VERSION_ANNOTATION: "0.10.0"}}})
    done = install(plane)
    assert done.returncode == 1
    assert "podcliquesets.grove.io is from Grove 0.10.0" in done.stderr
    assert len(problems(plane)) == 1

    plane.request("PATCH", SETS, {"metadata": {"annotations": {VERSION_ANNOTATION: None}}})
    plane.request("DELETE", CRD.path(name="clustertopologybindings.grove.io"))
    eventually(lambda: "clustertopologybindings" not in plane.kubectl("get", "crd").stdout)
    assert (install(plane).returncode, problems(plane)) == (0, [])


def test_pre_releases_come_before_their_release():
    versions = ["", "0.1.0", "0.2.0a1", "0.2.0rc2", "0.2.0rc10", "0.2.0", "0.10.0"]
    assert all(_rank(older) < _rank(newer) for older, newer in pairwise(versions))
