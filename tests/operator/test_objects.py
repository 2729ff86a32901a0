"""What one set turns into. These tests only read, so they share it."""

import pytest

from harness.waiting import eventually
from harness.workloads import CHILD_KINDS, Workloads, clique, condition, group, name_of, uid_of

COMMON = {"app.kubernetes.io/managed-by": "grove-operator", "app.kubernetes.io/part-of": "app"}
SELECTOR = "app.kubernetes.io/managed-by=grove-operator,app.kubernetes.io/part-of=app"
LEADER = "grove.io/podcliqueset-replica-leader"
RANK = "grove.io/podcliquescalinggroup-pod-index"
HASH = "grove.io/pod-template-hash"
HOSTNAMES = [
    *(f"app-{i}-front-{n}" for i in range(2) for n in range(2)),
    *(f"app-{i}-model-{j}-{pod}" for i in range(2) for j in range(3) for pod in ("head-0", "gpu-head-0")),
]


@pytest.fixture(scope="module")
def app(cluster):
    cluster.sandbox.start("webhook", "operator")
    with cluster.namespace() as namespace:
        user = Workloads(cluster, namespace)
        user.create("sa", {"metadata": {"name": "mine"}})
        own = [{"name": "PEER", "value": "$(GROVE_PCS_NAME)"}, {"name": "GROVE_PCS_INDEX", "value": "mine"}]
        user.run(
            clique(
                "front",
                2,
                minAvailable=1,
                autoScalingConfig={"maxReplicas": 4},
                labels={"tier": "web", "app.kubernetes.io/part-of": "mine"},
                annotations={"note": "clique"},
                container={"env": own},
                pod={"serviceAccountName": "mine", "restartPolicy": "Never"},
            ),
            clique("head"),
            clique(
                "gpu-head",
                container={"image": "gpu:1", "env": [{"name": "GROVE_PCSG_POD_INDEX", "value": "mine"}]},
                pod={"initContainers": [{"name": "fetch", "image": "fetch:1"}]},
            ),
            group(
                "model",
                "gpu-head",
                "head",
                replicas=3,
                minAvailable=2,
                annotations={"note": "group"},
                scaleConfig={"minReplicas": 2, "maxReplicas": 5},
            ),
            replicas=2,
            priorityClassName="serving",
            metadata={
                "labels": {"team": "a", "grove.io/private": "x"},
                "annotations": {"note": "set", "kubectl.kubernetes.io/last-applied-configuration": "{}"},
            },
        )
        user.ready(*HOSTNAMES)
        yield user


def from_label(key):
    return {"fieldRef": {"apiVersion": "v1", "fieldPath": f"metadata.labels['{key}']"}}


def variables(container):
    return [(each["name"], each.get("value") or each["valueFrom"]) for each in container["env"]]


def test_exactly_the_expected_objects_exist_each_with_its_component_and_one_owner(app):
    (revision,) = app.names("revision")
    expected = {
        ("sa", "app"): ("pod-service-account", "app"),
        ("role", "grove.io:pcs:app"): ("pod-role", "app"),
        ("rolebinding", "grove.io:pcs:app"): ("pod-role-binding", "app"),
        ("secret", "app-ic-sat"): ("pod-sa-token-secret", "app"),
        ("revision", revision): ("pcs-revision", "app"),
    }
    for replica in ("app-0", "app-1"):
        expected |= {
            ("svc", replica): ("pcs-headless-service", "app"),
            ("hpa", f"{replica}-front"): ("pcs-hpa", "app"),
            ("hpa", f"{replica}-model"): ("pcs-hpa", "app"),
            ("pclq", f"{replica}-front"): ("pcs-podclique", "app"),
            ("pcsg", f"{replica}-model"): ("pcs-podcliquescalinggroup", "app"),
            ("pg", replica): ("podgang", "app"),
            ("pg", f"{replica}-model-0"): ("podgang", "app"),
        }
        for member in (f"{replica}-model-{j}-{name}" for j in range(3) for name in ("head", "gpu-head")):
            expected["pclq", member] = ("pcsg-podclique", f"{replica}-model")
    for hostname in HOSTNAMES:
        owner = hostname.rpartition("-")[0]
        expected["pod", hostname] = (expected["pclq", owner][0], owner)

    parents = {uid_of(each): each for kind in ("pcs", "pcsg", "pclq") for each in app.all(kind)}
    found = {}
    for kind in CHILD_KINDS:
        for child in app.all(kind, SELECTOR):
            (reference,) = child["metadata"]["ownerReferences"]
            parent = parents[reference["uid"]]
            assert reference == {
                "apiVersion": "grove.io/v1alpha1",
                "kind": parent["kind"],
                "name": name_of(parent),
                "uid": uid_of(parent),
                "controller": True,
                "blockOwnerDeletion": True,
            }
            name = child["spec"]["hostname"] if kind == "pod" else name_of(child)
            found[kind, name] = (child["metadata"]["labels"]["app.kubernetes.io/component"], name_of(parent))
    assert found == expected


