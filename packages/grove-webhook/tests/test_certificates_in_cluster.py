"""Auto mode: the real command, against a real API server, with no more rights than it needs."""

import base64
import json
import ssl
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.name import _ASN1Type
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from harness.cluster import Refused
from harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Parsed a serial number")]

SECRET = "grove-webhook-server-cert"
MANAGED_BY = "app.kubernetes.io/managed-by"
ADMISSION = "/apis/admissionregistration.k8s.io/v1"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
DEFAULTING = f"{ADMISSION}/mutatingwebhookconfigurations/podcliqueset-defaulting-webhook"
SETS = f"{ADMISSION}/validatingwebhookconfigurations/podcliqueset-validating-webhook"
BINDINGS = f"{ADMISSION}/validatingwebhookconfigurations/clustertopology-validating-webhook"
AUTHORIZER = f"{ADMISSION}/validatingwebhookconfigurations/authorizer-webhook"
ALWAYS = (DEFAULTING, SETS, BINDINGS)
PEM = serialization.Encoding.PEM


class Installation:
    """What a chart would install, in a namespace of its own. The API server calls the first replica."""

    def __init__(self, plane, namespace, stack, new_webhook, folder, manifest):
        self.request, self.namespace, self.stack, self.manifest = plane.request, namespace, stack, manifest
        self.secret = f"/api/v1/namespaces/{namespace}/secrets/{SECRET}"
        kubeconfig = folder / "kubeconfig"
        kubeconfig.write_text(json.dumps(self._account(yaml.safe_load(plane.kubeconfig.read_text()))))
        self.first, self.second = new_webhook(kubeconfig), new_webhook(kubeconfig)
        self.register(DEFAULTING, "default-podcliqueset", "grove.io", "podcliquesets")
        self.register(SETS, "validate-podcliqueset", "grove.io", "podcliquesets")
        self.register(BINDINGS, "validate-clustertopology", None, None)

    def _account(self, kubeconfig):
        accounts = f"/api/v1/namespaces/{self.namespace}/serviceaccounts"
        self.create(f"{accounts}/grove-operator", {})
        by_name = {
            "apiGroups": ["admissionregistration.k8s.io"],
            "resources": ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"],
            "resourceNames": [path.rpartition("/")[2] for path in (*ALWAYS, AUTHORIZER)],
            "verbs": ["get", "list", "watch", "update"],
        }
        secrets = {"apiGroups": [""], "resources": ["secrets"], "verbs": [*by_name["verbs"], "create"]}
        self.create(f"{RBAC}/clusterroles/{self.namespace}", {"rules": [by_name, secrets]})
        binding = {
            "roleRef": {"kind": "ClusterRole", "name": self.namespace},
            "subjects": [{"kind": "ServiceAccount", "name": "grove-operator", "namespace": self.namespace}],
        }
        self.create(f"{RBAC}/clusterrolebindings/{self.namespace}", binding)
        issued = self.request("POST", f"{accounts}/grove-operator/token", {"spec": {}})
        kubeconfig["users"][0]["user"] = {"token": issued["status"]["token"]}
        kubeconfig["contexts"][0]["context"]["namespace"] = self.namespace
        return kubeconfig

    def create(self, path, body, **metadata):
        collection, _, name = path.rpartition("/")
        self.request("POST", collection, body | {"metadata": {"name": name, **metadata}})
        self.stack.callback(self.delete, path)

    def delete(self, path):
        with suppress(Refused):
            self.request("DELETE", path)

    def register(self, path, route, group, resource):
        rule = {"apiGroups": [group], "apiVersions": ["*"], "resources": [resource]}
        webhook = {
            "name": "test.webhooks.grove.io",
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": f"https://127.0.0.1:{self.first.port}/webhooks/{route}"},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.namespace}},
            "rules": [rule | {"operations": ["CREATE", "UPDATE"]}] if resource else [],
            "sideEffects": "None",
        }
        self.create(path, {"webhooks": [webhook]})

    def start(self, *replicas, **settings):
        """Returns their processes, once all are ready."""
        processes = [self.stack.enter_context(each.running(mode="auto", **settings)) for each in replicas]
        eventually(lambda: all(each.probe("/readyz") == 200 for each in replicas))
        return processes

    def store(self, entries, **metadata):
        self.create(self.secret, {"type": "kubernetes.io/tls", "data": encoded(entries)}, **metadata)

    def edit(self, entries):
        self.request("PATCH", self.secret, {"data": encoded(entries)})

    def entries(self):
        return {
            key: base64.b64decode(value) for key, value in self.request("GET", self.secret)["data"].items()
        }

    def bundle(self, path=DEFAULTING):
        return base64.b64decode(self.request("GET", path)["webhooks"][0]["clientConfig"].get("caBundle", ""))

    def set_bundle(self, path, content):
        patch = [
            {
                "op": "add",
                "path": "/webhooks/0/clientConfig/caBundle",
                "value": base64.b64encode(content).decode(),
            }
        ]
        self.request("PATCH", path, patch, "application/json-patch+json")

    def versions(self):
        return [self.request("GET", path)["metadata"]["resourceVersion"] for path in (self.secret, *ALWAYS)]

    def apply(self):
        """Goes through the webhook, or fails."""
        path = f"/apis/grove.io/v1alpha1/namespaces/{self.namespace}/podcliquesets/llm?fieldManager=test"
        applied = self.request("PATCH", path, self.manifest, "application/apply-patch+yaml")
        assert "terminationDelay" in applied["spec"]["template"]

    def undisturbed_until(self, condition, *replicas):
        """Applies in a loop, and shakes hands afresh as an API server would whose bundle is a moment old."""
        deadline = datetime.now(UTC) + timedelta(seconds=60)
        while True:
            done, bundles = condition(), {self.bundle(path) for path in ALWAYS}
            self.apply()
            for replica in replicas:
                for bundle in bundles:
                    replica.served(trusting=bundle)
            if done:
                return
            assert datetime.now(UTC) < deadline

    def agreed(self, *replicas):
        entries = self.entries()
        return all(replica.served() == entries["tls.crt"] for replica in replicas) and all(
            self.bundle(path) == entries["ca.crt"] + entries.get("previous-ca.crt", b"") for path in ALWAYS
        )


