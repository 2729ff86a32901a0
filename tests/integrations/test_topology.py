"""Bindings, KAI's Topologies, and constraints on their way into gangs. Each binding has its namespace's name."""

import pytest

from harness.third_party import UNCHECKED, Tenant
from harness.waiting import eventually
from harness.workloads import clique, group, uid_of

pytestmark = pytest.mark.slow

DRIFT, UNAVAILABLE = "SchedulerTopologyDrift", "TopologyLevelsUnavailable"
KEYS = {
    "zone": "example.com/zone",
    "rack": "example.com/rack",
    "host": "kubernetes.io/hostname",
    "numa": "numa",
}
ZONE, RACK, HOST, _ = KEYS.values()
KAI = {"pod": {"schedulerName": "kai-scheduler"}, "labels": {"kai.scheduler/queue": "team"}}


def levels(*domains):
    return {"levels": [{"domain": domain, "key": KEYS[domain]} for domain in domains]}


def node_labels(*keys):
    return {"levels": [{"nodeLabel": key} for key in keys]}


def external(name):
    return {"schedulerTopologyBindings": [{"schedulerName": "kai-scheduler", "topologyReference": name}]}


def packed(**pack):
    return {"topologyConstraint": {"pack": pack}}


def pack_of(holder):
    return holder.get("topologyConstraint", {}).get("packConstraint")


def has_event(user, reason):
    """About the binding, which has no namespace."""
    events = Tenant(user.cluster, "default").events(reason)
    return any(event["involvedObject"]["name"] == user.namespace for event in events)


def test_a_managed_topology_follows_its_binding_unless_kai_would_refuse_the_levels(user):
    name = user.namespace
    user.add("ct", name, spec=levels("zone", "host"))
    user.condition("ct", name, DRIFT, "False")
    assert user.get("topology", name)["spec"] == node_labels(ZONE, HOST)
    eventually(lambda: has_event(user, "TopologyInSync"))

    user.patch("ct", name, {"spec": levels("rack", "host")})
    eventually(lambda: user.get("topology", name)["spec"] == node_labels(RACK, HOST))
    user.delete("topology", name)
    working = user.found("topology", name)
    eventually(lambda: user.status("ct", name)["observedGeneration"] == 2)

    user.patch("ct", name, {"spec": levels("rack", "host", "numa")})
    assert user.condition("ct", name, DRIFT, "True", "no level below")["observedGeneration"] == 3
    assert user.get("topology", name) == working
    assert user.status("ct", name)["observedGeneration"] == 2
    eventually(lambda: has_event(user, "TopologyDriftDetected"))

    user.delete("ct", name)
    user.gone("topology", name)


def test_a_topology_of_someone_elses_is_reported_and_left_alone(user):
    name = user.namespace
    namesake = user.cluster.request("GET", f"/api/v1/namespaces/{name}")
    owner = {
        "apiVersion": "v1",
        "kind": "Namespace",
        "name": name,
        "uid": uid_of(namesake),
        "controller": True,
    }
    theirs = user.add("topology", name, {"ownerReferences": [owner]}, spec=node_labels(ZONE))
    user.add("ct", name, spec=levels("rack"))
    user.condition("ct", name, DRIFT, "True", "does not belong to this binding")
    assert user.get("topology", name) == theirs

    user.delete("topology", name)
    user.condition("ct", name, DRIFT, "False")
    assert user.get("topology", name)["spec"] == node_labels(RACK)


