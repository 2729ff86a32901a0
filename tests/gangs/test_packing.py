"""Topology constraints on the stock kube-scheduler."""

import pytest
import yaml

from harness.gangs import IN_ONE_RACK, RACK, SAMPLE, holds_nothing, released, workers
from harness.waiting import eventually
from harness.workloads import group, name_of

pytestmark = pytest.mark.slow


def test_a_packed_gang_lands_in_one_rack_and_so_do_its_replacements(user, site):
    site.rack("block-0/rack-0", 3)
    lost, kept = site.rack("block-0/rack-1", 1, 3)
    with user.watching(site.in_one_rack("app"), site.never_overbooked):
        user.submit("app", workers(4), topologyConstraint=IN_ONE_RACK)
        pods = user.runs("app", 4)
        assert site.racks_of(pods) == {"block-0/rack-1"}

        [victim] = [pod for pod in pods if pod["spec"]["nodeName"] == lost]
        site.cordon(lost)
        user.delete("pod", name_of(victim))
        user.waits("app-0", saying="rack-1")
        site.resize(kept, 4)
        assert user.replacement(victim)["spec"]["nodeName"] == kept


def test_racks_of_one_name_in_two_blocks_are_two_racks(user, site):
    site.rack("block-0/rack-0", 2)
    [larger] = site.rack("block-1/rack-0", 3)
    with user.watching(holds_nothing("app")):
        user.submit("app", workers(4), topologyConstraint=IN_ONE_RACK)
        message = user.waits("app-0", saying="needs 4 nvidia.com/gpu in one rack")
    assert "block-1/rack-0, has 3 free" in message
    site.resize(larger, 4)
    assert site.racks_of(user.runs("app", 4)) == {"block-1/rack-0"}


def test_a_sets_constraint_holds_across_its_base_and_scaled_gangs(user, site):
    # The first is the tightest for the base gang alone.
    site.rack("block-0/rack-0", 2)
    node, *_ = site.rack("block-0/rack-1", 2, 2, 2)
    with user.watching(site.in_one_rack("app"), site.never_overbooked):
        user.submit("app", workers(2), group("g", "w", replicas=3), topologyConstraint=IN_ONE_RACK)
        assert site.racks_of(user.runs("app", 6)) == {"block-0/rack-1"}

        user.scale("pcsg", "app-0-g", 4)
        late, *_ = eventually(lambda: user.members("app-0-g-3"))
        user.waits(late["metadata"]["labels"]["grove.io/podgang"], saying="rack-1")
        site.resize(node, 4)
        user.runs("app", 8)


def test_two_replicas_created_together_each_get_a_rack_for_all_their_gangs(user, site):
    # Both base gangs would fit in one rack, and leave no room there for either scaled gang.
    site.rack("block-0/rack-0", 2, 2)
    site.rack("block-0/rack-1", 2, 2)
    with user.watching(site.in_one_rack("app-0", "app-1"), site.never_overbooked):
        user.submit(
            "app", workers(2), group("g", "w", replicas=2), replicas=2, topologyConstraint=IN_ONE_RACK
        )
        user.runs("app", 8)


def with_a_volume_on(user, node):
    size = {"storage": "1Gi"}
    both = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    there = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    local = {
        "capacity": size,
        "local": {"path": "/weights"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [there]}]}},
    }
    volume = {"metadata": {"name": user.namespace}, "spec": both | local}
    user.cluster.request("POST", "/api/v1/persistentvolumes", volume)
    # A claim that the controller sees before its volume waits for the next resync.
    path = f"/api/v1/persistentvolumes/{user.namespace}"
    eventually(lambda: user.cluster.request("GET", path)["status"]["phase"] == "Available")
    claims = f"/api/v1/namespaces/{user.namespace}/persistentvolumeclaims"
    spec = both | {"resources": {"requests": size}, "volumeName": user.namespace}
    user.cluster.request("POST", claims, {"metadata": {"name": "weights"}, "spec": spec})
    eventually(lambda: user.cluster.request("GET", f"{claims}/weights")["status"]["phase"] == "Bound")
    return {"volumes": [{"name": "weights", "persistentVolumeClaim": {"claimName": "weights"}}]}


def spread_over_hosts():
    spread = {
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"grove.io/podclique": "app-0-w"}},
    }
    return {"topologySpreadConstraints": [spread]}


@pytest.mark.parametrize("rule", ["volume", "spread"])
def test_volumes_and_spread_are_honoured_within_the_domain(user, site, cluster, rule):
    site.rack("block-0/rack-0", 1)
    # Without the rule, Grove would put both pods on the tighter node.
    tight, roomy = site.rack("block-0/rack-1", 2, 4)
    pod, expected = (
        (with_a_volume_on(user, roomy), {roomy})
        if rule == "volume"
        else (spread_over_hosts(), {tight, roomy})
    )
    cluster.stop("scheduler")
    user.submit("app", workers(2, pod=pod), topologyConstraint=IN_ONE_RACK)
    user.waits("app-0", "Released")
    eventually(lambda: len(released(user.members("app"))) == 2)
    for each in user.members("app"):
        required = each["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        [term] = required["nodeSelectorTerms"]
        assert "matchFields" not in term
        assert {"key": RACK, "operator": "In", "values": ["rack-1"]} in term["matchExpressions"]

    cluster.start("scheduler")
    assert {each["spec"]["nodeName"] for each in user.runs("app", 2)} == expected
    assert not user.events("PlacementRetried")


def test_the_sample_runs_as_it_is(user, site):
    site.rack("block-0/rack-0", 8, 8, 8)
    site.rack("block-0/rack-1", 8, 8, 8)
    _, packed = yaml.safe_load_all(SAMPLE.read_text())
    # The rack is only preferred for a whole model instance, but there is room to grant that.
    with user.watching(site.in_one_rack("packed-0-model-0", "packed-0-model-1"), site.never_overbooked):
        user.create("pcs", packed)
        user.runs("packed", 7)
