"""What the cluster refuses shows in the status, with a remedy, and goes from there once it is put right."""

from harness.waiting import eventually
from harness.workloads import GATE, clique, gates, group, name_of, pod_clique_set, uid_of

BAD_MOUNT = {"volumeMounts": [{"name": "absent", "mountPath": "/data"}]}
STANDALONE = (("pclq", "app-0-a"), ("pcs", "app"))
MEMBER = (("pclq", "app-0-g-0-w"), ("pcsg", "app-0-g"), ("pcs", "app"))


def shows(user, objects, code, *words):
    def check():
        for kind, name in objects:
            errors = user.status(kind, name).get("lastErrors", [])
            assert [error["code"] for error in errors] == [code]
            assert all(word in errors[0]["description"] for word in words), errors

    eventually(check)


def clears(user, objects):
    eventually(lambda: not any("lastErrors" in user.status(kind, name) for kind, name in objects))
    user.settled()


def test_a_full_quota_is_reported_until_it_is_raised(user):
    user.create("quota", {"metadata": {"name": "few"}, "spec": {"hard": {"pods": "1"}}})
    eventually(lambda: "used" in user.status("quota", "few"))
    user.create("pcs", pod_clique_set(clique("a", 3)))
    shows(user, STANDALONE, "ERR_CREATE_POD", "exceeded quota", "raise the ResourceQuota")
    user.condition("pcs", "app", "Available", "False", "exceeded quota")
    assert "observedGeneration" not in user.status("pcs", "app")
    assert (user.all("pod"), user.pod_groups("app-0")) == ([], {"app-0-a": []})

    user.patch("quota", "few", {"spec": {"hard": {"pods": "3"}}})
    user.ready("app-0-a-0", "app-0-a-1", "app-0-a-2")
    clears(user, STANDALONE)


def test_pod_security_is_reported_from_a_member_up_until_it_is_relaxed(user):
    def enforce(level):
        labels = {"pod-security.kubernetes.io/enforce": level}
        user.cluster.request(
            "PATCH", f"/api/v1/namespaces/{user.namespace}", {"metadata": {"labels": labels}}
        )

    def is_enforced():
        probe = ("run", "probe", "--image=probe", "--dry-run=server", "-n", user.namespace)
        return "PodSecurity" in user.cluster.kubectl(*probe, check=False).stderr

    enforce("restricted")
    eventually(is_enforced)
    user.create("pcs", pod_clique_set(clique("w"), group("g", "w")))
    shows(user, MEMBER, "ERR_CREATE_POD", "violates PodSecurity", "change the template's securityContext")
    enforce("baseline")
    clears(user, MEMBER)


def test_a_bad_pod_spec_hurts_only_its_set_and_an_edit_cures_it(user):
    user.create("pcs", pod_clique_set(clique("a", container=BAD_MOUNT)))
    shows(user, STANDALONE, "ERR_CREATE_POD", "absent", "correct the PodCliqueSet's template")
    user.condition("pcs", "app", "Available", "False", "volumeMounts")
    user.run(clique("a"), name="other")
    warning = eventually(lambda: user.events("PodCreateFailed"))[0]
    assert (warning["type"], warning["involvedObject"]["name"]) == ("Warning", "app-0-a")

    user.edit(clique("a"))
    user.ready("app-0-a-0", "other-0-a-0")
    clears(user, STANDALONE)


def test_an_edit_cures_a_member_that_never_had_a_pod(user):
    user.create("pcs", pod_clique_set(clique("w", container=BAD_MOUNT), group("g", "w")))
    shows(user, MEMBER, "ERR_CREATE_POD", "absent")
    user.edit(clique("w"), group("g", "w"))
    user.ready("app-0-g-0-w-0")
    clears(user, MEMBER)


def test_a_refusal_goes_from_the_status_when_the_pod_is_no_longer_wanted(user):
    user.run(clique("a"))
    user.create("quota", {"metadata": {"name": "few"}, "spec": {"hard": {"pods": "1"}}})
    eventually(lambda: user.status("quota", "few").get("used") == {"pods": "1"})
    user.scale("pclq", "app-0-a", 2)
    shows(user, STANDALONE, "ERR_CREATE_POD", "exceeded quota")
    user.scale("pclq", "app-0-a", 1)
    clears(user, STANDALONE)


def test_a_set_named_default_gets_nothing_through_the_default_account(user):
    account = user.get("sa", "default")
    user.create("pcs", pod_clique_set(clique("a"), name="default"))
    user.settled("default")
    (secret,) = eventually(lambda: user.all("secret"))
    (binding,) = eventually(lambda: user.all("rolebinding"))
    (ours,) = user.names("sa")
    assert ours != "default"
    assert secret["metadata"]["annotations"]["kubernetes.io/service-account.name"] == ours
    assert [subject["name"] for subject in binding["subjects"]] == [ours]
    user.delete("pcs", "default")
    eventually(lambda: not user.all("role") and not user.all("pod"))
    assert user.get("sa", "default") == account


def test_a_foreign_service_holds_back_only_its_replica_and_is_never_touched(user):
    foreign = user.create("svc", {"metadata": {"name": "app-1"}, "spec": {"ports": [{"port": 80}]}})
    user.create("pcs", pod_clique_set(clique("a"), replicas=2))
    shows(
        user, [("pcs", "app")], "ERR_SYNC_PODCLIQUESET_SERVICE", "Service app-1", "belongs to something else"
    )
    user.ready("app-0-a-0")

    user.scale("pcs", "app", 1)
    clears(user, [("pcs", "app")])
    assert user.get("svc", "app-1") == foreign

    user.scale("pcs", "app", 2)
    user.condition("pcs", "app", "Available", "False", "Service app-1")
    user.delete("svc", "app-1")
    clears(user, [("pcs", "app")])


def test_pods_stay_gated_while_a_foreign_gang_has_their_gangs_name(user):
    manifest = {"apiVersion": "scheduler.grove.io/v1alpha1", "kind": "PodGang", "spec": {"podgroups": []}}
    foreign = user.create("pg", manifest | {"metadata": {"name": "app-0"}})
    with user.watching() as watch:
        user.create("pcs", pod_clique_set(clique("a")))
        shows(user, [("pcs", "app")], "ERR_CREATE_OR_PATCH_PODGANG", "PodGang app-0")
        watch.until(watch.added)
    assert all(gates(pod) == [GATE] for _, pod in watch.events)
    assert user.get("pg", "app-0") == foreign

    user.delete("pg", "app-0", preconditions={"uid": uid_of(foreign)})
    clears(user, [("pcs", "app")])
    assert user.pod_groups("app-0") == {"app-0-a": [name_of(watch.added()[0])]}
