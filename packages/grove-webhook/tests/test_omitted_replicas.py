"""Which requests without `spec.replicas` keep the count, and which mean 0."""

import pytest

from grove_webhook._omitted_replicas import settle_omitted_replicas
from grove_webhook._review import Request

FILE = {"metadata": {"name": "app", "resourceVersion": "7"}, "spec": {}}
READ_BACK = {"metadata": FILE["metadata"] | {"uid": "1"}, "spec": {}, "status": {"replicas": 2}}
CASES = {
    "a script replaces the set with a file": ("", FILE, None),
    "Terraform": ("Terraform", READ_BACK, None),
    "Pulumi": ("pulumi-kubernetes-1a2b", READ_BACK, None),
    "Flux": ("kustomize-controller", READ_BACK, None),
    "a Go client updates what it has read": ("", READ_BACK, 0),
    "a Go client with a field manager": ("controller", READ_BACK, 0),
    "a Go client builds the object anew": ("", FILE | {"status": {}}, 0),
}


@pytest.mark.parametrize(("manager", "submitted", "count"), CASES.values(), ids=CASES)
def test_only_what_may_be_a_go_client_means_zero(manager, submitted, count):
    request = Request(
        uid="1",
        kind={"version": "v1alpha1", "kind": "PodCliqueSet"},
        operation="UPDATE",
        options={"fieldManager": manager},
        object=submitted,
        oldObject=READ_BACK | {"spec": {"replicas": 2}},
    )
    manifest, _ = settle_omitted_replicas(request, submitted)
    assert manifest["spec"].get("replicas") == count
