"""Admission policies for one namespace. The mutating one is served from the test's own process."""

import base64
import json
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from grovectl.sandbox.credentials import Credentials
from harness.cluster import Refused
from harness.waiting import eventually
from harness.workloads import Json, Workloads

_ADMISSION = "/apis/admissionregistration.k8s.io/v1"
_CONFIGURATIONS = f"{_ADMISSION}/mutatingwebhookconfigurations"


@contextmanager
def validating(user: Workloads, rule: Json, expression: str, probe: Callable[[], object]) -> Iterator[None]:
    """Until the block ends, a request in the namespace that matches the rule is refused unless the expression holds.

    `probe` makes a dry run that the policy refuses, which shows when the API server has taken it up.
    """
    cluster, name = user.cluster, user.namespace
    here = {"matchLabels": {"kubernetes.io/metadata.name": name}}
    specs = {
        "validatingadmissionpolicies": {
            "matchConstraints": {
                "resourceRules": [{"apiGroups": ["*"], "apiVersions": ["*"], **rule}],
                "namespaceSelector": here,
            },
            "validations": [{"expression": expression}],
        },
        "validatingadmissionpolicybindings": {"policyName": name, "validationActions": ["Deny"]},
    }

    def is_in_force() -> bool:
        try:
            probe()
        except Refused as refusal:
            return "ValidatingAdmissionPolicy" in str(refusal)
        return False

    for plural, spec in specs.items():
        cluster.request("POST", f"{_ADMISSION}/{plural}", {"metadata": {"name": name}, "spec": spec})
    try:
        eventually(is_in_force)
        yield
    finally:
        for plural in specs:
            cluster.request("DELETE", f"{_ADMISSION}/{plural}/{name}")
    eventually(lambda: not is_in_force())


@contextmanager
def mutating(user: Workloads, additions: Callable[[], Json]) -> Iterator[None]:
    """Until the block ends, every write in the namespace gets the `labels` and `annotations` that are returned."""
    reviewed = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            metadata = request["object"]["metadata"]
            patch = [
                {"op": "add", "path": f"/metadata/{part}", "value": metadata.get(part, {}) | keys}
                for part, keys in additions().items()
            ]
            response = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch"}
            response["patch"] = base64.b64encode(json.dumps(patch).encode()).decode()
            body = json.dumps(review | {"response": response}).encode()
            reviewed.set()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    def is_in_force() -> bool:
        reviewed.clear()
        user.cluster.request("POST", f"{user.path('sa')}?dryRun=All", {"metadata": {"name": "probe"}})
        return reviewed.is_set()

    credentials = Credentials(user.cluster.sandbox.state)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(credentials.serving / "tls.crt", credentials.serving / "tls.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        everything = {key: ["*"] for key in ("apiGroups", "apiVersions", "resources")}
        webhook = {
            "name": "policy.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": user.namespace}},
            "clientConfig": {
                "url": f"https://127.0.0.1:{server.server_port}",
                "caBundle": base64.b64encode(credentials.authority.read_bytes()).decode(),
            },
            "rules": [everything | {"operations": ["CREATE", "UPDATE"], "scope": "Namespaced"}],
        }
        manifest = {"metadata": {"name": user.namespace}, "webhooks": [webhook]}
        user.cluster.request("POST", _CONFIGURATIONS, manifest)
        try:
            eventually(is_in_force)
            yield
        finally:
            user.cluster.request("DELETE", f"{_CONFIGURATIONS}/{user.namespace}")
            eventually(lambda: not is_in_force())
            server.shutdown()
