"""The Workloads and pods that Grove writes under Kueue. Each test plays Kueue's part, by writing statuses."""

import subprocess
import sys

import pytest

from harness.policies import validating
from harness.third_party import Tenant
from harness.waiting import eventually
from harness.why import explains
from harness.workloads import GATE, clique, condition, gates, group, image_of, name_of, uid_of

pytestmark = pytest.mark.slow

PREFIX = "kueue.x-k8s.io/"
GPU = "nvidia.com/gpu"
BASE = ("app-0-front-0", "app-0-g-0-leader-0", "app-0-g-0-worker-0", "app-0-g-0-worker-1")
LONG_AGO = "2020-01-01T00:00:00Z"


class User(Tenant):
    def start(self, *entries, labels=None, **template):
        self.submit(
            *entries, metadata={"labels": {PREFIX + "queue-name": "queue", **(labels or {})}}, **template
        )

    def asked(self, name):
        """Wait for a Workload, and return the size of each pod set."""
        return {each["name"]: each["count"] for each in self.found("workload", name)["spec"]["podSets"]}

    def waiting(self, count=1):
        """Wait until so many Workloads have no status, and return their names."""

        def check():
            found = [name_of(each) for each in self.all("workload") if not each.get("status")]
            return len(found) == count and found

        return eventually(check)

    def report(self, name, *conditions, message="", **status):
        status["conditions"] = [
            {
                "type": kind,
                "status": state,
                "reason": kind,
                "message": message,
                "lastTransitionTime": LONG_AGO,
            }
            for kind, state in conditions
        ]
        self.patch("workload", f"{name}/status", {"status": status})

    def admit(self, name, *, checks=(), **assignment):
        assignments = [
            {"name": pod_set, "count": count, "flavors": {GPU: self.namespace}, **assignment}
            for pod_set, count in self.asked(name).items()
        ]
        admission = {"clusterQueue": "all", "podSetAssignments": assignments}
        self.report(
            name, ("QuotaReserved", "True"), ("Admitted", "True"), admission=admission, admissionChecks=checks
        )

    def reclaims(self, name, counts):
        def check():
            assert {
                each["name"]: each["count"]
                for each in self.status("workload", name).get("reclaimablePods", ())
            } == counts

        eventually(check)

    def serves(self, *entries, **options):
        self.start(*entries, **options)
        self.admit("app-0")
        pods = self.ready(*BASE)
        self.settled()
        return pods


@pytest.fixture
def user(cluster, namespace):
    user = User(cluster, namespace)
    tolerations = [{"key": "gpu", "operator": "Exists"}]
    user.add(
        "flavor", namespace, spec={"nodeLabels": {"kubernetes.io/os": "linux"}, "tolerations": tolerations}
    )
    user.add("local-queue", "queue", spec={"clusterQueue": "all"})
    return user


def role(name, replicas=1, *, gpus=1, image="server:1", pod=None, **spec):
    container = {"image": image, "resources": {"limits": {GPU: str(gpus)}}}
    return clique(name, replicas, container=container, pod={"schedulerName": "kueue", **(pod or {})}, **spec)


def model(*, front=1, gpus=1, image="server:1", **fields):
    members = role("leader", image=image), role("worker", 2, gpus=gpus, image=image)
    return role("front", front, minAvailable=1), *members, group("g", "leader", "worker", **fields)


def test_a_gang_has_one_workload_and_gets_pods_only_once_that_is_admitted(user):
    user.start(*model(front=2, replicas=2, minAvailable=1))
    assert list(user.asked("app-0").items()) == [
        ("app-0-front", 1),
        ("app-0-g-0-leader", 1),
        ("app-0-g-0-worker", 2),
    ]
    workload = user.get("workload", "app-0")
    assert workload["spec"]["queueName"] == "queue"
    assert workload["metadata"]["annotations"][PREFIX + "is-group-workload"] == "true"
    assert [(each["kind"], each["controller"]) for each in workload["metadata"]["ownerReferences"]] == [
        ("PodCliqueSet", False)
    ]
    user.report("app-0", ("QuotaReserved", "False"), message="3 more needed")
    user.condition("pcs", "app", "Available", "False", "3 more needed")
    explains(user, "app", "QueueQuotaExceeded", saying="3 more needed", remedy="quota raised")
    assert (user.all("pod"), user.names("workload")) == ([], {"app-0"})

    update = {"name": "app-0-g-0-worker", "annotations": {"example.com/checked": "yes"}}
    user.admit("app-0", checks=[{"name": "check", "state": "Ready", "podSetUpdates": [update]}])
    pod = user.ready(*BASE)["app-0-g-0-worker-0"]
    own = {
        key.removeprefix(PREFIX): value
        for side in ("labels", "annotations")
        for key, value in pod["metadata"][side].items()
    }
    expected = {
        "queue-name": "queue",
        "pod-group-name": "app-0",
        "prebuilt-workload-name": "app-0",
        "role-hash": "app-0-g-0-worker",
        "pod-group-total-count": "4",
        "pod-group-serving": "true",
        "pod-suspending-parent": "grove",
        "example.com/checked": "yes",
    }
    assert own.items() >= expected.items()
    assert (pod["spec"]["schedulerName"], pod["spec"]["nodeSelector"]) == (
        "default-scheduler",
        {"kubernetes.io/os": "linux"},
    )
    assert {"key": "gpu", "operator": "Exists"} in pod["spec"]["tolerations"]
    user.condition("workload", "app-0", "PodsReady", "True")
    asked = sorted(map(user.asked, user.waiting(2)), key=len)
    assert asked == [{"app-0-front": 1}, {"app-0-g-1-leader": 1, "app-0-g-1-worker": 2}]
    user.settled()


