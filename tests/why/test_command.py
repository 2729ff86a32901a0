"""Names, forms of output, and users with few rights."""

import json

import pytest
import yaml

from harness.waiting import eventually
from harness.why import answer, explains, why
from harness.workloads import Workloads, clique, group, name_of, pod_clique_set


@pytest.fixture(scope="module")
def well(cluster):
    cluster.sandbox.start("webhook", "operator")
    with cluster.namespace() as namespace:
        user = Workloads(cluster, namespace)
        user.run(clique("a"), clique("w"), group("g", "w", replicas=2))
        user.ready("app-0-a-0", "app-0-g-0-w-0", "app-0-g-1-w-0")
        yield user


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("app", "pcs/app is healthy: 3 pods ready."),
        ("podcliqueset.grove.io/app", "pcs/app is healthy: 3 pods ready."),
        ("app-0", "pg/app-0 is healthy: 2 pods ready."),
        ("PodCliqueScalingGroup/app-0-g", "pcsg/app-0-g is healthy: 2 pods ready."),
        ("pclq/app-0-a", "pclq/app-0-a is healthy: 1 pod ready."),
    ],
)
def test_a_healthy_object_is_said_to_be(well, name, verdict):
    assert why(well, name) == (0, f"{verdict}\n", "")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("apq", "did you mean pcs/app?"),
        ("zebra", "`grove tree` lists them; or pass --namespace"),
        ("pod/app", "no Pod app in namespace"),
        ("ct/app", "no ClusterTopologyBinding app"),
        ("deploy/app", "unknown kind 'deploy': use one of pcs, "),
        ("pcs/", "is not a name"),
        ("pcs/..", "is not a name"),
    ],
)
def test_a_wrong_name_is_an_error_with_a_remedy(well, name, words):
    code, out, err = why(well, name)
    assert (code, out) == (1, "")
    assert words in err


def test_an_unknown_form_is_wrong_usage(well):
    assert why(well, "app", "-o", "xml").code == 2


def test_a_name_of_two_kinds_needs_its_kind(user):
    user.run(clique("a"))
    user.create("pod", {"metadata": {"name": "app"}, "spec": clique("a")["spec"]["podSpec"]})
    assert why(user, "app") == (1, "", "error: app is ambiguous: write pcs/app or pod/app\n")
    eventually(lambda: why(user, "pod/app") == (0, "pod/app is healthy.\n", ""))


def test_json_and_yaml_hold_the_same_answer(user):
    user.create("pcs", pod_clique_set(clique("a", container={"image": "no-such-image:1"})))
    explains(user, "app-0-a", "ImagePull", saying="no-such-image:1", remedy="imagePullSecrets")
    pod = {"kind": "Pod", "name": name_of(user.pods()["app-0-a-0"])}
    found = answer(user, "app-0-a")
    assert yaml.safe_load(why(user, "app-0-a", "-o", "yaml").out) == found
    (cause,) = found.pop("causes")
    subject = {"kind": "PodClique", "name": "app-0-a", "namespace": user.namespace}
    assert found == {"object": subject, "healthy": False, "warnings": [], "notes": []}
    assert cause.keys() == {"reason", "message", "remedy", "objects", "chain"}
    assert (cause["objects"], cause["chain"]) == ([pod], [{"relation": "has", **pod}])


def test_text_from_the_cluster_cannot_steer_the_terminal(user):
    words = "\x1b[2J\x9b31m\u202e\x07\nRemedy: forged"
    user.run(clique("a", 2, minAvailable=1))
    pod = user.ready("app-0-a-0", "app-0-a-1")["app-0-a-0"]
    ending = {"terminated": {"exitCode": 3, "message": words}}
    container = pod["status"]["containerStatuses"][0] | {"ready": False, "lastState": ending}
    status = {"conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": [container]}
    user.patch("pod", f"{name_of(pod)}/status", {"status": status})

    outputs = {form: why(user, "app", "-o", form).out for form in ("text", "json", "yaml")}
    assert all(out.replace("\n", "").isprintable() for out in outputs.values()), outputs
    assert r"\x1b[2J\x9b31m\u202e\x07 Remedy: forged" in outputs["text"]
    for data in (json.loads(outputs["json"]), yaml.safe_load(outputs["yaml"])):
        assert data["causes"][0]["message"].endswith(words)


def test_a_user_who_may_read_only_the_namespace_gets_an_answer_and_a_note(user, tmp_path):
    rule = {"apiGroups": ["", "grove.io", "scheduler.grove.io"], "resources": ["*"], "verbs": ["get", "list"]}
    user.create("sa", {"metadata": {"name": "viewer"}})
    user.create("role", {"metadata": {"name": "viewer"}, "rules": [rule]})
    subject = {"kind": "ServiceAccount", "name": "viewer", "namespace": user.namespace}
    binding = {"roleRef": {"kind": "Role", "name": "viewer"}, "subjects": [subject]}
    user.create("rolebinding", {"metadata": {"name": "viewer"}, **binding})
    token = user.cluster.request("POST", user.path("sa", "viewer/token"), {})
    config = yaml.safe_load(user.cluster.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": token["status"]["token"]}
    (kubeconfig := tmp_path / "config").write_text(yaml.safe_dump(config))
    user.create("pcs", pod_clique_set(clique("a", pod={"nodeSelector": {"pool": "absent"}})))

    def check():
        found = answer(user, "app", kubeconfig)
        assert [cause["reason"] for cause in found["causes"]] == ["Unschedulable"]
        assert any(note.startswith("could not check whether there is room") for note in found["notes"])

    eventually(check)
