"""The fit and the steering against the real API server and kube-scheduler."""

import json
from contextlib import ExitStack

import pytest

from grove_operator.scheduling.fit import AssumedPod, Placement, place
from grove_operator.scheduling.nodes import decode_node
from grove_operator.scheduling.pod_info import decode_pod_info, pod_info_of
from grove_operator.scheduling.requests import Request
from grove_operator.scheduling.steering import narrowed_affinity
from grovectl.sandbox.api import STRATEGIC_PATCH
from harness.fitting import GPU, HOSTNAME, PREFERRED, anti_affinity, cluster_of, node_affinity, term
from harness.waiting import eventually

RACK = "topology.grove.io/rack"
OURS = {"key": "fit-test", "effect": "NoSchedule"}


def box(cpu="0", side="requests", **more):
    return {"resources": {side: {"cpu": cpu}}, **more}


def sidecar(cpu="0", **more):
    return box(cpu, restartPolicy="Always", **more)


def port(number=80, **more):
    return [{"containerPort": number, "hostPort": number, **more}]


def listening(**more):
    return {"containers": [box(ports=port(**more))]}


def needing(*terms):
    return {"affinity": node_affinity(*terms)}


def case(fits, spec=None, *, beside=None, abroad=False, taint=None, cordoned=False):
    """A pod for its own node of 4 cpus and 2 GPUs. `beside` is there first; `abroad`, in another namespace."""
    return fits, spec or {}, beside, abroad, taint, cordoned


CASES = {
    "containers-add-up": case(False, {"containers": [box("2"), box("2001m")]}),
    "to-the-last-millicore": case(True, {"containers": [box("1500m")]}, beside={"containers": [box("2.5")]}),
    "limit-as-request": case(False, {"containers": [box("5", "limits")]}),
    "request-under-limit": case(
        True, {"containers": [{"resources": {"requests": {"cpu": "0"}, "limits": {"cpu": "9"}}}]}
    ),
    "gpus": case(False, {"containers": [{"resources": {"limits": {GPU: "3"}}}]}),
    "absent-resource": case(False, {"containers": [{"resources": {"limits": {"example.com/x": "1"}}}]}),
    "inits-run-in-turn": case(True, {"initContainers": [box("4"), box("4")], "containers": [box("4")]}),
    "large-init": case(False, {"initContainers": [box("5")]}),
    "sidecar-stays": case(False, {"initContainers": [sidecar("2")], "containers": [box("3")]}),
    "init-after-sidecar": case(False, {"initContainers": [sidecar("2"), box("3")]}),
    "init-before-sidecar": case(True, {"initContainers": [box("3"), sidecar("2")]}),
    "overhead": case(
        False, {"runtimeClassName": "fit-test", "overhead": {"cpu": "1"}, "containers": [box("3.5")]}
    ),
    "pod-request": case(False, {**box("5"), "containers": [box("1")]}),
    "pod-limit-alone": case(False, {**box("5", "limits"), "containers": [{}]}),
    "pod-limit-over-requests": case(True, {**box("5", "limits"), "containers": [box("1")]}),
    "selector": case(False, {"nodeSelector": {"size": "8"}}),
    "greater": case(True, needing(term("size", "Gt", "9"))),
    "less": case(False, needing(term("size", "Lt", "9"))),
    "not-in-absent": case(True, needing(term("absent", "NotIn", "x"))),
    "does-not-exist": case(False, needing(term("size", "DoesNotExist"))),
    "either-term": case(True, needing(term("absent", "Exists"), term("size", "In", "9", "10"))),
    "empty-term": case(False, needing({})),
    "field": case(False, needing(term("metadata.name", "NotIn", "field", on="matchFields"))),
    "taint": case(False, taint="NoSchedule"),
    "soft-taint": case(True, taint="PreferNoSchedule"),
    "tolerated": case(True, {"tolerations": [{"key": "k", "value": "v"}]}, taint="NoSchedule"),
    "other-value": case(False, {"tolerations": [{"key": "k", "value": "w"}]}, taint="NoSchedule"),
    "other-effect": case(
        False, {"tolerations": [{"operator": "Exists", "effect": "NoSchedule"}]}, taint="NoExecute"
    ),
    "cordon": case(False, cordoned=True),
    "cordon-tolerated": case(True, {"tolerations": [{"operator": "Exists"}]}, cordoned=True),
    "port": case(False, listening(hostIP="10.0.0.1"), beside=listening()),
    "other-protocol": case(True, listening(protocol="UDP"), beside=listening()),
    "other-address": case(True, listening(hostIP="10.0.0.1"), beside=listening(hostIP="10.0.0.2")),
    "host-network": case(False, {"hostNetwork": True, **listening(hostPort=0)}, beside=listening()),
    "sidecar-port": case(False, {"initContainers": [sidecar(ports=port())]}, beside=listening()),
    "init-port": case(True, {"initContainers": [box(ports=port())]}, beside=listening()),
    "shuns": case(False, {"affinity": anti_affinity("x")}, beside={}),
    "is-shunned": case(False, beside={"affinity": anti_affinity("x")}),
    "other-namespace": case(True, {"affinity": anti_affinity("x")}, beside={}, abroad=True),
    "all-namespaces": case(False, beside={"affinity": anti_affinity("x", namespaceSelector={})}, abroad=True),
    "label-keys": case(True, {"affinity": anti_affinity("x", matchLabelKeys=["role"])}, beside={}),
}


