import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grove_api.defaults import default_pod_clique_set, default_warnings


def with_template(**template):
    return {"spec": {"template": template}}


def with_clique(spec):
    return with_template(cliques=[{"name": "a", "spec": spec}])


def defaulted_clique(spec, **options):
    return default_pod_clique_set(with_clique(spec), **options)["spec"]["template"]["cliques"][0]["spec"]


def test_all_defaults_of_a_bare_set():
    bare = with_clique({"podSpec": {"containers": [{"name": "c", "ports": [{"containerPort": 80}]}]}})
    pod_spec = {
        "containers": [{"name": "c", "ports": [{"containerPort": 80}]}],
        "restartPolicy": "Always",
        "terminationGracePeriodSeconds": 30,
    }
    clique = {"roleName": "", "replicas": 1, "minAvailable": 1, "podSpec": pod_spec}
    assert default_pod_clique_set(bare) == {
        "metadata": {"namespace": "default"},
        "spec": {
            "replicas": 0,
            "template": {
                "cliques": [{"name": "a", "spec": clique}],
                "cliqueStartupType": "CliqueStartupTypeAnyOrder",
                "terminationDelay": "4h0m0s",
                "headlessServiceConfig": {"publishNotReadyAddresses": True},
            },
        },
    }


def test_what_the_user_wrote_stays_as_written():
    pod_spec = {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 0,
        "overhead": {"cpu": "0.50", "x": 8},
    }
    written = with_template(
        cliques=[
            {"name": "a", "spec": {"roleName": "r", "replicas": 3, "minAvailable": 0, "podSpec": pod_spec}}
        ],
        cliqueStartupType="CliqueStartupTypeInOrder",
        terminationDelay="90s",
        headlessServiceConfig={"publishNotReadyAddresses": False},
        unknown=0.5,
    )
    assert default_pod_clique_set(written)["spec"]["template"] == written["spec"]["template"]


def test_empty_blocks_are_filled():
    given = {"spec": {"updateStrategy": {}, "template": {"headlessServiceConfig": {}}}}
    spec = default_pod_clique_set(given)["spec"]
    assert spec["updateStrategy"] == {"type": "RollingRecreate"}
    assert spec["template"]["headlessServiceConfig"] == {"publishNotReadyAddresses": True}


@pytest.mark.parametrize(
    ("version", "spec", "stored", "counts"),
    [
        ("v1alpha1", {"replicas": 4}, None, (4, 4, 4)),
        ("v1alpha1", {"replicas": 0}, None, (1, 1, 1)),
        ("v1alpha1", {"replicas": 4, "minAvailable": 2}, None, (4, 2, 4)),
        ("v1alpha1", {"replicas": 4}, {"minAvailable": 3}, (4, 3, 4)),
        ("v1alpha1", {"replicas": 4, "minAvailable": 2}, {"minAvailable": 3}, (4, 2, 4)),
        ("v1alpha1", {"replicas": "4"}, None, ("4", None, None)),
        ("v1beta1", {"replicas": 4}, None, (4, 1, 1)),
        ("v1beta1", {"replicas": 4, "minAvailable": 2}, None, (4, 2, 2)),
        ("v1beta1", {"replicas": 4}, {"minAvailable": 3}, (4, 3, 3)),
    ],
)
def test_a_cliques_counts_follow_the_version_and_the_stored_object(version, spec, stored, counts):
    found = defaulted_clique(
        spec | {"autoScalingConfig": {}}, version=version, stored=stored and with_clique(stored)
    )
    assert (
        found["replicas"],
        found.get("minAvailable"),
        found["autoScalingConfig"].get("minReplicas"),
    ) == counts


@pytest.mark.parametrize(
    ("version", "group", "counts"),
    [
        ("v1alpha1", {}, (1, 1, 1)),
        ("v1alpha1", {"replicas": 4}, (4, 1, 4)),
        ("v1alpha1", {"replicas": 0, "minAvailable": 2}, (0, 2, 2)),
        ("v1beta1", {"replicas": 4, "minAvailable": 2}, (4, 2, 2)),
    ],
)
def test_a_groups_counts_follow_the_version(version, group, counts):
    given = with_template(podCliqueScalingGroups=[group | {"scaleConfig": {}}])
    (found,) = default_pod_clique_set(given, version=version)["spec"]["template"]["podCliqueScalingGroups"]
    assert (found["replicas"], found["minAvailable"], found["scaleConfig"]["minReplicas"]) == counts


