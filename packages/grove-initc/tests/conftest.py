"""A gang on the real control plane, whose pods no scheduler or kubelet touches."""

import pytest

from grove_initc import Cluster
from harness.waiting import eventually


class Gang:
    name = "llm-0"

    def __init__(self, plane, namespace):
        self.namespace = namespace
        self._plane = plane
        self._pods = f"/api/v1/namespaces/{namespace}/pods"
        accounts = f"/api/v1/namespaces/{namespace}/serviceaccounts"
        self.token = plane.request("POST", f"{accounts}/default/token", {"spec": {}})["status"]["token"]
        self.cluster = Cluster(
            server=plane.sandbox.api().url,
            ca_file=plane.sandbox.credentials.authority,
            token=lambda: self.token,
        )

    def grant(self):
        """Let the token read pods, and nothing else."""
        rbac = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{self.namespace}"
        metadata = {"metadata": {"name": "waiter"}}
        rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}
        binding = {
            "roleRef": {"kind": "Role", "name": "waiter"},
            "subjects": [{"kind": "ServiceAccount", "name": "default"}],
        }
        self._plane.request("POST", f"{rbac}/roles", metadata | {"rules": [rule]})
        self._plane.request("POST", f"{rbac}/rolebindings", metadata | binding)

        question = {
            "user": f"system:serviceaccount:{self.namespace}:default",
            "resourceAttributes": {"namespace": self.namespace, "verb": "watch", "resource": "pods"},
        }
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: self._plane.request("POST", reviews, {"spec": question})["status"]["allowed"])

    def add(self, pod, clique, *, ready=True, gang=name, env=(), **metadata):
        labels = {"grove.io/podgang": gang, "grove.io/podclique": clique}
        spec = {
            "schedulerName": "nobody",
            "containers": [{"name": "main", "image": "engine:1", "env": list(env)}],
        }
        manifest = {"metadata": {"name": pod, "labels": labels, **metadata}, "spec": spec}
        self._plane.request("POST", self._pods, manifest)
        if ready:
            self.set_ready(pod, True)

    def set_ready(self, pod, ready):
        status = {"conditions": [{"type": "Ready", "status": str(ready)}]}
        self._plane.request("PATCH", f"{self._pods}/{pod}/status", {"status": status})

    def delete(self, pod):
        self._plane.request("DELETE", f"{self._pods}/{pod}")

    def release(self, pod):
        self._plane.request("PATCH", f"{self._pods}/{pod}", {"metadata": {"finalizers": None}})


@pytest.fixture
def forbidden_gang(control_plane):
    with control_plane.namespace() as namespace:
        yield Gang(control_plane, namespace)


@pytest.fixture
def gang(forbidden_gang):
    forbidden_gang.grant()
    return forbidden_gang
