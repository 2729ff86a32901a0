"""ResourceClaims that pods share."""

import pytest

from harness.third_party import UNCHECKED, Tenant
from harness.waiting import eventually
from harness.workloads import clique, gates, group, name_of, uid_of

pytestmark = pytest.mark.slow

PATIENT = {"terminationGracePeriodSeconds": 600}


def template(device_class="gpu", **metadata):
    requests = [{"name": "device", "exactly": {"deviceClassName": device_class}}]
    return {"metadata": metadata, "spec": {"devices": {"requests": requests}}}


INLINE = {"resourceClaimTemplates": [{"name": name, "templateSpec": template()} for name in ("one", "each")]}
EACH = {"resourceSharing": [{"name": "each", "scope": "PerReplica"}]}
BOTH = {"resourceSharing": [*EACH["resourceSharing"], {"name": "one", "scope": "AllReplicas"}]}


def claims_of(pod):
    return [entry["resourceClaimName"] for entry in pod["spec"].get("resourceClaims", ())]


def gated_pods(user):
    """A pod that has its claims is created, and then waits for the rest of its gang."""
    pods = user.pods()
    assert all(map(gates, pods.values()))
    return set(pods)


def test_claims_of_three_levels_reach_their_pods_and_outlive_them(user):
    member = clique("w", 2, pod=PATIENT, minAvailable=1) | BOTH
    user.submit(member, group("g", "w", replicas=2, **BOTH), replicas=2, **BOTH, **INLINE)
    pods = user.place(*(f"app-{i}-g-{j}-w-{k}" for i in "01" for j in "01" for k in "01"))
    pod = pods["app-1-g-1-w-1"]
    assert claims_of(pod) == [
        *("app-all-one", "app-1-each"),
        *("app-1-g-all-one", "app-1-g-1-each"),
        *("app-1-g-1-w-all-one", "app-1-g-1-w-1-each"),
    ]
    assert [use["name"] for use in pod["spec"]["containers"][0]["resources"]["claims"]] == claims_of(pod)
    assert user.names("claim") == {name for pod in pods.values() for name in claims_of(pod)}

    with user.slow_shutdowns():
        user.scale("pcs", "app", 1)
        user.scale("pcsg", "app-0-g", 1)
        user.scale("pclq", "app-0-g-0-w", 1)
        eventually(lambda: len(user.terminating("pod")) == 7)
        user.let_the_operator_act()
        assert user.names("claim") >= {"app-1-each", "app-0-g-1-each", "app-0-g-0-w-1-each"}
        assert not [request for request in user.writes("resourceclaims") if request.startswith("delete")]
    user.has("claim", *claims_of(pods["app-0-g-0-w-0"]))
    user.delete("pcs", "app")
    user.has("claim")


def test_a_pod_above_a_gap_keeps_its_claim(user):
    user.submit(clique("a", 2, minAvailable=1) | EACH, **INLINE)
    pods = user.place("app-0-a-0", "app-0-a-1")
    claim = user.get("claim", "app-0-a-1-each")
    eventually(lambda: user.status("pclq", "app-0-a").get("readyReplicas") == 2)
    user.set_ready(pods["app-0-a-0"], False)
    eventually(lambda: user.status("pclq", "app-0-a").get("readyReplicas") == 1)
    user.scale("pclq", "app-0-a", 1)
    user.has("claim", "app-0-a-1-each")
    assert user.pod_uids() == {"app-0-a-1": uid_of(pods["app-0-a-1"])}
    assert uid_of(user.get("claim", "app-0-a-1-each")) == uid_of(claim)


