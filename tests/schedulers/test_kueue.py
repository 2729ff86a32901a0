import pytest

from harness.gangs import GPU, IN_ONE_RACK, RACK, SAMPLE
from harness.waiting import eventually
from harness.why import explains, heals
from harness.workloads import condition, group, image_of, name_of, uid_of

pytestmark = pytest.mark.usefixtures("kueue")

PREFIX = "kueue.x-k8s.io/"
RECREATE = {"policy": "RecreateReplica", "limit": 0}


class Queue:
    """The user's ClusterQueue, with one flavor."""

    def __init__(self, user):
        self._user, self._name = user, user.namespace

    def open(self, gpus, **flavor):
        user, name = self._user, self._name
        user.add("flavor", name, spec=flavor)
        spec = {"namespaceSelector": {}, "preemption": {"withinClusterQueue": "LowerPriority"}}
        user.add("cluster-queue", name, spec=spec | self._quota(gpus))
        user.add("local-queue", "queue", spec={"clusterQueue": name})

    def open_by_topology(self, gpus):
        self.open(gpus, topologyName="sandbox", nodeLabels={"kubernetes.io/os": "linux"})

    def resize(self, gpus):
        self._user.patch("cluster-queue", self._name, {"spec": self._quota(gpus)})

    def stop(self, policy):
        self._user.patch("cluster-queue", self._name, {"spec": {"stopPolicy": policy}})

    def uses(self, gpus, waiting=0):
        __tracebackhide__ = True

        def check():
            status = self._user.status("cluster-queue", self._name)
            used = {each["name"]: each["total"] for each in status["flavorsUsage"][0]["resources"]}
            assert (used[GPU], status["pendingWorkloads"]) == (str(gpus), waiting), self._user.names(
                "workload"
            )

        eventually(check)

    def _quota(self, gpus):
        resources = [{"name": "cpu", "nominalQuota": "100"}, {"name": GPU, "nominalQuota": str(gpus)}]
        flavors = [{"name": self._name, "resources": resources}]
        return {"resourceGroups": [{"coveredResources": ["cpu", GPU], "flavors": flavors}]}


@pytest.fixture
def user(user):
    user.scheduler = "kueue"
    return user


@pytest.fixture
def queue(user):
    return Queue(user)


def images(user, prefix="app-0-g"):
    return [image_of(pod) for pod in user.bound(prefix)]


def uids(user, prefix="app"):
    return set(map(uid_of, user.members(prefix)))


def test_a_gang_is_admitted_whole_by_quota_and_runs_on_the_nodes_of_its_flavor(user, site, queue):
    site.rack("block-0/rack-0", 8)
    site.rack("block-0/rack-1", 2)
    queue.open(1, nodeLabels={RACK: "rack-1"})
    user.start("app", *user.model(replicas=2, minAvailable=1))
    user.waits("app-0", "WaitingForQuota", f"insufficient quota for {GPU}")
    user.waits("app-0-g-0", "WaitingForQuota", "once the gang app-0 has been admitted")
    explains(user, "app", "QueueQuotaExceeded", saying=GPU, remedy="quota raised")
    assert (user.all("pod"), user.names("workload")) == ([], {"app-0"})
    queue.resize(3)
    user.serves(4)
    queue.uses(2, waiting=1)
    assert site.racks_of(user.members("app")) == {"block-0/rack-1"}
    user.condition("workload", "app-0", "PodsReady", "True")
    # Kueue knows nothing of the nodes, so it admits a gang that gang scheduling then keeps waiting.
    queue.resize(4)
    user.waits("app-0-g-0", "InsufficientRoom")
    assert not user.bound("app-0-g-1")


def test_a_preempted_gang_waits_in_the_queue_again_and_has_not_failed(user, site, queue):
    site.nodes(4)
    queue.open(4)
    model = user.model(replicas=2, minAvailable=1, recovery=RECREATE)
    user.start("app", *model, terminationDelay="2s")
    frontends = user.serves(6)
    user.add("workload-priority", user.namespace, value=100)
    user.start("half", user.role("w", 2), labels={PREFIX + "priority-class": user.namespace})
    user.runs("half", 2)
    assert (user.frontends(), len(user.bound("app-0-g-0"))) == (frontends, 2)
    user.start("rest", user.role("w", 2), priorityClassName=user.priority_class(50))
    user.runs("rest", 2)
    user.waits("app-0", "WaitingForQuota", "insufficient unused quota")
    queue.uses(4, waiting=1)
    assert not user.members("app")
    assert not any("failingSince" in each["status"] for kind in ("pclq", "pcsg") for each in user.all(kind))
    user.remove("half")
    user.serves(4)
    user.remove("rest")
    user.serves(6)
    assert not user.events("GangTerminated")
    heals(user)


