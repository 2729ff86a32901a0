"""Finding credentials, and what is said when there is no cluster behind them."""

import json
import os
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from grove_api import ApiError, CredentialsError, GroveClient, UnreachableError


@pytest.fixture(autouse=True)
def no_ambient_cluster(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)


@pytest.fixture
def port():
    """A socket of our own, which refuses connections until a test makes it listen."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.fixture
def kubeconfig(tmp_path, port):
    def write(name="a", *, cluster=None, user=None, **context):
        path = tmp_path / name
        cluster = cluster or {"server": f"http://127.0.0.1:{port.getsockname()[1]}"}
        document = {
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, **context}}],
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user or {}}],
        }
        path.write_text(json.dumps(document))
        return path

    return write


@pytest.fixture
def real_cluster(control_plane):
    return yaml.safe_load(control_plane.kubeconfig.read_text())["clusters"][0]["cluster"]


def test_the_first_file_of_several_chooses_the_context(kubeconfig, monkeypatch, tmp_path):
    (tmp_path / "empty").touch()
    files = [tmp_path / "absent", tmp_path / "empty", kubeconfig("a", namespace="one"), kubeconfig("b")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
    assert GroveClient().namespace == "one"
    assert GroveClient(context="b").namespace == "default"
    assert GroveClient(kubeconfig("c", namespace="three")).namespace == "three"
    with pytest.raises(CredentialsError, match="no context 'x', only: a, b"):
        GroveClient(context="x")


def test_the_home_kubeconfig_is_the_fallback(kubeconfig, tmp_path):
    with pytest.raises(CredentialsError, match="set KUBECONFIG"):
        GroveClient()
    (tmp_path / ".kube").mkdir()
    kubeconfig(namespace="home").rename(tmp_path / ".kube/config")
    assert GroveClient().namespace == "home"


def test_in_a_pod_the_service_account_is_tried(monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.delenv("KUBERNETES_SERVICE_PORT", raising=False)
    with pytest.raises(CredentialsError, match="the pod's service account"):
        GroveClient()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("token: [secret", "line 1 is not valid YAML$"),
        ("- a", "form of a kubeconfig"),
        ("{}", "no current context"),
    ],
)
def test_a_malformed_kubeconfig_is_named_but_not_quoted(tmp_path, text, complaint):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(CredentialsError, match=f"bad: .*{complaint}"):
        GroveClient(tmp_path / "bad")


def plugin(program):
    return {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": sys.executable,
            "args": ["-c", program],
        }
    }


def test_a_failing_plugin_does_not_make_us_anonymous(kubeconfig):
    with pytest.raises(CredentialsError, match="gave no credentials"):
        GroveClient(kubeconfig(user=plugin("raise SystemExit(1)")))


def test_a_plugins_token_is_sent(connect, control_plane, kubeconfig, real_cluster, space):
    path = f"/api/v1/namespaces/{space}/serviceaccounts/default/token"
    token = control_plane.request("POST", path, {"spec": {}})["status"]["token"]
    reply = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": token},
    }
    client = connect(kubeconfig(cluster=real_cluster, user=plugin(f"print({json.dumps(reply)!r})")))
    review = client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body={})
    assert review["status"]["userInfo"]["username"] == f"system:serviceaccount:{space}:default"


def test_a_token_that_is_not_accepted(connect, kubeconfig, real_cluster):
    with pytest.raises(CredentialsError, match="does not accept the credentials"):
        connect(kubeconfig(cluster=real_cluster, user={"token": "expired"})).pod_cliques.list()


def test_a_server_that_is_not_trusted(connect, kubeconfig, real_cluster):
    with pytest.raises(CredentialsError, match="certificate verify failed"):
        connect(kubeconfig(cluster={"server": real_cluster["server"]})).pod_cliques.list()


def test_a_server_that_is_down(connect, kubeconfig):
    client = connect(kubeconfig())
    with pytest.raises(UnreachableError, match=f"^cannot reach {client.server}: Connection refused;"):
        client.pod_cliques.list()


def test_a_server_that_never_answers(connect, kubeconfig, port):
    port.listen()
    with pytest.raises(UnreachableError, match=r"no answer within 0\.05s"):
        connect(kubeconfig(), timeout=0.05).pod_cliques.list()


@pytest.mark.parametrize(("code", "attempts"), [(429, 4), (413, 1), (500, 1), (503, 1)])
def test_only_a_write_that_was_turned_away_as_too_busy_is_repeated(connect, kubeconfig, code, attempts):
    received = []

    class Refuser(BaseHTTPRequestHandler):
        def do_DELETE(self):
            received.append(self.path)
            self.send_response(code)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Refuser) as server:
        client = connect(kubeconfig(cluster={"server": f"http://127.0.0.1:{server.server_port}"}))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with pytest.raises(ApiError) as raised:
                client.pod_clique_sets.delete("llm")
        finally:
            server.shutdown()
    assert (raised.value.code, len(received)) == (code, attempts)


def test_an_expired_token_is_renewed(connect, control_plane, kubeconfig, real_cluster, space, tmp_path):
    def offer(token):
        status = {"token": token, "expirationTimestamp": "2000-01-01T00:00:00Z"}
        reply = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
        (tmp_path / "reply").write_text(json.dumps(reply))

    offer("revoked")
    user = plugin("")
    user["exec"] |= {"command": "cat", "args": [str(tmp_path / "reply")]}
    client = connect(kubeconfig(cluster=real_cluster, user=user))
    with pytest.raises(CredentialsError):
        client.request("GET", "/api")
    path = f"/api/v1/namespaces/{space}/serviceaccounts/default/token"
    offer(control_plane.request("POST", path, {"spec": {}})["status"]["token"])
    assert client.request("GET", "/api")["versions"] == ["v1"]


def test_a_watch_does_not_wait_for_a_cluster_that_never_answered(connect, kubeconfig):
    with pytest.raises(UnreachableError, match="Connection refused"):
        next(connect(kubeconfig()).pod_cliques.watch())
