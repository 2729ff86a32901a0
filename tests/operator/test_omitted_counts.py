"""What each kind of client gets when it leaves a count out."""

import json

import pytest

from grove_api import GroveClient
from harness.waiting import eventually
from harness.workloads import clique, group, pod_clique_set

NO_COUNT = {"spec": {"replicas": None}}


def manifest(version="v1alpha1", *, counts):
    """With `counts`, the set has 2 replicas, the cliques 3 and 4, and the group 5. It is suspended, so has no pods."""
    body = pod_clique_set(clique("front", 3), clique("w", 4), group("g", "w", replicas=5), replicas=2)
    body["apiVersion"], body["spec"]["suspend"] = f"grove.io/{version}", True
    for owner in () if counts else counted(body):
        del owner["replicas"]
    return body


def counted(body):
    template = body["spec"]["template"]
    return [
        body["spec"],
        *(each["spec"] for each in template["cliques"]),
        *template["podCliqueScalingGroups"],
    ]


def stored_counts(user):
    return [owner["replicas"] for owner in counted(user.get("pcs", "app"))]


def kubectl(user, *arguments, body=None):
    files = ("-f", "-") if body else ()
    # A replace can conflict with the operator's write of the status.
    return eventually(
        lambda: user.cluster.kubectl("-n", user.namespace, *arguments, *files, input=json.dumps(body))
    )


@pytest.mark.parametrize(
    ("command", "version"),
    [
        ("apply", "v1beta1"),
        ("apply --field-manager=ours", "v1alpha1"),
        ("apply --server-side", "v1alpha1"),
        ("apply --server-side --field-manager=ours", "v1beta1"),
        ("replace", "v1beta1"),
        ("replace --field-manager=ours", "v1alpha1"),
    ],
)
def test_a_manifest_that_drops_its_counts_keeps_them(user, command, version):
    first = command.replace("replace", "create")
    kubectl(user, *first.split(), body=manifest(version, counts=True))
    done = kubectl(user, *command.split(), body=manifest(version, counts=False))
    assert "spec.replicas: is left out, so it stays at 2" in done.stderr
    assert stored_counts(user) == [2, 3, 4, 5]
    assert user.get("pcs", "app")["metadata"]["generation"] == 1

    stopped = manifest(version, counts=False)
    stopped["spec"]["replicas"] = 0
    kubectl(user, *command.split(), body=stopped)
    assert stored_counts(user) == [0, 3, 4, 5]


def test_a_patch_that_removes_the_count_keeps_it(user):
    user.create("pcs", manifest(counts=True))
    removal = json.dumps([{"op": "remove", "path": "/spec/replicas"}])
    kubectl(user, "patch", "pcs", "app", "--type=json", "-p", removal)
    assert stored_counts(user) == [2, 3, 4, 5]


def test_a_program_that_embeds_helm_keeps_the_count(user):
    body = manifest(counts=True)
    body["metadata"]["annotations"] = {"meta.helm.sh/release-name": "app"}
    user.create("pcs", body)
    user.cluster.request("PATCH", f"{user.path('pcs', 'app')}?fieldManager=installer", NO_COUNT)
    assert stored_counts(user) == [2, 3, 4, 5]


def test_the_python_client_keeps_the_counts_and_can_scale_to_zero(user):
    with GroveClient(user.cluster.kubeconfig) as client:
        sets, where = client.pod_clique_sets, {"namespace": user.namespace}
        sets.apply(manifest(counts=True), **where)
        sets.apply(manifest(counts=False), **where)
        sets.patch("app", NO_COUNT, **where)
        assert stored_counts(user) == [2, 3, 4, 5]
        sets.scale("app", 0, **where)
        assert sets.apply(manifest(counts=False), **where).spec.replicas == 0


@pytest.mark.parametrize("query", ["", "?fieldManager=controller"])
@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_a_go_client_that_omits_a_zero_scales_to_zero(user, method, query):
    kubectl(user, "apply", body=manifest(counts=True))

    def update():
        body = user.get("pcs", "app")
        del body["spec"]["replicas"]
        return user.cluster.request(
            method, user.path("pcs", "app") + query, body if method == "PUT" else NO_COUNT
        )

    assert eventually(update)["spec"]["replicas"] == 0


@pytest.mark.parametrize("command", ["apply", "apply --server-side"])
def test_a_defaulted_minimum_follows_a_members_size_and_a_written_one_does_not(user, command):
    def apply(size):
        members = clique("a", size), clique("b", size, minAvailable=2)
        body = pod_clique_set(*members, group("g", "a", "b"), replicas=0) | {"apiVersion": "grove.io/v1beta1"}
        kubectl(user, *command.split(), body=body)
        return [
            each["spec"]["minAvailable"] for each in user.get("pcs", "app")["spec"]["template"]["cliques"]
        ]

    assert [apply(size) for size in (2, 4, 3)] == [[2, 2], [4, 2], [3, 2]]
