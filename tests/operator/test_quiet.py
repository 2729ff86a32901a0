"""The operator says little while it works, and nothing at rest."""

import re

from harness.waiting import eventually
from harness.workloads import clique, group


def counted(events):
    """How many objects these events speak of."""
    return sum(int(re.match(r"\w+ (\d*)", event["message"])[1] or 1) for event in events)


def test_a_burst_of_pods_is_summed_up_in_few_events(user):
    user.run(clique("a", 24, minAvailable=1))
    user.scale("pclq", "app-0-a", 1)
    for reason, pods in ("PodCreateSuccessful", 24), ("PodDeleteSuccessful", 23):
        eventually(lambda reason=reason, pods=pods: counted(user.events(reason)) == pods)
        events = user.events(reason)
        assert len(events) <= 5
        assert {(e["type"], e["involvedObject"]["name"], e["source"]["component"]) for e in events} == {
            ("Normal", "app-0-a", "podclique-controller")
        }
    for reason in ("PodCliqueCreateOrUpdateSuccessful", "PodGangCreateOrUpdateSuccessful"):
        assert [event["involvedObject"]["name"] for event in user.events(reason)] == ["app"]


def test_a_set_at_rest_costs_no_request_even_when_looked_at_again(user, cluster):
    metric = {"metric": {"name": "queue"}, "target": {"type": "Value", "value": "1.50"}}
    config = {
        "maxReplicas": 3,
        "metrics": [{"type": "External", "external": metric}],
        "behavior": {"scaleUp": {"stabilizationWindowSeconds": 0, "tolerance": "0.05"}},
    }
    container = {"resources": {"requests": {"cpu": "0.1"}}, "ports": [{"containerPort": 80}]}
    user.run(
        clique("a", container=container, autoScalingConfig=config),
        clique("w"),
        clique("idle"),
        group("g", "w", replicas=2, scaleConfig={"maxReplicas": 3}),
        group("off", "idle", replicas=0),
        metadata={"labels": {"team": "a"}},
    )
    user.ready("app-0-a-0", "app-0-g-0-w-0", "app-0-g-1-w-0")
    user.condition("pcsg", "app-0-g", "MinAvailableBreached", "False", "2 of 2")

    def requests():
        """Those about the set, whose events are the last thing written."""
        user.flush_events()
        found = (f"{event['verb']} {event['requestURI']}" for event in cluster.operator_requests())
        return [request for request in found if f"/{user.namespace}/" in request]

    at_rest = len(requests())
    assert at_rest
    user.patch("pcs", "app", {"metadata": {"annotations": {"grove.io/reconcile-trigger": "1"}}})
    assert requests()[at_rest:] == []

    cluster.stop("operator")
    before = len(cluster.operator_requests())
    cluster.start("operator")
    assert requests()[at_rest:] == []
    lists = [e["objectRef"]["resource"] for e in cluster.operator_requests()[before:] if e["verb"] == "list"]
    assert len(lists) == len(set(lists))