@pytest.fixture
def site(control_plane, new_webhook, tmp_path, pod_clique_set):
    with control_plane.namespace() as namespace, ExitStack() as stack:
        yield Installation(control_plane, namespace, stack, new_webhook, tmp_path, pod_clique_set(replicas=1))


def encoded(entries):
    return {key: base64.b64encode(value).decode() for key, value in entries.items()}


def names(pem):
    extensions = x509.load_pem_x509_certificate(pem).extensions
    return {str(name.value) for name in extensions.get_extension_for_class(x509.SubjectAlternativeName).value}


def go_material(namespace, *, authority_days=3000, server_days=300):
    """As the Go operator makes it: serials 0 and 1, names as PrintableString, PKCS#1 keys."""
    now = datetime.now(UTC)
    authority_key, server_key = (rsa.generate_private_key(65537, 2048) for _ in range(2))

    def name(*attributes):
        return x509.Name([x509.NameAttribute(*each, _ASN1Type.PrintableString) for each in attributes])

    def issue(subject, key, serial, days, hosts, *extensions):
        # The constructor takes a serial that the builder's method refuses.
        start, end = now - timedelta(hours=1), now + timedelta(days=days)
        builder = x509.CertificateBuilder(issuer, subject, key.public_key(), serial, start, end)
        for extension in (
            x509.SubjectAlternativeName([*map(x509.DNSName, hosts), *(loopback if serial else [])]),
            *extensions,
        ):
            builder = builder.add_extension(
                extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage)
            )
        return builder.sign(authority_key, hashes.SHA256()).public_bytes(PEM)

    def pkcs1(key):
        return key.private_bytes(
            PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )

    issuer = name((NameOID.ORGANIZATION_NAME, "Grove"), (NameOID.COMMON_NAME, "Grove-CA"))
    host = f"grove-operator.{namespace}.svc"
    # The one difference: with no Service to go through, the API server calls this address.
    loopback = [x509.IPAddress(ip_address("127.0.0.1"))]
    identifier = x509.SubjectKeyIdentifier.from_public_key(authority_key.public_key())
    signing = x509.KeyUsage(True, False, True, False, False, True, False, False, False)
    return {
        "ca.crt": issue(
            issuer, authority_key, 0, authority_days, ["Grove-CA"],
            x509.BasicConstraints(True, None), signing, identifier,
        ),
        "ca.key": pkcs1(authority_key),
        "tls.crt": issue(
            name((NameOID.COMMON_NAME, host)), server_key, 1, server_days,
            [host, "grove-operator", f"grove-operator.{namespace}", f"{host}.cluster.local"],
            x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),
            x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(identifier),
        ),
        "tls.key": pkcs1(server_key),
    }  # fmt: skip