def test_an_external_topology_is_only_compared_and_pod_groups_use_its_name(user):
    name, theirs = user.namespace, f"{user.namespace}-theirs"
    user.add("ct", name, spec=levels("zone", "rack") | external(theirs))
    user.condition("ct", name, DRIFT, "True", "does not exist")
    topology = user.add("topology", theirs, spec=node_labels(RACK, ZONE))
    user.condition("ct", name, DRIFT, "True", "make them agree")
    user.patch("ct", name, {"spec": levels("rack", "zone")})
    user.condition("ct", name, DRIFT, "False")
    assert user.status("ct", name)["schedulerTopologyStatuses"] == [
        {
            "schedulerName": "kai-scheduler",
            "topologyReference": theirs,
            "inSync": True,
            "schedulerBackendTopologyObservedGeneration": 1,
        },
        {"schedulerName": "kueue", "topologyReference": name, "inSync": True},
    ]
    assert user.get("topology", theirs) == topology
    user.gone("topology", name)

    user.submit(clique("a", **KAI), topologyConstraint={"topologyName": name, "pack": {"required": "rack"}})
    constraint = user.found("kai", "app-0")["spec"]["topologyConstraint"]
    assert constraint == {"topology": theirs, "requiredTopologyLevel": RACK}
    user.patch("ct", name, {"spec": {"schedulerTopologyBindings": None}})
    eventually(lambda: user.get("kai", "app-0")["spec"]["topologyConstraint"]["topology"] == name)


def test_constraints_of_three_levels_reach_the_gangs_and_outlast_the_binding(user):
    name = user.namespace
    user.add("ct", name, spec=levels("zone", "rack", "host"))
    user.submit(
        clique("w", **KAI) | packed(required="host"),
        group("g", "w", replicas=2, **packed(preferred="rack")),
        topologyConstraint={"topologyName": name, "pack": {"required": "zone"}},
    )
    pods = user.place("app-0-g-0-w-0", "app-0-g-1-w-0")
    base, scaled = (user.get("pg", gang)["spec"] for gang in ("app-0", "app-0-g-0"))
    assert pack_of(base) == {"required": ZONE}
    assert list(map(pack_of, base["topologyConstraintGroupConfigs"])) == [{"preferred": RACK}]
    assert pack_of(scaled) == {"required": ZONE, "preferred": RACK}
    assert list(map(pack_of, base["podgroups"] + scaled["podgroups"])) == [{"required": HOST}] * 2
    assert user.found("kai", "app-0")["spec"]["subGroups"] == [
        {
            "name": "app-0-g-0",
            "minSubGroup": 1,
            "topologyConstraint": {"topology": name, "preferredTopologyLevel": RACK},
        },
        {
            "name": "app-0-g-0-w",
            "minMember": 1,
            "parent": "app-0-g-0",
            "topologyConstraint": {"topology": name, "requiredTopologyLevel": HOST},
        },
    ]
    user.condition("pcs", "app", UNAVAILABLE, "False")

    def assert_zone_is_still_required():
        user.let_the_operator_act()
        assert pack_of(user.get("pg", "app-0-g-0")["spec"]) == {"required": ZONE, "preferred": RACK}
        constraint = user.get("kai", "app-0")["spec"]["topologyConstraint"]
        assert constraint == {"topology": name, "requiredTopologyLevel": ZONE}

    user.patch("ct", name, {"spec": levels("rack", "host")})
    user.condition("pcs", "app", UNAVAILABLE, "True", "zone")
    assert_zone_is_still_required()
    assert eventually(lambda: user.events("ClusterTopologyLevelsUnavailable"))[0]["type"] == "Warning"

    user.delete("ct", name)
    assert user.condition("pcs", "app", UNAVAILABLE, "Unknown")["reason"] == "ClusterTopologyNotFound"
    assert_zone_is_still_required()
    assert user.pod_uids() == {hostname: uid_of(pod) for hostname, pod in pods.items()}


def test_the_old_pack_domain_is_a_required_level(user):
    name = user.namespace
    user.add("ct", name, spec=levels("zone", "rack"))
    constraint = {"topologyName": name, "pack": {"required": "zone"}}
    user.submit(clique("a"), metadata={"labels": UNCHECKED}, topologyConstraint=constraint)
    # The schema refuses it in a new set.
    old = {"topologyConstraint": {"pack": None, "packDomain": "rack"}}
    user.patch("pcs", "app", {"spec": {"template": old}})
    eventually(lambda: pack_of(user.get("pg", "app-0")["spec"]) == {"required": RACK})
