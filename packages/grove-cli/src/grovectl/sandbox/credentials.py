"""One sandbox's keys, certificates, tokens and kubeconfigs."""

import base64
import csv
import ipaddress
import secrets
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from grovectl.sandbox_state import CONTEXT, State, write_private

NAMESPACE = "grove-system"
USERS = {
    "admin": "sandbox-admin",
    "operator": f"system:serviceaccount:{NAMESPACE}:grove-operator",
    "kubelets": "sandbox-kubelets",
    "controller-manager": "system:kube-controller-manager",
    "scheduler": "system:kube-scheduler",
}
_LIFETIME = timedelta(days=3650)


class Credentials:
    def __init__(self, state: State) -> None:
        self._state = state
        self.authority = state.credentials / "ca.crt"
        self.signing_key = state.credentials / "service-accounts.key"
        self.tokens = state.credentials / "tokens.csv"
        self.serving = state.credentials / "apiserver"
        """Holds the API server's `tls.crt` and `tls.key`. The webhook makes its own."""

    def kubeconfig(self, user: str) -> Path:
        return self._state.kubeconfig if user == "admin" else self._state.run / f"{user}.kubeconfig"

    def token(self, user: str) -> str:
        return next(row[0] for row in csv.reader(self.tokens.read_text().splitlines()) if row[2] == user)

    def trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.authority)

    def authority_data(self) -> str:
        return base64.b64encode(self.authority.read_bytes()).decode()

    def create(self) -> None:
        """Make them unless they exist: stored ServiceAccount tokens must stay valid across restarts."""
        if self.tokens.exists():
            return
        self._state.credentials.mkdir(mode=0o700, exist_ok=True)
        # The authority's key is never stored, so nothing more can be signed in its name.
        authority_key = _new_key()
        write_private(self.authority, _certificate(CONTEXT, authority_key, authority_key))
        key = _new_key()
        self.serving.mkdir(mode=0o700, exist_ok=True)
        write_private(self.serving / "tls.key", _pem(key))
        write_private(self.serving / "tls.crt", _certificate("apiserver", key, authority_key))
        write_private(self.signing_key, _pem(_new_key()))
        rows = (f"{secrets.token_hex(32)},{name},{user},system:masters\n" for user, name in USERS.items())
        write_private(self.tokens, "".join(rows))

    def write_kubeconfigs(self, server: str) -> None:
        cluster = {"server": server, "certificate-authority-data": self.authority_data()}
        for user in USERS:
            namespace = NAMESPACE if user == "operator" else "default"
            context = {"cluster": CONTEXT, "user": CONTEXT, "namespace": namespace}
            config = {
                "apiVersion": "v1",
                "kind": "Config",
                "current-context": CONTEXT,
                "clusters": [{"name": CONTEXT, "cluster": cluster}],
                "users": [{"name": CONTEXT, "user": {"token": self.token(user)}}],
                "contexts": [{"name": CONTEXT, "context": context}],
            }
            write_private(self.kubeconfig(user), yaml.safe_dump(config))


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _pem(key: ec.EllipticCurvePrivateKey) -> str:
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    ).decode()


def _certificate(name: str, key: ec.EllipticCurvePrivateKey, signer: ec.EllipticCurvePrivateKey) -> str:
    is_authority = key is signer
    now = datetime.now(UTC)
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    builder = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
        .issuer_name(x509.Name.from_rfc4514_string(f"CN={CONTEXT}"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
        # Python 3.13 verifies strictly, and refuses a chain without these three.
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
    if not is_authority:
        hosts = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        builder = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
    return builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
