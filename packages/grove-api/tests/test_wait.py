"""`wait_available` against statuses that the tests write, in this operator's form and in the Go operator's."""

import threading

import pytest

from grove_api import InvalidError, WaitTimeoutError
from grove_scheduler_api import pod_gangs


def condition(kind, status, **more):
    when = "2025-01-01T00:00:00Z"
    return {
        "type": kind,
        "status": status,
        "reason": "R",
        "message": "why",
        "lastTransitionTime": when,
    } | more


@pytest.fixture
def client(connect, control_plane):
    return connect(control_plane.kubeconfig)


@pytest.fixture
def report(control_plane, space):
    def write(plural, group="grove.io", **status):
        path = f"/apis/{group}/v1alpha1/namespaces/{space}/{plural}/llm/status"
        control_plane.request("PATCH", path, {"status": status})

    return write


@pytest.fixture
def missing(space):
    def check(objects):
        try:
            assert objects.wait_available("llm", namespace=space, timeout=0).metadata.name == "llm"
        except WaitTimeoutError as error:
            assert str(error).endswith(f" {space}/llm is not available after 0s: {error.missing}")  # noqa: PT017
            return error.missing
        return None

    return check


def test_a_set_is_judged_by_its_current_generation(client, space, manifest, report, missing):
    sets = client.pod_clique_sets
    assert missing(sets) == "it does not exist"
    sets.create(manifest, namespace=space)
    assert missing(sets).endswith("generation 1; check that it is running")
    error = {"code": "ERR_X", "description": "over quota", "observedAt": "2025-01-01T00:00:00Z"}
    report(
        "podcliquesets",
        conditions=[condition("Available", "False", observedGeneration=1)],
        lastErrors=[error],
    )
    assert missing(sets) == "why; over quota"
    good = [condition("Available", "True", observedGeneration=1)]
    report("podcliquesets", conditions=good, availableReplicas=1, lastErrors=None)
    assert missing(sets) is None

    sets.patch("llm", {"spec": {"template": {"priorityClassName": "high"}}}, namespace=space)
    assert missing(sets) == "the operator has not finished with generation 2"
    sets.patch("llm", {"metadata": {"finalizers": ["example.com/hold"]}}, namespace=space)
    sets.delete("llm", namespace=space)
    assert missing(sets) == "it is being deleted"
    sets.patch("llm", {"metadata": {"finalizers": None}}, namespace=space)


def test_counts_decide_where_there_is_no_condition(client, space, manifest, report, missing):
    manifest["spec"]["replicas"] = 2
    clique = manifest["spec"]["template"]["cliques"][0]["spec"]
    group = {"replicas": 2, "cliqueNames": ["worker"]}
    for objects, plural, spec, count in [
        (client.pod_clique_sets, "podcliquesets", manifest["spec"], "availableReplicas"),
        (client.pod_clique_scaling_groups, "podcliquescalinggroups", group, "availableReplicas"),
        (client.pod_cliques, "podcliques", clique, "readyReplicas"),
    ]:
        objects.create({"metadata": {"name": "llm"}, "spec": spec}, namespace=space)
        report(plural, observedGeneration=1, **{count: 1})
        assert missing(objects).startswith("1 of 2 ")
        report(plural, **{count: 2})
        assert missing(objects) is None
        objects.scale("llm", 1, namespace=space)
        assert missing(objects) == "the operator has not finished with generation 2"


def test_a_wait_ends_when_a_gang_turns_ready(client, space, report, missing):
    gangs = pod_gangs(client)
    gangs.create({"metadata": {"name": "llm"}, "spec": {"podgroups": []}}, namespace=space)
    assert "no Ready condition" in missing(gangs)
    report("podgangs", "scheduler.grove.io", conditions=[condition("Ready", "False")])
    assert missing(gangs) == "why"
    ready = {"conditions": [condition("Ready", "True")]}
    threading.Timer(0.1, report, ["podgangs", "scheduler.grove.io"], ready).start()
    assert gangs.wait_available("llm", namespace=space, timeout=60).status.condition("Ready").status == "True"


def test_what_cannot_be_waited_for_is_refused(client):
    with pytest.raises(InvalidError, match="no availability"):
        client.cluster_topology_bindings.wait_available("a")
    with pytest.raises(InvalidError, match="name is missing"):
        client.pod_cliques.wait_available("")
