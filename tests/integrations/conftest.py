import pytest

from harness import third_party
from harness.cluster import running
from harness.third_party import Tenant


@pytest.fixture(scope="package")
def cluster():
    """A sandbox with every back end, topology and multi-node NVLink switched on."""
    with running(grove=True, nodes=2) as whole:
        # The garbage collector would take 30 s to notice the new kinds.
        components = ("controller-manager", "webhook", "operator")
        for component in components:
            whole.stop(component)
        third_party.install(
            whole,
            third_party.KAI_POD_GROUPS,
            third_party.KAI_QUEUES,
            third_party.KAI_TOPOLOGIES,
            third_party.VOLCANO_POD_GROUPS,
            third_party.VOLCANO_QUEUES,
            third_party.COMPUTE_DOMAINS,
            *third_party.KUEUE,
        )
        third_party.exempt_unchecked_sets(whole)
        third_party.configure(
            whole,
            scheduler=third_party.ALL_SCHEDULERS,
            topologyAwareScheduling={"enabled": True},
            network={"autoMNNVLEnabled": True},
            resourceSharing={"allowedTemplateNamespaces": ["default"]},
        )
        for queue in ("default", "batch"):
            Tenant(whole, "").add("queue", queue, status={"state": "Open"})
        Tenant(whole, "").add("kai-queue", "team")
        whole.sandbox.start(*components)
        yield whole


@pytest.fixture
def user(cluster, namespace):
    return Tenant(cluster, namespace)
