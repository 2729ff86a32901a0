"""The running operator serves each set's metrics, with gang scheduling off."""

from contextlib import closing
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

from harness.waiting import eventually
from harness.workloads import clique, group


def scrape(user):
    port = user.cluster.sandbox.state.load().ports["metrics"]
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", "/metrics")
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    samples = (sample for family in families for sample in family.samples)
    return {each.name: each.value for each in samples if each.labels.get("namespace") == user.namespace}


def test_a_crashed_rank_idles_the_gpus_of_its_replica(user):
    gpus = {"resources": {"limits": {"nvidia.com/gpu": "2"}}}
    user.run(clique("w", 2, container=gpus), group("g", "w", replicas=2), terminationDelay="1h")
    pods = user.ready(*(f"app-0-g-{replica}-w-{index}" for replica in "01" for index in "01"))
    user.crash(pods["app-0-g-1-w-0"], recovers=False)
    expected = {
        "grove_set_desired_replicas": 1,
        "grove_set_available_replicas": 1,
        "grove_set_scaled_to_zero": 0,
        "grove_set_gpus": 8,
        "grove_set_gpus_not_serving": 4,
        "grove_set_update_state": 1,
        "grove_role_desired_replicas": 2,
        "grove_role_available_replicas": 1,
    }

    def check():
        assert scrape(user) == expected

    eventually(check)
    user.delete("pcs", "app")
    eventually(lambda: scrape(user) == {})
