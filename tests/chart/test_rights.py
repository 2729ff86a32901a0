"""The operator's account may do what its code does, and little else."""

import pytest

from grove_api import kinds
from grove_api.configuration import parse_configuration
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_scheduler_api.crds import all_crds

READ = {"get", "list", "watch"}
MANAGE = READ | {"create", "patch", "delete"}


def verbs(rendered, group, resource, name=None, role="grove:system:grove-operator"):
    return {
        verb
        for rule in rendered.one("Role", role)["rules"]
        if group in rule["apiGroups"] and resource in rule["resources"]
        if name in rule.get("resourceNames", [name])
        for verb in rule["verbs"]
    }


def test_every_kind_that_the_operator_knows(render, everything):
    rendered = render(everything)
    less = {
        kinds.SET: READ | {"patch"},
        kinds.TOPOLOGY_BINDING: READ | {"patch"},
        kinds.CLAIM_TEMPLATE: READ,
        kinds.QUOTA: READ,
        watched.NODE_LABELS: {"list", "watch"},
        watched.PRIORITY_VALUES: {"list", "watch"},
        **dict.fromkeys(
            (*kinds.QUEUES, kinds.KUEUE_QUEUE, kinds.KUEUE_FLAVOR, kinds.KUEUE_PRIORITY_CLASS), READ
        ),
        kinds.EVENT: {"create"},
    }
    for kind in (
        *(each for each in vars(kinds).values() if isinstance(each, APIResource)),
        *watched.OPTIONAL,
    ):
        # The tests below cover these, whose rights depend on the configuration or on a name.
        if kind not in (kinds.NODE, kinds.LEASE, kinds.CRD):
            assert verbs(rendered, kind.group, kind.plural) == less.get(kind, MANAGE), kind
    for kind in watched.WITH_OUR_STATUS:
        assert verbs(rendered, kind.group, f"{kind.plural}/status") == {"patch"}
        assert verbs(rendered, kind.group, f"{kind.plural}/finalizers") == {"update"}
    assert verbs(rendered, kinds.KUEUE_WORKLOAD.group, "workloads/status") == {"patch"}
    assert verbs(rendered, "", "pods/status") == READ | {"patch"}
    assert verbs(rendered, "", "pods/eviction") == {"create"}
    assert verbs(rendered, "authorization.k8s.io", "subjectaccessreviews") == {"create"}


@pytest.mark.parametrize(
    ("profile", "is_on"),
    [
        ({"name": "default-scheduler", "config": {"gangScheduling": True, "bindTimeout": "1m"}}, True),
        ({"name": "default-scheduler", "config": {"gangScheduling": False}}, False),
        ({"name": "default-scheduler", "config": ["anything"]}, True),
        ({"name": "volcano", "config": {"gangScheduling": False}}, True),
    ],
)
def test_gang_scheduling_has_its_rights_only_while_it_is_on(render, profile, is_on):
    rendered = render({"config": {"scheduler": {"profiles": [profile, {"name": "kai-scheduler"}]}}})
    assert parse_configuration(rendered.config).scheduler.gang_scheduling is is_on
    for kind in (
        kinds.NODE,
        watched.VOLUME,
        watched.STORAGE_CLASS,
        *watched.FOR_DEVICES,
    ):
        assert verbs(rendered, kind.group, kind.plural) == ({"list", "watch"} if is_on else set())
    # KAI's PodGroups need these too.
    assert verbs(rendered, "scheduling.k8s.io", "priorityclasses") == {"list", "watch"}


def test_topology_aware_scheduling_may_read_the_nodes_without_gang_scheduling(render):
    profiles = [{"name": "default-scheduler", "config": {"gangScheduling": False}}]
    rendered = render(
        {"config": {"scheduler": {"profiles": profiles}, "topologyAwareScheduling": {"enabled": True}}}
    )
    assert verbs(rendered, "", "nodes") == {"list", "watch"}


def test_gang_scheduling_is_on_by_default(defaults):
    assert parse_configuration(defaults.config).scheduler.gang_scheduling
    assert verbs(defaults, "", "nodes")


def test_rights_go_with_their_features(render, defaults):
    least = render(
        {
            "crdInstaller": {"enabled": False},
            "config": {
                "scheduler": {"profiles": []},
                "server": {"webhooks": {"certProvisionMode": "manual"}},
            },
        }
    )
    crds = ("apiextensions.k8s.io", "customresourcedefinitions")
    for name in (crd["metadata"]["name"] for crd in all_crds()):
        assert verbs(defaults, *crds, name) == {"get", "create", "patch"}
        assert verbs(least, *crds, name) == {"get"}
    assert not verbs(defaults, *crds)
    validating = ("admissionregistration.k8s.io", "validatingwebhookconfigurations")
    assert not verbs(defaults, *validating, "authorizer-webhook")
    assert not verbs(least, *validating, "podcliqueset-validating-webhook")
    for kind in (*kinds.POD_GROUPS, *kinds.TOPOLOGIES, *watched.FOR_KUEUE):
        assert not verbs(least, kind.group, kind.plural)
    assert verbs(least, kinds.COMPUTE_DOMAIN.group, kinds.COMPUTE_DOMAIN.plural) == MANAGE


def test_the_lease_role_follows_the_lease(render):
    rendered = render({"config": {"leaderElection": {"resourceName": "crown", "resourceNamespace": "locks"}}})
    role = "grove:system:grove-operator-lease"
    assert verbs(rendered, "coordination.k8s.io", "leases", "crown", role) == {"get", "create", "update"}
    assert {rendered.one(kind, role)["metadata"]["namespace"] for kind in ("Role", "RoleBinding")} == {
        "locks"
    }


def test_viewers_read_and_editors_write_sets(defaults):
    for role in ("view", "edit"):
        labels = defaults.one("Role", f"grove:{role}")["metadata"]["labels"]
        assert labels[f"rbac.authorization.k8s.io/aggregate-to-{role}"] == "true"
    for kind in watched.WITH_OUR_STATUS:
        assert verbs(defaults, kind.group, kind.plural, role="grove:view") == READ
        may_edit = "patch" in verbs(defaults, kind.group, kind.plural, role="grove:edit")
        assert may_edit is (kind is kinds.SET)
