"""A whole sandbox with the authorizer on, and no exempt users."""

from dataclasses import replace

import pytest

from grovectl.sandbox import install
from grovectl.sandbox.api import RequestFailed
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.temporary import sandbox_folder
from harness.cluster import Cluster, Refused
from harness.waiting import eventually
from harness.workloads import CHILD_KINDS, Workloads, clique, group, name_of

pytestmark = pytest.mark.slow

REGISTRATION = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/authorizer-webhook"
DENIED = r"403 admission webhook \"authorizer.webhooks.grove.io\" denied"
ENTRIES = (clique("a", autoScalingConfig={"maxReplicas": 3}), clique("w"), group("g", "w", replicas=2))
HOSTNAMES = ("app-0-a-0", "app-0-g-0-w-0", "app-0-g-1-w-0")
EDIT = {"metadata": {"annotations": {"edited": "yes"}}}


@pytest.fixture(scope="module")
def guarded():
    with sandbox_folder() as folder:
        sandbox = Sandbox(folder, for_tests=True)
        sandbox.state.claim()
        sandbox.state.operator_config.write_text("authorizer: {enabled: true}\n")
        sandbox.up(node_count=2, start_delay=0)
        yield Cluster(sandbox)


@pytest.fixture
def admin(guarded):
    guarded.start("webhook")
    with guarded.namespace() as name:
        yield Workloads(guarded, name)


@pytest.fixture
def operator_is_asked_about(guarded):
    """Without the registration's shortcut, the webhook itself must know the operator."""
    patch = [{"op": "remove", "path": "/webhooks/0/matchConditions"}]
    guarded.request("PATCH", REGISTRATION, patch, "application/json-patch+json")
    yield
    register(guarded)


def children(admin):
    selector = "app.kubernetes.io/part-of=app"
    return [(kind, name_of(child)) for kind in CHILD_KINDS for child in admin.all(kind, selector)]


def register(cluster, config=None):
    """The step of `up` that registers or removes the authorizer. True if it did either."""
    url = cluster.sandbox.state.load().url("webhook")
    return install.converge_authorizer(cluster.sandbox.api(), url, config or cluster.config)


def is_protected(admin):
    try:
        admin.patch("pclq", "app-0-a?dryRun=All", EDIT)
    except Refused as refused:
        assert refused.status == 403  # noqa: PT017
        return True
    return False


def test_not_even_an_administrator_can_change_a_child_until_the_set_allows_it(admin):
    admin.run(*ENTRIES)
    protected = {kind: name for kind, name in children(admin) if kind != "revision"}
    assert len(protected) == len(CHILD_KINDS) - 1
    for kind, name in protected.items():
        with pytest.raises(Refused, match=DENIED):
            admin.patch(kind, name, {"metadata": {"labels": None}})
        if kind != "pod":
            with pytest.raises(Refused, match=DENIED):
                admin.delete(kind, name)
    with pytest.raises(Refused, match=DENIED):
        admin.cluster.request("DELETE", admin.path("pclq"))
    with pytest.raises(Refused, match=DENIED) as refused:
        admin.cluster.request("PATCH", admin.path("pclq", "app-0-a").replace("v1alpha1", "v1beta1"), EDIT)

    admin.cluster.kubectl(*str(refused.value).rpartition("kubectl ")[2].split())
    assert not is_protected(admin)


@pytest.mark.usefixtures("operator_is_asked_about")
def test_a_set_runs_from_creation_to_deletion(admin):
    admin.run(*ENTRIES)
    eventually(lambda: "token" in admin.get("secret", "app-ic-sat").get("data", {}))

    admin.scale("pclq", "app-0-a", 2)
    admin.scale("pcsg", "app-0-g", 3)
    pods = admin.ready(*HOSTNAMES, "app-0-a-1", "app-0-g-2-w-0")

    evicted, deleted = pods["app-0-a-1"], pods["app-0-g-0-w-0"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(evicted)}}
    admin.cluster.request("POST", admin.path("pod", f"{name_of(evicted)}/eviction"), eviction)
    admin.delete("pod", name_of(deleted))
    admin.replacement(evicted)
    admin.replacement(deleted)

    admin.scale("pcs", "app", 0)
    eventually(lambda: not admin.names("pclq") and not admin.names("pod"))
    admin.scale("pcs", "app", 1)
    admin.ready(*HOSTNAMES)

    # In the foreground, the garbage collector works while the set, and so its protection, still exists.
    admin.delete("pcs", "app", propagationPolicy="Foreground")
    admin.gone("pcs", "app")
    eventually(lambda: not children(admin))


def test_deleting_the_namespace_removes_a_protected_set(admin):
    admin.run(*ENTRIES)
    admin.cluster.request("DELETE", f"/api/v1/namespaces/{admin.namespace}")
    admin.gone("pcs", "app")
    eventually(lambda: not children(admin))


def test_the_sandbox_registers_it_exactly_while_it_is_enabled(guarded, admin, tmp_path):
    admin.run(clique("a"))
    registered = guarded.request("GET", REGISTRATION)
    assert registered["webhooks"][0]["clientConfig"]["caBundle"]
    assert not register(guarded)
    # A bundle that was blanked and injected again would show in the generation.
    assert (
        guarded.request("GET", REGISTRATION)["metadata"]["generation"] == registered["metadata"]["generation"]
    )

    (tmp_path / "off.yaml").write_text("authorizer: {enabled: false}")
    assert register(guarded, tmp_path / "off.yaml")
    eventually(lambda: not is_protected(admin))
    assert register(guarded)
    eventually(lambda: is_protected(admin))


def test_while_the_webhook_is_down_only_the_operator_gets_through(guarded, admin):
    admin.run(clique("a"))
    guarded.stop("webhook")
    with pytest.raises(Refused, match="failed calling webhook"):
        admin.patch("pclq", "app-0-a", EDIT)
    admin.scale("pcs", "app", 2)
    admin.ready("app-0-a-0", "app-1-a-0")


def test_a_failed_read_is_not_taken_for_an_absent_authorizer(control_plane, tmp_path):
    (config := tmp_path / "config.yaml").write_text("authorizer: {enabled: false}")
    api = control_plane.sandbox.api()
    assert not install.converge_authorizer(api, "", config)
    with pytest.raises(RequestFailed, match="401"):
        install.converge_authorizer(replace(api, token="expired"), "", config)
