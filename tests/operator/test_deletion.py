"""Deleting sets and their parts, and using the names again."""

import pytest

from harness.waiting import eventually
from harness.workloads import CHILD_KINDS, clique, group, pod_clique_set, uid_of

ENTRIES = (clique("a", autoScalingConfig={"maxReplicas": 3}), clique("w"), group("g", "w", replicas=2))
HOSTNAMES = ("app-0-a-0", "app-0-g-0-w-0", "app-0-g-1-w-0")


def children(user):
    selector = "app.kubernetes.io/part-of=app"
    return {uid_of(child): kind for kind in CHILD_KINDS for child in user.all(kind, selector)}


@pytest.mark.parametrize("policy", ["Background", "Foreground"])
def test_a_deleted_set_leaves_nothing(user, policy):
    user.run(*ENTRIES)
    user.delete("pcs", "app", propagationPolicy=policy)
    user.gone("pcs", "app")
    eventually(lambda: not children(user))


def test_a_set_made_again_at_once_shares_nothing_with_its_predecessor(user):
    user.run(*ENTRIES)
    old = children(user)
    user.cluster.stop("operator")
    user.patch("pcs", "app", {"metadata": {"finalizers": None}})
    user.delete("pcs", "app")
    user.create("pcs", pod_clique_set(*ENTRIES))
    user.cluster.start("operator")

    def is_all_new():
        new = children(user)
        assert not new.keys() & old.keys()
        assert sorted(new.values()) == sorted(old.values())

    assert "lastErrors" not in user.settled()["status"]
    eventually(is_all_new)
    user.ready(*HOSTNAMES)


def test_a_deleted_clique_or_group_comes_back_at_template_size(user):
    user.run(*ENTRIES)
    user.scale("pclq", "app-0-a", 2)
    user.scale("pcsg", "app-0-g", 3)
    pods = user.ready(*HOSTNAMES, "app-0-a-1", "app-0-g-2-w-0")

    user.delete("pclq", "app-0-g-2-w")
    user.replacement(pods["app-0-g-2-w-0"])
    user.delete("pclq", "app-0-a")
    user.delete("pcsg", "app-0-g")
    for hostname in HOSTNAMES:
        user.replacement(pods[hostname])
    user.ready(*HOSTNAMES)
    eventually(lambda: user.names("pg") == {"app-0", "app-0-g-0"})


def test_orphaned_cliques_keep_their_pods_and_can_still_be_deleted(user):
    user.run(clique("a"))
    pods = user.pod_uids()
    user.delete("pcs", "app", propagationPolicy="Orphan")
    user.gone("pcs", "app")
    user.run(clique("a"), name="later")
    assert user.pod_uids("app-0-a") == pods
    user.delete("pclq", "app-0-a")
    user.gone("pclq", "app-0-a")


def test_a_hand_made_clique_is_neither_run_nor_removed(user):
    labels = {"app.kubernetes.io/managed-by": "grove-operator", "app.kubernetes.io/part-of": "app"}
    manifest = {"apiVersion": "grove.io/v1alpha1", "kind": "PodClique", "spec": clique("a")["spec"]}
    hand_made = user.create("pclq", manifest | {"metadata": {"name": "app-1-a", "labels": labels}})
    user.run(clique("a"))
    user.scale("pcs", "app", 0)
    user.gone("pclq", "app-0-a")
    user.ready()
    assert user.get("pclq", "app-1-a") == hand_made