def test_a_preempted_minimum_comes_back_whole_although_a_further_pod_was_spared(user, site, queue):
    site.nodes(10)
    queue.open(7)
    user.start("app", user.role("a", 3, minAvailable=2), user.role("b", 4))
    user.serves(7)
    user.start("urgent", user.role("w", 4), priorityClassName=user.priority_class(50))
    user.runs("urgent", 4)
    user.waits("app-0", "WaitingForQuota", "3 more needed")
    queue.uses(5, waiting=1)
    user.remove("urgent")
    user.serves(7)


def test_a_minimum_of_two_revisions_is_admitted_whole(user, site, queue):
    site.nodes(8)
    queue.open(6)
    fields = {"minAvailable": 3, "rolling": {"partition": 2}}
    user.start("app", user.role("w", 4, **fields))
    user.serves(4)
    user.edit(user.role("w", 4, gpus=2, **fields))
    queue.uses(6)
    user.runs("app", 4)
    queue.stop("HoldAndDrain")
    eventually(lambda: not user.all("pod"))
    queue.resize(3)
    queue.stop("None")
    user.waits("app-0", "WaitingForQuota", "quota")
    queue.uses(0, waiting=1)
    queue.resize(6)
    user.runs("app", 4)
    queue.uses(6)


def test_scaling_takes_quota_and_gives_it_back(user, site, queue):
    site.nodes(8)
    queue.open(5)
    user.start("app", *user.model(), user.role("cache", minAvailable=1))
    frontends = user.serves(5)
    user.scale("pclq", "app-0-cache", 4)
    user.runs("app-0-cache", 3)
    queue.uses(5, waiting=1)
    user.scale("pcsg", "app-0-g", 0)
    user.runs("app-0-cache", 4)
    queue.uses(4)
    user.scale("pcsg", "app-0-g", 2)
    queue.uses(4, waiting=1)
    user.scale("pclq", "app-0-cache", 1)
    user.runs("app-0-g", 4)
    queue.uses(5)
    assert user.frontends() == frontends
    user.scale("pcs", "app", 2)
    queue.uses(5, waiting=1)
    user.scale("pcs", "app", 0)
    user.has("workload")
    queue.uses(0)


@pytest.mark.parametrize("strategy", ["RollingRecreate", "Coherent"])
def test_an_update_and_a_recovery_keep_their_quota_from_what_waits(user, site, queue, strategy):
    site.nodes(8)
    queue.open(4)
    fields = {"replicas": 2, "minAvailable": 1, "recovery": {"policy": "RecreateReplica"}}
    user.start("app", *user.model(**fields))
    user.serves(6)
    user.strategy(type=strategy)
    user.start("other", user.role("w", 2))
    queue.uses(4, waiting=1)
    for pod in user.members("app"):
        user.set_exit_delay(pod, "2s")
    _, *rest = user.model("server:2", **fields)
    user.edit(user.role("front", 2, gpus=0, image="server:2"), *rest)
    eventually(lambda: images(user, "app") == ["server:2"] * 6, timeout=60)
    user.serves(6)
    user.condition("pcs", "app", "UpdateInProgress", "False")
    before = uids(user, "app-0-g-1")
    eventually(lambda: user.status("pclq", "app-0-g-1-worker").get("readyRanks", False))
    user.end_pod(user.pods()["app-0-g-1-worker-0"])
    eventually(lambda: len(uids(user, "app-0-g-1") - before) == 2)
    user.serves(6)
    queue.uses(4, waiting=1)
    assert not user.members("other")


@pytest.mark.parametrize("strategy", ["RollingRecreate", "Coherent"])
def test_an_update_to_larger_pods_is_charged_for_them(user, site, queue, strategy):
    site.nodes(8)
    queue.open(5)
    user.start("app", *user.model(replicas=2, minAvailable=1))
    frontends = user.serves(6)
    user.strategy(type=strategy)
    front, leader, _, model = user.model(replicas=2, minAvailable=1)
    user.edit(front, leader, user.role("worker", gpus=2), model)
    user.condition("pcs", "app", "UpdateInProgress", "True", "1 more needed")
    queue.uses(3, waiting=1)
    queue.resize(6)
    user.serves(6)
    queue.uses(6)
    assert user.frontends() == frontends


def test_a_surge_has_quota_of_its_own_until_the_update_ends(user, site, queue):
    site.nodes(8)
    queue.open(3)
    surge = {"maxSurge": 1, "maxUnavailable": 0}

    def roles(image):
        _, *model = user.model(image, rollingUpdate=surge)
        return user.role("front", image=image, rolling=surge), *model

    user.start("app", *roles("server:1"))
    user.serves(3)
    before = uids(user)
    user.edit(*roles("server:2"))
    queue.uses(3, waiting=2)
    assert uids(user) == before
    queue.resize(6)
    eventually(lambda: images(user, "app") == ["server:2"] * 3)
    queue.uses(3)
    user.has("workload", "app-0")


