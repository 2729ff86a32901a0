"""A Service on the leaders keeps a ready endpoint while their set is edited, on a cluster with no GPU to spare."""

from grove_api import GroveClient
from harness.gangs import workers
from harness.waiting import eventually
from harness.workloads import Watch, group, image_of

GATED = {"readinessGates": [{"conditionType": "grove.io/replica-ready"}]}


def model(image, size=2, group_name="g", partition=0):
    members = workers(1, "ldr", labels={"serves": "app"}, pod=GATED), workers(size - 1)
    for member in members:
        member["spec"]["podSpec"]["containers"][0]["image"] = image
    return *members, group(group_name, "ldr", "w", replicas=2, rollingUpdate={"partition": partition})


def ready_endpoints(slices):
    return sum(each["conditions"]["ready"] for found in slices for each in found["endpoints"] or ())


def test_through_a_canary_its_promotion_a_resize_and_a_rename(user, site):
    first, second = site.nodes(2, 2)
    user.run(*model("server:1"))
    service = {"selector": {"serves": "app"}, "ports": [{"port": 80}]}
    user.create("svc", {"metadata": {"name": "leaders"}, "spec": service})

    def of_leaders(slices):
        return [
            each for each in slices if each["metadata"]["labels"]["kubernetes.io/service-name"] == "leaders"
        ]

    eventually(lambda: ready_endpoints(of_leaders(user.all("endpointslice"))) == 2)
    counts = []
    watch = Watch(user, "endpointslice", [lambda slices: counts.append(ready_endpoints(of_leaders(slices)))])
    with GroveClient(user.cluster.kubeconfig) as client:

        def rolled_out(expected):
            client.pod_clique_sets.wait_rollout("app", namespace=user.namespace, timeout=60)
            assert sorted(map(image_of, user.runs("app", len(expected)))) == expected

        try:
            user.edit(*model("server:2", partition=1))
            rolled_out(["server:1"] * 2 + ["server:2"] * 2)
            client.pod_clique_sets.promote("app", namespace=user.namespace)
            rolled_out(["server:2"] * 4)
            for node in first, second:
                site.resize(node, 4)
            user.edit(*model("server:2", 4))
            rolled_out(["server:2"] * 8)

            # There is room for one replica of the new group. Its second gets the room of the old one.
            site.nodes(4)
            user.edit(*model("server:2", 4, "h"))
            rolled_out(["server:2"] * 8)
            user.runs("app-0-h", 8)
            watch.catch_up()
            watch.raise_failure()
        finally:
            watch.close()
    assert min(counts) == 1
