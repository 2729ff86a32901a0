"""`grove why` on gangs that wait."""

from datetime import UTC, datetime

import pytest

from grovectl.sandbox import failures
from harness.gangs import IN_ONE_RACK, RACK, workers
from harness.why import explains, heals, relations
from harness.workloads import group, name_of


def test_no_room_is_given_in_the_operators_own_numbers(user, site):
    site.rack("block-0/rack-0", 2)
    (node,) = site.rack("block-0/rack-1", 3)
    user.submit("app", workers(4), topologyConstraint=IN_ONE_RACK)
    words = "needs 4 nvidia.com/gpu in one rack; the best, zone-0/block-0/rack-1, has 3 free"
    user.waits("app-0", saying=words)
    for name in ("app", "app-0", name_of(user.members("app")[0])):
        explains(user, name, "NoRoom", saying=words, remedy="free or add 1 nvidia")
    site.resize(node, 4)
    heals(user)


def test_no_such_domain(user, site):
    site.nodes(4)
    for node in user.cluster.request("GET", "/api/v1/nodes")["items"]:
        user.cluster.request(
            "PATCH", f"/api/v1/nodes/{name_of(node)}", {"metadata": {"labels": {RACK: None}}}
        )
    user.submit("app", workers(2), topologyConstraint=IN_ONE_RACK)
    explains(user, "app", "NoSuchDomain", saying=f"no node has the label {RACK}", remedy="label the nodes")


def test_a_scaled_gang_that_would_fit_is_told_why_its_base_gang_does_not(user, site):
    site.nodes(2)
    user.submit("app", workers(2, "front"), workers(1), group("g", "w", replicas=2))
    (root,) = explains(
        user,
        "pg/app-0-g-0",
        "NoRoom",
        saying="gang app-0 does not fit",
        remedy="free or add 1 nvidia",
    )
    assert "waits for the base gang" in relations(root)


def test_a_gated_pod_is_told_of_the_quota_that_keeps_its_gang_incomplete(user, site):
    site.nodes(1)
    user.submit("app", workers(2))
    user.waits("app-0")
    lost, pod = map(name_of, user.members("app"))
    user.limit({"pods": "1"})
    user.delete("pod", lost)
    (root,) = explains(user, pod, "QuotaExceeded", saying="quota", remedy="raise")
    assert relations(root) == ["is scheduled together with", "has"]


@pytest.mark.usefixtures("overtaken")
def test_a_gang_that_fits_is_told_for_whom_its_room_is_kept(user):
    user.submit("app", workers(2))
    explains(user, "app", "WaitingInLine", saying="large-0", remedy="priority")


def test_a_gang_that_backs_off_after_a_retry(user, site):
    user.submit("app", workers(1))
    user.waits("app-0")
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    user.patch("pg", "app-0/status", {"status": {"placementRetries": 8, "lastPlacementRetry": now}})
    user.flush_events()  # Gangs and nodes come by separate watches, and the gang must be seen first.
    site.nodes(1)
    explains(user, "app", "RetryBackOff", saying="not placed yet", remedy="events")


def test_a_lost_node(user, site, monkeypatch):
    monkeypatch.setenv("GROVE_SANDBOX_DIR", str(user.cluster.kubeconfig.parent))
    (node,) = site.nodes(1)
    user.run(workers(1, pod={"tolerations": [{"operator": "Exists"}]}))
    failures.set_node(node, failed=True)
    try:
        explains(
            user, "app", "NodeLost", "TerminationCountdown", saying=f"{node} is not ready", remedy="repair"
        )
    finally:
        failures.set_node(node, failed=False)


def test_a_constraint_whose_binding_is_gone(user, site):
    site.nodes(1)
    bindings = "/apis/grove.io/v1alpha1/clustertopologybindings"
    spec = {"levels": [{"domain": "rack", "key": RACK}]}
    head = {"apiVersion": "grove.io/v1alpha1", "kind": "ClusterTopologyBinding"}
    user.cluster.request("POST", bindings, head | {"metadata": {"name": "passing"}, "spec": spec})
    user.run(workers(1), topologyConstraint=IN_ONE_RACK | {"topologyName": "passing"})
    user.cluster.request("DELETE", f"{bindings}/passing")
    explains(user, "app", "TopologyNotInForce", saying="passing", remedy="grove topology")
