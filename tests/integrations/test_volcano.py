"""What Grove writes so that Volcano neither blocks nor splits a gang. The tests bind the pods."""

import pytest

from harness.waiting import eventually
from harness.why import explains
from harness.workloads import clique, gates, group, name_of, uid_of

pytestmark = pytest.mark.slow

FRONTENDS = ("app-0-front-0", "app-0-front-1")
LEADER, WORKER = "app-0-g-0-leader-0", "app-0-g-0-worker-0"


def role(name, replicas=1, *, image="server:1", priority=None, **spec):
    pod = {"schedulerName": "volcano"} | ({"priorityClassName": priority} if priority else {})
    container = {"image": image, "resources": {"requests": {"cpu": "100m"}}}
    return clique(name, replicas, container=container, pod=pod, **spec)


def in_own_queue(user, **fields):
    user.add("queue", user.namespace, **({"status": {"state": "Open"}} | fields))
    return {"annotations": {"scheduling.grove.io/volcano-queue": user.namespace}}


def needs(user, minimum, policies):
    """Wait until the PodGroup has this `minMember`, and by name the size and the count of these subgroups."""

    def check():
        spec = user.get("volcano", "app-0")["spec"]
        found = {
            each["name"]: (each["subGroupSize"], each["minSubGroups"]) for each in spec["subGroupPolicy"]
        }
        assert (spec["minMember"], found) == (minimum, policies)

    eventually(check)


def gated(user):
    return {hostname for hostname, pod in user.pods().items() if gates(pod)}


def test_the_parts_of_a_running_gang_are_placed_each_by_itself_while_one_is_short(user):
    members = role("leader"), role("worker", 2, minAvailable=1)
    user.submit(role("front", 2), *members, group("g", "leader", "worker", replicas=0))
    user.place(*FRONTENDS)
    eventually(lambda: "lastScheduled" in user.status("pg", "app-0"))
    user.scale("pcsg", "app-0-g", 1)
    needs(user, 3, {"app-0-front": (2, 0), "app-0-g-0": (2, 0)})
    selector = user.get("volcano", "app-0")["spec"]["subGroupPolicy"][1]["labelSelector"]["matchLabels"]
    assert all(
        selector.items() <= user.pending(name)["metadata"]["labels"].items() for name in (LEADER, WORKER)
    )
    # Otherwise two workers would make up the subgroup.
    eventually(lambda: gated(user) == {"app-0-g-0-worker-1"})

    user.delete("pod", name_of(user.pods()[FRONTENDS[0]]))
    needs(user, 2, {"app-0-front": (2, 0), "app-0-g-0": (2, 0)})
    user.place(*FRONTENDS, LEADER, WORKER, "app-0-g-0-worker-1")
    needs(user, 4, {"app-0-front": (2, 1), "app-0-g-0-leader": (1, 1), "app-0-g-0-worker": (1, 1)})


def test_with_unlike_priorities_the_minimum_goes_first_and_the_pod_group_has_the_highest(user):
    low, high = f"{user.namespace}-low", f"{user.namespace}-high"
    for name, value in ((low, 1), (high, 2)):
        body = {"metadata": {"name": name}, "value": value}
        user.cluster.request("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", body)
    user.submit(role("a", priority=low), role("b", 3, priority=high, minAvailable=1))
    user.bind("app-0-b-0")
    eventually(lambda: user.get("volcano", "app-0")["spec"]["priorityClassName"] == high)
    assert gated(user) == {"app-0-b-1", "app-0-b-2"}
    user.bind("app-0-a-0")
    eventually(lambda: not gated(user))


def test_an_update_waits_while_its_queue_is_closed_and_says_why_it_stops_without_room(user):
    user.submit(role("a", 2), metadata=in_own_queue(user))
    before = user.place("app-0-a-0", "app-0-a-1")
    user.patch("queue", user.namespace, {"status": {"state": "Closed"}})
    user.edit(role("a", 2, image="server:2"))
    user.reports(f"queue {user.namespace} is Closed: open it")
    assert user.pod_uids() == {hostname: uid_of(pod) for hostname, pod in before.items()}

    user.patch("queue", user.namespace, {"status": {"state": "Open"}})
    [new] = eventually(lambda: [pod for pod in user.pods().values() if "nodeName" not in pod["spec"]])
    user.refuse(user.pending(new["spec"]["hostname"]))
    user.condition(
        "pcs", "app", "UpdateInProgress", "True", "volcano does not keep the room that an update frees"
    )


def test_a_queue_that_volcano_has_assigned_stays_unless_the_set_names_one(user):
    user.submit(role("a"))
    user.found("volcano", "app-0")
    user.patch("volcano", "app-0", {"spec": {"queue": "batch"}})
    user.let_the_operator_act()
    assert user.get("volcano", "app-0")["spec"]["queue"] == "batch"
    user.patch("pcs", "app", {"metadata": in_own_queue(user)})
    eventually(lambda: user.get("volcano", "app-0")["spec"]["queue"] == user.namespace)


def test_why_gives_the_numbers_of_a_queue_whose_capability_is_reached(user):
    status = {"state": "Open", "allocated": {"cpu": "900m"}}
    user.submit(role("a", 2), metadata=in_own_queue(user, spec={"capability": {"cpu": "1"}}, status=status))
    words = "capability is 1 cpu, of which 900m are allocated, and the gang needs 200m more"
    explains(user, "app", "QueueQuotaExceeded", saying=words, remedy="quota raised")
