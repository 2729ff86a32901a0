"""`grove why` on queues and claims."""

import pytest

from harness.why import explains, heals
from harness.workloads import clique

pytestmark = pytest.mark.slow

DEVICES = {"spec": {"devices": {"requests": [{"name": "device", "exactly": {"deviceClassName": "gpu"}}]}}}


def test_a_volcano_queue_that_is_closed_and_then_deleted(user):
    queue = user.namespace
    user.add("queue", queue, status={"state": "Open"})
    named = {"scheduling.grove.io/volcano-queue": queue}
    user.submit(clique("a", pod={"schedulerName": "volcano"}, annotations=named))
    explains(
        user, "app", "WaitingForScheduler", saying="volcano has not looked at", remedy="check that it runs"
    )
    user.patch("queue", queue, {"status": {"state": "Closed"}})
    explains(user, "app", "QueueUnavailable", saying=f"queue {queue} is Closed", remedy="open it")
    user.delete("queue", queue)
    explains(user, "app", "QueueUnavailable", saying=f"queue {queue} does not exist", remedy="batch, default")


def test_a_kai_queue_that_does_not_exist(user):
    labels = {"kai.scheduler/queue": "absent"}
    user.submit(clique("a", pod={"schedulerName": "kai-scheduler"}), metadata={"labels": labels})
    explains(user, "app", "QueueUnavailable", saying="KAI queue absent does not exist", remedy="team")


def test_a_missing_template_of_a_shared_claim(user):
    user.submit(clique("a") | {"resourceSharing": [{"name": "each", "scope": "PerReplica"}]})
    words = f"ResourceClaimTemplate {user.namespace}/each does not exist"
    for name in ("app", "app-0-a"):
        explains(user, name, "MissingClaimTemplate", saying=words, remedy="create it")
    user.add("template", "each", spec=DEVICES)
    user.place("app-0-a-0")
    heals(user)


def test_a_missing_template_of_a_pods_own_claim(user):
    user.submit(clique("a", pod={"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "absent"}]}))
    explains(user, "app", "MissingClaimTemplate", saying="/absent does not exist", remedy="create it")
