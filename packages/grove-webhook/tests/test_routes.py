"""The routes, asked over TLS as an API server would ask them."""

import base64
import json

import pytest

from grove_api.defaults import default_pod_clique_set
from grove_webhook import _admission
from harness.admission import Routes

DEFAULT = "/webhooks/default-podcliqueset"
VALIDATE = "/webhooks/validate-podcliqueset"
TOPOLOGY = "/webhooks/validate-clustertopology"
CLIQUE = "spec.template.cliques[0].spec"
ALLOWED = {"uid": "705ab4f5", "allowed": True}


@pytest.fixture
def ask(webhook, review):
    def ask(route, manifest, **options):
        of = "ClusterTopologyBinding" if route == TOPOLOGY else "PodCliqueSet"
        status, text = webhook.call("POST", route, review(manifest, of=of, **options))
        assert status == 200, text
        return json.loads(text)["response"]

    return ask


@pytest.fixture
def in_process(monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    return Routes


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_probes(webhook, path):
    assert webhook.call("GET", path) == (200, "ok")


async def test_a_webhook_that_is_not_ready_is_still_alive(in_process):
    routes = in_process()
    routes.ready = False
    assert [(await routes.call("GET", path))[0] for path in ("/readyz", "/healthz")] == [503, 200]


@pytest.mark.parametrize("path", ["/docs", "/redoc", "/openapi.json"])
def test_there_are_no_documentation_routes(webhook, path):
    assert webhook.call("GET", path)[0] == 404


def test_metrics_count_requests_by_route_and_status(webhook):
    def malformed():
        series = f'controller_runtime_webhook_requests_total{{code="400",webhook="{TOPOLOGY}"}} '
        lines = webhook.call("GET", "/metrics")[1].splitlines()
        return sum(float(line.removeprefix(series)) for line in lines if line.startswith(series))

    before = malformed()
    webhook.call("POST", TOPOLOGY, {})
    assert malformed() == before + 1


def test_defaults_come_as_a_patch_with_warnings(ask, pod_clique_set):
    response = ask(DEFAULT, pod_clique_set(replicas=0))
    patch = json.loads(base64.b64decode(response["patch"]))
    assert response["patchType"] == "JSONPatch"
    assert {"op": "replace", "path": "/spec/template/cliques/0/spec/replicas", "value": 1} in patch
    assert [warning.partition(":")[0] for warning in response["warnings"]] == [f"{CLIQUE}.replicas"]


@pytest.mark.parametrize(
    "spec", [None, 3, [], {"template": "x"}, {"template": {"cliques": [1, {"spec": []}]}}]
)
def test_defaulting_leaves_a_malformed_spec_for_the_schema_to_report(ask, spec):
    assert ask(DEFAULT, {"metadata": {"name": "llm"}, "spec": spec})["allowed"]


def test_a_valid_set_is_admitted_whatever_its_status_holds(ask, pod_clique_set):
    manifest = default_pod_clique_set(pod_clique_set(replicas=1))
    assert ask(VALIDATE, manifest | {"status": {"replicas": "some"}}) == ALLOWED


def test_a_refusal_has_all_errors_and_the_warnings(ask, pod_clique_set):
    manifest = default_pod_clique_set(pod_clique_set(replicas=1, minAvailable=2))
    manifest["spec"]["template"]["terminationDelay"] = "1d"
    manifest["spec"]["template"]["cliques"][0]["spec"]["podSpec"]["restartPolicy"] = "Never"
    response = ask(VALIDATE, manifest)

    assert not response["allowed"]
    assert (response["status"]["code"], response["status"]["reason"]) == (403, "Forbidden")
    message = response["status"]["message"]
    assert (message[0], message[-1]) == ("[", "]")
    assert 'spec.template.terminationDelay: Invalid value: "1d": ' in message
    assert f"{CLIQUE}.minAvailable: Invalid value: 2: " in message
    assert [warning.partition(":")[0] for warning in response["warnings"]] == [
        f"{CLIQUE}.podSpec.restartPolicy"
    ]


def test_a_binding_is_checked(ask):
    levels = [{"domain": "rack", "key": "a"}, {"domain": "rack", "key": "b"}]
    message = ask(TOPOLOGY, {"metadata": {"name": "fabric"}, "spec": {"levels": levels}})["status"]["message"]
    assert message.startswith('spec.levels[1].domain: Duplicate value: "rack"')


def test_a_create_is_not_excused_by_an_old_object(ask, pod_clique_set):
    manifest = default_pod_clique_set(pod_clique_set(replicas=1, minAvailable=2))
    assert not ask(VALIDATE, manifest, stored=manifest, operation="CREATE")["allowed"]


def test_the_authorizer_is_not_served_unless_it_is_enabled(webhook, review):
    assert webhook.call("POST", "/webhooks/authorizer-webhook", review({}, of="PodClique"))[0] == 404


@pytest.mark.parametrize("route", [DEFAULT, VALIDATE, TOPOLOGY])
def test_a_finalizer_can_be_removed_from_an_invalid_object(ask, route, pod_clique_set):
    manifest = pod_clique_set(replicas="two")
    stored = manifest | {"metadata": {"name": "llm", "finalizers": ["grove.io/podcliqueset.grove.io"]}}
    assert ask(route, manifest, stored=stored) == ALLOWED


def test_an_update_of_the_spec_is_checked(ask, pod_clique_set):
    assert not ask(VALIDATE, pod_clique_set(replicas="two"), stored=pod_clique_set(replicas=1))["allowed"]


@pytest.mark.parametrize("route", [DEFAULT, VALIDATE, TOPOLOGY])
def test_deletion_is_never_checked(ask, route):
    assert ask(route, None, stored={"spec": 3}, operation="DELETE") == ALLOWED


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"\xff\xfe", b"null", b"[]", b"{}", b'"\\ud800"', pytest.param(b"[" * 100_000, id="deep")],
)
def test_a_body_that_is_no_review_gets_400(webhook, body):
    status, text = webhook.call("POST", DEFAULT, body)
    assert status == 400
    assert json.loads(text)["message"].startswith("not an AdmissionReview: ")
    assert "Traceback" not in webhook.log()


