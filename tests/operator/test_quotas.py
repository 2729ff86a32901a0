"""Sets that want more than their namespace's ResourceQuota allows."""

from harness.waiting import eventually
from harness.workloads import clique, group, name_of, pod_clique_set

ONE_CPU = {"resources": {"requests": {"cpu": "1"}}}


def test_one_whole_replica_starts_although_only_a_limit_range_says_what_its_pods_need(user):
    defaults = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "1"}}]}
    path = f"/api/v1/namespaces/{user.namespace}/limitranges"
    user.cluster.request("POST", path, {"metadata": {"name": "defaults"}, "spec": defaults})
    user.limit({"requests.cpu": "5"})
    with user.watching() as watch:
        user.create("pcs", pod_clique_set(clique("a", 3), replicas=3))
        user.condition("pcs", "app", "Available", "False", "1 of 3 replicas are available; cannot create Pod")
    assert len({pod["metadata"]["labels"]["grove.io/podclique"] for pod in watch.added()}) == 1

    user.patch("quota", "limit", {"spec": {"hard": {"requests.cpu": "9"}}})
    user.settled()


def test_an_evicted_rank_gets_its_quota_back_before_a_scale_out(user):
    user.limit({"requests.cpu": "2"})
    user.run(clique("a", 2, container=ONE_CPU), group("g", "a"))
    user.scale("pcsg", "app-0-g", 3)
    user.create("pcs", pod_clique_set(clique("a", container=ONE_CPU), name="small"))
    user.condition("pcs", "small", "Available", "False", "exceeded quota: limit")
    with user.watching() as watch:
        rank = user.pods()["app-0-g-0-a-1"]
        user.delete("pod", name_of(rank))
        user.replacement(rank)
    assert [pod["spec"]["hostname"] for pod in watch.added()] == ["app-0-g-0-a-1"]


def test_an_update_deletes_nothing_if_the_quota_has_room_for_only_some_of_the_new_ranks(user):
    user.limit({"requests.cpu": "5"})
    user.run(clique("a", 3, container=ONE_CPU), group("g", "a"))
    before = user.pod_uids()
    user.edit(clique("a", 3, container={"resources": {"requests": {"cpu": "2"}}}), group("g", "a"))
    (error,) = eventually(lambda: user.status("pcs", "app").get("lastErrors", []))
    assert error["code"] == "ERR_REPLACEMENT_IMPOSSIBLE"
    assert "exceeded quota: limit, requested: requests.cpu=6" in error["description"]
    assert user.pod_uids() == before