def test_a_missing_template_holds_back_only_the_pods_that_need_a_new_claim(user):
    user.submit(clique("a") | EACH, clique("b"))
    user.reports(f"ResourceClaimTemplate {user.namespace}/each does not exist")
    eventually(lambda: gated_pods(user) == {"app-0-b-0"})

    labels = {"team": "a", "app.kubernetes.io/part-of": "other"}
    user.add("template", "each", spec=template("nic", labels=labels, annotations={"note": "hello"}))
    pod = user.place("app-0-a-0", "app-0-b-0")["app-0-a-0"]
    claim = user.get("claim", "app-0-a-0-each")
    assert claim["spec"]["devices"]["requests"][0]["exactly"]["deviceClassName"] == "nic"
    assert claim["metadata"]["labels"].items() >= {"team": "a", "app.kubernetes.io/part-of": "app"}.items()
    assert claim["metadata"]["annotations"] == {"note": "hello"}
    eventually(lambda: not user.errors())

    user.delete("template", "each")
    user.let_the_operator_act()
    user.scale("pclq", "app-0-a", 2)
    user.reports("each does not exist")
    user.delete("pod", name_of(pod))
    assert claims_of(user.place("app-0-a-0", "app-0-b-0")["app-0-a-0"]) == [name_of(claim)]
    assert uid_of(user.get("claim", name_of(claim))) == uid_of(claim)


def test_a_claim_that_is_being_deleted_is_reported_and_then_made_anew(user):
    user.submit(clique("a"), **EACH, **INLINE)
    pod = user.place("app-0-a-0")["app-0-a-0"]
    old = user.patch("claim", "app-0-each", {"metadata": {"finalizers": ["example.com/in-use"]}})
    user.delete("claim", "app-0-each")
    user.reports("ResourceClaim app-0-each is being deleted")
    user.delete("pod", name_of(pod))
    user.let_the_operator_act()
    assert not user.pods()

    user.patch("claim", "app-0-each", {"metadata": {"finalizers": None}})
    user.place("app-0-a-0")
    assert uid_of(user.get("claim", "app-0-each")) != uid_of(old)
    eventually(lambda: not user.errors())


def test_templates_come_only_from_the_allowed_namespaces(user):
    name = user.namespace
    for namespace in ("default", "kube-public"):
        Tenant(user.cluster, namespace).add("template", name, spec=template())
    allowed, barred = (
        {"resourceSharing": [{"name": name, "namespace": namespace, "scope": "AllReplicas"}]}
        for namespace in ("default", "kube-public")
    )
    # As if it had been admitted before the restriction.
    user.submit(clique("a") | allowed, clique("b") | barred, metadata={"labels": UNCHECKED})
    user.reports("add kube-public to the operator's resourceSharing.allowedTemplateNamespaces")
    eventually(lambda: gated_pods(user) == {"app-0-a-0"})
    assert user.names("claim") == {f"app-0-a-all-{name}"}


def test_a_set_with_pod_groups_topology_domains_and_claims_costs_no_write_at_rest(user):
    name = user.namespace
    user.add("ct", name, spec={"levels": [{"domain": "rack", "key": "example.com/rack"}]})
    member = clique(
        "w",
        container={"resources": {"limits": {"nvidia.com/gpu": 1}}},
        pod={"schedulerName": "kai-scheduler"},
    )
    user.submit(
        member | BOTH,
        group("g", "w", replicas=2, **BOTH),
        metadata={"annotations": {"grove.io/mnnvl-group": "x", "kai.scheduler/queue": "team"}},
        topologyConstraint={"topologyName": name, "pack": {"required": "rack"}},
        **BOTH,
        **INLINE,
    )
    user.place("app-0-g-0-w-0", "app-0-g-1-w-0")
    user.settled()
    user.has("kai", "app-0", "app-0-g-0")
    user.condition("pcsg", "app-0-g", "MinAvailableBreached", "False", "2 of 2")
    user.condition("ct", name, "SchedulerTopologyDrift", "False")
    for gang in ("app-0", "app-0-g-0"):
        user.condition("pg", gang, "Ready", "True")
    eventually(lambda: user.status("pcs", "app").get("updatedReplicas") == 1)
    # An event on its way at the kill would be logged among the next operator's requests.
    user.flush_events()

    user.cluster.stop("operator")
    before = len(user.cluster.operator_requests())
    user.cluster.start("operator")
    user.let_the_operator_act()
    user.patch("pcs", "app", {"metadata": {"annotations": {"grove.io/reconcile-trigger": "1"}}})
    user.let_the_operator_act()
    requests = [f"{e['verb']} {e['requestURI']}" for e in user.cluster.operator_requests()[before:]]
    assert any("/resourceclaims" in request for request in requests)
    assert [request for request in requests if name in request] == []
