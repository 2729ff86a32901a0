"""One sandbox's keys, certificates, tokens and kubeconfigs."""

import base64
import csv
import secrets
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from grove_webhook.certificates import issue, new_ec_key, private_pem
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
        """The folder of the API server's `tls.crt` and `tls.key`. The webhook makes its own pair."""

    def kubeconfig(self, user: str) -> Path:
        return self._state.kubeconfig if user == "admin" else self._state.run / f"{user}.kubeconfig"

    def token(self, user: str) -> str:
        return next(row[0] for row in csv.reader(self.tokens.read_text().splitlines()) if row[2] == user)

    def trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.authority)

    def authority_data(self) -> str:
        return base64.b64encode(self.authority.read_bytes()).decode()

    def create(self) -> None:
        """Create the keys and tokens unless they exist. ServiceAccount tokens must stay valid across
        restarts.
        """
        if self.tokens.exists():
            return
        self._state.credentials.mkdir(mode=0o700, exist_ok=True)
        now = datetime.now(UTC)
        # The CA's key is never stored, so nothing more can be signed in its name.
        authority = issue(new_ec_key(), [CONTEXT], now=now, lifetime=_LIFETIME, is_authority=True)
        server = issue(
            new_ec_key(), ["localhost", "127.0.0.1"], now=now, lifetime=_LIFETIME, issuer=authority
        )
        self.serving.mkdir(mode=0o700, exist_ok=True)
        write_private(self.authority, authority.certificate.pem.decode())
        write_private(self.serving / "tls.key", server.key_pem.decode())
        write_private(self.serving / "tls.crt", server.certificate.pem.decode())
        write_private(self.signing_key, private_pem(new_ec_key()).decode())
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
