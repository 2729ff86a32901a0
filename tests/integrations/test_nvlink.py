"""ComputeDomains come before their pods and go after them."""

import pytest

from harness.waiting import eventually
from harness.workloads import clique, group, name_of, uid_of

pytestmark = pytest.mark.slow

ENROLLED = {"annotations": {"grove.io/mnnvl-group": "x"}}
OFF = {"autoMNNVLEnabled": False}
PATIENT = {"terminationGracePeriodSeconds": 600}


def gpus(name, replicas=1):
    return clique(name, replicas, container={"resources": {"limits": {"nvidia.com/gpu": 1}}}, pod=PATIENT)


def test_a_domain_outlives_its_pods_on_scale_in_and_when_the_set_is_deleted(user):
    user.submit(gpus("w"), group("g", "w"), replicas=2, metadata=ENROLLED)
    pod = user.place("app-0-g-0-w-0", "app-1-g-0-w-0")["app-1-g-0-w-0"]
    assert pod["spec"]["resourceClaims"] == [{"name": "mnnvl-claim", "resourceClaimTemplateName": "app-1-x"}]
    with user.slow_shutdowns():
        user.scale("pcs", "app", 1)
        eventually(lambda: user.terminating("pod") == {name_of(pod)})
        user.let_the_operator_act()
        assert not user.writes("computedomains")[2:]
        user.delete("pod", name_of(pod), gracePeriodSeconds=0)
        user.has("domain", "app-0-x")

        user.delete("pcs", "app")
        eventually(lambda: bool(user.terminating("pod")))
        user.let_the_operator_act()
        assert (user.names("domain"), user.terminating("domain")) == ({"app-0-x"}, set())
        assert user.terminating("pcs") == {"app"}
    user.gone("pcs", "app")
    user.has("domain")


def test_a_domain_goes_once_the_gpus_have_left_the_template(user):
    user.submit(gpus("a"), metadata=ENROLLED)
    user.place("app-0-a-0")
    user.edit(clique("a"))
    user.has("domain")
    assert "resourceClaims" not in user.ready("app-0-a-0")["app-0-a-0"]["spec"]


def test_a_domain_deleted_in_use_is_made_anew_although_its_pods_are_replaced_one_by_one(user):
    user.submit(gpus("a", 2), metadata=ENROLLED)
    first, second = user.place("app-0-a-0", "app-0-a-1").values()
    old = uid_of(user.get("domain", "app-0-x"))
    user.delete("domain", "app-0-x")
    user.reports("ComputeDomain app-0-x was deleted while in use")

    user.delete("pod", name_of(first))
    eventually(lambda: len(set(user.pod_uids().values()) - {uid_of(first)}) == 2)
    user.let_the_operator_act()
    assert user.terminating("domain") == {"app-0-x"}
    user.delete("pod", name_of(second))
    eventually(lambda: uid_of(user.get("domain", "app-0-x")) != old)
    eventually(lambda: not user.errors())


@pytest.mark.parametrize("policy", ["Background", "Foreground"])
def test_a_set_waits_for_a_domain_that_is_terminating_already(user, policy):
    user.submit(gpus("a"), metadata=ENROLLED)
    user.place("app-0-a-0")
    with user.slow_shutdowns():
        user.delete("domain", "app-0-x")
        user.reports("was deleted while in use")
        user.delete("pcs", "app", propagationPolicy=policy)
        eventually(lambda: bool(user.terminating("pod")))
        user.let_the_operator_act()
        assert (user.terminating("pcs"), user.terminating("domain")) == ({"app"}, {"app-0-x"})
    user.gone("pcs", "app")
    user.has("domain")


def test_with_the_feature_off_running_replicas_go_on_and_their_domains_are_still_released(user):
    user.submit(gpus("a"), metadata=ENROLLED)
    pod = user.place("app-0-a-0")["app-0-a-0"]
    with user.operator_with(network=OFF):
        user.reports("set network.autoMNNVLEnabled")
        user.scale("pcs", "app", 2)
        user.found("svc", "app-1")
        user.delete("pod", name_of(pod))
        assert user.place("app-0-a-0")["app-0-a-0"]["spec"]["resourceClaims"] == pod["spec"]["resourceClaims"]
        assert (user.names("pclq"), user.names("domain")) == ({"app-0-a"}, {"app-0-x"})

        # The next operator finds no replica that would make it look for domains.
        with user.slow_shutdowns():
            user.scale("pcs", "app", 0)
            user.has("pclq")
            user.has("svc")
            user.cluster.stop("operator")
        user.cluster.start("operator")
        user.has("domain")
        user.delete("pcs", "app")
        user.gone("pcs", "app")


def test_orphaning_a_set_deletes_no_pod_and_its_domain_can_be_deleted_later(user):
    user.submit(gpus("a"), metadata=ENROLLED)
    user.place("app-0-a-0")
    pods = user.pod_uids()
    user.cluster.kubectl("delete", "pcs", "app", "--cascade=orphan", "--namespace", user.namespace)
    user.let_the_operator_act()
    assert user.pod_uids() == pods
    assert not [request for request in user.writes() if request.startswith("delete")]

    user.delete("domain", "app-0-x")
    user.let_the_operator_act()
    assert user.terminating("domain") == {"app-0-x"}
    user.delete("pclq", "app-0-a")
    user.has("domain")


def test_a_replica_starts_once_an_orphan_has_freed_the_name_of_its_domain(user):
    labels = {"app.kubernetes.io/managed-by": "grove-operator", "app.kubernetes.io/part-of": "app"}
    labels["app.kubernetes.io/component"] = "pcs-computedomain"
    metadata = {"labels": labels, "finalizers": ["example.com/driver"]}
    user.add("domain", "app-0-x", metadata, spec={"numNodes": 0, "channel": {}})
    user.delete("domain", "app-0-x")
    user.submit(gpus("a"), metadata=ENROLLED)
    user.condition("pcs", "app", "Available", "False")
    user.let_the_operator_act()
    assert not user.names("pclq")
    user.patch("domain", "app-0-x", {"metadata": {"finalizers": None}})
    user.place("app-0-a-0")