def test_a_suspended_or_deleted_set_holds_no_quota_and_leaves_no_pod(user, site, queue):
    site.nodes(4)
    queue.open(4)
    user.start("app", *user.model(replicas=2, minAvailable=1))
    user.serves(6)
    assert not any(pod["metadata"].get("finalizers") for pod in user.all("pod"))
    user.patch("pcs", "app", {"spec": {"suspend": True}})
    user.has("workload")
    queue.uses(0)
    user.patch("pcs", "app", {"spec": {"suspend": False}})
    user.serves(6)
    user.has("workload", "app-0", "app-0-g-0")
    user.remove("app")
    queue.uses(0)


def test_an_update_waits_while_the_queue_is_stopped_and_a_drain_ends_the_pods(user, site, queue):
    site.nodes(2)
    queue.open(2)
    user.start("app", *user.model())
    user.serves(4)
    before = uids(user)
    queue.stop("Hold")
    user.condition("local-queue", "queue", "Active", "False")
    user.edit(*user.model("server:2"))
    user.reports("its LocalQueue queue is not active")
    assert uids(user) == before
    queue.stop("HoldAndDrain")
    eventually(lambda: not user.all("pod"))
    queue.stop("None")
    eventually(lambda: images(user) == ["server:2"] * 2)
    user.serves(4)


def test_a_leader_and_its_workers_share_a_rack_and_give_its_nodes_back(user, site, queue):
    site.rack("block-0/rack-0", 1, 1)
    site.rack("block-0/rack-1", 1, 1, 1)
    queue.open_by_topology(8)
    front, leader, _, _ = user.model()
    user.start(
        "app",
        front,
        leader,
        user.role("worker", 2),
        group("g", "leader", "worker", topologyConstraint=IN_ONE_RACK),
    )
    frontends = user.serves(5)
    assert site.racks_of(user.members("app-0-g")) == {"block-0/rack-1"}
    leader = user.pods()["app-0-g-0-leader-0"]
    user.delete("pod", name_of(leader))
    assert user.replacement(leader)["spec"]["nodeName"] == leader["spec"]["nodeName"]
    user.start("other", user.role("w", 3), topologyConstraint=IN_ONE_RACK)
    user.waits("other-0", "WaitingForQuota", "topology")
    user.scale("pcsg", "app-0-g", 0)
    user.runs("other", 3)
    assert user.frontends() == frontends


def test_pods_that_grow_one_by_one_stay_in_their_full_rack(user, site, queue):
    site.rack("block-0/rack-0", 2, 2)
    queue.open_by_topology(8)
    user.start("app", user.role("w", 2), topologyConstraint=IN_ONE_RACK)
    eventually(lambda: len(user.bound("app")) == 2)
    user.serves(2)
    site.rack("block-0/rack-1", 2)
    user.edit(user.role("w", 2, gpus=2, image="server:2"), topologyConstraint=IN_ONE_RACK)
    with user.watching(site.in_one_rack("app")):
        eventually(lambda: images(user, "app") == ["server:2"] * 2)
    queue.uses(4)


def test_pods_that_kueue_manages_for_the_go_operator_are_taken_over(user, site, queue, cluster):
    site.nodes(2)
    queue.open(2)
    user.start("app", *user.model())
    user.serves(4)
    before = uids(user)
    cluster.stop("operator")
    try:
        annotations = {"grove.io/pod-set-digests": None}
        user.patch(
            "workload",
            "app-0",
            {"metadata": {"labels": None, "annotations": annotations, "ownerReferences": None}},
        )
        for pod in user.members("app"):
            managed = {"labels": {PREFIX + "managed": "true"}, "finalizers": [PREFIX + "managed"]}
            user.patch(
                "pod",
                name_of(pod),
                {"metadata": managed | {"annotations": {PREFIX + "pod-suspending-parent": None}}},
            )
        eventually(lambda: len(user.get("workload", "app-0")["metadata"].get("ownerReferences", ())) == 4)
    finally:
        cluster.start("operator")
    eventually(
        lambda: (
            [each["kind"] for each in user.get("workload", "app-0")["metadata"]["ownerReferences"]]
            == ["PodCliqueSet"]
        )
    )
    assert uids(user) == before
    worker = user.pods()["app-0-g-0-worker-0"]
    user.set_exit_delay(worker, "2s")
    user.delete("pod", name_of(worker))
    user.replacement(worker)
    user.gone("pod", name_of(worker))
    assert len(uids(user) & before) == 3
    assert condition(user.get("workload", "app-0"), "Admitted")["status"] == "True"
    user.remove("app")


def test_the_sample_runs_as_its_page_says(user, site):
    site.nodes(8, 8, 8, 8)
    user.cluster.kubectl("apply", "-n", user.namespace, "-f", SAMPLE.with_name("kueue.yaml"))
    user.runs("queued", 2)
    explains(user, "queued", "QueueQuotaExceeded", saying="16 more needed", remedy="quota raised")
    groups = user.get("cluster-queue", "inference")["spec"]["resourceGroups"]
    groups[0]["flavors"][0]["resources"][2]["nominalQuota"] = "32"
    user.patch("cluster-queue", "inference", {"spec": {"resourceGroups": groups}})
    user.runs("queued", 4)