def test_the_gates_of_kueues_webhook_are_lifted_once_admitted(user):
    both = [{"name": PREFIX + "admission"}, {"name": PREFIX + "topology"}, {"name": "example.com/other"}]
    user.start(role("w", pod={"schedulingGates": both}))
    user.admit("app-0")
    eventually(lambda: [gates(pod) for pod in user.all("pod")] == [["example.com/other", GATE]])


@pytest.mark.parametrize("strategy", ["RollingRecreate", "Coherent"])
def test_an_update_of_the_image_keeps_its_workload(user, strategy):
    user.serves(*model())
    before = uid_of(user.get("workload", "app-0"))
    user.strategy(type=strategy)
    user.edit(*model(image="server:2"))
    eventually(lambda: [image_of(pod) for pod in user.all("pod")].count("server:2") == 3)
    user.settled()
    assert [uid_of(each) for each in user.all("workload")] == [before]
    user.reclaims("app-0", {})


def test_a_recreation_keeps_its_quota_while_only_some_members_are_back(user):
    pods = user.serves(*model(recovery={"policy": "RecreateReplica"}))
    eventually(lambda: user.status("pclq", "app-0-g-0-worker").get("readyRanks", False))
    leader = uid_of(user.get("pclq", "app-0-g-0-leader"))
    user.patch("pclq", "app-0-g-0-worker", {"metadata": {"finalizers": ["example.com/hold"]}})
    user.end_pod(pods["app-0-g-0-worker-0"])
    eventually(lambda: uid_of(user.get("pclq", "app-0-g-0-leader")) != leader)
    user.gone("pod", name_of(pods["app-0-g-0-leader-0"]))
    user.let_the_operator_act()
    user.patch("pclq", "app-0-g-0-worker", {"metadata": {"finalizers": None}})
    user.replacement(pods["app-0-g-0-worker-1"])
    user.ready(*BASE)
    assert user.names("workload") == {"app-0"}
    user.reclaims("app-0", {})


def test_each_anchor_starts_with_its_own_workload(user):
    def roles(image):
        _, *rest = model(image=image, replicas=2, minAvailable=1)
        return role("front", 2, image=image, minAvailable=1), *rest

    user.start(*roles("server:1"))
    user.admit("app-0")
    for name in user.waiting(2):
        user.admit(name)
    eventually(lambda: len(user.pods()) == 8)
    user.strategy(type="Coherent")
    user.edit(*roles("server:2"))
    eventually(lambda: [image_of(pod) for pod in user.all("pod")] == ["server:2"] * 8)
    user.settled()
    user.patch("pcs", "app", {"spec": {"suspend": True}})
    user.has("workload")
    user.patch("pcs", "app", {"spec": {"suspend": False}})
    _, second = sorted(user.waiting(2))
    user.admit(second)
    eventually(
        lambda: [pod["metadata"]["labels"]["grove.io/podgang"] for pod in user.all("pod")] == [second] * 4
    )


def test_a_scale_out_between_two_deletes_of_a_coherent_step_asks_for_quota_before_the_anchor(user):
    def roles(size):
        budgets = {key: {"maxUnavailable": 2} for key in ("rollingUpdate", "disruptionBudget")}
        return role("w", size, minAvailable=size), group("g", "w", replicas=2, minAvailable=2, **budgets)

    user.start(*roles(1))
    user.admit("app-0")
    user.settled()
    user.strategy(type="Coherent")
    second = user.path("pclq", "app-0-g-1-w")
    with validating(
        user,
        {"operations": ["DELETE", "CREATE"], "resources": ["podcliques", "pods/eviction"]},
        "!request.name.startsWith('app-0-g-1-w')",
        lambda: user.cluster.request("DELETE", f"{second}?dryRun=All"),
    ):
        user.edit(*roles(2))
        eventually(lambda: set(user.pods()) == {"app-0-g-1-w-0"})
        user.scale("pcsg", "app-0-g", 3)
        [scaled] = user.waiting()
        assert user.asked(scaled) == {"app-0-g-2-w": 2}
    user.admit(scaled)
    [anchor] = user.waiting()
    assert user.asked(anchor) == {"app-0-g-0-w": 2, "app-0-g-1-w": 2}
    user.admit(anchor)
    user.ready(*(f"app-0-g-{index}-w-{rank}" for index in range(3) for rank in range(2)))