def test_only_sets_groups_and_cliques_have_finalizers(app):
    found = {
        (kind, *each["metadata"]["finalizers"])
        for kind in ("pcs", *CHILD_KINDS)
        for each in app.all(kind)
        if "finalizers" in each["metadata"]
    }
    assert found == {
        ("pcs", "grove.io/podcliqueset.grove.io"),
        ("pcsg", "grove.io/podcliquescalinggroup.grove.io"),
        ("pclq", "grove.io/podclique.grove.io"),
    }


def test_the_sets_account_may_only_read_pods(app):
    assert app.get("role", "grove.io:pcs:app")["rules"] == [
        {"apiGroups": [""], "resources": ["pods", "pods/status"], "verbs": ["get", "list", "watch"]}
    ]
    binding = app.get("rolebinding", "grove.io:pcs:app")
    assert binding["roleRef"]["name"] == "grove.io:pcs:app"
    assert binding["subjects"] == [{"kind": "ServiceAccount", "name": "app", "namespace": app.namespace}]
    assert binding["metadata"]["labels"]["app.kubernetes.io/name"] == "grove.io-pcs-app"
    eventually(lambda: "token" in app.get("secret", "app-ic-sat").get("data", {}))


def test_a_replicas_service_is_headless_and_selects_its_pods(app):
    spec = app.get("svc", "app-1")["spec"]
    assert (spec["clusterIP"], spec["publishNotReadyAddresses"], spec.get("ports")) == ("None", True, None)
    selected = app.all("pod", ",".join(map("=".join, spec["selector"].items())))
    assert {pod["spec"]["hostname"] for pod in selected} == {h for h in HOSTNAMES if h.startswith("app-1")}
    assert {pod["spec"]["subdomain"] for pod in selected} == {"app-1"}


def test_a_standalone_pod_has_the_templates_metadata_under_the_operators(app):
    metadata = app.pods()["app-1-front-1"]["metadata"]
    assert metadata["generateName"] == "app-1-front-"
    assert metadata["labels"] == COMMON | {
        "tier": "web",
        "app.kubernetes.io/component": "pcs-podclique",
        "app.kubernetes.io/name": "app-1-front",
        "grove.io/podcliqueset-replica-index": "1",
        "grove.io/podclique": "app-1-front",
        "grove.io/podclique-pod-index": "1",
        "grove.io/podgang": "app-1",
        "grove.io/routing-revision": app.status("pcs", "app")["currentGenerationHash"],
        HASH: app.get("pclq", "app-1-front")["metadata"]["labels"][HASH],
    }
    assert metadata["annotations"] == {"note": "clique", "grove.io/attempt": "1"}


def test_a_member_pod_is_labelled_with_its_place_in_group_and_gang(app):
    pods = app.pods()
    assert pods["app-1-model-2-head-0"]["metadata"]["labels"] == COMMON | {
        "app.kubernetes.io/component": "pcsg-podclique",
        "app.kubernetes.io/name": "app-1-model-2-head",
        "grove.io/podcliqueset-replica-index": "1",
        "grove.io/podcliquescalinggroup": "app-1-model",
        "grove.io/podcliquescalinggroup-replica-index": "2",
        "grove.io/podcliquescalinggroup-pod-index": "1",
        "grove.io/podclique": "app-1-model-2-head",
        "grove.io/podclique-pod-index": "0",
        "grove.io/podgang": "app-1-model-0",
        "grove.io/base-podgang": "app-1",
        "grove.io/routing-revision": app.status("pcs", "app")["currentGenerationHash"],
        HASH: app.get("pclq", "app-1-model-2-head")["metadata"]["labels"][HASH],
    }
    in_base = pods["app-1-model-1-head-0"]["metadata"]
    assert in_base["labels"]["grove.io/podgang"] == "app-1"
    assert "grove.io/base-podgang" not in in_base["labels"]
    assert in_base["annotations"] == {"grove.io/attempt": "1"}
    assert app.get("pcsg", "app-1-model")["metadata"]["annotations"]["note"] == "group"


def test_groves_variables_come_first_and_displace_the_users_of_the_same_name(app):
    def first(clique_name):
        return [
            ("GROVE_PCS_NAME", "app"),
            ("GROVE_PCS_INDEX", "1"),
            ("GROVE_PCLQ_NAME", clique_name),
            ("GROVE_HEADLESS_SERVICE", f"app-1.{app.namespace}.svc.cluster.local"),
            ("GROVE_PCLQ_POD_INDEX", from_label("grove.io/podclique-pod-index")),
        ]

    pods = app.pods()
    (front,) = pods["app-1-front-0"]["spec"]["containers"]
    assert variables(front) == [*first("app-1-front"), ("PEER", "$(GROVE_PCS_NAME)")]
    member = pods["app-1-model-2-gpu-head-0"]["spec"]
    for container in (*member["initContainers"], *member["containers"]):
        assert variables(container) == [
            *first("app-1-model-2-gpu-head"),
            ("GROVE_PCSG_POD_INDEX", from_label("grove.io/podcliquescalinggroup-pod-index")),
            ("GROVE_PCSG_NAME", from_label("grove.io/podcliquescalinggroup")),
            ("GROVE_PCSG_TEMPLATE_NUM_PODS", "2"),
            ("GROVE_PCSG_INDEX", from_label("grove.io/podcliquescalinggroup-replica-index")),
        ]


