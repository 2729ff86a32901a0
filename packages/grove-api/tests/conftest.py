import pytest

import grove_api


@pytest.fixture
def manifest():
    """A small set that the schema takes without the webhook's help."""
    pod_spec = {"containers": [{"name": "main", "image": "engine:1"}]}
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": "llm"},
        "spec": {
            "replicas": 1,
            "template": {
                "cliques": [{"name": "worker", "spec": {"roleName": "w", "replicas": 2, "podSpec": pod_spec}}]
            },
        },
    }


@pytest.fixture
def space(control_plane):
    """A fresh namespace on the control plane that has no operator."""
    with control_plane.namespace() as name:
        yield name


@pytest.fixture
def client(control_plane):
    with grove_api.GroveClient(control_plane.kubeconfig) as connected:
        yield connected