def test_a_workload_counts_as_ready_if_a_further_pod_serves_in_place_of_its_own(user):
    user.start(role("front", 2, minAvailable=1), role("w"))
    user.admit("app-0")
    user.admit(*user.waiting())
    pods = user.ready("app-0-front-0", "app-0-front-1", "app-0-w-0")
    user.condition("workload", "app-0", "PodsReady", "True")
    user.set_ready(pods["app-0-front-0"], False)
    eventually(lambda: user.status("pclq", "app-0-front")["readyReplicas"] == 1)
    user.admit("app-0")
    user.condition("workload", "app-0", "PodsReady", "True")


def test_an_update_of_resources_asks_for_the_whole_replica_again(user):
    frontend = user.serves(*model())["app-0-front-0"]
    user.edit(*model(gpus=2))
    [name] = user.waiting()
    assert user.asked(name) == {"app-0-g-0-leader": 1, "app-0-g-0-worker": 2}
    user.reclaims("app-0", {"app-0-g-0-leader": 1, "app-0-g-0-worker": 2})
    user.condition("pcs", "app", "UpdateInProgress", "True", f"until Kueue admits the Workload {name}")
    user.admit(name)
    assert uid_of(user.ready(*BASE)["app-0-front-0"]) == uid_of(frontend)


def test_a_group_at_zero_gives_its_quota_back_once_its_pods_have_ended(user):
    worker = user.serves(*model())["app-0-g-0-worker-0"]
    user.set_exit_delay(worker, "1h")
    user.scale("pcsg", "app-0-g", 0)
    user.reclaims("app-0", {"app-0-g-0-leader": 1, "app-0-g-0-worker": 1})
    user.delete("pod", name_of(worker), gracePeriodSeconds=0)
    user.reclaims("app-0", {"app-0-g-0-leader": 1, "app-0-g-0-worker": 2})
    user.patch("pcs", "app", {"spec": {"suspend": True}})
    user.has("workload")


@pytest.mark.parametrize("how", ["evicted", "deleted"])
def test_the_pods_of_a_workload_that_loses_its_admission_are_preempted_and_ask_again(user, how):
    recovery = {"policy": "RecreateReplica", "limit": 0}
    user.serves(*model(recovery=recovery), terminationDelay="1s")
    before = uid_of(user.get("workload", "app-0"))
    if how == "evicted":
        user.report("app-0", ("Admitted", "True"), ("Evicted", "True"), message="for a better one")
    else:
        user.delete("workload", "app-0")
    eventually(lambda: uid_of(user.get("workload", "app-0")) != before and not user.all("pod"))
    assert len(user.asked("app-0")) == 3
    eventually(lambda: condition(user.get("pg", "app-0"), "Scheduled").get("reason") == "WaitingForQuota")
    user.condition("pclq", "app-0-front", "MinAvailableBreached", "True")
    assert "failingSince" not in user.status("pclq", "app-0-front")
    user.admit("app-0")
    user.ready(*BASE)
    eventually(lambda: user.events("Preempted"))
    assert not user.errors()


def test_no_pod_is_replaced_while_its_queue_is_missing(user):
    before = user.serves(*model())
    user.delete("local-queue", "queue")
    user.let_the_operator_act()
    user.edit(*model(image="server:2"))
    user.reports("its LocalQueue queue does not exist")
    assert user.pod_uids() == {hostname: uid_of(pod) for hostname, pod in before.items()}
    user.add("local-queue", "queue")
    eventually(lambda: [image_of(pod) for pod in user.all("pod")].count("server:2") == 3)


def test_a_workload_has_the_priority_class_that_the_set_names(user):
    low, high = f"{user.namespace}-low", f"{user.namespace}-high"
    user.start(role("w"), labels={PREFIX + "priority-class": low})
    user.reports(f"there is no WorkloadPriorityClass {low}")
    user.add("workload-priority", low, value=10)
    user.add("workload-priority", high, value=20)
    assert user.found("workload", "app-0")["spec"]["priority"] == 10
    user.patch("pcs", "app", {"metadata": {"labels": {PREFIX + "priority-class": high}}})
    eventually(lambda: user.get("workload", "app-0")["spec"]["priority"] == 20)


