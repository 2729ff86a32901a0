"""A backup that was taken during a scale-in or the removal of a role, restored on the real control plane."""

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


def test_restored_revisions_are_kept_and_tell_that_a_pod_is_of_a_removed_role(user):
    """The harness sends JSON with spaces, after which the API server refuses every patch of a revision."""

    def revisions():
        return {name_of(each): (each["revision"], each["data"]) for each in user.all("revision")}

    user.run(clique("w"), clique("old"))
    pods = user.ready("app-0-w-0", "app-0-old-0")
    user.edit(clique("w"))
    user.gone("pclq", "app-0-old")
    user.settled()
    backup, before = [("pod", pod) for pod in pods.values()], revisions()
    backup += [(kind, each) for kind in ("revision", "pclq", "pcs") for each in user.all(kind)]
    user.delete("pcs", "app")
    eventually(lambda: not any(user.all(kind) for kind, _ in backup))

    restored = {name_of(each): uid_of(user.create(kind, backed_up(each))) for kind, each in backup}
    eventually(
        lambda: (
            [each["code"] for each in user.status("pcs", "app").get("lastErrors", ())]
            == ["ERR_LEFTOVER_PODS"]
        )
    )
    assert (len(before), revisions()) == (2, before)
    assert set(map(uid_of, user.all("pod"))) == {restored[name_of(pod)] for pod in pods.values()}
    for name in before:
        stored = user.patch("revision", name, {"metadata": {"annotations": {"patched": "true"}}})
        assert stored["metadata"]["ownerReferences"][0]["uid"] == restored["app"]
