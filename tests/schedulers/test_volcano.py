import json

import pytest

from harness.gangs import GPU
from harness.waiting import eventually
from harness.why import explains
from harness.workloads import clique, image_of, name_of, pod_clique_set, uid_of

pytestmark = pytest.mark.usefixtures("volcano")


@pytest.fixture
def user(user):
    user.scheduler = "volcano"
    user.add("queue", user.namespace, spec={"weight": 1})
    user.set_volcano_queue("Open")
    return user


def test_a_group_that_wakes_without_room_blocks_no_replacement_and_starts_only_whole(user, site):
    [node] = site.nodes(1)
    user.start("app", *user.model(replicas=0))
    user.serves(2)
    user.scale("pcsg", "app-0-g", 1)
    user.pending("app-0-g-0-worker-0")
    frontend = user.pods()["app-0-front-0"]
    user.delete("pod", name_of(frontend))
    user.replacement(frontend)
    user.let_the_scheduler_act()
    assert not user.bound("app-0-g")
    site.resize(node, 2)
    user.serves(4)


def test_an_update_that_loses_its_room_stops_after_one_step_and_says_why(user, site):
    site.nodes(2, 2)
    user.start("app", *user.model(replicas=2))
    user.serves(6)
    user.strategy(type="Coherent")
    user.start("other", user.role("w", 2))
    user.pending("other-0-w-1")
    user.age()
    user.edit(*user.model("server:2", replicas=2))
    user.runs("other", 2)
    user.condition("pcs", "app", "UpdateInProgress", "True", "does not keep the room that an update frees")
    assert [image_of(pod) for pod in user.bound("app-0-g")] == ["server:1"] * 2
    user.remove("other")
    eventually(lambda: [image_of(pod) for pod in user.bound("app-0-g")] == ["server:2"] * 4)


def test_an_update_waits_while_its_queue_is_closed(user, site):
    site.nodes(2)
    user.start("app", *user.model())
    user.serves(4)
    before = set(map(uid_of, user.members("app")))
    user.set_volcano_queue("Closed")
    user.edit(*user.model("server:2"))
    user.reports(f"queue {user.namespace} is Closed")
    assert set(map(uid_of, user.members("app"))) == before
    user.set_volcano_queue("Open")
    eventually(lambda: [image_of(pod) for pod in user.bound("app-0-g")] == ["server:2"] * 2)


def test_further_pods_of_a_high_priority_take_no_room_from_a_minimum(user, site):
    site.nodes(3)
    high, low = user.priority_class(900), user.priority_class(100)
    user.start("app", user.role("a", 3, priority=high, minAvailable=1), user.role("b", 2, priority=low))
    user.runs("app-0-b", 2)
    user.runs("app-0-a", 1)
    assert user.get("volcano", "app-0")["spec"]["priorityClassName"] == high


def test_the_gang_whose_pods_have_the_higher_priority_goes_first(user, site):
    [node] = site.nodes(0)
    user.start("old", user.role("w", 2))
    user.pending("old-0-w-1")
    user.age()
    user.start("urgent", user.role("w", 2, priority=user.priority_class(500)))
    user.pending("urgent-0-w-1")
    user.let_the_scheduler_act()
    site.resize(node, 2)
    user.runs("urgent", 2)


def test_why_names_the_queue_whose_capability_is_reached(user, site):
    site.nodes(8)
    user.patch("queue", user.namespace, {"spec": {"capability": {GPU: "3"}}})
    user.start("first", user.role("w", 2))
    user.runs("first", 2)
    user.start("app", user.role("w", 2))
    words = f"capability is 3 {GPU}, of which 2 are allocated, and the gang needs 2 more"
    explains(user, "app", "QueueQuotaExceeded", saying=words, remedy="quota raised")


def test_a_gang_stays_in_the_queue_that_the_webhook_took_from_its_namespace(user, site, cluster):
    site.nodes(2)
    annotations = {"scheduling.volcano.sh/queue-name": user.namespace}
    cluster.request(
        "PATCH", f"/api/v1/namespaces/{user.namespace}", {"metadata": {"annotations": annotations}}
    )
    eventually(lambda: user.get("queue", "default"))
    user.patch("queue", "default/status", {"status": {"state": "Open"}})
    user.submit("app", *user.model(replicas=0))
    user.serves(2)
    user.scale("pcsg", "app-0-g", 1)
    user.serves(4)
    assert user.get("volcano", "app-0")["spec"]["queue"] == user.namespace


def test_an_added_role_without_room_blocks_no_replacement(user, site):
    site.nodes(2)
    user.start("app", *user.model())
    user.serves(4)
    user.edit(*user.model(), user.role("cache"))
    user.pending("app-0-cache-0")
    frontend = user.pods()["app-0-front-0"]
    user.delete("pod", name_of(frontend))
    user.replacement(frontend)
    site.nodes(1)
    user.serves(5)


def test_pods_without_requests_let_half_a_gang_start_as_the_warning_says(user, site, cluster):
    site.nodes(1)
    nowhere = {"schedulerName": "volcano", "nodeSelector": {"no": "such-node"}}
    metadata = {"annotations": {"scheduling.grove.io/volcano-queue": user.namespace}}
    half = pod_clique_set(user.role("w"), clique("helper", pod=nowhere), name="half", metadata=metadata)
    assert (
        "request some CPU or memory"
        in cluster.kubectl("create", "-n", user.namespace, "-f", "-", input=json.dumps(half)).stderr
    )
    user.runs("half", 1)
    user.remove("half")
    user.start(
        "app",
        user.role("w"),
        clique("helper", pod=nowhere, container={"resources": {"requests": {"cpu": "1m"}}}),
    )
    user.pending("app-0-w-0")
    user.let_the_scheduler_act()
    assert not user.bound("app")
