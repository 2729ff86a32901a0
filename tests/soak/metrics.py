"""Serves the custom metrics API on loopback, so that Kubernetes' own autoscaler scales the sets by their traffic."""

import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from harness.cluster import Refused
from harness.workloads import is_ready, name_of
from soak.tenants import METRIC

_GROUP, _VERSION = "custom.metrics.k8s.io", "v1beta2"
_ROOT = f"/apis/{_GROUP}/{_VERSION}"


@contextmanager
def serving_metrics(cluster, traffic):
    """`traffic` maps a set's name to how many replicas its requests would keep busy."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = None
            with suppress(Refused):
                body = _answer(cluster, traffic, urlsplit(self.path))
            with suppress(OSError):
                self.send_response(200 if body else 404)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(body or {}).encode())

        def log_message(self, *_):
            pass

    context, keys = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), cluster.sandbox.credentials.serving
    context.load_cert_chain(keys / "tls.crt", keys / "tls.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            _register(cluster, server.server_port)
            yield
        finally:
            server.shutdown()


def _register(cluster, port):
    service = {"metadata": {"name": "metrics"}, "spec": {"type": "ExternalName", "externalName": "localhost"}}
    cluster.request("POST", "/api/v1/namespaces/default/services", service)
    spec = {"group": _GROUP, "version": _VERSION, "groupPriorityMinimum": 100, "versionPriority": 100}
    spec |= {
        "service": {"namespace": "default", "name": "metrics", "port": port},
        "insecureSkipTLSVerify": True,
    }
    manifest = {"metadata": {"name": f"{_VERSION}.{_GROUP}"}, "spec": spec}
    cluster.request("POST", "/apis/apiregistration.k8s.io/v1/apiservices", manifest)


def _answer(cluster, traffic, url):
    if url.path == _ROOT:
        resource = {
            "name": f"pods/{METRIC}",
            "singularName": "",
            "namespaced": True,
            "kind": "MetricValueList",
        }
        resources = [resource | {"verbs": ["get"]}]
        return {
            "kind": "APIResourceList",
            "apiVersion": "v1",
            "groupVersion": f"{_GROUP}/{_VERSION}",
            "resources": resources,
        }
    if not url.path.endswith(f"/{METRIC}"):
        return None
    namespace = url.path.split("/")[5]
    pods = list(
        filter(is_ready, cluster.request("GET", f"/api/v1/namespaces/{namespace}/pods?{url.query}")["items"])
    )
    items = [
        {
            "describedObject": {
                "apiVersion": "v1",
                "kind": "Pod",
                "namespace": namespace,
                "name": name_of(pod),
            },
            "metric": {"name": METRIC},
            "timestamp": pod["metadata"]["creationTimestamp"],
            "value": f"{1000 * traffic[pod['metadata']['labels']['app.kubernetes.io/part-of']] // len(pods)}m",
        }
        for pod in pods
    ]
    return {"kind": "MetricValueList", "apiVersion": f"{_GROUP}/{_VERSION}", "metadata": {}, "items": items}
