import copy
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

import grove_api
from grove_api import ObjectMeta, PodCliqueSet, PodCliqueSetSpec, PodCliqueSetTemplate, ScalingGroupTemplate


def test_a_manifest_comes_back_unchanged_with_its_unknown_fields(manifest):
    manifest["apiVersion"] = "grove.io/v1beta1"
    manifest["metadata"] |= {"creationTimestamp": "2026-01-02T03:04:05Z", "managedFields": [{"manager": "x"}]}
    manifest["spec"] |= {"replicas": 0, "future": {"nothing": None}, "update_strategy": "not ours"}
    manifest["spec"]["template"] |= {"terminationDelay": "90s", "resourceSharing": []}
    manifest["status"] = {}
    assert PodCliqueSet.from_manifest(manifest).to_manifest() == manifest


def test_defaults_can_be_read_but_are_not_written():
    group = ScalingGroupTemplate(name="g", clique_names=["a"], scale_config=None)
    assert (group.replicas, group.annotations) == (1, {})
    assert group.to_manifest() == {"name": "g", "cliqueNames": ["a"]}
    assert ScalingGroupTemplate(name="g", cliqueNames=["a"]) == group


def test_an_object_names_its_kind():
    built = PodCliqueSet(
        metadata=ObjectMeta(name="a"), spec=PodCliqueSetSpec(template=PodCliqueSetTemplate(cliques=[]))
    )
    assert built.to_manifest() == {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": "a"},
        "spec": {"template": {"cliques": []}},
    }


def test_changes_in_place_are_written(manifest):
    workload = PodCliqueSet.from_manifest(manifest)
    workload.metadata.labels["team"] = "a"
    workload.status.available_replicas = 0
    written = workload.to_manifest()
    assert written["metadata"]["labels"] == {"team": "a"}
    assert written["status"] == {"availableReplicas": 0}


def test_the_written_manifest_is_the_callers_own(manifest):
    workload = PodCliqueSet.from_manifest(copy.deepcopy(manifest))
    workload.to_manifest()["spec"]["template"]["cliques"][0]["spec"]["podSpec"]["containers"].clear()
    assert workload.to_manifest() == manifest


def test_null_is_absent(manifest):
    nulls = copy.deepcopy(manifest)
    nulls["metadata"]["creationTimestamp"] = None
    nulls["spec"]["template"]["podCliqueScalingGroups"] = None
    assert PodCliqueSet.from_manifest(nulls).to_manifest() == manifest


def test_conditions_are_found_by_type(manifest):
    condition = {"type": "Available", "status": "True", "reason": "Up", "message": ""}
    manifest["status"] = {"conditions": [condition | {"lastTransitionTime": "2026-01-02T00:00:00Z"}]}
    status = PodCliqueSet.from_manifest(manifest).status
    assert status.condition("Available").last_transition_time == datetime(2026, 1, 2, tzinfo=UTC)
    assert status.condition("Other") is None


@pytest.mark.parametrize(
    ("spec", "template", "path"),
    [
        ({"replicas": "1"}, {}, "replicas"),
        ({"replicas": True}, {}, "replicas"),
        ({"replicas": 2**31}, {}, "replicas"),
        ({"updateStrategy": {"type": "Surge"}}, {}, "updateStrategy.type"),
        ({}, {"cliques": None}, "template.cliques"),
        ({}, {"terminationDelay": "1d"}, "template.terminationDelay"),
        ({}, {"topologyConstraint": {"packDomain": "Rack"}}, "template.topologyConstraint.packDomain"),
    ],
)
def test_a_malformed_value_is_reported_at_its_path(manifest, spec, template, path):
    manifest["spec"] |= spec
    manifest["spec"]["template"] |= template
    with pytest.raises(ValidationError) as raised:
        PodCliqueSet.from_manifest(manifest)
    assert [".".join(error["loc"]) for error in raised.value.errors()] == [f"spec.{path}"]


def test_admission_rules_are_not_the_models_business(manifest):
    manifest["spec"]["replicas"] = -1
    manifest["spec"]["template"]["topologyConstraint"] = {"packDomain": "rack"}
    assert PodCliqueSet.from_manifest(manifest).to_manifest() == manifest


def test_every_export_exists_and_no_other():
    assert all(getattr(grove_api, name).__name__ == name for name in grove_api.__all__)
    assert set(grove_api.__all__) <= set(dir(grove_api))
    assert not hasattr(grove_api, "PodGang")


@pytest.mark.parametrize(
    ("statement", "loaded"),
    [
        ("from grove_api import GroveError, durations, labels, names, quantities", "[]"),
        ("from grove_api import PodCliqueSet, configuration, crds, defaults", "['pydantic']"),
    ],
)
def test_heavy_dependencies_load_only_when_needed(statement, loaded):
    program = f"{statement}; import sys; print(sorted({{'pydantic', 'kubernetes'}} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == loaded
