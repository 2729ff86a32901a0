import inspect

import pytest
from kubernetes.client import V1Container, V1PodSpec
from kubernetes.config import new_client_from_config

from grove_api import (
    AsyncGroveClient,
    AsyncResourceClient,
    ClusterTopologyBinding,
    ConflictError,
    ForbiddenError,
    GroveClient,
    InvalidError,
    NotFoundError,
    PodCliqueSet,
    PodCliqueSpec,
    Resource,
    ResourceClient,
    ResourceType,
    UnreadableError,
)


@pytest.fixture
def client(connect, control_plane):
    return connect(control_plane.kubeconfig)


def test_an_objects_life(client, space, manifest):
    sets = client.pod_clique_sets
    created = sets.create(PodCliqueSet.from_manifest(manifest), namespace=space)
    assert sets.get("llm", namespace=space) == created
    with pytest.raises(ConflictError) as raised:
        sets.create(manifest, namespace=space)
    assert (raised.value.code, raised.value.reason) == (409, "AlreadyExists")

    sets.scale("llm", 0, namespace=space)
    patched = sets.patch("llm", {"metadata": {"labels": {"a": "b"}}}, namespace=space)
    assert (patched.spec.replicas, patched.metadata.labels) == (0, {"a": "b"})

    sets.delete("llm", namespace=space)
    with pytest.raises(NotFoundError, match='"llm" not found'):
        sets.get("llm", namespace=space)


def test_cliques_and_groups_scale(client, space, manifest):
    specs = {
        client.pod_cliques: manifest["spec"]["template"]["cliques"][0]["spec"],
        client.pod_clique_scaling_groups: {"cliqueNames": ["worker"]},
    }
    for resource, spec in specs.items():
        resource.create({"metadata": {"name": "a", "namespace": space}, "spec": spec})
        resource.scale("a", 7, namespace=space)
        assert resource.get("a", namespace=space).spec.replicas == 7


def test_lists_are_paged_and_filtered(client, space, manifest):
    sets = client.pod_clique_sets
    for name in "abcde":
        manifest["metadata"] = {"name": name, "labels": {} if name == "c" else {"from": space}}
        sets.create(manifest, namespace=space)

    def names(**options):
        return "".join(found.metadata.name for found in sets.list(page_size=2, **options))

    assert names(namespace=space) == "abcde"
    assert names(all_namespaces=True, label_selector=f"from in ({space})") == "abde"
    assert names(label_selector=f"from={space}") == ""


def test_apply_uses_the_manifests_version_and_respects_other_managers(client, space, manifest):
    sets = client.pod_clique_sets
    manifest["apiVersion"] = "grove.io/v1beta1"
    assert sets.apply(manifest, namespace=space).api_version == "grove.io/v1beta1"
    manifest["spec"]["replicas"] = 2
    with pytest.raises(ConflictError, match=r"\.spec\.replicas"):
        sets.apply(manifest, namespace=space, field_manager="other")
    assert sets.apply(manifest, namespace=space, field_manager="other", force=True).spec.replicas == 2


def test_what_was_read_can_be_applied_until_it_is_stale(client, space, manifest):
    read = client.pod_clique_sets.apply(manifest, namespace=space)
    read.spec.replicas = 2
    assert client.pod_clique_sets.apply(read).spec.replicas == 2
    with pytest.raises(ConflictError, match="has been modified"):
        client.pod_clique_sets.apply(read)


@pytest.mark.parametrize("verb", ["create", "apply"])
def test_a_typo_in_a_pod_spec_is_refused_by_path(client, space, manifest, verb):
    manifest["spec"]["template"]["cliques"][0]["spec"]["podSpec"]["containers"][0]["imagee"] = "x"
    with pytest.raises(InvalidError, match=r"podSpec\.containers\[.*\]\.imagee"):
        getattr(client.pod_clique_sets, verb)(manifest, namespace=space)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"kind": "PodClique"}, "expected a PodCliqueSet"),
        ({"apiVersion": "grove.io/v1"}, "not a 'PodCliqueSet' of 'grove.io/v1'"),
        ({"metadata": None}, "name is missing"),
        ({"metadata": "llm"}, "must be a mapping"),
        ({"metadata": {"name": "a", "namespace": "other"}}, "names the namespace 'other'"),
        ({"spec": {"replicas": float("nan")}}, "cannot be written as JSON"),
        ({"spec": {1, 2}}, "holds a set"),
    ],
)
def test_a_manifest_that_cannot_be_sent_says_why(client, manifest, change, complaint):
    with pytest.raises(InvalidError, match=complaint):
        client.pod_clique_sets.apply(manifest | change, namespace="default")