def test_pods_keep_their_own_account_restart_policy_and_priority(app):
    spec = app.pods()["app-0-front-0"]["spec"]
    assert (spec["serviceAccountName"], spec["restartPolicy"]) == ("mine", "Never")
    assert "priorityClassName" not in spec


def test_a_clique_whose_name_ends_in_anothers_runs_its_own_template(app):
    pods = app.pods()
    assert pods["app-0-model-0-head-0"]["spec"]["containers"][0]["image"] == "server:1"
    assert pods["app-0-model-0-gpu-head-0"]["spec"]["containers"][0]["image"] == "gpu:1"


@pytest.mark.parametrize(
    ("gang", "cliques"),
    [
        ("app-1", ["front", "model-0-gpu-head", "model-0-head", "model-1-gpu-head", "model-1-head"]),
        ("app-1-model-0", ["model-2-gpu-head", "model-2-head"]),
    ],
)
def test_a_gang_lists_its_cliques_in_order_with_all_their_pods(app, gang, cliques):
    def pod_group(name):
        pods = sorted(map(name_of, app.pods(name).values()))
        references = [{"name": pod, "namespace": app.namespace} for pod in pods]
        return {"name": name, "minReplicas": 1, "podReferences": references}

    assert app.get("pg", gang)["spec"] == {
        "podgroups": [pod_group(f"app-1-{name}") for name in cliques],
        "priorityClassName": "serving",
    }


def test_gangs_mirror_the_sets_metadata_but_not_groves_or_kubectls(app):
    metadata = app.get("pg", "app-0-model-0")["metadata"]
    assert metadata["labels"] == COMMON | {
        "team": "a",
        "app.kubernetes.io/component": "podgang",
        "grove.io/scheduler-name": "default-scheduler",
    }
    assert {k: v for k, v in metadata["annotations"].items() if not k.startswith("grove.io/")} == {
        "note": "set"
    }


def test_every_status_reports_a_set_that_is_up(app):
    current = app.status("pcs", "app")["currentGenerationHash"]
    counts = {"observedGeneration": 1, "currentPodCliqueSetGenerationHash": current}
    expected = {
        ("pcs", "app"): {"observedGeneration": 1, "hpaPodSelector": f"{SELECTOR},{LEADER}=true"}
        | dict.fromkeys(("replicas", "availableReplicas", "updatedReplicas"), 2),
        ("pcsg", "app-1-model"): counts
        | dict.fromkeys(("replicas", "scheduledReplicas", "availableReplicas", "updatedReplicas"), 3)
        | {"selector": f"{SELECTOR},grove.io/podcliquescalinggroup=app-1-model,{RANK}=0"},
        ("pclq", "app-1-front"): counts
        | dict.fromkeys(("replicas", "scheduledReplicas", "readyReplicas", "updatedReplicas"), 2)
        | {"scheduleGatedReplicas": 0, "hpaPodSelector": f"{SELECTOR},grove.io/podclique=app-1-front"},
        ("pclq", "app-1-model-2-head"): counts | {"readyReplicas": 1, "hpaPodSelector": None},
        ("pg", "app-1-model-0"): {"phase": "Running"},
    }
    reasons = {
        ("pcs", "app", "Available"): ("True", "AllReplicasAvailable"),
        ("pcsg", "app-1-model", "MinAvailableBreached"): (
            "False",
            "SufficientAvailablePodCliqueScalingGroupReplicas",
        ),
        ("pclq", "app-1-front", "MinAvailableBreached"): ("False", "SufficientReadyPods"),
        ("pclq", "app-1-front", "PodCliqueScheduled"): ("True", "SufficientScheduledPods"),
        ("pg", "app-1", "Initialized"): ("True", "PodGangPodsCreated"),
        ("pg", "app-1", "Scheduled"): ("True", "PodGangScheduled"),
        ("pg", "app-1", "Ready"): ("True", "PodGangReady"),
    }

    def check():
        for (kind, name), fields in expected.items():
            status = app.status(kind, name)
            assert {key: status.get(key) for key in fields} == fields
            assert "lastErrors" not in status
        for (kind, name, condition_type), wanted in reasons.items():
            found = condition(app.get(kind, name), condition_type)
            assert (found.get("status"), found.get("reason")) == wanted

    eventually(check)
    app.cluster.kubectl("wait", "-n", app.namespace, "pcs/app", "--for=condition=Available", "--timeout=10s")
