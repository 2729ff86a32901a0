"""A new cluster for a module, or for a test. containerd and its images serve them all."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from cluster import node, runtime
from cluster.enclosure import FOLDER_VARIABLE
from harness.cluster import Cluster

# These tests work only inside the namespaces that `make test-cluster` makes.
collect_ignore_glob = [] if FOLDER_VARIABLE in os.environ else ["*"]

_CLUSTER = pytest.StashKey[Cluster]()


@pytest.fixture(scope="session")
def containerd() -> Iterator[None]:
    with runtime.running(Path(os.environ[FOLDER_VARIABLE])):
        yield


def _cluster(
    containerd: None, request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Cluster]:
    with node.running(tmp_path_factory.mktemp("cluster")) as cluster:
        request.config.stash[_CLUSTER] = cluster
        yield cluster
        del request.config.stash[_CLUSTER]


# There is one node, so a module uses one of these or the other.
real_cluster = pytest.fixture(_cluster, name="real_cluster", scope="module")
empty_cluster = pytest.fixture(_cluster, name="empty_cluster")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Nothing survives the run, so a failure's report carries the evidence."""
    report = yield
    if report.failed and (cluster := item.config.stash.get(_CLUSTER, None)):
        for kind in ("pods", "events"):
            listed = cluster.kubectl("get", kind, "--all-namespaces", check=False).stdout
            report.sections.append((kind, listed[-6000:]))
        for log in sorted(cluster.sandbox.state.logs.glob("pods/*/*/*.log")):
            report.sections.append((str(log), log.read_text(errors="replace")[-3000:]))
        for component in ("kubelet", "coredns"):
            report.sections.append((component, cluster.log(component)[-3000:]))
    return report