@pytest.mark.parametrize(
    ("overrides", "problem"),
    [
        ({"uid": None}, "request.uid"),
        ({"operation": "PATCH"}, "request.operation"),
        ({"object": "text"}, "request.object"),
        ({"object": None}, "object is required for CREATE"),
        ({"operation": "UPDATE"}, "oldObject is required for UPDATE"),
        ({"requestKind": {"kind": "PodCliqueSet"}}, "request.requestKind.version"),
        ({"of": "PodClique"}, "admits only PodCliqueSet"),
    ],
)
def test_a_malformed_request_gets_400_with_the_cause(webhook, review, overrides, problem):
    status, text = webhook.call("POST", VALIDATE, review({}, **overrides))
    assert status == 400
    assert problem in text


def test_an_oversized_body_gets_413(webhook):
    assert webhook.call("POST", DEFAULT, b" " * (7 * 1024 * 1024 + 1))[0] == 413


def test_a_client_that_leaves_half_way_is_not_an_error(webhook):
    with webhook.connect() as connection:
        connection.request("POST", DEFAULT, b"{", headers={"Content-Length": "100"})
    webhook.await_log("did not arrive in full")
    assert "Traceback" not in webhook.log()


async def test_a_crash_refuses_that_one_request_and_keeps_the_cause_out_of_the_reply(
    in_process, review, monkeypatch
):
    async def crash(*_):
        raise KeyError("internal detail")

    monkeypatch.setattr(_admission, "default_set", crash)
    response = await in_process().ask(DEFAULT, review({}))
    assert (response["allowed"], response["status"]["code"]) == (False, 500)
    assert "internal detail" not in response["status"]["message"]
