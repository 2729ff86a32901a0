"""Drains, rank recovery and suspension, where nodes and racks matter."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.disruptions import BUDGET_OF_ONE, RECREATE, allows, pairs, ranks, whole_pairs
from harness.gangs import GPU, IN_ONE_RACK, NODES, holds_nothing, workers
from harness.waiting import eventually
from harness.workloads import CHILD_KINDS, condition, name_of, uid_of

pytestmark = pytest.mark.slow

ONE_GPU = {"resources": {"limits": {GPU: "1"}}}


def test_draining_every_node_three_at_a_time_leaves_three_of_four_replicas_serving(user, site, cluster):
    # Each refusal costs kubectl 5 s. So the first nodes start empty, and a replica moves whole and only once.
    nodes = site.nodes(0, 0, 0, 3, 3, 2)
    assert len(nodes) == NODES
    user.run(*pairs(4, ONE_GPU, recovery=RECREATE, **BUDGET_OF_ONE))
    before = user.ready(*ranks(0, 1, 2, 3))
    allows(user, "app-0-g", 1, of=8)

    def drain(node):
        try:
            return cluster.kubectl("drain", node, "--timeout=120s").stderr
        finally:
            site.resize(node, 8)
            cluster.request("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": None}})

    with user.recording() as moments:
        with ThreadPoolExecutor(3) as pool:
            complaints = "".join(pool.map(drain, nodes))
        for pod in before.values():
            user.replacement(pod)
    assert "would violate the pod's disruption budget" in complaints
    assert min(map(whole_pairs, moments)) == 3
    assert min(moment.status("pcsg", "app-0-g")["availableReplicas"] for moment in moments) >= 3


def test_a_recreated_replica_moves_to_a_rack_where_it_fits_whole(user, site):
    first = site.rack("block-0/rack-0", 1, 1)
    user.run(*pairs(1, ONE_GPU, recovery=RECREATE, topologyConstraint=IN_ONE_RACK))
    before = user.ready(*ranks(0))
    eventually(lambda: all(each["status"].get("readyRanks") for each in user.all("pclq")))
    site.rack("block-0/rack-1", 1, 1)
    site.cordon(first[0])

    (lost,) = (pod for pod in before.values() if pod["spec"]["nodeName"] == first[0])
    user.delete("pod", name_of(lost))
    after = [user.replacement(pod) for pod in before.values()]
    assert site.racks_of(after) == {"block-0/rack-1"}


def test_suspension_takes_only_the_pods_and_resuming_starts_them_as_a_gang(user, site):
    [node] = site.nodes(7)
    user.run(workers(2, "a"), *pairs(1, ONE_GPU, recovery=RECREATE, **BUDGET_OF_ONE), terminationDelay="1s")
    user.scale("pclq", "app-0-a", 3)
    user.scale("pcsg", "app-0-g", 2)
    hostnames = ["app-0-a-0", "app-0-a-1", "app-0-a-2", *ranks(0, 1)]
    user.ready(*hostnames)

    def objects():
        kinds = {*CHILD_KINDS, "pdb"} - {"pod"}
        return {uid_of(each): each.get("spec", {}).get("replicas") for k in kinds for each in user.all(k)}

    def warnings():
        user.flush_events()
        return {name_of(e): e["message"] for e in user.all("event") if e["type"] == "Warning"}

    before, earlier = objects(), warnings()
    user.patch("pcs", "app", {"spec": {"suspend": True}})
    eventually(lambda: not user.all("pod"))
    user.condition("pcs", "app", "Suspended", "True")
    user.condition("pcs", "app", "Available", "False", "suspended")
    user.waits("app-0", "Suspended")
    assert objects() == before
    assert warnings() == earlier

    site.resize(node, 3)
    with user.watching(holds_nothing("app")):
        user.patch("pcs", "app", {"spec": {"suspend": None}})
        eventually(lambda: len(user.pods()) == len(hostnames))
        user.waits("app-0")
    site.resize(node, 7)
    user.ready(*hostnames)
    assert not condition(user.settled(), "Suspended")
    assert objects() == before
