import base64
import json
import os
import sys
from urllib.parse import urlsplit

import pytest
import yaml

from grove_api.kube.resource import APIResource
from grove_operator.runtime.client import Client
from grove_operator.runtime.credentials import Credentials, CredentialsError, Identity, load_credentials
from grove_operator.runtime.errors import Unreachable

NAMESPACES = APIResource("v1", "Namespace", "namespaces", namespaced=False)


@pytest.fixture(autouse=True)
def _nowhere(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def admin(control_plane):
    return yaml.safe_load(control_plane.kubeconfig.read_text())


@pytest.fixture
def token(admin):
    return admin["users"][0]["user"]["token"]


@pytest.fixture
def kubeconfig(admin, monkeypatch, tmp_path):
    """Writes a variant of the control plane's kubeconfig, and names it in KUBECONFIG."""

    def write(*, user=None, cluster=None, namespace=None):
        if user:
            admin["users"][0]["user"] = user
        admin["clusters"][0]["cluster"] |= cluster or {}
        admin["contexts"][0]["context"]["namespace"] = namespace
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(admin))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        return tmp_path / "kubeconfig"

    return write


@pytest.fixture
def pod(admin, token, monkeypatch, tmp_path):
    """The files and variables that a pod has."""
    cluster, folder = admin["clusters"][0]["cluster"], tmp_path / "serviceaccount"
    folder.mkdir()
    (folder / "ca.crt").write_bytes(base64.b64decode(cluster["certificate-authority-data"]))
    (folder / "token").write_text(token)
    (folder / "namespace").write_text("of-the-pod")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(urlsplit(cluster["server"]).port))
    return folder


async def accepted(credentials):
    async with Client(credentials, name="tester", qps=100, burst=100) as client:
        return json.loads(await client.get(NAMESPACES, "", "default"))["kind"] == "Namespace"


def test_kubeconfig_comes_before_the_pod_and_the_pod_before_home(
    kubeconfig, pod, token, monkeypatch, tmp_path
):
    (tmp_path / ".kube").mkdir()
    kubeconfig(user={"token": "home"}).rename(tmp_path / ".kube/config")
    kubeconfig(user={"token": "named"})
    assert load_credentials(pod).identity().authorization == "Bearer named"
    monkeypatch.delenv("KUBECONFIG")
    assert load_credentials(pod).identity().authorization == f"Bearer {token}"
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST")
    assert load_credentials(pod).identity().authorization == "Bearer home"


def test_the_first_of_several_kubeconfigs_chooses_the_context(monkeypatch, tmp_path):
    for name in ("first", "last"):
        document = {
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}}],
            "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid"}}],
            "users": [{"name": name, "user": {"token": name}}],
        }
        (tmp_path / name).write_text(yaml.safe_dump(document))
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(str(tmp_path / name) for name in ("first", "last")))
    credentials = load_credentials(tmp_path)
    assert (credentials.server, credentials.namespace) == ("https://first.invalid", "first")
    assert credentials.identity().authorization == "Bearer first"


def test_the_own_namespace_is_the_pods_else_the_contexts_else_default(kubeconfig, pod, tmp_path):
    kubeconfig(namespace="of-the-context")
    assert load_credentials(pod).namespace == "of-the-pod"
    assert load_credentials(tmp_path).namespace == "of-the-context"
    kubeconfig()
    assert load_credentials(tmp_path).namespace == "default"


@pytest.mark.parametrize("content", [None, "", "[", "clusters: 3", "kind: Config"])
def test_an_unusable_kubeconfig_is_named_with_the_remedy(content, monkeypatch, tmp_path):
    if content is not None:
        (tmp_path / "mine").write_text(content)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "mine"))
    with pytest.raises(CredentialsError, match=r"(?s)/mine: .*Set KUBECONFIG"):
        load_credentials(tmp_path)


async def test_a_pods_token_is_read_again_when_refused(pod, token):
    (pod / "token").write_text("expired")
    credentials = load_credentials(pod)
    (pod / "token").write_text(token)
    assert await accepted(credentials)


async def test_a_token_file_is_read_again_when_refused(kubeconfig, token, tmp_path):
    (tmp_path / "token").write_text("expired")
    kubeconfig(user={"tokenFile": "token"})
    credentials = load_credentials(tmp_path)
    before = credentials.identity()
    (tmp_path / "token").write_text(token + "\n")
    assert await accepted(credentials)
    assert credentials.identity().tls is before.tls


async def test_an_exec_plugin_is_run_again_when_refused(kubeconfig, token, tmp_path):
    def issue(token):
        status = {"token": token, "expirationTimestamp": "2100-01-01T00:00:00Z"}
        reply.write_text(json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status}))

    version, reply = "client.authentication.k8s.io/v1", tmp_path / "reply"
    arguments = ["-c", f"print(open({str(reply)!r}).read())"]
    kubeconfig(user={"exec": {"apiVersion": version, "command": sys.executable, "args": arguments}})
    issue("revoked")
    credentials = load_credentials(tmp_path)
    assert credentials.identity().good_for > 3600
    issue(token)
    assert await accepted(credentials)


async def test_an_old_identity_serves_until_its_successor_is_read(credentials, until):
    tls = credentials.identity().tls
    identities = [Identity("old", tls, good_for=0), Identity("new", tls)]
    ageing = Credentials(credentials.server, lambda: identities.pop(0), namespace="default")
    assert await until(lambda: ageing.identity().authorization == "new")


async def test_a_failed_read_keeps_the_old_identity(pod):
    credentials = load_credentials(pod)
    (pod / "token").unlink()
    await credentials.refresh(credentials.identity())
    assert await accepted(credentials)


async def test_editing_the_kubeconfig_does_not_move_us(kubeconfig, tmp_path):
    kubeconfig()
    credentials = load_credentials(tmp_path)
    kubeconfig(user={"token": "of another cluster"})
    await credentials.refresh(credentials.identity())
    assert await accepted(credentials)


async def test_the_servers_certificate_is_checked_unless_the_kubeconfig_says_not_to(kubeconfig, tmp_path):
    kubeconfig(cluster={"tls-server-name": "another-name"})
    with pytest.raises(Unreachable, match="another-name"):
        await accepted(load_credentials(tmp_path))
    kubeconfig(cluster={"insecure-skip-tls-verify": True})
    assert await accepted(load_credentials(tmp_path))


async def test_the_kubeconfigs_proxy_is_used(kubeconfig, proxy, unused_tcp_port, tmp_path):
    kubeconfig(cluster={"server": f"http://127.0.0.1:{unused_tcp_port}", "proxy-url": proxy.url})
    assert await accepted(load_credentials(tmp_path))
    assert proxy.count("GET") == 1