def complete(spec):
    spec = {"containers": [box()], **spec}
    for field in ("containers", "initContainers"):
        spec[field] = [
            {"name": f"{field[0]}{n}", "image": "i", **each} for n, each in enumerate(spec.get(field, []))
        ]
    return spec


def create(plane, namespace, name, spec, labels=None):
    body = {"metadata": {"name": name, "labels": labels}, "spec": spec}
    return plane.request("POST", f"/api/v1/namespaces/{namespace}/pods", body)


def info(pod):
    return decode_pod_info(json.dumps(pod).encode())


def add_node(plane, cleanup, name, taint, cordoned):
    taints = [OURS, *([{"key": "k", "value": "v", "effect": taint}] if taint else [])]
    has = {"cpu": "4", "memory": "4Gi", "pods": "9", GPU: "2"}
    body = {
        "metadata": {"name": name, "labels": {HOSTNAME: name, "size": "10"}},
        "spec": {"taints": taints},
        "status": {"capacity": has, "allocatable": has, "conditions": [{"type": "Ready", "status": "True"}]},
    }
    plane.request("POST", "/api/v1/nodes", body)
    cleanup.callback(plane.request, "DELETE", f"/api/v1/nodes/{name}")
    # This also drops the not-ready taint with which every node is admitted.
    node = plane.request(
        "PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": taints, "unschedulable": cordoned}}
    )
    return decode_node(json.dumps(node).encode())


def test_the_fit_gives_kube_schedulers_verdict(control_plane):
    plane, expected = control_plane, {name: each[0] for name, each in CASES.items()}
    from_pods, from_templates, waiting = {}, {}, []
    classes = "/apis/node.k8s.io/v1/runtimeclasses"
    with plane.namespace() as home, plane.namespace() as away, ExitStack() as cleanup:
        runtime = {"metadata": {"name": "fit-test"}, "handler": "h", "overhead": {"podFixed": {"cpu": "1"}}}
        plane.request("POST", classes, runtime)
        cleanup.callback(plane.request, "DELETE", f"{classes}/fit-test")
        for name, (_, spec, beside, abroad, taint, cordoned) in CASES.items():
            cluster = cluster_of(add_node(plane, cleanup, name, taint, cordoned))
            if beside is not None:
                bound = complete({**beside, "nodeName": name})
                occupant = create(
                    plane, away if abroad else home, f"by-{name}", bound, {"app": "x", "role": "old"}
                )
                cluster.add_pod("occupant", name, info(occupant))
            spec = complete(spec)
            spec["nodeSelector"] = {HOSTNAME: name, **spec.get("nodeSelector", {})}
            spec["tolerations"] = [OURS, *spec.get("tolerations", [])]
            waiting.append((name, spec, cluster))
        # After all the occupants, so that kube-scheduler has seen them when these arrive on the same watch.
        for name, spec, cluster in waiting:
            labels = {"app": "x", "role": "new"}
            pod, template = (
                info(create(plane, home, name, spec, labels)),
                pod_info_of(home, name, labels, spec),
            )
            from_pods[name] = isinstance(place(cluster, Request((pod,))), Placement)
            from_templates[name] = isinstance(place(cluster, Request((template,))), Placement)

        def scheduler_agrees():
            listed = plane.request("GET", f"/api/v1/namespaces/{home}/pods")["items"]
            verdicts = {
                pod["metadata"]["name"]: condition["status"] == "True"
                for pod in listed
                for condition in pod["status"].get("conditions", [])
                if condition["type"] == "PodScheduled" and pod["metadata"]["name"] in CASES
            }
            assert verdicts == expected

        eventually(scheduler_agrees)
    assert from_pods == expected
    assert from_templates == expected


OWN_TERMS = node_affinity(
    {}, term(RACK, "Exists"), term("metadata.name", "NotIn", "node-0", on="matchFields")
)
OWN_PREFERENCE = {"weight": 1, "preference": term(RACK, "In", "rack-0")}
OWN = {
    "affinity": {
        "nodeAffinity": {**OWN_TERMS["nodeAffinity"], PREFERRED: [OWN_PREFERENCE]},
        **anti_affinity("x"),
    }
}


@pytest.mark.parametrize("spec", [{}, OWN], ids=["plain", "with its own affinity"])
def test_a_gated_pod_is_held_to_its_required_domain_in_the_patch_that_lifts_its_gate(control_plane, spec):
    def affinity(pod):
        return narrowed_affinity(AssumedPod(info(pod), "node-5", {RACK: "rack-1"}))

    with control_plane.namespace() as namespace:
        path = f"/api/v1/namespaces/{namespace}/pods/p"
        gated = create(control_plane, namespace, "p", complete({**spec, "schedulingGates": [{"name": "g"}]}))
        patch = {"spec": {"affinity": affinity(gated), "schedulingGates": None}}
        narrowed = control_plane.request("PATCH", path, patch, STRATEGIC_PATCH)
        node = eventually(lambda: control_plane.request("GET", path)["spec"].get("nodeName", ""))
    assert control_plane.request("GET", f"/api/v1/nodes/{node}")["metadata"]["labels"][RACK] == "rack-1"
    assert "node-5" not in json.dumps(narrowed["spec"])
    for field in ("anti_affinity", "node_preferences"):
        assert getattr(info(narrowed).constraints, field) == getattr(info(gated).constraints, field)
    assert affinity(narrowed) == {}


def test_a_pod_without_a_required_domain_keeps_its_affinity():
    assert narrowed_affinity(AssumedPod(pod_info_of("ns", "p", {}, OWN), "node-5")) == {}
