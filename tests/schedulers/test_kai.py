from contextlib import nullcontext

import pytest

from harness.gangs import IN_ONE_RACK
from harness.third_party import older_kai
from harness.waiting import eventually
from harness.why import answer
from harness.workloads import image_of, name_of, uid_of

pytestmark = pytest.mark.usefixtures("kai")

LEADER, WORKER = "app-0-g-0-leader-0", "app-0-g-0-worker-0"
RECREATES = {"policy": "RecreateReplica"}


@pytest.fixture
def user(user):
    user.scheduler = "kai-scheduler"
    user.kai_queue(user.namespace, parentQueue="department")
    return user


@pytest.fixture(scope="class", params=["with the field", "without the field"])
def either_crd(request, kai, cluster):
    """Each change of the CRD ends KAI's watch, and KAI backs off for longer each time. So the tests share one."""
    has_field, wants_field = "stalenessGracePeriod" in str(kai["spec"]), request.param == "with the field"
    if wants_field and not has_field:
        pytest.skip("this KAI is older than v0.17")
    with older_kai(cluster, kai) if has_field and not wants_field else nullcontext():
        yield


def let_kai_evict(user):
    """Return once KAI has evicted two later PodGroups in turn for being short of pods, and so any earlier one."""
    for name in (f"{user.namespace}-first", f"{user.namespace}-second"):
        user.add("kai", name, spec={"minMember": 2, "queue": user.namespace})
        metadata = {"name": name, "annotations": {"pod-group-name": name}}
        spec = {
            "schedulerName": "kai-scheduler",
            "nodeName": "node-0",
            "containers": [{"name": "a", "image": "a"}],
        }
        user.create("pod", {"metadata": metadata, "spec": spec})
        user.gone("pod", name)


@pytest.mark.parametrize("named_in", ["podSpec", "template"])
def test_a_higher_priority_preempts_the_scaled_gang_and_that_is_no_failure(user, site, named_in):
    site.nodes(2, 2)
    user.start("app", *user.model(replicas=2, recovery=RECREATES))
    user.serves(6)
    eventually(lambda: bool(user.status("pclq", "app-0-g-1-worker").get("readyRanks")))
    base = {uid_of(pod) for prefix in ("app-0-front", "app-0-g-0") for pod in user.members(prefix)}
    high = user.priority_class(90)
    if named_in == "podSpec":
        user.start("urgent", user.role("w", 2, priority=high))
    else:
        user.start("urgent", user.role("w", 2), priorityClassName=high)
    user.runs("urgent", 2)
    assert set(map(uid_of, user.bound("app"))) == base
    user.pending("app-0-g-1-leader-0")
    assert not user.status("pcsg", "app-0-g").get("recoveries")


def test_the_scaled_gang_is_preempted_first_although_its_base_gang_was_created_late(user, site):
    site.nodes(2, 2)
    user.start("app", *user.model(replicas=2))
    user.serves(6)
    user.patch("pclq", "app-0-front", {"metadata": {"finalizers": ["example.com/hold"]}})
    user.delete("pcs", "app")
    user.gone("pcs", "app")
    user.has("kai")
    user.start("app", *user.model(replicas=2))
    eventually(lambda: user.get("pg", "app-0-g-0"))
    user.let_the_scheduler_act()
    user.age()
    user.patch("pclq", "app-0-front", {"metadata": {"finalizers": None}})
    eventually(lambda: user.get("pg", "app-0"))
    user.serves(6)
    base = {uid_of(pod) for prefix in ("app-0-front", "app-0-g-0") for pod in user.members(prefix)}
    user.start("urgent", user.role("w", 2), priorityClassName=user.priority_class(90))
    user.runs("urgent", 2)
    assert set(map(uid_of, user.bound("app"))) == base


def test_a_coherent_update_goes_through_on_a_full_cluster(user, site):
    site.nodes(2, 2)
    user.start("app", *user.model(replicas=2))
    frontends = user.serves(6)
    user.strategy(type="Coherent")
    user.edit(*user.model("server:2", replicas=2))
    eventually(lambda: [image_of(pod) for pod in user.bound("app-0-g")] == ["server:2"] * 4, timeout=60)
    let_kai_evict(user)
    assert user.serves(6) == frontends


def test_a_replaced_leader_stays_in_its_rack(user, site):
    site.rack("block-0/rack-0", 1, 1)
    user.start("app", *user.model(topologyConstraint=IN_ONE_RACK))
    frontends = user.serves(4)
    site.rack("block-0/rack-1", 1)
    leader = user.pods()[LEADER]
    site.cordon(leader["spec"]["nodeName"])
    user.delete("pod", name_of(leader))
    user.gone("pod", name_of(leader))
    user.let_the_scheduler_act()
    assert site.racks_of(user.bound("app-0-g")) == {"block-0/rack-0"}
    assert user.frontends() == frontends
    site.rack("block-0/rack-0", 1)
    assert site.racks_of(user.runs("app-0-g", 2)) == {"block-0/rack-0"}
    assert user.frontends() == frontends


