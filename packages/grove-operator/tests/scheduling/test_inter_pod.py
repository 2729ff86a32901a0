"""Spread constraints, affinity and anti-affinity between pods, and the scores of what a pod prefers."""

import pytest
from msgspec.structs import replace

from grove_operator.scheduling.filters import NodeTerm, Requirement
from grove_operator.scheduling.fit import find, place
from grove_operator.scheduling.nodes import Taint
from grove_operator.scheduling.requests import Request
from harness.fitting import HOSTNAME, PREFERRED, RACK, REQUIRED, anti_affinity, cluster_of, node, pods, term

NODES = {"b1/r1/a": 8, "b1/r1/b": 8, "b2/r2/c": 8, "b3/r3/d": 8}


def of_app(key, app="x"):
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}


def spread(key="block", when="DoNotSchedule", **more):
    return {"topologySpreadConstraints": [{"maxSkew": 1, "whenUnsatisfiable": when, **of_app(key), **more}]}


def preferring(side, key, app="x"):
    return {"affinity": {side: {PREFERRED: [{"weight": 10, "podAffinityTerm": of_app(key, app)}]}}}


def hosts(cluster, request):
    found = find(cluster, request)
    return found and "".join(sorted(each.node[-1] for each in found.pods))


@pytest.mark.parametrize(
    ("count", "spec", "expected"),
    [
        (3, {}, "aaa"),
        (3, spread(), "acd"),
        (4, spread(), "aacd"),
        (3, spread(maxSkew=2), "aac"),
        (4, spread(minDomains=4), None),
        (2, spread() | {"nodeSelector": {"block": "b1"}}, "aa"),
        (2, spread(nodeAffinityPolicy="Ignore") | {"nodeSelector": {"block": "b1"}}, None),
        (1, spread("absent"), None),
        (3, spread(when="ScheduleAnyway"), "acd"),
        (2, spread("absent", when="ScheduleAnyway"), "aa"),
        (3, {"affinity": anti_affinity("x", topologyKey="block")}, "acd"),
        (4, {"affinity": anti_affinity("x", topologyKey="block")}, None),
        (5, preferring("podAntiAffinity", HOSTNAME), "aabcd"),
        (
            1,
            {
                "affinity": {
                    "nodeAffinity": {PREFERRED: [{"weight": 1, "preference": term("rack", "In", "r3")}]}
                }
            },
            "d",
        ),
        (1, {"affinity": {"podAffinity": {REQUIRED: [of_app("block", "absent")]}}}, None),
        (9, {"affinity": {"podAffinity": {REQUIRED: [of_app("block")]}}}, "aaaaaaaab"),
    ],
)
def test_pods_of_one_request(count, spec, expected):
    assert hosts(cluster_of(gpus=NODES), Request(pods(count, 1, app="x", **spec))) == expected


@pytest.mark.parametrize(
    ("running", "spec", "expected"),
    [
        ({}, spread(), "c"),
        ({}, {"affinity": anti_affinity("x", topologyKey="block")}, "c"),
        ({"affinity": anti_affinity("x", topologyKey="block")}, {}, "c"),
        ({}, preferring("podAntiAffinity", "block"), "c"),
    ],
)
@pytest.mark.parametrize("required", [(), RACK])
def test_a_running_pod_keeps_another_out_of_its_block(running, spec, required, expected):
    cluster = cluster_of(gpus={"b1/r1/a": 2, "b1/r1/b": 2, "b2/r2/c": 8})
    cluster.add_pod("running", "b1/r1/b", pods(1, 1, app="x", **running)[0])
    assert hosts(cluster, Request(pods(1, 1, app="x", **spec), required=required)) == expected
    cluster.remove_pod("running")
    assert hosts(cluster, Request(pods(1, 1, app="x", **spec), required=required)) == "a"


@pytest.mark.parametrize("when", [REQUIRED, PREFERRED])
def test_a_pod_follows_the_one_that_it_has_affinity_to(when):
    cluster = cluster_of(gpus=NODES)
    cluster.add_pod("cache", "b3/r3/d", pods(1, app="cache")[0])
    spec = {"affinity": {"podAffinity": {REQUIRED: [of_app("block", "cache")]}}}
    spec = spec if when == REQUIRED else preferring("podAffinity", "block", "cache")
    assert hosts(cluster, Request(pods(1, 1, **spec))) == "d"


def test_a_terminating_pod_does_not_count_towards_the_spread():
    cluster = cluster_of(gpus={"b1/r1/a": 8, "b2/r2/b": 0})
    cluster.add_pod("old", "b1/r1/a", replace(pods(1, 1, app="x")[0], terminating=True))
    assert hosts(cluster, Request(pods(1, 1, app="x", **spread()))) == "a"
    assert "spread constraints" in place(cluster, Request(pods(2, 1, app="x", **spread()))).message


def test_a_soft_taint_puts_its_node_last():
    cluster = cluster_of(node("a", 1, soft_taints=(Taint("k", "", "PreferNoSchedule"),)), node("b", 2))
    assert [hosts(cluster, Request(pods(count, 1))) for count in (1, 3)] == ["b", "abb"]


def test_a_pod_goes_where_all_its_volumes_are():
    def near(*racks):
        return (NodeTerm((Requirement("rack", "In", racks),)),)

    [pod], cluster = pods(1, 1), cluster_of(gpus=NODES)
    both, apart = (
        Request(
            (replace(pod, constraints=replace(pod.constraints, volume_terms=(near("r2", "r3"), near(rack)))),)
        )
        for rack in ("r3", "r1")
    )
    assert hosts(cluster, both) == "d"
    assert "4 nodes out of reach of a volume" in place(cluster, apart).message