def test_a_fresh_install_admits_at_once_and_a_restart_writes_nothing(site):
    site.register(AUTHORIZER, "authorizer-webhook", None, None)
    renamed = {"GROVE_OPERATOR_SERVICE_NAME": "admit"}
    (process,) = site.start(site.first, variables=renamed)
    site.apply()
    assert site.agreed(site.first)
    assert site.bundle(AUTHORIZER) == b""
    secret, entries, host = site.request("GET", site.secret), site.entries(), f"admit.{site.namespace}"
    assert (secret["type"], secret["metadata"]["labels"][MANAGED_BY]) == (
        "kubernetes.io/tls",
        "grove-operator",
    )
    assert set(entries) == {"ca.crt", "ca.key", "tls.crt", "tls.key"}
    assert names(entries["tls.crt"]) == {
        "admit",
        host,
        f"{host}.svc",
        f"{host}.svc.cluster.local",
        "127.0.0.1",
    }
    assert names(entries["ca.crt"]) == {"Grove-CA"}
    assert entries["ca.key"].startswith(b"-----BEGIN RSA PRIVATE KEY-----")
    assert {json.loads(line)["level"] for line in site.first.log().splitlines()} == {"info"}
    assert "PRIVATE" not in site.first.log()

    before = site.versions()
    process.terminate()
    assert process.wait(10) == 0
    site.start(site.first, variables=renamed)
    site.apply()
    assert site.versions() == before


def test_what_is_deleted_or_blanked_comes_back(site):
    site.store({"tls.crt": b"", "tls.key": b"", "note": b"kept"})
    site.start(site.first)
    entries = site.entries()
    assert entries.pop("note") == b"kept"

    def restored():
        with suppress(Refused):
            return entries.items() <= site.entries().items()

    site.edit({"tls.crt": b"", "tls.key": b""})
    site.undisturbed_until(restored, site.first)
    site.edit(dict.fromkeys(entries, b"garbage"))
    site.undisturbed_until(restored, site.first)
    site.request("DELETE", site.secret)
    site.undisturbed_until(restored, site.first)

    site.request("DELETE", BINDINGS)
    site.set_bundle(DEFAULTING, b"")
    eventually(lambda: site.bundle() == entries["ca.crt"], timeout=5)
    eventually(site.apply)
    with pytest.raises(Refused, match="404"):
        site.bundle(BINDINGS)
    site.register(BINDINGS, "validate-clustertopology", None, None)
    eventually(lambda: site.bundle(BINDINGS) == entries["ca.crt"], timeout=5)


