"""Waiting is free."""

from itertools import count

from harness.gangs import Gangs, workers
from harness.waiting import eventually
from harness.workloads import clique


def test_waiting_gangs_cost_no_request_until_their_room_changes(user, site, cluster):
    [node] = site.nodes(1)
    user.submit("app", workers(2), replicas=3)
    for index in range(3):
        user.waits(f"app-{index}", saying="1 free")
    user.condition("pcs", "app", "Available", "False")

    with cluster.namespace() as elsewhere:
        markers, serial = Gangs(cluster, elsewhere), count()

        def requests():
            """Those about the waiting gangs, once a later gang, which needs no GPU, has come and gone."""
            marker = f"marker{next(serial)}"
            markers.run(clique("m"), name=marker)
            eventually(lambda: any(marker in e["message"] for e in markers.events("PodCreateSuccessful")))
            markers.remove(marker)
            found = (f"{event['verb']} {event['requestURI']}" for event in cluster.operator_requests())
            return [request for request in found if f"/{user.namespace}/" in request]

        at_rest = len(requests())
        assert at_rest
        cluster.request(
            "PATCH", f"/api/v1/nodes/{node}", {"metadata": {"annotations": {"touched": elsewhere}}}
        )
        assert requests()[at_rest:] == []

        cluster.stop("operator")
        cluster.start("operator")
        assert requests()[at_rest:] == []
