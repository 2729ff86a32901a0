import json
import subprocess
import sys
from pathlib import Path

import pytest

from grove_api import InvalidError
from grove_api.crds import custom_resource_definitions

ROOT = Path(__file__).parents[3]
KUBERNETES_OWN = {"podSpec", "metrics", "behavior", "templateSpec", "metadata"}


def test_generated_files_are_current():
    done = subprocess.run(
        [sys.executable, ROOT / "tools/generate.py", "--check"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_both_versions_have_one_schema_and_the_older_is_stored():
    for crd in custom_resource_definitions():
        alpha, beta = crd["spec"]["versions"]
        assert (alpha["name"], alpha["storage"]) == ("v1alpha1", True)
        assert beta == alpha | {"name": "v1beta1", "storage": False}


def test_callers_may_change_what_they_get():
    first = custom_resource_definitions()
    before = json.dumps(first)
    first[0]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["required"].clear()
    assert json.dumps(custom_resource_definitions()) == before


def test_every_field_of_our_own_is_described():
    def undescribed(schema, path):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            if name != "metadata" and not field.get("description"):
                yield f"{path}.{name}"
            if name not in KUBERNETES_OWN and not f"{path}.{name}".endswith("volumeClaimTemplates.spec"):
                yield from undescribed(field, f"{path}.{name}")

    for crd in custom_resource_definitions():
        assert list(undescribed(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "")) == []


def test_the_charts_crds_fit_client_side_apply(control_plane):
    done = control_plane.kubectl("apply", "--dry-run=server", "-o=json", "-f", ROOT / "charts/grove/crds")
    applied = json.loads(done.stdout)["items"]
    assert len(applied) == 6
    for crd in applied:
        assert "kubectl.kubernetes.io/last-applied-configuration" in crd["metadata"]["annotations"]


def test_kubectl_explains_lists_and_scales(control_plane, space, manifest):
    control_plane.kubectl("-n", space, "apply", "-f-", input=json.dumps(manifest))
    control_plane.kubectl("-n", space, "scale", "pcs/llm", "--replicas=3")
    header, row = control_plane.kubectl("-n", space, "get", "pcs", "-o=wide").stdout.splitlines()
    assert header.split()[-2:] == ["UPDATE", "AGE"]
    assert row.split()[:2] == ["llm", "3"]
    assert "placed together" in control_plane.kubectl("explain", "pclq.spec.minAvailable").stdout


def test_only_the_established_defaults_reach_a_pod_spec(client, space, manifest):
    spec = manifest["spec"]["template"]["cliques"][0]["spec"]
    spec["podSpec"]["containers"][0] |= {"ports": [{"containerPort": 80}], "envFrom": [{"secretRef": {}}]}
    stored = client.pod_clique_sets.create(manifest, namespace=space).spec.template.cliques[0].spec
    spec["podSpec"]["containers"][0] |= {
        "ports": [{"containerPort": 80, "protocol": "TCP"}],
        "envFrom": [{"secretRef": {"name": ""}}],
    }
    assert stored.to_manifest() == spec


def test_fields_of_older_and_newer_kubernetes_and_claim_metadata_are_kept(client, space, manifest):
    template = manifest["spec"]["template"]
    template["cliques"][0]["spec"]["podSpec"] |= {
        "workloadRef": {"name": "w", "podGroup": "g"},
        "schedulingGroup": {"podGroupName": "g"},
    }
    config = {"opaque": {"driver": "d", "parameters": {"any": ["thing"]}}}
    claim = {
        "metadata": {"labels": {"a": "b"}, "annotations": {"c": "d"}},
        "spec": {"devices": {"config": [config]}},
    }
    template["resourceClaimTemplates"] = [{"name": "t", "templateSpec": claim}]
    stored = client.pod_clique_sets.create(manifest, namespace=space).spec.template.to_manifest()
    assert stored == template | {"cliqueStartupType": "CliqueStartupTypeAnyOrder"}


def test_containers_merge_by_name(client, space, manifest):
    client.pod_clique_sets.apply(manifest, namespace=space)
    sidecar = {"name": "worker", "spec": {"podSpec": {"containers": [{"name": "sidecar"}]}}}
    manifest["spec"] = {"template": {"cliques": [sidecar]}}
    merged = client.pod_clique_sets.apply(manifest, namespace=space, field_manager="mesh")
    containers = merged.spec.template.cliques[0].spec.pod_spec["containers"]
    assert [container["name"] for container in containers] == ["main", "sidecar"]


@pytest.mark.parametrize(
    ("constraint", "complaint"),
    [
        (
            {"topologyName": "t"},
            r"topologyConstraint\.pack: Required value: topologyConstraint must specify pack or deprecated packDomain",
        ),
        ({"pack": {}}, "pack must specify at least one of required or preferred"),
        ({"pack": {"required": "Rack"}}, r"pack\.required: Invalid value"),
        (
            {"packDomain": "rack", "pack": {"required": "rack"}},
            "must not set both pack.required and deprecated packDomain",
        ),
    ],
)
def test_malformed_constraints_are_refused(client, space, manifest, constraint, complaint):
    manifest["spec"]["template"]["topologyConstraint"] = constraint
    with pytest.raises(InvalidError, match=complaint):
        client.pod_clique_sets.create(manifest, namespace=space)


@pytest.mark.parametrize("level", ["set", "cliques", "podCliqueScalingGroups"])
def test_pack_domain_is_refused_only_in_new_sets(client, space, manifest, level):
    template = manifest["spec"]["template"]
    template["podCliqueScalingGroups"] = [{"name": "g", "cliqueNames": ["worker"]}]
    client.pod_clique_sets.apply(manifest, namespace=space)
    (template if level == "set" else template[level][0])["topologyConstraint"] = {"packDomain": "rack"}
    assert client.pod_clique_sets.apply(manifest, namespace=space).metadata.generation == 2
    manifest["metadata"]["name"] = "new"
    with pytest.raises(
        InvalidError, match="Forbidden: packDomain is deprecated and cannot be used on new workloads"
    ):
        client.pod_clique_sets.apply(manifest, namespace=space)
