"""A cluster that lacks other projects' CRDs. Each test installs only kinds that no other one needs."""

import os
import subprocess
import sys

import pytest
import yaml

from harness import third_party
from harness.cluster import running
from harness.third_party import Tenant
from harness.waiting import eventually
from harness.why import answer
from harness.workloads import clique, group

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bare():
    """Without the webhook, which would refuse a Volcano set for want of its queue."""
    with running(grove=False, nodes=1) as plane:
        third_party.configure(plane, scheduler=third_party.ALL_SCHEDULERS)
        plane.start("operator")
        yield plane


@pytest.fixture
def user(bare):
    with bare.namespace() as name:
        yield Tenant(bare, name)


def test_nvlink_without_its_crd_ends_the_operator_with_code_7(bare, tmp_path):
    config = tmp_path / "operator.yaml"
    config.write_text(
        yaml.safe_dump(yaml.safe_load(bare.config.read_text()) | {"network": {"autoMNNVLEnabled": True}})
    )
    done = subprocess.run(
        [sys.executable, "-m", "grove_operator", "--config", config],
        env=os.environ | {"KUBECONFIG": str(bare.kubeconfig)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 7
    assert "computedomains.resource.nvidia.com" in done.stdout + done.stderr


def test_a_set_without_devices_never_touches_their_apis(user):
    user.run(clique("a"), clique("w"), group("g", "w", replicas=2), replicas=2)
    user.scale("pcs", "app", 1)
    user.settled()
    user.delete("pcs", "app")
    user.gone("pcs", "app")
    requests = [event["requestURI"] for event in user.cluster.operator_requests()]
    assert any("/podcliques" in request for request in requests)
    assert not [request for request in requests if request.startswith("/apis/resource.")]


def test_kais_crds_are_reported_while_missing_and_used_once_they_come(user):
    user.submit(clique("a", pod={"schedulerName": "kai-scheduler"}, labels={"kai.scheduler/queue": "team"}))
    user.add("ct", "late", spec={"levels": [{"domain": "rack", "key": "example.com/rack"}]})
    user.reports("ERR_SCHEDULER_UNAVAILABLE: the cluster does not serve podgroups.scheduling.run.ai")
    user.condition("ct", "late", "SchedulerTopologyDrift", "True", "does not serve topologies.kai.scheduler")

    third_party.install(user.cluster, third_party.KAI_POD_GROUPS, third_party.KAI_TOPOLOGIES)
    assert user.found("kai", "app-0")["spec"]["queue"] == "team"
    user.pending("app-0-a-0")
    assert any("install KAI" in cause["remedy"] for cause in answer(user, "app")["causes"])
    user.condition("ct", "late", "SchedulerTopologyDrift", "True", "does not serve topologies.kueue.x-k8s.io")
    third_party.install(user.cluster, *third_party.KUEUE)
    user.condition("ct", "late", "SchedulerTopologyDrift", "False")
    eventually(lambda: not user.errors())


def test_a_volcano_that_is_too_old_is_reported_until_it_is_upgraded(user):
    third_party.install(user.cluster, third_party.OLD_VOLCANO_POD_GROUPS)
    user.submit(clique("a", pod={"schedulerName": "volcano"}))
    user.reports("does not keep spec.subGroupPolicy: its CRD is too old")
    user.scale("pclq", "app-0-a", 2)
    user.place("app-0-a-0", "app-0-a-1")

    third_party.install(user.cluster, third_party.VOLCANO_POD_GROUPS)
    eventually(lambda: "subGroupPolicy" in user.get("volcano", "app-0")["spec"])
    eventually(lambda: not user.errors())
