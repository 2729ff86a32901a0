import pytest

from harness.workloads import Workloads


@pytest.fixture
def user(cluster, namespace):
    return Workloads(cluster, namespace)