def test_a_leader_and_its_workers_ask_for_one_domain(user):
    key = "topology.grove.io/rack"
    user.add("ct", user.namespace, spec={"levels": [{"domain": "rack", "key": key}]})
    assert user.found("kueue-topology", user.namespace)["spec"]["levels"] == [{"nodeLabel": key}]
    user.start(*model(topologyConstraint={"topologyName": user.namespace, "pack": {"required": "rack"}}))
    together = {"required": key, "podSetGroupName": "app-0-g-0"}
    pod_sets = user.found("workload", "app-0")["spec"]["podSets"]
    assert [each.get("topologyRequest") for each in pod_sets] == [None, together, together]
    user.admit("app-0", topologyAssignment={"levels": [key], "slices": []})
    worker = eventually(lambda: user.pods().get("app-0-g-0-worker-0", False))
    assert PREFIX + "topology" in gates(worker)
    assert worker["metadata"]["annotations"][PREFIX + "podset-required-topology"] == key
    user.scale("pcsg", "app-0-g", 0)
    user.reclaims("app-0", {"app-0-g-0-leader": 1, "app-0-g-0-worker": 2})
    assignments = user.status("workload", "app-0")["admission"]["podSetAssignments"]
    assert ["topologyAssignment" in each for each in assignments] == [True, False, False]


def test_a_pod_that_kueue_manages_loses_its_finalizer_and_keeps_running(user):
    pod = user.serves(*model())["app-0-front-0"]
    finalizers = [PREFIX + "managed", "example.com/other"]
    user.patch(
        "pod", name_of(pod), {"metadata": {"labels": {PREFIX + "managed": "true"}, "finalizers": finalizers}}
    )
    eventually(lambda: user.get("pod", name_of(pod))["metadata"]["finalizers"] == ["example.com/other"])
    metadata = user.patch("pod", name_of(pod), {"metadata": {"finalizers": None}})["metadata"]
    assert PREFIX + "managed" not in metadata["labels"]
    assert "deletionTimestamp" not in metadata


def test_a_set_that_is_created_again_adopts_its_orphaned_workload(user):
    user.serves(*model())
    before = user.pod_uids()
    user.delete("pcs", "app", propagationPolicy="Orphan")
    user.gone("pcs", "app")
    user.start(*model())
    owner = uid_of(user.settled())
    eventually(
        lambda: (
            [each["uid"] for each in user.get("workload", "app-0")["metadata"].get("ownerReferences", ())]
            == [owner]
        )
    )
    assert (user.pod_uids(), user.names("workload")) == (before, {"app-0"})


def test_doctor_names_the_local_queue_that_admits_nothing(user, cluster):
    user.start(role("w"))

    def says(words):
        command = [sys.executable, "-m", "grovectl", "doctor", "--kubeconfig", cluster.kubeconfig]
        out = " ".join(subprocess.run(command, capture_output=True, text=True, check=False).stdout.split())
        assert f"the LocalQueue {user.namespace}/queue is used by {user.namespace}/app, but {words}" in out

    says("has no status")
    inactive = {"type": "Active", "status": "False", "reason": "Stopped", "message": "it is stopped"}
    user.patch("local-queue", "queue", {"status": {"conditions": [inactive]}})
    says("is not active: it is stopped")
    explains(user, "app", "QueueUnavailable", saying="it is stopped", remedy="resume")
    user.delete("local-queue", "queue")
    says("does not exist")


@pytest.mark.parametrize("underlying", ["default-scheduler", "volcano"])
def test_what_kueue_admits_goes_to_the_underlying_scheduler_without_gang_scheduling(
    user, cluster, underlying
):
    profiles = [
        {"name": "default-scheduler", "config": {"gangScheduling": False}},
        {"name": "volcano"},
        {"name": "kueue", "config": {"underlyingSchedulerName": underlying}},
    ]
    try:
        with user.operator_with(scheduler={"profiles": profiles}):
            user.start(*model())
            user.admit("app-0")
            pods = user.place(*BASE) if underlying == "volcano" else user.ready(*BASE)
            assert {pod["spec"]["schedulerName"] for pod in pods.values()} == {underlying}
            assert user.names("volcano") == ({"app-0"} if underlying == "volcano" else set())
    finally:
        cluster.start("operator")
    # The gang keeps its scheduler, although the configuration now names another.
    user.delete("pod", name_of(pods[BASE[0]]))
    user.gone("pod", name_of(pods[BASE[0]]))
    assert eventually(lambda: user.pods().get(BASE[0], False))["spec"]["schedulerName"] == underlying
