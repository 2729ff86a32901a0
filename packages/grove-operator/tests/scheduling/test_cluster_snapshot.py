import json

import pytest
from msgspec.structs import replace

from grove_operator.scheduling.fit import place
from grove_operator.scheduling.nodes import Taint, decode_node
from grove_operator.scheduling.requests import Request
from harness.fitting import GPU, cluster_of, node, pods

(SMALL,), (LARGE,) = pods(1, 1), pods(1, 9)


def test_a_key_holds_one_place_and_may_overfill_or_precede_its_node():
    cluster = cluster_of(node("a"))
    cluster.add_pod("key", "a", SMALL)
    cluster.add_pod("key", "b", LARGE)
    cluster.remove_pod("unknown")
    cluster.set_node(node("b"))
    assert (cluster.used("a"), cluster.used("b")) == ({}, {GPU: 9, "pods": 1})
    assert place(cluster, Request((LARGE,))).message == f"needs 9 {GPU}; the cluster has 8 free"


def test_trials_nest_and_undo_even_on_an_error():
    cluster = cluster_of(node("a"))
    cluster.add_pod("kept", "a", SMALL)

    def fail_in_a_trial():
        with cluster.trial():
            cluster.add_pod("new", "a", SMALL)
            cluster.remove_pod("new")
            raise KeyError

    with cluster.trial():
        cluster.remove_pod("kept")
        cluster.add_pod("new", "a", LARGE)
        with pytest.raises(KeyError):
            fail_in_a_trial()
        assert cluster.used("a")[GPU] == 9
    assert cluster.used("a") == {GPU: 1, "pods": 1}


def test_a_node_that_left_is_not_offered_after_thousands_more_have():
    cluster = cluster_of(node("a"), node("b"))
    assert place(cluster, Request((SMALL,))).pods[0].node == "a"
    cluster.remove_node("a")
    for index in range(3000):
        cluster.set_node(node(f"passing-{index}"))
        cluster.remove_node(f"passing-{index}")
    assert place(cluster, Request((SMALL,))).pods[0].node == "b"


def test_a_heartbeat_changes_only_a_nodes_version():
    def at(version):
        taints = [{"key": "a", "effect": "NoExecute"}, {"key": "b", "effect": "PreferNoSchedule"}]
        status = {
            "allocatable": {"cpu": "7910m", "memory": "1Gi", GPU: "8"},
            "conditions": [{"type": "Ready", "status": "Unknown", "lastHeartbeatTime": str(version)}],
        }
        metadata = {"name": "n", "uid": "u", "resourceVersion": str(version)}
        spec = {"unschedulable": True, "taints": taints}
        return decode_node(json.dumps({"metadata": metadata, "spec": spec, "status": status}).encode())

    assert replace(at(1), version=2) == at(2)
    assert at(1).allocatable == {"cpu": 7910, "memory": 2**30, GPU: 8}
    assert (at(1).taints, at(1).cordoned, at(1).ready) == ((Taint("a", "", "NoExecute"),), True, False)