def test_cliques_that_share_a_yaml_anchor_keep_their_own_stored_minimum():
    shared = {"replicas": 4}
    given = with_template(cliques=[{"name": "a", "spec": shared}, {"name": "b", "spec": shared}])
    stored = with_template(cliques=[{"name": "b", "spec": {"minAvailable": 2}}])
    cliques = default_pod_clique_set(given, stored=stored)["spec"]["template"]["cliques"]
    assert [clique["spec"]["minAvailable"] for clique in cliques] == [4, 2]


def test_loosely_written_values_become_admissible(client, space, manifest):
    half = {"limits": {"cpu": 0.5}}
    manifest["metadata"]["namespace"] = space
    manifest["spec"]["template"]["cliques"][0]["spec"] = {
        "podSpec": {
            "containers": [{"name": "c", "resources": half, "readinessProbe": {"httpGet": {}}}],
            "initContainers": [{"resources": {"requests": {"memory": " 1Gi "}}}],
            "volumes": [{"name": "v", "emptyDir": {"sizeLimit": 1.5e9}}],
        },
        "autoScalingConfig": {
            "metrics": [{"type": "Pods", "pods": {"target": {"averageValue": 0.25}}}],
            "behavior": {"scaleUp": {"tolerance": 0.05}},
        },
    }
    request = {"name": "r", "exactly": {"capacity": {"requests": {"bandwidth": 2.5}}}}
    manifest["spec"]["template"]["resourceClaimTemplates"] = [
        {"name": "t", "templateSpec": {"spec": {"devices": {"requests": [request]}}}}
    ]
    spec = client.pod_clique_sets.create(default_pod_clique_set(manifest)).spec.template.cliques[0].spec
    assert spec.pod_spec["containers"][0]["resources"] == {"limits": {"cpu": "500m"}}
    assert spec.pod_spec["volumes"][0]["emptyDir"] == {"sizeLimit": "1500M"}
    assert spec.auto_scaling_config.behavior == {"scaleUp": {"tolerance": "50m"}}
    assert (spec.role_name, spec.auto_scaling_config.max_replicas) == ("", 0)


def test_only_a_written_zero_is_warned_about():
    specs = [{}, {"replicas": 0}, {"replicas": 2}, {"replicas": False}]
    (warning,) = default_warnings(with_template(cliques=[{"spec": spec} for spec in specs]))
    assert warning.startswith("spec.template.cliques[1].spec.replicas: 0 in a template means 1")


def test_any_depth_is_copied():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert default_pod_clique_set({"deep": deep})["deep"] is not deep


JUNK = st.sampled_from([None, True, 0, 3, 0.5, float("inf"), "", " ", "x", [], [None], {}, {"x": 1}])


def shaped(**fields):
    return st.fixed_dictionaries(fields) | st.fixed_dictionaries({}, optional=fields) | JUNK


def listed(entry):
    return st.lists(entry, max_size=2) | JUNK


SCALING = shaped(minReplicas=JUNK, metrics=JUNK)
POD = shaped(restartPolicy=JUNK, overhead=shaped(cpu=JUNK), containers=listed(shaped(env=JUNK)))
CLIQUE = shaped(
    name=JUNK, spec=shaped(replicas=JUNK, minAvailable=JUNK, autoScalingConfig=SCALING, podSpec=POD)
)
TEMPLATE = shaped(
    cliques=listed(CLIQUE), podCliqueScalingGroups=listed(shaped(replicas=JUNK, scaleConfig=SCALING))
)
SETS = st.fixed_dictionaries({"metadata": shaped(namespace=JUNK), "spec": shaped(template=TEMPLATE)})


@settings(derandomize=True, deadline=None, max_examples=300)
@given(SETS, SETS, st.sampled_from(["v1alpha1", "v1beta1"]))
def test_defaulting_is_pure_and_idempotent_on_any_input(given, stored, version):
    before = copy.deepcopy((given, stored))
    once = default_pod_clique_set(given, version=version, stored=stored)
    assert default_pod_clique_set(once, version=version, stored=stored) == once
    assert default_warnings(once) == []
    assert (given, stored) == before