def test_a_bad_name_never_addresses_the_collection(client, space, manifest):
    client.pod_clique_sets.create(manifest, namespace=space)
    for name in ("", ".", "llm/.."):
        with pytest.raises(InvalidError, match="name"):
            client.pod_clique_sets.delete(name, namespace=space)
    assert len(client.pod_clique_sets.list(namespace=space)) == 1


def test_a_path_must_be_absolute(client):
    with pytest.raises(InvalidError, match="must start with /"):
        client.request("GET", "version")


def test_cluster_wide_kinds_ignore_namespaces(client, space):
    bindings = client.cluster_topology_bindings
    levels = [{"domain": "rack", "key": "example.com/rack"}]
    binding = ClusterTopologyBinding.from_manifest({"metadata": {"name": space}, "spec": {"levels": levels}})
    stored = bindings.apply(binding, namespace=space)
    assert stored in bindings.list()
    with pytest.raises(InvalidError, match="no replicas"):
        bindings.scale(space, 1)
    bindings.delete(space)


def test_any_kind_can_be_modelled(client, space):
    class ServiceAccount(Resource):
        resource_type = ResourceType(
            kind="ServiceAccount", plural="serviceaccounts", group="", versions=("v1",)
        )

    assert [each.metadata.name for each in client.resource(ServiceAccount).list(namespace=space)] == [
        "default"
    ]


def test_a_kind_that_is_not_installed_points_to_the_crds(client):
    with pytest.raises(NotFoundError, match="CRDs are installed"):
        client.request("GET", "/apis/absent.grove.io/v1/things")


def test_what_cannot_be_read_is_named(client, space, manifest):
    manifest["spec"]["template"]["terminationDelay"] = "1d"
    with pytest.raises(UnreadableError, match=r"'llm': spec\.template\.terminationDelay: '1d' is not"):
        client.pod_clique_sets.create(manifest, namespace=space)
    with pytest.raises(UnreadableError, match="JSON"):
        client.request("GET", "/healthz")


def test_warnings_are_passed_on(connect, control_plane, space):
    warnings = []
    client = connect(control_plane.kubeconfig, on_warning=warnings.append)
    body = {"metadata": {"name": "a"}, "one": 1, "two": 2}
    client.request("POST", f"/api/v1/namespaces/{space}/configmaps", body=body)
    assert warnings == ['unknown field "one"', 'unknown field "two"']


def test_an_existing_api_client_is_used_with_its_headers(connect, control_plane):
    api_client = new_client_from_config(str(control_plane.kubeconfig))
    api_client.set_default_header("Impersonate-User", "nobody")
    with pytest.raises(ForbiddenError, match="nobody"):
        connect(api_client=api_client).pod_clique_sets.list()
    with pytest.raises(ValueError, match="leave out"):
        connect(context="other", api_client=api_client)


def test_the_clients_have_the_same_methods():
    def methods(cls):
        public = {name: f for name, f in vars(cls).items() if name == "__init__" or not name.startswith("_")}
        return {
            name: [(p.name, p.kind, p.default) for p in inspect.signature(f).parameters.values()]
            for name, f in public.items()
        }

    assert methods(AsyncGroveClient) == methods(GroveClient)
    assert methods(AsyncResourceClient) == methods(ResourceClient)


def test_official_models_stand_for_json(client, space, manifest):
    container = V1Container(name="main", image="engine:1", image_pull_policy="Never")
    official = V1PodSpec(containers=[container], host_ipc=True)
    plain = {
        "containers": [{"name": "main", "image": "engine:1", "imagePullPolicy": "Never"}],
        "hostIPC": True,
    }
    spec = PodCliqueSpec(role_name="w", replicas=1, pod_spec=official)
    assert spec.pod_spec == plain
    spec.pod_spec = official
    assert spec.pod_spec == plain
    spec.pod_spec = {"containers": [container], "hostIPC": True}
    assert spec.to_manifest()["podSpec"] == plain

    manifest["spec"]["template"]["cliques"][0]["spec"]["podSpec"] = official
    assert (
        client.pod_clique_sets.create(manifest, namespace=space).spec.template.cliques[0].spec.pod_spec
        == plain
    )
