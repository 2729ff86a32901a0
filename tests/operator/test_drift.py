"""Outside edits: what is ours is put back, and what is another's stays."""

import pytest

from harness.waiting import eventually
from harness.workloads import clique, condition, group, name_of, uid_of

MANAGED_BY = "app.kubernetes.io/managed-by"


@pytest.fixture
def children(user):
    """One object of each kind that can go without taking a pod along."""
    user.run(clique("a", autoScalingConfig={"maxReplicas": 3}), clique("w"), group("g", "w", replicas=2))
    pods = {
        name: uid_of(pod) for name, pod in user.ready("app-0-a-0", "app-0-g-0-w-0", "app-0-g-1-w-0").items()
    }
    yield [
        ("svc", "app-0"),
        ("hpa", "app-0-a"),
        ("pg", "app-0"),
        ("pg", "app-0-g-0"),
        ("revision", *user.names("revision")),
        ("secret", "app-ic-sat"),
        ("rolebinding", "grove.io:pcs:app"),
        ("role", "grove.io:pcs:app"),
        ("sa", "app"),
    ]
    assert user.pod_uids() == pods


def essence(found):
    fields = {key: found.get(key) for key in ("spec", "rules", "subjects", "automountServiceAccountToken")}
    return fields | {key: found["metadata"].get(key) for key in ("labels", "ownerReferences", "finalizers")}


def is_restored(user, kind, before, *, same_object):
    after = user.get(kind, name_of(before))
    assert essence(after) == essence(before)
    assert (uid_of(after) == uid_of(before)) == same_object


def test_deleted_children_come_back_and_no_pod_restarts(user, children):
    for kind, name in children:
        before = user.get(kind, name)
        user.delete(kind, name)
        eventually(lambda kind=kind, before=before: is_restored(user, kind, before, same_object=False))
    account = uid_of(user.get("sa", "app"))
    token_of = "kubernetes.io/service-account.uid"
    eventually(lambda: user.get("secret", "app-ic-sat")["metadata"]["annotations"].get(token_of) == account)


def test_a_removed_managed_by_label_is_put_back_on_the_same_object(user, children):
    for kind, name in *children, ("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pclq", "app-0-g-1-w"):
        before = user.get(kind, name)
        user.patch(kind, name, {"metadata": {"labels": {MANAGED_BY: None}}})
        eventually(lambda kind=kind, before=before: is_restored(user, kind, before, same_object=True))


@pytest.mark.usefixtures("children")
def test_edits_of_what_the_operator_owns_are_reverted(user):
    relabelled = {"labels": {"stray": "x", "grove.io/podcliqueset-replica-index": "7"}}
    other_pods = {"podSpec": {"containers": [{"name": "other", "image": "other"}]}}
    edits = [
        ("svc", "app-0", {"metadata": relabelled, "spec": {"selector": {"a": "b"}, "ports": [{"port": 80}]}}),
        ("svc", "app-0", {"spec": {"publishNotReadyAddresses": False}}),
        ("svc", "app-0", {"spec": {"type": "ExternalName", "externalName": "elsewhere.invalid"}}),
        ("hpa", "app-0-a", {"spec": {"minReplicas": 2, "scaleTargetRef": {"name": "other"}}}),
        ("sa", "app", {"automountServiceAccountToken": False}),
        ("pclq", "app-0-a", {"metadata": relabelled | {"finalizers": None}, "spec": other_pods}),
        ("pclq", "app-0-a", {"metadata": {"labels": {"grove.io/pod-template-hash": "other"}}}),
        ("pclq", "app-0-g-1-w", {"metadata": {"labels": {"grove.io/podgang": "other"}}}),
        ("pcsg", "app-0-g", {"metadata": relabelled, "spec": {"minAvailable": 2, "cliqueNames": ["a"]}}),
        ("pg", "app-0-g-0", {"spec": {"podgroups": [], "priorityClassName": "other"}}),
        ("pcs", "app", {"metadata": {"finalizers": None}}),
    ]
    for kind, name, edit in edits:
        before = user.get(kind, name)
        assert essence(user.patch(kind, name, edit)) != essence(before)
        eventually(lambda kind=kind, before=before: is_restored(user, kind, before, same_object=True))


def test_a_gang_follows_the_sets_metadata_and_keeps_what_others_wrote(user):
    def theirs_and_mirrored():
        metadata = user.get("pg", "app-0")["metadata"]
        return [
            {key: value for key, value in metadata[part].items() if ".io/" not in key}
            for part in ("labels", "annotations")
        ]

    def keys(**values):
        return {"labels": values, "annotations": values}

    user.run(clique("a"), metadata=keys(old="1", changed="1"))
    user.condition("pg", "app-0", "Ready", "True")
    reservation = {"name": "earlier", "namespace": user.namespace}
    gang = user.patch(
        "pg", "app-0", {"metadata": keys(theirs="1"), "spec": {"reuseReservationRef": reservation}}
    )
    theirs = condition(gang, "Ready") | {"type": "Unhealthy", "status": "False", "reason": "Fine"}
    status = {"placementScore": 0.5, "conditions": [*gang["status"]["conditions"], theirs]}
    user.patch("pg", "app-0/status", {"status": status})

    user.patch("pcs", "app", {"metadata": keys(old=None, changed="2", new="1")})
    eventually(lambda: theirs_and_mirrored() == [{"theirs": "1", "changed": "2", "new": "1"}] * 2)
    user.set_ready(user.pods()["app-0-a-0"], False)
    user.condition("pg", "app-0", "Ready", "False")
    gang = user.get("pg", "app-0")
    assert condition(gang, "Unhealthy") == theirs
    assert (gang["status"]["placementScore"], gang["spec"]["reuseReservationRef"]) == (0.5, reservation)


def test_a_pod_that_loses_the_managed_by_label_never_shares_its_index(user):
    user.run(clique("a"))
    user.patch("pod", name_of(user.pods()["app-0-a-0"]), {"metadata": {"labels": {MANAGED_BY: None}}})
    user.scale("pclq", "app-0-a", 2)
    eventually(lambda: len(user.names("pod")) == 2)
    hostnames = [p["spec"]["hostname"] for p in user.all("pod") if "deletionTimestamp" not in p["metadata"]]
    assert sorted(hostnames) == ["app-0-a-0", "app-0-a-1"]
