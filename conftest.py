"""Real control planes for the tests of every package. Each starts when the first test asks for it."""

import gc
import os
from collections.abc import Iterator

import pytest

from harness.cluster import FRUGAL_GO, Cluster, running

pytest_plugins = ["harness.parallel"]

os.environ.update(FRUGAL_GO | os.environ)


def pytest_collection_finish() -> None:
    # The modules and their models stay to the end, so no later garbage collection need walk them.
    gc.freeze()


@pytest.fixture(scope="session")
def control_plane() -> Iterator[Cluster]:
    """Grove's CRDs, 16 nodes and their kubelets, but no operator and no webhook."""
    with running(grove=False, nodes=16) as plane:
        yield plane


@pytest.fixture(scope="session")
def cluster() -> Iterator[Cluster]:
    """A whole sandbox, apart from `control_plane`: 32 nodes, each with 8 GPUs and room for 250 pods."""
    with running(grove=True, nodes=32) as whole:
        yield whole


@pytest.fixture
def namespace(cluster: Cluster) -> Iterator[str]:
    """A fresh namespace in `cluster`. For one in the other, use `with control_plane.namespace() as name`."""
    # An earlier test may have failed while it had one of these stopped.
    cluster.sandbox.start("webhook", "operator")
    with cluster.namespace() as name:
        yield name
