"""Waiting is free."""

from harness.gangs import workers
from harness.waiting import eventually


def test_waiting_gangs_cost_no_request_until_their_room_changes(user, site, cluster):
    [node] = site.nodes(1)
    user.submit("app", workers(2), replicas=3)
    for index in range(3):
        user.waits(f"app-{index}", saying="1 free")
        user.condition("pclq", f"app-{index}-w", "MinAvailableBreached", "True", "1 free")
    # The set's status follows those of its cliques after a wait of its own.
    user.condition("pcs", "app", "Available", "False", "1 free")
    eventually(lambda: "observedGeneration" in user.status("pcs", "app"))

    def requests():
        """Those about the waiting gangs, once a later gang, which needs no GPU, has come and gone."""
        user.flush_events()
        found = (f"{event['verb']} {event['requestURI']}" for event in cluster.operator_requests())
        return [request for request in found if f"/{user.namespace}/" in request]

    at_rest = len(requests())
    assert at_rest
    touched = {"metadata": {"annotations": {"touched": user.namespace}}}
    cluster.request("PATCH", f"/api/v1/nodes/{node}", touched)
    assert requests()[at_rest:] == []

    cluster.stop("operator")
    cluster.start("operator")
    assert requests()[at_rest:] == []
