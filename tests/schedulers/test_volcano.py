import pytest

from harness.gangs import GPU
from harness.waiting import eventually
from harness.why import explains
from harness.workloads import image_of, name_of, uid_of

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
