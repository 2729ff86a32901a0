"""A backup that was taken during a scale-in, restored on the real control plane."""

import pytest

from chaos.faults import backed_up
from harness.waiting import eventually
from harness.workloads import clique, group, name_of, uid_of

pytestmark = pytest.mark.slow


def test_a_restored_pod_whose_clique_was_scaled_in_is_deleted_and_the_others_are_adopted(user):
    user.run(clique("w"), group("g", "w", replicas=2), terminationDelay="1m")
    user.ready("app-0-g-0-w-0", "app-0-g-1-w-0")
    pods = user.pods()
    user.scale("pcsg", "app-0-g", 1)
    user.gone("pclq", "app-0-g-1-w")
    backup = [("pod", pod) for pod in pods.values()]
    backup += [(kind, each) for kind in ("pclq", "pcsg", "pcs") for each in user.all(kind)]
    user.delete("pcs", "app")
    eventually(lambda: not any(user.all(kind) for kind, _ in backup))

    restored = {name_of(each): uid_of(user.create(kind, backed_up(each))) for kind, each in backup}
    kept = restored[name_of(pods["app-0-g-0-w-0"])]
    eventually(
        lambda: (
            [each["code"] for each in user.status("pcs", "app").get("lastErrors", ())]
            == ["ERR_LEFTOVER_PODS"]
        )
    )
    eventually(lambda: list(map(uid_of, user.all("pod"))) == [kept], timeout=180)
    eventually(lambda: not user.status("pcs", "app").get("lastErrors"))