def test_racing_replicas_settle_and_a_forced_rotation_fails_no_apply(site):
    replicas = site.first, site.second
    site.start(*replicas)
    eventually(lambda: site.agreed(*replicas))
    old = site.entries()["ca.crt"]

    site.request("PATCH", site.secret, {"metadata": {"annotations": {"grove.io/rotate-ca": "now"}}})
    site.undisturbed_until(lambda: "previous-ca.crt" in site.entries() and site.agreed(*replicas), *replicas)
    assert site.entries()["previous-ca.crt"] == old != site.entries()["ca.crt"]
    assert "annotations" not in site.request("GET", site.secret)["metadata"]

    site.edit({"previous-ca.until": b"2020-01-01T00:00:00Z"})
    site.undisturbed_until(
        lambda: "previous-ca.crt" not in site.entries() and site.agreed(*replicas), *replicas
    )
    with pytest.raises(ssl.SSLCertVerificationError):
        site.first.served(trusting=old)
    logs = site.first.log() + site.second.log()
    assert logs.count("wrote the certificate Secret") == 4
    assert logs.count("injected the CA") == 4 * len(ALWAYS)


def test_the_go_operators_material_is_served_as_it_is(site):
    inherited = go_material(site.namespace)
    site.store(inherited, labels={MANAGED_BY: "Helm"})
    for path in ALWAYS:
        site.set_bundle(path, inherited["ca.crt"])
    before = site.versions()
    site.start(site.first)
    site.apply()
    assert site.first.served() == inherited["tls.crt"]
    assert site.versions() == before
    assert {json.loads(line)["level"] for line in site.first.log().splitlines()} == {"info"}


def test_a_server_certificate_near_expiry_is_renewed_under_the_same_ca(site):
    inherited = go_material(site.namespace, server_days=30)
    site.store(inherited)
    site.start(site.first)
    site.apply()
    entries = site.entries()
    assert (entries["ca.crt"], entries["ca.key"]) == (inherited["ca.crt"], inherited["ca.key"])
    renewed = x509.load_pem_x509_certificate(site.first.served(trusting=inherited["ca.crt"]))
    assert renewed.not_valid_after_utc > datetime.now(UTC) + timedelta(days=360)


def test_a_ca_near_expiry_is_replaced_even_if_the_replica_that_began_it_dies(site):
    inherited = go_material(site.namespace, authority_days=30)
    site.store(inherited)
    (beginner,) = site.start(site.second)
    beginner.kill()
    incoming = site.entries()["next-ca.crt"]
    assert site.bundle() == inherited["ca.crt"] + incoming

    site.start(site.first)
    site.undisturbed_until(
        lambda: site.entries()["ca.crt"] == incoming and site.agreed(site.first), site.first
    )
    assert site.bundle() == incoming + inherited["ca.crt"]


def test_an_empty_secret_that_the_authorizer_guards_is_still_filled(site):
    site.store({"tls.crt": b"", "tls.key": b""}, labels={MANAGED_BY: "grove-operator"})
    site.register(AUTHORIZER, "authorizer-webhook", "", "secrets")
    site.start(site.first, authorizer={"enabled": True})
    eventually(lambda: site.entries()["tls.crt"] and site.agreed(site.first))
    assert site.bundle(AUTHORIZER) == site.bundle()
    assert "failed calling webhook" in site.first.log()


def test_it_is_unready_until_it_may_inject_the_ca(site):
    role = f"{RBAC}/clusterroles/{site.namespace}"
    rules = site.request("GET", role)["rules"]
    site.request("PATCH", role, {"rules": [rules[0] | {"verbs": ["get", "list", "watch"]}, rules[1]]})
    with site.first.running(mode="auto"):
        site.first.await_log("grant it to the operator's ServiceAccount")
        assert site.first.probe("/healthz") == 200
        assert site.first.probe("/readyz") >= 500
        site.request("PATCH", role, {"rules": rules})
        eventually(lambda: site.first.probe("/readyz") == 200)
        site.apply()
