"""A placement is a prediction. When it fails, no gang stays half placed."""

from contextlib import closing

from harness.gangs import holds_nothing, node_of, released, workers
from harness.policies import validating
from harness.waiting import eventually
from harness.workloads import Watch, condition, name_of, uid_of


def refusing_to_release(user, hostname):
    """Have the API server refuse to lift one pod's gate, which stops a release half way."""
    spec = {"hostname": hostname, "containers": [{"name": "main", "image": "probe:1"}]}
    probe = {"metadata": {"name": "probe"}, "spec": spec}
    return validating(
        user,
        {"operations": ["CREATE", "UPDATE"], "resources": ["pods"]},
        f"object.spec.?hostname.orValue('') != '{hostname}' || has(object.spec.schedulingGates)",
        lambda: user.cluster.request("POST", f"{user.path('pod')}?dryRun=All", probe),
    )


def uids(pods):
    return set(map(uid_of, pods))


def is_backing_off(gang):
    return condition(gang, "Scheduled").items() >= {"status": "False", "reason": "RetryBackOff"}.items()


def retried(user):
    [event, *_] = eventually(lambda: user.events("PlacementRetried"))
    assert (event["type"], event["involvedObject"]["name"]) == ("Warning", "app-0")
    assert user.status("pg", "app-0")["placementRetries"] >= 1


def test_a_stolen_node_ends_in_a_retry_and_not_in_half_a_gang(user, site, cluster):
    stolen, _ = site.nodes(1, 1)
    with user.watching(site.never_overbooked) as watch, closing(Watch(user, "pg")) as gangs:
        cluster.stop("scheduler")
        user.submit("app", workers(2))
        eventually(lambda: len(released(user.members("app"))) == 2)
        first = uids(user.members("app"))
        user.intrude(stolen)
        cluster.start("scheduler")

        retried(user)
        # The back-off is hardly longer than the wait for the event, so polling could miss it.
        gangs.until(lambda: any(is_backing_off(gang) for _, gang in gangs.events))
        user.waits("app-0", saying="1 free")
        assert any(uid_of(pod) in first and "nodeName" in pod["spec"] for _, pod in watch.events)
        assert not released(user.members("app"))

        user.delete("pod", "outsider")
        assert not uids(user.runs("app", 2)) & first


def test_a_replacement_whose_node_is_stolen_is_bound_to_the_next_and_nothing_is_deleted(user, site, cluster):
    *_, spare = site.nodes(1, 1, 0)
    user.run(workers(2))
    survivor, victim = user.runs("app", 2)
    with user.watching(site.never_overbooked):
        cluster.stop("scheduler")
        user.delete("pod", name_of(victim))
        [robbed] = eventually(
            lambda: [pod for pod in released(user.members("app")) if "nodeName" not in pod["spec"]]
        )
        user.intrude(node_of(robbed))
        cluster.start("scheduler")

        user.condition("pod", name_of(robbed), "PodScheduled", "False", "Insufficient")
        site.resize(spare, 1)
        assert uids(user.runs("app", 2)) == uids([survivor, robbed])
    assert user.get("pod", name_of(robbed))["spec"]["nodeName"] == spare


def test_a_release_cut_short_by_the_operators_death_is_finished_first(user, site, cluster):
    urgent = {"metadata": {"name": user.namespace}, "value": 1000, "preemptionPolicy": "Never"}
    cluster.request("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", urgent)
    [node] = site.nodes(0)
    user.submit("app", workers(4))
    user.waits("app-0")
    with user.watching(holds_nothing("rival"), site.never_overbooked) as watch:
        with refusing_to_release(user, "app-0-w-3"):
            site.resize(node, 4)
            watch.until(lambda: released(pod for _, pod in watch.events))
            cluster.stop("operator")
        before = user.members("app")
        assert 0 < len(released(before)) < len(before) == 4

        # It outranks the gang, and would fit in the room that the gang has yet to take.
        user.submit("rival", workers(1, pod={"priorityClassName": user.namespace}))
        cluster.start("operator")
        assert uids(user.runs("app", 4)) == uids(before)
        user.waits("rival-0")


def test_a_release_that_cannot_be_finished_is_taken_back(user, site):
    site.nodes(3)
    with user.watching(site.never_overbooked):
        with refusing_to_release(user, "app-0-w-2"):
            user.submit("app", workers(3))
            half = user.runs("app", 2)
            retried(user)
            # They may be of a second try, which would be finished if the refusal ended now.
            for pod in half:
                user.gone("pod", name_of(pod))
        assert not uids(user.runs("app", 3)) & uids(half)
