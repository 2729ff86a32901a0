"""What validation reads from the cluster, and when."""

import asyncio
import json
import socket
import uuid

import pytest

from grove_webhook._cluster import Cluster
from harness.admission import Routes
from harness.workloads import clique, pod_clique_set

VALIDATE = "/webhooks/validate-podcliqueset"
BINDINGS = "/apis/grove.io/v1alpha1/clustertopologybindings"
SETTINGS = {"topologyAwareScheduling": {"enabled": True}, "scheduler": {"profiles": [{"name": "volcano"}]}}


def packed(topology, **options):
    constraint = {"topologyName": topology, "pack": {"required": "rack"}}
    return pod_clique_set(clique("a", minAvailable=1), topologyConstraint=constraint, **options)


@pytest.fixture
def routes(control_plane, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.sandbox.credentials.kubeconfig("operator")))
    monkeypatch.delenv("GROVE_OPERATOR_SERVICE_ACCOUNT_NAME", raising=False)
    return Routes(**SETTINGS)


@pytest.fixture
def ask(review):
    async def ask(routes, manifest, **options):
        """The refusal, or None."""
        manifest["spec"]["template"].setdefault("terminationDelay", "4h")
        response = await routes.ask(VALIDATE, review(manifest, **options))
        return None if response["allowed"] else response["status"]["message"]

    return ask


async def test_a_binding_counts_from_the_moment_it_is_made_until_it_is_deleted(control_plane, routes, ask):
    name = f"fabric-{uuid.uuid4().hex[:8]}"
    assert name in await ask(routes, packed(name))
    binding = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "ClusterTopologyBinding",
        "metadata": {"name": name},
    }
    control_plane.request(
        "POST", BINDINGS, binding | {"spec": {"levels": [{"domain": "rack", "key": "rack"}]}}
    )
    assert await ask(routes, packed(name)) is None
    control_plane.request("DELETE", f"{BINDINGS}/{name}")
    assert name in await ask(routes, packed(name))
    assert routes.lookups == [f"{BINDINGS}/{name}"] * 3


async def test_a_volcano_queue_is_read(routes, ask):
    manifest = pod_clique_set(clique("a", minAvailable=1, pod={"schedulerName": "volcano"}))
    assert "default" in await ask(routes, manifest)
    assert routes.lookups == ["/apis/scheduling.volcano.sh/v1beta1/queues/default"]


async def test_nothing_is_read_unless_a_rule_needs_it(routes, ask):
    assert await ask(routes, pod_clique_set(clique("a", minAvailable=1))) is None
    assert await ask(routes, packed("gone", replicas=2), stored=packed("gone", terminationDelay="4h")) is None
    assert routes.lookups == []


@pytest.mark.parametrize("name", ["..", "a/status", "a?watch=1", "a\n"])
async def test_a_name_that_no_object_can_have_is_not_looked_up(routes, ask, name):
    assert "topologyName" in await ask(routes, packed(name))
    assert routes.lookups == []


@pytest.mark.parametrize(("namespace", "allowed"), [("grove-system", False), ("default", True)])
async def test_the_operators_account_is_out_of_bounds_in_its_own_namespace(routes, ask, namespace, allowed):
    entry = clique("a", minAvailable=1, pod={"serviceAccountName": "grove-operator"})
    manifest = pod_clique_set(entry, metadata={"namespace": namespace})
    assert (await ask(routes, manifest, namespace=namespace) is None) == allowed


async def test_a_silent_api_server_refuses_the_set_that_needs_it_and_holds_up_no_other(
    ask, monkeypatch, tmp_path
):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        kubeconfig = {
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}}],
            "users": [{"name": "a", "user": {"token": "a"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        routes = Routes(**SETTINGS)
        waiting = asyncio.create_task(ask(routes, packed("fabric")))
        silent.setblocking(False)
        connection, _ = await asyncio.get_running_loop().sock_accept(silent)
        with connection:
            assert await ask(routes, pod_clique_set(clique("a", minAvailable=1))) is None
            assert not waiting.done()
            assert "topologyName: Internal error" in await waiting


def sharing():
    entry = {"name": "nic", "namespace": "library", "scope": "AllReplicas"}
    return pod_clique_set(clique("a", minAvailable=1), resourceSharing=[entry])


async def test_the_access_review_is_about_the_whole_identity_of_the_user(routes, ask, monkeypatch):
    sent, request = [], Cluster.request

    async def recorded(self, method, path, body=None):
        sent.append((answer := await request(self, method, path, body))["spec"])
        return answer

    monkeypatch.setattr(Cluster, "request", recorded)
    identity = {"uid": "7", "groups": ["team"], "extra": {"scopes": ["read"]}}
    assert "you may not read" in await ask(routes, sharing(), userInfo={"username": "kim", **identity})
    (spec,) = sent
    assert spec.items() >= {"user": "kim", **identity}.items()


async def test_a_failed_access_review_refuses_the_set(routes, ask):
    # The API server refuses a review that names no user.
    assert "cannot tell whether you may read" in await ask(routes, sharing())
