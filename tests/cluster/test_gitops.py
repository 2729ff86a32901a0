"""Rendered manifests, applied again and again by a tool that knows nothing of Helm."""

import pytest

from cluster import sets
from cluster.release import CHART, DEPLOYMENT, Release, restarts
from harness.cluster import Cluster
from harness.workloads import uid_of


@pytest.mark.parametrize("apply", [["apply"], ["apply", "--server-side"]], ids=["client-side", "server-side"])
def test_applying_twice_to_an_empty_cluster(empty_cluster: Cluster, apply: list[str]) -> None:
    release = Release(empty_cluster, helm=3)

    def sync() -> None:
        values = "--set=crdInstaller.enabled=true,webhookServerSecret.enabled=false"
        manifests = release.helm("template", "grove", CHART, values)
        assert "kind: CustomResourceDefinition" not in manifests
        empty_cluster.kubectl(*apply, "--filename=-", input=manifests)

    def identities() -> dict[str, object]:
        configurations = "validatingwebhookconfigurations,mutatingwebhookconfigurations"
        bundles = "--output=jsonpath={.items[*].webhooks[*].clientConfig.caBundle}"
        return {
            "bundles": empty_cluster.kubectl("get", configurations, bundles).stdout,
            "certificate": release.objects.get("secret", "grove-webhook-server-cert")["data"],
            "generation": empty_cluster.request("GET", DEPLOYMENT)["metadata"]["generation"],
            "pods": list(map(uid_of, release.pods())),
        }

    assert empty_cluster.kubectl("get", "crds", "--output=name").stdout == ""
    sync()
    release.settled()
    workloads = sets.namespace(empty_cluster, "synced")
    sets.assert_admission_works(workloads)
    before = identities()

    sync()
    assert identities() == before
    sets.assert_admission_works(workloads)
    sets.create(workloads, sets.printer("server"))
    sets.ready(workloads, "app-0-server-0")
    assert restarts(*release.pods()) == []
    release.assert_nothing_was_denied()
