"""Every client of the API server accepts the certificates of an older cluster, and still refuses bad ones.

Python 3.13 made strict checks the default, so `make test-newest-python` runs these too.
"""

import asyncio
import json
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding
from kubernetes.config import new_client_from_config

from grove_api import AsyncGroveClient, GroveClient, kinds
from grove_initc import Cluster
from grove_initc._pods import Pods
from grove_operator.runtime.client import Client
from grove_operator.runtime.credentials import load_credentials
from grove_webhook import _cluster as webhook_cluster
from grove_webhook.certificates import new_ec_key, private_pem

ANSWER = {"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": "7"}, "items": []}


def certificate(name, key, signer, extension, days_left=1):
    """Return a certificate that has no key identifiers, like those of older EKS and GKE clusters."""
    now = datetime.now(UTC)
    builder = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
        .issuer_name(x509.Name.from_rfc4514_string("CN=kubernetes"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=9))
        .not_valid_after(now + timedelta(days=days_left))
        .add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    )
    return builder.sign(signer, hashes.SHA256()).public_bytes(Encoding.PEM)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked = True
        body = json.dumps(ANSWER).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Serves empty lists over TLS, and names the server in KUBECONFIG."""

    @contextmanager
    def serving(*, address="127.0.0.1", days_left=1, signed_by_the_ca=True):
        ca_key, key = new_ec_key(), new_ec_key()
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        own = certificate("apiserver", key, ca_key if signed_by_the_ca else new_ec_key(), names, days_left)
        (tmp_path / "pair").write_bytes(own + private_pem(key))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(tmp_path / "pair")
        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.asked, server.url = False, f"https://127.0.0.1:{server.server_port}"
            server.ca, server.kubeconfig = tmp_path / "ca.crt", tmp_path / "kubeconfig"
            server.ca.write_bytes(
                certificate("kubernetes", ca_key, ca_key, x509.BasicConstraints(True, None))
            )
            cluster = {"server": server.url, "certificate-authority": str(server.ca)}
            config = {
                "current-context": "old",
                "contexts": [{"name": "old", "context": {"cluster": "old", "user": "old"}}],
                "clusters": [{"name": "old", "cluster": cluster}],
                "users": [{"name": "old", "user": {"token": "token"}}],
            }
            server.kubeconfig.write_text(json.dumps(config))
            monkeypatch.setenv("KUBECONFIG", str(server.kubeconfig))
            monkeypatch.setenv("no_proxy", "127.0.0.1")
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            try:
                yield server
            finally:
                server.shutdown()

    return serving


def blocking(server):
    with GroveClient() as client:
        client.request("GET", "/api")


def blocking_with_an_api_client(server):
    with GroveClient(api_client=new_client_from_config(str(server.kubeconfig))) as client:
        client.request("GET", "/api")


def asynchronous(server):
    async def ask():
        async with AsyncGroveClient() as client:
            await client.request("GET", "/api")

    asyncio.run(ask())


def cli(server):
    done = subprocess.run([sys.executable, "-m", "grovectl", "get", "pcs"], text=True, capture_output=True)
    assert not done.returncode, done.stderr


def operator(server):
    async def ask():
        async with Client(load_credentials(), name="test", qps=10, burst=10) as client:
            await client.get(kinds.SECRET, "default", "any")

    asyncio.run(ask())


def webhook(server):
    webhook_cluster.Cluster().client().request("GET", "/api")


def waiter(server):
    cluster = Cluster(server.url, server.ca, lambda: "token")
    Pods(cluster, namespace="default", selector="a=b").list(lambda pod: None)


CLIENTS = [blocking, blocking_with_an_api_client, asynchronous, operator, webhook, waiter]


def test_strict_checks_refuse_these_certificates(serve):
    with serve() as server, socket.create_connection(server.server_address) as connection:
        strict = ssl.create_default_context(cafile=server.ca)
        strict.verify_flags |= ssl.VERIFY_X509_STRICT
        with pytest.raises(ssl.SSLCertVerificationError, match="Missing Authority Key Identifier"):
            strict.wrap_socket(connection, server_hostname="127.0.0.1")


@pytest.mark.parametrize("ask", [*CLIENTS, cli])
def test_an_older_cluster_is_trusted(serve, ask):
    with serve() as server:
        ask(server)
    assert server.asked


@pytest.mark.parametrize("ask", CLIENTS)
@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"signed_by_the_ca": False}, "signature failure"),
        ({"days_left": -1}, "has expired"),
        ({"address": "127.0.0.2"}, "address mismatch"),
    ],
    ids=["forged", "expired", "for-another-address"],
)
def test_a_bad_certificate_is_refused(serve, ask, fault, complaint):
    with serve(**fault) as server, pytest.raises(Exception, match=complaint):
        ask(server)
    assert not server.asked


@pytest.mark.parametrize("ask", CLIENTS)
def test_the_systems_authorities_do_not_stand_in_for_the_clusters(serve, ask, monkeypatch, tmp_path):
    with serve() as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.ca.rename(tmp_path / "system.crt")))
        key = new_ec_key()
        server.ca.write_bytes(certificate("kubernetes", key, key, x509.BasicConstraints(True, None)))
        with pytest.raises(Exception, match="certificate verify failed"):
            ask(server)


@pytest.mark.parametrize("ask", [blocking, asynchronous, operator])
def test_a_kubeconfig_without_an_authority_has_the_systems(serve, ask, monkeypatch):
    with serve() as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.ca))
        # Older releases of the `kubernetes` package take certifi's list for the system's.
        monkeypatch.setattr("certifi.where", lambda: str(server.ca))
        config = json.loads(server.kubeconfig.read_text())
        del config["clusters"][0]["cluster"]["certificate-authority"]
        server.kubeconfig.write_text(json.dumps(config))
        ask(server)
    assert server.asked


def test_a_callers_api_client_keeps_its_own_checks(serve):
    with serve() as server:
        theirs = new_client_from_config(str(server.kubeconfig))
        pools = theirs.rest_client.pool_manager
        before = dict(pools.connection_pool_kw), dict(pools.pool_classes_by_scheme)
        GroveClient(api_client=theirs).request("GET", "/api")
    assert (pools.connection_pool_kw, pools.pool_classes_by_scheme) == before
    assert not len(pools.pools)
