import pytest
import yaml

from harness.cluster import running
from harness.gangs import NODES, SAMPLE, Gangs, Site, workers
from harness.waiting import eventually


@pytest.fixture(scope="session")
def cluster():
    """In this folder, a sandbox with gang scheduling and the sample's ClusterTopologyBinding."""
    with running(grove=True, nodes=NODES, gang_scheduling=True) as whole:
        binding, _ = yaml.safe_load_all(SAMPLE.read_text())
        whole.request("POST", "/apis/grove.io/v1alpha1/clustertopologybindings", binding)
        yield whole


@pytest.fixture
def site(cluster):
    nodes = Site(cluster)
    nodes.clear()
    return nodes


@pytest.fixture
def user(cluster, site):
    # An earlier test may have failed while it had one of these stopped.
    cluster.sandbox.start("scheduler", "operator")
    with cluster.namespace() as namespace:
        gangs = Gangs(cluster, namespace)
        yield gangs
        for kind in ("pcs", "pod"):
            cluster.request("DELETE", gangs.path(kind))
    # The next test counts on every GPU, and on an empty line.
    eventually(lambda: not any(gangs.all(kind) for kind in ("pclq", "pg", "pod")))


@pytest.fixture
def overtaken(user, site):
    """`large` waits for all four GPUs. Two are free, and the younger `second` has the others."""
    site.nodes(2, 2)
    user.run(workers(2), name="first")
    user.submit("large", workers(4))
    user.waits("large-0")
    user.age()
    # No GPU is left idle while the large gang waits for an older one.
    user.run(workers(2), name="second")
    user.remove("first")