def test_why_names_the_queue_whose_limit_is_reached(user, site):
    site.nodes(8)
    user.patch("kai-queue", user.namespace, {"spec": {"resources": {"gpu": {"limit": 1}}}})
    user.start("app", *user.model())

    def check():
        cause = answer(user, "app")["causes"][0]
        assert cause["reason"] == "QueueQuotaExceeded"
        assert user.namespace in cause["message"]
        assert "Limit is 1 GPUs" in cause["message"]

    user.pending(WORKER)
    eventually(check)


@pytest.mark.usefixtures("either_crd")
class TestAPartThatIsShortOfPods:
    def test_a_group_that_wakes_without_room_leaves_the_frontends_and_starts_only_whole(self, user, site):
        [node] = site.nodes(1)
        user.start("app", *user.model(replicas=0))
        frontends = user.serves(2)
        user.scale("pcsg", "app-0-g", 1)
        user.pending(WORKER)
        let_kai_evict(user)
        assert user.frontends() == frontends
        assert not user.bound("app-0-g")
        site.resize(node, 2)
        assert user.serves(4) == frontends

    def test_a_lost_rank_without_room_leaves_the_rest(self, user, site):
        site.nodes(1, 1)
        user.start("app", *user.model())
        frontends, pods = user.serves(4), user.pods()
        site.cordon(pods[WORKER]["spec"]["nodeName"])
        user.delete("pod", name_of(pods[WORKER]))
        user.gone("pod", name_of(pods[WORKER]))
        let_kai_evict(user)
        assert user.frontends() == frontends
        assert uid_of(user.pods()[LEADER]) == uid_of(pods[LEADER])
        site.nodes(1)
        assert user.serves(4) == frontends

    def test_a_replica_that_is_left_for_inspection_leaves_the_frontends(self, user, site):
        site.nodes(2)
        user.start("app", *user.model(recovery=RECREATES | {"limit": 0}))
        frontends = user.serves(4)
        eventually(lambda: bool(user.status("pclq", "app-0-g-0-worker").get("readyRanks")))
        user.end_pod(user.pods()[WORKER])
        user.reports("left for inspection")
        let_kai_evict(user)
        assert user.frontends() == frontends

    def test_new_pods_that_wait_for_a_slow_old_one_leave_the_frontends(self, user, site):
        site.nodes(2)
        user.start("app", *user.model())
        frontends, slow, leader = user.serves(4), user.pods()[WORKER], user.pods()[LEADER]
        user.set_exit_delay(slow, "30s")
        # KAI starts its clock only if it sees the gang short before the gated successors exist.
        members = ("app-0-g-0-leader", "app-0-g-0-worker")
        for name in members:
            user.patch("pclq", name, {"metadata": {"finalizers": ["example.com/hold"]}})
        user.edit(*user.model("server:2"))
        eventually(lambda: all("deletionTimestamp" in user.get("pclq", name)["metadata"] for name in members))
        user.delete("pod", name_of(leader))
        user.gone("pod", name_of(leader))
        user.let_the_scheduler_act()
        for name in members:
            user.patch("pclq", name, {"metadata": {"finalizers": None}})
        let_kai_evict(user)
        assert user.frontends() == frontends
        user.set_exit_delay(slow, "0s")
        assert user.serves(4) == frontends

    def test_a_long_back_off_leaves_the_frontends(self, user, site):
        site.nodes(2)
        user.start("app", *user.model())
        frontends = user.serves(4)
        for _ in range(4):
            worker = user.pods()[WORKER]
            user.end_pod(worker)
            user.replacement(worker)
        user.end_pod(user.pods()[WORKER])
        let_kai_evict(user)
        assert WORKER not in user.pods()
        assert user.frontends() == frontends

    @pytest.mark.parametrize("part", ["a waking group", "a lost rank", "an added role"])
    def test_a_part_without_room_blocks_no_replacement(self, user, site, part):
        nodes = site.nodes(1, 1)
        model = user.model(replicas=int(part != "a waking group"))
        user.start("app", *model)
        user.serves(2 if part == "a waking group" else 4)
        if part == "a waking group":
            site.resize(nodes[1], 0)
            user.scale("pcsg", "app-0-g", 1)
        elif part == "a lost rank":
            site.cordon(user.pods()[WORKER]["spec"]["nodeName"])
            user.delete("pod", name_of(user.pods()[WORKER]))
        else:
            user.edit(*model, user.role("cache"))
        user.pending("app-0-cache-0" if part == "an added role" else WORKER)
        frontend = user.pods()["app-0-front-0"]
        user.delete("pod", name_of(frontend))
        user.replacement(frontend)
        frontends = user.frontends()
        site.nodes(1)
        assert user.serves(5 if part == "an added role" else 4) == frontends
