import pytest

from grove_initc._readiness import Tally


def pod(name="a-x", *, clique="a", ready="True", phase="Running", **metadata):
    conditions = [{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": ready}]
    return {
        "metadata": {"name": name, "labels": {"grove.io/podclique": clique}, **metadata},
        "status": {"phase": phase, "conditions": conditions},
    }


@pytest.mark.parametrize(
    ("observed", "ready"),
    [
        pytest.param([pod("a-x"), pod("a-y")], 2, id="ready pods"),
        pytest.param([pod(), pod()], 1, id="one pod seen twice"),
        pytest.param([pod(ready="False"), pod("a-y", ready="Unknown")], 0, id="not ready"),
        pytest.param([pod(), pod(ready="False")], 0, id="turned unready"),
        pytest.param([pod(), pod(deletionTimestamp="2025-01-01T00:00:00Z")], 0, id="terminating"),
        pytest.param([pod(phase="Failed"), pod("a-y", phase="Succeeded")], 0, id="finished"),
        pytest.param([pod("a-b-x", clique="a-b")], 0, id="a clique whose name starts with ours"),
        pytest.param([pod("anything")], 1, id="the label decides, not the name"),
        pytest.param([pod(), pod(clique="b")], 0, id="relabelled"),
        pytest.param([{"metadata": {"name": "a-x"}}], 0, id="no labels"),
        pytest.param([{"metadata": pod()["metadata"]}], 0, id="no status"),
    ],
)
def test_which_pods_count(observed, ready):
    tally = Tally({"a": 3})
    for each in observed:
        tally.observe(each)
    assert tally.lacking() == {"a": {"ready": ready, "needed": 3}}


def test_cliques_must_be_ready_at_the_same_moment():
    tally = Tally({"a": 1, "b": 1})
    tally.observe(pod("a-x"))
    tally.observe(pod("a-x"), gone=True)
    tally.observe(pod("b-x", clique="b"))
    assert tally.lacking() == {"a": {"ready": 0, "needed": 1}}

    tally.observe(pod("a-y"))
    assert tally.lacking() == {}


def test_a_group_counts_the_replicas_in_which_every_member_is_ready():
    def member(index, role, rank=0):
        found = pod(f"{index}-{role}-{rank}", clique=f"g-{index}-{role}")
        found["metadata"]["labels"]["grove.io/podcliquescalinggroup-replica-index"] = str(index)
        return found

    tally = Tally({"g/a=1,b=2": 2})
    for each in member(0, "a"), member(0, "b"), member(1, "b"), member(1, "b", 1):
        tally.observe(each)
    assert tally.lacking() == {"g/a=1,b=2": {"ready": 0, "needed": 2}}
    for each in member(1, "a"), member(7, "a"), member(7, "b"), member(7, "b", 1):
        tally.observe(each)
    assert tally.lacking() == {}


@pytest.mark.parametrize(
    ("gates", "containers", "reason", "counts"),
    [
        (["grove.io/replica-ready"], "True", "ReadinessGatesNotReady", True),
        (["grove.io/replica-ready"], "False", "ContainersNotReady", False),
        (["grove.io/replica-ready"], "True", "NodeNotReady", False),
        (["grove.io/replica-ready", "example.com/balancer"], "True", "ReadinessGatesNotReady", False),
        ([], "True", "", False),
    ],
)
def test_a_pod_counts_if_it_waits_only_for_the_rest_of_its_replica(gates, containers, reason, counts):
    waiting = pod(ready="False") | {"spec": {"readinessGates": [{"conditionType": gate} for gate in gates]}}
    waiting["status"]["conditions"][1]["reason"] = reason
    waiting["status"]["conditions"].append({"type": "ContainersReady", "status": containers})
    tally = Tally({"a": 1})
    tally.observe(waiting)
    assert (not tally.lacking()) is counts
