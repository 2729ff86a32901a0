"""Turning gang scheduling off and on under running gangs."""

import json
from urllib.parse import unquote

import pytest
import yaml

from harness.gangs import released, workers
from harness.waiting import eventually


@pytest.fixture
def switch(cluster):
    """Restarts the operator with gang scheduling on or off, and returns a reader of its requests since then."""
    original = cluster.config.read_text()
    log = cluster.sandbox.state.audit_log

    def restart(*, on):
        cluster.stop("operator")
        config = yaml.safe_load(original)
        config["scheduler"]["profiles"][0]["config"]["gangScheduling"] = on
        cluster.config.write_text(yaml.safe_dump(config))
        start = log.stat().st_size
        cluster.start("operator")

        def requests():
            events = map(json.loads, log.read_bytes()[start:].split(b"\n")[:-1])
            # The end of a watch may be that of the previous operator's.
            return [e for e in events if (e["verb"], e["stage"]) != ("watch", "ResponseComplete")]

        return requests

    yield restart
    if not yaml.safe_load(cluster.config.read_text())["scheduler"]["profiles"][0]["config"]["gangScheduling"]:
        restart(on=True)


def capacity_reads(requests):
    """The requests for nodes, and for the pods of others, as verb and resource."""
    return {
        (event["verb"], resource)
        for event in requests
        if (resource := event.get("objectRef", {}).get("resource")) == "nodes"
        or (
            resource == "pods"
            and event["verb"] in ("list", "watch")
            and "labelSelector=grove.io/podclique&" not in unquote(event["requestURI"])
        )
    }


def test_switching_restarts_no_pod_leaves_none_gated_and_off_reads_no_node(user, site, switch):
    [node] = site.nodes(4)
    user.run(workers(2), name="admitted")
    user.submit("waiting", workers(3))
    user.waits("waiting-0")
    before = user.pod_uids()

    with user.watching() as watch:
        requests = switch(on=False)
        user.runs("waiting", 2)
        eventually(lambda: len(released(user.all("pod"))) == 5)
        assert any(event["verb"] == "watch" for event in requests())
        assert capacity_reads(requests()) == set()

        requests = switch(on=True)
        user.submit("later", workers(3))
        user.waits("later-0")
        assert {("watch", "nodes"), ("watch", "pods")} <= capacity_reads(requests())
        site.resize(node, 8)
        user.runs("waiting", 3)
        user.runs("later", 3)
    assert user.pod_uids().items() >= before.items()
    assert "DELETED" not in dict(watch.events)
