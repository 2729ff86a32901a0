from grove_api import GroveClient
from grove_scheduler_api import PodGang, pod_gangs
from grove_scheduler_api.crds import custom_resource_definitions

PACKED = {"packConstraint": {"required": "example.com/rack"}}
SPEC = {
    "podgroups": [
        {
            "name": "llm-0-worker",
            "minReplicas": 1,
            "podReferences": [{"namespace": "default", "name": "llm-0-worker-abcde"}],
            "topologyConstraint": PACKED,
        }
    ],
    "topologyConstraintGroupConfigs": [
        {"name": "llm-0-g-0", "podGroupNames": ["llm-0-worker"], "topologyConstraint": PACKED}
    ],
}


def test_the_kind_has_one_version():
    (crd,) = custom_resource_definitions()
    assert crd["metadata"]["name"] == "podgangs.scheduler.grove.io"
    assert [version["name"] for version in crd["spec"]["versions"]] == ["v1alpha1"]


def test_a_gang_and_its_status_survive_the_api_server(control_plane):
    status = {"phase": "Running", "placementScore": 1, "lastReady": "2026-01-02T03:04:05Z"}
    with GroveClient(control_plane.kubeconfig) as client, control_plane.namespace() as space:
        gangs = pod_gangs(client)
        gangs.create(PodGang.from_manifest({"metadata": {"name": "llm-0"}, "spec": SPEC}), namespace=space)
        path = f"/apis/scheduler.grove.io/v1alpha1/namespaces/{space}/podgangs/llm-0/status"
        client.request("PATCH", path, body={"status": status})
        (gang,) = gangs.list(namespace=space)
    assert gang.spec.to_manifest() == SPEC
    assert gang.status.to_manifest() == status
