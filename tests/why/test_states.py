"""The lesser causes: what is on its way, on its way out, or kept back by somebody else."""

from harness.why import explains
from harness.workloads import clique, name_of, pod_clique_set


def stage(user, pod, status):
    path = user.path("pod", f"{name_of(pod)}/status")
    user.cluster.request("PATCH", path, {"status": status}, "application/strategic-merge-patch+json")


def test_a_deleted_pod_and_the_successor_that_waits_for_it(user):
    user.run(clique("a", pod={"terminationGracePeriodSeconds": 600}))
    (pod,) = user.pods().values()
    # Simulated kubelets would not take the grace period.
    with user.slow_shutdowns():
        user.delete("pclq", "app-0-a")
        explains(user, name_of(pod), "Terminating", saying="being deleted", remedy="its node")
        explains(user, "app", "WaitingForOldPods", saying=name_of(pod), remedy="grace period")


def test_a_name_that_a_stranger_has_taken(user):
    user.create("svc", {"metadata": {"name": "app-0"}, "spec": {"clusterIP": "None"}})
    user.create("pcs", pod_clique_set(clique("a")))
    explains(user, "app", "OperatorError", saying="belongs to something else", remedy="fix that")


def test_a_claim_that_does_not_exist(user):
    claims = {"resourceClaims": [{"name": "gpu", "resourceClaimName": "absent"}]}
    user.create("pcs", pod_clique_set(clique("a", pod=claims)))
    explains(user, "app", "MissingClaim", saying="ResourceClaim absent", remedy="create it")


def test_a_container_that_cannot_be_made_and_one_that_is_being_made(user):
    user.run(clique("a", 2, minAvailable=1))
    pod = user.ready("app-0-a-0", "app-0-a-1")["app-0-a-0"]

    def waiting(reason, message=None):
        state = {"running": None, "waiting": {"reason": reason, "message": message}}
        container = pod["status"]["containerStatuses"][0] | {"ready": False, "started": False, "state": state}
        unready = [{"type": "Ready", "status": "False"}]
        stage(user, pod, {"phase": "Pending", "conditions": unready, "containerStatuses": [container]})

    waiting("CreateContainerConfigError", 'secret "token" not found')
    explains(
        user, "app", "ContainerNotCreated", saying='secret "token" not found', remedy="create what it lacks"
    )
    waiting("ContainerCreating")
    explains(user, "app", "Starting", saying="still starting", remedy="kubectl describe")


def test_an_evicted_pod_whose_replacement_backs_off(user):
    user.run(clique("a", 2, minAvailable=1))
    pod = user.ready("app-0-a-0", "app-0-a-1")["app-0-a-0"]
    user.patch("pod", name_of(pod), {"metadata": {"annotations": {"grove.io/attempt": "9"}}})
    user.end_pod(pod, reason="Evicted")
    explains(user, "app", "PodEnded", saying="ended as Evicted", remedy="kubectl describe")


def test_a_clique_scaled_below_its_minimum(user):
    user.run(clique("a", 2))
    user.scale("pclq", "app-0-a", 1)
    explains(user, "app", "ScaledBelowMinimum", saying="below its minAvailable of 2", remedy="or to 0")


def test_a_rollout_that_is_merely_slow(user):
    rolling = {"minReadySeconds": 600}
    user.run(clique("a", 2, minAvailable=1, rolling=rolling))
    user.edit(clique("a", 2, minAvailable=1, rolling=rolling, container={"image": "server:2"}))
    explains(user, "app", "RolloutInProgress", saying="minReadySeconds", remedy="grove tree --watch")
