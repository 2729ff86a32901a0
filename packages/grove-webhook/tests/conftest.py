"""The webhook as a process of its own, on loopback, and the manifests and reviews that tests send it."""

import http.client
import ipaddress
import json
import os
import socket
import ssl
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness.waiting import eventually


class Webhook:
    """A folder with a configuration, and the process that is started from it.

    It reaches no cluster unless it is given a `kubeconfig`.
    """

    def __init__(self, folder, kubeconfig=None):
        self.folder = folder
        self.kubeconfig = kubeconfig or folder / "kubeconfig"
        self.certificate = folder / "tls.crt"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def issue_certificate(self):
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name.from_rfc4514_string("CN=webhook")
        now, day = datetime.now(UTC), timedelta(days=1)
        certificate = (
            x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
            .add_extension(
                x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
            )
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        self.certificate.write_bytes(certificate.public_bytes(pem))
        (self.folder / "tls.key").write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )

    @contextmanager
    def running(self, *, mode="manual", variables=None, **settings):
        server = {
            "bindAddress": "127.0.0.1",
            "port": self.port,
            "serverCertDir": str(self.folder),
            "certProvisionMode": mode,
        }
        configuration = self.folder / "configuration.yaml"
        configuration.write_text(json.dumps({"server": {"webhooks": server}, **settings}))
        command = [sys.executable, "-m", "grove_webhook", "--config", configuration]
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("KUBERNETES_")}
        environment = inherited | {"KUBECONFIG": str(self.kubeconfig)} | (variables or {})
        # Or each start would compile the project again.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        with (
            (self.folder / "log").open("w") as log,
            subprocess.Popen(command, stderr=log, env=environment) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def log(self):
        return (self.folder / "log").read_text()

    def await_log(self, text):
        def logged():
            assert text in self.log()

        eventually(logged)

    def connect(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        return closing(http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=20))

    def probe(self, path):
        """The status that a kubelet would get, which checks no certificate. None if nothing listens."""
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=_unverified(), timeout=20)
        with closing(connection), suppress(ConnectionRefusedError):
            connection.request("GET", path)
            return connection.getresponse().status
        return None

    def served(self, trusting=None):
        """The PEM certificate of a new connection, checked against the bundle `trusting` if there is one."""
        context = ssl.create_default_context(cadata=trusting.decode()) if trusting else _unverified()
        with (
            socket.create_connection(("127.0.0.1", self.port), timeout=20) as plain,
            context.wrap_socket(plain, server_hostname="127.0.0.1") as connection,
        ):
            return ssl.DER_cert_to_PEM_cert(connection.getpeercert(binary_form=True)).encode()

    def call(self, method, path, body=None):
        """The status and text of the reply. A body that is not bytes is sent as JSON."""
        with self.connect() as connection:
            connection.request(method, path, body if isinstance(body, bytes | None) else json.dumps(body))
            response = connection.getresponse()
            return response.status, response.read().decode()


def _unverified():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


@pytest.fixture
def unstarted(tmp_path):
    return Webhook(tmp_path)


@pytest.fixture(scope="session")
def new_webhook(tmp_path_factory):
    """Makes an unstarted webhook in a folder of its own, for the cluster of a kubeconfig if one is given."""
    return lambda kubeconfig=None: Webhook(tmp_path_factory.mktemp("webhook"), kubeconfig)


@pytest.fixture(scope="session")
def webhook(tmp_path_factory):
    webhook = Webhook(tmp_path_factory.mktemp("webhook"))
    webhook.issue_certificate()
    with webhook.running():
        webhook.await_log("serving admission")
        yield webhook


@pytest.fixture(scope="session")
def pod_clique_set():
    """Makes a set with one clique, whose spec gets the keyword arguments."""

    def make(version="v1alpha1", **clique_spec):
        pod_spec = {"containers": [{"name": "main", "image": "engine:1"}]}
        clique = {"name": "worker", "spec": {"roleName": "worker", "podSpec": pod_spec, **clique_spec}}
        return {
            "apiVersion": f"grove.io/{version}",
            "kind": "PodCliqueSet",
            "metadata": {"name": "llm"},
            "spec": {"template": {"cliques": [clique]}},
        }

    return make


@pytest.fixture(scope="session")
def review():
    """Makes the review of a create, or of an update if there is a `stored` object."""

    def make(manifest, *, stored=None, of="PodCliqueSet", **overrides):
        request = {
            "uid": "705ab4f5",
            "kind": {"group": "grove.io", "version": "v1alpha1", "kind": of},
            "operation": "CREATE" if stored is None else "UPDATE",
            "namespace": "default",
            "name": "llm",
            "object": manifest,
            "oldObject": stored,
        }
        return {
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "request": request | overrides,
        }

    return make
