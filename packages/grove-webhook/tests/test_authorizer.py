"""The authorizer's decisions, with sets read from a real API server."""

import pytest

from harness.admission import Routes
from harness.workloads import Workloads, clique, pod_clique_set

ROUTE = "/webhooks/authorizer-webhook"
SETTINGS = {"enabled": True, "exemptServiceAccountUserNames": ["system:serviceaccount:kai:binder", ""]}
OPERATOR = "system:serviceaccount:grove-system:grove-operator"
CERTIFICATES = "grove-webhook-server-cert"
SWITCH = "grove.io/disable-managed-resource-protection"


def part_of(set_name):
    return {"metadata": {"name": "llm-0-a", "labels": {"app.kubernetes.io/part-of": set_name}}}


@pytest.fixture(scope="module")
def sets(control_plane):
    """A namespace with the sets `llm`, `open` and `misspelt`."""
    with control_plane.namespace() as name:
        for set_name, switch in ("llm", None), ("open", "true"), ("misspelt", "True"):
            metadata = {"annotations": {SWITCH: switch}} if switch else None
            manifest = pod_clique_set(clique("a"), name=set_name, metadata=metadata)
            Workloads(control_plane, name).create("pcs", manifest)
        yield name


@pytest.fixture
def routes(control_plane, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.sandbox.credentials.kubeconfig("operator")))
    monkeypatch.delenv("GROVE_OPERATOR_SERVICE_ACCOUNT_NAME", raising=False)
    return Routes(authorizer=SETTINGS)


@pytest.fixture
def change(review, sets):
    """Makes the review of a user's write to an object of a set."""

    def make(operation="UPDATE", *, user="alice", of="grove.io/v1alpha1/PodClique", owner="llm", **overrides):
        request = {
            "operation": operation,
            "kind": dict(zip(("group", "version", "kind"), of.split("/"), strict=True)),
            "userInfo": {"username": user, "groups": ["system:masters"]},
            "namespace": sets,
            "oldObject": None if operation == "CREATE" else part_of(owner),
        }
        return review(None if operation == "DELETE" else part_of(owner), **request | overrides)

    return make


@pytest.mark.parametrize(
    ("operation", "kind"),
    [
        ("CREATE", "grove.io/v1alpha1/PodClique"),
        ("UPDATE", "grove.io/v1beta1/PodClique"),
        ("DELETE", "grove.io/v1beta1/PodCliqueScalingGroup"),
        ("UPDATE", "grove.io/v1alpha1/PodGangMap"),
        ("CREATE", "scheduler.grove.io/v1alpha1/PodGang"),
        ("UPDATE", "/v1/Pod"),
        ("DELETE", "/v1/Secret"),
        ("DELETE", "/v1/Service"),
        ("UPDATE", "/v1/ServiceAccount"),
        ("UPDATE", "rbac.authorization.k8s.io/v1/Role"),
        ("DELETE", "rbac.authorization.k8s.io/v1/RoleBinding"),
        ("UPDATE", "autoscaling/v1/HorizontalPodAutoscaler"),
        ("DELETE", "autoscaling/v2/HorizontalPodAutoscaler"),
    ],
)
async def test_a_denial_says_who_may_and_how_to_switch_protection_off(routes, change, sets, operation, kind):
    status = (await routes.ask(ROUTE, change(operation, of=kind)))["status"]
    assert status["code"] == 403
    assert f'"alice" may not {operation.lower()} {kind.split("/")[-1]} llm-0-a' in status["message"]
    assert OPERATOR in status["message"]
    assert "authorizer.exemptServiceAccountUserNames" in status["message"]
    assert status["message"].endswith(f"-n {sets} pcs llm {SWITCH}=true")


@pytest.mark.parametrize(
    "options",
    [
        {"user": OPERATOR},
        {"user": "system:serviceaccount:kai:binder"},
        {"user": "system:kube-controller-manager"},
        {"user": "system:serviceaccount:kube-system:generic-garbage-collector"},
        {"user": "system:serviceaccount:kube-system:namespace-controller"},
        {"operation": "CONNECT", "of": "/v1/Pod"},
        {"operation": "DELETE", "of": "/v1/Pod"},
        {"subResource": "status"},
        {"of": "/v1/Secret", "namespace": "grove-system", "name": CERTIFICATES, "owner": "grove"},
        {"of": "/v1/ConfigMap"},
        {"of": "serving.knative.dev/v1/Service"},
    ],
    ids=lambda options: " ".join(options.values()),
)
async def test_what_is_allowed_without_a_lookup(routes, change, options):
    response = await routes.ask(ROUTE, change(**options))
    assert (response["allowed"], response.get("warnings"), routes.lookups) == (True, None, [])


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"user": "system:serviceaccount:default:grove-operator"}, id="a namesake elsewhere"),
        pytest.param({"user": "system:serviceaccount:kai:binder2"}, id="a longer name than an exempt one"),
        pytest.param(
            {"of": "/v1/Secret", "name": CERTIFICATES}, id="the certificate Secret's name elsewhere"
        ),
        pytest.param({"user": ""}, id="no name"),
        pytest.param({"object": {"metadata": {"name": "llm-0-a"}}}, id="labels removed"),
        pytest.param({"object": part_of("open")}, id="labels changed"),
        pytest.param({"owner": "misspelt"}, id="a switch that is not exactly true"),
    ],
)
async def test_what_is_no_way_round(routes, change, options):
    assert (await routes.ask(ROUTE, change(**options)))["status"]["code"] == 403


async def test_a_set_can_switch_its_protection_off(routes, change):
    assert (await routes.ask(ROUTE, change(owner="open")))["allowed"]


@pytest.mark.parametrize(
    ("owner", "warning", "lookups"),
    [("", "has no label", 0), ("gone", "gone does not exist", 1), ("llm/status", "does not exist", 0)],
)
async def test_an_object_without_a_set_is_allowed_with_a_warning(routes, change, owner, warning, lookups):
    response = await routes.ask(ROUTE, change(owner=owner))
    assert response["allowed"]
    assert warning in response["warnings"][0]
    assert len(routes.lookups) == lookups


async def test_an_object_that_cannot_be_decoded_is_a_bad_request(routes, change):
    status = (await routes.ask(ROUTE, change(oldObject={"metadata": {"labels": []}})))["status"]
    assert status["code"] == 400
    assert status["message"].startswith("request.oldObject.metadata.labels: ")


async def test_a_set_that_cannot_be_read_stays_protected(change, monkeypatch, tmp_path):
    (tmp_path / "kubeconfig").write_text("not a kubeconfig")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    status = (await Routes(authorizer=SETTINGS).ask(ROUTE, change(owner="open")))["status"]
    assert status["code"] == 500
    assert "PodCliqueSet open cannot be read" in status["message"]


@pytest.mark.usefixtures("routes")
async def test_the_environment_names_the_operators_account(change, monkeypatch):
    monkeypatch.setenv("GROVE_OPERATOR_SERVICE_ACCOUNT_NAME", "renamed")
    renamed = Routes(authorizer=SETTINGS)
    assert (await renamed.ask(ROUTE, change(user="system:serviceaccount:grove-system:renamed")))["allowed"]
    assert not (await renamed.ask(ROUTE, change(user=OPERATOR)))["allowed"]
