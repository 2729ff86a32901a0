"""Admission policies that change the operator's writes cause no loop, and hide no object from it."""

import time

from harness.policies import mutating
from harness.waiting import eventually
from harness.workloads import clique, group, image_of, name_of, pod_clique_set, uid_of

MANAGED_BY = "app.kubernetes.io/managed-by"
HOSTNAMES = ("app-0-a-0", "app-0-g-0-w-0", "app-0-g-1-w-0")


def every_kind(image="server:1"):
    budget = {"disruptionBudget": {"maxUnavailable": 1}}
    return (
        clique("a", container={"image": image}, autoScalingConfig={"maxReplicas": 3}),
        clique("w", startsAfter=["a"]),
        group("g", "w", replicas=2, **budget),
    )


def create_every_kind(user):
    user.create("pcs", pod_clique_set(*every_kind(), cliqueStartupType="CliqueStartupTypeExplicit"))
    user.ready(*HOSTNAMES)
    user.settled()


def falls_silent(user):
    def count():
        user.flush_events()
        return sum(f"/{user.namespace}/" in each["requestURI"] for each in user.cluster.operator_requests())

    eventually(lambda: count() == count(), timeout=10)


def stamp():
    return {part: {"example.com/changed-at": str(time.time_ns())} for part in ("labels", "annotations")}


def test_a_policy_that_stamps_every_write_causes_no_loop_and_edits_are_still_undone(user):
    with mutating(user, stamp):
        create_every_kind(user)
        pods = user.pod_uids()
        user.patch("pcs", "app", {"metadata": {"labels": {"team": "a"}}})
        user.patch("pclq", "app-0-a", {"metadata": {"labels": {"stray": "x"}}})
        user.patch("svc", "app-0", {"spec": {"ports": [{"port": 80}]}})
        eventually(lambda: user.get("pg", "app-0")["metadata"]["labels"].get("team") == "a")
        eventually(lambda: "stray" not in user.get("pclq", "app-0-a")["metadata"]["labels"])
        eventually(lambda: "ports" not in user.get("svc", "app-0")["spec"])
        falls_silent(user)
        assert user.pod_uids() == pods
        assert "lastErrors" not in user.status("pcs", "app")


def test_a_policy_that_overwrites_managed_by_hides_nothing_and_is_reported(user):
    def errors():
        return [error["description"] for error in user.status("pcs", "app").get("lastErrors", ())]

    with mutating(user, lambda: {"labels": {MANAGED_BY: "platform", **stamp()["labels"]}}):
        create_every_kind(user)
        eventually(lambda: len(errors()) == 3 and all(MANAGED_BY in each for each in errors()))
        pod = user.pods()["app-0-g-1-w-0"]
        user.delete("pod", name_of(pod))
        user.replacement(pod)
        for kind, name in ("svc", "app-0"), ("hpa", "app-0-a"), ("pdb", "app-0-g"), ("sa", "app"):
            lost = uid_of(user.get(kind, name))
            user.delete(kind, name)
            eventually(lambda kind=kind, name=name, lost=lost: uid_of(user.get(kind, name)) != lost)
        user.edit(*every_kind("server:2"))
        user.settled()
        assert image_of(user.ready(*HOSTNAMES)["app-0-a-0"]) == "server:2"
        falls_silent(user)
    ours = f"{MANAGED_BY}=grove-operator"
    user.cluster.kubectl("label", "pods", "-n", user.namespace, "--all", ours, "--overwrite")
    eventually(lambda: not errors())


def test_a_policy_that_overwrites_the_watched_label_is_reported(user):
    with mutating(user, lambda: {"labels": {"app.kubernetes.io/component": "platform"}}):
        user.create("pcs", pod_clique_set(clique("a")))
        user.ready("app-0-a-0")
        eventually(lambda: "app.kubernetes.io/component" in str(user.status("pcs", "app").get("lastErrors")))
