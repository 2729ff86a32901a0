"""Pods that the API server refuses, or that no node takes."""

from harness.waiting import eventually
from harness.why import explains, heals
from harness.workloads import clique, group, name_of, pod_clique_set


def test_a_full_quota_explains_the_set_its_gang_and_its_clique(user):
    user.limit({"pods": "1"})
    user.create("pcs", pod_clique_set(clique("a", 3)))
    for name in ("app", "app-0", "app-0-a"):
        explains(
            user, name, "QuotaExceeded", saying="exceeded quota: limit", remedy="raise the ResourceQuota"
        )
    user.patch("quota", "limit", {"spec": {"hard": {"pods": "3"}}})
    heals(user)


def test_a_pod_security_refusal_is_given_once_for_all_replicas(user):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    user.cluster.request("PATCH", f"/api/v1/namespaces/{user.namespace}", {"metadata": {"labels": labels}})
    probe = ("run", "probe", "--image=probe", "--dry-run=server", "-n", user.namespace)
    eventually(lambda: "PodSecurity" in user.cluster.kubectl(*probe, check=False).stderr)
    user.create("pcs", pod_clique_set(clique("w"), group("g", "w", replicas=2)))
    for name in ("app", "app-0-g"):
        explains(user, name, "AdmissionRefused", saying="violates PodSecurity", remedy="securityContext")


def test_a_missing_service_account_is_named(user):
    user.create("pcs", pod_clique_set(clique("a", pod={"serviceAccountName": "absent"})))
    explains(user, "app", "AdmissionRefused", saying="absent", remedy="create that ServiceAccount")


def test_another_controllers_gate_is_named(user):
    user.create("pcs", pod_clique_set(clique("a", pod={"schedulingGates": [{"name": "example.com/hold"}]})))
    explains(user, "app", "SchedulingGate", saying="example.com/hold", remedy="lift it")


def test_room_is_worked_out_without_gang_admission_too(user):
    user.create(
        "pcs", pod_clique_set(clique("a", container={"resources": {"limits": {"nvidia.com/gpu": "9"}}}))
    )
    explains(user, "app", "NoRoom", saying="9 nvidia.com/gpu", remedy="use smaller pods")


def test_a_selector_that_fits_no_node(user):
    spec = {"nodeSelector": {"pool": "absent"}}
    user.create("pcs", pod_clique_set(clique("a", pod=spec)))
    explains(user, "app", "NoSuitableNode", saying="selector", remedy="correct the node selector")

    stranger = {"metadata": {"name": "stranger"}, "spec": clique("a", pod=spec)["spec"]["podSpec"]}
    name = name_of(user.create("pod", stranger))
    explains(user, name, "Unschedulable", saying="didn't match Pod's node affinity/selector", remedy="add")
